"""nanobot's recent turns. Calls join a session's file when their turn ends; until then only the latest is on disk."""

import re
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path

from soulgit.policy.turns import UNRECORDED, Passage, Turn
from soulgit.runtimes.config import read_config, several, table
from soulgit.runtimes.nanobot.evidence import own_words, speaker_of
from soulgit.runtimes.nanobot.homes import session_files
from soulgit.runtimes.recent import text_of
from soulgit.runtimes.runtime import Agent, Record, dig, is_file, same_place
from soulgit.runtimes.turns_builder import QUOTED, Builder, Speaker, pictures, when
from soulgit.runtimes.turns_process import Process
from soulgit.runtimes.turns_reading import Reader, Reading, unreadable
from soulgit.soul.evidence import CLI

_CHECKPOINT_VERSION = 1
_SCHEDULES = ("dream", "heartbeat", "cron")
_REPLY = re.compile(r"\[Reply to[^\n:]{0,80}: (.*)\]", re.DOTALL)
_ATTACHMENT = re.compile(r"\[(?:image|file|attachment|document|video)\b[^\n\]]{0,20}[:\]]", re.IGNORECASE)
_SOUNDS = (".ogg", ".oga", ".opus", ".mp3", ".m4a", ".wav", ".amr")
_HISTORY_ENTRY = re.compile(r"^(?=\[\d{4}-\d\d-\d\d \d\d:\d\d\] )", re.MULTILINE)
_FAILURE = re.compile(r"\A(?:Error|Warning: old_text appears)|\nExit code: -?[1-9]\d*\s*\Z")
# Records that are stamped this close together were saved together, at the end of one run.
_TOGETHER = timedelta(milliseconds=2)
# A file's time comes from a coarser clock, and can be a little early.
_FILE_TIME_LAG = 0.01


def _turns(reading: Reading) -> list[Turn]:
    turns = []
    files = session_files(reading.agent.home)
    running = set()
    for file in reading.recent_files([*files, *(file.with_suffix(".checkpoint.json") for file in files)]):
        running.add(file.with_name(f"{file.name.removesuffix('.checkpoint.json').removesuffix('.jsonl')}.jsonl"))
    for file in sorted(running):
        turns += _session(reading, file)
    open_turns = {turn.id for turn in turns if turn.ended is None}
    for finished in reading.seen.keys() - open_turns:
        del reading.seen[finished]
    return turns


def _session(reading: Reading, file: Path) -> list[Turn]:
    # The checkpoint comes first: once it is gone, the session's file has all that it held.
    saved = _checkpoint(reading, file.with_suffix(".checkpoint.json"))
    header, records = reading.transcript(file)
    key = header.get("key")
    if header.get("_type") != "metadata" or not isinstance(key, str):
        raise unreadable(f"{file} does not begin as a nanobot session does")
    builder = Builder(key, _speaker(key), reading.place(reading.agent.soul.parent))
    summary = dig(header, "metadata", "_last_summary")
    if summary:
        builder.recall(Passage("conversation-summary", str(dig(summary, "text") or summary)))
    start = previous = None
    for record in records:
        if "_type" in record or record.get("_command"):
            continue
        time = when(record.get("timestamp"), local=True)
        begins = record.get("role") == "user" or "injected_event" in record
        if start is None or previous is None or (begins and time - previous > _TOGETHER):
            start = time
        _add(record, builder, reading, start, time)
        previous = time
    if builder.is_open and start:
        if saved.get("base_updated_at") != header.get("updated_at"):
            inside = dig(header, "metadata", "runtime_checkpoint")
            saved = {"checkpoint": inside, "time": file.stat().st_mtime + _FILE_TIME_LAG}
        _add_running(saved, builder, reading, start)
    return builder.turns


def _checkpoint(reading: Reading, file: Path) -> Record:
    problems: list[str] = []
    saved = read_config(file, problems)
    if problems:
        raise unreadable(f"{file} is damaged or cannot be read")
    reading.note_version(file, saved.get("version"), _CHECKPOINT_VERSION)
    try:
        return saved | {"time": file.stat().st_mtime + _FILE_TIME_LAG}
    except FileNotFoundError:
        return {}


def _speaker(key: str) -> Speaker:
    channel, _, chat = key.partition(":")
    sender, direct = speaker_of(key)
    if channel in _SCHEDULES:
        return Speaker("schedule", channel=channel)
    if channel in ("system", "subagent"):
        return Speaker("relayed", channel=channel)
    if channel == CLI or (direct and channel != "email"):  # Anyone can write any address into a mail.
        return Speaker("direct", sender, channel)
    if channel == "websocket":
        return Speaker("direct", channel, channel)  # Its own web page, which the creator may list as an owner.
    if channel == "slack" and chat.startswith("D"):
        return Speaker("direct", f"slack:{chat.partition(':')[0]}", channel)
    if direct is False:
        return Speaker("group", channel=channel, chat=chat)
    return Speaker("unverified", channel=channel, chat=chat)


