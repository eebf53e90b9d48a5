"""Taking back the commits that a rewrite dropped."""

from soulgit.audit.replay import audit
from soulgit.errors import SoulgitError
from soulgit.store.witness import dropped
from soulgit.workspace.core.context import require_creator
from soulgit.workspace.core.transaction import Transaction, transaction
from soulgit.workspace.remotes.join import join
from soulgit.workspace.remotes.pull import advance


@transaction
def undo_rewrite(tx: Transaction) -> list[str]:
    """Like a pull from this machine's own past, so versions made since the rewrite are kept."""
    ctx = tx.context
    require_creator(ctx.role, "undo a rewrite")
    git, ours, seen = ctx.store.git, ctx.store.tip(), dropped(ctx.store)
    if seen is None:
        return []
    base = git.merge_base(ours, seen) if git.revision(seen) == seen else None
    if base is None:
        cause = "the history from before the rewrite is gone, or has no commit in common with this one"
        raise SoulgitError("unrelated", cause, "keep this one with `soulgit verify --accept-rewrite`")
    tip = seen if base == ours else join(ctx, "the history from before a rewrite", base, ours, seen)
    notes: list[str] = []
    advance(tx, ours, tip, audit(git, tip, ours).renamed, notes)
    return notes
