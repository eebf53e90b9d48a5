"""Where a proposal stands against today's soul, and how a new one is opened."""

import re
from collections.abc import Mapping
from dataclasses import replace
from itertools import takewhile
from types import MappingProxyType
from typing import NamedTuple

from soulgit.errors import SoulgitError
from soulgit.judge.summary import gist
from soulgit.machine.details import load_final_cause, save_attempt, save_details
from soulgit.machine.state import Machine
from soulgit.policy.cause import Attempt, Cause, Details
from soulgit.results import Event, Proposal, Result
from soulgit.soul.credentials import find_credentials, mask
from soulgit.soul.document import Soul
from soulgit.soul.merge import changed_sections, merge
from soulgit.soul.schema import MAX_REASON_LENGTH
from soulgit.soul.stamps import rfc3339, stamped_like
from soulgit.store import layout, proposals
from soulgit.store.contents import MAX_FILE_BYTES, Content, Contents, content_at, data_of
from soulgit.store.merges import landed_proposal
from soulgit.store.numbering import Node
from soulgit.store.patterns import Policy
from soulgit.store.proposals import Branch
from soulgit.store.repository import Store
from soulgit.store.trailers import Trailers, one_line
from soulgit.workspace.core.approved import Approved, approved, describe_errors, refusal, timestamp
from soulgit.workspace.core.context import Context
from soulgit.workspace.core.digests import digest_of
from soulgit.workspace.core.duplicates import Edits, same_change
from soulgit.workspace.core.rejections import Rejections
from soulgit.workspace.core.summaries import credential_in

MAX_PENDING = 50
_RECENT_VERSIONS = 200
RESTORE_PURPOSE = "restore-purpose"
"""The slug of the proposal that takes a purpose back to the genesis."""


class FileMerge(NamedTuple):
    today: Content | None
    merged: Content | None
    """What approving would give. Where it conflicts, it has the proposal's text."""
    conflicts: bool


class Standing(NamedTuple):
    branch: Branch
    proposal: Proposal
    head: Approved | None
    """None if its personality is gone."""
    merged: Soul | None
    """What approving would give. A rule that conflicts has the proposal's text."""
    landed: Node | None = None
    files: Mapping[str, FileMerge] = MappingProxyType({})
    """The other guarded files that it changes."""

    @property
    def is_open(self) -> bool:
        return self.proposal.state in ("pending", "blocked")


def standing(ctx: Context, branch: Branch) -> Standing:
    store = ctx.store
    old, new = branch.souls(store)
    head = approved(store, branch.personality) if ctx.has(branch.personality) else None
    proposal = _described(ctx, branch, head)
    problems, conflicts, merged, files = [], [], None, {}
    if branch.other_paths:
        touched = ", ".join(branch.other_paths[:5])
        problems.append(f"it touches {touched}, and a proposal may touch only its soul and the other guarded files")
    if head and old and new:
        merged, clashes = merge(old, head.soul, new, prefer_theirs=True)
        files = {name: _merged_file(store, head, branch, name) for name in branch.files}
        node = _landing(store, branch, head, old, new) if proposal.sections else None
        is_there = merged.same_content(head.soul) and all(file.merged == file.today for file in files.values())
        if node or (is_there and not problems and not branch.rejection) or _has_landed_files(store, branch, head):
            proposal = replace(proposal, state="approved", decided_by=node.approved_by if node else None)
            return Standing(branch, proposal, head, merged, node, files)
        conflicts = [*clashes, *(name for name, file in files.items() if file.conflicts)]
        problems += describe_errors(head.errors(merged))
        problems += [f"{name}: {found}" for name, file in files.items() if (found := credential_in(file.merged))]
        if not store.history.blobs.read(store.git.blob_id(branch.commit, branch.path) or "")[1]:
            problems.append("its soul is too large, or in no Unicode encoding")
    else:
        problems.append("it adds or deletes a soul" if head else f"there is no personality {branch.personality!r}")
    proposal = replace(proposal, state="blocked" if problems else "pending", problems=problems, conflicts=conflicts)
    if branch.rejection:
        proposal = as_rejected(proposal, branch)
    return Standing(branch, proposal, head, merged, None, files)


