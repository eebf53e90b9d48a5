"""Deciding on a file tool's call before it runs, with the code that would judge its edit afterwards."""

import os
import time
from contextlib import suppress
from dataclasses import dataclass, replace

from soulgit.errors import SoulgitError
from soulgit.policy.cause import Cause, Step
from soulgit.policy.foresight import Forecast, foresee
from soulgit.policy.owners import is_owner
from soulgit.policy.turns import Call, Passage, Turn
from soulgit.runtimes.plugins import Speaker
from soulgit.runtimes.turns import read_turns
from soulgit.soul.document import Soul
from soulgit.store import layout
from soulgit.workspace.core.approved import approved
from soulgit.workspace.core.context import Context
from soulgit.workspace.core.folder import Folder, agent_of
from soulgit.workspace.core.guarded_file import GuardedFile, soul_files
from soulgit.workspace.core.transaction import Transaction, transaction
from soulgit.workspace.core.trust import trusted
from soulgit.workspace.guard.edits import Outcome, settle_turn, sort_turn
from soulgit.workspace.guard.enforcing import sync_personality
from soulgit.workspace.guard.run import Sync
from soulgit.workspace.plugin import wording
from soulgit.workspace.plugin.reach import candidates, folder_of, guarded_paths, name_of

PATIENCE_SECONDS = 1.5
"""How long a call waits for its runtime to record it."""


@dataclass(frozen=True)
class Attempt:
    call: Call
    session: str
    speaker: Speaker | None = None
    """Whose message the runtime says that it is answering."""
    is_forwarded: bool = False
    """Someone else wrote that message, though the records do not show it."""


def first_refusal(ctx: Context, personalities: list[str], attempt: Attempt) -> str | None:
    """What to tell the model if the call must not run. An edit that may run is left for the watcher to record."""
    ctx.machine.outbox.patience = 0
    for personality in personalities:
        if ctx.is_observing(personality):
            continue
        if refusal := _decide(ctx, personality, attempt, _recorded_turns(ctx, personality, attempt)):
            return refusal
    return None


def _recorded_turns(ctx: Context, personality: str, attempt: Attempt) -> tuple[Turn, ...]:
    agent, call = agent_of(ctx, personality), attempt.call
    if agent.runtime != call.place.runtime:
        return ()
    deadline = time.monotonic() + PATIENCE_SECONDS
    while True:
        turns = read_turns(agent, call.time).turns
        latest = [turn for turn in turns if turn.session == attempt.session][-1:]
        is_recorded = any(each.tool == call.tool and not each.ended for turn in latest for each in turn.calls)
        if is_recorded or time.monotonic() > deadline:
            break
        time.sleep(0.05)
    if attempt.is_forwarded:
        return tuple(_as_forwarded(turn) if turn in latest else turn for turn in turns)
    return turns


def _as_forwarded(turn: Turn) -> Turn:
    return replace(turn, words="", attached=(*turn.attached, Passage("forwarded-message", turn.words)))


@transaction
def _decide(tx: Transaction, personality: str, attempt: Attempt, turns: tuple[Turn, ...]) -> str | None:
    ctx = tx.context
    folder = folder_of(ctx, personality)
    files = _look(ctx, folder, list(candidates(folder, attempt.call)))
    if any(file.state != "approved" for file in files.values()):
        # The call may build on an edit that the watcher has not come to yet.
        sync_personality(tx, personality, Sync())
        folder = folder_of(ctx, personality)
        files = _look(ctx, folder, list(candidates(folder, attempt.call)))
    forecast = _forecast(ctx, folder, attempt, turns, files)
    policy, soul_name = folder.in_force.policy, ctx.machine.soul_name(personality)
    unclear = _look(ctx, folder, [name for path in forecast.unclear if (name := name_of(folder, path))])
    if risky := [name for name, file in unclear.items() if _is_risky(file, forecast.turn.cause)]:
        return wording.unclear(wording.named(risky, policy, soul_name))
    steps = {name: step for path, step in forecast.steps.items() if (name := name_of(folder, path))}
    if layout.SOUL in steps and not _is_soul(steps[layout.SOUL].after):
        return wording.no_soul_left()
    parts = [(file, steps[name]) for name, file in _look(ctx, folder, list(steps)).items()]
    if not parts:
        return None
    edits, kept = sort_turn(tx, folder, parts)
    waiting = [name for name, edit in edits.items() if kept[name] != edit.after]
    if not waiting:
        return None
    what, outcome = wording.named(waiting, policy, soul_name), Outcome()
    try:
        settle_turn(tx, folder, parts, outcome, from_live=False)
    except SoulgitError as error:
        return wording.not_stored(what, error.code)
    if proposal := outcome.asked.get(waiting[0]):
        return wording.held(what, proposal, is_partly_kept=bool(outcome.recorded))
    return None


def _look(ctx: Context, folder: Folder, names: list[str]) -> dict[str, GuardedFile]:
    """Without those that soulgit must leave alone, such as a key in a skill's folder."""
    files = {}
    for name in names:
        if name == layout.SOUL:
            head = approved(ctx.store, folder.personality)
            files[name] = soul_files(ctx, head, trusted(ctx, head)[0])[-1]
            continue
        with suppress(SoulgitError):
            files[name] = folder.look(name)
    return files


def _forecast(
    ctx: Context, folder: Folder, attempt: Attempt, turns: tuple[Turn, ...], files: dict[str, GuardedFile]
) -> Forecast:
    owners = ctx.machine.owners()
    live = {str(file.file): file.live for file in files.values() if file.live is not None}
    guarded = guarded_paths(folder)
    forecast = foresee(
        attempt.call, attempt.session, turns, live, owners=owners, guarded=guarded, resolve=os.path.realpath
    )
    speaker = attempt.speaker
    if forecast.turn.cause.kind != "unknown" or not (speaker and speaker.id):
        return forecast
    if speaker.is_direct and is_owner(speaker.id, owners):
        return forecast  # Trust needs the records, which alone show what the turn has read.
    # Hermes's background review leaves no record, but it works on what a stranger said.
    cause = Cause("stranger", speaker.id, speaker.id.partition(":")[0], attempt.call.tool, attempt.call.time)
    steps = {path: replace(step, cause=cause) for path, step in forecast.steps.items()}
    return Forecast(steps, forecast.unclear, Step(None, None, cause))


def _is_risky(file: GuardedFile, cause: Cause) -> bool:
    """Whether a write that cannot be worked out must be stopped. Most likely the tool would have refused it."""
    return cause.is_doubted or (cause.kind == "unknown" and file.tier == "review")


def _is_soul(data: bytes | None) -> bool:
    try:
        return data is not None and Soul.parse(data) is not None
    except SoulgitError:
        return False
