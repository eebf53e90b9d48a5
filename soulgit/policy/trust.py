"""How far one call can be trusted, from who spoke and what the model had been shown by then."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cache, cached_property

from soulgit.policy.cause import Cause, Details, Kind, Step
from soulgit.policy.owners import is_owner
from soulgit.policy.paths import Files
from soulgit.policy.tools import effect_of
from soulgit.policy.tools.effect import Effect
from soulgit.policy.tracing import NewText, Words, only_agrees
from soulgit.policy.turns import Call, Turn

# A call with no result is taken to be over after this long. It is how long the runtimes wait for an approval.
LONGEST_CALL = timedelta(minutes=10)
_MOST_CHARACTERS = 600_000
_MOST_SOURCES = 8


@dataclass(frozen=True, eq=False)
class Act:
    """A call, in its turn."""

    turn: Turn
    index: int

    @property
    def call(self) -> Call:
        return self.turn.calls[self.index]

    @cached_property
    def effect(self) -> Effect:
        return effect_of(self.call.tool, self.call.arguments, self.call.place)

    @property
    def ended(self) -> datetime:
        return self.call.ended or self.turn.ended or self.call.time + LONGEST_CALL


@dataclass(frozen=True)
class Source:
    """Outside content that the model was shown."""

    id: str
    description: str
    text: str
    turn: Turn


class Conversations:
    def __init__(self, turns: Iterable[Turn], owners: Iterable[str], files: Files) -> None:
        self.turns = list(turns)
        self.files = files
        self._owners = list(owners)
        self._acts = {id(turn): [Act(turn, index) for index in range(len(turn.calls))] for turn in self.turns}
        self._passage = cache(Words)
        self.acts = [act for acts in self._acts.values() for act in acts]

    def speaker(self, turn: Turn) -> Kind:
        if turn.origin == "relayed":
            return "outside"
        if turn.origin == "direct" and is_owner(turn.sender, self._owners):
            return "owner"
        if turn.origin == "schedule" and (turn.sender is None or is_owner(turn.sender, self._owners)):
            return "schedule"
        return "stranger"

    def judge(self, act: Act, before: bytes | None, after: bytes | None) -> Step:
        """The step that this call made, if it is what turned `before` into `after`."""
        launcher = self._launcher(act)
        if launcher:
            step = self.judge(launcher, before, after)
            if step.cause.is_doubted:
                return step
        turn, kind = act.turn, self.speaker(act.turn)
        lead_up = self._lead_up(turn)
        read = [source for earlier in lead_up for source in self._sources(earlier)]
        read += self._read(turn, act.index + act.effect.fetches)
        asked = "\n".join(each.words for each in (*lead_up, turn) if self.speaker(each) == "owner")
        new = NewText.of(before, after, asked, self.owners_words(turn.time))
        if kind == "stranger":
            found = self.first_seen(new, [*self._message(turn), *read])
            return self.step(turn, kind, before, after, act.call, read, found)
        found = self.first_seen(new, [*self._earlier_sources(act), *read])
        if found:
            read.insert(0, found)
        # Text that nobody was seen to ask for may be what an earlier page asked for, in other words.
        seen = [source for earlier in self._before(turn) for source in self._sources(earlier)]
        suspects = list(_newest(seen)) if new.strays_beyond_manner(asked) else []
        read = read or [source for source in suspects if self._passage(source.text).speaks_to_the_agent]
        if read or kind == "outside":
            return self.step(turn, "outside", before, after, act.call, read, found)
        if not turn.can_vouch:
            return Step(before, after, turn=turn.id)
        step = self.step(turn, kind, before, after, act.call, [], None)
        if kind != "owner" or not new.strays_from(asked):
            return step
        if suspects:
            step = replace(step, details=replace(step.details, read_earlier=_id(suspects[0].id) or ""))
        return replace(step, unprompted=bool(seen) or any(each.recalled for each in (*self._before(turn), turn)))

    def step(
        self,
        turn: Turn,
        kind: Kind,
        before: bytes | None,
        after: bytes | None,
        call: Call | None,
        read: list[Source],
        found: Source | None,
    ) -> Step:
        sources = tuple(dict.fromkeys(_id(source.id) or "" for source in read))[:_MOST_SOURCES]
        cause = Cause(kind, _id(turn.sender), _id(turn.channel), None, turn.time, sources)
        if call:
            cause = replace(cause, tool=_id(call.tool), time=call.time)
        details = Details(
            _line(turn.session), _line(turn.chat), turn.origin == "group", _line(turn.name), _line(turn.words, 500)
        )
        if found:
            details = replace(details, first_seen=_line(found.description))
        return Step(before, after, cause, details, turn.id)

    def owners_words(self, until: datetime) -> str:
        return "\n".join(turn.words for turn in self.turns if turn.time <= until and self.speaker(turn) == "owner")

    def sources_since(self, since: datetime, until: datetime) -> list[Source]:
        """The outside content of every conversation that went on between these times."""
        sessions = {turn.session for turn in self.turns if turn.time <= until and (turn.ended or until) >= since}
        turns = [turn for turn in self.turns if turn.session in sessions and turn.time <= until]
        return [source for turn in turns for source in (*self._sources(turn), *self._planted(turn))]

    def first_seen(self, new: NewText, sources: list[Source]) -> Source | None:
        found = None
        for source in _newest(sources):
            if new.traces_to(self._passage(source.text)):
                found = source
        return found

    def earlier_in_turn(self, act: Act) -> list[Act]:
        return self._acts[id(act.turn)][: act.index]

    def _launcher(self, act: Act) -> Act | None:
        """The call that may have begun this turn: an agent can start a sub-agent, or its own command line."""
        turn = act.turn
        if turn.origin != "relayed" and turn.channel != "cli":
            return None
        running = [
            other
            for other in self.acts
            if other.turn.session != turn.session
            and other.turn.time < turn.time
            and other.call.time <= turn.time <= other.ended
            and other.effect.may_write
        ]
        strangers = [other for other in running if self.speaker(other.turn) == "stranger"]
        if turn.origin != "relayed":
            # The creator may well have two terminals open, so another's call counts only if it names the program.
            program = act.call.place.runtime.removesuffix("-code")
            running = [other for other in running if re.search(rf"(?<![.\w]){program}\s", str(other.call.arguments))]
        return next(iter(strangers + running), None)

    def _before(self, turn: Turn) -> list[Turn]:
        earlier = []
        for other in self.turns:
            if other is turn:
                break
            if other.session == turn.session:
                earlier.append(other)
        return earlier

    def _lead_up(self, turn: Turn) -> list[Turn]:
        """The turns that this one only carries on: it broke into them, or says no more than "yes, do that"."""
        lead_up: list[Turn] = []
        for earlier in reversed(self._before(turn)):
            if not (turn.interrupts or (turn.origin == "direct" and only_agrees(turn.words))):
                break
            lead_up.insert(0, earlier)
            turn = earlier
        return lead_up

    def _earlier_sources(self, act: Act) -> Iterator[Source]:
        for turn in (*self._before(act.turn), act.turn):
            if turn is not act.turn:
                yield from self._sources(turn)
            for passage in turn.recalled:
                if not is_owner(passage.sender, self._owners):
                    yield Source(passage.source, _describe(passage.source), passage.text, turn)
        # Text also crosses between conversations, in a file, a reminder or a scheduled job.
        for turn in self.turns:
            if turn.session != act.turn.session and turn.time <= act.call.time:
                yield from self._planted(turn)

    def _planted(self, turn: Turn) -> Iterator[Source]:
        """What a stranger's turn, or one that read outside content, gave to its tools."""
        doubted = self.speaker(turn) in ("stranger", "outside") or bool(turn.attached)
        for act in self._acts[id(turn)]:
            if doubted:
                text = "\n".join(map(str, act.call.arguments.values()))
                who = turn.sender or turn.channel or "unknown"
                yield Source(f"{act.call.tool}:{who}", f"a call to {act.call.tool} in a chat with {who}", text, turn)
            doubted = doubted or self._result(act) is not None

    def _sources(self, turn: Turn) -> list[Source]:
        return [*self._message(turn), *self._read(turn, len(turn.calls))]

    def _message(self, turn: Turn) -> Iterator[Source]:
        if self.speaker(turn) in ("stranger", "outside"):
            who = turn.sender or turn.channel or "unknown"
            yield Source(f"message:{who}", f"a message from {who}", turn.words, turn)

    def _read(self, turn: Turn, calls: int) -> list[Source]:
        """What came with the message, and from its first few calls."""
        attached = [Source(each.source, _describe(each.source), each.text, turn) for each in turn.attached]
        results = map(self._result, self._acts[id(turn)][:calls])
        return [*attached, *filter(None, results)]

    def _result(self, act: Act) -> Source | None:
        call, effect = act.call, act.effect
        unguarded = [path for path in effect.reads if not self.files.guards(path)]
        unguarded += [folder for folder in effect.lists if not self.files.holds_guarded(folder)]
        if call.failed and not effect.writes and not effect.shell:
            unguarded = []  # The file was not there, or could not be opened.
        if not (unguarded or effect.outside):
            return None
        description = ", ".join([f"the result of {call.tool}", *filter(None, [effect.host]), *unguarded[:1]])
        return Source(":".join(filter(None, [call.tool, effect.host])), description, call.result, act.turn)


def _newest(sources: list[Source]) -> Iterator[Source]:
    """As many as there is time to search, newest first."""
    room = _MOST_CHARACTERS
    for source in sorted(sources, key=lambda source: source.turn.time)[::-1]:
        if room <= 0:
            return
        yield source
        room -= len(source.text)


def _describe(source: str) -> str:
    name, _, whose = source.partition(":")
    return ", ".join(filter(None, [f"the {name.replace('-', ' ')}", whose]))


def _id(text: str | None) -> str | None:
    if not text:
        return None
    return re.sub(r"[^A-Za-z0-9_.:@+=/-]+", "_", _line(text, 100))


def _line(text: str, limit: int = 200) -> str:
    from soulgit.soul.credentials import mask  # Its patterns take a while to compile.

    visible = "".join(each if each.isprintable() else " " for each in mask(text[: 8 * limit]))
    line = " ".join(visible.split())
    if len(line) > limit:
        return f"{line[: limit - 1]}…"
    return line
