"""Taking only some of the changes between two souls, and leaving every other byte as it is."""

import re
from collections.abc import Collection, Container, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple, TypeVar

from soulgit.errors import SoulgitError
from soulgit.judge.change import Change, Located
from soulgit.judge.compare import located
from soulgit.soul.document import Section, Soul
from soulgit.soul.keeping import with_field
from soulgit.soul.pairing import Pair, Place, SectionPair, pair
from soulgit.soul.rules import Part
from soulgit.soul.schema import FRONTMATTER, WHOLE_FILE

T = TypeVar("T")
_Spot = tuple[int, int]
"""Where a part is: its section's start, and its own."""


class _Piece(NamedTuple):
    """A part of the result, and where it stands in each soul. A side on which it stands elsewhere is None."""

    old: int | None
    new: int | None
    taken: bool


def take(old: Soul, new: Soul, chosen: Collection[int]) -> Soul:
    """`old` with those changes of `compare(old, new)` whose indexes are chosen.

    A new section's heading comes with any of its rules, and a heading stays while a rule under it does.
    """
    changes = located(old, new)
    if len({*chosen}) == len(changes):
        return new
    sections, pairs = pair(old, new)
    choice = _Choice(changes, {*chosen}, pairs)
    frontmatter = _frontmatter(old, new, choice.about(FRONTMATTER))
    form = new.form if choice.heading(WHOLE_FILE, str(old.form), str(new.form)) else old.form
    order = list(_ordered(sections, choice))
    for parted in (False, True):
        built = [found for both in order if (found := _section(*both, choice, parted))]
        soul = Soul(frontmatter + _joined(built, old), form)
        wanted = [[(part.text, part.hidden) for part in section.parts] for section in built]
        found_parts = [[(part.text, part.hidden) for part in section.parts] for section in soul.sections]
        if soul.frontmatter == frontmatter and found_parts == wanted:
            return soul
    raise SoulgitError(
        "inseparable",
        "these changes cannot stand without others: alone they would hide, join or regroup rules",
        "take the whole section, with every line of a code fence or comment, or edit the text in `soulgit review`",
    )


class _Choice:
    """The answer for each change, found by what it concerns. None means that nothing changed there."""

    def __init__(self, changes: list[Located], chosen: set[int], pairs: list[Pair]) -> None:
        self._unplaced = [
            (found.change, n in chosen) for n, found in enumerate(changes) if not (found.old or found.new)
        ]
        self._headings = {(c.section, c.before, c.after): taken for c, taken in self._unplaced}
        self.old = {_spot(found.old): n in chosen for n, found in enumerate(changes) if found.old}
        self.new = {_spot(found.new): n in chosen for n, found in enumerate(changes) if found.new}
        self.steady = {_spot(p.old[0]): _spot(p.new[0]) for p in pairs if p.old and p.new and not p.moved}

    def heading(self, key: str, before: str | None, after: str | None) -> bool | None:
        return self._headings.get((key, before, after))

    def about(self, key: str) -> list[tuple[Change, bool]]:
        return [(change, taken) for change, taken in self._unplaced if change.section == key]


class _Built(NamedTuple):
    head: str
    body: str
    parts: Sequence[Part]
    """What the body must read as."""
    old: Section | None


def _spot(place: Place) -> _Spot:
    return place[0].start, place[1].start


def _weave(old: Sequence[T], new: Sequence[T], shared: Container[T]) -> Iterator[T]:
    """Both sequences in one. What they share is in the same order in each; between that, the old comes first."""
    rest = iter(new)
    for item in old:
        if item in shared:
            for other in rest:
                if other == item:
                    break
                yield other
        yield item
    yield from rest


def _ordered(sections: list[SectionPair], choice: _Choice) -> Iterator[SectionPair]:
    moves = [choice.heading(WHOLE_FILE, a.title, b.title) if a and b else None for a, b in sections]
    steady = {n for n, (a, b) in enumerate(sections) if a and b and moves[n] is None}
    old = sorted((a.start, bool(a.head), n) for n, (a, _) in enumerate(sections) if a and not moves[n])
    new = [n for n, (_, b) in enumerate(sections) if b and moves[n] is not False]
    return (sections[n] for n in _weave([n for *_, n in old], new, steady))


def _section(old: Section | None, new: Section | None, choice: _Choice, parted: bool) -> _Built | None:
    own = new or old
    assert own is not None
    before, after = (section.parts if section else () for section in (old, new))
    left = [choice.old.get((old.start, part.start)) for part in before] if old else []
    right = [choice.new.get((new.start, part.start)) for part in after] if new else []
    renamed = choice.heading(own.key, old and old.head.strip(), new and new.head.strip())
    answers = {*left, *right, choice.heading(own.key, None, None)} - {None}
    head = (own if renamed else old or own).head
    parts: Sequence[Part]
    if True not in answers:
        body, parts = (old.body, before) if old else (own.body * (not after) or "\n", ())
    elif False not in answers:
        body, parts = (new.body, after) if new else ("\n", ())
        if old and before and after:
            body = body.rstrip() + _tail(old.body)
    else:
        pieces = _pieces(old, new, left, right, choice)
        body, parts = _body(old or own, own, pieces, parted)
    if not parts and (renamed if new is None else old is None and not renamed):
        return None
    return _Built(head, body, parts, old)


