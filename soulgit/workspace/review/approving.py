"""Approving a proposal: all of it, some of its changes, or as the creator has edited it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from soulgit.errors import SoulgitError
from soulgit.judge.summary import gist
from soulgit.machine.details import load_details
from soulgit.machine.quotes import load_quotes, save_quotes
from soulgit.results import Event, Proposal, Result
from soulgit.soul.document import Soul
from soulgit.soul.merge import merge
from soulgit.soul.stamps import rfc3339
from soulgit.store import layout, proposals
from soulgit.store.contents import Contents, content_at
from soulgit.store.trailers import Trailers
from soulgit.workspace.core.approved import Approved, approved, describe_errors, masked, newly_dropped
from soulgit.workspace.core.context import Context, require_creator
from soulgit.workspace.core.conversations import how_to_apply
from soulgit.workspace.core.guarded_file import GuardedFile, soul_files
from soulgit.workspace.core.proposals import Standing, as_rejected, checked_reason, open_proposal, require_standing
from soulgit.workspace.core.rejections import Rejections, told
from soulgit.workspace.core.revisions import reviewed_soul, stale
from soulgit.workspace.core.signing import creator_name
from soulgit.workspace.core.transaction import Transaction, transaction
from soulgit.workspace.core.trust import trusted
from soulgit.workspace.core.versions import record
from soulgit.workspace.review.diff import Diff, diff_souls, review_of
from soulgit.workspace.review.doubts import Rejected
from soulgit.workspace.review.drafts import blocked, edited, mergeable, review_edit
from soulgit.workspace.review.parts import Part, chosen_part, conflict, indexes_of


@dataclass(frozen=True)
class Choice:
    """What of a proposal to approve. By default, all of it."""

    sections: Sequence[str] | None = None
    changes: Sequence[int] | None = None
    paths: Sequence[str] | None = None
    text: bytes | str | None = None
    settle: str | None = None
    reject_rest: str | None = None


class Plan(NamedTuple):
    """An approval that has passed every check."""

    entry: Standing
    head: Approved
    part: Part
    approval: str
    """Empty for the proposal exactly as it is."""
    leaves_a_conflict: bool
    overruled: list[Rejected]


@transaction
def approve(
    tx: Transaction,
    id: str,
    choice: Choice,
    *,
    base: str | None = None,
    rejections: Collection[str] | None = None,
    force: bool = False,
    sign: bool | None = None,
) -> Result:
    ctx = tx.context
    require_creator(ctx.role, "approve a proposal")
    _check(choice)
    entry = require_standing(ctx, id)
    if entry.proposal.state == "approved":
        return Result("unchanged", proposal=entry.proposal)
    return carry_out(tx, planned(ctx, entry, choice, base, rejections, force), choice.reject_rest, sign)


def planned(
    ctx: Context, entry: Standing, choice: Choice, base: str | None, rejections: Collection[str] | None, force: bool
) -> Plan:
    """`base` and `rejections` are what the review showed."""
    proposal = entry.proposal
    head, whole = mergeable(entry)
    seen = _seen(ctx, entry, head, whole, base)
    names = [ctx.file(path, head.personality).path for path in choice.paths or ()]
    all_files: Contents = {name: file.merged for name, file in entry.files.items()}
    part, overruled, leaves_a_conflict = Part(whole, all_files, whole), [], False
    is_narrowed = bool(names) or choice.sections is not None or choice.changes is not None
    if choice.text is not None:
        part = Part(*edited(entry, head, seen, choice.text, names), whole)
        if Rejections(ctx, head.personality):
            overruled = review_edit(ctx, entry.branch.id, choice.text, *names).rejections
    elif is_narrowed or proposal.conflicts or Rejections(ctx, head.personality):
        review = review_of(ctx, entry)
        chosen = set(range(len(review.changes)))
        if is_narrowed:
            chosen = indexes_of(entry, review.changes, choice.sections or (), choice.changes or (), names)
        chosen = _settled(entry, head, review, chosen, choice.settle)
        if len(chosen) < len(review.changes):
            part = chosen_part(entry, review, chosen)
        overruled = [found for found in review.rejections if found.change in chosen]
        leaves_a_conflict = any(found.change not in chosen for found in review.conflicts)

    pending = {name: text for name, text in all_files.items() if text != entry.files[name].today}
    approval = ""
    if not (part.soul.same_content(whole) and pending.items() <= part.files.items()):
        approval = "partial" if choice.text is None else "edited"
    elif proposal.conflicts or (proposal.problems and choice.text is not None):
        approval = "edited"
    if proposal.problems and not approval:
        raise blocked(entry, f"correct it in `soulgit review`, or run `soulgit reject {proposal.id}`")
    for found in overruled:
        if rejections is not None and found.proposal not in rejections:
            cause = f"since this was shown, {_overruling(found, proposal.id)}"
            raise SoulgitError("rejected", cause, "look at it again, then decide; nothing was written")
    if not force:
        require_loadable(ctx, head, part.soul, proposal.id)
    return Plan(entry, head, part, approval, leaves_a_conflict, overruled)


def carry_out(tx: Transaction, plan: Plan, reject_rest: str | None, sign: bool | None) -> Result:
    ctx, entry, head = tx.context, plan.entry, plan.head
    branch, proposal, who = entry.branch, entry.proposal, creator_name(ctx)
    claims = Trailers(proposal.source, proposal.reason, evidence=branch.trailers.evidence).caused_by(proposal.cause)
    result = record(
        tx,
        head,
        plan.part.soul,
        claims._replace(proposal=branch.id, approval=plan.approval, approved_by=who),
        files=plan.part.files,
        verb="approve",
        merged=None if plan.approval else branch.commit,
        taken=_holding(ctx, entry, head),
        sign=sign,
    )
    if result.version is None:
        return Result("unchanged", notes=[f"that would change nothing, so proposal {branch.id} stays as it is"])
    decided = replace(proposal, state="approved", decided_by=who, problems=[], conflicts=[])
    decided = replace(decided, rejection_reason=None, rejected_by=None)
    notes = dict.fromkeys(f"{_overruling(found, branch.id)}; this approval overrules that" for found in plan.overruled)
    to_do = how_to_apply(ctx, branch.personality, result.version.paths)
    result = replace(result, proposal=decided, notes=[*result.notes, *notes, *to_do])
    ctx.emit(_approved_event(ctx, result, to_do))
    if plan.approval == "partial":
        try:
            rest = _propose_rest(ctx, plan, claims._replace(follows=branch.id), reject_rest)
        except SoulgitError as error:
            note = f"the rest could not be proposed ({error.message}); `soulgit show {branch.id}` still has it"
            return replace(result, notes=[*result.notes, note])
        result = replace(result, proposal=rest or decided)
    if entry.files:
        from soulgit.workspace.guard.enforcing import release_held

        release_held(tx, head.personality, branch.id)
    proposals.remove(ctx.store, branch)
    return result


def require_loadable(ctx: Context, head: Approved, soul: Soul, id: str) -> None:
    if drops := newly_dropped(ctx, head, soul):
        cause = f"with proposal {id} the runtime would load no soul at all: {describe_errors(drops)[0]}"
        raise SoulgitError("runtime_drops", cause, "reword it in `soulgit review`, or approve with `--force`")


def _check(choice: Choice) -> None:
    if choice.text is not None and (choice.sections is not None or choice.changes is not None):
        raise SoulgitError("usage", "an approval takes some changes, or an edited text", "give one of the two")
    if choice.settle not in (None, "mine", "theirs"):
        raise SoulgitError("usage", f"{choice.settle!r} does not settle a conflict", "choose mine or theirs")
    checked_reason(choice.reject_rest or "", required=False)


def _settled(entry: Standing, head: Approved, review: Diff, chosen: set[int], settle: str | None) -> set[int]:
    """The chosen changes, less those that give way to today's text."""
    disputed = chosen & {found.change for found in review.conflicts}
    if settle == "theirs" or not disputed:
        return chosen
    if settle is None:
        raise conflict(entry, head, entry.proposal.conflicts)
    if disputed == chosen:
        cause = f"with today's text kept, nothing of proposal {entry.branch.id} is left to approve"
        raise SoulgitError("usage", cause, f"run `soulgit reject {entry.branch.id}`")
    return chosen - disputed


