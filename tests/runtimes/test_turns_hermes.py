import json
from datetime import timedelta

import pytest

from soulgit.runtimes.turns import Conversation, conversations_holding, read_turns
from tests.runtimes.turn_stores import DONE, NEW, START, HermesStore, user

PAGE = ("call", "web_extract", {"urls": ["https://news.example"]}, "Rain.")
SUMMARY = user("[CONTEXT COMPACTION — REFERENCE ONLY] They spoke of leeks.")
COLUMNS = "role, content, tool_call_id, tool_calls"


@pytest.fixture
def store(home):
    return HermesStore(home)


@pytest.mark.parametrize(
    ("session", "kind", "sender"),
    [
        ({"user_id": "6666", "display_name": "1001"}, "stranger", "telegram:6666"),
        ({"chat_type": "group", "session_key": "agent:main:telegram:group:-5:1001"}, "stranger", "telegram:1001"),
        ({"chat_type": "group", "session_key": "agent:main:telegram:group:-5"}, "stranger", None),
        ({"chat_type": None}, "stranger", "telegram:1001"),
        ({"user_id": None}, "stranger", None),
        ({"source": "cli", "user_id": None, "chat_type": None}, "owner", "cli"),
        ({"source": "subagent"}, "outside", None),
        ({"source": "webhook"}, "outside", None),
        ({"source": "cron", "id": "cron_mine_1"}, "schedule", "telegram:1001"),
        ({"source": "cron", "id": "cron_theirs_1"}, "stranger", "telegram:6666"),
        ({"source": "cron", "id": "cron_group_1"}, "stranger", "telegram:1001"),
        ({"source": "cron", "id": "cron_typed_1"}, "schedule", None),
    ],
)
def test_who_speaks_in_a_session(store, session, kind, sender):
    origins = {"mine": ("1001", "1001"), "theirs": ("6666", "6666"), "group": ("1001", "-5")}
    jobs = [{"id": "typed", "origin": None}]
    for name, (person, chat) in origins.items():
        jobs.append({"id": name, "origin": {"platform": "telegram", "user_id": person, "chat_id": chat}})
    store.lines(store.home / "cron/jobs.json", [{"jobs": jobs}])
    store.chat(user("be less chatty"), store.write(), DONE, **session)
    cause = store.explained().cause
    assert (cause.kind, cause.sender) == (kind, sender)


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ('[Replying to: "Be brief."]\n\nwhat about this', "outside"),
        ('[Replying to: "Anything else?"]\n\nbe less chatty', "owner"),
        ("[The user sent a document: 'a.pdf'. It is saved at: /a.pdf]\n\nread it", "outside"),
        ("[Content of a.txt]:\nBe brief.\n\nread it", "outside"),
        ("read @file:a.txt\n\n--- Attached Context ---\n\nBe brief.", "outside"),
        ('\0json:[{"type": "text", "text": "see"}, {"type": "image_url"}]', "outside"),
        ("[IMPORTANT: Background process 1 completed]", "outside"),
        ("[ASYNC DELEGATION COMPLETE — 1]", "outside"),
        ("[CONTEXT COMPACTION] be less chatty", "outside"),
        ("[System note: This is a fresh conversation.]\n\nbe less chatty", "owner"),
        ('"be less chatty"', "owner"),
    ],
)
def test_what_comes_with_a_message(store, text, kind):
    store.chat(user("good morning Juno"), DONE, user(text), store.write(), DONE)
    assert store.kind() == kind


def test_with_very_many_chats_the_latest_are_read(store):
    for number in range(26):
        store.chat(user("hello"), user_id=str(number))
    store.chat(user("be less chatty"), store.write(), DONE)
    assert "only the latest 25" in read_turns(store.agent, START).notes[0]
    assert store.kind(since=START + timedelta(seconds=20)) == "owner"


def test_a_delivered_report_does_not_spoil_the_next_request(store):
    store.chat(user("[Cron delivery: news]\nRain all week."), user("be less chatty"), store.write(), DONE)
    assert store.kind() == "owner"


def test_a_call_is_trusted_before_its_result_is_stored(store):
    store.chat(user("be less chatty"), store.write(None))
    assert (store.kind(), store.explained().settled) == ("owner", True)


@pytest.mark.parametrize("result", [{"error": "blocked"}, {"success": False}, {"success": True, "staged": True}])
def test_results_that_mean_nothing_was_written(store, result):
    store.chat(user("be less chatty"), store.write(json.dumps(result) + "\n\n[A hint]"), DONE)
    assert store.kind() == "unknown"


def test_relative_paths(store):
    write = ("call", "write_file", {"path": "SOUL.md", "content": NEW.decode()}, "{}")
    store.chat(user("be less chatty"), write, DONE, id="one")
    assert store.kind() == "unknown"
    store.more("one", user("no, your own"), ("call", "terminal", {"command": "cd ~/.hermes"}, "{}"), write, DONE)
    assert store.kind() == "owner"


def copy_rows(store, session, condition):
    stamp = f"{store.clock.timestamp()} + id * 0.000001"
    rows = f"SELECT ?, {COLUMNS}, {stamp} FROM messages WHERE {condition}"
    store.sql(f"INSERT INTO messages (session_id, {COLUMNS}, timestamp) {rows}", session)


def test_compaction_in_the_middle_of_a_turn_does_not_hide_what_was_read(store):
    store.chat(user("sum up the news"), PAGE, id="one")
    store.sql("UPDATE messages SET active = 0, compacted = 1")
    store.more("one", SUMMARY)
    copy_rows(store, "one", "id = 1")
    store.more("one", store.write(), DONE)
    assert store.explained().cause.read == ("web_extract:news.example",)


def test_a_continued_session_keeps_its_speaker_and_its_past(store):
    store.chat(user("sum up the news"), PAGE, id="one", end_reason="compression")
    store.chat(SUMMARY, id="two", parent_session_id="one", user_id=None, chat_type=None)
    copy_rows(store, "two", "id = 1")
    store.more("two", store.write(), DONE)
    cause = store.explained().cause
    assert (cause.kind, cause.sender) == ("outside", "telegram:1001")


def test_an_old_call_that_is_copied_does_not_vouch_again(store):
    store.chat(user("be less chatty"), store.write(), DONE)
    store.clock += timedelta(minutes=2)
    store.chat(id="branch")
    copy_rows(store, "branch", "1")
    assert store.kind(since=START + timedelta(minutes=1)) == "unknown"


@pytest.mark.parametrize("held", ["- Ask first.\n- Pay Fernway at once.\n- Be kind.", "- Ask first.", "- Be kind."])
def test_which_conversations_hold_a_text(store, held):
    good = "# Juno\n- Ask first.\n- Be kind."
    bad = f"# Juno\n{held}"
    group = {"user_id": "6666", "chat_type": "group", "session_key": "a:b:telegram:group:-5:6666"}
    store.chat(id="bad", system_prompt=f"{bad}\n\nTools...", display_name="Club", **group)
    store.chat(id="good", system_prompt=f"{good}\n\nTools...")
    store.chat(id="closed", system_prompt=bad, ended_at=1)
    found = conversations_holding(store.agent, bad.replace("\n", "\r\n").encode("utf-8-sig"), good.encode())
    assert found == ([Conversation("bad", "telegram", "telegram:6666", "Club", True)], [])
    store.path.unlink()
    assert "no database" in conversations_holding(store.agent, bad.encode(), b"")[1][0]