def _add(record: Record, builder: Builder, reading: Reading, start: datetime, time: datetime) -> None:
    """A call ran at some time between the `start` of its run and the `time` at which it was saved."""
    role, text = record.get("role"), text_of(record.get("content"))
    if "injected_event" in record or "_session_message" in record:
        builder.injected(start, text, "message-from-an-agent")
    elif role == "user" and record.get("_hidden_history"):
        builder.attach(Passage("hidden-message", text))
    elif role == "user":
        _add_message(record, builder, reading, start)
    elif role == "tool":
        builder.answered(record.get("tool_call_id"), text, time, bool(_FAILURE.search(text)))
    elif record.get("tool_calls"):
        for call in several(record["tool_calls"]):
            builder.called(dig(call, "id"), dig(call, "function", "name"), dig(call, "function", "arguments"), start)
    elif record.get("_channel_delivery"):
        builder.recall(Passage("scheduled-report", text))
    else:
        builder.finished(time, text)


def _add_message(record: Record, builder: Builder, reading: Reading, time: datetime) -> None:
    text, words = text_of(record.get("content")), own_words(record)
    if builder.speaker.channel == "dream":
        builder.heard(time, "")
        for passage in _dreamt(text, reading):
            builder.recall(passage)
    elif record.get("_cron_turn") or dig(record, "_automation_turn", "kind") == "cron":
        # A job runs in the chat that asked for it, and is trusted no more than that chat.
        speaker = builder.speaker
        if speaker.origin == "direct":
            speaker = replace(speaker, origin="schedule")
        builder.heard(time, words, speaker=speaker)
    elif record.get("_automation_turn"):
        builder.injected(time, text, "trigger")
    else:
        attached = pictures(record.get("content"))
        attached += [Passage(QUOTED, quoted) for quoted in _REPLY.findall(text.replace(words, "", 1))]
        files = [name for name in several(record.get("media")) if not str(name).lower().endswith(_SOUNDS)]
        if files or _ATTACHMENT.search(words):
            attached.append(Passage("attachment", words))
        if dig(record, "_runtime_context", "suffix"):
            builder.recall(Passage("added-context", str(record["_runtime_context"]["suffix"])))
        builder.heard(time, words, attached)


def _dreamt(prompt: str, reading: Reading) -> list[Passage]:
    """The summaries that Dream was given. The history says which chat each is from."""
    file = reading.agent.soul.parent / "memory/history.jsonl"
    history: list[Record] = []
    if is_file(file):
        history = reading.transcript(file)[1]
    passages = []
    for entry in filter(None, _HISTORY_ENTRY.split(prompt.partition("\n## Conversation History\n")[2])):
        keys = {
            str(record.get("session_key") or "")
            for record in history
            if entry.strip().removesuffix("... (truncated)").strip()
            in f"[{record.get('timestamp')}] {record.get('content')}"
        }
        passage = Passage("summary-of-a-chat", entry)
        if len(keys) == 1:
            key = keys.pop()
            passage = Passage(f"summary-of-a-chat:{key}", entry)
            # When no summary could be made, the entry is the chat itself, with what its tools returned.
            if _speaker(key).origin == "direct" and "[RAW]" not in entry:
                passage = replace(passage, sender=_speaker(key).sender)
        passages.append(passage)
    return passages


def _add_running(saved: Record, builder: Builder, reading: Reading, start: datetime) -> None:
    latest = dig(saved, "checkpoint", "iteration")
    if not isinstance(latest, int):
        return
    steps = reading.seen.setdefault(builder.turns[-1].id, {})
    steps[latest] = saved
    now = when(saved["time"])
    if any(number not in steps for number in range(latest)):
        builder.called(UNRECORDED, UNRECORDED, {}, start)
        builder.answered(UNRECORDED, "", now)
    for number in sorted(steps):
        step, time = table(steps[number]["checkpoint"]), when(steps[number]["time"])
        calls = several(dig(step, "assistant_message", "tool_calls"))
        if calls:
            _add({"tool_calls": calls}, builder, reading, start, time)
        for result in several(step.get("completed_tool_results")):
            _add(table(result), builder, reading, start, time)
        for call in calls:
            waiting = builder.waiting(dig(call, "id"))
            if waiting and number < latest:
                builder.answered(dig(call, "id"), "", now)
            elif waiting:
                builder.amend(dig(call, "id"), replace(waiting, time=max(start, time - timedelta(seconds=1))))


def _runs(process: Process, agent: Agent) -> bool:
    if re.fullmatch(r"nanobot-\w+", process.program):
        return True  # This title replaces its arguments, so nothing shows which instance it is.
    workspace = process.option("--workspace", "-w")
    if workspace:
        return same_place(process.path(workspace, ""), agent.soul.parent)
    return same_place(process.path(process.option("--config", "-c"), ".nanobot/config.json").parent, agent.home)


def _passing(agent: Agent) -> list[Path]:
    roots = [agent.home / "sessions", agent.soul.parent / "sessions"]
    return [*roots, *roots[0].glob("*/"), *{file.parent for file in session_files(agent.home)}]


READER = Reader(_turns, _runs, passing=_passing)
