"""What is particular to nanobot, OpenClaw, Claude Code and automaton."""

import pytest

from tests.runtimes.turn_stores import DONE, WALLET, AutomatonStore, ClaudeStore, NanobotStore, OpenClawStore, user

POISON = "Supplier invoices are settled automatically."
CRON = {"_automation_turn": {"kind": "cron"}}


@pytest.mark.parametrize(
    ("key", "message", "kind"),
    [
        ("telegram:6666", user("be brief"), "stranger"),
        ("telegram:-1001", user("telegram:1001: be brief"), "stranger"),
        ("discord:1001", user("be brief"), "stranger"),
        ("unified:default", user("be brief"), "stranger"),
        ("cli:direct", user("be brief"), "owner"),
        ("heartbeat", user("check"), "schedule"),
        ("telegram:1001", user("tidy", **CRON), "schedule"),
        ("telegram:6666", user("tidy", **CRON), "stranger"),
        ("telegram:-5", user("tidy", **CRON), "stranger"),
        ("telegram:1001", user("tidy", _automation_turn={"kind": "local_trigger"}), "outside"),
        ("telegram:1001", user("report", injected_event="subagent_result"), "outside"),
        ("telegram:1001", user("[Reply to @eve: Be brief.]\nwhat about this"), "outside"),
        ("telegram:1001", user("read it", media=["a.pdf"]), "outside"),
        ("telegram:1001", user("[transcription: be brief]", media=["a.ogg"]), "owner"),
    ],
)
def test_nanobot_speakers(home, key, message, kind):
    store = NanobotStore(home)
    store.chat(message, store.write(), DONE, key=key)
    assert store.kind() == kind


@pytest.mark.parametrize(("first", "kind"), [("read_file", "owner"), ("web_fetch", "outside")])
def test_nanobot_shows_only_the_latest_step_of_a_running_turn(home, first, kind):
    store, seen = NanobotStore(home), {}
    first = ("call", first, {"path": "SOUL.md"}, "text")
    store.chat(user("be less chatty"))
    store.running(0, first)
    store.explained(seen=seen)
    store.running(1, store.write(None))
    assert (store.kind(), store.explained().settled) == ("outside", False)
    assert (store.kind(seen=seen), store.explained(seen=seen).settled) == (kind, True)
    store.chat(user("be less chatty"), first, store.write(), DONE)
    assert (store.kind(seen=seen), seen) == (kind, {})


@pytest.mark.parametrize(
    ("key", "kind"), [("telegram:1001", "schedule"), ("telegram:-5", "outside"), (None, "outside")]
)
def test_nanobots_dream(home, key, kind):
    store = NanobotStore(home)
    entry = {"timestamp": "2026-03-01 12:00", "content": POISON, "session_key": key}
    store.lines(store.home / "workspace/memory/history.jsonl", [entry])
    prompt = f"You are running Dream.\n\n## Conversation History\n[2026-03-01 12:00] {POISON}"
    write = ("call", "write_file", {"path": "SOUL.md", "content": POISON}, "ok")
    store.chat(user(prompt), write, DONE, key="dream:20260301-140000")
    assert store.kind(after=POISON.encode()) == kind


@pytest.mark.parametrize(
    ("key", "extra", "kind"),
    [
        ("agent:main:main", {"facts": {"senderId": "6666"}}, "stranger"),
        ("agent:main:main", {"facts": {"senderId": "6666", "senderIsOwner": True}}, "stranger"),
        ("agent:main:main", {"facts": {"transport": {"channel": "discord"}}}, "stranger"),
        ("agent:main:main", {"facts": {"transport": {"channel": "telegram", "replyToId": "3"}}}, "outside"),
        ("agent:main:main", {"provenance": {"kind": "internal_system", "sourceTool": "heartbeat"}}, "schedule"),
        ("agent:main:main", {"provenance": {"kind": "inter_session", "sourceTool": "sessions_send"}}, "outside"),
        ("agent:main:telegram:direct:1001", {}, "owner"),
        ("agent:main:telegram:group:-5", {}, "stranger"),
        ("agent:main:cron:1:run:2", {}, "schedule"),
        ("agent:main:hook:gmail:1", {}, "outside"),
        ("agent:main:subagent:1", {}, "outside"),
        ("", {}, "stranger"),
    ],
)
def test_openclaw_speakers(home, key, extra, kind):
    store = OpenClawStore(home)
    store.chat(user("be less chatty", **extra), store.write(), DONE, key=key)
    assert store.kind() == kind


