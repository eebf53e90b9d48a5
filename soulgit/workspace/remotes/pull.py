"""Taking in a remote's history: verify it, hold what needs a person, then update the files."""

import hashlib
import json
from pathlib import Path
from typing import NamedTuple

from soulgit.audit.checkpoints import stale_files
from soulgit.audit.commits import owner
from soulgit.audit.kept import Edit, Surroundings, may_stay
from soulgit.audit.replay import audit
from soulgit.audit.upkeep import is_upkeep, wording
from soulgit.errors import SoulgitError
from soulgit.judge.compare import compare
from soulgit.results import Proposal
from soulgit.soul.document import Soul
from soulgit.store import layout
from soulgit.store.contents import config_at, content_at, guarded
from soulgit.store.graph import contains
from soulgit.store.patterns import Policy, Tier
from soulgit.store.repository import named_branch
from soulgit.workspace.core.approved import masked
from soulgit.workspace.core.backlog import backlog, marked
from soulgit.workspace.core.context import Context, require_creator
from soulgit.workspace.core.proposals import proposal_event
from soulgit.workspace.core.summaries import file_changes
from soulgit.workspace.core.transaction import Transaction, transaction
from soulgit.workspace.guard.enforcing import release_held, sync_personality
from soulgit.workspace.guard.policy import link_places
from soulgit.workspace.guard.renames import carry, orphans
from soulgit.workspace.guard.run import Sync
from soulgit.workspace.remotes.inboxes import dispute_event, disputed, receive
from soulgit.workspace.remotes.join import join
from soulgit.workspace.remotes.remote import Remote
from soulgit.workspace.remotes.results import Held, PullResult


class _Incoming(NamedTuple):
    old: Soul | None
    new: Soul | None
    renamed_from: str | None
    file: Edit | None = None
    """In place of `old` and `new`, for a file beside a soul."""
    tier: Tier = "review"


def pull(ctx: Context, confirm: str | None, interactive: bool) -> PullResult:
    if confirm is not None:
        require_creator(ctx.role, "confirm a pull")
    remote = Remote.usual(ctx.store, interactive)
    with remote.fetched() as theirs:
        if theirs is None:
            cause = f"{remote.name} has no branch {ctx.store.branch}"
            raise SoulgitError("no_branch", cause, "send this one with `soulgit push`")
        return _take(ctx, remote, theirs, confirm)


@transaction
def _take(tx: Transaction, remote: Remote, theirs: str, confirm: str | None) -> PullResult:
    ctx = tx.context
    git, ours = ctx.store.git, ctx.store.tip()
    base = git.merge_base(ours, theirs)
    if base is None:
        cause = f"{remote.name} holds another history, with no commit in common"
        raise SoulgitError("unrelated", cause, "check `git remote -v`; if it was rewritten on purpose, clone it afresh")
    remote.require_continuous(theirs, ours)
    waiting, notes, updated = _waiting(ctx), list[str](), list[str]()
    known_disputes = disputed(ctx)
    if not contains(git, ours, theirs):
        tip = theirs if base == ours else join(ctx, remote.name, base, ours, theirs)
        renamed = _verified(ctx, remote, ours, tip, notes)
        if unsigned := _unsigned(ctx, remote, ours, tip, renamed):
            token = _token(unsigned)
            if (confirm or "").strip().lower() != token:
                held = [_shown(path, change) for path, change in unsigned.items()]
                notes += [f"{confirm} does not name these changes; they may have changed since"] if confirm else []
                return PullResult("held", remote.name, held=held, confirm=token, notes=notes)
        updated = advance(tx, ours, tip, renamed, notes)
    receive(ctx, remote)
    remote.remember(tip=theirs)

    now = _waiting(ctx)
    arrived = [proposal for id, proposal in now.items() if id not in waiting]
    decided = [proposal for id, proposal in waiting.items() if id not in now]
    for proposal in arrived:
        ctx.emit(proposal_event(ctx, proposal, f"from {remote.name}"))
    for personality in filter(ctx.has, {proposal.personality for proposal in decided}):
        release_held(tx, personality)
    for id, row in disputed(ctx).items():
        if id not in known_disputes:
            event = dispute_event(ctx, row)
            ctx.emit(event)
            notes.append(event.message)
    ids = [proposal.id for proposal in decided]
    if base == theirs:
        return PullResult(
            "pulled" if arrived or ids or notes else "current", remote.name, [], arrived, ids, notes=notes
        )
    return PullResult("pulled" if base == ours else "merged", remote.name, updated, arrived, ids, notes=notes)


def _waiting(ctx: Context) -> dict[str, Proposal]:
    return {proposal.id: proposal for proposal in marked(ctx, [row for row in backlog(ctx) if row.is_open])}


