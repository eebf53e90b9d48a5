"""What an agent has just been doing, and on whose behalf. Each runtime's `turns` module defines a READER for this."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime
from importlib import import_module
from pathlib import Path
from typing import Any

from soulgit.errors import SoulgitError
from soulgit.policy.turns import Turn
from soulgit.runtimes import RUNTIMES
from soulgit.runtimes.runtime import Agent
from soulgit.runtimes.turns_process import Process, ancestors
from soulgit.runtimes.turns_reading import Conversation, Reader, Reading

__all__ = [
    "Activity",
    "Conversation",
    "approval_note",
    "calling_agents",
    "conversations_holding",
    "passing_records",
    "read_turns",
]

# Records that have the wrong type in the wrong place are damage like any other, and must not stop a restore.
_FAILURES = (SoulgitError, OSError, ValueError, TypeError, LookupError, AttributeError, OverflowError, RecursionError)


@dataclass(frozen=True)
class Activity:
    turns: tuple[Turn, ...] = ()
    notes: tuple[str, ...] = ()
    """What could not be read."""
    is_busy: bool = False
    """The store was locked or slow, so a later look may succeed."""


def read_turns(agent: Agent, since: datetime, seen: dict[str, Any] | None = None) -> Activity:
    """The recent turns of each conversation that has gone on since then, or shortly before. It takes under a second.

    A store that is locked, missing or damaged gives no turns, and a note. One that is too new gives a note, and turns
    that cannot vouch. While a turn runs, nanobot keeps only its latest step on disk. A caller that reads often can
    pass the same `seen` each time, to collect the steps.
    """
    reader = _reader(agent.runtime)
    reading = Reading(agent, since, seen)
    try:
        turns = reader.turns(reading)
    except _FAILURES as error:
        note = f"the cause of an edit is unknown: {reading.newer or _explained(error, agent)}"
        return Activity((), (note,), reading.has_waited())
    if reading.newer:
        turns = [replace(turn, can_vouch=False) for turn in turns]
        reading.notes.append(f"the cause of an edit is unknown, unless it is doubted: {reading.newer}")
    return Activity(tuple(turns), tuple(reading.notes))


def passing_records(agent: Agent) -> list[Path]:
    """The folders whose every change calls for a `read_turns` with `seen`. They may not exist yet."""
    return _reader(agent.runtime).passing(agent)


def conversations_holding(agent: Agent, held: bytes, approved: bytes) -> tuple[list[Conversation], list[str]]:
    """The open conversations that began with the text `held`, since put back to `approved`; and notes."""
    bad, good = (data.decode("utf-8-sig", "replace").replace("\r\n", "\n").strip() for data in (held, approved))
    # A shorter line could be anywhere in a prompt.
    added = [line for line in map(str.strip, bad.splitlines()) if len(line) >= 12 and line not in good]

    def holds(prompt: str) -> bool:
        if any(line in prompt for line in added):
            return True
        return bool(bad) and bad in prompt and not (bad in good and good in prompt)

    try:
        return _reader(agent.runtime).holding(Reading(agent), holds), []
    except _FAILURES as error:
        return [], [f"cannot tell which conversations hold the text: {_explained(error, agent)}"]


def approval_note(agent: Agent, file: Path) -> str | None:
    """What the creator must do before an approved change to this live file reaches the agent, if anything."""
    return _reader(agent.runtime).approval_note(agent, file)


def calling_agents(agents: Iterable[Agent]) -> list[Agent]:
    """Those under whose own process this one runs. Where one process serves several, the working folder decides."""
    agents = list(agents)
    for process in ancestors():
        found = [agent for agent in agents if is_own_process(process, agent)]
        here = [agent for agent in found if _is_working_in(agent.soul.parent)]
        if found:
            return here or found
    return []


def is_own_process(process: Process, agent: Agent) -> bool:
    return process.is_of(agent.runtime) and _reader(agent.runtime).runs(process, agent)


def _is_working_in(folder: Path) -> bool:
    try:
        return Path.cwd().is_relative_to(os.path.realpath(folder))
    except OSError:
        return False


def _reader(runtime: str) -> Reader:
    if runtime not in (*RUNTIMES, "claude-code"):
        return Reader()
    reader: Reader = import_module(f"soulgit.runtimes.{runtime.replace('-', '_')}.turns").READER
    return reader


def _explained(error: Exception, agent: Agent) -> str:
    if isinstance(error, SoulgitError):
        return error.message
    if isinstance(error, OSError):
        return f"cannot read {error.filename or agent.home}: {error.strerror}"
    return f"the records in {agent.home} are not in the form that soulgit knows"
