import sys
from typing import Annotated

import typer

from soulgit.cli.arguments import open_workspace
from soulgit.cli.terminal import emit, warn


def run(
    url: Annotated[
        str | None, typer.Argument(metavar="URL", help="An address, or a remote's name. It is remembered.")
    ] = None,
    with_records: Annotated[
        bool, typer.Option("--with-records", help="Also send memory, notes and skills. Needed once for each remote.")
    ] = False,
) -> None:
    """Send the approved branch, proposals and decisions to a git remote. Nothing is overwritten."""
    result = open_workspace().push(url, interactive=sys.stdin.isatty(), with_records=with_records)
    lines = [
        f"  {sign} {ref.removeprefix('refs/heads/').removeprefix('refs/soulgit/')}"
        for sign, refs in (("+", result.sent), ("-", result.removed))
        for ref in refs
    ]
    place = f"{result.remote} ({result.url})"
    emit(result, lambda: [f"Pushed to {place}:", *lines] if lines else [f"Nothing to send to {place}."])
    warn(result.notes)
