"""Git's `.lock` protocol, taken in a way that proves afterwards whose lock it was.

A lock that libgit2 leaves in a crash looks like one that a running git holds, and blocks the agent's own commits.
Ours is created with its content in one step, so the next run can clear it and never touches another's.
"""

import os
import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from soulgit.errors import SoulgitError
from soulgit.store.files import replace_file, writing_to

_MARK = b"held by soulgit; its next run clears this lock\n"
_WAIT_SECONDS = 10


@contextmanager
def git_lock(target: Path, local: Path) -> Iterator[None]:
    """Hold `target.lock`. The caller holds the workspace's lock, so any lock with our mark is left over."""
    lock = target.with_name(f"{target.name}.lock")
    deadline = time.monotonic() + _WAIT_SECONDS
    with writing_to(lock):
        while not _create(lock, local / "mark") and not is_ours(lock):
            if time.monotonic() > deadline:
                hint = "wait for it; if no git process is running, delete that file"
                raise SoulgitError("locked", f"another program holds {lock}", hint)
            time.sleep(0.002)
    try:
        yield
    finally:
        lock.unlink(missing_ok=True)


def is_ours(lock: Path) -> bool:
    try:
        with lock.open("rb") as file:
            return file.read(len(_MARK) + 1) == _MARK
    except OSError:
        return False


def _create(lock: Path, mark: Path) -> bool:
    if not is_ours(mark):
        replace_file(mark, _MARK)
    lock.parent.mkdir(parents=True, exist_ok=True)
    try:
        os.link(mark, lock)
    except (FileExistsError, FileNotFoundError):  # `git pack-refs` removes empty folders at any moment
        return False
    except OSError:  # a file system without hard links
        with suppress(FileExistsError), lock.open("xb") as file:
            file.write(_MARK)
            return True
        return False
    return True


@contextmanager
def signals_deferred() -> Iterator[None]:
    """Ctrl-C and SIGTERM take effect after the block."""
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT, signal.SIGTERM, signal.SIGHUP})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)
