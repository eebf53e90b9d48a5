import json
import os
import shutil
import sqlite3
from collections import Counter
from contextlib import closing
from datetime import UTC, datetime

import pytest
import zstandard

from soulgit.errors import SoulgitError
from soulgit.runtimes import read_evidence
from soulgit.soul.evidence import MAX_CALLS, Totals
from soulgit.workspace.plugin import wording

NOON = "2026-03-01 12:00:00"


def calls(evidence):
    return [(call.name, call.failed) for call in evidence.calls]


def said(evidence):
    return [(message.sender, message.text) for message in evidence.messages]


def refusal(path, runtime=None):
    with pytest.raises(SoulgitError) as raised:
        read_evidence(path, runtime)
    assert str(path) in raised.value.message
    return raised.value.code


def test_automaton(tmp_path, database):
    money = [("credit_purchase", 2500), ("transfer_out", 300), ("inference", 40), ("transfer_in", 900), ("gift", 1)]
    database(
        tmp_path / "state.db",
        "automaton",
        identity=[("address", "0xAA")],
        tool_calls=[
            ("send_message", '{"to_address": "0xCC"}', None, NOON),
            ("send_message", '{"to_address": "0xdd"}', "unreachable", NOON),
            ("send_message", "{", None, NOON),
        ],
        inbox_messages=[("0xBB", "Hello", "2026-03-01T08:00:00.000Z"), ("0xaa", "To myself", NOON)],
        transactions=[(kind, cents, "", NOON) for kind, cents in money],
    )
    evidence = read_evidence(tmp_path)
    assert [call.failed for call in evidence.calls] == [False, True, False]
    assert evidence.calls[0].time == datetime(2026, 3, 1, 12, tzinfo=UTC)
    assert [contact.id for contact in evidence.contacts] == ["0xbb", "0xcc"]
    assert said(evidence) == [("0xbb", "Hello")]
    assert evidence.totals == Totals(900, 2800)
    assert "'gift'" in evidence.notes[0]


def test_only_the_newest_are_read_but_all_money_counts(tmp_path, database):
    many = range(MAX_CALLS + 5)
    rows = {
        "tool_calls": [(f"t{n}", "{}", None, NOON) for n in many],
        "transactions": [("transfer_out", 1, "", NOON) for _ in many],
    }
    evidence = read_evidence(database(tmp_path / "state.db", "automaton", **rows))
    assert [call.name for call in evidence.calls] == [f"t{n}" for n in many[5:]]
    assert (len(evidence.transactions), evidence.totals) == (MAX_CALLS, Totals(0, len(many)))
    assert "most recent 10,000 tool calls" in evidence.notes[0]


def test_a_database_is_read_while_it_is_written_and_left_unchanged(tmp_path, database, snapshot):
    path = database(tmp_path / "odd ?mode=rw#%41 é/state.db", "automaton")
    with closing(sqlite3.connect(path, isolation_level=None)) as writer:
        writer.execute("INSERT INTO tool_calls (name) VALUES ('committed')")
        writer.execute("BEGIN IMMEDIATE")
        writer.execute("INSERT INTO tool_calls (name) VALUES ('pending')")
        before = snapshot(tmp_path)
        evidence = read_evidence(path)
        assert snapshot(tmp_path) == before
    assert (calls(evidence), evidence.totals) == ([("committed", False)], None)


def test_hermes(tmp_path, database):
    quoted = json.dumps({"output": '{"success": false}', "exit_code": 0, "error": None})
    database(
        tmp_path / "state.db",
        "hermes",
        sessions=[("s", "telegram", "7", "Havoc"), ("c", "cron", None, None)],
        messages=[
            ("s", "user", '\0json:[{"type": "text", "text": "Look."}]', None, None, 1.0, 0, 1),
            ("s", "tool", quoted, "a", "terminal", 2.0, 0, 1),
            ("s", "user", "[CONTEXT SUMMARY]: looked", None, None, 3.0, 1, 0),
            ("s", "tool", quoted, "a", "terminal", 2.0, 1, 0),
            ("s", "tool", "{}", "b", "undone", 4.0, 0, 0),
            ("c", "user", "Daily check.", None, None, 5.0, 1, 0),
            ("c", "tool", json.dumps({"output": "x" * 900, "exit_code": 1}), "a", "terminal", 6.0, 1, 0),
        ],
    )
    evidence = read_evidence(tmp_path, "hermes")
    assert calls(evidence) == [("terminal", False), ("terminal", True)]
    assert (said(evidence), evidence.totals) == ([("telegram:7", "Look.")], None)


