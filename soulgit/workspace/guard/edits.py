"""What becomes of an agent's edits: turn by turn, a version or a proposal. The watcher and the gate share it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from soulgit import runtimes
from soulgit.audit.files import standing_texts
from soulgit.audit.kept import Edit
from soulgit.errors import SoulgitError
from soulgit.judge.summary import gist
from soulgit.machine.details import save_details
from soulgit.machine.questions import save_questions
from soulgit.policy.cause import Cause, Explanation, Step
from soulgit.policy.telling import named, reason_for, told
from soulgit.release import VERSION
from soulgit.results import Event, Proposal, Version
from soulgit.soul.document import Soul
from soulgit.soul.merge import merge
from soulgit.soul.stamps import rfc3339
from soulgit.store import layout
from soulgit.store.contents import Content, Contents, content_at, data_of
from soulgit.store.journal import blob_id
from soulgit.store.patterns import is_skill
from soulgit.store.trailers import Trailers
from soulgit.workspace.core.approved import Approved, approved, newly_dropped
from soulgit.workspace.core.causes import PATIENCE_SECONDS, explain_edits, question_of
from soulgit.workspace.core.context import Context
from soulgit.workspace.core.conversations import how_to_apply
from soulgit.workspace.core.folder import Folder
from soulgit.workspace.core.guarded_file import GuardedFile
from soulgit.workspace.core.proposals import merge_contents, open_proposal
from soulgit.workspace.core.rejections import Rejections
from soulgit.workspace.core.transaction import Transaction
from soulgit.workspace.core.versions import changes_beside, record
from soulgit.workspace.guard.grouping import Part, by_turn, note_spent
from soulgit.workspace.guard.rejected import repeats_a_rejection
from soulgit.workspace.guard.sorting import kept_texts


@dataclass
class Outcome:
    recorded: list[Version] = field(default_factory=list)
    asked: dict[str, Proposal | None] = field(default_factory=dict)
    """The files with an edit that was not kept, and the proposal that has it. None if it is approved already."""
    causes: dict[str, Cause] = field(default_factory=dict)
    """Of those edits. The same text may have been proposed before, for another cause."""
    unrecorded: dict[str, SoulgitError] = field(default_factory=dict)
    """The files whose edit git has not got. They must stay as they are."""
    notes: list[str] = field(default_factory=list)


def settle(tx: Transaction, folder: Folder, files: Sequence[GuardedFile]) -> Outcome:
    """Each file holds an edit that git can take."""
    ctx, outcome = tx.context, Outcome()
    files = sorted(files, key=lambda file: file.tier != "review")
    questions = {file.name: question_of(ctx, file) for file in files}
    explanations = explain_edits(ctx, folder, [*questions.values()], outcome.notes, PATIENCE_SECONDS)
    explained = list(zip(files, explanations, strict=True))
    unsettled = {file.name for file, found in explained if not found.settled}
    for parts in by_turn(ctx, folder, explained):
        earlier = dict(outcome.asked)
        try:
            settle_turn(tx, folder, parts, outcome)
        except SoulgitError as error:
            outcome.unrecorded |= {file.name: error for file, _ in parts}
            continue
        steps = [(file.name, step) for file, step in parts if file.name not in outcome.unrecorded]
        held = {name: step for name, step in steps if outcome.asked.get(name) is not earlier.get(name)}
        note_spent(ctx, folder, [(name, step) for name, step in steps if name not in held])
        proposal = next((outcome.asked[name] for name in held), None)
        if proposal and any(name in unsettled for name, _ in steps):
            again = [questions[name]._replace(before=step.before, after=step.after) for name, step in held.items()]
            save_questions(ctx.machine, proposal.id, again)
    return outcome


def sort_turn(tx: Transaction, folder: Folder, parts: list[Part]) -> tuple[dict[str, Edit], Contents]:
    """Each file's edit, and the text of it that the policy keeps. Nothing is written."""
    head = approved(tx.context.store, folder.personality)
    step = Explanation(tuple(step for _, step in parts)).weakest
    edits, must_ask, rejections = {}, set(), Rejections(tx.context, head.personality)
    for file, own in parts:
        edit, conflicts = _on_top(tx, head, file, own)
        if edit.before != edit.after:
            edits[file.name] = edit
        if (file.tier == "review" and (conflicts or _needs_a_person(tx, folder, head, edit))) or (
            step.cause.kind != "owner" and repeats_a_rejection(tx.context, rejections, edit)
        ):
            must_ask.add(file.name)
        if _brings_along(file, own, edit, conflicts):
            must_ask.add(file.name)
    unprompted = {file.name for file, own in parts if own.unprompted}
    return edits, _kept(tx, folder, head, edits, step.cause.kind, must_ask, unprompted)


