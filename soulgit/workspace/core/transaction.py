"""Lock, check, commit, put live, tell the creator. Nothing else moves the approved branch."""

from collections.abc import Callable, Collection, Mapping
from contextlib import ExitStack, suppress
from datetime import datetime
from functools import wraps
from typing import TYPE_CHECKING, Concatenate, NamedTuple, ParamSpec, TypeVar, cast

from soulgit.errors import SoulgitError
from soulgit.soul.document import Soul
from soulgit.store import layout
from soulgit.store.branch import ApprovedBranch, Files
from soulgit.store.contents import Contents, config_at, data_of, guarded
from soulgit.store.git import Signer
from soulgit.store.locks import signals_deferred
from soulgit.store.packing import pack_now_and_then
from soulgit.store.witness import witness
from soulgit.store.writer import MovedError
from soulgit.workspace.core import live, relocation
from soulgit.workspace.core.approved import Approved, approved
from soulgit.workspace.core.context import Context
from soulgit.workspace.core.folder import Folder
from soulgit.workspace.core.guarded_file import GuardedFile, soul_files
from soulgit.workspace.core.trust import files_in_force, in_force, trusted

if TYPE_CHECKING:
    from soulgit.workspace.core.capture import Capture

P = ParamSpec("P")
R = TypeVar("R")

_ATTEMPTS = 8


class _Due(NamedTuple):
    """A file that is to get the new text, and what became of an edit in it."""

    file: GuardedFile
    kept: "Capture | None"


