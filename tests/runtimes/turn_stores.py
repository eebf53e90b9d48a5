"""Small stores in each runtime's format. tests/real/test_causes.py checks the readers on what the runtimes write.

A conversation is a list of ("user", text, extra), ("call", tool, arguments, result) and ("reply", text), each a
second after the last. A call whose result is None is still running.
"""

import json
import os
import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta
from itertools import count

import zstandard

from soulgit.runtimes import Agent
from soulgit.runtimes.turns import read_turns
from tests.policy.talk import explain

START = datetime.now(UTC).replace(microsecond=0) - timedelta(minutes=5)
OLD, NEW = b"Warm and chatty.\n", b"Warm and brief.\n"
WALLET = "0x" + "c0" * 20
OWNERS = ["telegram:1001", "cli", WALLET.upper()]
_numbers = count()


def user(text, **extra):
    return ("user", text, extra)


DONE = ("reply", "Done. Anything **else**?")


class Store:
    runtime = ""
    folder = ""
    soul = "SOUL.md"
    writer = "write_file"

    def __init__(self, user_home):
        self.home = user_home / self.folder
        self.home.mkdir(parents=True)
        self.agent = Agent(self.runtime, "juno", (self.home / self.soul).resolve(), self.home)
        self.clock = START
        self.create()

    def tick(self):
        self.clock += timedelta(seconds=1)
        return self.clock

    def write(self, result="ok"):
        return ("call", self.writer, {"path": str(self.agent.soul), "content": NEW.decode()}, result)

    def sql(self, statement, *values):
        with closing(sqlite3.connect(self.path)) as database, database:
            database.execute(statement, values)

    def insert(self, table, **row):
        self.sql(f"INSERT INTO {table} ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})", *row.values())

    def script(self, statements):
        self.path.parent.mkdir(exist_ok=True)
        with closing(sqlite3.connect(self.path)) as database:
            database.executescript(statements)

    def lines(self, path, records):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(f"{json.dumps(record)}\n" for record in records))

    def explained(self, since=START, seen=None, after=NEW):
        activity = read_turns(self.agent, since, seen)
        assert not activity.notes
        times = {"since": since, "until": datetime.now(UTC)}
        return explain(str(self.agent.soul), OLD, after, activity.turns, owners=OWNERS, guarded=[], **times)

    def kind(self, **options):
        return self.explained(**options).cause.kind


def openai_messages(entry):
    match entry:
        case ("user", text, extra):
            yield {"role": "user", "content": text, **extra}
        case ("reply", text):
            yield {"role": "assistant", "content": text}
        case ("call", tool, arguments, result):
            name = f"call-{next(_numbers)}"
            call = {"id": name, "function": {"name": tool, "arguments": json.dumps(arguments)}}
            yield {"role": "assistant", "content": "", "tool_calls": [call]}
            if result is not None:
                yield {"role": "tool", "content": result, "tool_call_id": name}


class HermesStore(Store):
    runtime, folder = "hermes", ".hermes"

    def create(self):
        self.path = self.home / "state.db"
        self.script(
            """CREATE TABLE schema_version (version); INSERT INTO schema_version VALUES (22);
            CREATE TABLE sessions (id TEXT PRIMARY KEY, source, user_id, session_key, chat_id, chat_type, display_name,
                origin_json, system_prompt, parent_session_id, ended_at, end_reason, cwd);
            CREATE TABLE messages (id INTEGER PRIMARY KEY, session_id TEXT, role, content, tool_call_id, tool_calls,
                tool_name, timestamp, active DEFAULT 1, compacted DEFAULT 0);
            CREATE INDEX by_session ON messages (session_id, timestamp)"""
        )

    def chat(self, *entries, **session):
        session = {"id": f"s{next(_numbers)}", "source": "telegram", "user_id": "1001", "chat_type": "dm"} | session
        self.insert("sessions", **session)
        self.more(session["id"], *entries)

    def more(self, session, *entries):
        for message in (message for entry in entries for message in openai_messages(entry)):
            if "tool_calls" in message:
                message["tool_calls"] = json.dumps(message["tool_calls"])
            self.insert("messages", session_id=session, timestamp=self.tick().timestamp(), **message)

    def make_newer(self):
        self.sql("UPDATE schema_version SET version = 23")


class NanobotStore(Store):
    runtime, folder, soul = "nanobot", ".nanobot", "workspace/SOUL.md"

    def create(self):
        marker = self.home / "workspace/.nanobot/workspace-id"
        marker.parent.mkdir(parents=True)
        marker.write_text("a" * 32)

    def chat(self, *entries, key="telegram:1001"):
        self.path = self.home / "sessions" / ("a" * 32) / f"{key.replace(':', '_')}.jsonl"
        records = [{"_type": "metadata", "key": key, "updated_at": "then"}]
        for message in (message for entry in entries for message in openai_messages(entry)):
            records.append(message | {"timestamp": self.tick().astimezone().replace(tzinfo=None).isoformat()})
        self.lines(self.path, records)

    def running(self, iteration, entry, version=1):
        message, *results = openai_messages(entry)
        step = {"iteration": iteration, "assistant_message": message, "completed_tool_results": results}
        saved = {"version": version, "base_updated_at": "then", "checkpoint": step}
        self.path.with_suffix(".checkpoint.json").write_text(json.dumps(saved))
        os.utime(self.path.with_suffix(".checkpoint.json"), (self.tick().timestamp(),) * 2)

    def make_newer(self):
        self.running(0, self.write(), version=2)