def _verified(ctx: Context, remote: Remote, ours: str, tip: str, notes: list[str]) -> dict[str, str]:
    """The personalities that were renamed. An error that was corrected passes, or nobody could ever pull again."""
    store = ctx.store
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


def _unsigned(ctx: Context, remote: Remote, ours: str, tip: str, renamed: dict[str, str]) -> dict[str, _Incoming]:
    """The rule changes that would reach an agent on this machine on nobody's proof. With signers set: any soul's."""
    store, machine = ctx.store, ctx.machine
    signers, linked = machine.setting("signers"), machine.linked()
    if machine.setting("trusted-remote") in (remote.name, remote.url) or not (signers or linked):
        return {}
    paths = store.git.changed_paths(ours, tip)
    beside = _unsigned_files(ctx, ours, tip, paths, renamed)
    if signers:
        stale = stale_files(store, Path(signers), machine.setting("signers-since"), tip)
        paths = [path for path in paths if path in stale]
    sources, blobs = {new: old for old, new in renamed.items()}, store.history.blobs
    changes, moved = {}, set()
    for path in paths:
        source = sources.get(owner(path) or "")
        if path != layout.CONFIG and not owner(path):
            continue
        if signers or path == layout.CONFIG or owner(path) in linked or source in linked:
            earlier = layout.path_of(source, path.rpartition("/")[2]) if source else path
            old, new = store.git.blob_id(ours, earlier), store.git.blob_id(tip, path)
            pair = blobs.soul(old) if old else None, blobs.soul(new) if new else None
            if source and not store.git.blob_id(tip, earlier):
                moved.add(earlier)
            if not ((is_upkeep(*pair) and not source) if layout.owner_of(path) else old == new):
                changes[path] = _Incoming(*pair, source)
    return {path: change for path, change in changes.items() if path not in moved} | beside


def _unsigned_files(
    ctx: Context, ours: str, tip: str, paths: list[str], renamed: dict[str, str]
) -> dict[str, _Incoming]:
    """The same for the other guarded files. Whatever a commit claims, only plain facts in a record pass unasked."""
    store, machine, git = ctx.store, ctx.machine, ctx.store.git
    config, signers = config_at(git, tip), machine.setting("signers")
    stale = stale_files(store, Path(signers), machine.setting("signers-since"), tip) if signers else {}
    sources, changes = {new: old for old, new in renamed.items()}, {}
    for path in paths:
        file = guarded(config, path)
        if file is None:
            continue
        name = sources.get(file.personality, file.personality)
        edit = Edit(file.name, content_at(git, ours, layout.path_of(name, file.name)), content_at(git, tip, path))
        if edit.before == edit.after or not (signers or machine.link(name)):
            continue
        if file.tier == "review":
            needs_a_person = not signers or path in stale
        else:
            kept = may_stay(edit, "stranger", config.policy(file.personality), Surroundings({}, {}))
            needs_a_person = kept != edit.after
        if needs_a_person:
            changes[path] = _Incoming(None, None, None, edit, file.tier)
    return changes


def _shown(path: str, change: _Incoming) -> Held:
    if file := change.file:
        return Held(path, file_changes(Policy(((file.name, change.tier),)), {file.name: (file.before, file.after)}))
    return Held(path, compare(masked(change.old or Soul("")), masked(change.new or Soul(""))), change.renamed_from)


def _token(changes: dict[str, _Incoming]) -> str:
    """It names the change itself, so a reflection that arrives meanwhile does not spoil it and a new rule does."""
    texts = {
        path: repr(change.file) if change.file else [wording(change.old), wording(change.new), change.renamed_from]
        for path, change in changes.items()
    }
    return hashlib.sha256(json.dumps(texts).encode()).hexdigest()[:16]


def advance(tx: Transaction, ours: str, tip: str, renamed: dict[str, str], notes: list[str]) -> list[str]:
    """Keep each unrecorded edit as a proposal, move the branch, and bring the live files along."""
    ctx = tx.context
    store = ctx.store
    paths, config = store.git.changed_paths(ours, tip), config_at(store.git, tip)
    names = list(
        dict.fromkeys(layout.split(path)[0] for path in paths if layout.owner_of(path) or guarded(config, path))
    )
    notes += tx.advance(ours, tip)
    for old, new in renamed.items():
        if not ctx.has(old) or (ctx.machine.link(old) and not ctx.machine.link(new)):
            notes += filter(None, [carry(ctx, old, new, ours)])

    for name in ctx.machine.linked() if layout.CONFIG in paths else ():
        link_places(ctx, name, config.policy(name))
    run = Sync()
    for name in filter(ctx.has, names):
        sync_personality(tx, name, run)
    for name in (name for name in orphans(ctx) if name in names and name not in renamed):
        notes.append(f"{name} was deleted, and is still linked here; `soulgit unlink -p {name}` ends that")
    notes += run.result.notes + run.result.problems
    return [name for name in names if ctx.has(name)]
