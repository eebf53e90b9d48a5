from typing import Annotated, Literal

import typer

from soulgit.cli.arguments import AddRule, Create, FilePath, Reason, RemoveRule, SetText, open_workspace, read_input
from soulgit.cli.views import show_result


def run(
    reason: Reason,
    section: Annotated[str | None, typer.Argument(metavar="SECTION", help="Its heading or key.")] = None,
    set: SetText = None,
    add: AddRule = None,
    remove: RemoveRule = None,
    file: Annotated[
        str | None, typer.Option("--file", metavar="FILE", help="The whole new soul; `-` is stdin.")
    ] = None,
    source: Annotated[Literal["agent", "human", "system"], typer.Option(help="Who asks.")] = "agent",
    create: Create = False,
    path: FilePath = None,
) -> int:
    """Put a change on a branch, for the creator to decide."""
    text = None if file is None else read_input(file, path)
    ws = open_workspace()
    return show_result(
        ws.propose(
            section, set=set, add=add, remove=remove, text=text, reason=reason, source=source, create=create, path=path
        )
    )
