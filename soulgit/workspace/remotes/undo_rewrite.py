"""Taking back the commits that a rewrite dropped."""

from soulgit.audit.replay import audit
from soulgit.errors import SoulgitError
from soulgit.store.witness import dropped
from soulgit.workspace.core.context import Base, writes
from soulgit.workspace.remotes.join import join
from soulgit.workspace.remotes.pull import advance


@writes
def rejoin(ws: Base) -> list[str]:
    """Like a pull from this machine's own past, so versions made since the rewrite are kept."""
    git, ours, seen = ws._store.git, ws._store.tip(), dropped(ws._store)
    if seen is None:
        return []
    base = git.merge_base(ours, seen) if git.revision(seen) == seen else None
    if base is None:
        cause = "the history from before the rewrite is gone, or has no commit in common with this one"
        raise SoulgitError("unrelated", cause, "keep this one with `soulgit verify --accept-rewrite`")
    tip = seen if base == ours else join(ws, "the history from before a rewrite", base, ours, seen)
    notes: list[str] = []
    advance(ws, ours, tip, audit(git, tip, ours).renamed, notes)
    return notes