def _pieces(
    old: Section | None, new: Section | None, left: list[bool | None], right: list[bool | None], choice: _Choice
) -> list[_Piece]:
    numbers = {(new.start, part.start): j for j, part in enumerate(new.parts)} if new else {}
    spots = [choice.steady.get((old.start, part.start)) for part in old.parts] if old else []
    shared = {i: _Piece(i, numbers[spot], bool(left[i])) for i, spot in enumerate(spots) if spot in numbers}
    partners = {piece.new: piece for piece in shared.values()}
    kept = [shared.get(i) or _Piece(i, None, False) for i, taken in enumerate(left) if i in shared or not taken]
    added = [partners.get(j) or _Piece(None, j, True) for j, taken in enumerate(right) if j in partners or taken]
    return list(_weave(kept, added, set(shared.values())))


def _body(old: Section, new: Section, pieces: list[_Piece], parted: bool) -> tuple[str, list[Part]]:
    """Neighbours keep the white space that was between them. `parted` puts a blank line at every new seam."""
    before, after = old.parts, new.parts

    def gap(taken: bool, at: int) -> str:
        body, parts = (new.body, after) if taken else (old.body, before)
        return body[parts[at - 1].end if at else 0 : parts[at].start] if at < len(parts) else ""

    def index(piece: _Piece) -> int:
        return (piece.new if piece.taken else piece.old) or 0

    parts = [(after if piece.taken else before)[index(piece)] for piece in pieces]
    text: list[str] = []
    for at, (above, piece) in enumerate(pairwise([_Piece(-1, -1, False), *pieces])):
        part, own = parts[at], gap(piece.taken, index(piece))
        if above.old is not None and piece.old == above.old + 1:
            space = gap(False, piece.old)
        elif not at:
            space = gap(piece.taken or not before, 0)
        elif above.new is not None and piece.new == above.new + 1:
            space = gap(True, piece.new)
        else:
            space = max(own, gap(above.taken, index(above) + 1), key=lambda space: space.count("\n"))
        if above.taken or piece.taken or above.old is None or piece.old != above.old + 1:
            space = _seam(space, own, parts[at - 1] if at else None, part, parted)
        text += space, (new if piece.taken else old).body[part.start : part.end]
    return "".join(text) + (_tail((old if before else new).body) if pieces else "\n"), parts


def _seam(space: str, own: str, above: Part | None, part: Part, parted: bool) -> str:
    """White space that keeps two parts apart, ending in the indentation that the second had."""
    lines = space[: space.rfind("\n") + 1]
    indent = own[own.rfind("\n") + 1 :] if "\n" in own else part.marker[: -len(part.marker.lstrip()) or 0]
    if above is None:
        return lines + indent
    if part.kind == "sentence" and (parted or (above.kind != "sentence" and not lines)):
        return lines + "\n" * (2 - lines.count("\n")) + indent
    if not lines and part.kind == above.kind == "sentence":
        return space or ("" if above.text[-1] in "。！？）」』" else " ")
    return (lines or "\n") + indent


def _tail(text: str) -> str:
    return text[len(text.rstrip()) :]


def _joined(sections: list[_Built], old: Soul) -> str:
    """The file ends as it did, and the section that ended it gets a blank line if another now follows."""
    last = old.sections[-1]
    texts = []
    for section in sections:
        head = section.head + "\n" * bool(section.head and section.body and not section.head.endswith("\n"))
        text = head + section.body
        if section is sections[-1]:
            text = text if section.old == last or not text.strip() else text.rstrip() + _tail(last.text)
        elif text.strip() and (section.old in (None, last) or not text.endswith("\n")):
            text += "\n" * (2 - _tail(text).count("\n"))
        texts.append(text)
    return "".join(texts)


def _frontmatter(old: Soul, new: Soul, changes: list[tuple[Change, bool]]) -> str:
    answers = {taken for _, taken in changes}
    if len(answers) < 2:
        return new.frontmatter if True in answers else old.frontmatter
    block = Soul(old.frontmatter)
    # Additions come first: a block that is left with no field is frontmatter no more.
    for change in sorted((change for change, taken in changes if taken), key=lambda change: change.after is None):
        key = (change.after or change.before or "").partition(":")[0]
        if key in old.fields or key in new.fields:
            block = with_field(block, new, key)
        elif change.after:
            end = max(block.text.rfind("---"), 0)
            block = block.splice(end, end, f"{change.after}\n")
        else:
            block = Soul(re.sub(rf"(?m)^[ \t]*{re.escape(change.before or '')}[ \t\r]*\n", "", block.text))
    return block.text if block.text.strip("-\r\n ") else ""
