"""Finding the files that a policy's patterns match on disk, and saying which are left out."""

import os
import stat
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from pathlib import Path

from soulgit.store import layout
from soulgit.store.contents import MAX_FILES
from soulgit.store.patterns import Policy, fixed_part, matches, name_fault

_PACKAGES = {"node_modules", "site-packages", "bower_components", "venv", ".venv"}
_CACHES = {"__pycache__", ".cache", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".npm"}
_PASSING = (".DS_Store", ".swp", ".swx", ".tmp", ".pyc", "~")
"""The endings of files that editors and programs make for themselves. They are passed over without a word."""


def is_passed_over(name: str) -> bool:
    """Whether its name alone keeps a file out of a pattern with a wildcard."""
    *folders, file = name.split("/")
    return _is_passing(file) or not (_PACKAGES | _CACHES).isdisjoint(folders)


def _is_passing(file: str) -> bool:
    return file.endswith(_PASSING) or ".soulgit-" in file


@dataclass
class Listing:
    files: dict[str, os.stat_result] = field(default_factory=dict)
    symlinks: set[str] = field(default_factory=set)
    left_out: dict[str, str] = field(default_factory=dict)
    """Files and folders, each with why. The reason reads after "it"."""
    watched: dict[str, str] = field(default_factory=dict)
    """Where each file is that was looked at, present or not."""
    folders: list[str] = field(default_factory=list)
    """Every folder in which a new file could match."""
    is_cut_short: bool = False
    """There are too many files, and the rest were not looked at."""

    def hiding(self, name: str) -> str | None:
        """What is left out at or above a name, so that nothing can be said of that file."""
        while name and name not in self.left_out:
            name = name.rpartition("/")[0]
        return name or None


class Lister:
    def __init__(
        self, place_of: Callable[[str], tuple[Path, str]], private: Callable[[Path], str | None], known: Collection[str]
    ) -> None:
        """`place_of` gives a name's root folder and its path from there. `known` files were found fit before."""
        self._place_of = place_of
        self._private = private
        self._known = known
        self._known_folders = {name.rpartition("/")[0] for name in known}
        self._found = Listing()

    def list(self, policy: Policy) -> Listing:
        for pattern, _ in policy.files:
            start = fixed_part(pattern)
            root, rest = self._place_of(start)
            path = str(root / rest)
            if self._leads_through_symlink(start, root, rest):
                continue
            if start == pattern:
                self._file(start, path)
            elif not rest or self._is_fit_folder(start, path):
                self._folder(pattern, start, path)
        return self._found

    def _leads_through_symlink(self, name: str, root: Path, rest: str) -> bool:
        for folder in reversed(Path(rest).parents[:-1]):
            if (root / folder).is_symlink():
                self._found.left_out[name.removesuffix(rest) + folder.as_posix()] = "is a symlink"
                self._found.watched[name] = str(root / folder)
                return True
        return False

    def _folder(self, pattern: str, name: str, path: str) -> None:
        found = self._found
        found.folders.append(path)
        try:
            with os.scandir(path) as entries:
                children = sorted((entry.name, entry.is_dir()) for entry in entries)
        except (FileNotFoundError, NotADirectoryError):
            return
        except OSError as error:
            found.left_out[name] = f"cannot be read: {error.strerror}"
            return
        if name and any(child == ".git" for child, _ in children):
            found.left_out[name] = "is a git repository of its own"
            return
        for child, is_folder in children:
            if len(found.watched) + len(found.folders) > 2 * MAX_FILES or len(found.files) > MAX_FILES:
                found.is_cut_short = True
                return
            inner, inner_path = f"{name}/{child}" if name else child, path + os.sep + child
            if not is_folder:
                if matches(pattern, inner) and not _is_passing(child):
                    self._file(inner, inner_path)
            elif _may_hold(pattern, inner) and self._is_fit_folder(inner, inner_path):
                self._folder(pattern, inner, inner_path)

    def _is_fit_folder(self, name: str, path: str) -> bool:
        last = name.rpartition("/")[2]
        if os.path.islink(path):  # noqa: PTH114 (never raises)
            self._found.watched[name] = path
            reason: str | None = "is a symlink"
        elif last in _PACKAGES:
            reason = "holds installed packages"
        elif last in _CACHES:
            reason = "is a cache"
        else:
            reason = None if name in self._known_folders else self._unfit(name, path)
        if reason and name not in (".git", layout.PERSONALITIES):
            self._found.left_out[name] = reason
        return reason is None

    def _file(self, name: str, path: str) -> None:
        found = self._found
        if name in found.files or name == layout.SOUL:
            return
        found.watched[name] = path
        try:
            status = os.lstat(path)
        except (FileNotFoundError, NotADirectoryError):
            return
        except OSError as error:
            found.left_out[name] = f"cannot be read: {error.strerror}"
            return
        if name not in self._known and (reason := self._unfit(name, path)):
            found.left_out[name] = reason
            del found.watched[name]  # a database changes all the time
        elif stat.S_ISLNK(status.st_mode):
            found.symlinks.add(name)
        elif stat.S_ISREG(status.st_mode):
            found.files[name] = status
        else:
            found.left_out[name] = "is not a regular file"

    def _unfit(self, name: str, path: str) -> str | None:
        if fault := name_fault(name):
            return fault
        private = self._private(Path(path))
        return f"is {private}" if private else None


def _may_hold(pattern: str, folder: str) -> bool:
    """Whether a file below this folder could match."""
    steps, parts = pattern.split("/"), folder.split("/")
    for step, part in zip(steps, parts, strict=False):
        if "**" in step:
            return True
        if not matches(step, part):
            return False
    return len(parts) < len(steps)
