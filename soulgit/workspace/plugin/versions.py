"""Finding a version by the few characters that a message showed. Git's other objects may begin the same way."""

from soulgit.workspace.core.approved import approved
from soulgit.workspace.core.context import Context


def versions_named(ctx: Context, prefix: str) -> dict[str, str]:
    """The commit of each version, of any file, whose id begins so; and its personality."""
    found: dict[str, str] = {}
    for personality in ctx.ids():
        head = approved(ctx.store, personality)
        commits = [node.commit for node in ctx.store.history.versions(personality, head.commit)]
        if head.config.format > 1:
            commits += [version.commit for version in ctx.store.files.versions(personality, head.commit)]
        found |= {commit: personality for commit in commits if commit.startswith(prefix)}
    return found
