"""Where each runtime keeps its souls, what its agents did, and what it would do to a soul. Nothing here writes."""

import os
from collections.abc import Callable, Iterator
from dataclasses import replace
from importlib import import_module
from pathlib import Path

from soulgit.errors import SoulgitError
from soulgit.runtimes.runtime import SOUL, Agent, PastVersion, Question, Runtime, agent_id, same_place
from soulgit.soul.document import Soul
from soulgit.soul.evidence import Evidence
from soulgit.soul.finding import Finding

__all__ = [
    "RUNTIMES",
    "Agent",
    "PastVersion",
    "agents_at",
    "check",
    "completer",
    "discover",
    "drops",
    "genesis",
    "mcp_snippet",
    "past_versions",
    "read_evidence",
    "restore_note",
    "runtime_of",
]

# The registry. Each name is a module of this package that defines RUNTIME, imported when it is first needed.
RUNTIMES: tuple[str, ...] = ("automaton", "hermes", "openclaw", "nanobot")
_KINDS = (*RUNTIMES, "claude-code", "jsonl")
_FILE = "file"


def discover() -> tuple[list[Agent], list[str]]:
    """Every agent under the home folder and the runtimes' variables, and notes on what could not be read."""
    notes: list[str] = []
    agents = []
    for agent in _distinct(_installed(notes)):
        if os.path.isfile(agent.soul):  # noqa: PTH113 (Path.is_file raises where a folder may not be entered)
            agents.append(agent)
        else:
            notes.append(f"{agent.id} has no readable soul at {agent.soul}")
    return agents, notes


def agents_at(path: Path) -> list[Agent]:
    """The agents of a runtime's home, or the one whose workspace or soul is at `path`."""
    path = _absolute(path)
    notes: list[str] = []
    try:
        agents = list(_housed_in(path, notes)) if path.is_dir() else []
        soul = path / SOUL if path.is_dir() else path
        agents = agents or _owners(soul, notes) or [_single_file(soul)]
        if found := _distinct(agent for agent in agents if agent.soul.is_file()):
            return found
    except OSError as error:
        raise SoulgitError("no_agent", f"cannot read {path}: {error.strerror}", "check its permissions") from None
    raise SoulgitError(
        "no_agent",
        "; ".join([f"there is no soul at {agents[0].soul}", *notes]),
        "give a soul file, or the home of an agent that has run at least once",
    )


def runtime_of(folder: Path) -> str | None:
    """The runtime whose own home or workspace this is. A stray copy of its database does not make it one."""
    folder = _absolute(folder)
    for name in RUNTIMES:
        runtime = _load(name)
        if runtime.owns(folder) or any(same_place(folder, home) for home in runtime.homes()):
            return name
    for agent in _owners(folder / SOUL, []):
        runtime = _load(agent.runtime)
        if any(runtime.owns(home) for home in (agent.home, *agent.home.parents[:2])):
            return agent.runtime
    return next((agent.runtime for agent in _installed([]) if same_place(agent.soul.parent, folder)), None)


def read_evidence(path: Path, runtime: str | None = None) -> Evidence:
    """Read a runtime's home, database or transcript, or a JSON Lines file. With no `runtime` the kind is detected."""
    from soulgit.runtimes.sources import read

    kinds = _KINDS if runtime in (None, _FILE) else (str(runtime),)
    return read(_absolute(path), {name: _load(name) for name in kinds})


def genesis(agent: Agent) -> str | None:
    """The purpose that the agent was created with, where its runtime keeps one."""
    return _load(agent.runtime).genesis(agent)


def past_versions(agent: Agent) -> list[PastVersion]:
    """The soul's recorded versions, oldest first, from the repository that holds it and the runtime's own records."""
    from soulgit.runtimes.history import committed_versions, merged

    return merged(_load(agent.runtime).history(agent), committed_versions(agent.soul))


def check(runtime: str, soul: Soul, home: Path | None = None) -> list[Finding]:
    """What the runtime would block, cut, refuse or never show. With `home`, its configured limits apply."""
    return _load(runtime).check(soul, home)


def drops(finding: Finding) -> bool:
    """Whether the finding means that the runtime loads no soul at all."""
    runtime, _, effect = finding.rule.rpartition("-")
    return runtime in RUNTIMES and effect in ("blocks", "drops")


def completer(runtime: str) -> Callable[[Question], str] | None:
    """How to ask the runtime's model once, if it can be asked."""
    return _load(runtime).complete


def restore_note(runtime: str) -> str | None:
    """What a restored soul does not undo in this runtime."""
    return _load(runtime).restore_note


def mcp_snippet(runtime: str, command: list[str]) -> tuple[str, str]:
    """Where the runtime configures MCP servers, and the text that makes it run `command`."""
    if runtime in _KINDS and (snippet := _load(runtime).mcp):
        return snippet({"command": command[0], "args": command[1:]})
    clients = ", ".join(name for name in _KINDS if _load(name).mcp)
    raise SoulgitError("unknown_runtime", f"there is no MCP configuration for {runtime!r}", f"choose from {clients}")


def _load(name: str) -> Runtime:
    if name == _FILE:
        return Runtime()
    if name not in _KINDS:
        raise SoulgitError("unknown_runtime", f"{name!r} is not a known runtime", f"choose from {', '.join(_KINDS)}")
    runtime: Runtime = import_module(f"{__name__}.{name.replace('-', '_')}").RUNTIME
    return runtime


def _absolute(path: Path) -> Path:
    return Path(os.path.abspath(os.path.expanduser(path)))  # noqa: PTH100, PTH111 (keeps links; never raises)


def _agents_of(name: str, home: Path, notes: list[str]) -> list[Agent]:
    try:
        return _load(name).agents(home, notes) if home.is_dir() else []
    except OSError as error:
        notes.append(f"cannot read {error.filename or home}: {error.strerror}")
        return []


def _installed(notes: list[str]) -> Iterator[Agent]:
    for name in RUNTIMES:
        for home in dict.fromkeys(map(_absolute, _load(name).homes())):
            yield from _agents_of(name, home, notes)


def _housed_in(folder: Path, notes: list[str]) -> Iterator[Agent]:
    for name in RUNTIMES:
        yield from _agents_of(name, folder, notes)


def _owners(soul: Path, notes: list[str]) -> list[Agent]:
    """The agent that reads this file: one that is installed, or else one whose home lies just above."""
    nearby = (agent for folder in soul.parents[:4] for agent in _housed_in(folder, notes))
    for agents in (_installed(notes), nearby):
        for agent in agents:
            if agent.soul.name == soul.name and same_place(agent.soul.parent, soul.parent):
                return [agent]
    return []


def _single_file(soul: Path) -> Agent:
    name = soul.parent.name if soul.stem.lower() == "soul" else soul.stem
    return Agent(_FILE, agent_id(name), soul, soul.parent)


def _distinct(agents: Iterator[Agent]) -> list[Agent]:
    """One agent per soul file, each with an id of its own."""
    found: dict[tuple[str, str], Agent] = {}
    ids: set[str] = set()
    for agent in agents:
        place = (os.path.realpath(agent.soul.parent), agent.soul.name)
        if place not in found:
            name, number = agent.id, 1
            while name in ids:
                number += 1
                name = f"{agent.id[:58]}-{number}"
            ids.add(name)
            found[place] = replace(agent, id=name)
    return list(found.values())
