import os
import sys
import textwrap
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from soulgit.cli.arguments import open_workspace, optional_workspace
from soulgit.cli.replay import recorded
from soulgit.cli.terminal import Line, Span, emit, options, out, render, size, table, width
from soulgit.cli.views import SCORES_EXPLAINED, ago, alignment_score, score
from soulgit.results import duration

if TYPE_CHECKING:
    from soulgit.soul.finding import Finding
    from soulgit.workspace.guard.status import AgentStatus, Status

_HEADINGS = ("agent", "state", "version", "alignment", "retention", "waiting", "mode")
_LONGEST_ID = 20
_MOST_FINDINGS = 3
_WELCOME = (
    "soulgit guards no agent here yet.",
    "  `soulgit setup` finds your agents, and shows what it will do first.",
    "  `soulgit demo` shows it at work on a made-up agent.",
)
_BACKUP = {"none": "the history has no backup: `soulgit push URL`", "behind": "the backup is behind: `soulgit push`"}


def run(
    check: Annotated[
        bool, typer.Option("--check", help="Print only what is wrong; exit 1 if the newest version is not live.")
    ] = False,
) -> int:
    """Every agent's version, scores, inbox and live file. It changes nothing."""
    if check and not options.json:
        return _check()
    # The JSON and the full screen tell when something last checked, so they cannot be replayed.
    status = open_workspace().status()
    emit(status, lambda: _lines(status))
    return 1 if check and not status.clean else 0


def _check() -> int:
    with recorded() as recording:
        ws = open_workspace()
        status = ws.status()
        emit(status, lambda: _check_lines(status))
        if status.clean:
            recording.keep(ws.path)
    return 0 if status.clean else 1


def overview() -> None:
    """What a bare `soulgit` prints."""
    if options.json:
        run()
        return
    ws = optional_workspace()
    more = "`soulgit status` says more, and `soulgit --help`" if ws else "`soulgit --help`"
    out([*(_lines(ws.status(), in_full=False) if ws else _WELCOME), [Span(f"{more} lists the commands.", "dim")]])


def _check_lines(status: "Status") -> Iterator[Line]:
    """Nothing here depends on the clock, so the answer can be replayed."""
    if status.clean:
        yield "Every live file is its approved text."
    for agent in status.personalities:
        if not agent.is_in_order:
            yield from (_about(agent, note) for note in agent.notes)
    if not status.clean:
        yield from status.notes


def _lines(status: "Status", in_full: bool = True) -> Iterator[Line]:
    yield [Span(_short(status.workspace), "bold"), f" on {status.branch}"]
    if not status.personalities:
        yield "No souls yet. `soulgit setup` finds your agents."
        return
    yield from ("", *_table(status.personalities), *_wrapped(SCORES_EXPLAINED, "dim", ""), "")
    for agent in status.personalities:
        for note in agent.notes:
            yield from _wrapped(_about(agent, note), "red bold")
        for finding in agent.findings[:_MOST_FINDINGS]:
            yield from _wrapped(f"{_place(agent, finding)}: {finding.message}")
        if (more := len(agent.findings) - _MOST_FINDINGS) > 0:
            yield from _wrapped(f"{agent.id}: {more} more in `soulgit validate`")
        if agent.mode_until:
            yield from _wrapped(f"{agent.id}: the guard is paused until {agent.mode_until}")
        if agent.not_guarded:
            names = ", ".join(agent.not_guarded)
            yield from _wrapped(f"{agent.id}: nothing guards {names}; `soulgit -p {agent.id} policy add` does")
        if in_full:
            yield from _coverage(agent)
    for note in status.notes:
        yield from _wrapped(note)
    for reason in status.unguarded:
        yield from _wrapped(reason, "yellow", "not guarded: ")
    if status.guarded and status.sync_every:
        yield [Span("guarded", "green"), f": `sync` runs every {duration(status.sync_every)}"]
    elif status.guarded:
        yield [Span("guarded", "green"), ": a watcher is running"]
    elif status.last_checked:
        yield [Span(f"last found in order {ago(status.last_checked)}", "dim")]
    if status.channels:
        yield [Span(f"messages go to: {'; '.join(channel.name for channel in status.channels)}", "dim")]
    if waiting := sum(agent.pending for agent in status.personalities):
        yield f"{waiting} {'proposal waits' if waiting == 1 else 'proposals wait'} for you: `soulgit review`"
    if status.backup in _BACKUP:
        yield [Span(_BACKUP[status.backup], "dim")]


