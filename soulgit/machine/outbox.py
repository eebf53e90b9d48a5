"""Notifications wait here, on disk and in order, until the notify command has taken them.

A process of its own, the courier, runs the command. So a command that hangs holds up neither the guard nor its stop.
"""

import json
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from soulgit.errors import SoulgitError
from soulgit.results import Event, to_json
from soulgit.store.files import read_file, replace_file, writing_to

if TYPE_CHECKING:
    from subprocess import Popen

TIMEOUT_SECONDS = 20.0
"""How long the notify command may take for one event."""
PATIENCE_SECONDS = 5.0
"""How long a command that has done its work stays, to be able to say whether the creator was told."""


class Outbox:
    def __init__(self, local: Path, workspace: Path, setting: Callable[[str], Any]) -> None:
        self._folder = local / "outbox"
        self.failure_file = self._folder / "failed"
        """The courier writes here why its last try failed."""
        self._workspace = workspace
        self._setting = setting
        self._command: str | None = None
        self._unsaved: list[str] = []
        """Events that could not be written, as on a full disk. The courier is handed them directly."""
        self._courier: tuple[Popen[bytes], int] | None = None
        """The one that runs, and how many unsaved events it has."""
        self.patience = PATIENCE_SECONDS

    @property
    def command(self) -> str | None:
        """If the settings are gone or spoilt, the last command that was known can still say so."""
        with suppress(SoulgitError):
            if self._folder.parent.is_dir():
                self._command = self._setting("notify")
        return self._command

    def add(self, event: Event) -> None:
        if not self.command:
            return
        line = json.dumps({"workspace": str(self._workspace), **to_json(event)}) + "\n"
        # While a courier has unsaved events in hand, saving them too would send them twice.
        are_in_hand = self.is_sending() and bool(self._unsaved)
        self._unsaved.append(line)
        if not are_in_hand:
            self._save()

    def waiting(self) -> int:
        return len(self._files()) + len(self._unsaved) if self.command else 0

    def is_sending(self) -> bool:
        if self._courier is None:
            return False
        process, handed = self._courier
        if process.poll() is None:
            return True
        if process.returncode == 0:
            del self._unsaved[:handed]
        self._courier = None
        return False

    def send(self) -> None:
        """Start a courier if anything waits, and give it `patience` seconds."""
        if self.is_sending() or not self.waiting():
            return
        import subprocess

        self._save()
        job = {
            "folder": str(self._folder),
            "workspace": str(self._workspace),
            "command": self.command,
            "timeout": TIMEOUT_SECONDS,
            "unsaved": self._unsaved,
        }
        program = [sys.executable, "-P", "-m", "soulgit.machine.courier"]
        quiet = subprocess.DEVNULL
        # The events stay where they are if no courier can be started, or if it takes longer.
        with suppress(OSError, subprocess.TimeoutExpired):
            process = subprocess.Popen(
                program, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, cwd="/", start_new_session=True
            )
            self._courier = process, len(self._unsaved)
            assert process.stdin
            with process.stdin:
                process.stdin.write(json.dumps(job).encode())
            process.wait(self.patience)
        self.is_sending()

    def failure(self) -> str | None:
        """Why the last try failed, while anything still waits."""
        if not self.waiting():
            return None
        return (read_file(self.failure_file) or b"").decode(errors="replace") or None

    def report(self) -> str | None:
        """A line for the creator, until everything is delivered."""
        count = self.waiting()
        if not count:
            return None
        waits = "1 notification waits" if count == 1 else f"{count} notifications wait"
        return f"{waits} to be sent: {self.failure() or 'the notify command has not finished yet'}"

    def clear(self) -> None:
        with writing_to(self._folder):
            for file in (*self._files(), self.failure_file):
                file.unlink(missing_ok=True)

    def _files(self) -> list[Path]:
        return sorted(self._folder.glob("*.json"))

    def _save(self) -> None:
        with suppress(SoulgitError, OSError):
            while self._unsaved:
                self._folder.mkdir(mode=0o700, exist_ok=True)
                # The clock may be set back, and the order must hold all the same.
                last = [int(file.stem) for file in self._files()[-1:] if file.stem.isdigit()]
                number = max([time.time_ns() - 1, *last]) + 1
                replace_file(self._folder / f"{number:020}.json", self._unsaved[0].encode(), mode=0o600)
                del self._unsaved[0]
