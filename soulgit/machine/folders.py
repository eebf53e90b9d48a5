"""Where a workspace is on this machine."""

import os
import shlex
from pathlib import Path

from soulgit.quick import default_workspace
from soulgit.store import layout

StrPath = str | os.PathLike[str]


def default_folder() -> Path:
    """Where `adopt` keeps a person's agents when no workspace is named."""
    return Path(default_workspace())


def program_for(workspace: Path) -> str:
    """How a command that concerns this workspace starts, wherever it is typed."""
    if workspace.resolve() == default_folder().resolve():
        return "soulgit"
    return f"soulgit -C {shlex.quote(str(workspace))}"


def locate(path: StrPath | None = None) -> Path:
    """The workspace meant, or where one would be: `path`, SOULGIT_WORKSPACE, the nearest above, the default."""
    named = path if path is not None else os.environ.get("SOULGIT_WORKSPACE") or None
    try:
        start = Path(os.path.realpath(os.path.expanduser(named or ".")))  # noqa: PTH111 (never raises)
    except FileNotFoundError:
        return default_folder()
    if named is None or os.path.isdir(start):  # noqa: PTH112
        for folder in (start, *start.parents):
            if os.path.isfile(folder / layout.CONFIG):  # noqa: PTH113
                return folder
    return default_folder() if named is None else start
