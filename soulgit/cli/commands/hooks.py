"""Install or remove the git hooks, which make plain `git commit` and `git merge` follow the rules."""

from soulgit.cli.arguments import open_workspace
from soulgit.cli.terminal import emit


def install() -> None:
    """Install the hooks. One that is already there is kept, and runs first."""
    report = open_workspace().install_hooks()
    kept = [f"The earlier {name} hook still runs, first." for name in report.chained]
    emit(report, lambda: [f"Installed {', '.join(report.hooks)} in {report.folder}.", *kept])


def uninstall() -> None:
    """Remove the hooks, and put back any that were there before."""
    report = open_workspace().uninstall_hooks()
    done = (
        f"Removed {', '.join(report.hooks)} from {report.folder}."
        if report.hooks
        else "No hook of soulgit's is installed."
    )
    emit(report, lambda: [done, *(f"The earlier {name} hook is back." for name in report.chained)])


COMMANDS = {"install": install, "uninstall": uninstall}
