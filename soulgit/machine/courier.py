"""The process that hands the outbox's events to the notify command. It reads its job as JSON from stdin."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock


class Job(NamedTuple):
    folder: str
    workspace: str
    command: str
    timeout: float
    unsaved: list[str]
    """Events that come after those on disk."""


def deliver(job: Job) -> bool:
    """Send in order, and stop at the first failure. True if the unsaved events went out too."""
    folder = Path(job.folder)
    # The queue is looked at again once the lock is free: another courier may have left on finding it taken.
    while any(folder.glob("*.json")):
        try:
            with FileLock(folder / "lock", timeout=0):
                for file in sorted(folder.glob("*.json")):
                    if not _send(job, file.read_bytes()):
                        return False
                    file.unlink()
        except TimeoutError:
            return False
        except OSError:
            break  # a folder that cannot be changed must not hold back the news of that
    return all(_send(job, line.encode()) for line in job.unsaved)


def _send(job: Job, event: bytes) -> bool:
    failure = _run(job, event)
    note = Path(job.folder, "failed")
    with suppress(OSError):
        if failure:
            note.write_text(f"the notify command {failure} at {time.strftime('%Y-%m-%dT%H:%M:%SZ', time.gmtime())}")
        else:
            note.unlink(missing_ok=True)
    return failure is None


def _run(job: Job, event: bytes) -> str | None:
    """What went wrong, if anything. The event goes to the command's stdin, never into its text."""
    folder = job.workspace if Path(job.workspace).is_dir() else None
    try:
        process = subprocess.Popen(job.command, shell=True, cwd=folder, stdin=subprocess.PIPE, start_new_session=True)
    except OSError as error:
        return f"could not start ({error.strerror})"
    with process:
        try:
            process.communicate(event, job.timeout)
        except subprocess.TimeoutExpired:
            if hasattr(os, "killpg"):
                os.killpg(process.pid, signal.SIGKILL)
            process.kill()
            return f"did not finish in {job.timeout:g} seconds"
    return f"exited with status {process.returncode}" if process.returncode else None


if __name__ == "__main__":
    sys.exit(0 if deliver(Job(**json.load(sys.stdin))) else 1)
