"""Where each runtime keeps its souls, what its agents did, and what it would do to a soul.

Nothing here changes a runtime's files.
"""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from soulgit.errors import SoulgitError
from soulgit.runtimes.files import Cap, Loads, UsualFile, head_of
from soulgit.runtimes.runtime import (
    SOUL,
    Agent,
    OwnerHint,
    PastVersion,
    Question,
    Runtime,
    Standing,
    agent_id,
    is_file,
    is_folder,
    same_place,
)
from soulgit.soul.document import Soul
from soulgit.soul.finding import Finding

if TYPE_CHECKING:
    from soulgit.soul.evidence import Evidence

__all__ = [
    "RUNTIMES",
    "Agent",
    "Cap",
    "Loads",
    "OwnerHint",
    "PastVersion",
    "Standing",
    "UsualFile",
    "agents_at",
    "check",
    "check_file",
    "check_files",
    "completer",
    "discover",
    "drops",
    "file_lock",
    "genesis",
    "in_shape",
    "keep_evidence",
    "link_standing",
    "loaded_files",
    "loads_symlinks",
    "mcp_snippet",
    "never_guarded",
    "new_agents",
    "past_versions",
    "read_evidence",
    "restore_note",
    "runtime_of",
    "size_cap",
    "suggest_owners",
]

# The registry. Each name is a module of this package that defines RUNTIME, imported when it is first needed.
RUNTIMES: tuple[str, ...] = ("automaton", "hermes", "openclaw", "nanobot")
# Claude Code is adopted only when asked for, because people who merely code with it have a CLAUDE.md too.
_CLAUDE_CODE = "claude-code"
_KINDS = (*RUNTIMES, _CLAUDE_CODE, "jsonl")
_FILE = "file"


def discover(*, claude_code: bool = False) -> tuple[list[Agent], list[str]]:
    """Every agent under the home folder and the runtimes' variables, and notes on what could not be read."""
    notes: list[str] = []
    installed = list(_installed(notes))
    if claude_code:
        installed += [agent for home in _load(_CLAUDE_CODE).homes() for agent in _agents_of(_CLAUDE_CODE, home, notes)]
    agents = []
    for agent in _distinct(installed):
        if is_file(agent.soul):
            agents.append(agent)
        else:
            notes.append(f"{agent.id} has no readable soul at {agent.soul}")
    return agents, list(dict.fromkeys(notes))


def agents_at(path: Path, notes: list[str] | None = None) -> list[Agent]:
    """The agents of a runtime's home, or the one whose workspace or soul is at `path`.

    What is in doubt, and each agent of that home that has no soul, is added to the notes.
    """
    path = _absolute(path)
    said: list[str] = []
    try:
        agents = list(_housed_in(path, said)) or _named(path, said)
        found = _distinct(agent for agent in agents if agent.soul.is_file())
    except OSError as error:
        raise SoulgitError("no_agent", f"cannot read {path}: {error.strerror}", "check its permissions") from None
    if not found:
        raise SoulgitError(
            "no_agent",
            "; ".join([f"there is no soul at {agents[0].soul}", *dict.fromkeys(said)]),
            "give a soul file, or the home of an agent that has run at least once",
        )
    said += [f"{agent.id} has no readable soul at {agent.soul}" for agent in agents if not is_file(agent.soul)]
    if notes is not None:
        notes += dict.fromkeys(said)
    return found


def link_standing(agent: Agent, adopted: Sequence[Agent] = ()) -> Standing:
    """Whether the runtime still loads `agent.soul`. The `adopted` agents are never taken for its new place."""
    try:
        return _load(agent.runtime).standing(agent, adopted)
    except OSError as error:
        reason = f"cannot read {error.filename or agent.home} to learn what {agent.runtime} loads: {error.strerror}"
        return Standing("unsure", reason, None, (Path(error.filename or agent.home),))


def new_agents(adopted: Sequence[Agent]) -> list[Agent]:
    """The agents with a soul, on this machine or beside the adopted ones, that are not among them.

    An adopted agent whose workspace has moved is not new: `link_standing` names its new soul.
    """
    homes = {(agent.runtime, os.path.realpath(agent.home)) for agent in adopted}
    souls = {_place(agent) for agent in adopted}
    found = list(_installed([]))
    roots = ((agent.runtime, _load(agent.runtime).root(agent.home)) for agent in adopted if agent.runtime in RUNTIMES)
    for name, root in dict.fromkeys(roots):
        found += _agents_of(name, root, [])
    return [
        agent
        for agent in _distinct(found)
        if is_file(agent.soul)
        and _place(agent) not in souls
        and (agent.runtime, os.path.realpath(agent.home)) not in homes
    ]


def loaded_files(agent: Agent) -> Loads:
    """What the runtime loads besides the soul."""
    return _load(agent.runtime).loads(agent)


def loads_symlinks(agent: Agent) -> bool:
    return _load(agent.runtime).loads_symlinks


def never_guarded(agent: Agent) -> Callable[[Path], str | None]:
    """A quick test that gives, for an absolute path, why it must stay out of git ("a database"), or None."""
    from soulgit.runtimes.private import PrivateFiles

    return PrivateFiles(_load(agent.runtime).private(agent)).reason


