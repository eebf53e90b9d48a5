"""Which section and which part of one soul became which in another. Nothing here judges meaning."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import NamedTuple

from soulgit.soul.document import Section, Soul
from soulgit.soul.likeness import Index, likeness, terms
from soulgit.soul.rules import Part
from soulgit.soul.words import longest_rising

Place = tuple[Section, Part]
SectionPair = tuple[Section | None, Section | None]

_ALIKE_IN_PLACE = 0.2
_ALIKE_IN_SECTION = 0.42
ALIKE_ANYWHERE = 0.62
_MOST_PIECES = 8


class Pair(NamedTuple):
    """One side is empty for an addition or a removal, and holds several parts for a join or a split."""

    old: tuple[Place, ...]
    new: tuple[Place, ...]
    moved: bool = False
    """Out of its former order, or in another section."""


class Pairing(NamedTuple):
    sections: list[SectionPair]
    """Every section of both souls, in document order. A renamed section is one pair."""
    parts: list[Pair]
    """Every part of the sections that changed, in document order. Other sections keep their parts one for one."""


def pair(old: Soul, new: Soul) -> Pairing:
    sections = pair_sections(old, new)
    return Pairing(sections, pair_parts([(a, b) for a, b in sections if not (a and b and _same_body(a, b))]))


def pair_sections(old: Soul, new: Soul) -> list[SectionPair]:
    """Match by key, then by content. A removed section follows the one that stood before it."""
    before, after = old.sections, new.sections
    partner: dict[int, int] = {}
    # Repeated headings are numbered by position, so equal text is surer than an equal key.
    names: tuple[Callable[[Section], str], ...] = (lambda s: s.text.strip(), lambda s: s.key)
    for name in names:
        taken = set(partner.values())
        waiting: defaultdict[str, deque[int]] = defaultdict(deque)
        for j, section in enumerate(after):
            if j not in taken:
                waiting[name(section)].append(j)
        for i, section in enumerate(before):
            if i not in partner and (queue := waiting.get(name(section))):
                partner[i] = queue.popleft()
    free = {j: terms(after[j].body) for j in set(range(len(after))) - set(partner.values())}
    index = Index(free.items())
    scored = [
        (-likeness(terms(section.body), free[j]), i, j)
        for i, section in enumerate(before)
        if i not in partner
        for j in index.near(terms(section.body))
    ]
    for score, i, j in sorted(scored):
        if -score >= 0.5 and i not in partner and j in free:
            partner[i] = j
            del free[j]
    rows: list[tuple[tuple[int, int], SectionPair]] = [((j, 0), (None, after[j])) for j in free]
    j = 0
    for i, section in enumerate(before):
        j = partner.get(i, j)
        rows.append(((j, 0), (section, after[j])) if i in partner else ((j, i + 1), (section, None)))
    return [row for _, row in sorted(rows, key=lambda row: row[0])]


def pair_parts(sections: Sequence[SectionPair]) -> list[Pair]:
    """Pair the parts of these sections: equal text first, then similar text, then what took another's place."""
    board = _Board(sections)
    board.match_equal(lambda home, part: (home, part.kind, part.text, part.under, part.hidden))
    board.match_equal(lambda home, part: (home, _family(part), part.text))
    board.match_equal(lambda _, part: part.kind != "markup" and (_family(part), part.text))
    if board.free(_OLD) and board.free(_NEW):
        board.match_alike()
    if board.free(_OLD) or board.free(_NEW):
        board.gather_pieces()
        board.match_in_place()
    return board.pairs()


def is_label(place: Place) -> bool:
    """Whether a part is a bold lead-in with more text on its line."""
    section, part = place
    is_bold = part.kind == "sentence" and part.text.endswith("**") and part.text.count("**") == 2
    return is_bold and part.text.find("**") < 4 and section.body[part.end : part.end + 1] not in ("\n", "")


def is_lead_in(text: str) -> bool:
    return text.rstrip("*_").endswith((":", "："))


_OLD, _NEW = 0, 1


