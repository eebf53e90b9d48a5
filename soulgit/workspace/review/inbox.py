"""Listing and rejecting proposals."""

from dataclasses import replace

from soulgit.errors import SoulgitError
from soulgit.results import Proposal
from soulgit.store import proposals
from soulgit.workspace.core.approved import timestamp
from soulgit.workspace.core.context import Base, require_creator, writes
from soulgit.workspace.core.proposals import checked_reason, require_standing, standing, standings
from soulgit.workspace.core.versions import creator_name
from soulgit.workspace.guard.sync import release_held


class Inbox(Base):
    def proposals(self, all: bool = False) -> list[Proposal]:
        """Those that wait for a decision, oldest first; with `all`, the decided ones too."""
        covered = self.covered()
        found = standings(self, self._chosen, rejected=all)
        if not all:
            return [entry.proposal for entry in found if entry.is_open]
        listed = [entry.proposal for entry in found]
        landed = {entry.landed.commit for entry in found if entry.landed}
        for personality in covered:
            for node in self._store.history.approvals(personality, self._store.tip()):
                if node.proposal and node.commit not in landed:
                    # After a partial approval or a squash, the proposal's own commit is no part of history.
                    near = (node.commit, *self._store.git.commit(node.commit).parents)
                    commit = next((oid for oid in near if oid.startswith(node.proposal)), None)
                    branch = self._store.trailers(commit).branch if commit else None
                    facts = node.source, node.reason, node.sections, timestamp(node.time)
                    listed.append(
                        Proposal(
                            node.proposal, branch or None, personality, "approved", *facts, decided_by=node.approved_by
                        )
                    )
        return sorted(listed, key=lambda proposal: proposal.time)

    @writes
    def reject(self, *ids: str, reason: str = "", discard: bool = False) -> list[Proposal]:
        """Keep each text with the reason, so that it is not proposed again. `discard` keeps nothing."""
        require_creator(self._role, "reject a proposal")
        reason = checked_reason(reason, required=False)
        found = {entry.branch.commit: entry for entry in (require_standing(self, name) for name in ids)}
        for entry in found.values():
            if entry.proposal.state == "approved" and not discard:
                hint = "undo it with `soulgit revert`; `soulgit log` has its version"
                raise SoulgitError("decided", f"proposal {entry.branch.id} is already approved", hint)
            if entry.branch.name == self._store.git.head_branch():
                hint = f"run `git switch {self._store.branch}` first"
                raise SoulgitError("off_branch", f"proposal {entry.branch.id} is checked out", hint)
        rejected = []
        for entry in found.values():
            branch = entry.branch
            if reason or not branch.rejection:
                branch = proposals.reject(self._store, branch, reason, creator_name(self), self._clock())
            rejected.append(replace(standing(self, branch).proposal, state="rejected"))
            if entry.head:
                # While the rejection still exists, a file left alone in `observe` mode counts as decided.
                release_held(self, entry.head.personality, branch.id)
            if discard:
                proposals.remove(self._store, branch)
        return rejected
