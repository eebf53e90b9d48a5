"""Taking in a remote's history: verify it, hold what needs a person, then update the files."""

import hashlib
import json
from pathlib import Path
from typing import NamedTuple

from soulgit.audit.checkpoints import stale_files
from soulgit.audit.commits import owner
from soulgit.audit.replay import audit
from soulgit.audit.upkeep import is_upkeep, wording
from soulgit.errors import SoulgitError
from soulgit.judge.compare import compare
from soulgit.results import Event, Proposal
from soulgit.soul.document import Soul
from soulgit.soul.stamps import rfc3339
from soulgit.store import layout
from soulgit.store.graph import contains
from soulgit.workspace.core import live
from soulgit.workspace.core.approved import approved, masked
from soulgit.workspace.core.context import Base, require_creator, writes
from soulgit.workspace.core.proposals import standings
from soulgit.workspace.core.trust import in_force
from soulgit.workspace.guard.renames import carry
from soulgit.workspace.guard.sync import SyncResult, orphans, release_held, sync_one
from soulgit.workspace.remotes.inboxes import receive
from soulgit.workspace.remotes.join import join
from soulgit.workspace.remotes.remote import Remote, named_branch
from soulgit.workspace.remotes.results import Held, PullResult


class _Incoming(NamedTuple):
    old: Soul | None
    new: Soul | None
    renamed_from: str | None


def pull(ws: Base, confirm: str | None, interactive: bool) -> PullResult:
    if confirm is not None:
        require_creator(ws._role, "confirm a pull")
    remote = Remote.usual(ws._store, interactive)
    with remote.fetched() as theirs:
        if theirs is None:
            cause = f"{remote.name} has no branch {ws._store.branch}"
            raise SoulgitError("no_branch", cause, "send this one with `soulgit push`")
        return _take(ws, remote, theirs, confirm)


@writes
def _take(ws: Base, remote: Remote, theirs: str, confirm: str | None) -> PullResult:
    git, ours = ws._store.git, ws._store.tip()
    base = git.merge_base(ours, theirs)
    if base is None:
        cause = f"{remote.name} holds another history, with no commit in common"
        raise SoulgitError("unrelated", cause, "check `git remote -v`; if it was rewritten on purpose, clone it afresh")
    remote.require_continuous(theirs, ours)
    waiting, notes, updated = _waiting(ws), list[str](), list[str]()
    if not contains(git, ours, theirs):
        tip = theirs if base == ours else join(ws, remote.name, base, ours, theirs)
        renamed = _verified(ws, remote, ours, tip, notes)
        if unsigned := _unsigned(ws, remote, ours, tip, renamed):
            token = _token(unsigned)
            if (confirm or "").strip().lower() != token:
                held = [_shown(path, *change) for path, change in unsigned.items()]
                notes += [f"{confirm} does not name these changes; they may have changed since"] if confirm else []
                return PullResult("held", remote.name, held=held, confirm=token, notes=notes)
        updated = advance(ws, ours, tip, renamed, notes)
    receive(ws, remote)
    remote.remember(tip=theirs)

    now = _waiting(ws)
    arrived = [proposal for id, proposal in now.items() if id not in waiting]
    decided = [proposal for id, proposal in waiting.items() if id not in now]
    for proposal in arrived:
        message = f"{proposal.personality}: new {proposal.state} proposal {proposal.id} from {remote.name}"
        ws._emit(Event("proposal", proposal.personality, rfc3339(ws._clock()), message, proposal=proposal))
    for proposal in decided:
        if ws._has(proposal.personality):
            release_held(ws, proposal.personality, proposal.id)
    ids = [proposal.id for proposal in decided]
    if base == theirs:
        return PullResult("pulled" if arrived or ids else "current", remote.name, [], arrived, ids)
    return PullResult("pulled" if base == ours else "merged", remote.name, updated, arrived, ids, notes=notes)


def _waiting(ws: Base) -> dict[str, Proposal]:
    return {entry.proposal.id: entry.proposal for entry in standings(ws) if entry.is_open}


