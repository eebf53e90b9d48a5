"""Bringing every live file back to its approved text, and noting whether that worked."""

import time
from contextlib import suppress
from dataclasses import replace

from soulgit.errors import SoulgitError
from soulgit.machine import registry
from soulgit.machine.health import Trouble
from soulgit.machine.questions import open_questions
from soulgit.results import Event
from soulgit.soul.stamps import rfc3339
from soulgit.workspace.core.context import Context
from soulgit.workspace.core.transaction import Transaction, transaction
from soulgit.workspace.guard import hazards, moves
from soulgit.workspace.guard.enforcing import sync_personality
from soulgit.workspace.guard.reminding import remind
from soulgit.workspace.guard.renames import follow_renames
from soulgit.workspace.guard.run import Sync, SyncResult


def sync(ctx: Context, run: Sync | None = None) -> SyncResult:
    """Whatever goes wrong, the creator hears of it once."""
    run = run or Sync()
    try:
        _sync_all(ctx, run)
    except Exception as error:
        run.fail("", error)
        _tell_of_trouble(ctx, run, [""])
        ctx.machine.outbox.send()
        if not run.by_watcher:
            raise
    result = run.result
    result.events.extend(ctx.events)
    result.proposals.extend(event.proposal for event in ctx.events if event.event == "proposal" and event.proposal)
    if run.is_waiting and not run.by_watcher:
        result.notes.append("a program still has an edited file open; a later sync deals with that edit")
    if not run.by_watcher:
        result.notes.extend(ctx.machine.outbox.reports())
    return replace(result, to_send=ctx.machine.outbox.waiting() + len(ctx.machine.reminders.times()))


@transaction
def _sync_all(tx: Transaction, run: Sync) -> None:
    ctx = tx.context
    began = time.time()
    registry.register(ctx.store.local)
    follow_renames(ctx, run.result.notes, run.fail)
    covered = ctx.covered()
    for personality in covered:
        with suppress(SoulgitError):  # a state that cannot be written fails the sync too, which reports it
            moves.accept_copy(ctx, personality)
        sync_personality(tx, personality, run)
    for personality, hazard in hazards.of_personalities(ctx, covered, git_is_at_work=not run.work_tree):
        if not any(trouble.personality == personality for trouble in run.troubles):
            run.fail(personality, hazard)
    if open_questions(ctx.machine):
        from soulgit.workspace.guard.reconsidering import reconsider

        reconsider(tx, run)
    for hazard in hazards.of_workspace(ctx):
        run.fail("", hazard)
    run.result.notes.extend(hazards.warnings(ctx, covered))
    run.result.notes.extend(moves.unmentioned_agents(ctx))
    remind(ctx)
    is_whole = covered == ctx.ids()
    if is_whole and not run.troubles:
        with suppress(SoulgitError):  # then the next restore only overstates how long its edit was live
            ctx.machine.health.mark_checked(began, run.by_watcher)
    _tell_of_trouble(ctx, run, None if is_whole else ["", *covered])


def _tell_of_trouble(ctx: Context, run: Sync, checked: list[str] | None) -> None:
    for trouble in ctx.machine.health.note_troubles(run.troubles, checked):
        ctx.emit(unguarded(ctx, trouble))


def unguarded(ctx: Context, trouble: Trouble) -> Event:
    message = f"{trouble.personality or ctx.path}: not guarded: {trouble.message}"
    return Event("unguarded", trouble.personality, rfc3339(ctx.now()), message)
