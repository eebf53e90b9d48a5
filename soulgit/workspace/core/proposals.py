"""Where a proposal stands against today's soul, and how a new one is opened."""

import re
from dataclasses import replace
from typing import NamedTuple

from soulgit.errors import SoulgitError
from soulgit.results import Event, Proposal, Result
from soulgit.soul.credentials import find_credentials, mask
from soulgit.soul.document import Soul
from soulgit.soul.merge import changed_sections, merge
from soulgit.soul.schema import MAX_REASON_LENGTH
from soulgit.soul.stamps import authored_lines, reflection_lines, rfc3339, stamped_like
from soulgit.store import layout, proposals
from soulgit.store.numbering import Node
from soulgit.store.proposals import Branch
from soulgit.store.repository import Store
from soulgit.store.trailers import Trailers, one_line
from soulgit.workspace.core.approved import Approved, approved, describe_errors, refusal, timestamp
from soulgit.workspace.core.context import Context

MAX_PENDING = 50
RESTORE_PURPOSE = "restore-purpose"
"""The slug of the proposal that takes a purpose back to the genesis."""


class Standing(NamedTuple):
    branch: Branch
    proposal: Proposal
    head: Approved | None
    """None if its personality is gone."""
    merged: Soul | None
    """What approving would give. Conflicting sections hold the proposal's text."""
    landed: Node | None = None

    @property
    def is_open(self) -> bool:
        return self.proposal.state in ("pending", "blocked")


def standings(ctx: Context, personality: str | None = None, rejected: bool = False) -> list[Standing]:
    return [standing(ctx, branch) for branch in proposals.branches(ctx.store, personality, rejected)]


def standing(ctx: Context, branch: Branch) -> Standing:
    store = ctx.store
    old, new = branch.souls(store)
    proposal = Proposal(
        id=branch.id,
        branch=None if branch.ref.startswith(layout.BLOCKED_REFS) else branch.name,
        personality=branch.personality,
        state="pending",
        source=branch.trailers.source,
        reason=mask(branch.trailers.reason),
        sections=list(changed_sections(old, new)),
        time=timestamp(branch.time),
        evidence=branch.trailers.evidence or None,
    )
    head = approved(store, branch.personality) if ctx.has(branch.personality) else None
    problems, conflicts, merged = [], [], None
    if branch.other_paths:
        problems.append(f"it touches {', '.join(branch.other_paths[:5])}, and a proposal may touch only its soul")
    if head and old and new:
        merged, clashes = merge(old, head.soul, new, prefer_theirs=True)
        node = _landing(store, branch, head, old, new)
        if node or (merged.same_content(head.soul) and not problems and not branch.rejection):
            proposal = replace(proposal, state="approved", decided_by=node.approved_by if node else None)
            return Standing(branch, proposal, head, merged, node)
        conflicts = list(clashes)
        problems += describe_errors(head.errors(merged))
        if not store.history.blobs.read(store.git.blob_id(branch.commit, branch.path) or "")[1]:
            problems.append("its soul is too large, or in no Unicode encoding")
    else:
        problems.append("it adds or deletes a soul" if head else f"there is no personality {branch.personality!r}")
    proposal = replace(proposal, state="blocked" if problems else "pending", problems=problems, conflicts=conflicts)
    if rejection := branch.rejection:
        who, why = rejection.rejected_by or None, rejection.reason or None
        proposal = replace(proposal, state="rejected", decided_by=who, rejection_reason=why)
    return Standing(branch, proposal, head, merged)


def find_standing(ctx: Context, name: str) -> Standing | None:
    """By id, by a unique prefix of one, or by branch name."""
    prefix = name.strip().lower()
    found = [
        branch
        for branch in proposals.branches(ctx.store, ctx.chosen)
        if (prefix and branch.commit.startswith(prefix)) or (branch.name == name and not branch.rejection)
    ]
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
    ctx: Context, head: Approved, soul: Soul, trailers: Trailers, *, base: str | None = None, slug: str = ""
) -> Result:
    """Propose `soul`, which was made from the text at `base` (by default, from `head`)."""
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
    if merged.same_content(head.soul):
        return Result("unchanged")

    if earlier := earlier_proposal(ctx, head.personality, old, soul):
        return Result("duplicate", proposal=earlier)
    others = standings(ctx, head.personality)
    for entry in others:
        # History names this one, so the branch that plain git left behind holds nothing more.
        if entry.landed and entry.landed.proposal == entry.branch.id:
            proposals.remove(store, entry.branch)
    limited = ctx.role == "agent" and trailers.source != "external"
    if limited and sum(entry.is_open for entry in others) >= MAX_PENDING:
        cause = f"{head.personality} already has {MAX_PENDING} proposals waiting"
        raise SoulgitError("inbox_full", cause, "wait until the creator has reviewed them")

    branch = proposals.create(store, base, old, soul, trailers, ctx.now(), slug, blocked=bool(errors))
    proposal = standing(ctx, branch).proposal
    message = f"{head.personality}: new {proposal.state} proposal {proposal.id} ({proposal.source})"
    ctx.emit(Event("proposal", head.personality, rfc3339(ctx.now()), message, proposal=proposal))
    return Result("proposed", proposal=proposal)


def earlier_proposal(ctx: Context, personality: str, old: Soul, new: Soul) -> Proposal | None:
    """The waiting or rejected proposal that makes this same change."""
    change = _fingerprint(old, new)
    for branch in proposals.branches(ctx.store, personality):
        before, after = branch.souls(ctx.store)
        if before and after and not branch.other_paths and _fingerprint(before, after) == change:
            earlier = standing(ctx, branch).proposal
            if earlier.state != "approved":
                return earlier
    return None


def _fingerprint(old: Soul, new: Soul) -> object:
    """Equal for two proposals that make the same change, wherever each started and whatever reflection did since."""
    before, after = _entries(old), _entries(new)
    if before == after:
        # Only order, spacing, line ends or reflection lines differ.
        same_lines = reflection_lines(old) == reflection_lines(new)
        return new.form, authored_lines(new), [] if same_lines else reflection_lines(new)
    return before - after, after - before


def _entries(soul: Soul) -> set[tuple[str, str]]:
    entries = {("", line) for line in soul.unstamped_frontmatter.split("\n")}
    for section in soul.sections:
        texts = [part.text for part in section.parts if part.kind != "reflection"]
        if texts or not section.parts:
            entries.update((section.key, text) for text in (section.head.strip(), *texts))
    return entries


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
