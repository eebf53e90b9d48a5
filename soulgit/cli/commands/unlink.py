from typing import Annotated

import typer

from soulgit.cli.arguments import open_workspace
from soulgit.cli.terminal import emit


def run(id: Annotated[str | None, typer.Argument(metavar="ID", help="The agent.")] = None) -> None:
    """Stop guarding an agent's file, and leave it as it is. Its history stays in the workspace."""
    ws = open_workspace()
    result = (ws if id is None else ws.using(id)).unlink()
    emit(result, lambda: [f"Unlinked {result.personality}. {result.file} is left as it is, and is no longer guarded."])
