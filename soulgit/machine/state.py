"""What only this machine knows: links, settings, modes, and what was last put in each live file."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal, NamedTuple

from soulgit.errors import SoulgitError
from soulgit.store.files import read_file, replace_file, writing_to

Mode = Literal["guard", "observe"]
EVERY_PERSONALITY = "*"


class Link(NamedTuple):
    file: Path
    runtime: str
    home: Path
    symlink: str | None = None
    """What `file` pointed at when it was adopted, as `readlink` gave it."""
    resolved: str | None = None
    """The regular file that the symlink led to then."""

    @property
    def target(self) -> Path:
        """The regular file that writes go to. A symlink put in its place since adoption is never followed."""
        if self.resolved and os.path.islink(self.resolved):  # noqa: PTH114 (never raises)
            return Path(self.resolved)
        return Path(os.path.realpath(self.file.parent / self.symlink)) if self.symlink else self.file


class JsonFile:
    """A JSON object on disk that is read again whenever it has changed. Edit it only under the workspace's lock."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._seen: tuple[int, int, int] | None = None
        self._data: dict[str, Any] = {}

    def read(self) -> dict[str, Any]:
        try:
            status = self.path.stat()
        except OSError:
            return {}
        if self._seen != (seen := (status.st_ino, status.st_ctime_ns, status.st_size)):
            self._data, self._seen = self._load(), seen
        return self._data

    @contextmanager
    def edit(self) -> Iterator[dict[str, Any]]:
        data = self._load()
        before = json.dumps(data)
        yield data
        if json.dumps(data) != before:
            self._seen = None
            replace_file(self.path, json.dumps(data, indent=1).encode())

    def _load(self) -> dict[str, Any]:
        with suppress(ValueError):
            if isinstance(data := json.loads(read_file(self.path) or b"{}"), dict):
                return data
        hint = "repair it, or delete it and run `soulgit adopt` again; no history is kept there"
        raise SoulgitError("bad_state", f"{self.path} is not a JSON object", hint)


class Machine:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.state = JsonFile(folder / "machine.json")
        """`links`, `modes`, `settings` and `active`."""
        self.placed = JsonFile(folder / "placed.json")

    def linked(self) -> list[str]:
        return list(self.state.read().get("links", {}))

    def link(self, personality: str) -> Link | None:
        link = self.state.read().get("links", {}).get(personality)
        if not link:
            return None
        return Link(Path(link["file"]), link["runtime"], Path(link["home"]), link.get("symlink"), link.get("resolved"))

    def set_link(self, personality: str, link: Link | None) -> None:
        with self.state.edit() as state:
            links = state.setdefault("links", {})
            if link:
                links[personality] = link._asdict() | {"file": str(link.file), "home": str(link.home)}
            else:
                links.pop(personality, None)

    def setting(self, name: str) -> Any:
        return self.state.read().get("settings", {}).get(name)

    def active(self) -> str | None:
        active: str | None = self.state.read().get("active")
        return active

    def mode(self, personality: str, now: datetime) -> tuple[Mode, str | None]:
        """The mode in force and when it ends. A pause that has run out is `guard` again."""
        modes = self.state.read().get("modes", {})
        for entry in (modes.get(personality), modes.get(EVERY_PERSONALITY)):
            if entry and not (entry.get("until") and datetime.fromisoformat(entry["until"]) <= now):
                return entry["mode"], entry.get("until")
        return "guard", None

    def last_check(self) -> datetime | None:
        try:
            return datetime.fromtimestamp((self.folder / "checked").stat().st_mtime, UTC)
        except OSError:
            return None

    def mark_checked(self) -> None:
        with writing_to(self.folder):
            (self.folder / "checked").touch()

    @property
    def watch_lock(self) -> Path:
        """Held by `soulgit watch` for as long as it runs."""
        return self.folder / "watch.lock"

    @property
    def watch_scope(self) -> Path:
        """Names the one personality that the watcher guards. It is empty if that guards all."""
        return self.folder / "watch.scope"

    def is_watched(self, personalities: list[str]) -> bool:
        only = read_file(self.watch_scope)
        if only is None or (only and personalities != [only.decode(errors="replace")]):
            return False
        from filelock import FileLock

        try:
            with FileLock(self.watch_lock, timeout=0):
                return False
        except TimeoutError:
            return True
        except OSError:
            return False
