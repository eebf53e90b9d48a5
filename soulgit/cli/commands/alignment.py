import csv
import sys
from collections.abc import Iterator
from typing import Annotated

import typer

from soulgit.cli.arguments import open_workspace
from soulgit.cli.chart import chart
from soulgit.cli.terminal import Line, Span, emit, options, table
from soulgit.cli.views import score


def run(as_csv: Annotated[bool, typer.Option("--csv", help="Print every version as CSV.")] = False) -> None:
    """Chart how far a soul has moved from its genesis."""
    history = open_workspace().alignment_history()
    if as_csv and not options.json:
        writer = csv.writer(sys.stdout, lineterminator="\n")
        writer.writerow(("version", "commit", "time", "alignment", "retention"))
        writer.writerows((s.version, s.commit, s.time, f"{s.alignment:.4f}", f"{s.retention:.4f}") for s in history)
        return

    def lines() -> Iterator[Line]:
        header = [Span(name, "dim") for name in ("version", "date", "alignment", "retention", "source", "reason")]
        rows = [
            (f"v{s.version}", s.time[:10], score(s.alignment), score(s.retention), s.source, s.reason) for s in history
        ]
        yield from (*chart(history), "", *table([header, *rows]))

    emit({"history": history}, lines, page=True)