def _overruling(found: Rejected, id: str) -> str:
    verdict = told(found.rejected_by, found.reason)
    if found.proposal == id:
        return f"it was {verdict}"
    if found.is_reworded:
        return f"one of its changes is much like one in proposal {found.proposal}, {verdict}"
    return f"one of its changes was, in proposal {found.proposal}, {verdict}"


def _seen(ctx: Context, entry: Standing, head: Approved, whole: Soul, base: str | None) -> Soul:
    """The soul that the review was against. Reflection may have run since, if the review would read the same."""
    seen = reviewed_soul(ctx, head, base)
    old, new = entry.branch.souls(ctx.store)
    if old and new and not seen.same_content(head.soul):
        shown = diff_souls(seen, merge(old, seen, new, prefer_theirs=True).soul, "", "")
        if shown.changes != diff_souls(head.soul, whole, "", "").changes:
            raise stale(head)
    reviewed = ctx.store.git.revision(base) if base else None
    for name, file in entry.files.items():
        if reviewed and content_at(ctx.store.git, reviewed, layout.path_of(head.personality, name)) != file.today:
            cause = f"{name} has changed since this was shown"
            raise SoulgitError("stale", cause, "look at the change again, then decide; nothing was written")
    return seen


def _propose_rest(ctx: Context, plan: Plan, claims: Trailers, reject_rest: str | None) -> Proposal | None:
    """The rest of a rejected proposal stays rejected, by the same person and for the same reason."""
    store, entry, branch = ctx.store, plan.entry, plan.entry.branch
    assert entry.merged
    soul, start = entry.merged, None
    files: Contents = {name: file.merged for name, file in entry.files.items()}
    proposed = branch.souls(store)[1]
    if plan.leaves_a_conflict and proposed:
        # Starting where the proposal did keeps the conflict, so the rest cannot undo later versions unnoticed.
        soul, start = merge(plan.part.soul, proposed, plan.part.settled).soul, branch.base
        left = (
            name for name, merged in files.items() if name not in plan.part.files or plan.part.files[name] != merged
        )
        files = {name: branch.contents(store, name)[1] for name in left}
    verdict = None
    if branch.rejection and not reject_rest:
        verdict = branch.rejection.reason, branch.rejection.rejected_by
    elif reject_rest is not None:
        verdict = checked_reason(reject_rest, required=False), creator_name(ctx)
    now, details = approved(store, plan.head.personality), load_details(ctx.machine, branch.id)
    opened = open_proposal(ctx, now, masked(soul), claims, files=files, base=start, details=details, tell=not verdict)
    if opened.proposal is None:
        return None
    if opened.result == "proposed":
        save_quotes(ctx.machine, opened.proposal.id, load_quotes(ctx.machine, branch.id))
    if verdict is None:
        return opened.proposal
    [rejected] = proposals.reject(store, [require_standing(ctx, opened.proposal.id).branch], *verdict, ctx.now())
    return as_rejected(opened.proposal, rejected)


def _approved_event(ctx: Context, result: Result, to_do: list[str]) -> Event:
    version = result.version
    assert version
    lines = [
        f"{version.personality}: {version.approved_by} approved {version.proposal}",
        *gist(version.summary),
        *(note.rstrip(".") for note in to_do),
    ]
    lines.append(f"undo it with `soulgit revert {version.commit[:12]}`")
    return Event(
        "approved",
        version.personality,
        rfc3339(ctx.now()),
        "; ".join(lines),
        proposal=result.proposal,
        lines=lines,
        path=version.path,
        cause=version.cause,
        summary=version.summary,
        version=version,
        advice=to_do,
    )


def _holding(ctx: Context, entry: Standing, head: Approved) -> list[GuardedFile]:
    """The soul's files that still hold this proposal's edit, as they do in `observe` mode."""
    if not entry.proposal.sections:
        return []
    edited = [file for file in soul_files(ctx, head, trusted(ctx, head)[0]) if file.state == "edited"]
    if not edited:
        return []
    from soulgit.workspace.core.capture import capture

    return [file for file in edited if (kept := capture(ctx, head, file).proposal) and kept.id == entry.branch.id]
