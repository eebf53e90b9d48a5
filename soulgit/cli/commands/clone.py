import sys
from typing import Annotated

import typer

from soulgit.cli.terminal import emit, options


def run(
    url: Annotated[str, typer.Argument(metavar="URL", help="Any address or path that git can clone.")],
    folder: Annotated[str | None, typer.Argument(metavar="DIR", help="By default, the repository's name.")] = None,
) -> None:
    """Copy a workspace from a git remote, with its proposals and rejections."""
    from soulgit.workspace.api import Workspace

    ws = Workspace.clone(url, folder or options.workspace, interactive=sys.stdin.isatty())
    names, waiting = ws.covered(), len(ws.proposals())
    emit(
        {"workspace": str(ws.path), "personalities": names, "pending": waiting},
        lambda: [
            f"Cloned {', '.join(names) or 'an empty workspace'} into {ws.path}. Proposals waiting: {waiting}.",
            "To guard an agent on this machine, run `soulgit adopt PATH --as ID` there.",
        ],
    )