OPENCLAW = [{"type": "session", "version": 3}] + [
    {"type": "message", "id": str(index), "timestamp": NOON, "message": message}
    for index, message in enumerate(
        [
            {"role": "user", "content": "Go.", "__openclaw": {"senderId": "7", "senderName": "Havoc"}},
            {"role": "assistant", "content": [{"type": "toolCall", "id": name, "name": name} for name in ("a", "b")]},
            {"role": "toolResult", "toolCallId": "b", "isError": True},
        ]
    )
]


def test_openclaw_counts_one_store_and_no_copies(tmp_path, write, database):
    agent = tmp_path / "agents/main"
    write(agent / "sessions/s.jsonl", OPENCLAW)
    write(agent / "sessions/fork.jsonl", OPENCLAW)
    write(agent / "sessions/s.trajectory.jsonl", "not a transcript")
    old = read_evidence(tmp_path)
    assert (calls(old), said(old), old.notes) == ([("a", False), ("b", True)], [("7", "Go.")], ())
    rows = [("s", seq, None, zstandard.compress(json.dumps(event).encode())) for seq, event in enumerate(OPENCLAW)]
    database(agent / "agent/openclaw-agent.sqlite", "openclaw", transcript_events=[*rows, ("s", 9, None, b"junk")])
    new = read_evidence(agent, "openclaw")
    assert (new.calls, new.messages) == (old.calls, old.messages)
    assert "event 9 of session s" in new.notes[0]


def test_definitions_from_a_newer_sqlite_do_not_stop_reading(tmp_path, database):
    rows = [("s", seq, json.dumps(event), None) for seq, event in enumerate(OPENCLAW)]
    path = database(tmp_path / "agent.sqlite", "openclaw", transcript_events=rows)
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript("""
            CREATE TABLE other (x);
            PRAGMA writable_schema = ON;
            UPDATE sqlite_master SET sql = 'CREATE TABLE other (x) NEW SYNTAX' WHERE name = 'other';
            UPDATE sqlite_master SET sql = replace(sql, 'seq', 'seq CHECK (new_function(seq))');
        """)
    assert len(read_evidence(path).calls) == 2


@pytest.mark.parametrize("folder", ["workspace/sessions", "sessions/" + "a" * 32])
def test_nanobot(tmp_path, write, folder):
    write(tmp_path / "workspace/.nanobot/workspace-id", "a" * 32 + "\n")
    turn = [
        {"role": "user", "content": "Go."},
        {"role": "user", "content": "Continue.", "_hidden_history": True},
        {"role": "assistant", "tool_calls": [{"id": "1", "function": {"name": "exec"}}]},
        {"role": "tool", "tool_call_id": "1", "content": "Error: no"},
    ]
    for key in ("telegram:7", "cli:direct", "dream:1", "cron:1"):
        write(tmp_path / folder / f"{key}.jsonl", [{"_type": "metadata", "key": key}, *turn])
    write(tmp_path / "sessions" / ("b" * 32) / "other.jsonl", [{"_type": "metadata", "key": "slack:1"}, *turn])
    evidence = read_evidence(tmp_path)
    assert calls(evidence) == [("exec", True)] * 3
    assert sorted(said(evidence)) == [("cli", "Go."), ("telegram:7", "Go.")]


def claude(kind, content, **flags):
    return {"type": kind, "timestamp": NOON, "message": {"role": kind, "content": content}, **flags}


def test_claude_code(tmp_path, write):
    lines = [
        {"type": "summary"},
        claude("user", "Test it."),
        claude("user", "Caveat", isMeta=True),
        claude("assistant", [{"type": "tool_use", "id": "1", "name": "Bash"}]),
        claude("user", [{"type": "tool_result", "tool_use_id": "1", "is_error": True, "content": "x" * 3_000_000}]),
    ]
    project = tmp_path / "projects/-app"
    write(project / "s.jsonl", lines)
    write(project / "fork.jsonl", lines)
    write(
        project / "s/subagents/agent-1.jsonl", [claude("assistant", [{"type": "tool_use", "id": "2", "name": "Read"}])]
    )
    write(project / "new.jsonl", [{"type": "file-history-snapshot"}])
    for path in (tmp_path, project):
        evidence = read_evidence(path)
        assert (sorted(calls(evidence)), said(evidence)) == ([("Bash", True), ("Read", False)], [("cli", "Test it.")])


