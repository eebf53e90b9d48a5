"""The workspace's own lock, and git's `.lock` protocol taken in a way that proves afterwards whose lock it was.

A lock that libgit2 leaves in a crash looks like one that a running git holds, and blocks the agent's own commits.
Ours is created with its content in one step, so the next run can clear it and never touches another's.
"""

import os
import signal
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from soulgit.errors import SoulgitError
from soulgit.store.files import replace_file, writing_to

if TYPE_CHECKING:
    from filelock import BaseFileLock

_MARK = b"held by soulgit; its next run clears this lock\n"
_GIT_WAIT_SECONDS = 10
WAIT_SECONDS = 120


class WorkspaceLock:
    """Queues soulgit's writers. The system releases it when its holder dies."""

    def __init__(self, local: Path) -> None:
        self._local = local

    @cached_property
    def _locks(self) -> "tuple[BaseFileLock, BaseFileLock]":
        from filelock import FileLock

        return FileLock(self._local / "lock"), FileLock(self._local / "lock-next")

    @property
    def is_held(self) -> bool:
        """By this thread."""
        return self._locks[0].is_locked

    @contextmanager
    def held(self, wait: float = WAIT_SECONDS) -> Iterator[None]:
        lock, turn = self._locks
        deadline = time.monotonic() + wait
        with writing_to(self._local):
            self._local.mkdir(parents=True, exist_ok=True)
            try:
                # Whoever is next holds `turn`. Without it, a busy writer takes the lock again before anyone wakes.
                with turn.acquire(timeout=wait, poll_interval=0.02):
                    lock.acquire(timeout=max(deadline - time.monotonic(), 0), poll_interval=0.002)
            except TimeoutError:
                raise SoulgitError("busy", "another soulgit is writing to this workspace", "try again later") from None
        try:
            yield
        finally:
            lock.release()


@contextmanager
def git_lock(target: Path, local: Path) -> Iterator[None]:
    """Hold `target.lock`. The caller holds the workspace's lock, so any lock with our mark is left over."""
    lock = target.with_name(f"{target.name}.lock")
    deadline = time.monotonic() + _GIT_WAIT_SECONDS
    with writing_to(lock):
        while not _create(lock, local / "mark") and not _is_ours(lock):
            if time.monotonic() > deadline:
                hint = "wait for it; if no git process is running, delete that file"
                raise SoulgitError("locked", f"another program holds {lock}", hint)
            time.sleep(0.002)
    try:
        yield
    finally:
        with suppress(SoulgitError):  # the journal then stays, for the next run
            release(lock)


def release(lock: Path) -> None:
    """Remove a lock if it is ours. Someone may have deleted ours by hand, and git have taken its place."""
    if _is_ours(lock):
        with writing_to(lock):
            lock.unlink(missing_ok=True)


def _is_ours(lock: Path) -> bool:
    try:
        with lock.open("rb") as file:
            return file.read(len(_MARK) + 1) == _MARK
    except OSError:
        return False


def _create(lock: Path, mark: Path) -> bool:
    # Linux lets nobody link to another user's read-only file.
    if not (_is_ours(mark) and os.access(mark, os.W_OK)):
        replace_file(mark, _MARK)
    try:
        lock.parent.mkdir(parents=True, exist_ok=True)
        os.link(mark, lock)
    except (FileExistsError, FileNotFoundError):  # `git pack-refs` removes empty folders at any moment
        return False
    except OSError:
        return _create_unlinked(lock)
    return True


def _create_unlinked(lock: Path) -> bool:
    """For a file system without hard links."""
    try:
        file = lock.open("xb", buffering=0)
    except FileExistsError:
        return False
    try:
        with file:
            file.write(_MARK)
    except OSError:
        lock.unlink()
        raise
    return True


@contextmanager
def group_writable(local: Path) -> Iterator[None]:
    """For a repository with `core.sharedRepository`, which libgit2 does not honour."""
    before = os.umask(0o077)
    os.umask(before & ~0o070)
    try:
        with suppress(OSError):  # a reader may have made the folder, for the cache
            local.chmod(local.stat().st_mode | 0o070)
        yield
    finally:
        os.umask(before)


def signals_deferred() -> AbstractContextManager[None]:
    """Ctrl-C, SIGTERM and SIGHUP take effect after the block."""
    return _masked("SIG_BLOCK")


def signals_allowed() -> AbstractContextManager[None]:
    """For a step of a write that waits for a person and has changed nothing yet."""
    return _masked("SIG_UNBLOCK")


@contextmanager
def _masked(how: str) -> Iterator[None]:
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, ())
    try:
        signal.pthread_sigmask(getattr(signal, how), {signal.SIGINT, signal.SIGTERM, signal.SIGHUP})
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)
