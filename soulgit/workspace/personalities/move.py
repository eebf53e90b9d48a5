"""Renaming, deleting and restoring a personality: what each commits, and which files move with it."""

import json
import os
import stat
import tempfile
from dataclasses import dataclass
from pathlib import Path

from soulgit.errors import SoulgitError
from soulgit.machine.folders import StrPath
from soulgit.prompt.sessions import conversations
from soulgit.store import layout, metadata
from soulgit.store.config import with_policies
from soulgit.store.files import read_file, remove_empty_folders, replace_file, writing_to
from soulgit.store.git import Entry
from soulgit.store.patterns import Policy
from soulgit.store.trailers import Trailers
from soulgit.workspace.core.approved import approved, approved_at
from soulgit.workspace.core.backlog import backlog
from soulgit.workspace.core.capture import capture
from soulgit.workspace.core.context import Context, require_creator
from soulgit.workspace.core.guarded_file import soul_files
from soulgit.workspace.core.relocation import Moves, relocation
from soulgit.workspace.core.signing import signer_for
from soulgit.workspace.core.transaction import Transaction, transaction
from soulgit.workspace.core.trust import trusted
from soulgit.workspace.guard.enforcing import sync_personality
from soulgit.workspace.guard.run import Sync
from soulgit.workspace.personalities.listing import Personality, listed, new_id_for, require_free

_MANIFEST = "origin.json"


@dataclass(frozen=True)
class Deletion:
    id: str
    commit: str
    backup: str
    """The folder that holds its files as they were, uncommitted ones too, and its sessions."""
    unlinked: str | None
    """The agent's file, which is left as it is and no longer guarded."""
    proposals: list[str]
    """The ids of those that were waiting. They are now rejected."""
    sessions: list[str]


@transaction
def rename_personality(tx: Transaction, id: str, new_id: str) -> Personality:
    ctx = tx.context
    id = _movable(ctx, id, "rename")
    if layout.checked_id(new_id) != id:
        new_id = new_id_for(ctx, new_id)
        if new_id == layout.MAIN:
            hint = f"copy it there with `soulgit personality create main --from {id}`"
            raise SoulgitError("forbidden", "`main` is the workspace's root, so no folder can move there", hint)
        _rename(tx, id, new_id)
    return listed(ctx, layout.checked_id(new_id))


@transaction
def delete_personality(tx: Transaction, id: str, *, sessions: StrPath | None = None) -> Deletion:
    ctx = tx.context
    id = _movable(ctx, id, "delete")
    link = ctx.machine.link(id)
    commit, backup, proposals, moved = _delete(tx, id, None if sessions is None else Path(sessions).expanduser())
    return Deletion(id, commit, str(backup), str(link.file) if link else None, proposals, [*map(str, moved)])


@transaction
def restore_personality(tx: Transaction, id: str) -> Personality:
    ctx = tx.context
    require_creator(ctx.role, "restore a personality")
    id = layout.checked_id(id)
    require_free(ctx, id)
    _restore(tx, id)
    return listed(ctx, id)


def _movable(ctx: Context, id: str, verb: str) -> str:
    require_creator(ctx.role, f"{verb} a personality")
    if layout.checked_id(id) == layout.MAIN:
        hint = "change it with `soulgit edit`, or copy it with `soulgit personality create ID --from main`"
        raise SoulgitError("forbidden", f"`main` is the workspace's own soul, and cannot be {verb}d", hint)
    return ctx.using(id).personality