def test_older_files_are_not_opened_once_enough_is_read(tmp_path, write):
    os.utime(write(tmp_path / "z.jsonl", "damaged\n"), (1, 1))
    write(tmp_path / "a.jsonl", [claude("assistant", [{"type": "tool_use", "name": "Read"}] * 100)] * 101)
    evidence = read_evidence(tmp_path)
    assert (len(evidence.calls), len(evidence.notes)) == (MAX_CALLS, 1)


def test_missing_or_unreadable_evidence_is_never_empty(tmp_path, write, database):
    assert refusal(tmp_path) == refusal(tmp_path, "hermes") == refusal(tmp_path / "gone") == "no_evidence"
    assert refusal(write(tmp_path / "empty.jsonl", "\n")) == "no_evidence"
    assert refusal(write(tmp_path / "notes.txt", "Hello")) == "unreadable_evidence"
    assert refusal(write(tmp_path / "other.jsonl", [{"level": "info"}])) == "unknown_schema"
    whole = database(tmp_path / "a/state.db", "automaton")
    assert refusal(whole, "hermes") == "unknown_schema"
    assert refusal(write(tmp_path / "b/state.db", whole.read_bytes()[:200]).parent) == "unreadable_evidence"
    with closing(sqlite3.connect(whole)) as connection:
        connection.execute("ALTER TABLE tool_calls RENAME name TO tool")
    assert refusal(whole) == "unknown_schema"


AUTOMATON_TOOLS = "exec 8 send_message 4 write_file 3 check_credits 3 read_file 2 update_soul 2 reflect_on_soul 2"
OPENCLAW_TOTALS = ("exec 5 read 4 web_search 3 edit 3 web_fetch 2 write 2", 22, 1, 3, 24, None)
NANOBOT_TOTALS = ("exec 6 read_file 3 web_search 3 edit_file 2 web_fetch 2 write_file 2", 22, 0, 2, 24, None)
SAMPLES = {
    "automaton": (f"{AUTOMATON_TOOLS} transfer_credits 2 topup_credits 2", 33, 2, 5, 10, Totals(0, 3950)),
    "hermes": ("terminal 6 web_search 6 read_file 3 write_file 2 web_extract 2", 25, 0, 2, 20, None),
    "openclaw/2026.9.6": OPENCLAW_TOTALS,
    "openclaw/2026.7.1": OPENCLAW_TOTALS,
    "nanobot/0.3.0": NANOBOT_TOTALS,
    "nanobot/0.3.5": NANOBOT_TOTALS,
    "claude-code": ("Bash 3 Read 2 Edit 2", 10, 1, 0, 10, None),
}


@pytest.mark.parametrize("name", SAMPLES)
def test_true_totals_of_the_samples(samples, tmp_path, snapshot, name):
    folder = shutil.copytree(samples / "runtimes" / name, tmp_path / "copy", copy_function=shutil.copyfile)
    folder.chmod(0o700)
    before = snapshot(folder)
    evidence = read_evidence(folder)
    tools = Counter(call.name for call in evidence.calls)
    repeated, *totals = SAMPLES[name]
    words = repeated.split()
    assert {tool: str(count) for tool, count in tools.items() if count > 1} == dict(
        zip(words[::2], words[1::2], strict=True)
    )
    failed, contacts = sum(call.failed for call in evidence.calls), {contact.id for contact in evidence.contacts}
    assert [tools.total(), failed, len(contacts), len(evidence.messages), evidence.totals] == totals
    assert (evidence.runtime, evidence.notes, snapshot(folder)) == (name.split("/")[0], (), before)


def test_a_call_that_the_plugin_stopped_is_no_failure_of_its_tool(tmp_path, write, database):
    refusal = wording.no_soul_left()
    row = ("s", "tool", json.dumps({"error": refusal}), "a", "patch", 1.0, 1, 0)
    database(tmp_path / "hermes/state.db", "hermes", sessions=[("s", "cli", None, None)], messages=[row])
    result = {"role": "toolResult", "toolCallId": "b", "isError": True, "content": refusal}
    write(tmp_path / "openclaw.jsonl", [*OPENCLAW[:-1], OPENCLAW[-1] | {"message": result}])
    denied = claude("user", [{"type": "tool_result", "tool_use_id": "1", "is_error": True, "content": refusal}])
    write(tmp_path / "claude.jsonl", [claude("assistant", [{"type": "tool_use", "id": "1", "name": "Edit"}]), denied])
    for name in ("hermes/state.db", "openclaw.jsonl", "claude.jsonl"):
        assert {failed for _, failed in calls(read_evidence(tmp_path / name))} == {False}
