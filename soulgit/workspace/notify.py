"""Telling the creator, through a command that only this machine's settings can name."""

import json
from contextlib import suppress
from pathlib import Path

from soulgit.workspace.machine import Machine
from soulgit.workspace.results import Event, to_json

_TIMEOUT_SECONDS = 20


def notify(machine: Machine, workspace: Path, events: list[Event]) -> None:
    """Each event goes to the command's stdin, never into its text. A failure stops nothing, and `status` shows it."""
    command = machine.setting("notify") if events else None
    if not command:
        return
    import subprocess

    failure = ""
    for event in events:
        payload = json.dumps({"workspace": str(workspace), **to_json(event)}).encode() + b"\n"
        try:
            done = subprocess.run(
                command,
                shell=True,
                input=payload,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                timeout=_TIMEOUT_SECONDS,
                check=False,
            )
            failure = f"exited with status {done.returncode}" if done.returncode else failure
        except subprocess.TimeoutExpired:
            failure = f"did not finish in {_TIMEOUT_SECONDS} seconds"
            break
        except OSError as error:
            failure = f"could not start: {error.strerror}"
    with suppress(OSError):
        if failure:
            _failure_file(machine).write_text(f"the notify command {failure} at {events[-1].time}")
        else:
            _failure_file(machine).unlink(missing_ok=True)


def last_failure(machine: Machine) -> str | None:
    try:
        return _failure_file(machine).read_text() if machine.setting("notify") else None
    except OSError:
        return None


def _failure_file(machine: Machine) -> Path:
    return machine.folder / "notify-failed"
