"""The soulgit process behind the plugin. It is started when first needed, and again whenever it has ended."""

import itertools
import json
import logging
import subprocess
import threading
import time
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from typing import Any

_PAUSE_SECONDS = 10
"""After soulgit could not be run, calls go unchecked for this long rather than each wait for another try."""

Record = dict[str, Any]


class Bridge:
    def __init__(self, command: list[str], failed: Path) -> None:
        self._command = command
        self._failed = failed
        self._lock = threading.Lock()
        self._child: _Child | None = None
        self._paused_until = 0.0
        self._last_error = ""

    def ask(self, request: Record, seconds: float) -> Record | None:
        """None if soulgit gives no answer in time. It never raises."""
        if time.monotonic() < self._paused_until:
            return None
        try:
            try:
                answer = self._running().ask(request, seconds)
            except ConnectionError:  # It ends by itself after an upgrade.
                answer = self._running().ask(request, seconds)
        except TimeoutError:
            answer = {"error": f"soulgit did not answer within {seconds:g} seconds"}
        except (OSError, ValueError) as error:
            self._paused_until = time.monotonic() + _PAUSE_SECONDS
            answer = {"error": f"soulgit could not be run: {error}"}
        if "error" not in answer:
            return answer
        if answer["error"] != self._last_error:
            self._last_error = answer["error"]
            logging.getLogger(__name__).warning("%s", answer["error"])
        with suppress(OSError):
            self._failed.parent.mkdir(exist_ok=True)
            self._failed.write_text(answer["error"], errors="replace")
        return None

    def _running(self) -> "_Child":
        with self._lock:
            if self._child is None or self._child.has_ended:
                self._child = _Child(self._command)
            return self._child


class _Child:
    """One line of JSON each way. Answers come in any order, so a slow one holds up no other."""

    def __init__(self, command: list[str]) -> None:
        pipe = subprocess.PIPE
        # It stays in this process's session: that is how soulgit tells it from a command of the agent's.
        self._process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, cwd="/")
        self._numbers = itertools.count()
        self._waiting: dict[int, Future[Record]] = {}
        self._writing = threading.Lock()
        self.has_ended = False
        threading.Thread(target=self._read, name="soulgit-answers", daemon=True).start()

    def ask(self, request: Record, seconds: float) -> Record:
        number = next(self._numbers)
        answer = self._waiting[number] = Future()
        # A process that is stuck takes no more input, and the caller must not wait on that.
        line = json.dumps({"number": number, **request}, default=str).encode() + b"\n"
        threading.Thread(target=self._write, args=(line,), name="soulgit-request", daemon=True).start()
        try:
            if self.has_ended:
                raise self._end()
            return answer.result(seconds)
        except TimeoutError:
            self._process.terminate()
            raise
        finally:
            del self._waiting[number]

    def _write(self, line: bytes) -> None:
        assert self._process.stdin
        with self._writing, suppress(OSError, ValueError):
            self._process.stdin.write(line)
            self._process.stdin.flush()

    def _read(self) -> None:
        assert self._process.stdout
        with suppress(OSError), self._process:
            for line in self._process.stdout:
                with suppress(ValueError, LookupError, TypeError):
                    answer = json.loads(line)
                    self._waiting[answer["number"]].set_result(answer)
        self.has_ended = True
        for waiting in list(self._waiting.values()):
            if not waiting.done():
                waiting.set_exception(self._end())

    def _end(self) -> ConnectionError:
        return ConnectionError(f"its process ended with status {self._process.returncode}")
