"""Answers `prompt`, `sync` and `status --check` again while nothing that they read has changed.

An agent may call these on every turn, so this imports only what the interpreter has built in. Whenever it is unsure
it returns None, and the full command line runs. `cli/replay.py` writes the answers.
"""

import marshal
import os
import sys
import time
import zlib

from soulgit import __version__

CLOCK = "%Y-%m-%d %H:%M UTC"
_COMMANDS = ("prompt", "sync", "status")
_SLOTS = 61
_VARIABLES = ("HOME", "NO_COLOR", "SOULGIT_ROLE", "SOULGIT_WORKSPACE", "TERM", "XDG_DATA_HOME")


def replay(arguments: list[str]) -> int | None:
    """Print the remembered answer and return its exit status, or return None having printed nothing."""
    if not any(word in _COMMANDS for word in arguments):
        return None
    try:
        key = question(arguments)
        with open(slot(os.path.join(_workspace(arguments), ".git", "soulgit"), key), "rb") as file:
            data = file.read()
        if zlib.crc32(data[4:]).to_bytes(4) != data[:4]:
            return None
        asked, inputs, touch, out, err = marshal.loads(data[4:])
        if asked != key or any(fingerprint(path) != seen for path, seen in inputs):
            return None
        if touch:
            os.utime(touch)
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
    """All that decides an answer, other than files."""
    variables = [os.environ.get(name) for name in _VARIABLES]
    return ascii(
        (__version__, __file__, arguments, os.getcwd(), variables, os.isatty(1), os.isatty(2), sys.stdout.encoding)
    )


def slot(local: str, key: str) -> str:
    """Not in `cache/`: nothing there counts as proof, and an answer is printed unchecked."""
    return os.path.join(local, "answers", str(zlib.crc32(key.encode()) % _SLOTS))


def fingerprint(path: str) -> tuple[int, ...]:
    """The change time comes first. It cannot be set back, so it shows an edit that keeps size and mtime."""
    try:
        own = os.lstat(path)
    except OSError as error:
        return (0, error.errno or 0)
    marks = (own.st_ctime_ns, own.st_mtime_ns, own.st_size, own.st_ino, own.st_dev, own.st_mode)
    if own.st_mode & 0o170000 != 0o120000:
        return marks
    target = os.path.realpath(path)
    behind = () if os.path.islink(target) else fingerprint(target)
    return (max(marks[:1] + behind[:1]), *marks, *behind)


def _workspace(arguments: list[str]) -> str:
    """A guess at what `workspace.base.locate` finds. An answer is stored with its question, so a wrong one misses."""
    named = os.environ.get("SOULGIT_WORKSPACE")
    for index, word in enumerate(arguments[:-1]):
        if word in ("-C", "--workspace"):
            named = arguments[index + 1]
    folder = os.path.realpath(os.path.expanduser(named or "."))
    while not os.path.isfile(os.path.join(folder, "soulgit.toml")):
        if folder == os.path.dirname(folder):
            data = "~/Library/Application Support" if sys.platform == "darwin" else "~/.local/share"
            return os.path.join(os.environ.get("XDG_DATA_HOME") or os.path.expanduser(data), "soulgit")
        folder = os.path.dirname(folder)
    return folder
