"""The signs that the guard works: a watcher's heartbeat, syncs that recur, and trouble that is not over.

All of it can be noted on a full disk, since it needs only file times and empty files.
"""

import os
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

from soulgit import quick
from soulgit.errors import SoulgitError
from soulgit.store.files import read_file, replace_file, writing_to

BEAT_SECONDS = 3
_SILENT_SECONDS = 4 * BEAT_SECONDS
_SHORTEST_PERIOD = 2
_LONGEST_PERIOD = 3600 * 1.1


class Trouble(NamedTuple):
    """Why an edit would not be dealt with."""

    personality: str
    """Empty if it concerns the whole workspace."""
    code: str
    message: str

    @property
    def key(self) -> str:
        return f"trouble.{self.personality}.{self.code}"

    def __str__(self) -> str:
        return f"{self.personality}: {self.message}" if self.personality else self.message


class Health:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._lock = folder / "watch.lock"
        self._scope = folder / "watch.scope"
        """Names the one personality that the watcher guards, or is empty. Its time is the watcher's heartbeat."""
        self._known: set[str] = set()
        """Trouble that this process has reported, in case not even an empty file could be made."""

    def last_check(self) -> datetime | None:
        """When every live file was last seen to be in order."""
        try:
            return datetime.fromtimestamp((self._folder / quick.CHECKED).stat().st_mtime, UTC)
        except OSError:
            return None

    def mark_checked(self, began: float, by_watcher: bool) -> None:
        """`began` is when the sync did. A watcher's syncs do not say that another will come once it has stopped."""
        with writing_to(self._folder):
            if by_watcher:
                (self._folder / quick.CHECKED).touch()
            else:
                quick.note_sync(str(self._folder))
            with suppress(PermissionError):  # only its owner can set a file's time back
                os.utime(self._folder / quick.CHECKED, (began, began))

    def sync_period(self, now: datetime) -> float | None:
        """How often `sync` runs, if three of the latest came at even intervals and the next is not overdue."""
        words = (read_file(self._folder / quick.CHECKED) or b"").split()
        times = [int(word) / 1000 for word in words if word.isdigit()]
        for first, second, third in combinations(times, 3):
            period = third - second
            slack = max(1, period / 10)
            is_even = _SHORTEST_PERIOD <= period <= _LONGEST_PERIOD and abs(second - first - period) <= slack
            if is_even and 0 <= now.timestamp() - third <= period * 1.5 + slack:
                return period
        return None

    @contextmanager
    def watching(self, only: str) -> Iterator[None]:
        """Be the workspace's one watcher."""
        from filelock import FileLock

        lock = FileLock(self._lock, thread_local=False)
        with writing_to(self._folder):
            self._folder.mkdir(exist_ok=True)
            try:
                lock.acquire(timeout=0.5)  # `status` takes it for an instant, to see whether it is free
            except TimeoutError:
                hint = "stop that one first; it takes in new agents and settings by itself"
                cause = "another `soulgit watch` is guarding this workspace"
                raise SoulgitError("already_watching", cause, hint) from None
        try:
            replace_file(self._scope, only.encode())
            yield
        finally:
            lock.release()

    def beat(self) -> None:
        with suppress(OSError):  # a missing beat is what `status` reports
            os.utime(self._scope)

    def has_watcher(self, personalities: list[str] | None = None) -> bool:
        """Whether a watcher runs, and if personalities are given, whether it is there for all of them."""
        from filelock import FileLock

        only = read_file(self._scope)
        if only is None or (only and personalities not in (None, [only.decode(errors="replace")])):
            return False
        try:
            with FileLock(self._lock, timeout=0):
                return False
        except TimeoutError:
            return True
        except OSError:
            return False

    def watcher_silence(self) -> float | None:
        """For how many seconds the watcher has missed its heartbeat. None if it has not."""
        silence = time.time() - self._scope.stat().st_mtime
        return silence if silence > _SILENT_SECONDS else None

    def troubles(self) -> list[Trouble]:
        """What the latest sync of each personality ran into."""
        found = []
        for file in sorted(self._folder.glob("trouble.*.*")):
            _, personality, code = file.name.split(".", 2)
            message = (read_file(file) or b"").decode(errors="replace")
            found.append(Trouble(personality, code, message or "nothing can be written; free some disk space"))
        return found

    def note_troubles(self, now: Collection[Trouble], checked: Collection[str] | None) -> list[Trouble]:
        """Replace the trouble of the `checked` personalities, or with None of all. Returns that which is new."""
        current = {trouble.key: trouble for trouble in reversed([*now])}
        earlier = {trouble.key: trouble for trouble in self.troubles()}
        new = [trouble for key, trouble in current.items() if key not in earlier and key not in self._known]
        self._known = set(current)
        for key, trouble in earlier.items():
            if key not in current and (checked is None or trouble.personality in checked):
                with suppress(OSError):
                    (self._folder / key).unlink()
        for key, trouble in current.items():
            if earlier.get(key) != trouble:
                with suppress(OSError):
                    (self._folder / key).write_bytes(trouble.message.encode(errors="replace"))
        return new
