"""What a write is about to do, kept on disk so that the next run can undo it if it never reached the branch."""

import hashlib
import json
import os
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from soulgit.errors import SoulgitError
from soulgit.store.checkout import Checkout
from soulgit.store.files import read_file, replace_file, writing_to
from soulgit.store.git import Git
from soulgit.store.locks import git_lock, release, signals_deferred


class Step(NamedTuple):
    """The blob ids of one path."""

    old: str | None
    new: str | None
    found: str | None
    """What the work tree held. If that is neither of the two, it is an edit, and the journal keeps a copy."""


class Journal:
    """Used only under the workspace's lock."""

    def __init__(self, git: Git, branch: str, local: Path) -> None:
        self._git = git
        self._branch = branch
        self._local = local
        self._file = local / "journal.json"
        self._unfinished = False

    def exists(self) -> bool:
        return os.path.exists(self._file)  # noqa: PTH110 (never raises)

    @contextmanager
    def recorded(self, locks: Collection[Path], steps: Mapping[str, Step], edits: Collection[bytes]) -> Iterator[None]:
        """Announce the files that will be locked and changed, and keep signals back until the block is over."""
        common = self._git.common_dir
        folder, *names = (os.path.relpath(path, common) for path in (self._git.git_dir, *locks))
        entry = {"git_dir": folder, "branch": self._branch, "locks": names, "steps": steps}
        with signals_deferred():
            replace_file(self._file, json.dumps(entry).encode())
            self._unfinished = False
            try:
                for data in edits:
                    replace_file(self._local / f"undo-{blob_id(data)}", data, mode=0o600)
                yield
            finally:
                # Whatever fails here, the outcome stands, and the next run tidies up.
                if not self._unfinished:
                    with suppress(SoulgitError):
                        self._close(names, copies=bool(edits))

    @contextmanager
    def undoing(self, steps: Mapping[str, Step]) -> Iterator[None]:
        """Take back what the block has published if it fails, while git's locks are still held."""
        try:
            yield
        except BaseException:
            self._unfinished = True
            with suppress(SoulgitError):
                _undo(self._git, self._branch, self._local, steps)
                self._unfinished = False
            raise

    def recover(self) -> None:
        data = read_file(self._file)
        if data is None:
            return
        git, branch, locks, steps = self._git, self._branch, ["index", f"refs/heads/{self._branch}"], {}
        with suppress(ValueError, KeyError, TypeError, AttributeError):
            entry = json.loads(data)
            branch, locks, folder = entry["branch"], [*entry["locks"]], git.common_dir / entry["git_dir"]
            # Linked work trees share the journal, and the one that crashed may be another, or gone.
            if folder.is_dir():
                git = git if folder.samefile(git.git_dir) else Git(folder)
                steps = {path: Step(*step) for path, step in entry["steps"].items()}
        with signals_deferred():
            if steps and git.head_branch() == branch:
                _undo(git, branch, self._local, steps)
            self._close(locks, copies=True)

    def _close(self, locks: list[str], copies: bool) -> None:
        for name in locks:
            release(self._git.common_dir / f"{name}.lock")
        with writing_to(self._file):
            for copy in [*self._local.glob("*undo-*")] if copies else ():
                copy.unlink()
            self._file.unlink()


def blob_id(data: bytes | None) -> str | None:
    return None if data is None else hashlib.sha1(b"blob %d\0%s" % (len(data), data), usedforsecurity=False).hexdigest()


def _undo(git: Git, branch: str, local: Path, steps: Mapping[str, Step]) -> None:
    """Put back what reached the work tree and the index but not the branch. A later edit of a file is left."""
    checkout = Checkout(git, branch, local)
    tip = git.ref(f"refs/heads/{branch}")
    lost = {path: s for path, s in steps.items() if (tip and git.blob_id(tip, path)) == s.old != s.new}
    staged = git.staged(checkout.index) if lost else {}
    blobs = {path: step.old for path, step in lost.items() if staged.get(path) == step.new}
    files: dict[str, bytes | None] = {}
    for path, (old, new, found) in lost.items():
        if found != new and blob_id(checkout.read(path)) == new:
            if found in (None, old):
                files[path] = git.blob(found) if found else None
            # With no copy yet, the write had not begun, and the new text is somebody's own.
            elif (edit := read_file(local / f"undo-{found}")) is not None:
                files[path] = edit
    if files or blobs:
        modes = {path: mode for path in lost if tip and (mode := git.mode(tip, path))}
        with git_lock(checkout.index, local), checkout.prepared(files, blobs, modes) as publish:
            publish()
