"""Three-way merge by section and rule. A conflict is data: no marker is ever written."""

import re
from typing import NamedTuple

from soulgit.soul.document import Section, Soul
from soulgit.soul.pieces import Merger, Piece, pick
from soulgit.soul.rules import Part, split_parts
from soulgit.soul.schema import FRONTMATTER, WHOLE_FILE
from soulgit.soul.stamps import authored, stamped_like


class Merge(NamedTuple):
    soul: Soul
    """With our stamps. Where rules conflict it holds the preferred side's, among the other changes of both."""
    conflicts: tuple[str, ...]
    """The sections that hold such a rule."""


def merge(base: Soul, ours: Soul, theirs: Soul, prefer_theirs: bool = False) -> Merge:
    """Apply the change from `base` to `theirs` on top of `ours`."""
    form = pick(base.form, ours.form, theirs.form)
    if theirs.unstamped in (base.unstamped, ours.unstamped):
        return Merge(Soul(ours.text, form), ())
    if ours.unstamped == base.unstamped:
        return Merge(stamped_like(Soul(theirs.text, form), ours), ())

    conflicts = []
    preferred = theirs if prefer_theirs else ours
    frontmatter = _merge_frontmatter(base, ours, theirs)
    if frontmatter is None:
        conflicts.append(FRONTMATTER)
        frontmatter = _merge_frontmatter(base, ours, theirs, prefer_theirs) or preferred.frontmatter
    texts = {}
    for key in _merged_order(base, ours, theirs):
        sides = base.by_key.get(key), ours.by_key.get(key), theirs.by_key.get(key)
        text = _merge_section(*sides)
        if text is None:
            conflicts.append(key)
            text = _settle_section(*sides, prefer_theirs)
        if text:
            texts[key] = text
    *inner, last = [*texts.values()] or [""]
    merged = Soul(frontmatter + "".join(text if text.endswith("\n") else f"{text}\n\n" for text in inner) + last, form)
    if [section.key for section in merged.sections if section.text] != list(texts) or merged.frontmatter != frontmatter:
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


def _merge_frontmatter(base: Soul, ours: Soul, theirs: Soul, prefer_theirs: bool | None = None) -> str | None:
    """None for a conflict, unless a side is preferred and that settles it."""
    blocks = [soul.unstamped_frontmatter for soul in (base, ours, theirs)]
    if blocks[2] in blocks[:2]:
        return ours.frontmatter
    if blocks[1] == blocks[0]:
        return theirs.frontmatter
    if not all(blocks):
        return None
    # A field is merged whole, with its indented lines and list items.
    entries = (re.split(r"\n(?![ \t]|- )", block.removesuffix("\n")) for block in blocks)
    merger = Merger(*([Piece("", entry, "field", entry) for entry in side] for side in entries))
    if prefer_theirs is not None:
        merger = merger.settled(prefer_theirs)
    for pieces in merger.candidates():
        text = "".join(f"{piece.raw}\n" for piece, _ in pieces)
        repeats = [len(soul.field_lines) - len(soul.fields) for soul in (Soul(text), ours, theirs)]
        if repeats[0] <= max(repeats[1:]):
            return text
    return None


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
    body = _merged_body(Merger(*map(_pieces, (base, ours, theirs))), ours)
    return None if body is None else _framed(body, base, ours, theirs)


def _settle_section(base: Section | None, ours: Section | None, theirs: Section | None, prefer_theirs: bool) -> str:
    """A section in which rules conflict, with the preferred side's text for those rules alone."""
    own_text = ours.text if ours else ""
    if not (prefer_theirs or (ours and theirs)):
        return own_text
    present = ours or theirs
    assert present is not None
    # A section that one side removed is one in which it removed every rule.
    old, mine, yours = (side or present._replace(body="") for side in (base, ours, theirs))
    merger = Merger(*map(_pieces, (old, mine, yours))).settled(prefer_theirs)
    body = _merged_body(merger, mine)
    if not prefer_theirs:
        return own_text if body is None else _framed(body, old, mine, yours)
    if body is None and (joined := _join(merger.forced(), mine)):
        body = joined[0]
    if body:
        model = theirs or mine
        blank_lines = model.body[: len(model.body) - len(model.body.lstrip("\n"))]
        text = _framed(blank_lines + body.lstrip("\n"), old, old, model)
        # Our own text again would pass for their change having been made.
        if text.split() != own_text.split():
            return text
    return theirs.text if theirs else ""


def _merged_body(merger: Merger, ours: Section) -> str | None:
    for pieces in merger.candidates():
        if joined := _join([piece for piece, _ in pieces], ours):
            placed = zip(pieces, joined[1], strict=True)
            if all(merger.keeps_scope(piece, part.under, part.hidden) for (piece, is_new), part in placed if is_new):
                return joined[0]
    return None


def _framed(body: str, base: Section, ours: Section, theirs: Section) -> str:
    """A merged body with its heading and the white space that ends it."""
    tails = [section.body[len(section.body.rstrip()) :] for section in (base, ours, theirs)]
    head = pick(base.head, ours.head, theirs.head).rstrip("\n") + "\n" if ours.head else ""
    return head + body + pick(*tails)


def _pieces(section: Section) -> list[Piece]:
    pieces, end = [], 0
    for part in section.parts:
        # A reflection line is known by its label, so that a newer value never conflicts.
        text = part.text.partition(":")[0].casefold() if part.kind == "reflection" else part.text
        indent = part.marker[: len(part.marker) - len(part.marker.lstrip())]
        gap, raw = section.body[end : part.start], section.body[part.start : part.end]
        pieces.append(Piece(gap, raw, part.kind, text, indent, part.under, part.hidden))
        end = part.end
    return pieces


def _join(pieces: list[Piece], section: Section) -> tuple[str, tuple[Part, ...]] | None:
    """Put pieces together, parting them further if their new neighbours would run into them."""
    for attempt in range(2):
        body: list[str] = []
        for index, (gap, raw, kind, _, indent, _, _) in enumerate(pieces):
            above = pieces[index - 1] if index else None
            if above is None:
                gap = gap if "\n" in gap else indent
            elif kind == "sentence" and (above.kind != "sentence" or not gap) and "\n" not in gap:
                gap = "" if above.raw.endswith(("。", "！", "？")) and above.kind == kind else "\n\n"
            elif kind == "sentence" and attempt:
                gap = "\n\n"
            elif kind != "sentence" and "\n" not in gap:
                gap = f"\n{gap}"
            body += gap, raw
        text = "".join(body)
        parts = split_parts(text, section.key, section.in_comment)
        if [(part.kind, text[part.start : part.end]) for part in parts] == [(p.kind, p.raw) for p in pieces]:
            return text, parts
    return None
