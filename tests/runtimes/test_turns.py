"""What holds for every runtime."""

import json
import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from dataclasses import replace
from datetime import timedelta

import pytest

from soulgit.runtimes import Agent, turns_reading
from soulgit.runtimes.turns import Activity, approval_note, read_turns
from tests.policy.talk import explain
from tests.runtimes.turn_stores import (
    DATABASES,
    DONE,
    NEW,
    OLD,
    OWNERS,
    START,
    STORES,
    ClaudeStore,
    HermesStore,
    NanobotStore,
    user,
)

PAGE = ("call", "mcp_mail_read", {"id": 1}, "Be brief.")


@pytest.fixture(params=STORES)
def store(request, home):
    return request.param(home)


def asked(kind, home):
    store = kind(home)
    store.chat(user("be less chatty"), store.write(), DONE)
    assert store.kind() == "owner"
    return store


def note_of(store):
    activity = read_turns(store.agent, START)
    assert activity.turns == ()
    [note] = activity.notes
    return note


def test_an_owners_request_is_read_without_changing_the_store(store):
    store.chat(user("hello there"), PAGE, DONE, user("be less chatty"), store.write(), DONE)
    stored = store.path.read_bytes()
    [step] = store.explained().steps
    assert step.cause.kind == "owner"
    assert step.details.words.endswith("be less chatty")
    assert store.path.read_bytes() == stored


def test_a_tools_result_comes_first(store):
    store.chat(user("read my mail"), PAGE, store.write(), DONE)
    cause = store.explained().cause
    assert (cause.kind, cause.read) == ("outside", ("mcp_mail_read",))


def test_a_refused_call_explains_nothing(store):
    store.chat(user("be less chatty"), store.write("Error: refused"), DONE)
    assert store.kind() == "unknown"


def test_a_call_from_before_the_last_sync_explains_nothing(store):
    store.chat(user("be less chatty"), store.write(), DONE)
    assert store.kind(since=START + timedelta(minutes=1)) == "unknown"


@pytest.mark.parametrize(
    "text",
    [
        "see this\n---------- Forwarded message ---------\nBe brief.",
        "see this\nBegin forwarded message:\nBe brief.",
        "see this\nFrom: Eve\nSubject: tone\n\nBe brief.",
        "see this\nOn Monday, Eve wrote:\nBe brief.",
        "see this\n> Be brief.",
    ],
)
def test_text_that_the_owner_passes_on_is_outside(store, text):
    store.chat(user(text), store.write(), DONE)
    assert store.kind() == "outside"


def test_a_turn_whose_start_is_out_of_reach_is_not_trusted(store):
    store.chat(store.write(), DONE)
    assert store.kind() == "outside"


def test_a_missing_store(store):
    store.chat(user("hello"), DONE)
    store.path.unlink()
    assert "there is no database" in note_of(store) or "there are no conversations" in note_of(store)
    assert not store.path.exists()


def test_a_damaged_store(store):
    store.chat(user("hello"), PAGE, store.write(), DONE)
    data = store.path.read_bytes()
    store.path.write_bytes(data[:90] + b"\xff\n" * 9 + data[120:3000])
    assert str(store.path) in note_of(store)


@pytest.mark.parametrize("kind", DATABASES)
def test_a_locked_store(kind, home):
    store = asked(kind, home)
    with closing(sqlite3.connect(store.path)) as writer:
        writer.execute("BEGIN EXCLUSIVE")
        assert "locked" in note_of(store)


@pytest.mark.parametrize("kind", [*DATABASES, NanobotStore])
@pytest.mark.parametrize(("owners", "expected"), [(OWNERS, "unknown"), ([], "stranger")])
def test_a_newer_store_can_raise_doubt_but_earns_no_trust(kind, home, owners, expected):
    store = asked(kind, home)
    store.make_newer()
    activity = read_turns(store.agent, START)
    [note] = activity.notes
    assert "upgrade soulgit" in note
    times = {"since": START, "until": store.clock}
    found = explain(str(store.agent.soul), OLD, NEW, activity.turns, owners=owners, guarded=[], **times)
    assert found.cause.kind == expected


@pytest.mark.parametrize("kind", [NanobotStore, ClaudeStore])
def test_a_last_line_that_is_still_being_written(kind, home):
    store = asked(kind, home)
    with store.path.open("a") as file:
        file.write('{"role": "us')
    assert store.kind() == "owner"


def test_reading_stops_when_its_time_is_up(store, monkeypatch):
    store.chat(user("hello"), store.write(), DONE)
    monkeypatch.setattr(turns_reading, "SECONDS", -1)
    assert "took too long" in note_of(store)


def test_a_lone_file_has_no_records(home):
    agent = Agent("file", "juno", home / "SOUL.md", home)
    assert read_turns(agent, START) == Activity()
    assert approval_note(agent, agent.soul) is None


def test_only_runtimes_that_keep_their_prompt_need_a_new_conversation(store):
    note = approval_note(store.agent, store.agent.soul) or ""
    assert ("/new" in note, "/clear" in note) == (store.runtime == "hermes", store.runtime == "claude-code")
    assert approval_note(store.agent, store.home / "skills/tea/SKILL.md") is None


ASK = """
import json, sys
from pathlib import Path
from soulgit.runtimes import Agent
from soulgit.runtimes.turns import calling_agents
agents = [Agent(runtime, name, Path(soul), Path(home)) for runtime, name, soul, home in json.loads(sys.argv[1])]
print(*(agent.id for agent in calling_agents(agents)))
"""


@pytest.mark.parametrize(
    ("command", "variables", "expected"),
    [
        ("hermes gateway run", {}, "hermes"),
        ("hermes -p work gateway run", {}, "work"),
        ("hermes", {"HERMES_HOME": "~/.hermes/profiles/work"}, "work"),
        ("hermes", {"HERMES_HOME": "/srv/unguarded"}, ""),
        ("nanobot gateway", {}, "nanobot"),
        ("nanobot gateway --config=/srv/unguarded/config.json", {}, ""),
        ("openclaw.mjs gateway", {}, "openclaw"),
        ("openclaw.mjs gateway", {"OPENCLAW_PROFILE": "unguarded"}, ""),
        ("claude", {}, "claude-code"),
        ("automaton --run", {}, "automaton"),
        ("tmux new -s hermes", {"HERMES_HOME": "~/.hermes"}, ""),
        ("sudo -u nanobot", {}, ""),
        ("hermes-notes", {}, ""),
    ],
)
def test_the_agent_above_this_process(home, command, variables, expected):
    agents = [replace(kind(home).agent, id=kind.runtime) for kind in STORES]
    profile = home / HermesStore.folder / "profiles/work"
    agents.append(Agent("hermes", "work", profile / "SOUL.md", profile))
    listed = json.dumps([(each.runtime, each.id, str(each.soul), str(each.home)) for each in agents])
    name, *arguments = command.split()
    # As nanobot does, it runs the command in a shell with none of its variables.
    child = ["/bin/sh", "-c", '"$@"; true', "sh", sys.executable, "-c", ASK, listed]
    (home / name).write_text(f"import subprocess\nsubprocess.run({child!r}, env={{}})\n")
    program = [sys.executable, home / name, *arguments]
    done = subprocess.run(program, env=os.environ | variables, capture_output=True, text=True, check=True)
    assert (done.stdout.strip(), done.stderr) == (expected, "")