def as_rejected(proposal: Proposal, branch: Branch) -> Proposal:
    assert branch.rejection
    who, why = branch.rejection.rejected_by or None, branch.rejection.reason or None
    return replace(
        proposal, state="rejected", decided_by=who, rejected_by=who or "someone", rejection_reason=why, repeats=[]
    )


def _described(ctx: Context, branch: Branch, head: Approved | None) -> Proposal:
    sections = list(changed_sections(*branch.souls(ctx.store)))
    digest = digest_of(ctx.store, head.policy if head else Policy(), branch)
    # Release 0.1 gave an edit that it captured no cause, and git names whoever ran the sync as its author.
    is_captured = branch.trailers.source == "external" and branch.trailers.branch
    rejection = branch.rejection
    return Proposal(
        id=branch.id,
        branch=None if branch.ref.startswith(layout.BLOCKED_REFS) else branch.name,
        personality=branch.personality,
        state="pending",
        source=branch.trailers.source,
        reason=mask(branch.trailers.reason),
        sections=sections,
        time=timestamp(branch.time),
        evidence=branch.trailers.evidence or None,
        rejection_reason=(rejection.reason or None) if rejection else None,
        path=digest.path,
        paths=[*([layout.SOUL] if sections else []), *branch.files],
        cause=cause_of(ctx.machine, branch),
        summary=digest.summary,
        author=None if is_captured and not branch.trailers.cause else mask(ctx.store.git.author(branch.commit)),
        flag=digest.flag,
        gravity=digest.gravity,
        rejected_by=(rejection.rejected_by or "someone") if rejection else None,
    )


def cause_of(machine: Machine, branch: Branch) -> Cause | None:
    """This machine may have learnt more since the proposal was written."""
    stated = branch.trailers.stated_cause()
    if stated is None or stated.kind not in ("unknown", "outside"):
        return stated
    return load_final_cause(machine, branch.id) or stated


def with_repeats(ctx: Context, entry: Standing) -> Proposal:
    """The proposal, with the rejections that it repeats."""
    rejections = Rejections(ctx, entry.branch.personality)
    if not (entry.is_open and entry.head and rejections):
        return entry.proposal
    digest = digest_of(ctx.store, entry.head.policy, entry.branch)
    return replace(entry.proposal, repeats=rejections.repeated_by(entry.branch.id, digest))


def _merged_file(store: Store, head: Approved, branch: Branch, name: str) -> FileMerge:
    today = content_at(store.git, head.commit, layout.path_of(head.personality, name))
    old, new = branch.contents(store, name)
    return FileMerge(today, *merge_contents(name, old, today, new))


def merge_contents(
    name: str, base: Content | None, ours: Content | None, theirs: Content | None
) -> tuple[Content | None, bool]:
    """The change from `base` to `theirs` on top of `ours`, and whether it conflicts. If so, their text is taken."""
    if ours in (base, theirs) or theirs == base:
        return ours if theirs == base else theirs, False
    from soulgit.judge.combining import merge_files

    data, conflicts = merge_files(name, data_of(base), data_of(ours), data_of(theirs), prefer_theirs=True)
    was, mine, yours = (bool(content and content.executable) for content in (base, ours, theirs))
    return None if data is None else Content(data, mine if yours == was else yours), conflicts


def _has_landed_files(store: Store, branch: Branch, head: Approved) -> bool:
    """Whether a later version of one of its files is this proposal, however much that file has changed since."""
    if not branch.files:
        return False
    start = store.files.place(head.commit, branch.base)
    versions = store.files.versions(head.personality, head.commit, branch.files[0])
    later = takewhile(lambda version: version.place > start, versions)
    return any(landed_proposal(store.git, version.commit) == branch.id for version in later)


def find_standing(ctx: Context, name: str) -> Standing | None:
    """By id, by a unique prefix of one, or by branch name."""
    found = proposals.read_all(ctx.store, proposals.named(proposals.refs(ctx.store), name), ctx.chosen)
    if len(found) > 1:
        cause = f"{name!r} matches {len(found)} proposals: {', '.join(branch.id for branch in found)}"
        raise SoulgitError("ambiguous_id", cause, "give more of the id")
    return standing(ctx, found[0]) if found else None


