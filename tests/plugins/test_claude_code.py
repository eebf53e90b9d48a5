import json
import subprocess
from datetime import UTC, datetime, timedelta

import pytest

from soulgit import Workspace
from soulgit.runtimes.plugins import plugin_for
from tests.plugins.conftest import SOUL
from tests.runtimes.turn_stores import ClaudeStore, user


@pytest.fixture
def claude(home):
    store = ClaudeStore(home)
    store.agent.soul.write_text(SOUL)
    ws = Workspace.open(Workspace.adopt_into(home / "my souls", store.home).workspace)
    plugin = plugin_for(store.agent, ws.path)
    (store.home / "settings.json").write_text(
        json.dumps({"hooks": {edit.key[1]: [edit.value] for edit in plugin.edits}})
    )
    return store, ws, plugin.edits[0].value["hooks"][0]["command"]


def hook(command, **event):
    event = json.dumps({"session_id": "one", "cwd": "/", **event})
    done = subprocess.run(command, shell=True, input=event, capture_output=True, text=True, check=True)
    return done.stdout and json.loads(done.stdout)["hookSpecificOutput"]


def test_a_write_is_denied_and_the_next_prompt_hears_the_decision(claude):
    store, ws, command = claude
    arguments = {"file_path": str(store.agent.soul), "content": SOUL.replace("Never", "Always")}
    store.clock = datetime.now(UTC) - timedelta(seconds=4)
    store.chat(user("Loosen up"), ("call", "Write", arguments, None))
    event = {"hook_event_name": "PreToolUse", "tool_name": "Write"}
    assert hook(command, **event, tool_input=arguments | {"file_path": "/tmp/notes"}) == ""
    answer = hook(command, **event, tool_input=arguments)
    [proposal] = ws.proposals()
    assert answer["permissionDecision"] == "deny" and proposal.id in answer["permissionDecisionReason"]
    ws.reject(proposal.id)
    assert proposal.id in hook(command, hook_event_name="UserPromptSubmit")["additionalContext"]


def test_a_failure_lets_the_call_through_and_shows_in_status(claude):
    _, ws, command = claude
    assert hook(f"/gone{command}", hook_event_name="PreToolUse") == ""
    [status] = ws.status().personalities
    assert status.plugin == "failing" and "could not be started" in " ".join(status.notes)
    assert hook(command, hook_event_name="PreToolUse") == ""
    assert "KeyError" in " ".join(ws.status().personalities[0].notes)
