"""Finding out what a command reads, by watching it run. So no list of inputs has to be kept up to date.

Python announces each file and folder that is opened, and `store/git.py` announces those that libgit2 reads. Python has
no such event for a look at a path or at an environment variable, so those calls are wrapped while the command runs.
"""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache, wraps
from pathlib import Path
from typing import Any

from soulgit import quick

_OPENS = ("open", "os.listdir", "os.scandir", "soulgit.read")
_LOOKS = ("stat", "lstat", "access", "readlink")


class Inputs:
    def __init__(self) -> None:
        self.files: dict[str, tuple[bool, tuple[object, ...]]] = {}
        """By path: whether it was opened, and its fingerprint from just before."""
        self.variables: dict[str, bytes | None] = {}

    @contextmanager
    def watched(self) -> Iterator[None]:
        _listen()
        with ExitStack() as stack:
            for name in _LOOKS:
                stack.enter_context(_wrapped(os, name, lambda path=None, *_: _note(path, False)))
            stack.enter_context(_wrapped(type(os.environ), "__getitem__", lambda _, name: _note_variable(name)))
            _watching.append(self)
            try:
                yield
            finally:
                _watching.clear()


_watching: list[Inputs] = []
"""Holds the inputs that are being collected. It is empty while a fingerprint is taken, which itself reads."""


@cache
def _listen() -> None:
    """Only once, since an audit hook cannot be taken out."""

    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if not _watching or event not in _OPENS or "importlib" in sys._getframe(1).f_code.co_filename:
            return
        if event != "open" or not arguments[2] & (os.O_WRONLY | os.O_RDWR):
            _note(arguments[0], True)

    sys.addaudithook(hook)


def _note(path: object, opened: bool) -> None:
    if not _watching or not isinstance(path, str | bytes | os.PathLike):
        return
    inputs = _watching.pop()
    try:
        name = os.fsdecode(path)
        if not os.path.isabs(name):  # noqa: PTH117 (a `Path` for each of thousands of files would be most of the cost)
            name = str(Path(name).absolute())
        if name not in inputs.files or opened > inputs.files[name][0]:
            # What /proc says is never the same twice. It only bears on whether the guard works, not on these answers.
            inputs.files[name] = opened, () if name.startswith("/proc") else quick.fingerprint(name, opened)
    finally:
        _watching.append(inputs)


def _note_variable(name: object) -> None:
    if _watching and isinstance(name, str):
        inputs = _watching.pop()
        inputs.variables[name] = quick.variable(name)
        _watching.append(inputs)


@contextmanager
def _wrapped(owner: object, name: str, before: Callable[..., None]) -> Iterator[None]:
    function = getattr(owner, name)

    @wraps(function)
    def watched(*arguments: object, **options: object) -> object:
        before(*arguments)
        return function(*arguments, **options)

    setattr(owner, name, watched)
    try:
        yield
    finally:
        setattr(owner, name, function)
