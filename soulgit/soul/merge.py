"""Three-way merge by section and rule. A conflict is data: no marker is ever written."""

from collections.abc import Callable, Hashable, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple, TypeVar

from soulgit.soul.document import Section, Soul
from soulgit.soul.rules import split_parts
from soulgit.soul.schema import FRONTMATTER, WHOLE_FILE
from soulgit.soul.stamps import authored, stamped_like

T = TypeVar("T")
# Above this many comparisons the changed middle of a section counts as one replacement, to keep time linear.
_MAX_COMPARISONS = 250_000


class Merge(NamedTuple):
    soul: Soul
    """With our stamps. Where sections conflict it holds the preferred side's text."""
    conflicts: tuple[str, ...]


class _Piece(NamedTuple):
    """A part with the white space that leads up to it."""

    gap: str
    raw: str
    identity: tuple[str, str, str]


def merge(base: Soul, ours: Soul, theirs: Soul, prefer_theirs: bool = False) -> Merge:
    """Apply the change from `base` to `theirs` on top of `ours`."""
    form = _pick(base.form, ours.form, theirs.form)
    if theirs.unstamped in (base.unstamped, ours.unstamped):
        return Merge(Soul(ours.text, form), ())
    if ours.unstamped == base.unstamped:
        return Merge(stamped_like(Soul(theirs.text, form), ours), ())

    conflicts = []
    preferred = theirs if prefer_theirs else ours
    frontmatter = _merge_frontmatter(base, ours, theirs)
    if frontmatter is None:
        conflicts.append(FRONTMATTER)
        frontmatter = preferred.frontmatter
    texts = {}
    for key in _merged_order(base, ours, theirs):
        text = _merge_section(base.by_key.get(key), ours.by_key.get(key), theirs.by_key.get(key))
        if text is None:
            conflicts.append(key)
            text = preferred.by_key[key].text if key in preferred.by_key else ""
        if text:
            texts[key] = text
    *inner, last = [*texts.values()] or [""]
    merged = Soul(frontmatter + "".join(text if text.endswith("\n") else f"{text}\n\n" for text in inner) + last, form)
    if [section.key for section in merged.sections if section.text] != list(texts):
        return Merge(stamped_like(preferred, ours), tuple(conflicts) or (WHOLE_FILE,))
    return Merge(stamped_like(merged, ours), tuple(conflicts))


def changed_sections(old: Soul | None, new: Soul | None) -> tuple[str, ...]:
    """The keys of the sections that differ, ignoring stamps and the blank lines between sections."""
    if old and new and old.same_content(new):
        return ()
    before, after = _texts(old), _texts(new)
    keys = tuple(key for key in {**after, **before} if before.get(key, "") != after.get(key, ""))
    return keys or (WHOLE_FILE,)


def _texts(soul: Soul | None) -> dict[str, str]:
    if soul is None:
        return {}
    return {FRONTMATTER: soul.unstamped_frontmatter} | {part.key: part.text.rstrip() for part in soul.sections}


def _pick(base: T, ours: T, theirs: T) -> T:
    return theirs if ours == base else ours


def _merged_order(base: Soul, ours: Soul, theirs: Soul) -> list[str]:
    """The order of whichever side moved sections, with the other side's own sections after their neighbours."""
    unmoved = [key for key in ours.by_key if key in base.by_key] == [key for key in base.by_key if key in ours.by_key]
    leader, follower = (theirs, ours) if unmoved else (ours, theirs)
    following: dict[str, list[str]] = {}
    anchor = ""
    for key in follower.by_key:
        if key in leader.by_key:
            anchor = key
        else:
            following.setdefault(anchor, []).append(key)
    return [key for anchor in leader.by_key for key in (anchor, *following.get(anchor, ()))]


def _merge_frontmatter(base: Soul, ours: Soul, theirs: Soul) -> str | None:
    blocks = [soul.unstamped_frontmatter for soul in (base, ours, theirs)]
    if blocks[2] in blocks[:2]:
        return ours.frontmatter
    if blocks[1] == blocks[0]:
        return theirs.frontmatter
    if not all(blocks):
        return None
    old, mine, yours = ([f"{line}\n" for line in block.removesuffix("\n").split("\n")] for block in blocks)
    lines = _merge_sequences(old, mine, yours, key=lambda line: line)
    if lines is None:
        return None
    text = "".join(lines)
    repeats = [len(soul.field_lines) - len(soul.fields) for soul in (Soul(text), ours, theirs)]
    return None if repeats[0] > max(repeats[1:]) else text


