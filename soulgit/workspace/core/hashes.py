"""The blob ids of live files. They are remembered, so that a sync reads only the files that may have changed."""

import json
import os
import sys
import time
from contextlib import suppress
from pathlib import Path

from soulgit.errors import SoulgitError
from soulgit.store.contents import MAX_FILE_BYTES
from soulgit.store.files import read_file
from soulgit.store.journal import blob_id

_SETTLED_SECONDS = 40
"""Linux flushes a mapped file within 35 seconds. Until then, a further write through the map moves no timestamp."""
_WITHOUT_WAITING = getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0)


class Hashes:
    def __init__(self, file: Path) -> None:
        self._file = file
        self._known: dict[str, list[int | str]] = {}
        with suppress(ValueError, TypeError, SoulgitError):
            self._known = dict(json.loads(read_file(file) or b"{}"))
        self._current: dict[str, list[int | str]] = {}
        self._settled_before = time.time() - _SETTLED_SECONDS

    def of(self, name: str, path: str, status: os.stat_result) -> str | None:
        """None for a file that is too large or cannot be read."""
        marks: list[int | str] = [status.st_ctime_ns, status.st_mtime_ns, status.st_size, status.st_ino]
        known = self._known.get(name)
        if isinstance(known, list) and known[:-1] == marks:
            self._current[name] = known
            return str(known[-1])
        blob = None
        with suppress(OSError):
            if status.st_size <= MAX_FILE_BYTES:
                # A pipe may have taken its place by now, and opening that would block.
                with os.fdopen(os.open(path, os.O_RDONLY | _WITHOUT_WAITING), "rb", buffering=0) as file:
                    blob = blob_id(file.read(status.st_size + 1))
        # Windows has no time that a writer cannot set back, so nothing is remembered there.
        if blob and sys.platform != "win32" and status.st_ctime < self._settled_before:
            self._current[name] = [*marks, blob]
        return blob

    def save(self) -> None:
        """It is only a cache: a torn write is not JSON, and costs one reading of each file."""
        if self._current.keys() - self._known.keys() or any(self._known[n] != v for n, v in self._current.items()):
            with suppress(OSError):
                self._file.parent.mkdir(exist_ok=True)
                self._file.write_text(json.dumps(self._current))
