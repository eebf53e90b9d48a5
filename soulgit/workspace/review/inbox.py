"""Listing and rejecting proposals."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby

from soulgit.errors import SoulgitError
from soulgit.results import Proposal
from soulgit.store import proposals
from soulgit.store.merges import landed_proposal
from soulgit.workspace.core.approved import approved, timestamp
from soulgit.workspace.core.context import Context, require_creator
from soulgit.workspace.core.describing import file_version, with_summary
from soulgit.workspace.core.proposals import checked_reason, require_standing, standing, standings
from soulgit.workspace.core.signing import creator_name
from soulgit.workspace.core.transaction import Transaction, transaction
from soulgit.workspace.guard.enforcing import release_held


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
        listed += _approved_beside(ctx, personality, {proposal.id for proposal in listed})
    return sorted(listed, key=lambda proposal: proposal.time)


def _approved_beside(ctx: Context, personality: str, known: set[str]) -> Iterator[Proposal]:
    """The approved proposals that changed no soul."""
    head = approved(ctx.store, personality)
    versions = ctx.store.files.versions(personality, head.commit) if head.config.format > 1 else ()
    for commit, group in groupby(versions, key=lambda version: version.commit):
        name = landed_proposal(ctx.store.git, commit)
        if name and name not in known:
            files = list(group)
            made = with_summary(ctx, head, file_version(ctx, head, files), None, files)
            facts = made.source, made.reason, made.sections, made.time
            proposal = Proposal(name, None, personality, "approved", *facts, decided_by=made.approved_by)
            yield replace(proposal, path=made.path, paths=made.paths, cause=made.cause, summary=made.summary)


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
