"""Keeping two inboxes in step.

A proposal is known by its commit, never by its branch name, which two machines may both have picked. Each machine
remembers which proposals it has shared with a remote. One of those that is now missing on one side was decided there.
"""

from collections.abc import Mapping
from dataclasses import replace

from soulgit.judge.summary import gist
from soulgit.results import Event
from soulgit.soul.stamps import rfc3339
from soulgit.store import layout
from soulgit.store.graph import contains
from soulgit.store.proposals import ID_LENGTH
from soulgit.workspace.core.backlog import Row, rows_of
from soulgit.workspace.core.context import Context
from soulgit.workspace.core.rejections import told
from soulgit.workspace.remotes.remote import Remote

_SPACES = (layout.PROPOSAL_REFS, layout.BLOCKED_REFS, layout.REJECTED_REFS)


def receive(ctx: Context, remote: Remote) -> None:
    """The caller holds the lock, and has taken in the remote's approved branch."""
    store, theirs = ctx.store, remote.proposal_refs()
    ours, shared = store.git.refs(*_SPACES), set(remote.recall("shared") or ())
    there, decided = _keys(theirs), _decided(ctx, ours, theirs)
    for ref, target in list(ours.items()):
        key = _key(ref, target)
        if (key in decided or key in shared - there) and ref not in store.git.checked_out():
            store.writer.set_ref(ref, None, ours.pop(ref))
    known = _keys(ours) | shared | decided
    for ref, target in theirs.items():
        if (key := _key(ref, target)) in known:
            continue
        known.add(key)
        if name := _free_name(ref, target, ours):
            store.writer.set_ref(name, target, None)
            ours[name] = target
        elif ref not in ours:
            # It found no room here, which must not be taken for a decision.
            there.discard(key)
    remote.remember(shared=sorted(there))


def outgoing(ctx: Context, remote: Remote, shared: set[str], approvals: bool) -> tuple[dict[str, str | None], set[str]]:
    """The remote's refs to set or remove, and what is shared after that. `approvals`: the approved branch goes too."""
    git, theirs = ctx.store.git, remote.proposal_refs()
    ours = git.refs(*_SPACES)
    decided = _decided(ctx, ours, theirs)
    gone = decided | (shared - _keys(ours))
    updates: dict[str, str | None] = {}
    for ref, target in theirs.items():
        if _key(ref, target) in gone and approvals:
            updates[ref] = None
    known = _keys(theirs) | shared | decided
    for ref, target in ours.items():
        if (key := _key(ref, target)) in known:
            continue
        known.add(key)
        # A branch that has grown keeps its name, and with it any pull request.
        replaces = ref in updates and (ref.startswith(layout.REJECTED_REFS) or contains(git, target, theirs[ref]))
        if name := ref if replaces else _free_name(ref, target, {**theirs, **updates}):
            updates[name] = target
    there = _keys({ref: target for ref, target in {**theirs, **updates}.items() if target})
    return updates, (shared & (_keys(ours) | there)) | (_keys(ours) & there)


def _decided(ctx: Context, *sides: Mapping[str, str]) -> set[str]:
    """The refs that need no keeping: of an approved proposal, and the branch of a rejected one."""
    git, tip = ctx.store.git, ctx.store.tip()
    rejected = set.intersection(
        *({ref.rpartition("/")[2] for ref in side if ref.startswith(layout.REJECTED_REFS)} for side in sides)
    )
    decided = set()
    for side in sides:
        # A rejection stays on record even if another machine has approved its proposal.
        branches = {ref: target for ref, target in side.items() if not ref.startswith(layout.REJECTED_REFS)}
        states = {row.branch.commit: row.proposal.state for row in rows_of(ctx, branches)}
        for ref, target in branches.items():
            landed = states[target] == "approved" if target in states else contains(git, tip, target)
            if landed or target[:ID_LENGTH] in rejected:
                decided.add(_key(ref, target))
    return decided


def disputed(ctx: Context) -> dict[str, Row]:
    """By id, the proposals that one machine approved and another rejected."""
    rows = rows_of(ctx, ctx.store.git.refs(layout.REJECTED_REFS))
    return {row.branch.id: row for row in rows if row.proposal.state == "approved"}


def dispute_event(ctx: Context, row: Row) -> Event:
    proposal = row.proposal
    approver = f" by {proposal.decided_by.partition(' <')[0]}" if proposal.decided_by else ""
    rejection = told(proposal.rejected_by, proposal.rejection_reason)
    lines = [f"{proposal.personality}: proposal {proposal.id} was approved{approver}, and elsewhere {rejection}"]
    lines += [*gist(proposal.summary), f"the approval stands; undo it with `soulgit revert {proposal.id}`"]
    event = Event("approved", proposal.personality, rfc3339(ctx.now()), "; ".join(lines), proposal=proposal)
    return replace(event, lines=lines, path=proposal.path, summary=proposal.summary)


def _key(ref: str, target: str) -> str:
    """The folder is part of it, because renaming a personality moves its proposals."""
    return f"{'/'.join(ref.split('/')[:-1][:4])} {target}"


def _keys(refs: Mapping[str, str]) -> set[str]:
    return {_key(ref, target) for ref, target in refs.items()}


def _free_name(ref: str, target: str, taken: Mapping[str, object]) -> str | None:
    """A rejection's name is its proposal's id, so it can have no other."""
    names = [ref] if ref.startswith(layout.REJECTED_REFS) else [ref, f"{ref}-{target[:ID_LENGTH]}"]
    for name in names:
        if not any(f"{name}/".startswith(f"{other}/") or other.startswith(f"{name}/") for other in taken):
            return name
    return None
