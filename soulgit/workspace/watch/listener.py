"""Sleeping until a guarded file changes.

An event only says where to look. What `lstat` then says decides, so a save by rename and a busy database in the same
folder both come out right. Every few seconds all files are looked at, which catches a change that raised no event.
"""

import os
import time
from collections.abc import Callable, Generator, Iterable
from pathlib import Path

import watchfiles

_STEP_MS = 100
_SWEEP_SECONDS = 3.0
_QUIET_SECONDS = 0.3
_QUIET_IF_EMPTY_SECONDS = 0.9
_SETTLE_SECONDS = 1.0
_LEVELS = 4

Marks = tuple[int, ...]
Events = set[tuple[watchfiles.Change, str]]


class Listener:
    def __init__(self) -> None:
        self.failure: str | None = None
        """Why it has to poll, if it does."""
        self.unchanged_until = 0.0
        """The last moment at which none of the changes that `wait` returned for had been made."""
        self._seen: dict[str, Marks] = {}
        self._by_real_path: dict[str, str] = {}
        self._folders: list[str] = []
        self._events: Generator[Events, None, None] | None = None
        self._swept = 0.0

    def listen(self, paths: Iterable[Path]) -> None:
        """From now on, a change to one of these files or folders ends `wait`."""
        names = list(dict.fromkeys(map(str, paths)))
        real = {folder: os.path.realpath(folder) for folder in {os.path.dirname(name) for name in names}}  # noqa: PTH120
        self._by_real_path = {os.path.join(real[os.path.dirname(n)], os.path.basename(n)): n for n in names}  # noqa: PTH118, PTH119, PTH120
        folders = _folders_around({*real, *real.values()})
        if folders != self._folders or (self._events is None and not self.failure):
            self._open(folders)
        self._swept = time.time()
        self._seen = {name: _marks(name) for name in names}

    def close(self) -> None:
        if self._events:
            self._events.close()
        self._events = None

    def wait(self, seconds: float | None, interrupted: Callable[[], bool]) -> None:
        """Return once something has changed and come to rest, the time is up, or `interrupted` says so."""
        deadline = time.monotonic() + (float("inf") if seconds is None else seconds)
        self.unchanged_until = self._swept
        while not interrupted() and time.monotonic() < deadline:
            before = time.time()
            suspects = self._next_suspects()
            if suspects is None:
                return
            if changed := self._changed(suspects):
                self._settle(changed)
                return
            if self._events is None or before - self._swept >= _SWEEP_SECONDS:
                if changed := self._changed(self._seen):
                    self.unchanged_until = self._swept  # no event said when
                    self._settle(changed)
                    return
                self._swept = before
            self.unchanged_until = before

    def _open(self, folders: list[str]) -> None:
        self.close()
        self._folders, self.failure = folders, None
        events = watchfiles.watch(
            *folders,
            watch_filter=None,
            recursive=False,
            debounce=_STEP_MS,
            step=_STEP_MS,
            rust_timeout=_STEP_MS,
            yield_on_timeout=True,
        )
        try:
            next(events)  # it listens only once it has been started
        except FileNotFoundError:  # a folder went away just now, which is a change like any other
            return
        except (OSError, RuntimeError, UnicodeError) as error:
            self.failure = str(error)
            return
        self._events = events

    def _next_suspects(self) -> list[str] | None:
        """Sleep for one step. None if the folders may no longer be the ones that are being listened to."""
        if self._events is None:
            time.sleep(4 * _STEP_MS / 1000)
            return [] if self.failure else None
        try:
            events = next(self._events)
        except (OSError, RuntimeError):  # such as a neighbour whose name is not UTF-8
            self.close()
            return None
        paths = {path for _, path in events}
        # A folder that is made again may get its old inode back, so only the event tells.
        moved = {path for kind, path in events if kind != watchfiles.Change.modified}
        if any(self._leads_to_a_file(path) for path in moved):
            self.close()
            return None
        paths |= {os.path.dirname(path) for path in paths}  # noqa: PTH120
        return [self._by_real_path[path] for path in paths if path in self._by_real_path]

    def _leads_to_a_file(self, folder: str) -> bool:
        return any(path.startswith(folder + os.sep) for path in self._by_real_path)

    def _changed(self, names: Iterable[str]) -> dict[str, Marks]:
        marks = {name: _marks(name) for name in names}
        return {name: now for name, now in marks.items() if now != self._seen[name]}

    def _settle(self, changed: dict[str, Marks]) -> None:
        """Wait out a writer, but not for long. One that has emptied or removed a file is probably not done."""
        start = latest = time.monotonic()
        while (now := time.monotonic()) - start < _SETTLE_SECONDS:
            is_emptied = any(not marks or not marks[0] for marks in changed.values())
            if now - latest >= (_QUIET_IF_EMPTY_SECONDS if is_emptied else _QUIET_SECONDS):
                return
            time.sleep(0.05)
            again = {name: _marks(name) for name in changed}
            if again != changed:
                changed, latest = again, time.monotonic()


def _marks(path: str) -> Marks:
    try:
        status = os.lstat(path)
    except OSError:
        return ()
    return status.st_size, status.st_ctime_ns, status.st_mtime_ns, status.st_ino


def _folders_around(parents: set[str]) -> list[str]:
    """The nearest that exist of each folder and those above it. The upper ones tell when one is moved or made again."""
    home = Path.home()
    folders: set[str] = set()
    for parent in map(Path, parents):
        if str(parent.parent) in parents and os.access(parent, os.R_OK | os.X_OK):
            folders.add(os.path.realpath(parent))
            continue
        there = [folder for folder in (parent, *parent.parents) if os.access(folder, os.R_OK | os.X_OK)]
        above = [folder for folder in there[1:_LEVELS] if folder not in home.parents and folder != folder.parent]
        folders.update(os.path.realpath(folder) for folder in there[:1] + above)
    return sorted(folders)
