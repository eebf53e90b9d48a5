from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from soulgit.cli.arguments import open_workspace
from soulgit.cli.terminal import Line, Span, emit, table
from soulgit.cli.views import ago, finding_line, score

if TYPE_CHECKING:
    from soulgit.workspace.status import Status


def run(
    check: Annotated[bool, typer.Option("--check", help="Exit 1 if a live file is not the approved text.")] = False,
) -> int:
    """Every agent's version, scores, inbox and live file. It changes nothing."""
    status = open_workspace().status()
    emit(status, lambda: _lines(status))
    return 1 if check and not status.clean else 0


def _lines(status: "Status") -> Iterator[Line]:
    yield [Span(status.workspace, "bold"), f" on {status.branch}"]
    if not status.personalities:
        yield "No souls yet. `soulgit adopt` finds your agents."
        return
    header = [
        Span(name, "dim")
        for name in ("personality", "version", "alignment", "retention", "pending", "mode", "state", "live file")
    ]
    rows: list[list[str | Span]] = [
        [
            agent.id,
            f"v{agent.version}",
            score(agent.alignment),
            score(agent.retention),
            Span(str(agent.pending), "yellow" if agent.pending else ""),
            f"{agent.mode} until {agent.mode_until[11:16]} UTC" if agent.mode_until else agent.mode,
            Span(agent.state, "green" if agent.state == "approved" else "red bold"),
            agent.live_file,
        ]
        for agent in status.personalities
    ]
    yield from ("", *table([header, *rows]), "")
    for agent in status.personalities:
        yield from ((Span("! ", "red bold"), note) for note in agent.notes)
        yield from map(finding_line, agent.findings)
    yield from ((Span("! ", "yellow"), note) for note in status.notes)
    if waiting := sum(agent.pending for agent in status.personalities):
        yield f"{waiting} {'proposal waits' if waiting == 1 else 'proposals wait'} for you: `soulgit review`"
    if not status.guarded:
        last = f"last checked {ago(status.last_checked)}" if status.last_checked else "nothing has checked yet"
        yield [Span("not guarded", "yellow"), f": {last}; run `soulgit watch`, or `soulgit watch --install`"]
    if status.backup != "current":
        advice = (
            "the history has no backup: `soulgit push URL`"
            if status.backup == "none"
            else "the backup is behind: `soulgit push`"
        )
        yield [Span(advice, "dim")]
