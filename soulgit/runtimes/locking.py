"""Taking a runtime's own lock. `filelock` is not used, because it empties and removes the file that it locks."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from soulgit.errors import SoulgitError

_PAUSE = 0.01


@contextmanager
def holding(lock: Path, timeout: float) -> Iterator[None]:
    descriptor = _open(lock)
    if descriptor is None:
        yield
        return
    try:
        _acquire(descriptor, lock, timeout)
        yield
    finally:
        os.close(descriptor)


def _open(lock: Path) -> int | None:
    """None if there is no lock to respect."""
    if sys.platform == "win32":
        return None
    flags = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
    try:
        # The runtime makes this same file at its first write, but could not open one that another user made.
        if lock.parent.stat().st_uid == os.geteuid():
            flags |= os.O_CREAT
        return os.open(lock, flags, 0o666)
    except OSError:
        return None


def _acquire(descriptor: int, lock: Path, timeout: float) -> None:
    import fcntl

    deadline = time.monotonic() + timeout
    while True:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            if time.monotonic() >= deadline:
                message = f"the agent has held {lock} for more than {timeout:g} seconds"
                raise SoulgitError("runtime_busy", message, "try again; if it stays held, restart the agent") from None
            time.sleep(_PAUSE)
            continue
        except OSError:
            pass  # This disk has no locks, so the runtime holds none either.
        return
