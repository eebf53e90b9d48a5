"""The process that empties one channel of the outbox. It reads its job as JSON from stdin."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock

from soulgit.machine.message_queue import MessageQueue, news_in
from soulgit.machine.messages import message_of
from soulgit.machine.spool import Spool
from soulgit.machine.urls import send_to


class Job(NamedTuple):
    name: str
    """What `status` calls the channel."""
    folder: str
    workspace: str
    takes_messages: bool
    command: str | None
    url: str | None
    timeout: float
    longest_wait: float
    """A message that is due later than this is left for another courier."""
    unsaved: list[str]
    """Items that come after those on disk."""


def deliver(job: Job) -> bool:
    """Send in order, and stop at the first failure. True if the unsaved items went out too."""
    spool = MessageQueue(Path(job.folder)) if job.takes_messages else Spool(Path(job.folder))
    # The queue is looked at again once the lock is free: another courier may have left on finding it taken.
    while _has_work(job, spool):
        try:
            with FileLock(spool.folder / "lock", timeout=0):
                if not _send_next(job, spool):
                    return False
        except TimeoutError:
            return False
        except OSError:
            break  # a folder that cannot be changed must not hold back the news of that
    texts = job.unsaved
    if job.takes_messages:
        texts = [message_of([news_in(item) for item in job.unsaved])]
    for text in filter(None, texts):
        failure = _send(job, text)
        spool.note_failure(failure)
        if failure:
            return False
    return True


def _has_work(job: Job, spool: Spool) -> bool:
    if not isinstance(spool, MessageQueue):
        return bool(spool.files())
    wait = spool.due_in()
    return wait is not None and wait <= job.longest_wait


def _send_next(job: Job, spool: Spool) -> bool:
    """False after a failure."""
    if not isinstance(spool, MessageQueue):
        for file in spool.files():
            failure = _send(job, file.read_text())
            spool.note_failure(failure)
            if failure:
                return False
            file.unlink()
        return True
    message = spool.take()
    if message is None:
        time.sleep(min(max(spool.due_in() or 0, 0), 1))
        return True
    failure = _send(job, message.text)
    if failure:
        spool.failed(message.id, failure, back_off=False)  # the watcher spaces the couriers out
    else:
        spool.sent(message.id)
    return failure is None


def _send(job: Job, text: str) -> str | None:
    """What went wrong, if anything."""
    failure = send_to(job.url, text) if job.url else _run(job, text.removesuffix("\n") + "\n")
    return failure and f"{job.name} {failure}"


def _run(job: Job, text: str) -> str | None:
    """The text goes to the command's stdin, never into the command itself."""
    assert job.command
    folder = job.workspace if Path(job.workspace).is_dir() else None
    try:
        process = subprocess.Popen(job.command, shell=True, cwd=folder, stdin=subprocess.PIPE, start_new_session=True)
    except OSError as error:
        return f"could not start ({error.strerror})"
    with process:
        try:
            process.communicate(text.encode(errors="replace"), job.timeout)
        except subprocess.TimeoutExpired:
            if hasattr(os, "killpg"):
                os.killpg(process.pid, signal.SIGKILL)
            process.kill()
            return f"did not finish in {job.timeout:g} seconds"
    return f"exited with status {process.returncode}" if process.returncode else None


if __name__ == "__main__":
    sys.exit(0 if deliver(Job(**json.load(sys.stdin))) else 1)
