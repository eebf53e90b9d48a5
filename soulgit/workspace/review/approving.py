"""Approving a proposal: all of it, some of its changes, or as the creator has edited it."""

from collections.abc import Sequence
from dataclasses import replace

from soulgit.errors import SoulgitError
from soulgit.judge.change import Change
from soulgit.machine.quotes import load_quotes, save_quotes
from soulgit.results import Result
from soulgit.soul.document import Soul
from soulgit.soul.merge import changed_sections, merge
from soulgit.soul.schema import WHOLE_FILE, same_section, section_key, section_title
from soulgit.store import proposals
from soulgit.store.trailers import Trailers
from soulgit.workspace.core.approved import Approved, approved, describe_errors, masked, newly_dropped, refusal
from soulgit.workspace.core.capture import capture
from soulgit.workspace.core.context import Context, require_creator
from soulgit.workspace.core.guarded_file import GuardedFile, soul_files
from soulgit.workspace.core.proposals import Standing, open_proposal, require_standing
from soulgit.workspace.core.revisions import reviewed_soul, stale
from soulgit.workspace.core.signing import creator_name
from soulgit.workspace.core.transaction import Transaction, transaction
from soulgit.workspace.core.trust import trusted
from soulgit.workspace.core.versions import record
from soulgit.workspace.review.diff import diff_souls


@transaction
def approve(
    tx: Transaction,
    id: str,
    *,
    sections: Sequence[str] | None = None,
    changes: Sequence[int] | None = None,
    text: bytes | str | None = None,
    base: str | None = None,
    force: bool = False,
    sign: bool | None = None,
) -> Result:
    ctx = tx.context
    require_creator(ctx.role, "approve a proposal")
    some = sections is not None or changes is not None
    if some and text is not None:
        raise SoulgitError("usage", "an approval takes some changes, or an edited text", "give one of the two")
    entry = require_standing(ctx, id)
    branch, proposal = entry.branch, entry.proposal
    if proposal.state == "approved":
        return Result("unchanged", proposal=proposal)
    head, whole = _mergeable(entry)
    seen = _seen(ctx, entry, head, whole, base)
    soul = whole
    if text is not None:
        soul = Soul.parse(text) if seen.same_content(head.soul) else merge(seen, head.soul, Soul.parse(text)).soul
    elif some:
        soul = _part(entry, head, whole, sections or (), changes or ())
    approval = "" if soul.same_content(whole) else "partial" if some else "edited"
    if text is not None and (proposal.conflicts or proposal.problems):
        approval = "edited"
    if not approval:
        _require_clean(entry, head)
    if not force and (drops := newly_dropped(ctx, head, soul)):
        cause = f"with proposal {branch.id} the runtime would load no soul at all: {describe_errors(drops)[0]}"
        raise SoulgitError("runtime_drops", cause, "reword it in `soulgit review`, or approve with `--force`")
    if soul.same_content(head.soul):
        return Result("unchanged", notes=[f"that would change nothing, so proposal {branch.id} stays as it is"])

    who = creator_name(ctx)
    claims = Trailers(proposal.source, proposal.reason, evidence=branch.trailers.evidence)
    result = record(
        tx,
        head,
        soul,
        claims._replace(proposal=branch.id, approval=approval, approved_by=who),
        verb="approve",
        merged=None if approval else branch.commit,
        taken=_holding(ctx, entry, head),
        sign=sign,
    )
    decided = replace(proposal, state="approved", decided_by=who, rejection_reason=None, problems=[], conflicts=[])
    result = replace(result, proposal=decided)
    if approval == "partial":
        try:
            rest = _propose_rest(ctx, entry, head, soul, whole, claims)
        except SoulgitError as error:
            note = f"the rest could not be proposed ({error.message}); `soulgit show {branch.id}` still has it"
            return replace(result, notes=[*result.notes, note])
        result = replace(result, proposal=rest.proposal or decided)
    proposals.remove(ctx.store, branch)
    return result


def draft(ctx: Context, id: str) -> Soul:
    return masked(_mergeable(require_standing(ctx, id))[1])


def _seen(ctx: Context, entry: Standing, head: Approved, whole: Soul, base: str | None) -> Soul:
    """The soul that the review was against. Reflection may have run since, if the review would read the same."""
    seen = reviewed_soul(ctx, head, base)
    old, new = entry.branch.souls(ctx.store)
    if old and new and not seen.same_content(head.soul):
        shown = _changes(seen, merge(old, seen, new, prefer_theirs=True).soul)
        if shown != _changes(head.soul, whole):
            raise stale(head)
    return seen


