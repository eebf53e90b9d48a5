"""Remembering an answer, with the state of all that it was read from, for `soulgit.quick` to give again."""

import marshal
import os
import sys
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from soulgit import quick
from soulgit.cli.inputs import Inputs
from soulgit.cli.terminal import options

_SECOND = 10**9
# Files in `.git/soulgit` that change without changing any answer. Leaving one out would only cost time.
_RESTLESS = ("answers", "cache", quick.CHECKED, "lock", "lock-next", "watch.lock", "watch.scope")


class Recording:
    def __init__(self) -> None:
        self.inputs = Inputs()
        self._started = time.time_ns()
        self._kept: tuple[Path, bool, str | None] | None = None

    def keep(self, workspace: Path, *, is_sync: bool = False, clock: str | None = None) -> None:
        """Have the answer stored. `clock` is the one text in it that tells the time, and ends with it."""
        self._kept = workspace / ".git" / "soulgit", is_sync, clock

    def store(self, out: bytes, err: bytes) -> None:
        if self._kept is None:
            return
        local, is_sync, clock = self._kept
        pieces = [out]
        if clock:
            label = clock.encode()[: -len(time.strftime(quick.CLOCK))]
            pieces = out.split(clock.encode())
            pieces[0] += label
        restless = tuple(f"{local / name}{os.sep}" for name in _RESTLESS)
        files = [
            (path, opened, seen)
            for path, (opened, seen) in self.inputs.files.items()
            if seen and not f"{path}{os.sep}".startswith(restless)
        ]
        paged = sys.stdout.isatty() and pieces[0].count(b"\n") > 1
        if paged or len(pieces) != (2 if clock else 1) or not all(self._is_settled(*file) for file in files):
            return
        key = quick.question(options.arguments)
        data = marshal.dumps((key, list(self.inputs.variables.items()), files, is_sync, pieces, err))
        file = Path(quick.slot(str(local), key))
        # A torn write fails its checksum, so this needs no lock. A prompt may quote the agent's memory.
        with suppress(OSError):
            file.parent.mkdir(mode=0o700, exist_ok=True)
            with os.fdopen(os.open(file, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "wb") as stream:
                stream.write(zlib.crc32(data).to_bytes(4) + data)

    def _is_settled(self, path: str, opened: bool, seen: tuple[object, ...]) -> bool:
        """Unchanged, and too old for another edit to get the same time: a coarse file system counts in seconds."""
        changed = seen[0]
        assert isinstance(changed, int)
        tick = _SECOND // 50 if changed % _SECOND else 2 * _SECOND
        return changed < self._started - tick and quick.fingerprint(path, opened) == seen


@contextmanager
def recorded() -> Iterator[Recording]:
    """Open the workspace, work out the answer and print it inside this block."""
    recording = Recording()
    out: list[bytes] = []
    err: list[bytes] = []
    options.transcript = out, err
    try:
        with recording.inputs.watched():
            yield recording
    finally:
        options.transcript = None
    recording.store(b"".join(out), b"".join(err))