def settle_turn(tx: Transaction, folder: Folder, parts: list[Part], outcome: Outcome, from_live: bool = True) -> None:
    """Without `from_live` the edits were stopped before they reached the files, and what is kept is put live."""
    head = approved(tx.context.store, folder.personality)
    step = Explanation(tuple(step for _, step in parts)).weakest
    edits, kept = sort_turn(tx, folder, parts)
    if changed := {name: text for name, text in kept.items() if text != edits[name].before}:
        try:
            outcome.recorded += _keep(tx, folder, head, changed, step, from_live)
        except SoulgitError as error:
            # Git may be in the middle of something. A record can wait for that, but an instruction must not stay live.
            waiting = [
                name for name in changed if kept[name] == edits[name].after and head.policy.tier(name) == "record"
            ]
            outcome.unrecorded |= dict.fromkeys(waiting, error)
            kept = {name: kept[name] if name in waiting else edit.before for name, edit in edits.items()}
    if asked := {name: edit.after for name, edit in edits.items() if edit.after != kept[name]}:
        outcome.asked |= dict.fromkeys(asked, _propose(tx, folder, parts, asked, step))
        outcome.causes |= dict.fromkeys(asked, step.cause)


def _on_top(tx: Transaction, head: Approved, file: GuardedFile, step: Step) -> tuple[Edit, bool]:
    """A step's change, made to the newest version; and whether it conflicts with what was approved meanwhile."""
    if file.place.id.is_soul:
        start, edited = (Soul.parse(data or b"") for data in (step.before, step.after))
        soul, clashes = merge(start, head.soul, edited, prefer_theirs=True)
        after = head.soul if soul.same_content(head.soul) else soul
        return Edit(file.name, Content(head.soul.to_bytes()), Content(after.to_bytes())), bool(clashes)
    was_executable = bool(file.started_from and file.started_from.executable)
    base = None if step.before is None else Content(step.before, was_executable)
    own = None if step.after is None else Content(step.after, file.is_executable)
    today = content_at(tx.context.store.git, head.commit, file.place.id.stored)
    merged, conflicts = merge_contents(file.name, base, today, own)
    return Edit(file.name, today, merged), conflicts


def _brings_along(file: GuardedFile, step: Step, edit: Edit, conflicts: bool) -> bool:
    """Whether a step builds on what an earlier one wrote and the policy held. Keeping it would let that in."""
    start, own, today, merged = (
        {line.strip() for line in (data or b"").splitlines()}
        for data in (data_of(file.started_from), step.before, data_of(edit.before), data_of(edit.after))
    )
    held = own - start - today - {b"", "§".encode()}
    return bool(held) and (conflicts or not held.isdisjoint(merged))


def _needs_a_person(tx: Transaction, folder: Folder, head: Approved, edit: Edit) -> bool:
    """No policy keeps an invalid soul, or builds on a version that is not in force."""
    if folder.in_force.is_rewritten or folder.in_force.policy != head.policy or not head.policy.allow:
        return True
    if edit.name != layout.SOUL:
        return False
    soul = Soul.parse(edit.after.data if edit.after else b"")
    return not head.node.sound or bool(head.errors(soul) or newly_dropped(tx.context, head, soul))


