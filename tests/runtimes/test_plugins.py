import json
import sys

import pytest

from soulgit.runtimes import Agent
from soulgit.runtimes.plugins import adapter_of, plugin_for, plugin_state
from tests.runtimes.turn_stores import ClaudeStore, HermesStore, OpenClawStore

CONFIGS = {
    HermesStore: ".hermes/config.yaml",
    OpenClawStore: ".openclaw/openclaw.json",
    ClaudeStore: ".claude/settings.json",
}


def install(agent, workspace, config):
    plugin = plugin_for(agent, workspace)
    for file, data in plugin.files.items():
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(data)
    settings = json.loads(config.read_text()) if config.exists() else {}
    for edit in plugin.edits:
        assert edit.file == config
        table = settings
        for name in edit.key[:-1]:
            table = table.setdefault(name, {})
        if edit.action == "set":
            table[edit.key[-1]] = edit.value
        else:
            getattr(table.setdefault(edit.key[-1], []), edit.action)(edit.value)
    config.write_text(json.dumps(settings))
    return settings


@pytest.mark.parametrize(
    ("kind", "switch"),
    [
        (HermesStore, {"plugins": {"disabled": ["soulgit"]}}),
        (OpenClawStore, {"plugins": {"deny": ["soulgit"], "allow": ["telegram"]}}),
        (OpenClawStore, {"plugins": {"entries": {"soulgit": {"enabled": False}}}}),
        (ClaudeStore, {"hooks": {}}),
    ],
)
def test_it_is_installed_switched_off_and_on_again(home, kind, switch):
    agent, config = kind(home).agent, home / CONFIGS[kind]
    assert plugin_state(agent) == "absent"
    install(agent, home / "souls", config)
    assert plugin_state(agent) == "on" and not plugin_for(agent, home / "souls").edits
    config.write_text(json.dumps(switch))
    assert plugin_state(agent) == "off"
    install(agent, home / "souls", config)
    assert plugin_state(agent) == "on"


def test_no_list_of_allowed_plugins_is_begun(home):
    assert "allow" not in install(OpenClawStore(home).agent, home, home / CONFIGS[OpenClawStore])["plugins"]


def test_a_hook_is_replaced_when_soulgit_has_moved_and_others_stay(home, monkeypatch):
    agent, config = ClaudeStore(home).agent, home / CONFIGS[ClaudeStore]
    config.write_text(json.dumps({"hooks": {"PreToolUse": [{"hooks": [{"command": "lint"}]}]}}))
    install(agent, home / "souls", config), install(agent, home / "souls2", config)
    monkeypatch.setattr(sys, "executable", "/moved/python")
    entries = install(agent, home / "souls", config)["hooks"]["PreToolUse"]
    assert [entry["hooks"][0]["command"].startswith("/moved") for entry in entries] == [False, False, True]


def test_other_runtimes_take_none(home):
    agent = Agent("nanobot", "nanobot", home / "SOUL.md", home)
    assert (plugin_for(agent, home), plugin_state(agent)) == (None, "none")


@pytest.mark.parametrize(
    ("runtime", "facts", "is_direct"),
    [
        ("hermes", {"chat_type": "dm"}, True),
        ("hermes", {"key": "agent:main:telegram:dm:1"}, True),
        ("hermes", {"chat_type": "group"}, False),
        ("hermes", {"chat_type": "dm", "channel": "email"}, False),
        ("hermes", {"chat_type": "dm", "account": None}, False),
        ("hermes", {}, False),
        ("openclaw", {"key": "agent:main:main", "from": "telegram:1"}, True),
        ("openclaw", {"key": "telegram:slash:1", "from": "telegram:1"}, True),
        ("openclaw", {"key": "agent:main:main", "from": "telegram:group:-5"}, False),
        ("openclaw", {"key": "agent:main:telegram:group:-5"}, False),
        ("openclaw", {}, False),
    ],
)
def test_a_chat_is_direct_only_where_the_facts_show_it(runtime, facts, is_direct):
    assert adapter_of(runtime).speaker({"channel": "telegram", "account": "1"} | facts).is_direct is is_direct


def test_hermes_finds_a_direct_chat_that_has_an_id_of_its_own(home):
    store = HermesStore(home)
    store.chat(source="discord", user_id="77", chat_id="900")
    store.chat(source="discord", user_id="77", chat_id="5", chat_type="group")
    chat_of = adapter_of("hermes").direct_chat
    assert (chat_of(store.agent, "discord", "77"), chat_of(store.agent, "telegram", "1001")) == ("900", "1001")