def _place(agent: "AgentStatus", finding: "Finding") -> str:
    file = [] if finding.path.endswith("SOUL.md") else [finding.path]
    return ", ".join([agent.id, *file, *([f"line {finding.line}"] if finding.line else [])])


def _coverage(agent: "AgentStatus") -> Iterator[Line]:
    if count := len(agent.files) - 1:
        yield from _wrapped(
            f"{agent.id}: {count:,} more {'file is' if count == 1 else 'files are'} versioned", "dim", "  "
        )
    for file in agent.left_out[:_MOST_FINDINGS]:
        yield from _wrapped(f"{agent.id}: {file.path} is left out: {file.reason}", "dim", "  ")
    if (more := len(agent.left_out) - _MOST_FINDINGS) > 0:
        yield from _wrapped(f"{agent.id}: {more} more are left out; `--json` names them", "dim", "  ")
    if agent.beyond_files:
        yield from _wrapped(f"{agent.id}: beyond any guard of files: {' '.join(agent.beyond_files)}", "dim", "  ")


def _table(agents: "list[AgentStatus]") -> Iterator[Line]:
    """A line for each agent if that fits. If not, its file goes below it, and a long id above."""
    rows: list[list[str | Span]] = [[Span(name, "dim") for name in _HEADINGS]]
    rows += [
        [
            agent.id,
            _state(agent),
            f"v{agent.version}",
            alignment_score(agent.alignment, agent.has_purpose),
            score(agent.retention),
            Span(str(agent.pending), "yellow" if agent.pending else ""),
            Span(agent.mode, "" if agent.mode == "guard" else "yellow"),
        ]
        for agent in agents
    ]
    files = [Span(file, "dim") for file in ("live file", *(_short(agent.live_file) for agent in agents))]
    wide = list(table([*row, file] for row, file in zip(rows, files, strict=True)))
    if not sys.stdout.isatty() or all(width(render(line, colour=False)) <= size().columns for line in wide):
        yield from wide
        return
    for row, agent in zip(rows[1:], agents, strict=True):
        row[0] = agent.id if len(agent.id) <= _LONGEST_ID else ""
    heading, *lines = table(rows)
    yield heading
    for agent, line, file in zip(agents, lines, files[1:], strict=True):
        yield from [agent.id] * (len(agent.id) > _LONGEST_ID)
        yield line
        yield ["  ", file]


def _state(agent: "AgentStatus") -> Span:
    """The soul's, or that of the first other file that is not in order."""
    if not agent.is_loaded:
        return Span("not loaded", "red bold")
    state = next((file.state for file in agent.files if file.state != "approved"), "approved")
    return Span(state, "green" if state == "approved" else "red bold")


def _about(agent: "AgentStatus", note: str) -> str:
    return note if note.startswith(f"{agent.id}: ") else f"{agent.id}: {note}"


def _wrapped(text: str, style: str = "yellow", mark: str = "! ") -> Iterator[Line]:
    columns = size().columns - len(mark)
    parts = textwrap.wrap(_short(text), columns, break_long_words=False, break_on_hyphens=False)
    first, *rest = parts if sys.stdout.isatty() else [text]
    own = "" if mark else style
    yield [Span(mark, style), Span(first, own)]
    yield from ([Span(f"{' ' * len(mark)}{part}", own)] for part in rest)


def _short(text: str) -> str:
    """For a person, `~` stands for the home folder. A script gets whole paths."""
    home = os.path.expanduser("~") + os.sep  # noqa: PTH111 (never raises)
    return f" {text}".replace(f" {home}", f" ~{os.sep}")[1:] if sys.stdout.isatty() else text