def find_approval(ctx: Context, name: str) -> tuple[str, Node] | None:
    """The personality and version that a proposal became, once its branch is gone."""
    prefix = name.strip().lower()
    if not re.fullmatch(r"[0-9a-f]{4,12}", prefix):
        return None
    history, tip = ctx.store.history, ctx.store.tip()
    approvals = ((owner, node) for owner in ctx.covered() for node in history.approvals(owner, tip))
    found = {node.proposal: (owner, node) for owner, node in approvals if (node.proposal or "").startswith(prefix)}
    return next(iter(found.values())) if len(found) == 1 else None


def require_standing(ctx: Context, name: str) -> Standing:
    if found := find_standing(ctx, name):
        return found
    if ctx.chosen and (found := find_standing(ctx.using(None), name)):
        cause = f"proposal {found.branch.id} is for {found.branch.personality}, not {ctx.chosen}"
        raise SoulgitError("no_proposal", cause, "leave out `-p`")
    if approval := find_approval(ctx, name):
        personality, node = approval
        cause = f"proposal {node.proposal} is already approved, as {personality} v{node.number}"
        raise SoulgitError("no_proposal", cause, f"to undo that, run `soulgit revert {node.proposal}`")
    hint = "it may have been decided, or amended and so given a new id; see `soulgit proposals --all`"
    raise SoulgitError("no_proposal", f"no open proposal has the id {name!r}", hint)


def checked_reason(reason: str, required: bool = True) -> str:
    if len(reason) > MAX_REASON_LENGTH:
        cause = f"the reason has {len(reason):,} characters, and the limit is {MAX_REASON_LENGTH:,}"
        raise SoulgitError("too_large", cause, "shorten it")
    if found := find_credentials(reason) or find_credentials(one_line(reason)):
        cause = f"the reason holds a credential ({found[0].kind})"
        raise SoulgitError("credential", cause, "take it out and try again; nothing was written to git")
    if required and not one_line(reason):
        raise SoulgitError("no_reason", "the reason is empty", 'say why with `-m "…"`')
    return one_line(reason)


def open_proposal(
    ctx: Context,
    head: Approved,
    soul: Soul,
    trailers: Trailers,
    *,
    files: Contents | None = None,
    base: str | None = None,
    slug: str = "",
    details: Details | None = None,
    tell: bool = True,
) -> Result:
    """Propose `soul` and the other `files`, which were made from the texts at `base` (by default, from `head`).

    Without `tell`, no notification is sent, because the creator knows of it already.
    """
    store = ctx.store
    trailers = trailers._replace(reason=checked_reason(trailers.reason), personality=(head.personality,))
    base = base or head.commit
    blob = store.git.blob_id(base, head.path)
    if not blob:
        base = head.node.commit if not store.git.blob_id(head.commit, head.path) else head.commit
    old = store.history.blobs.soul(blob) if blob else head.soul
    soul = stamped_like(Soul.parse(soul.to_bytes()), old)
    merged = merge(old, head.soul, soul, prefer_theirs=True).soul
    errors = head.errors(merged)
    if secrets := [error for error in head.errors(soul) if error.rule == "credential"]:
        raise refusal(secrets)
    files = checked_files(ctx, head, files or {})
    if merged.same_content(head.soul) and not files:
        return Result("unchanged")

    edits = {name: (content_at(store.git, base, layout.path_of(head.personality, name)), files[name]) for name in files}
    refs = proposals.refs(store)
    # What is left of a proposal is always a part of that proposal, which is about to be removed.
    part_of = trailers.source == "external" and not trailers.follows
    if earlier := earlier_proposal(ctx, head.personality, old, soul, edits, part_of, refs):
        if details and (stated := trailers.stated_cause()):
            save_attempt(ctx.machine, earlier.id, Attempt(stated, details))
        return Result("duplicate", proposal=earlier)
    if trailers.source != "external" and ctx.role == "agent":
        _require_room(ctx, head, refs)
    _remove_merged(ctx, head, refs, but=trailers.follows)

    branch = proposals.create(store, base, old, soul, trailers, ctx.now(), slug, blocked=bool(errors), files=files)
    if details:
        save_details(ctx.machine, branch.commit, details)
    proposal = with_repeats(ctx, standing(ctx, branch))
    if tell:
        ctx.emit(proposal_event(ctx, proposal, f"for {proposal.path}"))
    return Result("proposed", proposal=proposal)