def size_cap(agent: Agent, file: Path) -> Cap | None:
    """How much of a file the runtime loads, by its settings and the other files as they are now. None if all."""
    return _load(agent.runtime).cap(agent, file)


def check_file(agent: Agent, file: Path, data: bytes) -> list[Finding]:
    """What the runtime would block, cut or refuse if `file`, which is not the soul, held `data`."""
    return _load(agent.runtime).check_file(agent, file, data)


def check_files(agent: Agent, loads: Loads | None = None) -> list[Finding]:
    """`check_file` for each live file that has a cap, guarded or not. A finding's path is the file's name."""
    findings = []
    for usual in (loads or loaded_files(agent)).files:
        if usual.capped:
            for name, file in usual.matches(agent.soul.parent):
                findings += [replace(finding, path=name) for finding in check_file(agent, file, head_of(file))]
    return findings


def file_lock(agent: Agent, file: Path, timeout: float = 2) -> AbstractContextManager[None]:
    """Hold the lock that the runtime takes to rewrite `file`, if it takes one. Raises `runtime_busy` on a timeout."""
    lock = _load(agent.runtime).lock_file(agent, file)
    if lock is None:
        return nullcontext()
    from soulgit.runtimes.locking import holding

    return holding(lock, timeout)


def in_shape(agent: Agent, file: Path, data: bytes) -> bytes:
    """`data`, from which lines were taken out, laid out as the runtime itself would have written `file`."""
    return _load(agent.runtime).in_shape(agent, file, data)


def suggest_owners(agent: Agent) -> list[OwnerHint]:
    """Who may be the creator, by the runtime's allow lists. The likely ones come first."""
    from soulgit.runtimes.owners import ranked

    return ranked(_load(agent.runtime).owners(agent))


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


def read_evidence(path: Path, runtime: str | None = None, kept: Path | None = None) -> "Evidence":
    """Read a runtime's home, database or transcript, or a JSON Lines file. With no `runtime` the kind is detected.

    For a runtime that erases chats, what was seen before is kept in the folder `kept` and still counts.
    """
    from soulgit.runtimes.sources import read

    path = _absolute(path)
    kinds = _KINDS if runtime in (None, _FILE) else (str(runtime),)
    if kept and runtime and _load(runtime).erases_chats and is_folder(path):
        from soulgit.runtimes.kept import read_with_kept

        return read_with_kept(path, runtime, _load(runtime), kept)
    return read(path, {name: _load(name) for name in kinds})


def keep_evidence(home: Path, runtime: str, kept: Path) -> list[Path]:
    """Save in `kept` what the runtime could erase. Returns the folders whose change calls for doing it again."""
    if not _load(runtime).erases_chats:
        return []
    from soulgit.runtimes.kept import keep

    return keep(_absolute(home), _load(runtime), kept)


def genesis(agent: Agent) -> str | None:
    """The purpose that the agent was created with, where its runtime keeps one."""
    return _load(agent.runtime).genesis(agent)


def past_versions(agent: Agent, notes: list[str] | None = None) -> list[PastVersion]:
    """The soul's recorded versions, oldest first, from the repository that holds it and the runtime's own records.

    What could not be read is added to the notes.
    """
    from soulgit.runtimes.history import committed_versions, merged

    if notes is None:
        notes = []
    return merged(_load(agent.runtime).history(agent, notes), committed_versions(agent.soul, notes))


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


def mcp_snippet(runtime: str, command: list[str], agent: Agent | None = None) -> tuple[str, str]:
    """Where the runtime configures MCP servers, and the text that makes it run `command` for `agent`."""
    if agent and agent.runtime != runtime:
        agent = None
    if runtime in _KINDS and (snippet := _load(runtime).mcp):
        return snippet({"command": command[0], "args": command[1:]}, agent)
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


def _named(path: Path, notes: list[str]) -> list[Agent]:
    """The one agent whose soul is at `path`, or in that folder."""
    soul = path
    if path.is_dir():
        soul = path / SOUL
    if owners := _owners(soul, []):
        standing = link_standing(owners[0])
        if standing.reason:
            notes.append(standing.reason)
        return owners
    if not (path.is_dir() and soul.is_file()) and (claude := _load(_CLAUDE_CODE).agents(path, notes)):
        return claude
    for agent in (agent for folder in soul.parents[1:2] for agent in _housed_in(folder, notes)):
        if soul.name == SOUL:
            notes.append(f"{soul} may be a leftover: {agent.id} loads {agent.soul}")
    return [_single_file(soul)]


def _single_file(soul: Path) -> Agent:
    name = soul.parent.name if soul.stem.lower() == "soul" else soul.stem
    return Agent(_FILE, agent_id(name), soul, soul.parent)


def _place(agent: Agent) -> tuple[str, str]:
    return os.path.realpath(agent.soul.parent), agent.soul.name


def _distinct(agents: Iterable[Agent]) -> list[Agent]:
    """One agent per soul file, each with an id of its own."""
    found: dict[tuple[str, str], Agent] = {}
    ids: set[str] = set()
    for agent in agents:
        place = _place(agent)
        if place not in found:
            name, number = agent.id, 1
            while name in ids:
                number += 1
                name = f"{agent.id[:58]}-{number}"
            ids.add(name)
            found[place] = replace(agent, id=name)
    return list(found.values())
