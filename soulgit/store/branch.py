"""The one way that the approved branch moves, together with the index and the work tree.

The order is: journal, locks, work tree, index, ref. Any other lets a runtime's `git add -A; git commit` undo or
sweep up the change. The ref decides what happened: after a crash the files are brought back in line with it.
"""

import shlex
import stat
import time
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from datetime import datetime

from soulgit.errors import SoulgitError
from soulgit.store.checkout import EXECUTABLE, PLAIN
from soulgit.store.files import Staged
from soulgit.store.git import Signer
from soulgit.store.journal import Step, blob_id
from soulgit.store.layout import CONFIG
from soulgit.store.locks import git_lock, signals_allowed
from soulgit.store.repository import Store
from soulgit.store.trailers import subject_of
from soulgit.store.writer import MovedError

Files = Mapping[str, bytes | None]
Blobs = Mapping[str, str | None]


class ApprovedBranch:
    def __init__(self, store: Store) -> None:
        self._git = store.git
        self._ref = f"refs/heads/{store.branch}"
        self._local = store.local
        self._writer = store.writer
        self._journal = store.writer.journal
        self._checkout = store.writer.checkout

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
        modes: Mapping[str, int] | None = None,
        signer: Signer | None = None,
        after_merge: bool = False,
    ) -> str:
        """Add a commit to the approved branch that sets or removes `files`, which were worked out from `base`.

        A work-tree file is replaced only if it holds the old text, the new text, or what the caller has `seen`
        and dealt with. Those in `keep` stay as they are, and so do `entries`: objects that exist, with their modes.
        """
        entries = entries or {}
        with self._writer.locked():
            self._require_writable(files, after_merge)
            blobs = {path: None if data is None else self._git.write_blob(data) for path, data in files.items()}
            blobs |= {path: oid for path, (oid, _) in entries.items()}
            executables = {path: EXECUTABLE for path in files if base and self._git.mode(base, path) == EXECUTABLE}
            modes = {**executables, **(modes or {}), **{path: mode for path, (_, mode) in entries.items()}}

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
        with self._writer.locked():
            self._require_writable(paths, after_merge=False)
            blobs = {path: self._git.blob_id(commit, path) for path in paths}
            written = {path: self._git.blob(oid) if oid else None for path, oid in blobs.items() if path not in keep}
            with self._moving(base, blobs, written, after_merge=False) as move:
                if self._git.ref(self._ref) != base:
                    raise MovedError("the approved branch")
                move(base, commit, seen, modes)
            self._log(base, commit, "fast-forward")

    def _require_writable(self, paths: Collection[str], after_merge: bool) -> None:
        self._writer.require_unobstructed(after_merge)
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
            changes = self._work_tree_changes(tip, written, seen, modes)
            with (
                self._journal.undoing(steps),
                self._checkout.prepared(changes, blobs, modes) as publish,
                Staged(ref, f"{commit}\n".encode(), self._local / "new-ref") as branch,
            ):
                publish()
                branch.publish()

        with (
            self._journal.recorded([index, ref], steps, edits),
            git_lock(index, self._local),
            git_lock(ref, self._local),
        ):
            # We may have waited for a `git switch` or a `git merge`.
            self._writer.require_unobstructed(after_merge)
            yield move

    def _differ(self, one: str | None, other: str | None, paths: list[str]) -> bool:
        return not (one and other) or any(self._git.blob_id(one, p) != self._git.blob_id(other, p) for p in paths)

    def _work_tree_changes(
        self, tip: str | None, files: Files, seen: Files, modes: Mapping[str, int]
    ) -> dict[str, bytes | None]:
        changes = {}
        for path, data in files.items():
            found = self._checkout.read(path)
            if found == data and (not tip or self._git.mode(tip, path) in (None, modes.get(path, PLAIN))):
                continue
            if path in seen and found != seen[path]:
                raise MovedError(path)
            if path not in seen and found is not None and found != (self._git.read(tip, path) if tip else None):
                hint = f"commit them with git, or drop them with `git restore {shlex.quote(path)}`"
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
