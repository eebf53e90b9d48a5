"""Following the records that a runtime overwrites: nanobot keeps one step of a running turn, and `/new` erases a chat.

It has a thread of its own, so that it neither delays a restore nor misses a step during one.
"""

import threading
from copy import deepcopy
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from soulgit import runtimes
from soulgit.results import explained
from soulgit.runtimes.turns import passing_records, read_turns
from soulgit.workspace.core.context import Context
from soulgit.workspace.core.folder import agent_of
from soulgit.workspace.watch.listener import Marks, marks_of

_STEP_SECONDS = 0.1


@dataclass
class _Followed:
    agent: runtimes.Agent
    evidence: Path
    folders: dict[str, Marks] | None = None
    """Where its records are, as they were before the last read. Each save renames a file, which moves its folder."""
    steps: dict[str, Any] = field(default_factory=dict)


class Follower:
    def __init__(self, ctx: Context) -> None:
        self.failures: dict[str, str] = {}
        """By personality."""
        self._ctx = ctx
        self._followed: dict[str, _Followed] = {}
        self._wake = threading.Event()
        self._is_closed = False
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def follow(self, personalities: list[str]) -> None:
        followed = {}
        for name in personalities:
            agent, known = agent_of(self._ctx, name), self._followed.get(name)
            if known and known.agent == agent:
                followed[name] = known
            else:
                followed[name] = _Followed(agent, self._ctx.machine.kept_evidence(name))
        self._followed = followed
        self._wake.set()

    def close(self) -> None:
        self._is_closed = True
        self._wake.set()
        self._thread.join(3)

    def _run(self) -> None:
        while not self._is_closed:
            followed = self._followed
            for name, each in followed.items():
                if each.folders is None or any(marks_of(path) != marks for path, marks in each.folders.items()):
                    self._read(name, each)
            self._wake.wait(_STEP_SECONDS if any(each.folders for each in followed.values()) else None)
            self._wake.clear()

    def _read(self, name: str, each: _Followed) -> None:
        agent = each.agent
        each.folders = {path: marks_of(path) for path in each.folders or ()}
        try:
            each.folders = {str(path): marks_of(str(path)) for path in passing_records(agent)}
            if each.folders:
                read_turns(agent, self._ctx.now(), each.steps)
                self._ctx.seen_steps[name] = deepcopy(each.steps)  # a sync reads this from its own thread
                runtimes.keep_evidence(agent.home, agent.runtime, each.evidence)
            self.failures.pop(name, None)
        except Exception as error:
            self.failures[name] = f"{name}: {explained(error)}"