def _kept(
    tx: Transaction,
    folder: Folder,
    head: Approved,
    edits: dict[str, Edit],
    cause: str,
    must_ask: set[str],
    unprompted: set[str],
) -> Contents:
    if must_ask >= edits.keys():
        return {name: edit.before for name, edit in edits.items()}
    ctx, policy = tx.context, folder.in_force.policy

    def in_shape(name: str, content: Content) -> Content:
        return content._replace(data=runtimes.in_shape(folder.agent, folder.place(name).file, content.data))

    return kept_texts(
        edits,
        cause,
        policy,
        standing=standing_texts(ctx.store.git, head.commit, head.personality, policy),
        names={*folder.in_force.entries, *edits},
        must_ask=must_ask,
        signers=bool(ctx.machine.setting("signers")),
        unprompted=unprompted,
        in_shape=in_shape,
    )


def _keep(
    tx: Transaction, folder: Folder, head: Approved, texts: Contents, step: Step, from_live: bool
) -> list[Version]:
    ctx, cause = tx.context, step.cause
    files = dict(texts)
    soul = files.pop(layout.SOUL, None)
    blobs = {name: blob_id(text.data) if text else "" for name, text in files.items()}
    placements = ctx.machine.placements
    if from_live:
        placements.update(folder.key, recording={**placements.get(folder.key).recording, **blobs})
    source = "external" if cause.kind == "unknown" else "agent"
    trailers = Trailers(source, reason_for(cause, [*texts]), approval="policy", judged_by=VERSION).caused_by(cause)
    new_soul = Soul.parse(soul.data) if soul else head.soul
    version = record(tx, head, new_soul, trailers, files=files, verb="keep", from_live=from_live, sign=False).version
    if version is None:
        return []
    save_details(ctx.machine, version.commit, step.details)
    instructions = [name for name in texts if head.policy.tier(name) == "review" or is_skill(name)]
    if instructions or _is_news(ctx, head, folder, files, cause):
        lines = [f"{head.personality}: kept a change to {named(version.paths)}", *gist(version.summary)]
        if cause.kind != "unknown":
            lines.append(told(cause).rstrip("."))
        advice = how_to_apply(ctx, head.personality, instructions)
        lines += [note.rstrip(".") for note in advice]
        lines.append(f"undo it with `soulgit revert {version.commit[:12]}`")
        event = Event("kept", head.personality, rfc3339(ctx.now()), "; ".join(lines), lines=lines, advice=advice)
        ctx.emit(replace(event, path=version.path, cause=cause, summary=version.summary, version=version))
    return [version]


def _is_news(ctx: Context, head: Approved, folder: Folder, records: Contents, cause: Cause) -> bool:
    """Whether a record was wiped or weakened. An owner may do the latter, but may have forwarded someone's words."""
    if any(name in folder.in_force.entries and not (data_of(text) or b"").strip() for name, text in records.items()):
        return True
    return cause.kind == "owner" and any(change.flag == "weakens" for change in changes_beside(ctx, head, records))


def _propose(tx: Transaction, folder: Folder, parts: list[Part], texts: Contents, step: Step) -> Proposal | None:
    ctx = tx.context
    head = approved(ctx.store, folder.personality)
    files = dict(texts)
    text = files.pop(layout.SOUL, None)
    soul, base = Soul.parse(text.data) if text else head.soul, None
    for file, own in parts:
        if not files and file.place.id.is_soul and Content(own.before or b"") == file.started_from:
            # Starting where the edit did shows a conflict with later versions as one.
            soul, base = Soul.parse(own.after or b""), file.base
    names = [file.file.name if file.place.id.is_soul else file.name for file, _ in parts if file.name in texts]
    trailers = Trailers("external", reason_for(step.cause, names)).caused_by(step.cause)
    return open_proposal(ctx, head, soul, trailers, files=files, base=base, details=step.details).proposal