def _rename(tx: Transaction, old: str, new: str) -> None:
    ctx = tx.context
    store = ctx.store
    source, target = _folder(ctx, old), _vacant(ctx, new)
    head = approved(store, old)
    base = soul_files(ctx, head, trusted(ctx, head)[0])[-1].base
    if store.git.blob_id(base, head.path) != store.git.blob_id(head.commit, head.path):
        # Under the new id, a live file that is merely behind would look like an edit that undoes the later versions.
        sync_personality(tx, old, Sync())
        head = approved(store, old)
    entries = {layout.SOUL: Entry(head.node.blob, stat.S_IFREG | 0o644), **_tracked(ctx, head.commit, old)}
    if data := store.git.read(head.commit, layout.path_of(old, layout.METADATA)):
        blob = store.git.write_blob(metadata.renamed(data, old, new))
        entries[layout.METADATA] = entries[layout.METADATA]._replace(id=blob)
    message = Trailers("human", f"renamed from {old}", (new,), renamed_from=old).message(f"{new}: rename from {old}")
    with relocation(ctx, old, new, [(source, target)] if source.exists() else []):
        _commit(
            tx,
            head.commit,
            message,
            _paths(ctx, head.commit, old),
            _under(new, entries),
            {old: Policy(), new: head.policy},
        )


def _delete(tx: Transaction, personality: str, sessions: Path | None) -> tuple[str, Path, list[str], list[Path]]:
    """The commit, the backup folder, the proposals that were waiting, and the conversations that were moved."""
    ctx = tx.context
    folder = _folder(ctx, personality)
    head = approved(ctx.store, personality)
    backup = _backup(ctx, personality, head.commit)
    moves: Moves = [(folder, backup / "files")] if folder.exists() else []
    talks = []
    if sessions is not None:
        sessions = sessions.absolute()
        talks = [path for path in conversations(sessions, personality) if folder not in path.resolve().parents]
        moves += [(path, backup / "sessions" / path.relative_to(sessions)) for path in talks]
    if any(os.path.lexists(target) for _, target in moves):
        raise SoulgitError("backup_exists", f"{backup} holds an earlier backup", "move it away, and try again")
    copy = soul_files(ctx, head, trusted(ctx, head)[0])[0]
    if copy.state == "edited":
        capture(ctx, head, copy)
    waiting = [row.proposal.id for row in backlog(ctx, personality) if row.is_open]
    with writing_to(backup):
        backup.mkdir(mode=0o700, parents=True, exist_ok=True)
    replace_file(backup / _MANIFEST, json.dumps({"sessions": sessions and str(sessions)}).encode())
    message = Trailers("human", "deleted", (personality,)).message(f"{personality}: delete")
    with relocation(ctx, personality, None, moves):
        commit = _commit(tx, head.commit, message, _paths(ctx, head.commit, personality), {}, {personality: Policy()})
    return commit, backup, waiting, talks


def _restore(tx: Transaction, personality: str) -> None:
    ctx = tx.context
    store, tip = ctx.store, ctx.store.tip()
    before = _before_deletion(ctx, personality)
    folder, backup = _vacant(ctx, personality), _backup(ctx, personality, before)
    entries = _tracked(ctx, before, personality)
    if not (backup / "files").is_dir():
        _check_out(ctx, entries, backup / "files")
    moves: Moves = [(backup / "files", folder)]
    if sessions := json.loads(read_file(backup / _MANIFEST) or b"{}").get("sessions"):
        for path in sorted((backup / "sessions").rglob("*")):
            place = sessions / path.relative_to(backup / "sessions")
            if not path.is_dir() and not os.path.lexists(place):
                moves.append((path, place))
    unlock: list[str] = []
    then, since = store.history.at(personality, before), store.history.latest(personality, tip)
    if then and since and then.commit != since.commit:
        # Another soul has had this id meanwhile, and its locks do not bind this one.
        old = approved_at(store, personality, then)
        unlock = approved_at(store, personality, since).broken_locks(old.soul, old.genesis_file)
    trailers = Trailers("human", "restored after its deletion", (personality,), unlock=tuple(unlock))
    policy = {personality: store.config(before).policy(personality)}
    with relocation(ctx, None, personality, moves):
        _commit(
            tx, tip, trailers.message(f"{personality}: undo the deletion"), [], _under(personality, entries), policy
        )


