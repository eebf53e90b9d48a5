from collections.abc import Iterator
from typing import TYPE_CHECKING

from soulgit.cli.arguments import open_to_guard
from soulgit.cli.replay import Recording
from soulgit.cli.terminal import Line, emit, warn

if TYPE_CHECKING:
    from soulgit.results import Event
    from soulgit.workspace.guard.sync import SyncResult


def run() -> int:
    """Keep each unapproved edit as a proposal, and put the approved text back."""
    from soulgit.workspace.guard.inputs import guarded_files

    ws = open_to_guard()
    recording = Recording(ws, guarded_files)
    result = ws.sync()
    emit(result, lambda: _lines(result))
    warn(result.notes)
    warn(result.problems, "error")
    if not any(vars(result).values()):
        recording.keep(marks_checked=ws.covered() == ws.using(None).covered())
    return 1 if result.problems else 0


def _lines(result: "SyncResult") -> Iterator[Line]:
    for event in result.events:
        yield from _event_lines(event)
    yield from (f"{name}: the approved text is now live" for name in result.updated)
    if result.proposals:
        yield "Decide with `soulgit review`."
    elif not (result.events or result.updated or result.problems or result.notes):
        yield "Every live file is its approved text."


def _event_lines(event: "Event") -> list[str]:
    """A restore has a line for each thing that it says."""
    first, *rest = event.message.split("; ") if event.event == "restore" else [event.message]
    return [first, *(f"  {part}" for part in rest)]
