"""What a call would write, and on whose behalf, before it runs."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from soulgit.policy.cause import Step
from soulgit.policy.paths import ANY_DEPTH, Files, Resolver
from soulgit.policy.tools.effect import Unplayable
from soulgit.policy.trust import Act, Conversations
from soulgit.policy.turns import Call, Turn


@dataclass(frozen=True)
class Forecast:
    steps: dict[str, Step]
    """By path, for each guarded file that the call would change."""
    unclear: tuple[str, ...]
    """Guarded files that it names, where the outcome cannot be worked out. Most likely the tool will refuse."""
    turn: Step
    """The cause of the turn so far, whatever is written. It has no bytes."""


def foresee(
    call: Call,
    session: str,
    turns: Iterable[Turn],
    live: Mapping[str, bytes],
    *,
    owners: Iterable[str],
    guarded: Iterable[str],
    resolve: Resolver = str,
) -> Forecast:
    """Judge `call` as the next in the running turn of `session`. With no such turn the cause is `unknown`.

    `live` has the guarded files that exist, by absolute path. Only those that the call names are looked up.
    """
    turns = list(turns)
    files = Files([*guarded], resolve)
    recorded = [index for index, turn in enumerate(turns) if turn.session == session]
    if recorded and turns[recorded[-1]].ended:
        recorded = []  # The turn that makes this call has not reached the records yet.
    if recorded:
        turn = turns[recorded[-1]]
        turn = turns[recorded[-1]] = replace(turn, calls=(*_calls_before(call, turn), call))
    else:
        turn = Turn("", session, "unverified", call.time, calls=(call,))
    talk = Conversations(turns, owners, files)
    act = Act(turn, len(turn.calls) - 1)

    def judge(before: bytes | None, after: bytes | None) -> Step:
        if recorded:
            return talk.judge(act, before, after)
        return Step(before, after)

    written: dict[str, bytes | None] = {}
    unclear = []
    for write in act.effect.writes:
        paths = [path for path in dict.fromkeys([*live, *written]) if files.names(write.path, path)]
        if not paths and files.guards(write.path):
            paths = _new_file(write.path, live, files)
        for path in paths:
            try:
                written[path] = write.apply(written.get(path, live.get(path)))
            except Unplayable:
                unclear.append(path)
    changed = {path: after for path, after in written.items() if path not in unclear and after != live.get(path)}
    steps = {path: judge(live.get(path), after) for path, after in changed.items()}
    return Forecast(steps, tuple(dict.fromkeys(unclear)), judge(None, None))


def _calls_before(call: Call, turn: Turn) -> tuple[Call, ...]:
    """Most runtimes record a call before they run it."""
    for index, other in enumerate(turn.calls):
        if other.ended is None and (other.tool, other.arguments) == (call.tool, call.arguments):
            return turn.calls[:index]
    return turn.calls


def _new_file(target: str, live: Iterable[str], files: Files) -> list[str]:
    """A new file in a skill that is looked up by name lies beside that skill's SKILL.md."""
    folder, anywhere, tail = target.partition(ANY_DEPTH)
    if not anywhere:
        return [target]
    skill, _, name = tail.partition("/")
    found = [path for path in live if files.names(f"{folder}{ANY_DEPTH}{skill}/SKILL.md", path)]
    return [path.removesuffix("SKILL.md") + name for path in found]
