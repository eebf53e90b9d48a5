"""What one call does."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from soulgit.policy.paths import absolute
from soulgit.policy.turns import Place

Arguments = Mapping[str, Any]
Edit = Callable[[str | None], str | None]
"""From a file's text to its next text. None stands for no file."""


class Unplayable(Exception):
    """The tool would refuse this, or what it would do cannot be worked out."""


@dataclass(frozen=True)
class Write:
    path: str
    edit: Edit

    def apply(self, data: bytes | None) -> bytes | None:
        text = None
        if data is not None:
            text = data.decode(errors="surrogateescape")
        text = self.edit(text)
        if text is None:
            return None
        try:
            return text.encode(errors="surrogateescape")
        except UnicodeEncodeError:
            raise Unplayable from None


@dataclass(frozen=True)
class Effect:
    writes: tuple[Write, ...] = ()
    reads: tuple[str, ...] = ()
    """Files whose text its result may show."""
    lists: tuple[str, ...] = ()
    """Folders whose names its result shows."""
    outside: bool = False
    """Its result is outside content, whichever files are guarded."""
    may_write: bool = False
    """It may also write files that are not in `writes`."""
    fetches: bool = False
    """What it writes may itself come from outside, as with a download."""
    host: str = ""
    shell: bool = False
    """It can fail after doing part of its work."""
    cwd: str | None = None
    """The folder that it changed to."""


Tool = Callable[[Arguments, Place], Effect]

ANYTHING = Effect(outside=True, may_write=True)


def quiet(names: str) -> dict[str, Tool]:
    """Tools that write no file, and answer with nothing that an outsider wrote."""
    return dict.fromkeys(names.split(), lambda arguments, place: Effect())


def looking_outside(names: str) -> dict[str, Tool]:
    """Tools that bring in outside content, and write no file."""
    return dict.fromkeys(names.split(), lambda arguments, place: Effect(outside=True))


def text(arguments: object, *names: str, default: str | None = None) -> str:
    """The first of these arguments that is text. A model can send anything."""
    if isinstance(arguments, Mapping):
        for name in names:
            value = arguments.get(name)
            if isinstance(value, str):
                return value
    if default is None:
        raise Unplayable
    return default


def flag(arguments: Arguments, name: str) -> bool:
    return str(arguments.get(name)).lower() in ("true", "1")


def items(arguments: Arguments, name: str) -> list[Any]:
    value = arguments.get(name)
    if not isinstance(value, list):
        raise Unplayable
    return value


def path_in(arguments: object, place: Place, default: str | None = None) -> str:
    return absolute(text(arguments, "path", "file_path", default=default), place)


def reading(arguments: Arguments, place: Place) -> Effect:
    path = path_in(arguments, place, ".")
    shipped = ("/site-packages/nanobot/skills/", "/node_modules/openclaw/skills/")
    if any(folder in path for folder in shipped) and not path.startswith((f"{place.cwd}/", "/tmp/")):
        return Effect()  # A skill that comes with the runtime is as trusted as the runtime.
    return Effect(reads=(path,))


def listing(arguments: Arguments, place: Place) -> Effect:
    return Effect(lists=(path_in(arguments, place, "."),))


def overwriting(arguments: Arguments, place: Place) -> Effect:
    content = text(arguments, "content")
    return Effect((Write(path_in(arguments, place), lambda old: content),))


def editing(*writes: Write) -> Effect:
    """The answer to a partial edit shows the lines around it."""
    return Effect(writes, reads=tuple(write.path for write in writes))


def existing(old: str | None) -> str:
    if old is None:
        raise Unplayable
    return old


def unplayable(old: str | None) -> str:
    raise Unplayable