def _commit(
    tx: Transaction, base: str, message: str, removed: list[str], added: dict[str, Entry], policies: dict[str, Policy]
) -> str:
    """The folder has moved already, so that is left alone. A personality's policy goes where it goes."""
    ctx = tx.context
    signer, gone = signer_for(ctx, rules=True), dict.fromkeys(removed)
    files: dict[str, bytes | None] = dict(gone)
    config = ctx.store.config(base)
    if any(config.policy(name) != policy for name, policy in policies.items()):
        files[layout.CONFIG] = with_policies(ctx.store.git.read(base, layout.CONFIG) or b"", policies)
    return tx.commit(base, files, message, keep=gone, entries=added, signer=signer)


def _check_out(ctx: Context, entries: dict[str, Entry], folder: Path) -> None:
    """For a clone, which has no backup. Links come last, so that nothing is written through one."""
    with writing_to(folder):
        folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            root = Path(scratch, "files").resolve()
            for name, entry in sorted(entries.items(), key=lambda item: stat.S_ISLNK(item[1].mode)):
                file = root / name
                if root not in file.resolve().parents or ".git" in name.casefold().replace("\\", "/").split("/"):
                    raise SoulgitError("bad_path", f"{name} leads out of its folder", "inspect it with `git show`")
                file.parent.mkdir(parents=True, exist_ok=True)
                if stat.S_ISLNK(entry.mode):
                    file.symlink_to(os.fsdecode(ctx.store.git.blob(entry.id)))
                elif stat.S_ISREG(entry.mode):
                    file.touch(0o777 if entry.mode & stat.S_IXUSR else 0o666)
                    file.write_bytes(ctx.store.git.blob(entry.id))
                else:
                    file.mkdir()  # a submodule
            root.rename(folder)


def _folder(ctx: Context, personality: str) -> Path:
    ctx.store.writer.require_unobstructed()
    folder = ctx.path / layout.PERSONALITIES / personality
    if folder.is_symlink() or folder.parent.is_symlink():
        raise SoulgitError("bad_path", f"{folder} leads out of the workspace", "replace the link with a real folder")
    return folder


def _vacant(ctx: Context, personality: str) -> Path:
    folder = _folder(ctx, personality)
    remove_empty_folders(folder, folder.parent)
    if os.path.lexists(folder):
        raise SoulgitError("personality_exists", f"{folder} is already there", "move it away, or choose another id")
    return folder


def _backup(ctx: Context, personality: str, before: str) -> Path:
    return ctx.store.local / "deleted" / f"{personality}-{before[:12]}"


def _before_deletion(ctx: Context, personality: str) -> str:
    """The last commit that held a soul which was then deleted. One that was renamed lives on, and does not count."""
    git, path = ctx.store.git, layout.path_of(personality)
    tip = ctx.store.tip()
    commit = git.commit(tip)
    while commit.parents and ctx.store.history.latest(personality, tip):
        parent = git.commit(commit.parents[0])
        removed = git.blob_id(parent.tree, path) and not git.blob_id(commit.tree, path)
        if removed and ctx.store.trailers(commit.id).renamed_from != personality:
            return parent.id
        commit = parent
    hint = "`git log --diff-filter=D -- personalities` lists the deletions"
    raise SoulgitError("no_personality", f"no personality {personality!r} has been deleted", hint)


def _tracked(ctx: Context, commit: str, personality: str) -> dict[str, Entry]:
    return ctx.store.git.entries(commit, f"{layout.PERSONALITIES}/{personality}")


def _under(personality: str, entries: dict[str, Entry]) -> dict[str, Entry]:
    return {layout.path_of(personality, name): entry for name, entry in entries.items()}


def _paths(ctx: Context, commit: str, personality: str) -> list[str]:
    """Those that are only staged too, or the next commit would bring the folder back."""
    git, folder = ctx.store.git, layout.path_of(personality, "")
    staged = [path for path in git.staged(git.git_dir / "index") if path.startswith(folder)]
    return [*_under(personality, _tracked(ctx, commit, personality)), *staged]
