"""Telling the creator, through a command that only this machine's settings can name."""

import json
import os
from contextlib import suppress
from pathlib import Path

from soulgit.machine.state import Machine
from soulgit.results import Event, to_json

_TIMEOUT_SECONDS = 20


def notify(machine: Machine, workspace: Path, events: list[Event]) -> None:
    """Each event goes to the command's stdin, never into its text. A failure stops nothing, and `status` shows it."""
    command = machine.setting("notify") if events else None
    if not command:
        return
    failure = ""
    for event in events:
        payload = json.dumps({"workspace": str(workspace), **to_json(event)}).encode() + b"\n"
        try:
            status = _run(command, workspace, payload)
        except OSError as error:
            failure = f"could not start: {error.strerror}"
            break
        if status is None:
            failure = f"did not finish in {_TIMEOUT_SECONDS} seconds"
            break
        failure = f"exited with status {status}" if status else failure
    with suppress(OSError):
        if failure:
            _failure_file(machine).write_text(f"the notify command {failure} at {events[-1].time}")
        else:
            _failure_file(machine).unlink(missing_ok=True)


def _run(command: str, folder: Path, payload: bytes) -> int | None:
    """The exit status, or None if it was stopped, with all that it started, for taking too long."""
    import signal
    import subprocess

    quiet = subprocess.DEVNULL
    with subprocess.Popen(
        command, shell=True, cwd=folder, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, start_new_session=True
    ) as process:
        try:
            process.communicate(payload, _TIMEOUT_SECONDS)
        except subprocess.TimeoutExpired:
            if hasattr(os, "killpg"):
                os.killpg(process.pid, signal.SIGKILL)
            process.kill()
            return None
        return process.returncode


def last_failure(machine: Machine) -> str | None:
    try:
        return _failure_file(machine).read_text() if machine.setting("notify") else None
    except OSError:
        return None


def _failure_file(machine: Machine) -> Path:
    return machine.folder / "notify-failed"
