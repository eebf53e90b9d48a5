"""What the creator has turned down, change by change, so that it is known again in whatever company it returns."""

import json
from collections.abc import Iterable
from functools import cached_property

from soulgit.judge.change import Change
from soulgit.store import layout, proposals
from soulgit.store.proposals import Branch
from soulgit.store.trailers import was_closed_by_deletion
from soulgit.workspace.core.context import Context
from soulgit.workspace.core.digests import digest_of, mark_of


class Rejections:
    """Those of one personality, as they are when it is first asked."""

    def __init__(self, ctx: Context, personality: str) -> None:
        self._ctx = ctx
        self._personality = personality
        self._branches: dict[str, Branch | None] = {}

    def __bool__(self) -> bool:
        return bool(self._refs)

    def of(self, change: Change, time: float) -> Branch | None:
        """A rejected proposal that made this change. `time` is when the change was written."""
        ref = self._by_mark.get(mark_of(change, time) or "") if self else None
        return self._branch(ref) if ref else None

    def repeated_by(self, id: str, marks: Iterable[str]) -> list[str]:
        """The ids of the other proposals in which one of these changes was rejected."""
        found = {self._by_mark[mark].rpartition("/")[2] for mark in marks if mark in self._by_mark}
        return sorted(found - {id})

    @cached_property
    def _refs(self) -> dict[str, str]:
        return self._ctx.store.git.refs(f"{layout.REJECTED_REFS}{self._personality}/")

    @cached_property
    def _by_mark(self) -> dict[str, str]:
        if not self._refs:
            return {}
        history = self._ctx.store.history
        known = history.recall("rejected", [*self._refs.values()])
        fresh = {target: json.dumps(self._marks(ref)) for ref, target in self._refs.items() if target not in known}
        history.remember("rejected", fresh)
        known |= fresh
        return {mark: ref for ref, target in self._refs.items() for mark in json.loads(known[target])}

    def _marks(self, ref: str) -> list[str]:
        store, branch = self._ctx.store, self._branch(ref)
        if not (branch and branch.rejection) or was_closed_by_deletion(branch.rejection):
            return []
        return digest_of(store, store.config_in_force(store.tip())[0].policy(self._personality), branch).marks

    def _branch(self, ref: str) -> Branch | None:
        if ref not in self._branches:
            store = self._ctx.store
            self._branches[ref] = proposals.read_branch(store, ref, self._refs[ref], store.tip())
        return self._branches[ref]


def told(rejected_by: str | None, reason: str | None) -> str:
    """Who rejected a proposal and why, for a message."""
    who = (rejected_by or "someone").partition(" <")[0]
    if reason:
        return f'rejected by {who}: "{reason}"'
    return f"rejected by {who}"
