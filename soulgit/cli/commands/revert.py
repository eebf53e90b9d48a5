from soulgit.cli.arguments import DryRun, FilePath, Sign, open_workspace
from soulgit.cli.commands.restore import OptionalReason, PastVersion
from soulgit.cli.views import show_result


def run(
    rev: PastVersion, reason: OptionalReason = None, dry_run: DryRun = False, sign: Sign = None, path: FilePath = None
) -> int:
    """Undo what one version changed, as a new version, and keep the later ones.

    A commit, or the id of an approved proposal, is undone in all of its files.
    """
    return show_result(open_workspace().revert(rev, reason=reason, dry_run=dry_run, sign=sign, path=path), dry_run)
