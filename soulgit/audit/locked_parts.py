"""The locked parts that bind a soul at a commit, followed through unlocks and merges."""

from collections.abc import Collection
from typing import NamedTuple

from soulgit.soul.document import Soul
from soulgit.soul.policy import GENESIS, broken_locks, locked_parts
from soulgit.soul.scores import Genesis, genesis_of


class Locks(NamedTuple):
    parts: dict[str, str]
    genesis: Genesis
    assumed: tuple[str, str] | None = None
    """The personality and commit whose text they were read from, where the replay did not see how it came about."""

    @classmethod
    def of(cls, soul: Soul, genesis_file: str, assumed: tuple[str, str] | None = None) -> "Locks":
        return cls(locked_parts(soul, genesis_file), genesis_of(soul, genesis_file), assumed)

    def broken(self, now: "Locks") -> list[str]:
        return broken_locks(self.parts, now.parts, self.genesis)

    def moved_to(self, now: "Locks", unlocked: Collection[str]) -> "Locks":
        if GENESIS in unlocked:
            return now
        return self if self.parts == now.parts else Locks(now.parts, self.genesis)


def joined(base: Locks | None, ours: Locks, theirs: Locks) -> tuple[Locks, list[str]]:
    """Both sides' changes, and the names of the parts on which they disagree."""
    before = base.parts if base else {}
    parts, disputed = {}, []
    for key in {**ours.parts, **theirs.parts}:
        old, mine, yours = (side.get(key) for side in (before, ours.parts, theirs.parts))
        if value := yours if mine == old else mine:
            parts[key] = value
        if len({old, mine, yours}) == 3:
            disputed.append(GENESIS if key.startswith(GENESIS) else key)
    leader = theirs if base and ours.genesis == base.genesis else ours
    return leader._replace(parts=parts), disputed