class Transaction:
    """Whoever is handed one holds the workspace's lock. `@transaction` makes it."""

    def __init__(self, context: Context) -> None:
        self.context = context
        self._branch = ApprovedBranch(context.store)

    def commit(
        self,
        base: str | None,
        files: Files,
        message: str,
        *,
        when: datetime | None = None,
        seen: Files | None = None,
        keep: Collection[str] = (),
        entries: Mapping[str, tuple[str, int]] | None = None,
        signer: Signer | None = None,
    ) -> str:
        """Commit what changes no live file: a first version, metadata, a move. See `ApprovedBranch.commit`."""
        when = when or self.context.now()
        return self._branch.commit(base, files, message, when, seen=seen, keep=keep, entries=entries, signer=signer)

    def commit_soul(
        self,
        head: Approved,
        soul: Soul,
        message: str,
        beside: Files,
        *,
        others: Contents | None = None,
        merged: str | None = None,
        taken: Collection[GuardedFile] = (),
        signer: Signer | None = None,
        after_merge: bool = False,
    ) -> tuple[Approved, list[str]]:
        """Commit checked text and put it live. Returns the new state, and notes on edits that were in the way.

        `others` are guarded files that change in the same commit. `merged` is the proposal that becomes the second
        parent. `taken` are the files whose edit this records.
        """
        ctx, writer = self.context, self.context.store.writer
        writer.require_unobstructed(after_merge)
        notes: list[str] = []
        before = trusted(ctx, head)[0]
        files = soul_files(ctx, head, before)
        due = [step for file in files if (step := self._make_way(head, before, file, file in taken, notes))]
        tree, data = files[0], soul.to_bytes()
        seen = {path: writer.read_work_tree(path) for path in beside if taken}
        seen[head.path] = self._seen_in(tree)
        with signals_deferred(), ExitStack() as stack:
            linked = [step.file for step in due if step.file.place.link]
            publish = {file: stack.enter_context(live.prepared(ctx, file, data)) for file in linked}
            texts, modes, keep = self._in_work_tree(head, others or {})
            commit = self._branch.commit(
                head.commit,
                {head.path: data, **beside, **texts},
                message,
                ctx.now(),
                merged=merged,
                seen=seen,
                keep=keep if due and due[0].file is tree else [head.path, *keep],
                modes=modes,
                signer=signer,
                after_merge=after_merge,
            )
            now = approved(ctx.store, head.personality, commit)
            wanted, warning = trusted(ctx, now)
            notes += filter(None, [warning])
            for file, kept in due:
                try:
                    if warning:
                        found = next(new for new in soul_files(ctx, now, wanted) if new.place.key == file.place.key)
                        is_live = found.live in (data, file.live) and live.put(ctx, found)
                    else:
                        is_live = file is tree or publish[file]()
                    if not is_live:
                        notes.append(f"{file.file} was edited during the write; run `soulgit sync`")
                        continue
                    live.mark_placed(ctx, file.place, wanted.commit)
                    if kept:
                        from soulgit.workspace.core.capture import report_restore

                        report_restore(ctx, wanted, file, kept)
                except SoulgitError as error:
                    notes.append(f"the version is recorded, but {error.message}; correct that and run `soulgit sync`")
            notes += self._put_live(now, others or {})
        return now, notes

    def commit_files(
        self,
        head: Approved,
        files: Contents,
        message: str,
        *,
        policy: bytes | None = None,
        merged: str | None = None,
        signer: Signer | None = None,
        put_live: bool = True,
    ) -> tuple[Approved, list[str]]:
        """As `commit_soul`, where the soul stays as it is. `policy` is a new `soulgit.toml`."""
        ctx = self.context
        texts, modes, keep = self._in_work_tree(head, files)
        if policy is not None:
            texts[layout.CONFIG] = policy
        with signals_deferred():
            commit = self._branch.commit(
                head.commit, texts, message, ctx.now(), merged=merged, keep=keep, modes=modes, signer=signer
            )
            now = approved(ctx.store, head.personality, commit)
            return now, self._put_live(now, files) if put_live else []

    def advance(self, base: str, commit: str) -> list[str]:
        """Move on to commits that are already written, as for a pull. Returns notes on edits that were in the way.

        Linked files are left for a sync to update.
        """
        ctx = self.context
        ctx.store.writer.require_unobstructed()
        notes: list[str] = []
        seen, keep, config = {}, [], config_at(ctx.store.git, commit)
        for path in ctx.store.git.changed_paths(base, commit):
            if guarded(config, path) and self._is_changed_in_work_tree(base, path):
                keep.append(path)  # the sync that follows merges that edit with the new text
            name = layout.owner_of(path)
            if not (name and ctx.has(name)):
                continue
            head = approved(ctx.store, name)
            before = in_force(ctx, name) or head
            tree, *linked = soul_files(ctx, head, before)
            for file in linked:
                if file.state == "approved":
                    live.confirm(ctx, file, before)
            if not self._make_way(head, before, tree, False, notes):
                keep.append(path)
            seen[path] = self._seen_in(tree)
        self._branch.fast_forward(base, commit, seen, keep)
        return notes

    def _in_work_tree(
        self, head: Approved, files: Contents
    ) -> tuple[dict[str, bytes | None], dict[str, int], list[str]]:
        """Their texts and modes by path, and the paths whose copy in the work tree has an edit that must stay."""
        paths = {layout.path_of(head.personality, name): content for name, content in files.items()}
        texts = {path: data_of(content) for path, content in paths.items()}
        modes = {path: content.mode for path, content in paths.items() if content and path != head.path}
        return texts, modes, [path for path in paths if self._is_changed_in_work_tree(head.commit, path)]

    def _is_changed_in_work_tree(self, commit: str, path: str) -> bool:
        store = self.context.store
        if (store.git.root / path).is_symlink():
            return True
        if (store.git.root / path).is_dir():
            return store.git.tree_id(commit, path) is None
        found = store.writer.read_work_tree(path)
        if found is None and self.context.machine.link(layout.split(path)[0]):
            return False  # only a copy is missing
        return found != store.git.read(commit, path)

    def _put_live(self, head: Approved, names: Collection[str]) -> list[str]:
        """A live file with an edit of its own is left for the next sync, which merges the two."""
        if not names:
            return []
        ctx = self.context
        folder = Folder(ctx, head.personality, files_in_force(ctx, head))
        notes, done = list(folder.in_force.notes), []
        for name in sorted(names, key=lambda name: name in folder.in_force.entries):  # what goes may be in the way
            try:
                file = folder.look(name)
                if file.state == "approved" or (file.state == "outdated" and live.put(ctx, file)):
                    done.append(name)
                else:
                    notes.append(f"{file.file} has an edit that is not recorded yet; `soulgit sync` deals with it")
            except SoulgitError as error:
                notes.append(f"the version is recorded, but {name} is not live ({error.message}); run `soulgit sync`")
        with suppress(SoulgitError):
            folder.note_in_order(done)
        return notes

    def _make_way(
        self, head: Approved, before: Approved, file: GuardedFile, is_taken: bool, notes: list[str]
    ) -> _Due | None:
        """Keep any edit that a write would replace. None if the file is to be left as it is."""
        if file.state == "broken":
            notes.append(f"{file.file} was not updated: its folder is gone")
            return None
        if file.state == "approved" and file.place.link:
            live.confirm(self.context, file, before)  # a crash may have come between the last write and its note
        if file.state != "edited" or is_taken:
            return _Due(file, None)
        # Few writes find an edit in their way, and finding its cause takes many modules.
        from soulgit.workspace.core.capture import capture

        kept = capture(self.context, head, file)
        if kept.leave:
            notes.append(f"{kept.note}, and the file is left as it is")
            return None
        notes.append(kept.note)
        return _Due(file, kept)

    def _seen_in(self, tree: GuardedFile) -> bytes | None:
        """What the work tree's file held when it was dealt with, as git reads it."""
        if tree.fault == "new symlink" or tree.is_too_large:
            return self.context.store.writer.read_work_tree(tree.place.id.stored)
        return tree.live


def transaction(work: Callable[Concatenate[Transaction, P], R]) -> Callable[Concatenate[Context, P], R]:
    """Run under the workspace's lock, again if plain git got in between, and notify once the lock is free."""

    @wraps(work)
    def run(ctx: Context, /, *args: P.args, **kwargs: P.kwargs) -> R:
        store, ref = ctx.store, f"refs/heads/{ctx.store.branch}"
        ctx.events.clear()
        before = store.git.ref(ref)
        try:
            with store.writer.locked():
                relocation.recover(ctx)
                result = _retrying(lambda: work(Transaction(ctx), *args, **kwargs))
                witness(store)
                return result
        finally:
            ctx.machine.outbox.send()
            after = store.git.ref(ref)
            if after and after != before:
                pack_now_and_then(store.git, after)

    return cast("Callable[Concatenate[Context, P], R]", run)


def _retrying(attempt: Callable[[], R]) -> R:
    for _ in range(_ATTEMPTS - 1):
        with suppress(MovedError):
            return attempt()
    return attempt()
