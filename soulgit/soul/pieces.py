"""Three-way merge of the pieces of one section. Where a rule could be lost, or change its scope, it gives up."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeVar

from soulgit.soul.likeness import Index, likeness, terms
from soulgit.soul.words import matching_runs

T = TypeVar("T")
# From this likeness on, a new piece counts as a rewording of one that went from the same place.
_ALIKE = 0.3


class Piece(NamedTuple):
    """A part with the white space that leads up to it."""

    gap: str
    raw: str
    kind: str
    text: str
    indent: str = ""
    under: str = ""
    hidden: str = ""

    @property
    def key(self) -> str:
        return f"{self.kind}\0{self.indent}\0{self.text}"


def pick(base: T, ours: T, theirs: T) -> T:
    return theirs if ours == base else ours


class _Side:
    """What one side did to the base."""

    def __init__(self, base: Sequence[Piece], pieces: Sequence[Piece]) -> None:
        self.pieces = pieces
        self.keys = [piece.key for piece in pieces]
        self.kept: dict[int, Piece] = {}
        self.added: dict[int, list[Piece]] = {}
        """By place: 2n is before piece n of the base, and 2n + 1 is in its stead."""
        self.reworded: dict[int, Piece] = {}
        self.gaps: list[tuple[range, list[Piece]]] = []
        """Each stretch of the base that went, and the pieces in its place that reword none of it."""
        i = j = 0
        runs = matching_runs([piece.key for piece in base], self.keys)
        for start, other, size in [*runs, (len(base), len(pieces), 0)]:
            self._replace(base, range(i, start), pieces[j:other])
            self.kept.update(zip(range(start, start + size), pieces[other : other + size], strict=True))
            i, j = start + size, other + size
        self.old_text = {piece.text: base[index].text for index, piece in self.reworded.items()}
        self.rescoped = {(base[index].under, piece.under) for index, piece in self.kept.items()}

    def _replace(self, base: Sequence[Piece], gone: range, new: Sequence[Piece]) -> None:
        origins = _origins([base[index] for index in gone], new)
        place = gone.start
        for position, piece in enumerate(new):
            if position in origins:
                self.reworded[gone[origins[position]]] = piece
                place = max(place, gone[origins[position]])
            self.added.setdefault(2 * place + (position in origins), []).append(piece)
            place += position in origins and place == gone[origins[position]]
        self.gaps.append((gone, [piece for position, piece in enumerate(new) if position not in origins]))

    def claims(self, other: "_Side") -> dict[int, int]:
        """For each piece that went: 2 if it was reworded, 1 if it may have been, 0 if `other` has what came instead."""
        shared = {piece.key for pieces in other.added.values() for piece in pieces}
        found: dict[int, int] = {}
        for gone, new in self.gaps:
            found |= dict.fromkeys(gone, int(any(piece.key not in shared for piece in new)))
        return found | {index: 2 * (piece.key not in shared) for index, piece in self.reworded.items()}

    def undone(self, base: Sequence[Piece], contested: set[int], with_guesses: bool) -> list[Piece]:
        """Its pieces, had it left the contested ones alone. `with_guesses` also drops what may be their rewording."""
        dropped = {id(piece) for index, piece in self.reworded.items() if index in contested}
        if with_guesses:
            for gone, new in self.gaps:
                if any(index in contested and index not in self.reworded for index in gone):
                    dropped.update(map(id, new))
        pieces = []
        for index in range(len(base) + 1):
            added = [*self.added.get(2 * index, ()), *self.added.get(2 * index + 1, ())]
            pieces += [piece for piece in added if id(piece) not in dropped]
            if index in contested:
                pieces.append(base[index])
            elif index in self.kept:
                pieces.append(self.kept[index])
        return pieces


class Merger:
    """Edits of different pieces all apply, even next to each other, and two insertions at one place both stay."""

    def __init__(self, base: Sequence[Piece], ours: Sequence[Piece], theirs: Sequence[Piece]) -> None:
        self._base = base
        self._ours, self._theirs = _Side(base, ours), _Side(base, theirs)
        self._old_text = self._ours.old_text | self._theirs.old_text

    def candidates(self) -> Iterator[list[tuple[Piece, bool]]]:
        """Merges that keep every change: our insertions first, then theirs first. True marks a new piece."""
        if self._contested():
            return
        for first, second in ((self._ours, self._theirs), (self._theirs, self._ours)):
            merged = list(self._woven(first, second))
            if self._is_complete([piece for piece, _ in merged]):
                yield merged

    def settled(self, prefer_theirs: bool) -> "Merger":
        """The same merge, in which the preferred side has its way with each piece that both changed.

        Of our pieces only a plain rewording gives way, so that no other rule of ours is lost to the conflict.
        """
        ours, theirs, contested = self._ours.pieces, self._theirs.pieces, self._contested()
        if prefer_theirs:
            ours = self._ours.undone(self._base, contested, with_guesses=False)
        else:
            theirs = self._theirs.undone(self._base, contested, with_guesses=True)
        return Merger(self._base, ours, theirs)

    def forced(self) -> list[Piece]:
        """Both sides' changes, whatever becomes of a rule's scope. What they removed stays out, even if we moved it."""
        removed = {piece.key for piece in self._base} - set(self._theirs.keys)
        return [piece for piece, _ in self._woven(self._ours, self._theirs) if piece.key not in removed]

    def keeps_scope(self, piece: Piece, under: str, hidden: str) -> bool:
        """Whether a new piece, which the merge puts `under` this text, is governed as its author meant."""
        if piece.kind not in ("item", "row", "sentence"):
            return True
        same = self._original(piece.under) == self._original(under)
        moved = any((piece.under, under) in side.rescoped for side in (self._ours, self._theirs))
        return hidden == piece.hidden and (same or moved)

    def _contested(self) -> set[int]:
        mine, yours = self._ours.claims(self._theirs), self._theirs.claims(self._ours)
        return {index for index in mine.keys() & yours.keys() if mine[index] + yours[index] > 1}

    def _original(self, text: str) -> str:
        return self._old_text.get(text, text)

    def _scoped(self, piece: Piece) -> tuple[str, str, str]:
        return (
            (piece.key, "", "")
            if piece.kind == "reflection"
            else (piece.key, self._original(piece.under), piece.hidden)
        )

    def _woven(self, first: _Side, second: _Side) -> Iterator[tuple[Piece, bool]]:
        spare = Counter(self._scoped(piece) for pieces in first.added.values() for piece in pieces)
        waiting: list[tuple[_Side, Piece]] = []
        for index in range(len(self._base) + 1):
            for place in (2 * index, 2 * index + 1):
                waiting += [(side, piece) for side in (first, second) for piece in side.added.get(place, ())]
            kept = index in first.kept and index in second.kept
            if waiting and (kept or index == len(self._base)):
                yield from ((piece, True) for piece in self._once(waiting, first, spare))
                waiting = []
            if kept:
                old, mine, yours = self._base[index], self._ours.kept[index], self._theirs.kept[index]
                yield (
                    mine._replace(gap=pick(old.gap, mine.gap, yours.gap), raw=pick(old.raw, mine.raw, yours.raw)),
                    False,
                )

    def _once(
        self, waiting: list[tuple[_Side, Piece]], first: _Side, spare: Counter[tuple[str, str, str]]
    ) -> Iterator[Piece]:
        """What both sides put at one place, less the second side's copy of what the first has too."""
        leading = [self._scoped(piece) for side, piece in waiting if side is first]
        trailing = [self._scoped(piece) for side, piece in waiting if side is not first]
        rest = iter(leading)
        contained = all(key in rest for key in trailing)
        here = set(leading)
        for side, piece in waiting:
            key = self._scoped(piece)
            # A fence or a line of code that is the same in two different blocks is no repeat.
            may_repeat = contained or piece.kind not in ("code", "markup", "heading")
            if side is not first and spare[key] and (may_repeat or (piece.kind == "heading" and key in here)):
                spare[key] -= 1
            else:
                yield piece

    def _is_complete(self, merged: list[Piece]) -> bool:
        """Nothing that a side added is missing, and nothing that one removed is back, as after a move."""
        counts = Counter(piece.key for piece in self._base), Counter(self._ours.keys), Counter(self._theirs.keys)
        found = Counter(piece.key for piece in merged)
        for key in {key for count in counts for key in count}:
            old, mine, yours = (count[key] for count in counts)
            both = max(mine + yours - old, 0)
            # Two changes in one direction may be the same change.
            one = max(mine, yours) if min(mine, yours) > old else min(mine, yours) if max(mine, yours) < old else both
            if not min(one, both) <= found[key] <= max(one, both):
                return False
        return True


def _origins(old: Sequence[Piece], new: Sequence[Piece]) -> dict[int, int]:
    """Which of the `old` pieces each `new` one rewords, by their positions."""
    if not (old and new) or len(old) == len(new) == 1:
        return {0: 0} if old and new else {}
    words = [terms(piece.text) for piece in old]
    index = Index(enumerate(words))
    scored = []
    for position, piece in enumerate(new):
        own = terms(piece.text)
        for number in {*index.near(own), min(position, len(old) - 1)}:
            if (score := likeness(own, words[number])) >= _ALIKE:
                scored.append((-score, abs(number - position), position, number))
    origins: dict[int, int] = {}
    taken = set()
    for _, _, position, number in sorted(scored):
        if position not in origins and number not in taken:
            origins[position] = number
            taken.add(number)
    return origins
