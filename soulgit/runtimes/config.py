"""Reading a runtime's settings. These files hold keys, so nothing read here is ever quoted in a message."""

import json
import os
from collections.abc import Callable
from pathlib import Path

from soulgit.runtimes.runtime import Record


def read_config(path: Path, notes: list[str], parse: Callable[[str], object] = json.loads) -> Record:
    """The settings in a file; empty if it is absent, or with a note if it cannot be used."""
    try:
        settings = parse(path.read_text(encoding="utf-8-sig"))
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except OSError as error:
        notes.append(f"cannot read {path}: {error.strerror}")
        return {}
    except (ValueError, RecursionError):
        settings = None
    if isinstance(settings, dict):
        return settings
    notes.append(f"cannot parse {path}, so the default locations were used")
    return {}


def path_setting(value: object, base: Path) -> Path | None:
    """A path as settings spell it: with `~` or `${VARIABLE}`, or relative to `base`."""
    if not isinstance(value, str) or not value.strip() or "\0" in value:
        return None
    expanded = os.path.expanduser(os.path.expandvars(value.strip()))  # noqa: PTH111 (Path's raises for ~nobody)
    return Path(os.path.normpath(base / expanded))


def path_variable(name: str) -> Path | None:
    value = os.environ.get(name)
    return path_setting(value, Path.cwd()) if value else None


def size_setting(value: object) -> int | None:
    if isinstance(value, int | float) and not isinstance(value, bool) and 1 <= value < 2**53:
        return int(value)
    return None