class OpenClawStore(Store):
    runtime, folder, soul, writer = "openclaw", ".openclaw/agents/main", "../../workspace/SOUL.md", "write"

    def create(self):
        self.path = self.home / "agent/openclaw-agent.sqlite"
        self.script(
            """PRAGMA user_version = 23; CREATE TABLE session_windows (session_id TEXT PRIMARY KEY, session_key);
            CREATE TABLE transcript_events (session_id TEXT, seq, event_json, created_at, event_zstd,
                PRIMARY KEY (session_id, seq))"""
        )

    def events(self, entry):
        match entry:
            case ("user", text, extra):
                facts = {"senderId": "1001", "transport": {"channel": "telegram"}} | extra.get("facts", {})
                yield {"role": "user", "content": text, "__openclaw": facts, **extra}
            case ("reply", text):
                yield {"role": "assistant", "content": [{"type": "text", "text": text}]}
            case ("call", tool, arguments, result):
                call = {"type": "toolCall", "id": f"call-{next(_numbers)}", "name": tool, "arguments": arguments}
                yield {"role": "assistant", "content": [call]}
                if result is not None:
                    failed = result.startswith("Error")
                    yield {"role": "toolResult", "toolCallId": call["id"], "content": result, "isError": failed}

    def chat(self, *entries, key="agent:main:main"):
        session = f"s{next(_numbers)}"
        self.insert("session_windows", session_id=session, session_key=key)
        for entry in entries:
            events = [entry]
            if isinstance(entry, tuple):
                events = [{"type": "message", "message": message} for message in self.events(entry)]
            for event in events:
                text = json.dumps(event | {"timestamp": self.tick().isoformat()})
                body = {"event_json": text}
                if len(text) > 200:
                    body = {"event_zstd": zstandard.compress(text.encode())}
                stamp = int(self.clock.timestamp() * 1000)
                self.insert("transcript_events", session_id=session, seq=next(_numbers), created_at=stamp, **body)

    def make_newer(self):
        self.sql("PRAGMA user_version = 24")


class ClaudeStore(Store):
    runtime, folder, soul, writer = "claude-code", ".claude", "CLAUDE.md", "Write"

    def create(self):
        self.path = self.home / "projects/-work/one.jsonl"

    def records(self, entry):
        match entry:
            case ("user", text, extra):
                yield {"type": "user", "message": {"content": text}, **extra}
            case ("reply", text):
                yield {"type": "assistant", "message": {"id": "last", "content": [{"type": "text", "text": text}]}}
            case ("call", tool, arguments, result):
                name = f"call-{next(_numbers)}"
                call = {"type": "tool_use", "id": name, "name": tool, "input": arguments}
                for block in ({"type": "text", "text": "One moment."}, call):
                    yield {"type": "assistant", "message": {"id": name, "content": [block]}}
                if result is not None:
                    block = {"type": "tool_result", "tool_use_id": name, "content": result}
                    yield {"type": "user", "message": {"content": [block | {"is_error": result.startswith("Error")}]}}
            case _:
                yield entry

    def chat(self, *entries):
        records = [record for entry in entries for record in self.records(entry)]
        self.lines(self.path, [record | {"timestamp": self.tick().isoformat(), "cwd": "/work"} for record in records])


class AutomatonStore(Store):
    runtime, folder = "automaton", ".automaton"

    def create(self):
        self.path = self.home / "state.db"
        self.script(
            """CREATE TABLE schema_version (version); INSERT INTO schema_version VALUES (11);
            CREATE TABLE turns (timestamp, input, input_source, tool_calls, created_at);
            CREATE TABLE soul_history (content, created_at); CREATE TABLE inbox_messages (from_address, content)"""
        )

    def write(self, result="ok"):
        return ("call", "update_soul", {"section": "personality"}, result)

    def chat(self, *entries, sender=WALLET, source="agent"):
        heard = None
        for entry in entries:
            if entry[0] == "user":
                self.insert("inbox_messages", from_address=sender, content=entry[1])
                heard = f"[Message from {sender}]: {entry[1]}"
                continue
            calls, time = [], self.tick().isoformat()
            if entry[0] == "call":
                _, tool, arguments, result = entry
                error = "refused" if result and result.startswith("Error") else None
                calls = [{"id": "1", "name": tool, "arguments": arguments, "result": result, "error": error}]
                if tool == "update_soul" and not error:
                    self.insert("soul_history", content=NEW.decode(), created_at=time)
                if result is None:
                    return
            row = {"input": heard, "input_source": source, "tool_calls": json.dumps(calls)}
            self.insert("turns", timestamp=time, created_at=time[:19].replace("T", " "), **row)
            heard = None

    def make_newer(self):
        self.sql("UPDATE schema_version SET version = 12")


DATABASES = [HermesStore, OpenClawStore, AutomatonStore]
STORES = [*DATABASES, NanobotStore, ClaudeStore]
