"""Hermes's recent turns. `state.db` holds each call before it runs, and one speaker for each session."""

import os
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any, NamedTuple

from soulgit.policy.tools import effect_of
from soulgit.policy.turns import Passage, Turn
from soulgit.runtimes.config import read_config, read_dotenv, several, table
from soulgit.runtimes.database import Database
from soulgit.runtimes.hermes.evidence import own_words, speaker_of
from soulgit.runtimes.hermes.homes import root_of, settings
from soulgit.runtimes.hermes.loads import working_folder
from soulgit.runtimes.recent import json_in, text_of
from soulgit.runtimes.runtime import Agent, Record, dig, is_file, same_place, sender_id
from soulgit.runtimes.turns_builder import QUOTED, Builder, Speaker, pictures, when
from soulgit.runtimes.turns_process import Process
from soulgit.runtimes.turns_reading import MOST_RECORDS, Conversation, Reader, Reading, unreadable
from soulgit.soul.evidence import CLI

_SCHEMA = 22
_SESSION = ("source", "user_id", "session_key", "chat_id", "chat_type", "origin_json")
_MORE = ("display_name", "parent_session_id", "end_reason", "cwd")
_SUMMARIES = ("[CONTEXT COMPACTION", "[CONTEXT SUMMARY]", "[PRIOR CONTEXT", "[Your active task list")
_REPLY = re.compile(r'\[Replying to(?: your previous message)?: "(.*)"\]', re.DOTALL)
_ATTACHMENT = re.compile(r"\[The user sent (?!a voice)|\[Content of |\n\[New message\]\n")
_REFERENCES = "\n--- Attached Context ---\n"
_JOB_INPUT = re.compile(r"^## (?:Script Output|Script Error|Output from job)", re.MULTILINE)
_MOST_PARENTS = 2
_MOST_OPEN_SESSIONS = 2_000
# Rows that are copied together get new times, a microsecond apart. No tool answers that fast.
_COPIED = timedelta(microseconds=20)
_LONG_AGO = datetime.fromtimestamp(0, UTC)


class _Row(NamedTuple):
    number: int
    role: str
    content: Any
    call_id: str | None
    tool: str | None
    calls: str | None
    time: float
    compacted: int

    @property
    def parts(self) -> object:
        if isinstance(self.content, str) and self.content.startswith("\0json:"):
            return json_in(self.content.removeprefix("\0json:"))
        return self.content

    @property
    def text(self) -> str:
        return text_of(self.parts)


def _turns(reading: Reading) -> list[Turn]:
    agent = reading.agent
    turns: list[Turn] = []
    with reading.database(agent.home / "state.db") as database:
        if "schema_version" in database.tables:
            (version,) = database.query("SELECT max(version) FROM schema_version").fetchone()
            reading.note_version(database.path, version, _SCHEMA)
        columns = database.select("messages", "session_id", "timestamp")
        recent = reading.recent_sessions(database.query(f"SELECT {columns} FROM messages ORDER BY rowid DESC"))
        if not recent:
            return []
        variables = {**os.environ, **read_dotenv(agent.home / ".env", [])}
        folder = working_folder(agent, settings(agent.home, []), variables, [])
        lineages = [list(_lineage(database, name)) for name in recent]
        continued = {session["id"] for lineage in lineages for session in lineage[1:]}
        for lineage in lineages:
            session = lineage[0]
            if session["id"] in continued:
                continue
            # A continuation may be stored before its speaker is.
            named = next((each for each in lineage if each["user_id"]), session)
            builder = Builder(session["id"], _speaker(named, agent), reading.place(session["cwd"] or folder))
            rows = sorted(reading.last(_rows(database, lineage)))
            for row in _without_copies(rows):
                _add(row, builder)
            turns += builder.turns
    return turns


def _session(database: Database, name: str) -> dict[str, str]:
    columns = database.select("sessions", "source", **dict.fromkeys((*_SESSION[1:], *_MORE), "NULL"))
    row = database.query(f"SELECT {columns} FROM sessions WHERE id = ?", (name,)).fetchone()
    session = dict.fromkeys((*_SESSION, *_MORE), "")
    session.update((key, str(value or "")) for key, value in zip(list(session), row or (), strict=False))
    return session | {"id": name}