class _Board:
    """The parts of both sides by number, and the links made so far. A `home` is a pair of sections."""

    def __init__(self, sections: Sequence[SectionPair]) -> None:
        self.places: tuple[list[Place], list[Place]] = ([], [])
        self.homes: tuple[list[int], list[int]] = ([], [])
        for home, both in enumerate(sections):
            for side, section in enumerate(both):
                if section:
                    parts = section.parts
                    self.places[side].extend((section, part) for part in parts)
                    self.homes[side].extend([home] * len(parts))
        self.families = [[_family(part) for _, part in side] for side in self.places]
        self.links: tuple[dict[int, int], dict[int, int]] = ({}, {})
        self.pieces: tuple[dict[int, int], dict[int, int]] = ({}, {})
        """For a further piece of a join or a split, the linked part on its own side."""

    def part(self, side: int, number: int) -> Part:
        return self.places[side][number][1]

    def terms(self, side: int, number: int) -> frozenset[str]:
        return terms(self.part(side, number).text)

    def free(self, side: int) -> list[int]:
        links, pieces = self.links[side], self.pieces[side]
        return [n for n in range(len(self.places[side])) if n not in links and n not in pieces]

    def link(self, i: int, j: int) -> None:
        if i not in self.links[_OLD] and j not in self.links[_NEW]:
            self.links[_OLD][i], self.links[_NEW][j] = j, i

    def match_equal(self, name: Callable[[int, Part], Hashable]) -> None:
        waiting: defaultdict[Hashable, deque[int]] = defaultdict(deque)
        for j in self.free(_NEW):
            waiting[name(self.homes[_NEW][j], self.part(_NEW, j))].append(j)
        for i in self.free(_OLD):
            key = name(self.homes[_OLD][i], self.part(_OLD, i))
            if key and (queue := waiting.get(key)):
                self.link(i, queue.popleft())

    def match_alike(self) -> None:
        before, after = ({n: self.terms(side, n) for n in self.free(side)} for side in (_OLD, _NEW))
        index = Index(after.items())
        gaps = self.gaps()
        for gap in gaps:
            # A bold lead-in and its sentence, both rewritten, keep their order whatever words they share.
            if all([is_label(self.places[side][n]) for n in gap[side][:3]] == [True, False] for side in (_OLD, _NEW)):
                for i, j in zip(*gap, strict=True):
                    self.link(i, j)
        beside = {(i, j) for old, new in gaps for i, j in _facing(old, new)}
        distant = {(i, j) for i, words in before.items() for j in index.near(words)}
        scored = []
        for i, j in beside | distant:
            score = likeness(before[i], after[j])
            if score < _ALIKE_IN_PLACE:
                continue
            if self.families[_OLD][i] != self.families[_NEW][j]:
                needed = 0.9
            elif self.homes[_OLD][i] != self.homes[_NEW][j]:
                needed = ALIKE_ANYWHERE
            else:
                needed = _ALIKE_IN_PLACE if (i, j) in beside else _ALIKE_IN_SECTION
            if score >= needed:
                scored.append((needed / 4 - score, i, j))
        for _, i, j in sorted(scored):
            self.link(i, j)

    def gather_pieces(self) -> None:
        """Attach an unpaired rule to a neighbour's pair when it holds words which that pair would otherwise lose."""
        for side, other in ((_NEW, _OLD), (_OLD, _NEW)):
            grouped = set(self.pieces[other].values())
            for number, whole in sorted(self.links[side].items()):
                if whole in grouped or not self.part(side, number).is_rule:
                    continue
                if self.part(side, number).text == self.part(other, whole).text:
                    continue
                lost = self.terms(other, whole) - self.terms(side, number)
                for step in (1, -1):
                    for beside in range(number + step, number + step * _MOST_PIECES, step):
                        if not self._is_loose_rule(side, beside, self.homes[side][number]):
                            break
                        own = self.terms(side, beside) - self.terms(side, number)
                        # Prose is recast freely, so there it is enough that the other side grew and shares a word.
                        is_prose = side == _OLD and self.part(side, beside).kind == "sentence" and len(lost) > 1
                        is_recast = is_prose and self.terms(side, beside) & self.terms(other, whole)
                        if not is_recast and (not own & lost or len(own & lost) < 0.4 * min(len(own), 2 * len(lost))):
                            break
                        self.pieces[side][beside] = number
                        lost -= own

    def match_in_place(self) -> None:
        """Pair parts that share no words but stand in the same place, if both sides have as many."""
        for old, new in self.gaps():
            for family in {self.families[_OLD][i] for i in old}:
                left = [i for i in old if self.families[_OLD][i] == family]
                right = [j for j in new if self.families[_NEW][j] == family]
                if len(left) == len(right) <= 3:
                    for i, j in zip(left, right, strict=True):
                        if is_lead_in(self.part(_OLD, i).text) == is_lead_in(self.part(_NEW, j).text):
                            self.link(i, j)
                elif family == "rule" and sorted((len(left), len(right))) == [1, 2]:
                    side, (first, second) = (_OLD, left) if len(left) == 2 else (_NEW, right)
                    if second == first + 1 and self.part(side, second).kind == "sentence":
                        self.link(left[0], right[0])
                        self.pieces[side][second] = first

    def steady(self) -> set[int]:
        """The old parts that kept their section and their order."""
        stayed = [(i, j) for i, j in sorted(self.links[_OLD].items()) if self.homes[_OLD][i] == self.homes[_NEW][j]]
        return {stayed[at][0] for at in longest_rising([j for _, j in stayed])}

    def gaps(self) -> list[tuple[list[int], list[int]]]:
        """The unpaired parts of both sides that lie between the same two steady parts."""
        steady = self.steady()
        found: defaultdict[tuple[int, int], tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
        for side in (_OLD, _NEW):
            anchor = (-1, -1)
            for number, home in enumerate(self.homes[side]):
                if home != anchor[0]:
                    anchor = (home, -1)
                if number in self.links[side]:
                    i = number if side == _OLD else self.links[_NEW][number]
                    anchor = (home, i) if i in steady else anchor
                elif number not in self.pieces[side]:
                    found[anchor][side].append(number)
        return [(old, new) for old, new in found.values() if old and new]

    def pairs(self) -> list[Pair]:
        steady = self.steady()
        groups: tuple[defaultdict[int, list[int]], ...] = (defaultdict(list), defaultdict(list))
        for side in (_OLD, _NEW):
            for piece, number in self.pieces[side].items():
                groups[side][number].append(piece)

        def places(side: int, number: int) -> tuple[Place, ...]:
            return tuple(self.places[side][n] for n in sorted([number, *groups[side].get(number, ())]))

        rows = [((self.homes[_NEW][j], j, -1), Pair((), places(_NEW, j))) for j in self.free(_NEW)]
        last = (-1, -1)
        for i, home in enumerate(self.homes[_OLD]):
            if (j := self.links[_OLD].get(i)) is not None:
                rows.append(((self.homes[_NEW][j], j, -1), Pair(places(_OLD, i), places(_NEW, j), i not in steady)))
                last = (home, j) if i in steady else last
            elif i not in self.pieces[_OLD]:
                rows.append(((home, last[1] if last[0] == home else -1, i), Pair(places(_OLD, i), ())))
        return [found for _, found in sorted(rows, key=lambda row: row[0])]

    def _is_loose_rule(self, side: int, number: int, home: int) -> bool:
        return (
            0 <= number < len(self.homes[side])
            and self.homes[side][number] == home
            and number not in self.links[side]
            and number not in self.pieces[side]
            and self.part(side, number).kind in ("item", "sentence")
        )


def _facing(old: list[int], new: list[int]) -> Iterator[tuple[int, int]]:
    """Each old part with the few new ones at about the same height."""
    for at, i in enumerate(old):
        middle = at * len(new) // len(old)
        for j in new[max(0, middle - 3) : middle + 4]:
            yield i, j


def _family(part: Part) -> str:
    return "rule" if part.is_rule else part.kind


def _same_body(old: Section, new: Section) -> bool:
    return (old.body, old.key, old.in_comment) == (new.body, new.key, new.in_comment)