def _merge_section(base: Section | None, ours: Section | None, theirs: Section | None) -> str | None:
    """The merged text, empty if the section goes, or None for a conflict."""
    if ours is None or theirs is None:
        kept = ours or theirs
        if kept is None or base is None:
            return kept.text if kept else ""
        return "" if authored(kept).split() == authored(base).split() else None
    base = base or ours._replace(body="")
    if theirs.text in (base.text, ours.text):
        return ours.text
    if ours.text == base.text:
        return theirs.text
    if len({section.head.strip() for section in (base, ours, theirs)}) == 3:
        return None
    old, mine, yours = (_pieces(section) for section in (base, ours, theirs))
    pieces = _merge_sequences(old, mine, yours, key=lambda piece: piece.identity)
    if pieces is None:
        return None
    tails = [section.body[len(section.body.rstrip()) :] for section in (base, ours, theirs)]
    body = _join(pieces, ours)
    head = _pick(base.head, ours.head, theirs.head).rstrip("\n") + "\n" if ours.head else ""
    return None if body is None else head + body + _pick(*tails)


def _pieces(section: Section) -> list[_Piece]:
    pieces, end = [], 0
    for part in section.parts:
        # A reflection line is known by its label, so that a newer value never conflicts.
        text = part.text.partition(":")[0].casefold() if part.kind == "reflection" else part.text
        indent = part.marker[: len(part.marker) - len(part.marker.lstrip())]
        identity = (part.kind, indent, text)
        pieces.append(_Piece(section.body[end : part.start], section.body[part.start : part.end], identity))
        end = part.end
    return pieces


def _join(pieces: list[_Piece], section: Section) -> str | None:
    """Put pieces together, parting them further if their new neighbours would run into them."""
    for attempt in range(2):
        body: list[str] = []
        for index, (gap, raw, (kind, indent, _)) in enumerate(pieces):
            above = pieces[index - 1] if index else None
            if above is None:
                gap = gap if "\n" in gap else indent
            elif kind == "sentence" and (above.identity[0] != "sentence" or not gap) and "\n" not in gap:
                gap = "" if above.raw.endswith(("。", "！", "？")) and above.identity[0] == kind else "\n\n"
            elif kind == "sentence" and attempt:
                gap = "\n\n"
            elif kind != "sentence" and "\n" not in gap:
                gap = f"\n{gap}"
            body += gap, raw
        text = "".join(body)
        parts = split_parts(text, section.key, section.in_comment)
        if [(part.kind, text[part.start : part.end]) for part in parts] == [(p.identity[0], p.raw) for p in pieces]:
            return text
    return None


def _merge_sequences(
    base: Sequence[T], ours: Sequence[T], theirs: Sequence[T], key: Callable[[T], Hashable]
) -> list[T] | None:
    """Edits of different items all apply, even next to each other, and two insertions at one place both stay."""
    (our_items, our_inserts), (their_items, their_inserts) = (_edits(base, side, key) for side in (ours, theirs))
    added = {key(item) for items in our_inserts.values() for item in items} - set(map(key, base))
    merged: list[T] = []
    for index in range(len(base) + 1):
        mine, yours = our_inserts.get(index, []), their_inserts.get(index, [])
        same_place = set(map(key, mine))
        merged += mine + [item for item in yours if key(item) not in added and key(item) not in same_place]
        if index == len(base):
            break
        kept = [key(base[index])]
        mine, yours = our_items[index], their_items[index]
        our_keys, their_keys = [*map(key, mine)], [*map(key, yours)]
        if our_keys == their_keys:
            merged += _pick([base[index]], mine, yours)
        elif kept in (our_keys, their_keys):
            merged += yours if our_keys == kept else mine
        else:
            return None
    return merged


def _edits(
    base: Sequence[T], side: Sequence[T], key: Callable[[T], Hashable]
) -> tuple[list[list[T]], dict[int, list[T]]]:
    """What each item of `base` became, and what was inserted before each position."""
    items: list[list[T]] = [[] for _ in base]
    inserts: dict[int, list[T]] = {}
    for i1, i2, j1, j2 in _runs([*map(key, base)], [*map(key, side)]):
        paired = min(i2 - i1, j2 - j1)
        for offset in range(paired):
            items[i1 + offset] = [side[j1 + offset]]
        if j2 - j1 > paired:
            inserts.setdefault(i2, []).extend(side[j1 + paired : j2])
    return items, inserts


def _runs(old: list[Hashable], new: list[Hashable]) -> list[tuple[int, int, int, int]]:
    shortest = min(len(old), len(new))
    head = next((index for index in range(shortest) if old[index] != new[index]), shortest)
    tail = next((index for index in range(shortest - head) if old[-1 - index] != new[-1 - index]), shortest - head)
    old_end, new_end = len(old) - tail, len(new) - tail
    middle = [(head, old_end, head, new_end)]
    if (old_end - head) * (new_end - head) <= _MAX_COMPARISONS:
        opcodes = SequenceMatcher(None, old[head:old_end], new[head:new_end], autojunk=False).get_opcodes()
        middle = [(head + i1, head + i2, head + j1, head + j2) for _, i1, i2, j1, j2 in opcodes]
    return [(0, head, 0, head), *middle, (old_end, len(old), new_end, len(new))]
