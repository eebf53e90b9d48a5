from typing import Annotated

import typer

from soulgit.cli.arguments import FilePath, Reason, Sign, open_workspace, read_input
from soulgit.cli.views import show_result

Unlock = Annotated[bool, typer.Option("--unlock", help="Change a locked part on purpose.")]


def run(
    reason: Reason,
    file: Annotated[
        str | None, typer.Option("--file", metavar="FILE", help="Take the text from here; `-` is stdin.")
    ] = None,
    unlock: Unlock = False,
    sign: Sign = None,
    path: FilePath = None,
) -> int:
    """Record your own edit of the live file or of the work tree's copy."""
    text = None if file is None else read_input(file, path)
    return show_result(open_workspace().commit(reason, text=text, unlock=unlock, sign=sign, path=path))
