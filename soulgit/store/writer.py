"""The one way that refs, the index and the work tree change.

The order is: journal, locks, work tree, index, ref. Any other lets a runtime's `git add -A; git commit` undo or
sweep up the change. The ref decides what happened: after a crash the files are brought back in line with it.
"""

import stat
import time
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from datetime import datetime
from pathlib import Path

from soulgit.errors import SoulgitError
from soulgit.store.checkout import EXECUTABLE, Checkout
from soulgit.store.files import Staged, read_file, remove_empty_folders, replace_file, writing_to
from soulgit.store.git import Git, Signer
from soulgit.store.journal import Journal, Step, blob_id
from soulgit.store.layout import CONFIG
from soulgit.store.locks import WAIT_SECONDS, WorkspaceLock, git_lock, group_writable, signals_allowed
from soulgit.store.trailers import subject_of

Files = Mapping[str, bytes | None]
Blobs = Mapping[str, str | None]

_OPERATIONS = {
    "MERGE_HEAD": "merge",
    "SQUASH_MSG": "squash merge",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
}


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
        self._lock = WorkspaceLock(local)
        self._journal = Journal(git, branch, local)
        self._checkout = Checkout(git, branch, local)

    @contextmanager
    def locked(self, wait: float = WAIT_SECONDS) -> Iterator[None]:
        """Queue behind soulgit's other writers. It may be nested."""
        if self._lock.is_held:
            yield
            return
        private = (self._git.setting("core.sharedRepository") or "0").lower() in ("0", "umask", "false", "no", "off")
        with nullcontext() if private else group_writable(self._local), self._lock.held(wait):
            self._journal.recover()
            yield

    def recover(self) -> None:
        """Finish or undo an interrupted write, unless it is in fact still running or this user may only read."""
        if self._journal.exists():
            with suppress(SoulgitError), self.locked(wait=0):
                pass

    def obstacle(self, after_merge: bool = False) -> SoulgitError | None:
        """Why the work tree cannot be written now. `after_merge` is for the hook, which git runs before tidying up."""
        for name, operation in _OPERATIONS.items():
            if (self._git.git_dir / name).exists() and not (after_merge and name == "MERGE_HEAD"):
                how = "with `git reset --merge`" if name == "SQUASH_MSG" else "as `git status` says"
                cause = f"a git {operation} is in progress in the workspace"
                return SoulgitError("git_busy", cause, f"finish it, or abort it {how}")
        head = self._git.head_branch()
        if head != self._branch:
            cause = f"HEAD is {f'on {head}' if head else 'detached'}, not on the approved branch {self._branch}"
            return SoulgitError("off_branch", cause, f"run `git switch {self._branch}`")
        return None

    def read_work_tree(self, path: str, limit: int = -1) -> bytes | None:
        """A file as git would store it."""
        return self._checkout.read(path, limit)

    def replace_work_tree(self, path: str, data: bytes) -> None:
        self._checkout.replace(path, data)

    def commit(
        self,
        base: str | None,
        files: Files,
        message: str,
        when: datetime,
        *,
        merged: str | None = None,
        seen: Files | None = None,
        keep: Collection[str] = (),
        entries: Mapping[str, tuple[str, int]] | None = None,
        signer: Signer | None = None,
        after_merge: bool = False,
    ) -> str:
        """Add a commit to the approved branch that sets or removes `files`, which were worked out from `base`.

        A work-tree file is replaced only if it holds the old text, the new text, or what the caller has `seen`
        and dealt with. Those in `keep` stay as they are, and so do `entries`: objects that exist, with their modes.
        """
        entries = entries or {}
        with self.locked():
            self._require_writable(files, after_merge)
            blobs = {path: None if data is None else self._git.write_blob(data) for path, data in files.items()}
            blobs |= {path: oid for path, (oid, _) in entries.items()}
            modes = {path: EXECUTABLE for path in files if base and self._git.mode(base, path) == EXECUTABLE}
            modes |= {path: mode for path, (_, mode) in entries.items()}

            def build(tip: str | None) -> str:
                if tip != base and self._differ(base, tip, [CONFIG, *blobs]):
                    raise MovedError("the approved branch")
                parents = tuple(filter(None, (tip, merged)))
                return self._git.write_commit(parents, blobs, message, when, signer, modes)

            # Made before git's locks are taken: a signer may wait for a passphrase, and the agent's git should not.
            first = self._git.ref(self._ref)
            with signals_allowed() if signer else nullcontext():
                ready = build(first)
            written = {path: data for path, data in files.items() if path not in keep and path not in entries}
            with self._moving(base, blobs, written, after_merge) as move:
                tip = self._git.ref(self._ref)
                commit = ready if tip == first else build(tip)
                move(tip, commit, seen or {}, modes)
            self._log(tip, commit, subject_of(message))
        return commit

    def fast_forward(self, base: str | None, commit: str, seen: Files, keep: Collection[str] = ()) -> None:
        """Move the approved branch from `base` to a descendant, under the same rules as `commit`."""
        paths = self._git.changed_paths(base, commit)
        modes = {path: mode for path in paths if (mode := self._git.mode(commit, path))}
        for path, mode in modes.items():
            if not (stat.S_ISREG(mode) or stat.S_ISDIR(mode)):
                hint = f"look at it with `git show {commit[:12]}`, then run `git merge --ff-only {commit[:12]}`"
                raise SoulgitError("bad_path", f"{path} would be a symlink or a submodule", hint)
        with self.locked():
            self._require_writable(paths, after_merge=False)
            blobs = {path: self._git.blob_id(commit, path) for path in paths}
            written = {path: self._git.blob(oid) if oid else None for path, oid in blobs.items() if path not in keep}
            with self._moving(base, blobs, written, after_merge=False) as move:
                if self._git.ref(self._ref) != base:
                    raise MovedError("the approved branch")
                move(base, commit, seen, modes)
            self._log(base, commit, "fast-forward")

    def set_ref(self, name: str, commit: str | None, old: str | None) -> None:
        """Create, move or delete a ref other than the approved branch, if it still points at `old`."""
        common = self._git.common_dir
        path, packed = common / name, common / "packed-refs"
        parts = name.split("/")
        for above in ("/".join(parts[:end]) for end in range(3, len(parts))):
            if self._git.ref(above):
                cause = f"git has no room for {name} beside {above}"
                raise SoulgitError("ref_in_the_way", cause, "rename that branch with `git branch -m`")
        with self.locked(), self._journal.recorded([path, packed], {}, ()), writing_to(path):
            with git_lock(path, self._local):
                if self._git.ref(name) != old:
                    raise MovedError(name)
                if commit:
                    with suppress(OSError):  # a folder that deleted refs left behind
                        path.rmdir()
                    replace_file(path, f"{commit}\n".encode(), self._local / "new-ref")
                    return
                # Held until the loose ref is gone too, or `git pack-refs` could bring it back.
                with git_lock(packed, self._local):
                    self._unpack(name, packed)
                    path.unlink(missing_ok=True)
                (common / "logs" / name).unlink(missing_ok=True)
            for top in (common, common / "logs"):
                remove_empty_folders((top / name).parent, top.joinpath(*parts[:2]))

    def _require_writable(self, paths: Collection[str], after_merge: bool) -> None:
        if obstacle := self.obstacle(after_merge):
            raise obstacle
        self._checkout.require_readable_index()
        for path in paths:
            self._checkout.require_unfiltered(path)

    @contextmanager
    def _moving(
        self, base: str | None, blobs: Blobs, written: Files, after_merge: bool
    ) -> Iterator[Callable[[str | None, str, Files, Mapping[str, int]], None]]:
        """Hold git's locks. Yields the step that changes the `written` files, the index and the branch."""
        ref, index = self._git.common_dir / self._ref, self._checkout.index
        steps, edits = {}, []
        for path, new in blobs.items():
            old = self._git.blob_id(base, path) if base else None
            # What a symlink points at may be a secret, so that is undone to the old text.
            if path not in written or (self._git.root / path).is_symlink():
                steps[path] = Step(old, new, old if path in written else new)
                continue
            found = self._checkout.read(path)
            steps[path] = Step(old, new, blob_id(found))
            if found is not None and steps[path].found not in (old, new):
                edits.append(found)

        def move(tip: str | None, commit: str, seen: Files, modes: Mapping[str, int]) -> None:
            changes = self._work_tree_changes(tip, written, seen)
            with (
                self._checkout.prepared(changes, blobs, modes) as publish,
                Staged(ref, f"{commit}\n".encode(), self._local / "new-ref") as branch,
                self._journal.undoing(steps),
            ):
                publish()
                branch.publish()

        with (
            self._journal.recorded([index, ref], steps, edits),
            git_lock(index, self._local),
            git_lock(ref, self._local),
        ):
            # We may have waited for a `git switch` or a `git merge`.
            if obstacle := self.obstacle(after_merge):
                raise obstacle
            yield move

    def _differ(self, one: str | None, other: str | None, paths: list[str]) -> bool:
        return not (one and other) or any(self._git.blob_id(one, p) != self._git.blob_id(other, p) for p in paths)

    def _work_tree_changes(self, tip: str | None, files: Files, seen: Files) -> dict[str, bytes | None]:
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
        lines = (read_file(packed) or b"").splitlines(keepends=True)
        if any(line.endswith(ending) for line in lines):
            replace_file(packed, b"".join(line for line in lines if not line.endswith(ending)), self._local / "new-ref")
