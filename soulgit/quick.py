"""Answers `prompt`, `sync` and `status --check` again while nothing that they read has changed.

An agent may call these on every turn, so this imports next to nothing. Whenever it is unsure it returns None, and the
full command line runs. `cli/replay.py` writes the answers.
"""

import hashlib
import marshal
import os
import stat
import sys
import time
import zlib

from soulgit.release import VERSION

CLOCK = "%Y-%m-%d %H:%M UTC"
CHECKED = "checked"
"""The file in `.git/soulgit` that holds the times of the latest syncs."""
_COMMANDS = ("prompt", "sync", "status")
_SLOTS = 61
_SYNCS_KEPT = 4
_LARGEST_FILE = 2**24


def replay(arguments: list[str]) -> int | None:
    """Print the remembered answer and return its exit status, or return None having printed nothing."""
    if not any(word in _COMMANDS for word in arguments):
        return None
    try:
        key, local = question(arguments), os.path.join(_workspace(arguments), ".git", "soulgit")
        with open(slot(local, key), "rb") as file:
            data = file.read()
        if zlib.crc32(data[4:]).to_bytes(4) != data[:4]:
            return None
        asked, variables, files, is_sync, out, err = marshal.loads(data[4:])
        if asked != key or any(variable(name) != seen for name, seen in variables):
            return None
        if any(fingerprint(path, opened) != seen for path, opened, seen in files):
            return None
        if is_sync:
            note_sync(local)
        now = time.strftime(CLOCK, time.gmtime()).encode()
    except (OSError, ValueError, TypeError, EOFError):
        return None
    try:
        for descriptor, text in ((1, now.join(out)), (2, err)):
            while text:
                text = text[os.write(descriptor, text) :]
    except OSError:
        return 1
    return 0


def question(arguments: list[str]) -> str:
    """All that decides an answer, other than files and environment variables."""
    return ascii((VERSION, __file__, arguments, os.getcwd(), os.isatty(1), os.isatty(2), sys.stdout.encoding))


def slot(local: str, key: str) -> str:
    """Not in `cache/`: nothing there counts as proof, and an answer is printed unchecked."""
    return os.path.join(local, "answers", str(zlib.crc32(key.encode()) % _SLOTS))


def variable(name: str) -> bytes | None:
    """A hash, since the value may be a secret."""
    value = os.environ.get(name)
    return None if value is None else hashlib.sha256(os.fsencode(value)).digest()


def fingerprint(path: str, opened: bool) -> tuple[object, ...]:
    """Its change time, then its other marks, and if it was `opened` its bytes or the names in it.

    Times alone are not enough for a file that was read: a write through a memory map moves none.
    """
    try:
        own = os.lstat(path)
        marks = own.st_ino, own.st_dev, own.st_mode, own.st_uid
        if stat.S_ISDIR(own.st_mode):
            return 0, *marks, opened and sorted(os.listdir(path))
        content: object = None
        if stat.S_ISLNK(own.st_mode):
            target = os.path.realpath(path)
            content = os.path.islink(target) or fingerprint(target, opened)
        elif opened and stat.S_ISREG(own.st_mode):
            with open(path, "rb", buffering=0) as file:
                content = hashlib.sha256(file.read(min(own.st_size + 1, _LARGEST_FILE))).digest()
    except OSError as error:
        return 0, error.errno
    return change_time_ns(own), own.st_mtime_ns, own.st_size, *marks, content


def change_time_ns(status: os.stat_result) -> int:
    """When a file last changed. On Windows `st_ctime` is when it was made, and only the forgeable time is there."""
    return status.st_mtime_ns if sys.platform == "win32" else status.st_ctime_ns


def note_sync(local: str) -> None:
    """Add the time, in milliseconds, to those of the latest syncs. Writing in place needs no free space."""
    with open(os.open(os.path.join(local, CHECKED), os.O_RDWR | os.O_CREAT, 0o666), "r+b", buffering=0) as file:
        times = [*file.read().split(), b"%d" % (time.time() * 1000)]
        file.seek(0)
        file.write(b" ".join(times[-_SYNCS_KEPT:]))
        file.truncate()


def default_workspace() -> str:
    """Spelled out here, because libraries have changed their answer, and a workspace must stay where it was made."""
    if sys.platform == "win32":
        return os.path.join(os.environ.get("LOCALAPPDATA") or os.path.expanduser("~/AppData/Local"), "soulgit")
    is_mac = sys.platform == "darwin"
    usual = os.path.expanduser("~/Library/Application Support/soulgit" if is_mac else "~/.local/share/soulgit")
    chosen = os.environ.get("XDG_DATA_HOME", "").strip()
    if not os.path.isabs(chosen) or (is_mac and os.path.isdir(usual)):
        return usual
    return os.path.join(chosen, "soulgit")


def _workspace(arguments: list[str]) -> str:
    """A guess at what `machine.folders.locate` finds. An answer is stored with its inputs, so a wrong one misses."""
    named = os.environ.get("SOULGIT_WORKSPACE")
    for index, word in enumerate(arguments[:-1]):
        if word in ("-C", "--workspace"):
            named = arguments[index + 1]
    folder = os.path.realpath(os.path.expanduser(named or "."))
    while not os.path.isfile(os.path.join(folder, "soulgit.toml")):
        if folder == os.path.dirname(folder):
            return default_workspace()
        folder = os.path.dirname(folder)
    return folder