def _propose_rest(ctx: Context, entry: Standing, head: Approved, taken: Soul, whole: Soul, claims: Trailers) -> Result:
    now = approved(ctx.store, head.personality)
    soul, start = whole, None
    if entry.proposal.conflicts and (proposed := entry.branch.souls(ctx.store)[1]):
        # Starting where the proposal did keeps the conflict, so the rest cannot undo later versions unnoticed.
        soul, start = merge(taken, proposed, head.soul).soul, entry.branch.base
    rest = open_proposal(ctx, now, masked(soul), claims, base=start)
    if rest.proposal and rest.result == "proposed":
        save_quotes(ctx.machine, rest.proposal.id, load_quotes(ctx.machine, entry.branch.id))
    return rest


def _holding(ctx: Context, entry: Standing, head: Approved) -> tuple[GuardedFile, ...]:
    """The files that still hold this proposal's edit, as they do in `observe` mode."""
    edited = (copy for copy in soul_files(ctx, head, trusted(ctx, head)[0]) if copy.state == "edited")
    return tuple(copy for copy in edited if (kept := capture(ctx, head, copy).proposal) and kept.id == entry.branch.id)


def _changes(old: Soul, new: Soul) -> list[Change]:
    return diff_souls(old, new, "", "").changes


def _part(entry: Standing, head: Approved, whole: Soul, sections: Sequence[str], indexes: Sequence[int]) -> Soul:
    from soulgit.judge.selection import take

    name = entry.branch.id
    changes = _changes(head.soul, whole)
    chosen = set(indexes)
    if unknown := chosen - set(range(len(changes))):
        cause = f"proposal {name} has changes 0 to {len(changes) - 1}, and no change {min(unknown)}"
        raise SoulgitError("usage", cause, f"see `soulgit diff {name} --json`")
    for section in [sections] if isinstance(sections, str) else sections:
        found = whole.section(section) or head.soul.section(section)
        key = found.key if found else section if section.startswith("_") else section_key(section)
        inside = {index for index, change in enumerate(changes) if same_section(change.section, key)}
        if not inside:
            hint = f"choose from {', '.join(dict.fromkeys(change.section for change in changes))}"
            raise SoulgitError("no_section", f"proposal {name} changes nothing in {section!r}", hint)
        chosen |= inside
    if not chosen:
        raise SoulgitError("usage", "no change was chosen", f"choose at least one, or run `soulgit reject {name}`")
    if len(chosen) == len(changes):
        return whole

    # The indexes are those of the review, in which credentials were masked.
    shown = masked(whole)
    hides_secret = masked(head.soul) != head.soul or any(
        " removed]" in (changes[index].after or "") for index in chosen if shown != whole
    )
    if hides_secret and (errors := head.errors(whole)):
        raise refusal(errors)
    soul = take(head.soul, shown, chosen)
    touched = changed_sections(head.soul, soul)
    if clashes := [key for key in entry.proposal.conflicts if key in touched or key == WHOLE_FILE]:
        raise _conflict(name, head, clashes)
    return soul


def _mergeable(entry: Standing) -> tuple[Approved, Soul]:
    """No choice or edit can mend a proposal that is more than a change to one soul."""
    proposal = entry.proposal
    if entry.branch.other_paths or not entry.head or not entry.merged:
        raise _blocked(entry, f"merge it with git if you want it, or run `soulgit reject {proposal.id}`")
    return entry.head, entry.merged


def _require_clean(entry: Standing, head: Approved) -> None:
    proposal = entry.proposal
    if proposal.problems:
        raise _blocked(entry, f"correct it in `soulgit review`, or run `soulgit reject {proposal.id}`")
    if proposal.conflicts:
        raise _conflict(proposal.id, head, proposal.conflicts)


def _blocked(entry: Standing, hint: str) -> SoulgitError:
    cause = f"proposal {entry.proposal.id} cannot be approved: {'; '.join(entry.proposal.problems)}"
    return SoulgitError("blocked", cause, hint)


def _conflict(name: str, head: Approved, keys: list[str]) -> SoulgitError:
    cause = f"proposal {name} conflicts with v{head.node.number} in {', '.join(map(section_title, keys))}"
    return SoulgitError("conflict", cause, f"see both with `soulgit diff {name}`, or settle it in `soulgit review`")
