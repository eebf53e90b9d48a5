"""This user's workspaces, so that two of them can tell that they guard the same file."""

import hashlib
import os
import shlex
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from soulgit.errors import SoulgitError
from soulgit.machine.folders import default_folder
from soulgit.machine.state import Link, Machine
from soulgit.store.files import is_same_entry, read_file, replace_file


def register(local: Path) -> None:
    """`local` is a workspace's `.git/soulgit`. A home that cannot be written only loses the warning."""
    entry = _folder() / hashlib.sha256(os.fsencode(local)).hexdigest()[:16]
    with suppress(SoulgitError, OSError):
        if not entry.exists():
            entry.parent.mkdir(parents=True, exist_ok=True)
            replace_file(entry, os.fsencode(local))


class Rivals:
    """The files that are linked by the workspaces other than the one whose `.git/soulgit` is `local`."""

    def __init__(self, local: Path) -> None:
        self._local = local

    def note(self, link: Link) -> str | None:
        """A warning, if one of them links the same file."""
        for workspace, name, target in self._targets:
            if is_same_entry(target, Path(os.path.realpath(link.target))):
                cause = f"another workspace, {workspace}, already guards {link.file}, and each undoes the other"
                unlink = f"soulgit -C {shlex.quote(str(workspace))} unlink {name}"
                return f"{cause}; end one link, for example with `{unlink}`"
        return None

    @cached_property
    def _targets(self) -> list[tuple[Path, str, Path]]:
        found = []
        for other in _registered():
            with suppress(SoulgitError, OSError):
                if other.samefile(self._local):
                    continue
                workspace = other.parent.parent
                for name, link in Machine(other, workspace).links().items():
                    found.append((workspace, name, Path(os.path.realpath(link.target))))
        return found


def all_links() -> list[tuple[str, Link]]:
    """Each agent that one of the workspaces guards, with its personality there."""
    links: list[tuple[str, Link]] = []
    for local in _registered():
        with suppress(SoulgitError, OSError):
            links += Machine(local, local.parent.parent).links().items()
    return links


def _registered() -> list[Path]:
    folders = [default_folder() / ".git" / "soulgit"]
    with suppress(SoulgitError):
        folders += [Path(os.fsdecode(read_file(entry) or b"")) for entry in sorted(_folder().glob("[0-9a-f]*"))]
    return folders


def _folder() -> Path:
    from platformdirs import user_state_path

    return user_state_path("soulgit-workspaces", appauthor=False)
