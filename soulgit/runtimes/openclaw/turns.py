"""OpenClaw's recent turns. Each message names its sender, and different people's direct chats can share a session."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from soulgit.policy.turns import Passage, Turn
from soulgit.runtimes.config import read_config, several, table
from soulgit.runtimes.database import Database
from soulgit.runtimes.lines import MAX_LINE_BYTES
from soulgit.runtimes.openclaw.evidence import is_person, speaker_of
from soulgit.runtimes.openclaw.homes import DATABASE, config_of, root_of
from soulgit.runtimes.openclaw.stores import Session
from soulgit.runtimes.recent import blocks, json_in, text_of
from soulgit.runtimes.runtime import Agent, Record, dig, is_file, same_place
from soulgit.runtimes.turns_builder import QUOTED, Builder, Speaker, pictures, when
from soulgit.runtimes.turns_process import Process
from soulgit.runtimes.turns_reading import MOST_RECORDS, Reader, Reading, unreadable
from soulgit.soul.evidence import CLI

_SCHEMA = 23
_TRANSCRIPT_VERSION = 4
_SCHEDULES = ("cron", "heartbeat")
_ATTACHMENT = re.compile(r"\[media attached(?![^\]]*audio/)|<file name=|^\[(?:Image|Video|Sticker)\b", re.MULTILINE)
# Older releases put these in the message itself.
_PASSED_ON = re.compile(r"\[Replying to |(?:Replied message|Forwarded message context|Chat history)[^\n]*\(untrusted")


def _turns(reading: Reading) -> list[Turn]:
    path = _database(reading.agent)
    conversations = _in_files(reading)
    if is_file(path):
        conversations = _in_database(reading, path)
    turns = []
    for session, chat, events in conversations:
        builder = Builder(session.id, Speaker("relayed", chat=chat), reading.place(reading.agent.soul.parent))
        for event in events:
            _add(event, session, builder)
        turns += builder.turns
    return turns


def _database(agent: Agent) -> Path:
    usual = agent.home / "agent" / DATABASE
    if is_file(usual):
        return usual
    return config_of(agent).agent_folder(agent.home.name) / DATABASE


def _in_database(reading: Reading, path: Path) -> Iterator[tuple[Session, str, list[Record]]]:
    with reading.database(path) as database:
        reading.note_version(path, database.query("PRAGMA user_version").fetchone()[0], _SCHEMA)
        if "transcript_events" not in database.tables:
            yield from _in_files(reading)  # Before 2026.8 the database held no transcripts.
            return
        stamps = database.select("transcript_events", "session_id", "created_at")
        window = database.select("session_windows", "session_key", display_name="NULL")
        recent = reading.recent_sessions(database.query(f"SELECT {stamps} FROM transcript_events ORDER BY rowid DESC"))
        for name in recent:
            row = database.query(f"SELECT {window} FROM session_windows WHERE session_id = ?", (name,)).fetchone()
            key, chat = row or ("", "")
            yield Session(name, key), chat or "", reading.last(_events(database, name))


def _events(database: Database, session: str) -> Iterator[Record]:
    import zstandard

    columns = database.select("transcript_events", "seq", "event_json", event_zstd="NULL")
    newest = f"SELECT {columns} FROM transcript_events WHERE session_id = ? ORDER BY seq DESC LIMIT {MOST_RECORDS}"
    decompressor = zstandard.ZstdDecompressor()
    for number, text, frame in database.query(newest, (session,)):
        try:
            event = json_in(text or decompressor.stream_reader(frame).read(MAX_LINE_BYTES).decode())
        except zstandard.ZstdError:
            event = None
        if not isinstance(event, dict):
            raise unreadable(f"event {number} of session {session} in {database.path} is damaged")
        yield event


def _in_files(reading: Reading) -> Iterator[tuple[Session, str, list[Record]]]:
    folder = reading.agent.home / "sessions"
    files = reading.recent_files(file for file in folder.glob("*.jsonl") if ".trajectory." not in file.name)
    keys = {dig(entry, "sessionId"): key for key, entry in read_config(folder / "sessions.json", []).items()}
    for file in files:
        first, events = reading.transcript(file)
        reading.note_version(file, first.get("version"), _TRANSCRIPT_VERSION)
        name = file.stem.partition("-topic-")[0]
        yield Session(name, keys.get(name, "")), "", events


def _add(event: Record, session: Session, builder: Builder) -> None:
    kind, message = event.get("type"), table(event.get("message"))
    if kind in ("compaction", "branch_summary"):
        builder.recall(Passage("conversation-summary", str(event.get("summary") or "")))
    elif kind == "custom_message":
        builder.recall(Passage("added-context", text_of(event.get("content"))))
    elif kind == "reset":
        builder.restarted(when(event.get("timestamp")))
    if kind != "message":
        return
    role, text = message.get("role"), text_of(message.get("content"))
    time = when(event.get("timestamp") or message.get("timestamp"))
    calls = blocks(message.get("content"), "toolCall")
    if role == "user":
        builder.heard(time, text, _attached(message, text), _speaker(session, message, builder.speaker.chat))
    elif role == "toolResult":
        details = table(message.get("details"))
        failed = bool(message.get("isError") or details.get("exitCode")) or details.get("status") == "error"
        builder.answered(message.get("toolCallId"), text, time, failed)
    elif role == "assistant" and calls:
        for call in calls:
            name, arguments = call.get("name"), call.get("arguments")
            if name == "tool_call":  # It stands for a tool from the catalogue, whose id is `SOURCE:OWNER:NAME`.
                name, arguments = _catalogued(str(dig(arguments, "id"))), dig(arguments, "args")
            builder.called(call.get("id"), name, arguments, time)
    elif role == "assistant" and message.get("model") == "delivery-mirror":
        builder.recall(Passage("delivered-message", text))
    elif role == "assistant":
        builder.finished(time, text)


def _catalogued(tool: str) -> str:
    """Another server's `read` is not OpenClaw's own."""
    return tool.removeprefix("openclaw:core:")


def _speaker(session: Session, message: Record, chat: str) -> Speaker:
    sender, direct = speaker_of(session, message)
    started_by = str(dig(message, "provenance", "sourceTool") or "".join(session.key.split(":")[2:3]))
    channel = sender.partition(":")[0] * (":" in sender or sender == CLI)
    name = str(dig(message, "__openclaw", "senderName") or "")
    speaker = Speaker("unverified", sender or None, channel or None, chat, name)
    if direct is False:
        return replace(speaker, origin="group")
    if started_by in _SCHEDULES:
        return Speaker("schedule", channel=started_by, chat=chat)
    if not is_person(session, message):
        return Speaker("relayed", channel=started_by, chat=chat)
    if direct and sender:
        return replace(speaker, origin="direct")
    return speaker


def _attached(message: Record, text: str) -> list[Passage]:
    attached = pictures(message.get("content"))
    # The message that a reply quotes is shown to the model, but not recorded.
    if dig(message, "__openclaw", "transport", "replyToId") or dig(message, "__openclaw", "replyToId"):
        attached.append(Passage(QUOTED))
    if _PASSED_ON.search(text):
        attached.append(Passage(QUOTED, text))
    media = [*several(dig(message, "__openclaw", "media")), *several(message.get("MediaTypes"))]
    if _ATTACHMENT.search(text) or any("audio" not in str(each) for each in media):
        attached.append(Passage("attachment", text))
    return attached


def _runs(process: Process, agent: Agent) -> bool:
    profile = process.option("--profile") or process.variable("OPENCLAW_PROFILE")
    root = process.path(process.variable("OPENCLAW_HOME"), "") / ".openclaw"
    if profile.lower() not in ("", "default"):
        root = root.with_name(f".openclaw-{profile}")
    if process.variable("OPENCLAW_STATE_DIR"):
        root = process.path(process.variable("OPENCLAW_STATE_DIR"), "")
    # The gateway overwrites its own arguments with a title, so its profile may show only in what it has open.
    return same_place(root, root_of(agent.home)) or process.has_open(agent.home / "agent" / DATABASE)


READER = Reader(_turns, _runs)
