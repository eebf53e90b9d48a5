"""Approving several proposals: all of them, or none."""

from collections.abc import Collection, Mapping, Sequence

from soulgit.errors import SoulgitError
from soulgit.results import Result
from soulgit.soul.merge import merge
from soulgit.store.contents import Content
from soulgit.workspace.core.approved import Approved, describe_errors
from soulgit.workspace.core.context import Context, require_creator
from soulgit.workspace.core.proposals import Standing, checked_reason, merge_contents, require_standing, standing
from soulgit.workspace.core.transaction import Transaction, transaction
from soulgit.workspace.review.approving import Choice, carry_out, planned, require_loadable
from soulgit.workspace.review.inbox import rejectable, turn_down


@transaction
def approve_all(
    tx: Transaction,
    ids: Sequence[str],
    *,
    bases: Mapping[str, str],
    rejections: Collection[str] | None,
    reject: Sequence[str],
    reason: str,
    force: bool,
    sign: bool | None,
) -> list[Result]:
    ctx = tx.context
    require_creator(ctx.role, "approve a proposal")
    reason, unwanted = checked_reason(reason, required=False), rejectable(ctx, reject)
    entries: dict[str, Standing] = {}
    for id in ids:
        entry = require_standing(ctx, id)
        if entry.proposal.state != "approved":
            planned(ctx, entry, Choice(), bases.get(id), rejections, force)
        entries[entry.branch.commit] = entry
    for row in unwanted:
        if row.branch.commit in entries:
            raise SoulgitError("usage", f"proposal {row.branch.id} is to be approved and rejected", "choose one")
    _require_compatible(ctx, [entry for entry in entries.values() if entry.proposal.state != "approved"], force)

    results = []
    for earlier in entries.values():
        entry = standing(ctx, earlier.branch)
        if entry.proposal.state == "approved":
            results.append(Result("unchanged", proposal=entry.proposal))
        else:
            results.append(carry_out(tx, planned(ctx, entry, Choice(), None, None, force), None, sign))
    turn_down(tx, unwanted, reason)
    return results


def _require_compatible(ctx: Context, entries: list[Standing], force: bool) -> None:
    """Each is in order alone. This merges them in memory, one after another, before anything is written."""
    heads: dict[str, Approved] = {}
    files: dict[tuple[str, str], Content | None] = {}
    for entry in entries:
        branch, (old, new) = entry.branch, entry.branch.souls(ctx.store)
        assert entry.head and old and new
        head = heads.get(branch.personality, entry.head)
        soul, conflicts = merge(old, head.soul, new)
        clashes = bool(conflicts)
        for name, file in entry.files.items():
            base, theirs = branch.contents(ctx.store, name)
            key = branch.personality, name
            files[key], conflict = merge_contents(name, base, files.get(key, file.today), theirs)
            clashes |= conflict
        if clashes:
            cause = f"proposal {branch.id} changes the same rule as one before it, so none was approved"
            raise SoulgitError("conflict", cause, "approve the others, then settle that one in `soulgit review`")
        if errors := head.errors(soul):
            cause = f"after those before it, proposal {branch.id} cannot be approved: {describe_errors(errors)[0]}"
            raise SoulgitError("blocked", cause, "leave it out; none was approved")
        if not force:
            require_loadable(ctx, head, soul, branch.id)
        heads[branch.personality] = head._replace(soul=soul)
