"""An open workspace: how it is found, whose it is, and the lock that every write takes."""

import os
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from functools import wraps
from pathlib import Path
from typing import Concatenate, Literal, ParamSpec, Self, TypeVar, cast

from soulgit.errors import SoulgitError
from soulgit.machine.folders import StrPath, default_folder, locate
from soulgit.machine.outbox import notify
from soulgit.machine.state import Machine
from soulgit.results import Event
from soulgit.store import layout
from soulgit.store.config import parse_config
from soulgit.store.files import read_file
from soulgit.store.git import Git
from soulgit.store.history import Progress
from soulgit.store.packing import pack_now_and_then
from soulgit.store.repository import Store
from soulgit.store.witness import witness
from soulgit.store.writer import MovedError

Role = Literal["creator", "agent"]
P = ParamSpec("P")
R = TypeVar("R")
W = TypeVar("W", bound="Base")

MOVES_JOURNAL = "relocation.json"
_ATTEMPTS = 8


def _committed_config(root: Path) -> bytes | None:
    git = Git(root) if (root / ".git").exists() else None
    head = git.revision("HEAD") if git else None
    return git.read(head, layout.CONFIG) if git and head else None


def role_of(role: Role | None) -> Role:
    """The environment can take the creator's role away, and an argument cannot give it back."""
    named = os.environ.get("SOULGIT_ROLE", "").strip().lower() or "creator"
    if {named, role or "creator"} - {"creator", "agent"}:
        raise SoulgitError("bad_role", f"{role or named!r} is not a role", "set SOULGIT_ROLE to creator or agent")
    return "agent" if "agent" in (named, role) else "creator"


def require_creator(role: Role, action: str) -> None:
    if role != "creator":
        hint = "ask the creator; a change to the soul can be asked for with `soulgit propose`"
        raise SoulgitError("forbidden", f"only the creator can {action}, and this runs as the agent", hint)


class Base:
    """The state that all of `Workspace`'s jobs share. Give each thread an object of its own."""

    def __init__(self, store: Store, personality: str | None = None, role: Role | None = None) -> None:
        self._store = store
        self._machine = Machine(store.local)
        self._chosen = None if personality is None else layout.checked_id(personality)
        self._role = role_of(role)
        self._clock: Callable[[], datetime] = lambda: datetime.now(UTC)
        self._events: list[Event] | None = None

    @classmethod
    def open(
        cls,
        path: StrPath | None = None,
        personality: str | None = None,
        *,
        role: Role | None = None,
        progress: Progress | None = None,
        committed: bool = False,
    ) -> Self:
        """Open the workspace at or above `path`. As `role="agent"` it can read, reflect and propose, but not decide.

        With `committed`, HEAD's `soulgit.toml` names the approved branch, whatever has become of the work tree's.
        """
        root = locate(path)
        config = _committed_config(root) if committed else read_file(root / layout.CONFIG)
        if config is None:
            where = "here or above" if root == default_folder() and path is None else f"at {root}"
            hint = (
                "run `soulgit adopt` for your agents, `soulgit init` for this folder, or `soulgit demo` to look around"
            )
            raise SoulgitError("no_workspace", f"there is no soulgit workspace {where}", hint)
        branch = parse_config(config).branch
        store = Store(Git(root), branch)
        store.history.progress = progress
        store.writer.recover()
        ws = cls(store, personality, role)
        ws._recover()
        return ws

    def _recover(self) -> None:
        """Finish a rename or deletion that a killed process left half done. Its work outlasts one commit."""
        if (self._store.local / MOVES_JOURNAL).exists():
            from soulgit.workspace.core.relocation import recover

            recover(self)

    @property
    def path(self) -> Path:
        return self._store.git.root

    @property
    def role(self) -> Role:
        return self._role

    @property
    def personality(self) -> str:
        """The one that was asked for, else the one chosen with `use`, else `main`, else the only one."""
        if self._chosen:
            if not self._has(self._chosen):
                raise self._no_personality(f"there is no personality {self._chosen!r}")
            return self._chosen
        for name in (self._machine.active(), layout.MAIN):
            if name and self._has(name):
                return name
        if len(ids := self._ids()) == 1:
            return ids[0]
        raise self._no_personality("this workspace has several personalities" if ids else "this workspace has no soul")

    def using(self, personality: str | None) -> Self:
        """The same workspace, for another personality."""
        other = type(self)(self._store, personality, self._role)
        other._clock, other._events = self._clock, self._events
        return other

    def _ids(self) -> list[str]:
        ids = self._store.personalities(self._store.tip())
        return ids + [name for name in (layout.MAIN, *self._machine.linked()) if name not in ids and self._has(name)]

    def covered(self) -> list[str]:
        """The ids that `status`, `sync` and `proposals` take in: the one that was named, else all."""
        return [self.personality] if self._chosen else self._ids()

    def _has(self, name: str) -> bool:
        """`main` and a linked soul outlive a `git rm`, so that deleting the file does not end the guard."""
        tip = self._store.tip()
        if self._store.git.blob_id(tip, layout.path_of(name)):
            return True
        return (name == layout.MAIN or bool(self._machine.link(name))) and bool(self._store.history.latest(name, tip))

    def _no_personality(self, cause: str) -> SoulgitError:
        ids = self._ids()
        hint = (
            f"choose with `-p ID`: {', '.join(ids)}" if ids else "run `soulgit adopt` or `soulgit personality create`"
        )
        return SoulgitError("no_personality", cause, hint)

    def _emit(self, event: Event) -> None:
        if self._events is not None:
            self._events.append(event)


def writes(method: Callable[Concatenate[W, P], R]) -> Callable[Concatenate[W, P], R]:
    """Run under the workspace's lock, again if plain git got in between, and notify once the lock is free."""

    @wraps(method)
    def locked(self: W, /, *args: P.args, **kwargs: P.kwargs) -> R:
        if self._events is not None:
            return method(self, *args, **kwargs)
        events = self._events = []
        store = self._store
        before = store.tip()
        try:
            with self._store.writer.locked():
                self._recover()
                result = _retrying(lambda: method(self, *args, **kwargs))
                witness(store)
                return result
        finally:
            self._events = None
            notify(self._machine, self.path, events)
            if (after := store.git.ref(f"refs/heads/{store.branch}")) and after != before:
                pack_now_and_then(store.git, after)

    return cast("Callable[Concatenate[W, P], R]", locked)


def _retrying(attempt: Callable[[], R]) -> R:
    for _ in range(_ATTEMPTS - 1):
        with suppress(MovedError):
            return attempt()
    return attempt()
