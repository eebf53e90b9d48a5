from collections.abc import Iterator
from typing import TYPE_CHECKING

from soulgit.cli.arguments import open_to_guard
from soulgit.cli.causes import where
from soulgit.cli.replay import recorded
from soulgit.cli.terminal import Line, emit, warn

if TYPE_CHECKING:
    from soulgit.results import Event
    from soulgit.workspace.guard.run import SyncResult


def run() -> int:
    """Record the edits that the policy keeps. Turn any other into a proposal, and put the approved text back."""
    with recorded() as recording:
        ws = open_to_guard()
        result = ws.sync()
        emit(result, lambda: _lines(result))
        warn(result.notes)
        warn(result.problems, "error")
        if not any(vars(result).values()):
            recording.keep(ws.path, is_sync=ws.covered() == ws.using(None).covered())
    return 1 if result.problems else 0


def _lines(result: "SyncResult") -> Iterator[Line]:
    undone = {event.proposal.id for event in result.events if event.event == "restore" and event.proposal}
    for event in result.events:
        is_told_by_restore = event.event == "proposal" and event.proposal and event.proposal.id in undone
        if event.event != "unguarded" and not is_told_by_restore:  # the first is among the problems
            yield from _event_lines(event)
    told = [event.version for event in result.events]
    for version in result.recorded:
        if version not in told:
            yield f"{version.personality}: recorded {where(version)} as v{version.version} ({version.commit[:12]})"
    yield from (f"{name}: the approved text is now live" for name in result.updated)
    if result.proposals:
        yield "Decide with `soulgit review`."
    elif not (result.events or result.recorded or result.updated or result.problems or result.notes):
        yield "Every live file is its approved text."


def _event_lines(event: "Event") -> list[str]:
    first, *rest = event.lines or [event.message]
    return [first, *(f"  {part}" for part in rest)]
