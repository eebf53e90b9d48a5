"""Hermes loads a plugin from a folder in its home, once `plugins.enabled` names it."""

from contextlib import suppress
from pathlib import Path

from soulgit.errors import SoulgitError
from soulgit.runtimes.database import open_database
from soulgit.runtimes.hermes.evidence import speaker_of
from soulgit.runtimes.hermes.homes import CONFIG, settings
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


def _folder(agent: Agent) -> Path:
    return agent.home / "plugins" / NAME


def _lists(agent: Agent, name: str) -> bool:
    listed = dig(settings(agent.home, []), "plugins", name)
    return isinstance(listed, list) and NAME in listed


def _edits(agent: Agent) -> tuple[ConfigEdit, ...]:
    edits = []
    if not _lists(agent, "enabled"):
        edits.append(ConfigEdit(agent.home / CONFIG, ("plugins", "enabled"), "append", NAME))
    if _lists(agent, "disabled"):
        edits.append(ConfigEdit(agent.home / CONFIG, ("plugins", "disabled"), "remove", NAME))
    return tuple(edits)


def _plugin(agent: Agent, workspace: Path) -> Plugin:
    files = gateway_files("hermes", _folder(agent), agent.home, workspace) | skill_in(agent.home / "skills")
    restart = "hermes gateway restart"
    if agent.home.parent.name == "profiles":
        restart = f"hermes -p {agent.home.name} gateway restart"
    return Plugin(files, _edits(agent), f"restart Hermes with `{restart}`", has_chat=True)


def _state(agent: Agent) -> State:
    return gateway_state(_folder(agent) / "__init__.py", _lists(agent, "enabled"), not _edits(agent))


def _speaker(facts: Record) -> Speaker:
    channel, account = str(facts.get("channel") or ""), str(facts.get("account") or "")
    # Inside a turn Hermes gives only the session's key, which also holds the kind of chat.
    user = speaker_of(channel, account, str(facts.get("key") or ""), "", str(facts.get("chat_type") or ""), "")
    if not (user and account):
        return Speaker("", False)
    return Speaker(user.sender, bool(user.direct) and channel != "email")  # Anyone can write any address into a mail.


def _direct_chat(agent: Agent, channel: str, account: str) -> str:
    """On Discord, Slack and Matrix a direct chat has an id of its own, known once the person has written."""
    with suppress(SoulgitError), open_database(agent.home / "state.db", timeout=1) as database:
        query = "SELECT chat_id FROM sessions WHERE source = ? AND user_id IN (?, ?) AND chat_type = 'dm'"
        row = database.query(f"{query} ORDER BY rowid DESC", (channel, account, f"{account}@s.whatsapp.net")).fetchone()
        if row and row[0]:
            return str(row[0])
    return account


ADAPTER = Adapter(lambda agent: agent.home, _plugin, _state, _speaker, _direct_chat)
