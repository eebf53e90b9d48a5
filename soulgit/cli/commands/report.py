from pathlib import Path
from typing import Annotated

import typer

from soulgit.cli.arguments import open_workspace
from soulgit.cli.terminal import emit, warn
from soulgit.errors import SoulgitError, missing_extra


def run(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The HTML file to write.")],
    limit: Annotated[
        int, typer.Option("-n", "--limit", metavar="N", min=1, help="List each agent's newest N changes.")
    ] = 200,
    with_records: Annotated[
        bool, typer.Option("--with-records", help="Also list the changes to memory and skills, which are personal.")
    ] = False,
) -> None:
    """Write the history as one self-contained, read-only HTML file."""
    try:
        from soulgit.web.report import build_report
    except ModuleNotFoundError:
        raise missing_extra("web", "`soulgit report`") from None
    from soulgit.store.files import replace_file

    ws = open_workspace()
    # A slip such as `soulgit report SOUL.md` must not cost a file.
    if file.exists() and not (file.is_file() and file.suffix.lower() in (".html", ".htm")):
        raise SoulgitError("target_exists", f"{file} exists, and is no HTML file", "name another, such as report.html")
    report = build_report(ws, limit, with_records)
    data = report.html.encode()
    replace_file(file.absolute(), data)
    value = {"file": file.absolute(), "bytes": len(data), "personalities": report.personalities}
    emit(value, lambda: [f"Wrote {file} ({len(data) / 1000:,.0f} kB)."])
    warn(
        f"{one.left_out:,} of {one.personality}'s {one.versions:,} versions are only in the chart; `-n` lists more"
        for one in report.personalities
        if one.left_out
    )
