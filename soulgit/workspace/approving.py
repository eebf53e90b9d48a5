"""Approving a proposal: merging it into the approved branch."""

from dataclasses import replace

from soulgit.errors import SoulgitError
from soulgit.soul.document import Soul
from soulgit.soul.schema import section_title
from soulgit.store import proposals
from soulgit.store.trailers import Trailers
from soulgit.workspace import live
from soulgit.workspace.approved import Approved, describe_errors, newly_dropped
from soulgit.workspace.base import Base, require_creator, writes
from soulgit.workspace.pending import Standing, require_standing
from soulgit.workspace.results import Result
from soulgit.workspace.trust import trusted
from soulgit.workspace.writing import creator_name, record


class Approving(Base):
    @writes
    def approve(self, id: str, *, force: bool = False, sign: bool | None = None) -> Result:
        """Merge exactly the text that has this id. `force` accepts one that the linked runtime would not load."""
        require_creator(self._role, "approve a proposal")
        entry = require_standing(self, id)
        branch, proposal = entry.branch, entry.proposal
        if proposal.state == "approved":
            return Result("unchanged", proposal=proposal)
        head, soul = _approvable(entry)
        if not force and (drops := newly_dropped(self, head, soul)):
            cause = f"with proposal {branch.id} the runtime would load no soul at all: {describe_errors(drops)[0]}"
            raise SoulgitError("runtime_drops", cause, "reword it in `soulgit review`, or approve with `--force`")
        who = creator_name(self)
        trailers = Trailers(
            proposal.source, proposal.reason, evidence=branch.trailers.evidence, proposal=branch.id, approved_by=who
        )
        result = record(
            self,
            head,
            soul,
            trailers,
            verb="approve",
            merged=branch.commit,
            taken=self._holding(entry, head),
            sign=sign,
        )
        proposals.remove(self._store, branch)
        return replace(result, proposal=replace(proposal, state="approved", decided_by=who, rejection_reason=None))

    def _holding(self, entry: Standing, head: Approved) -> tuple[live.Copy, ...]:
        """The files that still hold this proposal's edit, as they do in `observe` mode."""
        edited = (copy for copy in live.copies(self, head, trusted(self, head)[0]) if copy.state == "edited")
        return tuple(
            copy for copy in edited if (kept := live.capture(self, head, copy).proposal) and kept.id == entry.branch.id
        )


def _approvable(entry: Standing) -> tuple[Approved, Soul]:
    proposal, head = entry.proposal, entry.head
    if proposal.problems or not head or not entry.merged:
        cause = f"proposal {proposal.id} cannot be approved: {'; '.join(proposal.problems)}"
        raise SoulgitError("blocked", cause, f"correct it in `soulgit review`, or run `soulgit reject {proposal.id}`")
    if proposal.conflicts:
        where = ", ".join(map(section_title, proposal.conflicts))
        hint = f"see both with `soulgit diff {proposal.id}`, or settle it in `soulgit review`"
        raise SoulgitError("conflict", f"proposal {proposal.id} conflicts with v{head.node.number} in {where}", hint)
    return head, entry.merged
