"""What other processes hold of a file: an open handle, or a mount into a container. Only Linux tells."""

import os
import re
import signal
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple


class _Mount(NamedTuple):
    device: bytes
    root: bytes
    """What is mounted, as a path from the top of its file system."""
    place: bytes


def is_being_written(file: Path) -> bool:
    """Whether a process has the file open or mapped for writing. The system refuses a read lease exactly then."""
    if sys.platform != "linux":
        return False
    import fcntl

    try:
        descriptor = os.open(file, os.O_RDONLY | os.O_NONBLOCK | os.O_NOFOLLOW)
    except OSError:
        return False
    try:
        # A writer that arrives during the lease raises a signal, and the usual one would end this process.
        fcntl.fcntl(descriptor, fcntl.F_SETSIG, signal.SIGURG)
        fcntl.fcntl(descriptor, fcntl.F_SETLEASE, fcntl.F_RDLCK)
    except BlockingIOError:
        return _is_local(file)
    except OSError:  # another user's file
        return False
    finally:
        os.close(descriptor)
    return False


class Mounts:
    """The mount tables of every namespace. Reading them takes a look at each process, so use one for many files."""

    def has_alone(self, file: Path) -> bool:
        """Such a mount follows the inode, so whoever reads through it never sees a file that is renamed into place."""
        return b"" in self._of(file)

    def has_stale(self, file: Path) -> bool:
        """Whether a container still has an earlier file of this name, which has been replaced since."""
        return b"//deleted" in self._of(file)

    @cached_property
    def _own(self) -> list[_Mount]:
        return list(_mounts("self"))

    @cached_property
    def _all(self) -> list[_Mount]:
        return [mount for process in _one_process_per_namespace() for mount in _mounts(process)]

    def _of(self, file: Path) -> set[bytes]:
        """For each mount of this path in any namespace: what the kernel adds to its name."""
        path = os.fsencode(os.path.realpath(file))
        above = [mount for mount in self._own if (path + b"/").startswith(mount.place.rstrip(b"/") + b"/")]
        if not above:
            return set()
        own = max(reversed(above), key=lambda mount: len(mount.place))
        if own.place == path:
            return {b""}
        root = own.root.rstrip(b"/") + path[len(own.place.rstrip(b"/")) :]
        same = (mount for mount in self._all if mount.device == own.device and mount.root.startswith(root))
        return {mount.root[len(root) :] for mount in same}


def _is_local(file: Path) -> bool:
    """A network file system refuses leases whether or not anyone is writing."""
    device = file.stat().st_dev
    name = re.escape(f" {os.major(device)}:{os.minor(device)} ".encode())
    return not re.search(name + rb".* - (?:nfs|cifs|smb)", _table("self"))


def _one_process_per_namespace() -> list[str]:
    found = {}
    with suppress(OSError):
        for process in filter(str.isdigit, os.listdir("/proc")):  # noqa: PTH208
            try:
                namespace = os.readlink(f"/proc/{process}/ns/mnt")  # noqa: PTH115
            except OSError:
                # Another user's process hides its namespace, but not its table. The first line tells tables apart.
                namespace = _table(process, 40).hex()
            found[namespace] = process
    return list(found.values())


def _mounts(process: str) -> Iterator[_Mount]:
    for line in _table(process).splitlines():
        yield _Mount(*map(_unescaped, line.split(b" ")[2:5]))


def _table(process: str, limit: int = -1) -> bytes:
    try:
        with Path(f"/proc/{process}/mountinfo").open("rb", buffering=0) as table:
            return table.read(limit) or b""
    except OSError:
        return b""


def _unescaped(field: bytes) -> bytes:
    if b"\\" not in field:
        return field
    return re.sub(rb"\\([0-7]{3})", lambda digits: bytes([int(digits[1], 8)]), field)
