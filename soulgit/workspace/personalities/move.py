"""Renaming, deleting and restoring a personality: what each commits, and which files move with it."""

import json
import os
import stat
import tempfile
from pathlib import Path

from soulgit.errors import SoulgitError
from soulgit.prompt.sessions import conversations
from soulgit.store import layout
from soulgit.store.files import read_file, remove_empty_folders, replace_file, writing_to
from soulgit.store.git import Entry
from soulgit.store.trailers import Trailers
from soulgit.workspace.core import live
from soulgit.workspace.core.approved import approved, approved_at
from soulgit.workspace.core.context import Base
from soulgit.workspace.core.proposals import standings
from soulgit.workspace.core.relocation import Moves, relocation
from soulgit.workspace.core.trust import trusted
from soulgit.workspace.core.versions import signer_for
from soulgit.workspace.guard.sync import SyncResult, sync_one
from soulgit.workspace.personalities import metadata as describing

_MANIFEST = "origin.json"


def rename(ws: Base, old: str, new: str) -> None:
    store = ws._store
    source, target = _folder(ws, old), _vacant(ws, new)
    head = approved(store, old)
    base = live.copies(ws, head, trusted(ws, head)[0])[-1].base
    if store.git.blob_id(base, head.path) != store.git.blob_id(head.commit, head.path):
        # Under the new id, a live file that is merely behind would look like an edit that undoes the later versions.
        sync_one(ws, old, SyncResult(), ws._machine.last_check())
    entries = {layout.SOUL: Entry(head.node.blob, stat.S_IFREG | 0o644), **_tracked(ws, head.commit, old)}
    if data := store.git.read(head.commit, layout.path_of(old, layout.METADATA)):
        blob = store.git.write_blob(describing.renamed(data, old, new))
        entries[layout.METADATA] = entries[layout.METADATA]._replace(id=blob)
    message = Trailers("human", f"renamed from {old}", (new,), renamed_from=old).message(f"{new}: rename from {old}")
    with relocation(ws, old, new, [(source, target)] if source.exists() else []):
        _commit(ws, head.commit, message, _paths(ws, head.commit, old), _under(new, entries))


def delete(ws: Base, personality: str, sessions: Path | None) -> tuple[str, Path, list[str], list[Path]]:
    """The commit, the backup folder, the proposals that were waiting, and the conversations that were moved."""
    folder = _folder(ws, personality)
    head = approved(ws._store, personality)
    backup = _backup(ws, personality, head.commit)
    moves: Moves = [(folder, backup / "files")] if folder.exists() else []
    talks = []
    if sessions is not None:
        sessions = sessions.absolute()
        talks = [path for path in conversations(sessions, personality) if folder not in path.resolve().parents]
        moves += [(path, backup / "sessions" / path.relative_to(sessions)) for path in talks]
    if any(os.path.lexists(target) for _, target in moves):
        raise SoulgitError("backup_exists", f"{backup} holds an earlier backup", "move it away, and try again")
    copy = live.copies(ws, head, trusted(ws, head)[0])[0]
    if copy.state == "edited":
        live.capture(ws, head, copy)
    waiting = [entry.proposal.id for entry in standings(ws, personality) if entry.is_open]
    with writing_to(backup):
        backup.mkdir(mode=0o700, parents=True, exist_ok=True)
    replace_file(backup / _MANIFEST, json.dumps({"sessions": sessions and str(sessions)}).encode())
    message = Trailers("human", "deleted", (personality,)).message(f"{personality}: delete")
    with relocation(ws, personality, None, moves):
        commit = _commit(ws, head.commit, message, _paths(ws, head.commit, personality), {})
    return commit, backup, waiting, talks


def restore(ws: Base, personality: str) -> None:
    store, tip = ws._store, ws._store.tip()
    before = _before_deletion(ws, personality)
    folder, backup = _vacant(ws, personality), _backup(ws, personality, before)
    entries = _tracked(ws, before, personality)
    if not (backup / "files").is_dir():
        _check_out(ws, entries, backup / "files")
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
    with relocation(ws, None, personality, moves):
        _commit(ws, tip, trailers.message(f"{personality}: undo the deletion"), [], _under(personality, entries))


def _commit(ws: Base, base: str, message: str, removed: list[str], added: dict[str, Entry]) -> str:
    """The work tree is left alone, as its folder has moved already."""
    signer, gone = signer_for(ws, None, rules=True), dict.fromkeys(removed)
    return ws._store.writer.commit(base, gone, message, ws._clock(), keep=gone, entries=added, signer=signer)


def _check_out(ws: Base, entries: dict[str, Entry], folder: Path) -> None:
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
                    file.symlink_to(os.fsdecode(ws._store.git.blob(entry.id)))
                elif stat.S_ISREG(entry.mode):
                    file.touch(0o777 if entry.mode & stat.S_IXUSR else 0o666)
                    file.write_bytes(ws._store.git.blob(entry.id))
                else:
                    file.mkdir()  # a submodule
            root.rename(folder)


def _folder(ws: Base, personality: str) -> Path:
    if obstacle := ws._store.writer.obstacle():
        raise obstacle
    folder = ws.path / layout.PERSONALITIES / personality
    if folder.is_symlink() or folder.parent.is_symlink():
        raise SoulgitError("bad_path", f"{folder} leads out of the workspace", "replace the link with a real folder")
    return folder


def _vacant(ws: Base, personality: str) -> Path:
    folder = _folder(ws, personality)
    remove_empty_folders(folder, folder.parent)
    if os.path.lexists(folder):
        raise SoulgitError("personality_exists", f"{folder} is already there", "move it away, or choose another id")
    return folder


def _backup(ws: Base, personality: str, before: str) -> Path:
    return ws._store.local / "deleted" / f"{personality}-{before[:12]}"


def _before_deletion(ws: Base, personality: str) -> str:
    """The last commit that held a soul which was then deleted. One that was renamed lives on, and does not count."""
    git, path = ws._store.git, layout.path_of(personality)
    tip = ws._store.tip()
    commit = git.commit(tip)
    while commit.parents and ws._store.history.latest(personality, tip):
        parent = git.commit(commit.parents[0])
        removed = git.blob_id(parent.tree, path) and not git.blob_id(commit.tree, path)
        if removed and ws._store.trailers(commit.id).renamed_from != personality:
            return parent.id
        commit = parent
    hint = "`git log --diff-filter=D -- personalities` lists the deletions"
    raise SoulgitError("no_personality", f"no personality {personality!r} has been deleted", hint)


def _tracked(ws: Base, commit: str, personality: str) -> dict[str, Entry]:
    return ws._store.git.entries(commit, f"{layout.PERSONALITIES}/{personality}")


def _under(personality: str, entries: dict[str, Entry]) -> dict[str, Entry]:
    return {layout.path_of(personality, name): entry for name, entry in entries.items()}


def _paths(ws: Base, commit: str, personality: str) -> list[str]:
    """Those that are only staged too, or the next commit would bring the folder back."""
    git, folder = ws._store.git, layout.path_of(personality, "")
    staged = [path for path in git.staged(git.git_dir / "index") if path.startswith(folder)]
    return [*_under(personality, _tracked(ws, commit, personality)), *staged]