def _verified(ws: Base, remote: Remote, ours: str, tip: str, notes: list[str]) -> dict[str, str]:
    """The personalities that were renamed. An error that was corrected passes, or nobody could ever pull again."""
    store = ws._store
    faults, renamed = audit(store.git, tip, ours, store.history.progress)
    causes = [str(fault) for fault in faults if fault.stands]
    if not causes and named_branch(store.git, tip) != store.branch:
        causes.append(f"its {layout.CONFIG} names another approved branch")
    if causes:
        cause = f"what {remote.name} has does not verify, so nothing was pulled: {'; '.join(causes[:3])}"
        hint = f"correct it where it was made, or here after `git merge {remote.name}/{store.branch}`"
        raise SoulgitError("unverified", cause, hint)
    notes += [f"{fault} (corrected since)" for fault in faults if fault.corrected]
    return renamed


def _unsigned(ws: Base, remote: Remote, ours: str, tip: str, renamed: dict[str, str]) -> dict[str, _Incoming]:
    """The rule changes that would reach an agent on this machine on nobody's proof. With signers set: any soul's."""
    store, machine = ws._store, ws._machine
    signers, linked = machine.setting("signers"), machine.linked()
    if machine.setting("trusted-remote") in (remote.name, remote.url) or not (signers or linked):
        return {}
    paths = store.git.changed_paths(ours, tip)
    if signers:
        stale = stale_files(store, Path(signers), machine.setting("signers-since"), tip)
        paths = [path for path in paths if path in stale]
    sources, blobs = {new: old for old, new in renamed.items()}, store.history.blobs
    changes, moved = {}, set()
    for path in paths:
        source = sources.get(owner(path) or "")
        if signers or path == layout.CONFIG or owner(path) in linked or source in linked:
            earlier = layout.path_of(source, path.rpartition("/")[2]) if source else path
            old, new = store.git.blob_id(ours, earlier), store.git.blob_id(tip, path)
            pair = blobs.soul(old) if old else None, blobs.soul(new) if new else None
            if source and not store.git.blob_id(tip, earlier):
                moved.add(earlier)
            if not ((is_upkeep(*pair) and not source) if layout.owner_of(path) else old == new):
                changes[path] = _Incoming(*pair, source)
    return {path: change for path, change in changes.items() if path not in moved}


def _shown(path: str, old: Soul | None, new: Soul | None, renamed_from: str | None) -> Held:
    return Held(path, compare(masked(old or Soul("")), masked(new or Soul(""))), renamed_from)


def _token(changes: dict[str, _Incoming]) -> str:
    """It names the change itself, so a reflection that arrives meanwhile does not spoil it and a new rule does."""
    texts = {path: [wording(old), wording(new), source] for path, (old, new, source) in changes.items()}
    return hashlib.sha256(json.dumps(texts).encode()).hexdigest()[:16]


def advance(ws: Base, ours: str, tip: str, renamed: dict[str, str], notes: list[str]) -> list[str]:
    """Keep each unrecorded edit as a proposal, move the branch, and bring the live files along."""
    store = ws._store
    if obstacle := store.writer.obstacle():
        raise obstacle
    paths = store.git.changed_paths(ours, tip)
    names = [name for path in paths if (name := layout.owner_of(path))]
    seen, keep = {}, []
    for name in filter(ws._has, names):
        head = approved(store, name)
        before = in_force(ws, name) or head
        tree, *linked = live.copies(ws, head, before)
        for copy in linked:
            if copy.state == "approved":
                live.confirm(ws, before, copy)
        kept = live.capture(ws, head, tree) if tree.state == "edited" else None
        notes += [kept.note] if kept else []
        keep += [head.path] if kept and kept.leave else []
        seen[head.path] = store.writer.read_work_tree(head.path) if tree.data is None else tree.data
    store.writer.fast_forward(ours, tip, seen, keep)
    for old, new in renamed.items():
        if not ws._has(old) or (ws._machine.link(old) and not ws._machine.link(new)):
            notes += filter(None, [carry(ws, old, new, ours)])

    result = SyncResult()
    for name in filter(ws._has, names):
        try:
            sync_one(ws, name, result, ws._machine.last_check())
        except SoulgitError as error:
            result.problems.append(f"{name}: {error.message}; {error.hint}")
    for name in (name for name in orphans(ws) if name in names and name not in renamed):
        notes.append(f"{name} was deleted, and is still linked here; `soulgit unlink -p {name}` ends that")
    notes += result.notes + result.problems
    return [name for name in names if ws._has(name)]
