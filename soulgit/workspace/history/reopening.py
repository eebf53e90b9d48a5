"""Taking a decision back, so that its proposal waits again."""

from soulgit.errors import SoulgitError
from soulgit.machine.details import load_details
from soulgit.machine.quotes import load_quotes, save_quotes
from soulgit.results import Proposal, Version
from soulgit.store import layout, proposals
from soulgit.store.contents import content_at
from soulgit.store.trailers import Trailers
from soulgit.workspace.core.approved import approved
from soulgit.workspace.core.backlog import backlog, rows_of
from soulgit.workspace.core.context import Context, require_creator
from soulgit.workspace.core.proposals import open_proposal
from soulgit.workspace.core.transaction import Transaction, transaction
from soulgit.workspace.history.restore import take_back
from soulgit.workspace.review.diff import diff


@transaction
def reopen(tx: Transaction, *ids: str) -> list[Proposal]:
    ctx = tx.context
    require_creator(ctx.role, "take a decision back")
    refs = proposals.refs(ctx.store)
    named = {id: proposals.named(refs, id) for id in ids}
    rows = rows_of(ctx, {ref: target for found in named.values() for ref, target in found.items()})
    undecided = {row.branch.ref: row for row in rows if row.proposal.state != "approved"}
    for id, found in named.items():
        if len(found.keys() & undecided.keys()) > 1:
            raise SoulgitError("ambiguous_id", f"{id!r} matches several proposals", "give more of the id")
    approvals = [_approval(ctx, id) for id, found in named.items() if undecided.keys().isdisjoint(found)]
    for version in approvals:
        take_back(tx, version.commit, dry_run=True)

    rejected = [row for row in undecided.values() if row.branch.rejection]
    proposals.reopen(ctx.store, [(row.branch, bool(row.proposal.problems)) for row in rejected])
    waiting = [row.branch.id for row in undecided.values()]
    for version in reversed(approvals):
        take_back(tx, version.commit, reason=f"undo the approval of {version.proposal}")
        waiting += _propose_again(ctx, version)
    return [row.proposal for row in backlog(ctx) if row.is_open and row.branch.id in waiting]


def _approval(ctx: Context, id: str) -> Version:
    try:
        version = diff(ctx, id).version
    except SoulgitError as error:
        if error.code not in ("no_revision", "no_personality"):
            raise
        version = None
    if not (version and version.proposal and version.proposal.startswith(id.lower()[:12])):
        raise SoulgitError("no_proposal", f"no decided proposal has the id {id!r}", "see `soulgit proposals --all`")
    return version


def _propose_again(ctx: Context, version: Version) -> list[str]:
    """Under a new id, since history says that the old one was approved. The rest of a partial approval rejoins it."""
    store, git, id = ctx.store, ctx.store.git, version.proposal or ""
    commit = git.revision(id)
    if commit and store.trailers(commit).branch:
        rests = [row.branch for row in backlog(ctx, rejected=True) if row.branch.trailers.follows == id]
    else:
        commit, rests = version.commit, []  # what was approved is all that git still has, or all that it can tell apart
    base, head = git.commit(commit).parents[0], approved(store, version.personality)
    paths = {layout.split(path)[1]: path for path in git.changed_paths(base, commit)}
    files = {name: content_at(git, commit, path) for name, path in paths.items() if name != layout.SOUL}
    soul = store.history.blobs.soul(git.blob_id(commit, paths.get(layout.SOUL, head.path)) or head.node.blob)
    claims = Trailers(version.source, version.reason, evidence=store.trailers(commit).evidence, follows=id)
    details = load_details(ctx.machine, id)
    again = open_proposal(
        ctx, head, soul, claims.caused_by(version.cause), files=files, base=base, details=details, tell=False
    ).proposal
    if again is None:
        return []
    save_quotes(ctx.machine, again.id, load_quotes(ctx.machine, id))
    proposals.remove(store, *(rest for rest in rests if rest.id != again.id))
    # A rest that conflicted has the whole text of its file, and then it is the proposal that was just made again.
    rejected = [rest for rest in rests if rest.id == again.id and rest.rejection]
    proposals.reopen(store, [(rest, bool(again.problems)) for rest in rejected])
    return [again.id]
