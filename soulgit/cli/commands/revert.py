from soulgit.cli.arguments import DryRun, Sign, open_workspace
from soulgit.cli.commands.restore import OptionalReason, PastVersion
from soulgit.cli.views import show_result


def run(rev: PastVersion, reason: OptionalReason = None, dry_run: DryRun = False, sign: Sign = None) -> int:
    """Undo what one version changed, as a new version, and keep the later ones."""
    return show_result(open_workspace().revert(rev, reason=reason, dry_run=dry_run, sign=sign), dry_run)
