import shlex
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from soulgit.cli.chart import chart
from soulgit.cli.terminal import Line, Span, emit, options, table
from soulgit.cli.views import diff_lines

if TYPE_CHECKING:
    from soulgit.workspace.demo_chat import Chat


def run(
    folder: Annotated[str, typer.Argument(metavar="DIR", help="A new or empty folder.")] = "soulgit-demo",
) -> None:
    """Live through 90 days of a made-up agent, then see a wish kept and an attack held. All stays to explore."""
    from soulgit.workspace.api import Workspace
    from soulgit.workspace.demo import run_demo
    from soulgit.workspace.demo_chat import FOLDER, play_chat

    root = Path(options.workspace or ".", folder)
    demo = run_demo(root)
    ws = Workspace.open(demo.workspace)
    chat = play_chat(ws.path / FOLDER)
    history, waiting = ws.alignment_history(), ws.proposals()

    def lines() -> Iterator[Line]:
        for scene in demo.scenes:
            yield [Span(f"Day {scene.day:<3}", "bold"), f" {scene.story}"]
            if scene.review:
                review = (
                    ["        ", *([line] if isinstance(line, str) else line)] for line in diff_lines(scene.review)
                )
                yield from ("", *review, "")
        yield from (
            "",
            *chart(history),
            "",
            *_chat_lines(chat),
            [Span("Try next", "bold")],
            *_onto_path(),
            f"  cd {shlex.quote(str(root))}",
        )
        yield from table(
            [
                (f"  soulgit diff {waiting[-1].id}", Span("# what a waiting proposal would do", "dim")),
                ("  soulgit review", Span("# decide on each", "dim")),
                ("  soulgit log", Span("# every version; `git log` works too", "dim")),
                (f"  soulgit -C {FOLDER}/workspace review", Span("# the attack, with its words", "dim")),
                ("  soulgit blame", Span("# where each rule came from", "dim")),
            ]
        )
        yield "Then `soulgit setup`, outside this folder, takes on your own agents."

    keys = {"workspace": demo.workspace, "scenes": demo.scenes, "history": history, "proposals": waiting, "chat": chat}
    emit(keys, lines)


def _onto_path() -> Iterator[Line]:
    """After `make demo` the program is only in the project's own environment."""
    if not shutil.which("soulgit"):
        yield f'  export PATH={shlex.quote(str(Path(sys.executable).parent))}:"$PATH"'


def _chat_lines(chat: "Chat") -> Iterator[Line]:
    yield [Span("A wish and an attack", "bold"), ": Juno, a second agent, says Done to both."]
    yield ""
    for exchange in chat.exchanges:
        outcome = Span("The edit stays", "green") if exchange.is_live else Span("The edit is undone", "red")
        yield f'{exchange.story}: "{exchange.words}"'
        yield [f"Juno edits {exchange.path}. ", outcome, ", and your phone shows:"]
        for line in exchange.message.splitlines():
            yield [Span("    | ", "dim"), line]
        yield ""
    yield from ("soulgit told them apart by the runtime's own record of who asked, not by what they claimed.", "")
