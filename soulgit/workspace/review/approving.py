"""Approving a proposal: all of it, some of its changes, or as the creator has edited it."""

from collections.abc import Sequence
from dataclasses import replace

from soulgit.errors import SoulgitError
from soulgit.machine.details import load_details
from soulgit.machine.quotes import load_quotes, save_quotes
from soulgit.results import Event, Result
from soulgit.soul.document import Soul
from soulgit.soul.merge import merge
from soulgit.soul.stamps import rfc3339
from soulgit.store import layout, proposals
from soulgit.store.contents import Content, Contents, content_at
from soulgit.store.trailers import Trailers
from soulgit.workspace.core.approved import Approved, approved, describe_errors, masked, newly_dropped
from soulgit.workspace.core.capture import capture
from soulgit.workspace.core.context import Context, require_creator
from soulgit.workspace.core.file_revisions import as_text
from soulgit.workspace.core.guarded_file import GuardedFile, soul_files
from soulgit.workspace.core.proposals import Standing, open_proposal, require_standing
from soulgit.workspace.core.revisions import reviewed_soul, stale
from soulgit.workspace.core.signing import creator_name
from soulgit.workspace.core.transaction import Transaction, transaction
from soulgit.workspace.core.trust import trusted
from soulgit.workspace.core.versions import record
from soulgit.workspace.guard.enforcing import release_held
from soulgit.workspace.review.diff import diff_souls
from soulgit.workspace.review.parts import chosen_part, conflict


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
    paths: Sequence[str] | None = None,
) -> Result:
    ctx = tx.context
    require_creator(ctx.role, "approve a proposal")
    if text is not None and (sections is not None or changes is not None):
        raise SoulgitError("usage", "an approval takes some changes, or an edited text", "give one of the two")
    entry = require_standing(ctx, id)
    branch, proposal = entry.branch, entry.proposal
    if proposal.state == "approved":
        return Result("unchanged", proposal=proposal)
    head, whole = _mergeable(entry)
    seen = _seen(ctx, entry, head, whole, base)
    names = [ctx.file(path, head.personality).path for path in paths or ()]
    all_files: Contents = {name: file.merged for name, file in entry.files.items()}
    soul, files, approval = whole, all_files, ""
    if text is not None:
        soul, files = _edited(entry, head, seen, text, names)
        if proposal.conflicts or proposal.problems:
            approval = "edited"
    elif names or sections is not None or changes is not None:
        soul, files = chosen_part(ctx, entry, sections or (), changes or (), names)
    pending = {name: text for name, text in all_files.items() if text != entry.files[name].today}
    if not (soul.same_content(whole) and pending.items() <= files.items()):
        approval = "partial" if text is None else "edited"
    if not approval:
        _require_clean(entry, head)
    if not force and (drops := newly_dropped(ctx, head, soul)):
        cause = f"with proposal {branch.id} the runtime would load no soul at all: {describe_errors(drops)[0]}"
        raise SoulgitError("runtime_drops", cause, "reword it in `soulgit review`, or approve with `--force`")

    who = creator_name(ctx)
    claims = Trailers(proposal.source, proposal.reason, evidence=branch.trailers.evidence).caused_by(proposal.cause)
    result = record(
        tx,
        head,
        soul,
        claims._replace(proposal=branch.id, approval=approval, approved_by=who),
        files=files,
        verb="approve",
        merged=None if approval else branch.commit,
        taken=_holding(ctx, entry, head),
        sign=sign,
    )
    if result.version is None:
        return Result("unchanged", notes=[f"that would change nothing, so proposal {branch.id} stays as it is"])
    decided = replace(proposal, state="approved", decided_by=who, rejection_reason=None, problems=[], conflicts=[])
    result = replace(result, proposal=decided)
    ctx.emit(_approved_event(ctx, result))
    if approval == "partial":
        try:
            rest = _propose_rest(ctx, entry, head, soul, whole, claims)
        except SoulgitError as error:
            note = f"the rest could not be proposed ({error.message}); `soulgit show {branch.id}` still has it"
            return replace(result, notes=[*result.notes, note])
        result = replace(result, proposal=rest.proposal or decided)
    if entry.files:
        release_held(tx, head.personality, branch.id)
    proposals.remove(ctx.store, branch)
    return result


