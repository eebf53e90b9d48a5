import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from soulgit.cli.chart import chart
from soulgit.cli.terminal import Line, Span, emit, options, table
from soulgit.cli.views import diff_lines


def run(
    folder: Annotated[str, typer.Argument(metavar="DIR", help="A new or empty folder.")] = "soulgit-demo",
) -> None:
    """Live through 90 days of a made-up agent, and leave its workspace to explore."""
    from soulgit.workspace.api import Workspace
    from soulgit.workspace.demo import run_demo

    root = Path(options.workspace or ".", folder)
    demo = run_demo(root)
    ws = Workspace.open(demo.workspace)
    history, waiting = ws.alignment_history(), ws.proposals()

    def lines() -> Iterator[Line]:
        for scene in demo.scenes:
            yield [Span(f"Day {scene.day:<3}", "bold"), f" {scene.story}"]
            if scene.review:
                review = (
                    ["        ", *([line] if isinstance(line, str) else line)] for line in diff_lines(scene.review)
                )
                yield from ("", *review, "")
        yield from ("", *chart(history), "", [Span("Try next", "bold")], f"  cd {shlex.quote(str(root))}")
        yield from table(
            [
                (f"  soulgit diff {waiting[-1].id}", Span("# what a waiting proposal would do", "dim")),
                ("  soulgit review", Span("# decide on each", "dim")),
                ("  soulgit log", Span("# every version; `git log` works too", "dim")),
                ("  soulgit blame", Span("# where each rule came from", "dim")),
            ]
        )
        yield "Then `soulgit adopt`, outside this folder, takes on your own agents."

    emit({"workspace": demo.workspace, "scenes": demo.scenes, "history": history, "proposals": waiting}, lines)