def _lineage(database: Database, name: str) -> Iterator[dict[str, str]]:
    """A session, and those that it took over from when they grew too long."""
    session = _session(database, name)
    yield session
    for _ in range(_MOST_PARENTS):
        parent = _session(database, session["parent_session_id"])
        if parent["end_reason"] != "compression" or parent["source"] != session["source"]:
            return
        yield parent
        session = parent


def _rows(database: Database, lineage: list[dict[str, str]]) -> Iterator[_Row]:
    columns = database.select(
        "messages", "role", "content", "tool_call_id", "tool_name", "tool_calls", "timestamp", compacted="0"
    )
    newest = f"SELECT rowid, {columns} FROM messages WHERE session_id = ? ORDER BY timestamp DESC LIMIT {MOST_RECORDS}"
    for session in lineage:
        for values in database.query(newest, (session["id"],)):
            row = _Row(*values)
            yield row._replace(compacted=row.compacted or session is not lineage[0])


def _without_copies(rows: list[_Row]) -> Iterator[_Row]:
    """Compaction stores the rows that it keeps a second time, beside its summary."""
    summaries = [row.time for row in rows if row.text.startswith(_SUMMARIES)]
    originals: dict[object, float] = {}
    for row in rows:
        call_ids = tuple(str(dig(call, "id")) for call in several(json_in(row.calls)))
        key = row.role, row.call_id or call_ids or row.text
        if key in originals and (originals[key] == row.time or any(abs(row.time - at) < 0.1 for at in summaries)):
            continue
        if row.compacted:
            originals[key] = row.time
        yield row


def _speaker(session: dict[str, str], agent: Agent) -> Speaker:
    source = session["source"]
    if source == "cron":
        return _scheduler(session["id"], agent)
    if source == "curator":
        return Speaker("schedule", channel=source)
    user = speaker_of(*(session[column] for column in _SESSION))
    if user is None:
        return Speaker("relayed", channel=source)
    if user.sender == CLI:
        return Speaker("direct", CLI, CLI)
    name = str(dig(json_in(session["origin_json"]), "user_name") or "")
    speaker = Speaker("unverified", user.sender or None, source, session["display_name"], name)
    if user.sender.startswith(f"{source}:group:"):
        return replace(speaker, origin="group", sender=None, name="")
    if user.direct is False:
        return replace(speaker, origin="group")
    if user.direct and source != "email":  # Anyone can write any address into a mail.
        return replace(speaker, origin="direct")
    return speaker


def _scheduler(session: str, agent: Agent) -> Speaker:
    """A job is only as trusted as whoever asked for it."""
    for job in several(read_config(agent.home / "cron/jobs.json", []).get("jobs")):
        origin = table(dig(job, "origin"))
        if not (origin.get("platform") and session.startswith(f"cron_{dig(job, 'id')}_")):
            continue
        sender = sender_id(origin["platform"], origin.get("user_id") or origin.get("chat_id"))
        speaker = Speaker("schedule", sender, "cron", str(origin.get("chat_name") or ""))
        if re.fullmatch(r"-\d+|.*@g\.us|group:.*", str(origin.get("chat_id"))):
            return replace(speaker, origin="group")
        return speaker
    return Speaker("schedule", channel="cron")


def _add(row: _Row, builder: Builder) -> None:
    time, text = when(row.time), row.text
    is_summary = row.role != "tool" and text.startswith(_SUMMARIES)
    if is_summary:
        builder.recall(Passage("conversation-summary", text))
    if row.role == "assistant" and row.calls:
        calls = json_in(row.calls)
        if not isinstance(calls, list):
            raise unreadable(f"message {row.number} in Hermes's database is damaged")
        for call in calls:
            function = dig(call, "function") or call
            name = dig(function, "name")
            builder.called(dig(call, "id") or name, name, dig(function, "arguments"), time)
    elif row.role == "tool":
        _add_result(row, builder)
    elif row.role == "assistant" and not is_summary:
        builder.finished(time, text)
    elif row.role == "user" and not is_summary:
        _add_message(row, builder)


