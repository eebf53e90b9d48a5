"""The cause of a change to a file. Trust needs recorded calls that give exactly the new bytes; doubt does not."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import datetime, timedelta
from functools import cache

from soulgit.policy.cause import KINDS, Explanation, Step
from soulgit.policy.paths import Files
from soulgit.policy.tools.effect import Unplayable
from soulgit.policy.tracing import NewText
from soulgit.policy.trust import LONGEST_CALL, Act, Conversations
from soulgit.policy.turns import UNRECORDED

# Some runtimes round their times, and a file's own time lags behind the clock.
_SLACK = timedelta(seconds=1)
# How long after a conversation a background review may still write down what it heard there.
AFTERMATH = timedelta(minutes=10)
_MOST_CALLS = 40

_Move = tuple[Act, bytes | None, bytes | None]


def explain_edit(
    talk: Conversations, path: str, before: bytes | None, after: bytes | None, since: datetime, until: datetime
) -> Explanation:
    """Who turned `before` into `after` in the live file at `path`.

    The file still held `before` at `since`, and held `after` by `until`. Give the latest `since` that is known: an
    older call is never trusted, and never blamed.
    """
    near = [act for act in talk.acts if act.call.time <= until + _SLACK and act.ended >= since - _SLACK]
    near.sort(key=lambda act: act.call.time)
    aimed = [act for act in near if any(talk.files.names(write.path, path) for write in act.effect.writes)]
    playable = [act for act in aimed if act.ended >= since and not act.call.failed][-_MOST_CALLS:]

    accounts = []
    if before != after:
        judge = cache(talk.judge)
        accounts = [_account(talk, judge, path, moves) for moves in _replays(talk.files, path, before, after, playable)]
    # Where the records can be read in several ways, the least trusted reading stands, and then the fullest.
    steps = max(filter(None, accounts), key=lambda steps: (max(map(_distrust, steps)), len(steps)), default=None)
    if steps:
        waiting = any(UNRECORDED in step.cause.read for step in steps)
        return Explanation(tuple(steps), settled=not waiting, replayed=True)

    step = _suspect(talk, before, after, near, aimed) or _overheard(talk, before, after, since, until)
    waiting = any(act.call.tool == UNRECORDED for act in near) or (_is_running(talk, until) and not step)
    return Explanation((step or Step(before, after),), settled=not waiting)


def explain_request(
    talk: Conversations, before: bytes | None, after: bytes | None, reason: str, at: datetime
) -> Explanation:
    """On whose behalf the agent proposed a change at this time. To be trusted, a call must be seen to run soulgit."""
    running = {
        act: "\n".join(map(str, [act.call.tool, *act.call.arguments.values()]))
        for act in talk.acts
        if act.call.time <= at + _SLACK and act.ended >= at
    }
    asking = [act for act, text in running.items() if re.search("soulgit|propose_change", text)]
    certain = [act for act in asking if reason in running[act]]
    judged = {act: talk.judge(act, before, after) for act in certain or running}
    steps = [step for act, step in judged.items() if act in asking or step.cause.is_doubted]
    if not steps:
        return Explanation((Step(before, after),), settled=not _is_running(talk, at))
    step = max(steps, key=_distrust)
    return Explanation((step,), settled=UNRECORDED not in step.cause.read)


def _is_running(talk: Conversations, at: datetime) -> bool:
    return any(turn.ended is None and at - LONGEST_CALL <= turn.time <= at + _SLACK for turn in talk.turns)


def _distrust(step: Step) -> int:
    return KINDS.index(step.cause.kind)


def _replays(
    files: Files, path: str, before: bytes | None, after: bytes | None, acts: list[Act]
) -> Iterator[list[_Move]]:
    """Each unbroken run of calls that gives the new bytes. Those before it were seen at an earlier sync, and those
    after it had not yet run."""

    @cache
    def play(act: Act, data: bytes | None) -> bytes | None:
        for write in act.effect.writes:
            if files.names(write.path, path):
                data = write.apply(data)
        return data

    # Calls of turns that overlap may have run in the order that they began or in the order that they ended.
    for order in dict.fromkeys([tuple(acts), tuple(sorted(acts, key=lambda act: act.ended))]):
        for start in range(len(order)):
            moves: list[_Move] = []
            data = before
            for act in order[start:]:
                try:
                    moves.append((act, data, play(act, data)))
                except Unplayable:
                    break
                data = moves[-1][2]
                if data == after:
                    yield list(moves)


def _account(talk: Conversations, judge: Callable[..., Step], path: str, moves: list[_Move]) -> list[Step] | None:
    """One step for each turn. None if a trusted call only carried along what somebody else had written."""
    steps: list[Step] = []
    for act, before, after in moves:
        if before == after:
            continue
        step = judge(act, before, after)
        if not step.cause.is_doubted and _was_already_there(talk, path, act, NewText.of(before, after)):
            return None
        if steps and steps[-1].turn == step.turn:
            first = steps.pop()
            unprompted = first.unprompted or step.unprompted
            step = replace(max(first, step, key=_distrust), before=first.before, after=after, unprompted=unprompted)
        steps.append(step)
    return steps


def _was_already_there(talk: Conversations, path: str, act: Act, new: NewText) -> bool:
    """Whether the turn saw the new text in the file before writing any. Saving the whole file must not vouch for it."""
    for earlier in talk.earlier_in_turn(act):
        if any(talk.files.names(write.path, path) for write in earlier.effect.writes):
            break
        if any(talk.files.names(read, path) for read in earlier.effect.reads) and new.stands_in(earlier.call.result):
            return True
    return False


def _suspect(
    talk: Conversations, before: bytes | None, after: bytes | None, near: list[Act], aimed: list[Act]
) -> Step | None:
    """The least trusted turn that ran a writing tool or a shell at the time."""
    able = [act for act in near if act.effect.may_write or (act.effect.writes and not act.call.failed)]
    able += [act for act in near if act.effect.shell and act.effect.writes and act.call.failed]
    # One call stands for its turn: the last that names the file, or else the last of all.
    chosen = {act.turn.id: act for act in able} | {act.turn.id: act for act in able if act in aimed}
    last = {act.turn.id: act for act in able}
    suspects = []
    for act in dict.fromkeys([*chosen.values(), *last.values()]):
        step = talk.judge(act, before, after)
        if step.cause.is_doubted:
            suspects.append(((_distrust(step), bool(step.details.first_seen), act in aimed, act.call.time), step))
    if not suspects:
        return None
    return max(suspects, key=lambda suspect: suspect[0])[1]


def _overheard(
    talk: Conversations, before: bytes | None, after: bytes | None, since: datetime, until: datetime
) -> Step | None:
    """No call explains the text, but someone had just said it. Hermes's background review leaves no other trace."""
    new = NewText.of(before, after, talk.owners_words(until))
    source = talk.first_seen(new, talk.sources_since(since - AFTERMATH, until))
    if not source:
        return None
    if talk.speaker(source.turn) == "stranger":
        return talk.step(source.turn, "stranger", before, after, None, [], source)
    return talk.step(source.turn, "outside", before, after, None, [source], source)
