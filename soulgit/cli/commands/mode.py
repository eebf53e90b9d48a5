from typing import Annotated

import typer

from soulgit.cli.arguments import open_workspace
from soulgit.cli.terminal import emit, table
from soulgit.errors import SoulgitError

_MEANINGS = {"guard": "an unapproved edit is undone", "observe": "an unapproved edit stays live until it is decided"}


def run(
    mode: Annotated[str | None, typer.Argument(metavar="guard|observe", help="By default, show the modes.")] = None,
    duration: Annotated[
        str | None, typer.Option("--for", metavar="TIME", help="Guard again after this long, such as 30m.")
    ] = None,
) -> None:
    """Choose whether an unapproved edit is undone or stays live: for every agent, or the one named."""
    if mode is None and duration is not None:
        raise SoulgitError("usage", "`--for` needs a mode", f"try `soulgit mode observe --for {duration}`")
    ws = open_workspace()
    modes = ws.modes() if mode is None else ws.set_mode(mode, duration)
    rows = [(m.personality, m.mode, f"until {m.until}" if m.until else _MEANINGS[m.mode]) for m in modes]
    emit({"modes": modes}, lambda: table(rows))
