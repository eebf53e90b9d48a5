"""Memory is personal, so it goes to a remote only once the creator has said so."""

from soulgit.errors import SoulgitError
from soulgit.store import proposals
from soulgit.store.contents import config_at, guarded
from soulgit.store.graph import replay
from soulgit.workspace.core.context import Context, require_creator
from soulgit.workspace.remotes.remote import Remote


def require_consent(ctx: Context, remote: Remote, theirs: str | None, given: bool) -> None:
    """`theirs` is the remote's tip. A push is all of history, so it cannot leave these files out."""
    if given:
        require_creator(ctx.role, "send records to a remote")
    if given or remote.recall("records"):
        return
    if name := _first_record(ctx, theirs):
        cause = f"this would send {name} and any other memory, notes and skills to {remote.shown_url}; nothing was sent"
        hint = "if that remote is private enough, run `soulgit push --with-records`, once"
        raise SoulgitError("records_private", cause, hint)


def _first_record(ctx: Context, theirs: str | None) -> str | None:
    """A `record` file in what the remote lacks. It counts even if its pattern has been removed since."""
    git, tip = ctx.store.git, ctx.store.tip()
    if config_at(git, tip).format < 2:
        return None
    shared = git.merge_base(tip, theirs) if theirs else None
    drafts = (git.commit(branch.commit) for branch in proposals.branches(ctx.store) if branch.files)
    for commit in (*drafts, *(commit for commit, is_theirs in replay(git, tip, shared) if not is_theirs)):
        config = config_at(git, commit.id)
        for path in git.changed_paths(next(iter(commit.parents), None), commit.id) if config.policies else ():
            file = guarded(config, path)
            if file and file.tier == "record":
                return file.name
    return None
