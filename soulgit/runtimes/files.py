"""The files that a runtime loads besides the soul."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Literal, NamedTuple

Tier = Literal["review", "record"]

# Far past every cap, and small enough to read on each `status`.
_MOST_BYTES = 4 * 2**20


class UsualFile(NamedTuple):
    pattern: str
    """A path from the soul's folder. `*` stays within one name, and `**` stands for any number of them."""
    tier: Tier
    place: Path | None = None
    """For what lies outside the soul's folder: the file or folder that `name` stands for. It may not exist yet."""
    capped: bool = False
    """Whether the runtime cuts or scans these files as it loads them."""
    occasional: bool = False
    """They are for one kind of turn, such as a heartbeat or a slash command."""

    @property
    def on_demand(self) -> bool:
        """Whether they are left out of an ordinary prompt. So is any whole tree of records: skills and daily logs."""
        return self.occasional or (self.tier == "record" and "**" in self.pattern)

    @property
    def name(self) -> str:
        """The pattern up to its first wildcard: `shared-skills` of `shared-skills/**`."""
        return re.sub(r"(^|/)[^/]*\*.*", "", self.pattern)

    def matches(self, folder: Path) -> list[tuple[str, Path]]:
        """The name and place of each file that is there now, given the soul's folder."""
        base = self.place or folder / self.name
        wildcards = self.pattern.removeprefix(self.name).lstrip("/")
        if not wildcards:
            found = [(self.name, base)]
        else:
            files = sorted(base.glob(re.sub(r"\*\*$", "**/*", wildcards)))
            found = [(Path(self.name, file.relative_to(base)).as_posix(), file) for file in files]
        return [(name, file) for name, file in found if os.path.isfile(file)]  # noqa: PTH113 (never raises)


class Loads(NamedTuple):
    files: tuple[UsualFile, ...] = ()
    unguardable: tuple[str, ...] = ()
    """Short sentences on what it loads that no file guard can cover."""
    depends_on: tuple[Path, ...] = ()
    """The files whose text decides this list."""


class Cap(NamedTuple):
    limit: int
    setting: str = ""
    """What raises the limit, if anything does."""
    effect: Literal["cuts", "refuses", "drops"] = "cuts"
    """Past the limit, the runtime loads part of the file, refuses to add to it, or loads none of it."""
    unit: Literal["characters", "lines", "bytes"] = "characters"
    total: int | None = None
    """The budget that this file shares with others."""
    others_use: int = 0
    """How much of the total the files before it use, where that is what sets `limit`."""


class Private(NamedTuple):
    """Files that are never guarded, with all that lies below them."""

    folder: Path
    names: tuple[str, ...]
    """Paths from the folder, in which `*` stays within one name."""
    reason: str


def inside(tier: Tier, *patterns: str, capped: bool = False) -> list[UsualFile]:
    return [UsualFile(pattern, tier, None, capped) for pattern in patterns]


def occasional(files: Iterable[UsualFile]) -> list[UsualFile]:
    return [file._replace(occasional=True) for file in files]


def elsewhere(
    folder: Path, name: str, place: Path, tier: Tier, wildcards: str = "", *, capped: bool = False
) -> UsualFile:
    """`place` under a name of its own or, if it lies in the soul's `folder` after all, under its path from there."""
    above, real_folder = os.path.realpath(place.parent), os.path.realpath(folder)
    if f"{above}{os.sep}{place.name}{os.sep}".startswith(real_folder + os.sep):
        inner = Path(above, place.name).relative_to(real_folder)
        if not has_wildcard(str(inner)):
            return UsualFile((inner / wildcards).as_posix(), tier, None, capped)
    return UsualFile(Path(re.sub(r"[*?\[\]\\]", "_", name), wildcards).as_posix(), tier, place, capped)


def has_wildcard(name: str) -> bool:
    return any(sign in name for sign in "*?[\\")


def name_for(place: Path) -> str:
    """A name that depends on the path alone, and leaves out the user's name: `home/notes/style.md`."""
    if place.is_relative_to(Path.home()):
        return Path("home", place.relative_to(Path.home())).as_posix()
    return Path("root", *place.parts[1:]).as_posix()


def distinct(files: Iterable[UsualFile]) -> tuple[UsualFile, ...]:
    """Without the entries that stand for the same files as an earlier one."""
    found: dict[tuple[object, str], UsualFile] = {}
    for file in files:
        found.setdefault((file.place or file.name, file.pattern.removeprefix(file.name)), file)
    return tuple(found.values())


def head_of(file: Path) -> bytes:
    """A file's first few megabytes; none if it is not a readable, regular file."""
    try:
        if not file.is_file():
            return b""
        with file.open("rb") as opened:
            return opened.read(_MOST_BYTES)
    except OSError:
        return b""


def repository_of(folder: Path) -> Path | None:
    """The top of the git work tree that holds `folder`."""
    return next((top for top in (folder, *folder.parents) if os.path.lexists(top / ".git")), None)
