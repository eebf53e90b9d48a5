"""The one way that refs, the index and the work tree change.

The order is: journal, locks, work tree, index, ref. Any other lets a runtime's `git add -A; git commit` undo or
sweep up the change. The ref decides what happened: after a crash the files are brought back in line with it.
"""

import json
import os
import time
from collections.abc import Collection, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from soulgit.errors import SoulgitError
from soulgit.store.files import Staged, read_file, remove_empty_folders, replace_file, writing_to
from soulgit.store.git import Git, Signer
from soulgit.store.layout import CONFIG
from soulgit.store.locks import git_lock, is_ours, signals_deferred
from soulgit.store.trailers import subject_of

if TYPE_CHECKING:
    from filelock import BaseFileLock

_OPERATIONS = {
    "MERGE_HEAD": "merge",
    "SQUASH_MSG": "squash merge",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
}
_WAIT_SECONDS = 120


class MovedError(SoulgitError):
    """Something that a write was based on has changed since it was read. Reading again may succeed."""

    def __init__(self, what: str) -> None:
        super().__init__("moved", f"{what} changed during the write", "run the command again")


class Writer:
    def __init__(self, git: Git, branch: str, local: Path) -> None:
        self._git = git
        self._branch = branch
        self._ref = f"refs/heads/{branch}"
        self._local = local
        self._journal = local / "journal.json"
        self._index = git.git_dir / "index"
        self._publishing = False

    @cached_property
    def _lock(self) -> "BaseFileLock":
        from filelock import FileLock

        return FileLock(self._local / "lock")

    @contextmanager
    def locked(self, wait: float = _WAIT_SECONDS) -> Iterator[None]:
        """Queue behind soulgit's other writers. It may be nested."""
        outermost = not self._lock.is_locked
        with writing_to(self._local):
            self._local.mkdir(exist_ok=True)
            try:
                self._lock.acquire(timeout=wait, poll_interval=0.005)
            except TimeoutError:
                raise SoulgitError("busy", "another soulgit is writing to this workspace", "try again later") from None
        try:
            if outermost:
                self._recover()
            yield
        finally:
            self._lock.release()

    def recover(self) -> None:
        """Finish or undo an interrupted write, unless it is in fact still running or this user may only read."""
        if self._journal.exists():
            with suppress(SoulgitError), self.locked(wait=0):
                pass

    def obstacle(self, after_merge: bool = False) -> SoulgitError | None:
        """Why the work tree cannot be written now. `after_merge` is for the hook, which git runs before tidying up."""
        for name, operation in _OPERATIONS.items():
            if (self._git.git_dir / name).exists() and not (after_merge and name == "MERGE_HEAD"):
                hint = "finish it or abort it; `git status` says how"
                return SoulgitError("git_busy", f"a git {operation} is in progress in the workspace", hint)
        head = self._git.head_branch()
        if head != self._branch:
            cause = f"HEAD is {f'on {head}' if head else 'detached'}, not on the approved branch {self._branch}"
            return SoulgitError("off_branch", cause, f"run `git switch {self._branch}`")
        return None

    def read_work_tree(self, path: str, limit: int = -1) -> bytes | None:
        """A file as git would store it: with `core.autocrlf`, a checkout's CRLF is no edit."""
        data = read_file(self._git.root / path, limit)
        if data and b"\r\n" in data and (self._git.setting("core.autocrlf") or "").lower() in ("true", "input"):
            tip = self._git.ref(self._ref)
            if tip and b"\r" not in (self._git.read(tip, path) or b"\r"):
                return data.replace(b"\r\n", b"\n")
        return data

    def commit(
        self,
        base: str | None,
        files: Mapping[str, bytes | None],
        message: str,
        when: datetime,
        *,
        merged: str | None = None,
        seen: Mapping[str, bytes | None] | None = None,
        keep: Collection[str] = (),
        signer: Signer | None = None,
        after_merge: bool = False,
    ) -> str:
        """Add a commit to the approved branch that sets or removes `files`, which were worked out from `base`.

        A work-tree file is replaced only if it holds the old text, the new text, or what the caller has `seen`
        and dealt with. Those in `keep` stay as they are.
        """
        if obstacle := self.obstacle(after_merge):
            raise obstacle
        blobs = {path: None if data is None else self._git.write_blob(data) for path, data in files.items()}
        with self._moving(base, blobs, keep):
            tip = self._git.ref(self._ref)
            if tip != base and self._differ(base, tip, [CONFIG, *files]):
                raise MovedError("the approved branch")
            changes = self._work_tree_changes(tip, {p: d for p, d in files.items() if p not in keep}, seen or {})
            commit = self._git.write_commit(tuple(filter(None, (tip, merged))), blobs, message, when, signer)
            self._apply(changes, blobs, (tip, commit, subject_of(message)))
        return commit

    def fast_forward(
        self, base: str | None, commit: str, seen: Mapping[str, bytes | None], keep: Collection[str] = ()
    ) -> None:
        """Move the approved branch from `base` to a descendant, under the same rules as `commit`."""
        if obstacle := self.obstacle():
            raise obstacle
        blobs = {path: self._git.blob_id(commit, path) for path in self._git.changed_paths(base, commit)}
        with self._moving(base, blobs, keep):
            if self._git.ref(self._ref) != base:
                raise MovedError("the approved branch")
            files = {path: self._git.blob(oid) if oid else None for path, oid in blobs.items() if path not in keep}
            self._apply(self._work_tree_changes(base, files, seen), blobs, (base, commit, "fast-forward"))

    def set_ref(self, name: str, commit: str | None, old: str | None) -> None:
        """Create, move or delete a ref other than the approved branch, if it still points at `old`."""
        path, packed = self._git.common_dir / name, self._git.common_dir / "packed-refs"
        with self._journalled([path, packed], {}), writing_to(path):
            with git_lock(path, self._local):
                if self._git.ref(name) != old:
                    raise MovedError(name)
                if commit:
                    replace_file(path, f"{commit}\n".encode(), self._local / "new-ref")
                    return
                self._unpack(name, packed)
                path.unlink(missing_ok=True)
                (self._git.common_dir / "logs" / name).unlink(missing_ok=True)
            for top in (self._git.common_dir, self._git.common_dir / "logs"):
                remove_empty_folders((top / name).parent, top.joinpath(*name.split("/")[:2]))

    def replace_work_tree(self, path: str, data: bytes) -> None:
        with self._staged(path, data, 0) as staged:
            staged.publish()

    @contextmanager
    def _moving(self, base: str | None, blobs: Mapping[str, str | None], keep: Collection[str]) -> Iterator[None]:
        ref = self._git.common_dir / self._ref
        files = {}
        for path, new in blobs.items():
            old = self._git.blob_id(base, path) if base else None
            # A file that holds an edit is never rolled back: it may be the only copy of the text being committed.
            edited = self.read_work_tree(path) not in (None, self._git.blob(old) if old else None)
            files[path] = [old, new, edited or path in keep]
        with (
            self._journalled([self._index, ref], files),
            git_lock(self._index, self._local),
            git_lock(ref, self._local),
        ):
            yield

    @contextmanager
    def _journalled(self, locks: list[Path], files: dict[str, Any]) -> Iterator[None]:
        names = [os.path.relpath(lock, self._git.common_dir) for lock in locks]
        with self.locked(), signals_deferred():
            replace_file(self._journal, json.dumps({"locks": names, "files": files}).encode())
            self._publishing = False
            try:
                yield
            except BaseException:
                if self._publishing:
                    with suppress(SoulgitError):
                        self._recover()
                else:
                    self._journal.unlink()
                raise
            self._journal.unlink()

    def _differ(self, one: str | None, other: str | None, paths: list[str]) -> bool:
        return not (one and other) or any(self._git.blob_id(one, p) != self._git.blob_id(other, p) for p in paths)

    def _work_tree_changes(
        self, tip: str | None, files: Mapping[str, bytes | None], seen: Mapping[str, bytes | None]
    ) -> dict[str, bytes | None]:
        changes = {}
        for path, data in files.items():
            found = self.read_work_tree(path)
            if found == data:
                continue
            if path in seen and found != seen[path]:
                raise MovedError(path)
            if path not in seen and found is not None and found != (self._git.read(tip, path) if tip else None):
                hint = f"commit them with git, or drop them with `git restore {path}`"
                raise SoulgitError("uncommitted", f"{path} has uncommitted changes, which this would overwrite", hint)
            changes[path] = data
        return changes

    def _apply(
        self,
        changes: Mapping[str, bytes | None],
        blobs: Mapping[str, str | None],
        move: tuple[str | None, str, str] | None,
    ) -> None:
        """Write everything beside its place first, so that a full disk stops us before anything has changed."""
        with ExitStack() as stack:
            written = enumerate((path, data) for path, data in changes.items() if data is not None)
            staged = [stack.enter_context(self._staged(path, data, number)) for number, (path, data) in written]
            removed = [self._inside(path) for path, data in changes.items() if data is None]
            staged.append(stack.enter_context(self._staged_index(blobs)))
            if move:
                target = self._git.common_dir / self._ref
                staged.append(stack.enter_context(Staged(target, f"{move[1]}\n".encode(), self._local / "new-ref")))
            self._publishing = True
            for path in removed:
                with writing_to(path):
                    path.unlink(missing_ok=True)
                remove_empty_folders(path.parent, self._git.root)
            for file in staged:
                file.publish()
        if move:
            self._log(*move)

    def _inside(self, path: str) -> Path:
        """The place of a file, which a symlinked folder or a crafted tree must not move out of the work tree."""
        target = self._git.root / path
        parts = [part.casefold() for part in path.replace("\\", "/").split("/")]
        if ".git" in parts or ".." in parts or target.parent.resolve() != (self._git.root.resolve() / path).parent:
            raise SoulgitError("bad_path", f"{path} leads out of the workspace", "replace the link with a real folder")
        return target

    def _staged(self, path: str, data: bytes, number: int) -> Staged:
        target = self._inside(path)
        with writing_to(target):
            target.parent.mkdir(parents=True, exist_ok=True)
            same_disk = target.parent.stat().st_dev == self._local.stat().st_dev
        # Inside the git folder, `git add -A` cannot pick the temporary file up.
        return Staged(target, data, self._local / f"new-file-{number}" if same_disk else None)

    def _staged_index(self, blobs: Mapping[str, str | None]) -> Staged:
        scratch = self._local / "scratch-index"
        with writing_to(self._index):
            scratch.with_suffix(".lock").unlink(missing_ok=True)
            scratch.unlink(missing_ok=True)
            if (old := read_file(self._index)) is not None:
                scratch.write_bytes(old)
            self._git.stage(scratch, blobs)
            staged = Staged(self._index, scratch.read_bytes(), self._local / "new-index")
            scratch.unlink()
            if old is not None:
                # Git rechecks files that are as new as the index. A newer index would hide a same-second edit.
                before = self._index.stat()
                os.utime(staged.path, ns=(before.st_atime_ns, before.st_mtime_ns))
        return staged

    def _log(self, old: str | None, new: str, subject: str) -> None:
        name, email = self._git.identity()
        line = f"{old or '0' * 40} {new} {name} <{email}> {int(time.time())} +0000\tsoulgit: {subject}\n"
        for log in (self._git.common_dir / "logs" / self._ref, self._git.git_dir / "logs" / "HEAD"):
            # The change is made, and a reflog that cannot be written must not say otherwise.
            with suppress(OSError):
                log.parent.mkdir(parents=True, exist_ok=True)
                with log.open("ab") as file:
                    file.write(line.encode())

    def _unpack(self, name: str, packed: Path) -> None:
        ending = f" {name}\n".encode()
        with git_lock(packed, self._local):
            lines = (read_file(packed) or b"").splitlines(keepends=True)
            if any(line.endswith(ending) for line in lines):
                kept = b"".join(line for line in lines if not line.endswith(ending))
                replace_file(packed, kept, self._local / "new-ref")

    def _recover(self) -> None:
        data = read_file(self._journal)
        if data is None:
            return
        try:
            journal = json.loads(data)
            locks, files = journal["locks"], journal["files"]
        except (ValueError, KeyError, TypeError):
            locks, files = ["index", self._ref], {}
        with signals_deferred():
            if files and self._git.head_branch() == self._branch:
                self._realign(files)
            for name in locks:
                if is_ours(lock := self._git.common_dir / f"{name}.lock"):
                    lock.unlink()
            self._journal.unlink()

    def _realign(self, files: dict[str, Any]) -> None:
        """Undo what reached the work tree and the index but not the branch. A later edit of a file is left."""
        tip = self._git.ref(self._ref)
        blobs = {path: self._git.blob_id(tip, path) if tip else None for path in files}
        changes = {}
        for path, (old, new, untouched) in files.items():
            before, after = (self._git.blob(oid) if oid else None for oid in (old, new))
            if not untouched and blobs[path] == old and self.read_work_tree(path) == after:
                changes[path] = before
        with git_lock(self._index, self._local):
            self._apply(changes, blobs, None)
