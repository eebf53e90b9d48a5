"""Sleeping until a guarded file changes.

An event only says where to look. What `lstat` then says decides, so a save by rename and a busy database in the same
folder both come out right. Every few seconds all files are looked at, which catches a change that raised no event.
"""

import os
import time
from collections.abc import Callable, Generator, Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import watchfiles

_STEP_MS = 100
_SWEEP_SECONDS = 3.0
_QUIET_SECONDS = 0.3
_QUIET_IF_EMPTY_SECONDS = 0.9
_SETTLE_SECONDS = 1.0
_UPDATE_SECONDS = 10.0
_MANY_FILES = 10
_LEVELS = 4

Marks = tuple[int, ...]
Events = set[tuple[watchfiles.Change, str]]


class Watched(NamedTuple):
    urgent: list[str]
    """The files whose edits are undone, so that every moment counts."""
    files: list[str]
    folders: list[str]
    """Those in which a new file matters."""


class Listener:
    def __init__(self) -> None:
        self.failure: str | None = None
        """Why it has to poll, if it does."""
        self.unchanged_until = 0.0
        """The last moment at which none of the changes that `wait` returned for had been made."""
        self._seen: dict[str, Marks] = {}
        self._latest: dict[str, Marks] = {}
        """The changes that `wait` returned for."""
        self._has_gap = False
        """Something was not listened to while the last sync ran, so another is due."""
        self._by_real_path: dict[str, str] = {}
        self._above: set[str] = set()
        self._urgent: set[str] = set()
        self._listed: set[str] = set()
        self._folders: list[str] = []
        self._events: Generator[Events, None, None] | None = None
        self._swept = 0.0

    def listen(self, watched: Watched) -> None:
        """From now on, a change to one of these ends `wait`."""
        names = list(dict.fromkeys([*watched.urgent, *watched.files, *watched.folders]))
        parts = [os.path.split(name) for name in names]
        real = {folder: os.path.realpath(folder) for folder in {*(folder for folder, _ in parts), *watched.folders}}
        self._by_real_path = {
            f"{real[folder]}{os.sep}{file}": name for (folder, file), name in zip(parts, names, strict=True)
        }
        self._above = {str(above) for folder in real.values() for above in (Path(folder), *Path(folder).parents)}
        self._urgent, self._listed = set(watched.urgent), set(watched.folders)
        folders = _folders_around({*real, *real.values()})
        if folders != self._folders or (self._events is None and not self.failure):
            self._open(folders)
            self._has_gap = True
        self._has_gap |= not self._seen.keys() >= set(names)
        self._seen = {name: self._seen[name] if name in self._seen else marks_of(name) for name in names}

    def start_round(self) -> None:
        """A sync is about to deal with all that has changed so far."""
        self._seen |= self._latest
        self._latest, self._has_gap, self._swept = {}, False, time.time()

    def close(self) -> None:
        if self._events:
            self._events.close()
        self._events = None

    def wait(self, seconds: float | None, interrupted: Callable[[], bool]) -> None:
        """Return once something has changed and come to rest, the time is up, or `interrupted` says so."""
        deadline = time.monotonic() + (float("inf") if seconds is None else seconds)
        self.unchanged_until = self._swept
        if self._has_gap:
            self._settle()
            return
        while not interrupted() and time.monotonic() < deadline:
            before = time.time()
            suspects = self._next_suspects()
            if suspects is None or self._changed(suspects):
                self._settle()
                return
            if self._events is None or before - self._swept >= _SWEEP_SECONDS:
                if self._changed(self._seen):
                    self.unchanged_until = self._swept  # no event said when
                    self._settle()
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
        if not self._above.isdisjoint(moved):
            self.close()
            return None
        paths |= {os.path.dirname(path) for path in paths}  # noqa: PTH120
        return [self._by_real_path[path] for path in paths if path in self._by_real_path]

    def _changed(self, names: Iterable[str]) -> dict[str, Marks]:
        marks = {name: marks_of(name) for name in names}
        return {name: now for name, now in marks.items() if now != self._seen[name]}

    def _settle(self) -> None:
        """Wait out a writer, but not for long. An update of many skills gets longer, so that it becomes one version."""
        start = latest = time.monotonic()
        changed = self._latest = self._changed(self._seen)
        while changed:
            now = time.monotonic()
            is_urgent = not self._urgent.isdisjoint(changed)
            # One that has emptied a file, or removed an instruction, is probably not done.
            is_emptied = any(marks[:1] == (0,) if marks else name in self._urgent for name, marks in changed.items())
            is_update = not is_urgent and (len(changed) >= _MANY_FILES or self._new_names(changed) >= _MANY_FILES)
            quiet = _QUIET_IF_EMPTY_SECONDS if is_emptied or is_update else _QUIET_SECONDS
            if now - latest >= quiet or now - start >= (_UPDATE_SECONDS if is_update else _SETTLE_SECONDS):
                return
            time.sleep(min(0.1, max(latest + quiet - now, 0)))
            again = self._changed(self._seen)
            if again != changed:
                changed, self._latest, latest = again, again, time.monotonic()

    def _new_names(self, changed: Iterable[str]) -> int:
        count = 0
        for folder in self._listed.intersection(changed):
            with suppress(OSError), os.scandir(folder) as entries:
                count += sum(entry.path not in self._seen for entry in entries)
        return count


def marks_of(path: str) -> Marks:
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