def _require_room(ctx: Context, head: Approved, refs: Mapping[str, str]) -> None:
    """Captured edits do not count, or whatever keeps writing to the file would shut the agent out."""
    waiting = {ref: target for ref, target in refs.items() if not ref.startswith(layout.REJECTED_REFS)}
    if len(waiting) < MAX_PENDING:
        return
    asked = {
        ref: target for ref, target in waiting.items() if ctx.store.trailers(target).source not in ("external", "")
    }
    if (
        sum(standing(ctx, branch).is_open for branch in proposals.read_all(ctx.store, asked, head.personality))
        >= MAX_PENDING
    ):
        cause = f"{head.personality} already has {MAX_PENDING} proposals waiting"
        raise SoulgitError("inbox_full", cause, "wait until the creator has reviewed them")


def _remove_merged(ctx: Context, head: Approved, refs: Mapping[str, str], but: str) -> None:
    """History names these, so the branches that plain git left behind hold nothing more. `but` still has a rest."""
    if not refs:
        return
    recent = ctx.store.history.approvals(head.personality, head.commit, after=head.node.number - _RECENT_VERSIONS)
    ids = {node.proposal for node in recent} - {but}
    merged = {ref: target for ref, target in refs.items() if target[: proposals.ID_LENGTH] in ids}
    proposals.remove(ctx.store, *proposals.read_all(ctx.store, merged, head.personality))


def proposal_event(ctx: Context, proposal: Proposal, origin: str) -> Event:
    message = f"{proposal.personality}: new {proposal.state} proposal {proposal.id} {origin}"
    if proposal.repeats:
        message += f"; it repeats a change that was rejected in {proposal.repeats[0]}"
    return Event(
        "proposal",
        proposal.personality,
        rfc3339(ctx.now()),
        message,
        proposal=proposal,
        lines=[message, *gist(proposal.summary)],
        path=proposal.path,
        cause=proposal.cause,
        summary=proposal.summary,
    )


def checked_files(ctx: Context, head: Approved, files: Contents) -> Contents:
    """Those that differ from their approved text. Any that git must not hold is refused."""
    changed = {}
    for name, content in files.items():
        if content == content_at(ctx.store.git, head.commit, layout.path_of(head.personality, name)):
            continue
        if fault := storage_fault(content):
            raise SoulgitError(fault.code, f"{name}: {fault.message}", fault.hint)
        changed[name] = content
    return changed


def storage_fault(content: Content | None) -> SoulgitError | None:
    """Why a file beside the soul cannot enter git."""
    if content and len(content.data) > MAX_FILE_BYTES:
        return SoulgitError("too_large", f"it is larger than {MAX_FILE_BYTES // 2**20} MiB", "shorten or split it")
    if found := credential_in(content):
        return SoulgitError("credential", found, "take it out and try again; nothing was written to git")
    return None


def earlier_proposal(
    ctx: Context,
    personality: str,
    old: Soul,
    new: Soul,
    files: Mapping[str, tuple[Content | None, Content | None]] | None = None,
    part_of: bool = False,
    refs: Mapping[str, str] | None = None,
) -> Proposal | None:
    """The waiting or rejected proposal that makes this same change, or with `part_of` also changes further files."""
    edits = Edits(old, new, files or {}, ctx.now().timestamp())
    for branch in same_change(
        ctx.store, personality, edits, proposals.refs(ctx.store) if refs is None else refs, part_of
    ):
        earlier = standing(ctx, branch)
        if earlier.proposal.state != "approved":
            return with_repeats(ctx, earlier)
    return None


def _landing(store: Store, branch: Branch, head: Approved, old: Soul, new: Soul) -> Node | None:
    """The version that brought a proposal in. Being an ancestor proves nothing, and a squash is none."""
    history = store.history
    start = history.at(layout.owner_of(branch.path) or head.personality, branch.base)
    sections = set(changed_sections(old, new))

    def holds(node: Node | None) -> bool:
        soul = history.blobs.soul(node.blob) if node else old
        return merge(old, soul, new, prefer_theirs=True).soul.same_content(soul)

    for node in history.approvals(head.personality, head.commit, after=start.number if start else 0):
        if node.proposal == branch.id:
            return node
        unnamed = node.is_proposal or not node.proposal
        if unnamed and sections <= set(node.sections) and holds(node) and not holds(history.previous(node)):
            return node
    return None
