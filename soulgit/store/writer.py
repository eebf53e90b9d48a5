"""The workspace's lock, the work tree, and every ref but the approved branch, which `branch.py` moves."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from pathlib import Path

from soulgit.errors import SoulgitError
from soulgit.store.checkout import Checkout
from soulgit.store.files import read_file, remove_empty_folders, replace_file, writing_to
from soulgit.store.git import Git
from soulgit.store.journal import Journal
from soulgit.store.locks import WAIT_SECONDS, WorkspaceLock, git_lock, group_writable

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
        self._local = local
        self._lock = WorkspaceLock(local)
        self.journal = Journal(git, branch, local)
        self.checkout = Checkout(git, branch, local)

    @contextmanager
    def locked(self, wait: float = WAIT_SECONDS) -> Iterator[None]:
        """Queue behind soulgit's other writers. It may be nested."""
        if self._lock.is_held:
            yield
            return
        private = (self._git.setting("core.sharedRepository") or "0").lower() in ("0", "umask", "false", "no", "off")
        with nullcontext() if private else group_writable(self._local), self._lock.held(wait):
            self.journal.recover()
            yield

    def recover(self) -> None:
        """Finish or undo an interrupted write, unless it is in fact still running or this user may only read."""
        if self.journal.exists():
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

    def operation_marks(self) -> list[Path]:
        """The files that git keeps while a merge or the like is in progress."""
        return [self._git.git_dir / name for name in _OPERATIONS]

    def require_unobstructed(self, after_merge: bool = False) -> None:
        if obstacle := self.obstacle(after_merge):
            raise obstacle

    def read_work_tree(self, path: str, limit: int = -1) -> bytes | None:
        """A file as git would store it."""
        return self.checkout.read(path, limit)

    def replace_work_tree(self, path: str, data: bytes) -> None:
        self.checkout.replace(path, data)

    def set_ref(self, name: str, commit: str | None, old: str | None) -> None:
        """Create, move or delete a ref other than the approved branch, if it still points at `old`."""
        if commit:
            self.set_refs({name: (commit, old)}, {})
        else:
            self.set_refs({}, {name: old})

    def set_refs(self, moves: Mapping[str, tuple[str, str | None]], deletions: Mapping[str, str | None]) -> None:
        """The same for many, each with what it must still point at. The deletions come last, so a crash loses none."""
        names, common = [*moves, *deletions], self._git.common_dir
        if not names:
            return
        assert f"refs/heads/{self._branch}" not in names
        folders = {above: name for name in moves for above in _folders_of(name)}
        for above, name in folders.items():
            if self._git.ref(above):
                cause = f"git has no room for {name} beside {above}"
                raise SoulgitError("ref_in_the_way", cause, "rename that branch with `git branch -m`")
        expected = {name: old for name, (_, old) in moves.items()} | dict(deletions)
        packed, paths = common / "packed-refs", {name: common / name for name in names}
        with self.locked(), self.journal.recorded([*paths.values(), packed], {}, ()), writing_to(paths[names[0]]):
            with ExitStack() as locks:
                for name, old in expected.items():
                    locks.enter_context(git_lock(paths[name], self._local))
                    if self._git.ref(name) != old:
                        raise MovedError(name)
                for name, (commit, _) in moves.items():
                    with suppress(OSError):  # a folder that deleted refs left behind
                        paths[name].rmdir()
                    replace_file(paths[name], f"{commit}\n".encode(), self._local / "new-ref")
                if deletions:
                    # Held until the loose refs are gone too, or `git pack-refs` could bring them back.
                    locks.enter_context(git_lock(packed, self._local))
                    self._unpack(deletions, packed)
                for name in deletions:
                    paths[name].unlink(missing_ok=True)
                    (common / "logs" / name).unlink(missing_ok=True)
            for folder in {name.rpartition("/")[0] for name in deletions}:
                for top in (common, common / "logs"):
                    remove_empty_folders(top / folder, top.joinpath(*folder.split("/")[:2]))

    def _unpack(self, names: Iterable[str], packed: Path) -> None:
        gone = {os.fsencode(name) for name in names}
        lines = (read_file(packed) or b"").splitlines(keepends=True)
        kept = [line for line in lines if line.rstrip(b"\n").partition(b" ")[2] not in gone]
        if len(kept) < len(lines):
            replace_file(packed, b"".join(kept), self._local / "new-ref")


def _folders_of(name: str) -> Iterator[str]:
    parts = name.split("/")
    return ("/".join(parts[:end]) for end in range(3, len(parts)))
