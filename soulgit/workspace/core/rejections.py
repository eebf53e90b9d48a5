"""What the creator has turned down, change by change, so that it is known again in whatever company it returns."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cached_property
from itertools import chain

from soulgit.judge.change import Change
from soulgit.soul.likeness import likeness
from soulgit.store import layout, proposals
from soulgit.store.proposals import Branch
from soulgit.store.trailers import was_closed_by_deletion
from soulgit.workspace.core.context import Context
from soulgit.workspace.core.digests import DIGEST_KIND, Digest, Wording, digest_of, mark_of, wordings_of

_KIND = f"rejected {DIGEST_KIND}"
_REWORDED = 0.65
# Only so many are tried, so the time does not grow with the number of rejections.
_TRIED_FOR_A_WORD, _CANDIDATES = 24, 3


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

    def reworded_by(self, change: Change) -> Branch | None:
        """A rejected proposal that made this change in nearly the same words."""
        ref = next(self._near(wordings_of(change)), None) if self else None
        return self._branch(ref) if ref else None

    def repeated_by(self, id: str, digest: Digest) -> list[str]:
        """The ids of the other proposals in which one of its changes was rejected; those with its very words first."""
        same = sorted(self._by_mark[mark] for mark in digest.marks if mark in self._by_mark)
        ids = dict.fromkeys(ref.rpartition("/")[2] for ref in (*same, *self._near(digest.wordings)))
        return [other for other in ids if other != id]

    def _near(self, wordings: list[Wording]) -> Iterator[str]:
        """For each wording, the ref of the rejection that is most like it, if any is."""
        for effect, words in wordings if self else ():
            holders = (self._by_word.get((effect, word), [])[:_TRIED_FOR_A_WORD] for word in words)
            candidates = Counter(chain.from_iterable(holders)).most_common(_CANDIDATES)
            scores = [(likeness(frozenset(words), theirs), ref) for (theirs, ref), _ in candidates]
            if scores and max(scores)[0] >= _REWORDED:
                yield max(scores)[1]

    @cached_property
    def _refs(self) -> dict[str, str]:
        return self._ctx.store.git.refs(f"{layout.REJECTED_REFS}{self._personality}/")

    @cached_property
    def _by_mark(self) -> dict[str, str]:
        return {mark: ref for ref, (marks, _) in self._remembered.items() for mark in marks}

    @cached_property
    def _by_word(self) -> dict[tuple[str, str], list[tuple[frozenset[str], str]]]:
        holders = defaultdict(list)
        for ref, (_, wordings) in self._remembered.items():
            for effect, words in wordings:
                holder = frozenset(words), ref
                for word in words:
                    holders[effect, word].append(holder)
        return holders

    @cached_property
    def _remembered(self) -> dict[str, tuple[list[str], list[Wording]]]:
        """By ref: the marks and the wordings of its changes."""
        if not self._refs:
            return {}
        history = self._ctx.store.history
        known = history.recall(_KIND, [*self._refs.values()])
        fresh = {target: json.dumps(self._read(ref)) for ref, target in self._refs.items() if target not in known}
        history.remember(_KIND, fresh)
        known |= fresh
        return {ref: json.loads(known[target]) for ref, target in self._refs.items()}

    def _read(self, ref: str) -> tuple[list[str], list[Wording]]:
        store, branch = self._ctx.store, self._branch(ref)
        if not (branch and branch.rejection) or was_closed_by_deletion(branch.rejection):
            return [], []
        digest = digest_of(store, store.config_in_force(store.tip())[0].policy(self._personality), branch)
        return digest.marks, digest.wordings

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
