"""The locked parts that bind a soul at a commit, followed through unlocks and merges."""

import json
from collections.abc import Collection
from typing import NamedTuple

from soulgit.soul.document import Soul
from soulgit.soul.policy import GENESIS, broken_locks, locked_parts
from soulgit.soul.scores import Genesis, genesis_of
from soulgit.store.history import History


class Locks(NamedTuple):
    parts: dict[str, str]
    genesis: Genesis
    assumed: tuple[str, str] | None = None
    """The personality and commit whose text they were read from, where the replay did not see how it came about."""

    @classmethod
    def of(cls, soul: Soul, genesis_file: str, assumed: tuple[str, str] | None = None) -> "Locks":
        return cls(locked_parts(soul, genesis_file), genesis_of(soul, genesis_file), assumed)

    def broken(self, now: "Locks", history: History) -> list[str]:
        broken = broken_locks(self.parts, now.parts, self.genesis)
        # The change may put back what was locked before the replay began, or write down the genesis of that time.
        if broken and self.assumed and (node := history.at(*self.assumed)):
            return min(broken, broken_locks(json.loads(node.locks), now.parts, history.genesis(node)), key=len)
        return broken

    def moved_to(self, now: "Locks", unlocked: Collection[str]) -> "Locks":
        return (
            now if GENESIS in unlocked else self._replace(parts=now.parts, assumed=None if unlocked else self.assumed)
        )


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
