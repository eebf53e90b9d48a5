"""Reading a runtime's settings. These files hold keys, so nothing read here but a path is quoted in a message."""

import io
import json
import os
import re
from collections.abc import Callable, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

from soulgit.runtimes.runtime import Record

Parser = Callable[[str], object]


def read_config(path: Path, notes: list[str], parse: Parser = json.loads) -> Record:
    """The settings in a file; empty if it is absent, or with a note if it cannot be used. Do not change them."""
    try:
        settings = read_value(path, parse)
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except OSError as error:
        notes.append(f"cannot read {path}: {error.strerror}")
        return {}
    except ValueError:
        settings = None
    if isinstance(settings, dict):
        return settings
    notes.append(f"cannot parse {path}, so the default locations were used")
    return {}


def read_value(path: Path, parse: Parser) -> object:
    """Raises OSError or ValueError."""
    if path.is_fifo():
        raise ValueError("reading a pipe would wait for ever")
    try:
        return _parsed(path.read_text(encoding="utf-8-sig", errors="replace"), parse)
    except RecursionError:
        raise ValueError("nested too deeply") from None


@lru_cache(maxsize=64)
def _parsed(text: str, parse: Parser) -> object:
    return parse(text)


def read_dotenv(path: Path, notes: list[str]) -> dict[str, str]:
    return read_config(path, notes, _dotenv)


def _dotenv(text: str) -> dict[str, str]:
    from dotenv.parser import parse_stream  # `dotenv_values` would print a warning for each odd line.

    return {line.key: line.value for line in parse_stream(io.StringIO(text)) if line.key and line.value}


def substituted(text: str, variables: Mapping[str, str]) -> str:
    """`${NAME}` is replaced if it is set, and otherwise stays."""
    return re.sub(r"\$\{(\w+)\}", lambda found: variables.get(found[1]) or found[0], text)


def path_setting(value: object, base: Path) -> Path | None:
    """A path as settings spell it: with `~` or `${VARIABLE}`, or relative to `base`."""
    if not isinstance(value, str) or not value.strip() or "\0" in value:
        return None
    expanded = os.path.expanduser(os.path.expandvars(value.strip()))  # noqa: PTH111 (Path's raises for ~nobody)
    return Path(os.path.normpath(base / expanded))


def path_variable(name: str) -> Path | None:
    return path_setting(os.environ.get(name), current_folder())


def current_folder() -> Path:
    try:
        return Path.cwd()
    except OSError:  # It was deleted.
        return Path.home()


def size_setting(value: object) -> int | None:
    if isinstance(value, int | float) and not isinstance(value, bool) and 1 <= value < 2**53:
        return int(value)
    return None


def table(value: object) -> Record:
    """A setting that should be a table, or an empty one."""
    if isinstance(value, dict):
        return value
    return {}


def several(value: object) -> list[Any]:
    """A setting that may be one value or a list of them."""
    if isinstance(value, list):
        return value
    if value is None:
        return []
    return [value]
