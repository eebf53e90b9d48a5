"""An open workspace, as plain functions are handed it: the repository, this machine's state, the role and the clock."""

import os
from collections.abc import Callable
from copy import copy
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from soulgit.errors import SoulgitError
from soulgit.machine.state import Link, Machine
from soulgit.results import Event
from soulgit.store import layout
from soulgit.store.repository import Store

if TYPE_CHECKING:
    from soulgit.runtimes import Agent

Role = Literal["creator", "agent"]


class FileId(NamedTuple):
    """A guarded file. A command works this out once, and keeps to it whatever is chosen meanwhile."""

    personality: str
    path: str = layout.SOUL
    """From the folder of the live soul."""

    @property
    def is_soul(self) -> bool:
        return self.path == layout.SOUL

    @property
    def stored(self) -> str:
        """Its path in the repository."""
        return layout.path_of(self.personality, self.path)


def command(words: str, file: FileId) -> str:
    """A command about one file, for a hint, as it can be pasted."""
    import shlex

    path = "" if file.is_soul else f" --path {shlex.quote(file.path)}"
    agent = "" if file.personality == layout.MAIN else f" -p {file.personality}"
    return f"`soulgit {words}{path}{agent}`"


class Context:
    """Give each thread one of its own."""

    def __init__(
        self, store: Store, personality: str | None = None, role: Role | None = None, approver: str | None = None
    ) -> None:
        self.store = store
        self.machine = Machine(store.local, store.git.root)
        self.chosen = None if personality is None else layout.checked_id(personality)
        """The personality that was asked for, if any."""
        self._named_role = _named_role(role)
        self.approver = approver
        """An owner who decides from a chat, so that the command runs under the agent and is not the agent's."""
        self.callers = cache(lambda: _callers(self.machine.links()))
        """The guarded agents that this process runs under. Adopting one does not change the answer halfway."""
        self.seen_steps: dict[str, dict[str, Any]] = {}
        """By personality: what a watcher has seen of running turns, and their runtime has since overwritten."""
        self.now: Callable[[], datetime] = lambda: datetime.now(UTC)
        self.events: list[Event] = []
        """What the running transaction has told the creator."""
        self.active = cache(self.machine.active)
        """The one chosen with `use`. It is read once, so that a `use` elsewhere cannot redirect a command halfway."""

    @property
    def path(self) -> Path:
        return self.store.git.root

    @property
    def role(self) -> Role:
        """Asking may take a look at the parent processes, so ask only where the answer matters."""
        if self._named_role == "agent" or (not self.approver and self.callers()):
            return "agent"
        return "creator"

    def own_callers(self) -> list[str]:
        """The personalities whose agent this process runs under."""
        links = self.machine.links()
        return [agent.id for agent in self.callers() if agent.id in links and links[agent.id].file == agent.soul]

    def for_caller(self) -> "Context":
        """An agent that names no personality means its own."""
        if self.chosen or self.approver or len(self.own_callers()) != 1:
            return self
        return self.using(self.own_callers()[0])

    @property
    def personality(self) -> str:
        """The one that was asked for, else the one chosen with `use`, else `main`, else the only one."""
        if self.chosen:
            if not self.has(self.chosen):
                raise self._no_personality(f"there is no personality {self.chosen!r}")
            return self.chosen
        if self.active() and not self.has(self.active() or ""):
            self.active.cache_clear()  # it was renamed or deleted
        for name in (self.active(), layout.MAIN):
            if name and self.has(name):
                return name
        ids = self.ids()
        if len(ids) == 1:
            return ids[0]
        raise self._no_personality("this workspace has several agents" if ids else "this workspace has no soul")

    def using(self, personality: str | None) -> "Context":
        other = copy(self)
        other.chosen = None if personality is None else layout.checked_id(personality)
        return other

    def ids(self) -> list[str]:
        ids = self.store.personalities(self.store.tip())
        return ids + [name for name in (layout.MAIN, *self.machine.linked()) if name not in ids and self.has(name)]

    def covered(self) -> list[str]:
        """The one that was asked for, else all."""
        return [self.personality] if self.chosen else self.ids()

    def has(self, personality: str) -> bool:
        """`main` and a linked soul outlive a `git rm`, so that deleting the file does not end the guard."""
        tip = self.store.tip()
        if self.store.git.blob_id(tip, layout.path_of(personality)):
            return True
        outlives = personality == layout.MAIN or self.machine.link(personality) is not None
        return outlives and self.store.history.latest(personality, tip) is not None

    def file(self, path: str | None, personality: str | None = None) -> FileId:
        """The file that `--path` means: its name, or where it is on disk. None is the soul."""
        personality = personality or self.personality
        link = self.machine.link(personality)
        if path is None:
            return FileId(personality)
        name = Path(path).as_posix()
        soul = link.file if link else self.path / layout.path_of(personality)
        typed = Path(os.path.abspath(os.path.expanduser(path)))  # noqa: PTH100, PTH111 (keeps links; never raises)
        if name == soul.name or (name.startswith(("/", "~")) and typed == soul):
            return FileId(personality)
        if name.startswith(("/", "~")):
            for start, place in {**self.machine.places(personality), "": soul.parent}.items():
                if typed.is_relative_to(place):
                    return FileId(personality, Path(start, typed.relative_to(place)).as_posix())
        return FileId(personality, name)

    def is_observing(self, personality: str) -> bool:
        return self.machine.mode(personality, self.now())[0] == "observe"

    def emit(self, event: Event) -> None:
        """Tell the creator. The event is on disk at once, and is sent when the transaction ends."""
        earlier = list(self.events)
        self.events.append(event)
        self.machine.notices.add_event(event)
        if not self.machine.outbox.has_channel:
            return
        from soulgit.machine.news import Reporter

        self.machine.outbox.add(
            event, Reporter(self.machine, self.path, self.short_id, self.now()).news(event, earlier)
        )
        if event.event == "proposal" and event.proposal and event.proposal.flag == "weakens":
            self.machine.reminders.add(event.proposal.id, self.now())

    def short_id(self, commit: str) -> str:
        """As few characters as name a proposal or a version today, to be typed on a phone."""
        prefixes = (commit[:length] for length in range(4, 12))
        return next((short for short in prefixes if (self.store.git.revision(short) or "").startswith(commit)), commit)

    def _no_personality(self, cause: str) -> SoulgitError:
        hint = "run `soulgit adopt` or `soulgit personality create`"
        if ids := self.ids():
            hint = f"choose with `-p ID`: {', '.join(ids)}"
        return SoulgitError("no_personality", cause, hint)


def role_of(role: Role | None) -> Role:
    """For a command that has no workspace to open."""
    if _named_role(role) == "agent" or _callers({}):
        return "agent"
    return "creator"


def _named_role(role: Role | None) -> Role:
    """The environment can take the creator's role away, and an argument cannot give it back."""
    named = os.environ.get("SOULGIT_ROLE", "").strip().lower() or "creator"
    if {named, role or "creator"} - {"creator", "agent"}:
        raise SoulgitError("bad_role", f"{role or named!r} is not a role", "set SOULGIT_ROLE to creator or agent")
    return "agent" if "agent" in (named, role) else "creator"


def _callers(own: dict[str, Link]) -> "list[Agent]":
    from soulgit.workspace.core.callers import guarded_callers

    return guarded_callers(own)


def require_creator(role: Role, action: str) -> None:
    if role == "creator":
        return
    from soulgit.workspace.core.callers import running_under

    cause, hint = f"only the creator can {action}, and this runs as the agent", "ask the creator"
    if callers := _callers({}):
        cause += f": it was started {running_under(callers[0])}"
        hint = "the creator can run it in a terminal of their own, outside the agent"
    raise SoulgitError("forbidden", cause, f"{hint}; a change to the soul can be asked for with `soulgit propose`")