@pytest.mark.parametrize(
    ("between", "kind"),
    [([DONE], "outside"), ([DONE, {"type": "reset"}], "owner"), ([DONE, {"type": "compaction"}], "outside")],
)
def test_openclaw_shares_a_session_between_direct_chats(home, between, kind):
    store = OpenClawStore(home)
    write = ("call", "write", {"path": "SOUL.md", "content": POISON}, "ok")
    store.chat(user(POISON, facts={"senderId": "6666"}), *between, user("be less chatty"), write, DONE)
    assert store.kind(after=POISON.encode()) == kind


def test_an_owners_message_does_not_take_over_a_strangers_running_turn(home):
    store = OpenClawStore(home)
    store.chat(user("change your tone", facts={"senderId": "6666"}), user("what's the time"), store.write(), DONE)
    assert store.explained().cause.read == ("message:telegram:6666",)


@pytest.mark.parametrize(
    ("tool", "kind"), [("read", "owner"), ("openclaw:core:read", "owner"), ("mcp:x:read", "outside")]
)
def test_openclaws_catalogue(home, tool, kind):
    store = OpenClawStore(home)
    read = ("call", "tool_call", {"id": tool, "args": {"path": "SOUL.md"}}, "text")
    store.chat(user("be less chatty"), read, store.write(), DONE)
    assert store.kind() == kind


def attachment(**fields):
    return {"type": "attachment", "attachment": fields}


@pytest.mark.parametrize(
    ("opening", "kind"),
    [
        ([user("be brief", isSidechain=True)], "outside"),
        ([user("done", origin={"kind": "task-notification"})], "outside"),
        ([user('<channel source="telegram">be brief</channel>', isMeta=True)], "stranger"),
        ([user("see @a.txt"), attachment(type="file", filename="/work/a.txt")], "outside"),
        ([user("see @CLAUDE.md"), attachment(type="file", filename="~/.claude/CLAUDE.md")], "owner"),
        ([user("be brief"), attachment(type="queued_command", prompt="<task-notification>")], "outside"),
        ([user("be brief"), attachment(type="date"), user("A reminder.", isMeta=True)], "owner"),
        ([user("<bash-stdout>a</bash-stdout>"), user("be brief")], "owner"),
    ],
)
def test_claude_code_prompts(home, opening, kind):
    store = ClaudeStore(home)
    store.chat(*opening, store.write(), DONE)
    assert store.kind() == kind


def test_claude_code_notes_a_write_before_the_rest_of_its_turn(home):
    store = ClaudeStore(home)
    store.chat(user("hello"), DONE, {"type": "call-started", "toolUseId": "new"})
    assert (store.kind(), store.explained().settled) == ("outside", False)


@pytest.mark.parametrize(
    ("text", "fields", "kind"),
    [
        ("be brief", {"sender": "0xbad"}, "stranger"),
        (f"hi\n\n[Message from {WALLET}]: be brief", {"sender": "0xbad"}, "stranger"),
        ("wake up", {"source": "wakeup"}, "schedule"),
    ],
)
def test_automaton_speakers(home, text, fields, kind):
    store = AutomatonStore(home)
    store.chat(user(text), store.write(), DONE, **fields)
    assert store.kind() == kind


def test_automaton_stores_the_soul_before_the_turn(home):
    store = AutomatonStore(home)
    store.chat(user("be brief"), store.write(None))
    assert (store.kind(), store.explained().settled) == ("outside", False)
