"""How a runtime's plugin is doing. The watcher guards without it, so this only gives notes."""

import time
from datetime import UTC, datetime
from pathlib import Path

from soulgit.results import duration
from soulgit.runtimes import Agent
from soulgit.runtimes.plugins import Plugin, Signs, adapter_of, plugin_for, plugin_state, signs_of
from soulgit.soul.credentials import mask
from soulgit.store.files import read_file

_REMEMBERED_SECONDS = 86400
_SIGN_LAG_SECONDS = 120
"""A plugin that runs leaves a sign at least this close to each turn."""
_MEANWHILE = "an edit reaches the disk before it is judged"


def plugin_health(workspace: Path, agent: Agent) -> tuple[str | None, list[str]]:
    """`on`, `off`, `outdated`, `waiting` or `failing`, or None if there is no plugin; and notes."""
    state = plugin_state(agent)
    if state in ("none", "absent"):
        return None, []
    what = f"the plugin in {agent.runtime}"
    if state == "off":
        return "off", [f"{what} is switched off or removed, so {_MEANWHILE}; `soulgit setup` puts it back"]
    plugin = plugin_for(agent, workspace)
    assert plugin
    signs = signs_of(workspace, adapter_of(agent.runtime).root(agent))
    worked, failed = _changed(signs.worked), _changed(signs.failed)
    if failed > worked:
        return "failing", [f"{what} is failing, so {_MEANWHILE}: {_reason(signs)}; `soulgit setup` may mend it"]
    if _is_outdated(plugin):
        other = "another version, another copy of soulgit or another workspace"
        return "outdated", [f"{what} was installed for {other}; run `soulgit setup` again"]
    if not worked:
        return "waiting", [f"{what} has not run yet; {plugin.restart}"]
    if _has_talked_since(agent, worked + _SIGN_LAG_SECONDS):
        return "waiting", [f"{what} was not loaded in the agent's latest turn, so {_MEANWHILE}; {plugin.restart}"]
    age = time.time() - failed
    if age < _REMEMBERED_SECONDS:
        return "on", [f"{what} failed {duration(age)} ago, and a call may have gone unchecked: {_reason(signs)}"]
    return "on", []


def _has_talked_since(agent: Agent, moment: float) -> bool:
    """A runtime may drop a plugin without a word, as after an upgrade or in its safe mode."""
    if moment > time.time():
        return False
    from soulgit.runtimes.turns import read_turns

    since = datetime.fromtimestamp(moment, UTC)
    return any(turn.time > since and turn.origin in ("direct", "group") for turn in read_turns(agent, since).turns)


def _is_outdated(plugin: Plugin) -> bool:
    """The skill is the creator's to reword."""
    code = {file: data for file, data in plugin.files.items() if file.name != "SKILL.md"}
    return bool(plugin.edits) or any(read_file(file) != data for file, data in code.items())


def _changed(file: Path) -> float:
    try:
        return file.stat().st_mtime
    except OSError:
        return 0


def _reason(signs: Signs) -> str:
    return " ".join(mask((read_file(signs.failed, 2000) or b"").decode(errors="replace")).split())[:300]
