"""An automaton's recent turns. It stores each step of the model when the step is over, all in one conversation."""

import re
from collections.abc import Iterator
from datetime import datetime, timedelta

from soulgit.policy.tools.automaton import STORED_SOUL
from soulgit.policy.turns import UNRECORDED, Turn
from soulgit.runtimes.automaton import RUNTIME
from soulgit.runtimes.automaton.evidence import address_in
from soulgit.runtimes.database import Database
from soulgit.runtimes.recent import json_in
from soulgit.runtimes.runtime import Agent, dig, same_place
from soulgit.runtimes.turns_builder import Builder, Speaker, when
from soulgit.runtimes.turns_process import Process
from soulgit.runtimes.turns_reading import Reader, Reading, unreadable

_SCHEMA = 11
_CHANNEL = "automaton"
# The model is shown its last 20 steps.
_MOST_STEPS = 100
_MOST_SOULS = 20
_HEADER = re.compile(r"\[Message from ([^\]\s]+)\]")
# Some of its times are in whole seconds.
_ROUNDING = timedelta(seconds=1)

_Souls = list[tuple[datetime, str]]


def _turns(reading: Reading) -> list[Turn]:
    builder = Builder(_CHANNEL, Speaker("relayed", channel=_CHANNEL), reading.place(None))
    with reading.database(RUNTIME.files(reading.agent.home)[0]) as database:
        if "schema_version" in database.tables:
            (version,) = database.query("SELECT max(version) FROM schema_version").fetchone()
            reading.note_version(database.path, version, _SCHEMA)
        columns = database.select("turns", "timestamp", "created_at", "input", "input_source", "tool_calls")
        steps = reading.last(database.query(f"SELECT {columns} FROM turns ORDER BY rowid DESC LIMIT {_MOST_STEPS}"))
        souls = _stored_souls(database)
        inbox = list(_inbox(database))
    for stamp, stored, text, source, calls in steps:
        time = when(stamp)
        ended = max(time, when(stored)) + _ROUNDING
        if text:
            builder.heard(time, text, speaker=_speaker(text, source, inbox))
        _add_calls(calls, souls, builder, time, ended)
    last_step = max((when(step[0]) for step in steps), default=None)
    for at, _ in souls:
        if last_step is None or at > last_step:  # Its step is not over, so who asked is not yet stored.
            builder.called(UNRECORDED, UNRECORDED, {}, at)
            builder.answered(UNRECORDED, "", at + _ROUNDING)
    return builder.turns


def _add_calls(stored: str, souls: _Souls, builder: Builder, time: datetime, ended: datetime) -> None:
    """A call that rewrote the soul takes the copy that it stored out of `souls`."""
    calls = json_in(stored)
    if not isinstance(calls, list):
        raise unreadable("a turn in the automaton's database is damaged")
    for call in calls:
        name, arguments = dig(call, "name"), dict(dig(call, "arguments") or {})
        arguments.pop(STORED_SOUL, None)
        written = [soul for soul in souls if time - _ROUNDING < soul[0] <= ended]
        if name in ("update_soul", "reflect_on_soul") and written and not dig(call, "error"):
            arguments[STORED_SOUL] = written[0][1]
            souls.remove(written[0])
        builder.called(dig(call, "id"), name, arguments, time)
        builder.answered(dig(call, "id"), str(dig(call, "result") or ""), ended, bool(dig(call, "error")))
    if not calls or dig(calls[-1], "name") == "sleep":
        builder.finished(ended)


def _stored_souls(database: Database) -> _Souls:
    if "soul_history" not in database.tables:
        return []
    columns = database.select("soul_history", "created_at", "content")
    rows = database.query(f"SELECT {columns} FROM soul_history ORDER BY rowid DESC LIMIT {_MOST_SOULS}").fetchall()
    return [(when(stamp), content) for stamp, content in reversed(rows)]


def _inbox(database: Database) -> Iterator[tuple[str, str]]:
    if "inbox_messages" in database.tables:
        columns = database.select("inbox_messages", "from_address", "content")
        yield from database.query(f"SELECT {columns} FROM inbox_messages ORDER BY rowid DESC LIMIT {_MOST_STEPS}")


def _speaker(text: str, source: str, inbox: list[tuple[str, str]]) -> Speaker:
    """The creator's messages arrive like anyone's, and several can arrive as one input."""
    if source in ("wakeup", "heartbeat"):
        return Speaker("schedule", channel=source)
    if source == "system":
        return Speaker("relayed", channel=_CHANNEL)
    # A sender can add a header with another's address, but cannot take away the one with their own.
    senders = {address_in(address) for address in _HEADER.findall(text)}
    senders.update(address_in(address) for address, content in inbox if content == text)
    if len(senders) == 1 and senders <= {address_in(address) for address, _ in inbox}:
        return Speaker("direct", senders.pop(), _CHANNEL)
    return Speaker("unverified", channel=_CHANNEL)


def _runs(process: Process, agent: Agent) -> bool:
    if process.has_open(RUNTIME.files(agent.home)[0]):
        return True
    return process.program.endswith("automaton") and same_place(process.path("", ".automaton"), agent.home)


READER = Reader(_turns, _runs)
