"""Renaming, deleting and restoring a personality: what each commits, and which files move with it."""

import json
import os
from collections.abc import Mapping
from pathlib import Path

from soulgit.errors import SoulgitError
from soulgit.prompt.sessions import conversations
from soulgit.store import layout
from soulgit.store.files import read_file, remove_empty_folders, replace_file, writing_to
from soulgit.store.trailers import Trailers
from soulgit.workspace import describing, live
from soulgit.workspace.approved import approved, approved_at
from soulgit.workspace.base import Base
from soulgit.workspace.moves import Moves, relocation
from soulgit.workspace.pending import standings
from soulgit.workspace.syncing import SyncResult, sync_one
from soulgit.workspace.trust import trusted
from soulgit.workspace.writing import signer_for

_MANIFEST = "moves.json"


def rename(ws: Base, old: str, new: str) -> None:
    store = ws._store
    source, target = _folder(ws, old), _vacant(ws, new)
    head = approved(store, old)
    base = live.copies(ws, head, trusted(ws, head)[0])[-1].base
    if store.git.blob_id(base, head.path) != store.git.blob_id(head.commit, head.path):
        # Under the new id, a live file that is merely behind would look like an edit that undoes the later versions.
        sync_one(ws, old, SyncResult(), ws._machine.last_check())
    files = {layout.SOUL: head.soul.to_bytes(), **_tracked(ws, head.commit, old)}
    if data := files.get(layout.METADATA):
        files[layout.METADATA] = describing.renamed(data, old, new)
    added = {layout.path_of(new, name): data for name, data in files.items()}
    message = Trailers("human", f"renamed from {old}", (new,), renamed_from=old).message(f"{new}: rename from {old}")
    moves = [(source, target)] if source.exists() else []
    with relocation(ws, old, new, moves):
        _commit(ws, head.commit, _removal(ws, head.commit, old) | added, message, keep=bool(moves))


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
        commit = _commit(ws, head.commit, _removal(ws, head.commit, personality), message, keep=True)
    return commit, backup, waiting, talks


def restore(ws: Base, personality: str) -> None:
    store, tip = ws._store, ws._store.tip()
    before = _before_deletion(ws, personality)
    folder, backup = _vacant(ws, personality), _backup(ws, personality, before)
    # Another clone has no backup, only what git holds.
    has_files = (backup / "files").is_dir()
    moves: Moves = [(backup / "files", folder)] if has_files else []
    if sessions := json.loads(read_file(backup / _MANIFEST) or b"{}").get("sessions"):
        for path in sorted((backup / "sessions").rglob("*")):
            place = sessions / path.relative_to(backup / "sessions")
            if not path.is_dir() and not os.path.lexists(place):
                moves.append((path, place))
    files = {layout.path_of(personality, name): data for name, data in _tracked(ws, before, personality).items()}
    unlock: list[str] = []
    then, since = store.history.at(personality, before), store.history.latest(personality, tip)
    if then and since and then.commit != since.commit:
        # Another soul has had this id meanwhile, and its locks do not bind this one.
        old = approved_at(store, personality, then)
        unlock = approved_at(store, personality, since).broken_locks(old.soul, old.genesis_file)
    trailers = Trailers("human", "restored after its deletion", (personality,), unlock=tuple(unlock))
    with relocation(ws, None, personality, moves):
        _commit(ws, tip, files, trailers.message(f"{personality}: undo the deletion"), keep=has_files)


def _commit(ws: Base, base: str, files: Mapping[str, bytes | None], message: str, keep: bool) -> str:
    return ws._store.writer.commit(
        base, files, message, ws._clock(), keep=set(files) if keep else (), signer=signer_for(ws, None)
    )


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


def _paths(ws: Base, commit: str, folder: str) -> list[str]:
    names = ws._store.git.names(commit, folder)
    return [path for name in names for path in _paths(ws, commit, f"{folder}/{name}") or [f"{folder}/{name}"]]


def _tracked(ws: Base, commit: str, personality: str) -> dict[str, bytes]:
    folder = f"{layout.PERSONALITIES}/{personality}"
    files = {path: ws._store.git.read(commit, path) for path in _paths(ws, commit, folder)}
    return {path.removeprefix(f"{folder}/"): data for path, data in files.items() if data is not None}


def _removal(ws: Base, commit: str, personality: str) -> dict[str, bytes | None]:
    """What is staged but not committed goes from the index too, or the next commit would bring the folder back."""
    git, folder = ws._store.git, f"{layout.PERSONALITIES}/{personality}"
    staged = [path for path in git.staged(git.git_dir / "index") if path.startswith(f"{folder}/")]
    return dict.fromkeys([*_paths(ws, commit, folder), *staged])
