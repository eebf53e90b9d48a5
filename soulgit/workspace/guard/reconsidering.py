"""Asking again about an edit that was held before its turn was fully on record."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta

from soulgit.errors import SoulgitError
from soulgit.machine.details import load_details, save_attempt, save_final_cause
from soulgit.machine.questions import Question, close_questions, open_questions
from soulgit.policy.cause import Attempt, Explanation, Step
from soulgit.store import layout, proposals
from soulgit.store.contents import data_of
from soulgit.workspace.core.causes import explain_edits, folder_of
from soulgit.workspace.core.folder import Folder
from soulgit.workspace.core.guarded_file import look, soul_places
from soulgit.workspace.core.proposals import Standing, find_standing, standing
from soulgit.workspace.core.transaction import Transaction
from soulgit.workspace.guard.edits import Outcome, settle_turn, sort_turn
from soulgit.workspace.guard.grouping import Part, note_spent, unspent
from soulgit.workspace.guard.run import Sync, add_once

_LONGEST_TURN = timedelta(hours=1)
_SOONEST_SECONDS, _LATEST_SECONDS = 0.5, 10.0


def reconsider(tx: Transaction, run: Sync) -> None:
    """Call it once the live files are in order. If it fails, a proposal only goes on waiting."""
    ctx = tx.context
    for proposal, questions in open_questions(ctx.machine).items():
        try:
            if not (questions and _is_still_open(tx, proposal, questions, run)):
                close_questions(ctx.machine, proposal)
        except SoulgitError as error:
            add_once(run.result.notes, f"proposal {proposal} goes on waiting: {error.message}")
            close_questions(ctx.machine, proposal)


def _is_still_open(tx: Transaction, proposal: str, questions: Sequence[Question], run: Sync) -> bool:
    ctx = tx.context
    entry = find_standing(ctx.using(None), proposal)
    age = ctx.now() - questions[0].until
    if entry is None or entry.head is None or entry.branch.rejection:
        return False
    personality, is_request = entry.head.personality, questions[0].reason is not None
    if personality not in ctx.covered() or not run.work_tree:
        return True
    folder = folder_of(ctx, questions[0].name if is_request else personality)
    answers = explain_edits(ctx, folder, questions, [], None)
    if not all(answer.settled for answer in answers):
        wait = min(max(age.total_seconds() / 10, _SOONEST_SECONDS), _LATEST_SECONDS)
        run.look_again_in = min(wait, run.look_again_in or wait)
        return age < _LONGEST_TURN
    steps = [
        (question.name, unspent(ctx, folder, question.name, step))
        for question, answer in zip(questions, answers, strict=True)
        for step in answer.steps
    ]
    step = Explanation(tuple(step for _, step in steps)).weakest
    step = replace(step, unprompted=any(each.unprompted for _, each in steps))
    if step.cause.kind == "unknown":
        return False  # the records may have been erased since, and that clears nobody
    _note_cause(tx, entry, step)
    if not is_request and _keep(tx, folder, entry, [question.name for question in questions], step, run):
        note_spent(ctx, folder, steps)
    return False


def _note_cause(tx: Transaction, entry: Standing, step: Step) -> None:
    machine, proposal = tx.context.machine, entry.branch.id
    first = load_details(machine, proposal)
    if first is None or (first.session, first.words) == (step.details.session, step.details.words):
        save_final_cause(machine, proposal, step.cause, step.details)
    else:
        save_attempt(machine, proposal, Attempt(step.cause, step.details))


def _keep(tx: Transaction, folder: Folder, entry: Standing, names: list[str], step: Step, run: Sync) -> bool:
    """If the policy keeps all that the proposal does to these files, it becomes a version, and is withdrawn."""
    ctx = tx.context
    if entry.proposal.conflicts or entry.proposal.problems or entry.landed:
        return False
    parts = [_part(tx, folder, entry, name, step) for name in names if name in entry.proposal.paths]
    if not parts:
        return False
    edits, kept = sort_turn(tx, folder, parts)
    if any(kept[name] != edit.after for name, edit in edits.items()):
        return False
    outcome = Outcome()
    settle_turn(tx, folder, parts, outcome, from_live=False)
    run.result.recorded.extend(outcome.recorded)
    if standing(ctx, entry.branch).is_open:
        return bool(outcome.recorded)  # it changes further files, for someone else
    proposals.remove(ctx.store, entry.branch)
    ctx.machine.outbox.withdraw(entry.branch.id)
    note = f"{folder.personality}: proposal {entry.branch.id} is withdrawn: its cause is `{step.cause.kind}`"
    add_once(run.result.notes, f"{note}, so the edit is kept")
    return True


def _part(tx: Transaction, folder: Folder, entry: Standing, name: str, step: Step) -> Part:
    """The proposal's change to today's text. Some of the edit may have been kept already."""
    ctx, head = tx.context, entry.head
    assert head and entry.merged
    if name == layout.SOUL:
        file = look(ctx, soul_places(ctx, head.personality)[-1], head, head)
        return file, replace(step, before=head.soul.to_bytes(), after=entry.merged.to_bytes())
    today, merged, _ = entry.files[name]
    file = replace(folder.look(name), started_from=today, is_executable=bool(merged and merged.executable))
    return file, replace(step, before=data_of(today), after=data_of(merged))