def draft(ctx: Context, id: str, path: str | None = None) -> Soul:
    entry = require_standing(ctx, id)
    head, whole = _mergeable(entry)
    name = _name_to_edit(entry, [ctx.file(path, head.personality).path] if path else [])
    return masked(as_text(entry.files[name].merged, name) if name in entry.files else whole)


def _name_to_edit(entry: Standing, names: Sequence[str]) -> str:
    """The one that is named, else the soul if the proposal changes it, else the file with the gravest change."""
    proposal = entry.proposal
    if len(names) > 1 or not set(names) <= {layout.SOUL, *entry.files}:
        cause = f"an edited text is for one of the files of proposal {proposal.id}"
        raise SoulgitError("usage", cause, f"choose from {', '.join(proposal.paths[:10])}")
    if names:
        return names[0]
    return layout.SOUL if proposal.sections else proposal.path


def _edited(entry: Standing, head: Approved, seen: Soul, text: bytes | str, names: list[str]) -> tuple[Soul, Contents]:
    """The proposal with one of its files as the creator has edited it."""
    assert entry.merged
    name = _name_to_edit(entry, names)
    others = [key for key in entry.proposal.conflicts if (key if key in entry.files else layout.SOUL) != name]
    if others:
        raise conflict(entry, head, others)
    files: Contents = {name: file.merged for name, file in entry.files.items()}
    if name in files:
        proposed = files[name]
        files[name] = Content(text.encode() if isinstance(text, str) else text, bool(proposed and proposed.executable))
        return entry.merged, files
    soul = Soul.parse(text)
    return soul if seen.same_content(head.soul) else merge(seen, head.soul, soul).soul, files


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


def _propose_rest(ctx: Context, entry: Standing, head: Approved, taken: Soul, whole: Soul, claims: Trailers) -> Result:
    now = approved(ctx.store, head.personality)
    soul, start = whole, None
    files: Contents = {name: file.merged for name, file in entry.files.items()}
    proposed = entry.branch.souls(ctx.store)[1]
    if entry.proposal.conflicts and proposed:
        # Starting where the proposal did keeps the conflict, so the rest cannot undo later versions unnoticed.
        soul, start = merge(taken, proposed, head.soul).soul, entry.branch.base
        files = {name: entry.branch.contents(ctx.store, name)[1] for name in files}
    details = load_details(ctx.machine, entry.branch.id)
    rest = open_proposal(ctx, now, masked(soul), claims, files=files, base=start, details=details)
    if rest.proposal and rest.result == "proposed":
        save_quotes(ctx.machine, rest.proposal.id, load_quotes(ctx.machine, entry.branch.id))
    return rest


def _approved_event(ctx: Context, result: Result) -> Event:
    version = result.version
    assert version
    lines = [f"{version.personality}: {version.approved_by} approved {version.proposal}", *version.summary[:1]]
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
    )


def _holding(ctx: Context, entry: Standing, head: Approved) -> list[GuardedFile]:
    """The soul's files that still hold this proposal's edit, as they do in `observe` mode."""
    if not entry.proposal.sections:
        return []
    edited = (file for file in soul_files(ctx, head, trusted(ctx, head)[0]) if file.state == "edited")
    return [file for file in edited if (kept := capture(ctx, head, file).proposal) and kept.id == entry.branch.id]


def _mergeable(entry: Standing) -> tuple[Approved, Soul]:
    """No choice or edit can mend a proposal that is more than a change to one personality's guarded files."""
    proposal = entry.proposal
    if entry.branch.other_paths or not entry.head or not entry.merged:
        raise _blocked(entry, f"merge it with git if you want it, or run `soulgit reject {proposal.id}`")
    return entry.head, entry.merged


def _require_clean(entry: Standing, head: Approved) -> None:
    proposal = entry.proposal
    if proposal.problems:
        raise _blocked(entry, f"correct it in `soulgit review`, or run `soulgit reject {proposal.id}`")
    if proposal.conflicts:
        raise conflict(entry, head, proposal.conflicts)


def _blocked(entry: Standing, hint: str) -> SoulgitError:
    cause = f"proposal {entry.proposal.id} cannot be approved: {'; '.join(entry.proposal.problems)}"
    return SoulgitError("blocked", cause, hint)
