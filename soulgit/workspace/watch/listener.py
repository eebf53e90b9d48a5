"""Sleeping until a guarded file changes.

An event only wakes us. What `lstat` then says decides, so a lost or merged event, a save by rename and a busy
database in the same folder all come out right.
"""

import os
import time
from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace
from typing import Self

from watchfiles import Change

# The documented low-level class: unlike `watchfiles.watch`, it is listening as soon as it is made.
from watchfiles._rust_notify import RustNotify

_STEP_MS = 200
_QUIET_SECONDS = 0.3
_QUIET_IF_EMPTY_SECONDS = 0.9
_SETTLE_SECONDS = 5
_LEVELS = 4

Marks = tuple[int, ...]


class Changes:
    """The changes to some files since this object was made. `failure` says why it has to poll, if it does."""

    def __init__(self, files: list[Path]) -> None:
        self._files = list(dict.fromkeys(files))
        self._folders = _folders_of(self._files)
        self._seen = self._look()
        self.failure: str | None = None
        self._events: RustNotify | None = None
        try:
            self._events = RustNotify(self._folders, False, False, 0, False, False)
        except (OSError, RuntimeError, UnicodeError) as error:
            # A folder that went away just now is a change like any other.
            self.failure = str(error) if self._folders == _folders_of(self._files) else None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._events:
            self._events.close()

    def wait(self, seconds: float | None, interrupted: Callable[[], bool]) -> None:
        """Return once something has changed and come to rest, the time is up, or `interrupted` says so."""
        deadline = None if seconds is None else time.monotonic() + seconds
        while self._look() == self._seen and self._folders == _folders_of(self._files):
            left = None if deadline is None else deadline - time.monotonic()
            if interrupted() or (left is not None and left <= 0) or not self._sleep(left, interrupted):
                break
        self._settle()

    def _sleep(self, seconds: float | None, interrupted: Callable[[], bool]) -> bool:
        """False if the folders may no longer be the ones that are being listened to."""
        if self._events is None:
            time.sleep(2 * _STEP_MS / 1000)
            return self.failure is not None
        timeout = 0 if seconds is None else int(seconds * 1000) + 1
        try:
            events = self._events.watch(_STEP_MS, _STEP_MS, timeout, SimpleNamespace(is_set=interrupted))
        except (OSError, RuntimeError):  # such as a neighbour whose name is not UTF-8
            return False
        if events == "signal":
            raise KeyboardInterrupt
        # A folder that is made again may get its old inode back, so only the event tells.
        return not isinstance(events, str) and not any(
            kind != Change.modified and path in self._folders for kind, path in events
        )

    def _settle(self) -> None:
        """Wait out a writer. One that has emptied or removed a file is probably not done."""
        start = changed = time.monotonic()
        last = self._look()
        while last != self._seen and (now := time.monotonic()) - start < _SETTLE_SECONDS:
            emptied = any(new != old and not any(new[:1]) for new, old in zip(last, self._seen, strict=True))
            if now - changed >= (_QUIET_IF_EMPTY_SECONDS if emptied else _QUIET_SECONDS):
                return
            time.sleep(0.05)
            if (marks := self._look()) != last:
                last, changed = marks, time.monotonic()

    def _look(self) -> list[Marks]:
        return [_marks(file) for file in self._files]


def _marks(file: Path) -> Marks:
    try:
        status = file.lstat()
    except OSError:
        return ()
    return status.st_size, status.st_ctime_ns, status.st_mtime_ns, status.st_ino


def _folders_of(files: list[Path]) -> list[str]:
    """The nearest folders above each file that exist. Those further up tell when one is moved or made again."""
    home = Path.home()
    folders: set[str] = set()
    for parent in {file.parent for file in files}:
        for start in {parent, Path(os.path.realpath(parent))}:
            there = [folder for folder in (start, *start.parents) if os.access(folder, os.R_OK | os.X_OK)]
            above = [folder for folder in there[1:_LEVELS] if folder not in home.parents and folder != folder.parent]
            folders.update(os.path.realpath(folder) for folder in there[:1] + above)
    return sorted(folders)
