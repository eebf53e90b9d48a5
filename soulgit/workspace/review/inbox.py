"""Listing and rejecting proposals."""

from collections import ChainMap
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from soulgit.errors import SoulgitError
from soulgit.results import Proposal
from soulgit.store import proposals
from soulgit.store.merges import landed_proposal
from soulgit.workspace.core.approved import approved, timestamp
from soulgit.workspace.core.backlog import Row, backlog, marked, rows_of
from soulgit.workspace.core.context import Context, require_creator
from soulgit.workspace.core.describing import file_version, with_summary
from soulgit.workspace.core.proposals import as_rejected, checked_reason, require_standing
from soulgit.workspace.core.signing import creator_name
from soulgit.workspace.core.transaction import Transaction, transaction
from soulgit.workspace.guard.enforcing import release_held


def list_proposals(ctx: Context, all: bool = False) -> list[Proposal]:
    covered = ctx.covered()
    found = backlog(ctx, ctx.chosen, rejected=all)
    if not all:
        return marked(ctx, [row for row in found if row.is_open])
    listed = marked(ctx, found)
    landed = {row.landed for row in found}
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
    return turn_down(tx, rejectable(ctx, ids, discard), reason, discard)


def turn_down(tx: Transaction, rows: list[Row], reason: str, discard: bool = False) -> list[Proposal]:
    ctx = tx.context
    fresh = [row.branch for row in rows if reason or not row.branch.rejection]
    done = {
        branch.commit: branch for branch in proposals.reject(ctx.store, fresh, reason, creator_name(ctx), ctx.now())
    }
    branches = [done.get(row.branch.commit, row.branch) for row in rows]
    for row in rows:
        if row.is_open:
            ctx.machine.notices.add(row.branch.personality, "rejected", row.proposal.paths, row.branch.id)
            ctx.machine.outbox.withdraw(row.branch.id)
    # While the rejections still exist, they are taken out of any file that `observe` mode has left alone.
    for personality in filter(ctx.has, {branch.personality for branch in branches}):
        release_held(tx, personality)
    if discard:
        proposals.remove(ctx.store, *branches)
    return [as_rejected(row.proposal, branch) for row, branch in zip(rows, branches, strict=True)]


def rejectable(ctx: Context, ids: Sequence[str], discard: bool = False) -> list[Row]:
    """The proposals that these ids name, unless one of them cannot be rejected."""
    refs, checked_out = proposals.refs(ctx.store), ctx.store.git.checked_out()
    named = {id: proposals.named(refs, id) for id in ids}
    rows = {row.branch.ref: row for row in rows_of(ctx, dict(ChainMap(*named.values())))}
    found: dict[str, Row] = {}
    for id, candidates in named.items():
        own = [rows[ref] for ref in candidates if ref in rows and ctx.chosen in (None, rows[ref].branch.personality)]
        if len(own) != 1:
            branch = require_standing(ctx, id).branch  # this says what is wrong with the id
            own = rows_of(ctx, {branch.ref: branch.target})
        found[own[0].branch.commit] = own[0]
    for row in found.values():
        if row.proposal.state == "approved" and not discard:
            hint = "undo it with `soulgit revert`; `soulgit log` has its version"
            raise SoulgitError("decided", f"proposal {row.branch.id} is already approved", hint)
        if row.branch.ref in checked_out:
            hint = f"first leave its branch with `git switch {ctx.store.branch}`, or remove the work tree that has it"
            raise SoulgitError("off_branch", f"proposal {row.branch.id} is checked out", hint)
    return list(found.values())
