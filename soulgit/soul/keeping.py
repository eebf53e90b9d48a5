"""Going back to an earlier text while keeping what must not go back: locked parts and reflection lines."""

from collections.abc import Callable, Collection, Iterable
from itertools import pairwise

from soulgit.soul.document import Section, Soul
from soulgit.soul.edit import find_section, set_reflection_line
from soulgit.soul.lineage import Origin, follow
from soulgit.soul.merge import Merge, merge
from soulgit.soul.pairing import pair_sections
from soulgit.soul.policy import GENESIS, identity_bullets
from soulgit.soul.rules import Part
from soulgit.soul.schema import FRONTMATTER, REFLECTION_LABELS

_GENESIS_SECTION = "genesis_prompt"


def with_section(soul: Soul, source: Soul, key: str, own_key: str | None = None) -> Soul:
    """`soul` with one section as `source` has it, or without it if `source` has none.

    `own_key` is what `soul` calls that section, if it goes by another heading there.
    """
    if key == FRONTMATTER:
        return soul.splice(0, len(soul.frontmatter), source.frontmatter)
    own, wanted = soul.by_key.get(own_key or key), source.by_key.get(key)
    text = wanted.text if wanted else ""
    if wanted and wanted.head and source.heading_level != soul.heading_level and len(soul.sections) > 1:
        text = f"{'#' * soul.heading_level} {wanted.title}\n{wanted.body}"
    if own and own.text.rstrip() == text.rstrip():
        return soul
    if own:
        start, end = own.start, own.end
    else:
        earlier = [s.key for s in source.sections if wanted and s.start <= wanted.start and s.key in soul.by_key]
        start = end = soul.by_key[earlier[-1]].end if earlier else len(soul.text)
    above, below = soul.text[:start], soul.text[end:]
    if text.strip() and not own and above.strip():
        above += "\n" * (2 - above[-2:].count("\n") if above.endswith("\n") else 2)
    if text.strip() and not (own and text.endswith("\n")):
        text = text.rstrip() + "\n\n"
    if not below:
        return Soul((above + text).rstrip() + soul.text[len(soul.text.rstrip()) :], soul.form)
    return Soul(above + text + below, soul.form)


def with_section_of(soul: Soul, past: Soul, name: str, between: Callable[[], list[Soul]] = list) -> tuple[Soul, str]:
    """`soul` with one section as `past` had it, and that section's key. `name` is its heading in either.

    A section that was renamed is followed through the texts `between` the two, so that it does not stand twice.
    """
    key = (past.section(name) or find_section(soul, name)).key
    if key in past.by_key and key in soul.by_key:
        return with_section(soul, past, key), key
    souls = [past, *between(), soul]
    if key in past.by_key:
        today = _renamed_key(key, souls)
        return with_section(soul, past, key, None if today in past.by_key else today), key
    then = _renamed_key(key, reversed(souls))
    if then is None or then in soul.by_key:
        return with_section(soul, past, key), key
    return with_section(soul, past, then, key), then


def _renamed_key(key: str, souls: Iterable[Soul]) -> str | None:
    """What a section of the first soul is called in the last, following it from each to the next. None if it went."""
    for soul, following in pairwise(souls):
        if key not in following.by_key:
            partners = {old.key: new.key for old, new in pair_sections(soul, following) if old and new}
            if key not in partners:
                return None
            key = partners[key]
    return key


def with_locks(soul: Soul, holder: Soul, broken: Collection[str]) -> Soul:
    """Put the `broken` locked parts back as `holder` has them."""
    for name in broken:
        if name == GENESIS:
            soul = with_section(soul, holder, _GENESIS_SECTION)
            continue
        if name in identity_bullets(holder) or name in identity_bullets(soul):
            soul = with_section(soul, holder, "identity")
        soul = with_field(soul, holder, name)
    return soul


def with_field(soul: Soul, source: Soul, key: str) -> Soul:
    """`soul` with one frontmatter field as `source` has it, or without it if `source` has none."""
    wanted = [field for field in source.field_lines if field.key == key]
    lines = "".join(source.text[field.start : field.end] for field in wanted)
    if not soul.frontmatter:
        return soul.splice(0, 0, f"---\n{lines}---\n") if lines else soul
    earlier = {field.key for field in source.field_lines if wanted and field.start < wanted[0].start}
    place = max((field.end for field in soul.field_lines if field.key in earlier), default=soul.field_lines[0].start)
    spans = [(field.start, field.end) for field in soul.field_lines if field.key == key] or [(place, place)]
    for start, end in reversed(spans):
        soul = soul.splice(start, end, lines * (start == spans[0][0]))
    return soul


def with_reflection(soul: Soul, current: Soul) -> Soul:
    """`soul` with exactly the reflection lines of `current`."""
    for key in REFLECTION_LABELS:
        wanted = {_label(part): part.text for part in reversed(_reflected(current.by_key.get(key)))}
        own = _reflected(soul.by_key.get(key))
        for at, part in reversed([*enumerate(own)]):
            if _label(part) not in wanted or _label(part) in map(_label, own[:at]):
                start = soul.by_key[key].body_start
                soul = soul.splice(start + part.start - 1, start + part.end, "")
        for text in reversed(wanted.values()):
            if text not in (part.text for part in own):
                label, _, value = text.partition(":")
                soul = set_reflection_line(soul, key, label, value.strip())
    return soul


def undo(before: Soul, after: Soul, today: Soul) -> Merge:
    """`today` without the change from `before` to `after`."""
    earlier, then = ({(section.key, rule.text) for section, rule in soul.rules()} for soul in (before, after))
    brought = {text for _, text in then} - {text for _, text in earlier}
    rewritten = {key for key, _ in earlier - then}
    # A plain addition that has gone since is undone already, and is not whatever now stands in its place.
    origins = {section.key: [Origin(0, 0)] * len(section.rules) for section in after.sections}
    undone = sorted(
        (section.body_start + rule.start, section.body_start + rule.end)
        for (section, rule), _ in follow(after, origins, today, 1)[1]
        if rule.text in brought and section.key not in rewritten
    )
    for section in after.sections:
        # The heading of a section that the change made stays, if later rules need it.
        own, later = {rule.text for rule in section.rules}, today.by_key.get(section.key)
        if section.key not in before.by_key and own <= brought and later and {r.text for r in later.rules} - own:
            before = with_section(before, after.splice(section.body_start, section.end, "\n"), section.key)
    spans = pairwise([(0, 0), *undone, (len(after.text), 0)])
    after = Soul("".join(after.text[end:start] for (_, end), (start, _) in spans), after.form)
    soul, conflicts = merge(after, today, before)
    # A rule that has since moved to another section is out of the merge's reach.
    stranded = [
        section.key for section, rule in soul.rules() if rule.text in brought and section.key != _GENESIS_SECTION
    ]
    return Merge(soul, tuple(dict.fromkeys([*conflicts, *stranded])))


def _reflected(section: Section | None) -> list[Part]:
    return [part for part in section.parts if part.kind == "reflection"] if section else []


def _label(part: Part) -> str:
    return part.text.partition(":")[0].casefold()
