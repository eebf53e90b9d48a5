"""Remembering an answer, with the state of all that it was read from, for `soulgit.quick` to give again."""

import marshal
import os
import sys
import time
import zlib
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from soulgit import quick
from soulgit.cli.terminal import options

if TYPE_CHECKING:
    from soulgit.workspace.core.context import Base

_SECOND = 10**9


class Recording:
    """Start one before reading anything that the answer depends on, and `keep` it once the answer is printed."""

    def __init__(self, ws: "Base", others: "Callable[[Base], Iterable[Path]]") -> None:
        from soulgit.workspace.guard.inputs import state_files

        self._local = ws.path / ".git" / "soulgit"
        self._started = time.time_ns()
        self._inputs = {str(path): quick.fingerprint(str(path)) for path in (*state_files(ws), *others(ws))}
        options.transcript = ([], [])

    def keep(self, *, marks_checked: bool = False, clock: str | None = None) -> None:
        """`clock` is the one text in the answer that tells the time, and ends with it."""
        (out, err), options.transcript = options.transcript or ([], []), None
        pieces = [b"".join(out)]
        if clock:
            label = clock.encode()[: -len(time.strftime(quick.CLOCK))]
            pieces = pieces[0].split(clock.encode())
            pieces[0] += label
        paged = sys.stdout.isatty() and pieces[0].count(b"\n") > 1
        if paged or len(pieces) != (2 if clock else 1) or not all(map(self._is_settled, self._inputs)):
            return
        key = quick.question(options.arguments)
        touch = str(self._local / "checked") if marks_checked else ""
        data = marshal.dumps((key, list(self._inputs.items()), touch, pieces, b"".join(err)))
        file = Path(quick.slot(str(self._local), key))
        # A torn write fails its checksum, so this needs no lock. A prompt may quote the agent's memory.
        with suppress(OSError):
            file.parent.mkdir(mode=0o700, exist_ok=True)
            with os.fdopen(os.open(file, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "wb") as stream:
                stream.write(zlib.crc32(data).to_bytes(4) + data)

    def _is_settled(self, path: str) -> bool:
        """Unchanged, and too old for another edit to get the same time: a coarse file system counts in seconds."""
        seen = self._inputs[path]
        tick = _SECOND // 50 if seen[0] % _SECOND else 2 * _SECOND
        return seen[0] < self._started - tick and quick.fingerprint(path) == seen
