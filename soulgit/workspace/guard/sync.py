"""Bringing every live file back to its approved text, and noting whether that worked."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime

from soulgit.errors import SoulgitError
from soulgit.machine import registry
from soulgit.machine.health import Trouble
from soulgit.results import Event, Proposal, explained
from soulgit.soul.stamps import rfc3339
from soulgit.workspace.core import live
from soulgit.workspace.core.approved import Approved, approved
from soulgit.workspace.core.capture import capture, report_restore
from soulgit.workspace.core.context import Context
from soulgit.workspace.core.guarded_file import GuardedFile, Place, look, soul_places
from soulgit.workspace.core.transaction import Transaction, transaction
from soulgit.workspace.core.trust import trusted
from soulgit.workspace.guard import hazards, unfinished
from soulgit.workspace.guard.renames import follow_renames

_ATTEMPTS = 3


@dataclass(frozen=True)
class SyncResult:
    proposals: list[Proposal] = field(default_factory=list)
    """Those that this run opened."""
    restored: list[str] = field(default_factory=list)
    updated: list[str] = field(default_factory=list)
    """Personalities whose file was only behind the approved branch."""
    events: list[Event] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    """Why a file is not guarded. One file's problem never stops the others."""


@dataclass
class Sync:
    """One pass over the files of some personalities: how it is to go about it, and what it has found so far."""

    by_watcher: bool = False
    unchanged_until: datetime | None = None
    """A watcher knows that no file had changed by then."""
    work_tree: bool = True
    """False while git is at work there."""
    after_merge: bool = False
    """It runs in the hook that git calls before it has tidied up."""
    result: SyncResult = field(default_factory=SyncResult)
    troubles: list[Trouble] = field(default_factory=list)
    is_waiting: bool = False
    """A writer still has a file open, so a watcher should look again soon."""

    def fail(self, personality: str, error: Exception, unguards: bool = True) -> None:
        code = error.code if isinstance(error, SoulgitError) else "bug"
        trouble = Trouble(personality, code, explained(error))
        _add(self.result.problems, str(trouble))
        if unguards:
            self.troubles.append(trouble)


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
    if not run.by_watcher and (report := ctx.machine.outbox.report()):
        result.notes.append(report)
    return result


@transaction
def _sync_all(tx: Transaction, run: Sync) -> None:
    ctx = tx.context
    registry.register(ctx.store.local)
    follow_renames(ctx, run.result.notes, run.fail)
    covered = ctx.covered()
    for personality in covered:
        sync_personality(tx, personality, run)
        for hazard in hazards.of_personality(ctx, personality, git_is_at_work=not run.work_tree):
            if not any(trouble.personality == personality for trouble in run.troubles):
                run.fail(personality, hazard)
    for hazard in hazards.of_workspace(ctx):
        run.fail("", hazard)
    run.result.notes.extend(hazards.warnings(ctx, covered))
    is_whole = covered == ctx.ids()
    if is_whole and not run.troubles:
        with suppress(SoulgitError):  # then the next restore only overstates how long its edit was live
            ctx.machine.health.mark_checked(run.by_watcher)
    _tell_of_trouble(ctx, run, None if is_whole else ["", *covered])


def sync_personality(tx: Transaction, personality: str, run: Sync) -> None:
    """It never raises: what goes wrong with one file is noted, and the next file is dealt with."""
    ctx = tx.context
    try:
        head = approved(ctx.store, personality)
        in_force, warning = trusted(ctx, head)
        places = soul_places(ctx, personality)
    except Exception as error:
        run.fail(personality, error)
        return
    run.result.notes.extend(filter(None, [warning]))
    for place in places:
        try:
            if place.link or run.work_tree:
                _sync_soul(ctx, place, head, in_force, run)
        except Exception as error:
            run.fail(personality, error, unguards=place is places[-1])


def release_held(tx: Transaction, personality: str, proposal: str) -> None:
    """After a decision, put the approved text into a file that was left holding that proposal."""
    placements = tx.context.machine.placements.of(personality).values()
    if any(placed.captured == proposal and placed.held_since for placed in placements):
        sync_personality(tx, personality, Sync())


def _sync_soul(ctx: Context, place: Place, head: Approved, in_force: Approved, run: Sync) -> None:
    run.is_waiting |= unfinished.collect(ctx, place, head)
    for _ in range(_ATTEMPTS):
        file = look(ctx, place, head, in_force)
        if file.state == "approved":
            live.confirm(ctx, file, in_force)
            run.is_waiting |= run.by_watcher and unfinished.is_open(file)
            return
        if run.unchanged_until and not ctx.machine.placements.get(place.key).held_since:
            file = replace(file, since=max(run.unchanged_until, file.since or run.unchanged_until))
        try:
            if not _restore(ctx, head, in_force, file, run):
                return
        except Exception:
            with suppress(SoulgitError):
                live.hold(ctx, file)
            raise
    if look(ctx, place, head, in_force).state != "approved":
        raise SoulgitError("busy", f"{place.file} is being rewritten without pause", "stop the program that writes it")


def _restore(ctx: Context, head: Approved, in_force: Approved, file: GuardedFile, run: Sync) -> bool:
    """Keep the edit and write the approved text, unless the file changes meanwhile. False if it is to be left."""
    name, result = head.personality, run.result
    if file.state == "broken":
        raise hazards.folder_is_gone(name, file.file)
    if not file.place.link and (obstacle := ctx.store.writer.obstacle(run.after_merge)):
        raise SoulgitError(obstacle.code, f"{file.file} is left as it is: {obstacle.message}", obstacle.hint)
    changed_at, kept = file.changed_at(), None
    if file.state == "edited":
        kept = unfinished.set_aside(ctx, file)
        run.is_waiting |= kept is not None
        kept = kept or capture(ctx, head, file)
    if kept and kept.leave:
        what = f"an edit of {file.file} is in quarantine" if kept.is_quarantined else kept.note
        how_long = "in observe mode" if ctx.is_observing(name) else "for now"
        result.notes.append(f"{name}: {what}, and stays live {how_long}")
        return False
    if not live.put(ctx, file, file.approved):
        return True
    live.mark_placed(ctx, file.place, in_force.commit, kept.proposal.id if kept and kept.proposal else None)
    if file.state == "outdated":
        _add(result.updated, name)
    else:
        _add(result.restored, name)
        report_restore(ctx, in_force, file, kept, changed_at)
    return True


def _tell_of_trouble(ctx: Context, run: Sync, checked: list[str] | None) -> None:
    for trouble in ctx.machine.health.note_troubles(run.troubles, checked):
        ctx.emit(unguarded(ctx, trouble))


def unguarded(ctx: Context, trouble: Trouble) -> Event:
    message = f"{trouble.personality or ctx.path}: not guarded: {trouble.message}"
    return Event("unguarded", trouble.personality, rfc3339(ctx.now()), message)


def _add(items: list[str], item: str) -> None:
    if item not in items:
        items.append(item)
