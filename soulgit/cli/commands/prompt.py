from datetime import UTC, datetime
from typing import Annotated, Literal

import typer

from soulgit.cli.arguments import open_workspace
from soulgit.cli.replay import recorded
from soulgit.cli.terminal import emit, options, out_exact, table, warn


def run(
    project: Annotated[str | None, typer.Option(metavar="DIR", help="Add this project's instruction files.")] = None,
    layout: Annotated[Literal["hermes", "veles"], typer.Option(help="Whose choice of project files.")] = "hermes",
    identity: Annotated[str, typer.Option(metavar="TEXT", help="The runtime's identity, before the soul.")] = "",
    message: Annotated[str, typer.Option(metavar="TEXT", help="The caller's system message.")] = "",
    overlay: Annotated[
        str, typer.Option(metavar="NAME|TEXT", help="Append an overlay from soulgit.toml, or this text.")
    ] = "",
    session: Annotated[
        str | None, typer.Option(metavar="KEY", help="`personality:ID:main` picks ID, and creates it if missing.")
    ] = None,
    raw: Annotated[bool, typer.Option("--raw", help="Keep the soul's frontmatter and empty sections.")] = False,
    sizes: Annotated[bool, typer.Option("--sizes", help="Print each layer's characters instead.")] = False,
    max_chars: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Cut each file, never the soul, to this. Default 20000.")
    ] = None,
) -> None:
    """Print the system prompt: the approved soul and skills, project files, memory, then an overlay."""
    from soulgit.prompt import time_line

    with recorded() as recording:
        ws = open_workspace()
        clock = time_line(datetime.now(UTC))
        prompt = ws.prompt(
            project=project,
            layout=layout,
            identity=identity,
            message=message,
            overlay=overlay,
            raw=raw,
            session=session,
            max_chars=max_chars,
        )
        warn(prompt.warnings, "warning")
        if sizes or options.json:
            counts = prompt.sizes | {"total": len(prompt.text)}
            emit({**vars(prompt), "sizes": counts}, lambda: table((name, f"{n:>9,}") for name, n in counts.items()))
        else:
            out_exact(f"{prompt.text}\n".encode(errors="surrogateescape"), prompt.text)
        # A warning may be about something that passes, such as a personality that could not be created yet.
        if not prompt.warnings:
            recording.keep(ws.path, clock=clock)
