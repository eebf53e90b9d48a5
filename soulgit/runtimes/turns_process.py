"""The processes above this one. An agent's shell can drop any variable, but not its parents."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import psutil

_INTERPRETER = re.compile(r"python[\d.]*|node(js)?|bun", re.IGNORECASE)
_TAKES_A_VALUE = ("-X", "-W", "-r", "--require", "--import")
_PROGRAMS = {
    "hermes": r"(.*/)?(hermes(-agent|-acp|-gateway)?|hermes_cli[./]main(\.py)?)|gateway\.run|tui_gateway\.\w+",
    "openclaw": r"(.*/)?openclaw(-[a-z-]+|\.mjs|/dist/.*)?",
    "claude-code": r"(.*/)?(claude(\.exe)?|claude/versions/[\d.]+|claude-code/cli\.js)",
    "nanobot": r"nanobot-(agent|gateway|webui)|(.*/)?nanobot(/__main__\.py)?",
    "automaton": r"(.*/)?((conway-)?automaton|dist/index\.js)",
}


class Process:
    """What another user's process does not show is empty."""

    def __init__(self, process: "psutil.Process") -> None:
        self._process = process

    def _ask(self, name: str) -> object:
        import psutil

        with suppress(psutil.Error, OSError):
            return getattr(self._process, name)()
        return None

    @cached_property
    def arguments(self) -> list[str]:
        found = self._ask("cmdline")
        if isinstance(found, list):
            return found
        return []

    @cached_property
    def program(self) -> str:
        """What it runs: for an interpreter, the script or module. `sudo -u hermes` and `vim hermes` are not Hermes."""
        first, *rest = self.arguments or [""]
        if not _INTERPRETER.fullmatch(Path(first).name):
            return first.strip()
        for before, argument in zip(["", *rest], rest, strict=False):
            if argument in ("-c", "-e", "--eval"):
                break
            if not argument.startswith("-") and before not in _TAKES_A_VALUE:
                return argument
        return ""

    def is_of(self, runtime: str) -> bool:
        """Whether its program is that runtime's."""
        return runtime in _PROGRAMS and re.fullmatch(_PROGRAMS[runtime], self.program) is not None

    @cached_property
    def cwd(self) -> Path:
        return Path(str(self._ask("cwd") or "/"))

    @property
    def user_home(self) -> Path:
        return Path(self.variable("HOME") or Path.home())

    def variable(self, name: str) -> str:
        """As it was when the process started."""
        found = self._ask("environ")
        if isinstance(found, dict):
            return str(found.get(name, "")).strip()
        return ""

    def option(self, *names: str) -> str:
        for argument, following in zip(self.arguments, [*self.arguments[1:], ""], strict=True):
            name, equals, value = argument.partition("=")
            if name in names and equals:
                return value
            if name in names:
                return following
        return ""

    def path(self, value: str, default: str) -> Path:
        """A path as the process would read it, with the default relative to its home."""
        if not value:
            return self.user_home / default
        if value.startswith("~/"):
            return self.user_home / value[2:]
        return self.cwd / value

    def has_open(self, file: Path) -> bool:
        found = self._ask("open_files")
        return isinstance(found, list) and any(Path(each.path) == file.resolve() for each in found)


def ancestors() -> Iterator[Process]:
    """The nearest first."""
    import psutil

    with suppress(psutil.Error, OSError):
        yield from map(Process, psutil.Process().parents())
