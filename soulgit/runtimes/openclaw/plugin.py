"""OpenClaw loads a plugin from `extensions/` in its root, for all of that root's agents."""

import re
from pathlib import Path

from soulgit.runtimes.config import several, table
from soulgit.runtimes.openclaw.config import Config
from soulgit.runtimes.openclaw.evidence import speaker_of
from soulgit.runtimes.openclaw.homes import config_of, root_of
from soulgit.runtimes.openclaw.stores import Session
from soulgit.runtimes.plugins import (
    NAME,
    Adapter,
    ConfigEdit,
    Plugin,
    Speaker,
    State,
    gateway_files,
    gateway_state,
    skill_in,
)
from soulgit.runtimes.runtime import Agent, Record, dig

_ENTRY = ("plugins", "entries", NAME)
_GROUP = re.compile(r"(^|:)(group|channel|room):|@g\.us")
_ADDRESSED_AS_USER = ("discord", "slack", "mattermost", "msteams", "matrix", "feishu")


def _root(agent: Agent) -> Path:
    return root_of(agent.home)


def _folder(agent: Agent) -> Path:
    return _root(agent) / "extensions" / NAME


def _edits(config: Config) -> tuple[ConfigEdit, ...]:
    plugins = table(config.settings.get("plugins"))
    # Without the second, OpenClaw lets no plugin add a line to a turn.
    switches = ((*_ENTRY, "enabled"), (*_ENTRY, "hooks", "allowConversationAccess"))
    edits = [ConfigEdit(config.file, key, "set", True) for key in switches if dig(config.settings, *key) is not True]
    # With no list every plugin may load, and starting one would shut the others out.
    if plugins.get("allow") and NAME not in several(plugins["allow"]):
        edits.append(ConfigEdit(config.file, ("plugins", "allow"), "append", NAME))
    if NAME in several(plugins.get("deny")):
        edits.append(ConfigEdit(config.file, ("plugins", "deny"), "remove", NAME))
    return tuple(edits)


def _are_all_off(config: Config) -> bool:
    """Switching them on would start other plugins too, so that is left to the user."""
    return dig(config.settings, "plugins", "enabled") is False


def _plugin(agent: Agent, workspace: Path) -> Plugin:
    config, folder = config_of(agent), _folder(agent)
    files = gateway_files("openclaw", folder, _root(agent), workspace) | skill_in(folder / "skills")
    restart = "restart OpenClaw with `openclaw gateway restart`"
    if _are_all_off(config):
        restart = f"set `plugins.enabled` to true in {config.file}, and {restart}"
    return Plugin(files, _edits(config), restart, has_chat=True)


def _state(agent: Agent) -> State:
    config = config_of(agent)
    is_enabled = not _edits(config) and not _are_all_off(config)
    return gateway_state(_folder(agent) / "index.js", bool(dig(config.settings, *_ENTRY)), is_enabled)


def _speaker(facts: Record) -> Speaker:
    """A group can be bound to the session that direct chats share, so where the message came from counts too."""
    channel, account, source = (str(facts.get(name) or "") for name in ("channel", "account", "from"))
    if not (channel and account):
        return Speaker("", False)
    message = {"__openclaw": {"senderId": account, "transport": {"channel": channel}}}
    sender, direct = speaker_of(Session("", str(facts.get("key") or "")), message)
    if direct is None:
        direct = source == sender
    return Speaker(sender, direct and not _GROUP.search(source))


def _direct_chat(agent: Agent, channel: str, account: str) -> str:
    if channel in _ADDRESSED_AS_USER:
        return f"user:{account}"
    return account


ADAPTER = Adapter(_root, _plugin, _state, _speaker, _direct_chat)