def _add_message(row: _Row, builder: Builder) -> None:
    time, text, words = when(row.time), row.text, own_words(row.content)
    if builder.speaker.channel == "cron":
        attached = [Passage("input-of-the-job", text)] * bool(_JOB_INPUT.search(text))
        builder.heard(time, text.rpartition("]\n\n")[2], attached)
    elif text.startswith("[Cron delivery:") and not builder.is_open:
        builder.injected(time, text, "scheduled-report")
        builder.finished(time)
    elif words is None:
        builder.injected(time, text)
    else:
        around = text.removesuffix(words)
        words, _, references = words.partition(_REFERENCES)
        attached = [*pictures(row.parts), *(Passage(QUOTED, quoted) for quoted in _REPLY.findall(around))]
        if references or _ATTACHMENT.search(text):
            attached.append(Passage("attachment", around + references))
        builder.heard(time, words, attached)


def _add_result(row: _Row, builder: Builder) -> None:
    key = row.call_id
    if not builder.waiting(key):
        key = row.tool  # Some providers give their calls no ids.
    time, call = when(row.time), builder.waiting(key)
    answer = _answer(row.text)
    failed = bool(answer.get("error") or answer.get("exit_code") or answer.get("staged"))
    failed = failed or answer.get("success") is False or row.text.startswith("Error")
    if call:
        if call.tool in ("write_file", "patch") and isinstance(answer.get("resolved_path"), str):
            call = replace(call, arguments={**call.arguments, "path": answer["resolved_path"]})
        if timedelta() < time - call.time < _COPIED:
            call, time = replace(call, time=_LONG_AGO), _LONG_AGO
        builder.amend(key, call)
        if call.tool == "terminal" and not failed and "cd " in str(call.arguments.get("command")):
            # Its shell stays where it was left, and the file tools follow it.
            cwd = effect_of(call.tool, call.arguments, call.place).cwd
            builder.place = replace(builder.place, cwd=cwd or builder.place.cwd)
    builder.answered(key, row.text, time, failed)


def _answer(result: str) -> Record:
    """Hermes may add a hint after a tool's JSON."""
    if not result.startswith("{"):
        return {}
    return table(json_in(result) or json_in(result.partition("\n\n")[0]))


def _holding(reading: Reading, holds: Callable[[str], bool]) -> list[Conversation]:
    found = []
    with reading.database(reading.agent.home / "state.db") as database:
        database.select("sessions", "system_prompt", "ended_at")
        latest = f"SELECT rowid FROM sessions ORDER BY rowid DESC LIMIT {_MOST_OPEN_SESSIONS}"
        prompts = f"SELECT id, system_prompt FROM sessions WHERE ended_at IS NULL AND rowid IN ({latest})"
        for name, prompt in database.query(prompts):
            reading.check_time()
            if isinstance(prompt, str) and holds(prompt):
                who = _speaker(_session(database, name), reading.agent)
                found.append(Conversation(name, who.channel or "", who.sender, who.chat, who.origin == "group"))
    return found


def _approval_note(agent: Agent, file: Path) -> str | None:
    if file.is_relative_to(agent.home / "skills"):
        return None
    return f"Hermes reads {file.name} when a conversation begins; send /new in the chat to apply the change there."


def _runs(process: Process, agent: Agent) -> bool:
    home = process.path(process.variable("HERMES_HOME"), ".hermes")
    root = root_of(home)
    profile = process.option("-p", "--profile").lower()
    if not profile and home == root and is_file(root / "active_profile"):
        profile = (root / "active_profile").read_text(errors="replace").strip()
    if profile == "default":
        home = root
    elif profile:
        home = root / "profiles" / profile
    # The active profile may have changed since it started, and one gateway can serve several.
    return same_place(home, agent.home) or process.has_open(agent.home / "state.db")


READER = Reader(_turns, _runs, _holding, _approval_note)
