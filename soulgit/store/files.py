"""Files that are replaced whole or not at all."""

import errno
import os
import stat
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Self

from soulgit.errors import SoulgitError

_REMEDIES = dict.fromkeys((errno.ENOSPC, errno.EDQUOT, errno.EFBIG), "free some disk space") | {
    errno.ENOENT: "make its folder",
    errno.EROFS: "mount its file system for writing",
    errno.EBUSY: "if the file is mounted on its own, as in a container, mount its folder instead",
    errno.EISDIR: "move the folder of that name out of the way",
}


@contextmanager
def writing_to(path: Path) -> Iterator[None]:
    """Turn a failure of the file system into a refusal that names the file."""
    try:
        yield
    except OSError as error:
        step = _REMEDIES.get(error.errno or 0, "check the permissions of the file and its folder")
        cause = f"could not write {path}: {error.strerror or error}"
        raise SoulgitError("write_failed", cause, f"{step}, then run the command again") from None


class Staged:
    """New content, safely on disk and one rename away from `target`. Unpublished, it leaves no trace.

    Whoever stages holds the workspace's lock, so a fixed temporary name is safe, and is reused after a crash.
    """

    def __init__(self, target: Path, data: bytes, temporary: Path | None = None, mode: int | None = None) -> None:
        self.target = target
        self.path = temporary or target.with_name(f".{target.name}.soulgit-new")
        with writing_to(target):
            self.path.unlink(missing_ok=True)
            try:
                self._write(data, mode)
            except BaseException:
                self.discard()
                raise

    def _write(self, data: bytes, mode: int | None) -> None:
        old = None
        with suppress(FileNotFoundError):
            old = self.target.lstat()
        if old and not stat.S_ISREG(old.st_mode):
            old = None
        if mode is None and old:
            mode = stat.S_IMODE(old.st_mode)
        flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)
        with os.fdopen(os.open(self.path, flags, 0o666 if mode is None else 0o600), "wb") as file:
            file.write(data)
            file.flush()
            if hasattr(os, "fchown") and (old or os.geteuid() == 0):
                owner = old or self.target.parent.stat()
                # Only root may give a file away; anyone else can at least keep its group.
                with suppress(OSError):
                    os.fchown(file.fileno(), owner.st_uid if os.geteuid() == 0 else -1, owner.st_gid)
            if mode is not None:
                os.chmod(file.fileno() if os.chmod in os.supports_fd else self.path, mode)  # noqa: PTH101
            flush_to_disk(file.fileno())

    def publish(self) -> None:
        with writing_to(self.target):
            _rename(self.path, self.target)
            sync_folder(self.target.parent)

    def discard(self) -> None:
        with suppress(OSError):
            self.path.unlink()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.discard()


def replace_file(target: Path, data: bytes, temporary: Path | None = None, mode: int | None = None) -> None:
    with Staged(target, data, temporary, mode) as staged:
        staged.publish()


def read_file(path: Path, limit: int = -1) -> bytes | None:
    """The bytes of a regular file, or None if there is none. A pipe in its place would block for ever."""
    try:
        if not path.is_file():
            return None
        with path.open("rb") as file:
            return file.read(limit)
    except FileNotFoundError:
        return None
    except OSError as error:
        raise SoulgitError("unreadable", f"could not read {path}: {error.strerror}", "check its permissions") from None


def is_same_entry(one: Path, other: Path) -> bool:
    """Whether two paths name one entry of one folder. A disk may ignore case, so the disk is asked."""
    try:
        is_same_file = os.path.samestat(one.lstat(), other.lstat())
        return is_same_file and one.parent.samefile(other.parent) and one.name.casefold() == other.name.casefold()
    except OSError:
        return one.name == other.name and os.path.realpath(one.parent) == os.path.realpath(other.parent)


def flush_to_disk(descriptor: int) -> None:
    if sys.platform == "darwin":
        import fcntl

        # There `fsync` stops at the drive's cache. Network disks refuse the full flush.
        with suppress(OSError):
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
    os.fsync(descriptor)


def _rename(source: Path, target: Path) -> None:
    """Windows refuses while any reader holds the target, as an agent does for a moment on each turn."""
    for pause in (0.01, 0.05, 0.2, 0.75) if sys.platform == "win32" else ():
        with suppress(PermissionError):
            source.replace(target)
            return
        time.sleep(pause)
    source.replace(target)


def sync_folder(folder: Path) -> None:
    # The rename has happened, and a failure here must not say otherwise. Windows and some network disks refuse this.
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            flush_to_disk(descriptor)
        finally:
            os.close(descriptor)


@contextmanager
def kept_from_removal(folder: Path) -> Iterator[None]:
    """Make a folder that git removes whenever it is empty, and keep a file in it. Git clears away one that is left."""
    placeholder = folder / f"tmp_obj_soulgit{os.getpid()}"
    while not placeholder.exists():
        with suppress(FileExistsError):
            folder.mkdir()
        with suppress(FileNotFoundError):
            placeholder.touch()
    try:
        yield
    finally:
        with suppress(OSError):
            placeholder.unlink()
            folder.rmdir()


def overwrite_file(target: Path, data: bytes, mode: int | None = None) -> None:
    """Write into the file itself, where a new one would not reach its readers. They may see it half written."""
    with writing_to(target), os.fdopen(os.open(target, os.O_WRONLY | getattr(os, "O_NOFOLLOW", 0)), "wb") as file:
        file.write(data)
        file.truncate()
        if mode not in (None, stat.S_IMODE(os.fstat(file.fileno()).st_mode)):
            target.chmod(mode or 0)
        file.flush()
        flush_to_disk(file.fileno())


def remove_empty_folders(folder: Path, stop: Path) -> None:
    with suppress(OSError):
        while stop in folder.parents:
            folder.rmdir()
            folder = folder.parent
