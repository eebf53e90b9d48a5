"""Listing and rejecting proposals."""

from dataclasses import replace

from soulgit.errors import SoulgitError
from soulgit.results import Proposal
from soulgit.store import proposals
from soulgit.workspace.core.approved import timestamp
from soulgit.workspace.core.context import Context, require_creator
from soulgit.workspace.core.proposals import checked_reason, require_standing, standing, standings
from soulgit.workspace.core.signing import creator_name
from soulgit.workspace.core.transaction import Transaction, transaction
from soulgit.workspace.guard.sync import release_held


def list_proposals(ctx: Context, all: bool = False) -> list[Proposal]:
    covered = ctx.covered()
    found = standings(ctx, ctx.chosen, rejected=all)
    if not all:
        return [entry.proposal for entry in found if entry.is_open]
    listed = [entry.proposal for entry in found]
    landed = {entry.landed.commit for entry in found if entry.landed}
    for personality in covered:
        for node in ctx.store.history.approvals(personality, ctx.store.tip()):
            if node.proposal and node.commit not in landed:
                # After a partial approval or a squash, the proposal's own commit is no part of history.
                near = (node.commit, *ctx.store.git.commit(node.commit).parents)
                commit = next((oid for oid in near if oid.startswith(node.proposal)), None)
                branch = ctx.store.trailers(commit).branch if commit else None
                facts = node.source, node.reason, node.sections, timestamp(node.time)
                listed.append(
                    Proposal(
                        node.proposal, branch or None, personality, "approved", *facts, decided_by=node.approved_by
                    )
                )
    return sorted(listed, key=lambda proposal: proposal.time)


@transaction
def reject(tx: Transaction, *ids: str, reason: str = "", discard: bool = False) -> list[Proposal]:
    ctx = tx.context
    require_creator(ctx.role, "reject a proposal")
    reason = checked_reason(reason, required=False)
    found = {entry.branch.commit: entry for entry in (require_standing(ctx, name) for name in ids)}
    for entry in found.values():
        if entry.proposal.state == "approved" and not discard:
            hint = "undo it with `soulgit revert`; `soulgit log` has its version"
            raise SoulgitError("decided", f"proposal {entry.branch.id} is already approved", hint)
        if entry.branch.ref in ctx.store.git.checked_out():
            hint = f"first leave its branch with `git switch {ctx.store.branch}`, or remove the work tree that has it"
            raise SoulgitError("off_branch", f"proposal {entry.branch.id} is checked out", hint)
    rejected = []
    for entry in found.values():
        branch = entry.branch
        if reason or not branch.rejection:
            branch = proposals.reject(ctx.store, branch, reason, creator_name(ctx), ctx.now())
        rejected.append(replace(standing(ctx, branch).proposal, state="rejected"))
        if entry.head:
            # While the rejection still exists, a file left alone in `observe` mode counts as decided.
            release_held(tx, entry.head.personality, branch.id)
        if discard:
            proposals.remove(ctx.store, branch)
    return rejected
