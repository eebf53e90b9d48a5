"""Install or remove the git hooks, which make plain `git commit` and `git merge` follow the rules."""

from typing import Annotated

import typer

from soulgit.cli.arguments import open_workspace
from soulgit.cli.terminal import emit, options, warn
from soulgit.errors import SoulgitError

Server = Annotated[bool, typer.Option("--server", help="The `pre-receive` hook, in the bare repository named by `-C`.")]


def install(
    server: Server = False,
    signers: Annotated[
        str | None,
        typer.Option("--signers", metavar="FILE", help="With `--server`: require a signature by these keys."),
    ] = None,
) -> None:
    """Install the hooks. One that is already there is kept, and runs first."""
    from soulgit.workspace.api import Workspace

    if signers is not None and not server:
        raise SoulgitError("usage", "`--signers` goes with `--server`", "on this machine, use `soulgit config signers`")
    report = (
        Workspace.install_server_hook(options.workspace or ".", signers) if server else open_workspace().install_hooks()
    )
    if server and not report.signers:
        warn(["without `--signers FILE`, anyone who can push can claim to be the creator"])
    kept = [f"The earlier {name} hook still runs, first." for name in report.chained]
    emit(report, lambda: [f"Installed {', '.join(report.hooks)} in {report.folder}.", *kept])


def uninstall(server: Server = False) -> None:
    """Remove the hooks, and put back any that were there before."""
    from soulgit.workspace.api import Workspace

    report = Workspace.uninstall_server_hook(options.workspace or ".") if server else open_workspace().uninstall_hooks()
    done = (
        f"Removed {', '.join(report.hooks)} from {report.folder}."
        if report.hooks
        else "No hook of soulgit's is installed."
    )
    emit(report, lambda: [done, *(f"The earlier {name} hook is back." for name in report.chained)])


COMMANDS = {"install": install, "uninstall": uninstall}
