"""Claude Code runs the hooks in the user's settings. One pair serves every project, since any can edit `~/.claude`."""

import shlex
from pathlib import Path
from typing import Any

from soulgit.runtimes.claude_code.homes import config_of
from soulgit.runtimes.config import read_config, several
from soulgit.runtimes.plugins import Adapter, ConfigEdit, Plugin, State, command_for, signs_of, skill_in
from soulgit.runtimes.runtime import Agent, Record, dig, is_file

_MATCHERS = {"PreToolUse": {"matcher": "Write|Edit|MultiEdit"}, "UserPromptSubmit": {}}
_MARK = "soulgit.plugins.claude_code"
_SECONDS = 15


def _file(agent: Agent) -> Path:
    return config_of(agent) / "settings.json"


def _command(root: Path, workspace: Path) -> str:
    """It always ends with status 0, so that a soulgit that is missing or fails stops nothing."""
    failed = signs_of(workspace, root).failed
    soulgit = shlex.join(command_for("claude_code", root, workspace))
    note = f"echo 'soulgit could not be started' > {shlex.quote(str(failed))}"
    return f"{soulgit} || {{ mkdir {shlex.quote(str(failed.parent))}; {note}; true; }} 2>/dev/null"


def _ours(settings: Record, event: str) -> list[Any]:
    return [entry for entry in several(dig(settings, "hooks", event)) if _MARK in str(dig(entry, "hooks"))]


def _plugin(agent: Agent, workspace: Path) -> Plugin:
    root, file = config_of(agent), _file(agent)
    settings, edits = read_config(file, []), []
    hook = {"type": "command", "command": _command(root, workspace), "timeout": _SECONDS}
    arguments = f"{shlex.join([_MARK, str(root), str(workspace)])} "
    for event, matcher in _MATCHERS.items():
        wanted, found = {**matcher, "hooks": [hook]}, _ours(settings, event)
        for entry in found:
            hooks = several(entry["hooks"])
            if entry != wanted and len(hooks) == 1 and arguments in str(dig(hooks[0], "command")):
                edits.append(ConfigEdit(file, ("hooks", event), "remove", entry))  # soulgit has moved since
        if wanted not in found:
            edits.append(ConfigEdit(file, ("hooks", event), "append", wanted))
    return Plugin(skill_in(root / "skills"), tuple(edits), "start a new Claude Code session")


def _state(agent: Agent) -> State:
    settings = read_config(_file(agent), [])
    hooked = [bool(_ours(settings, event)) for event in _MATCHERS]
    if all(hooked) and settings.get("disableAllHooks") is not True:
        return "on"
    if any(hooked) or any(map(is_file, skill_in(config_of(agent) / "skills"))):
        return "off"
    return "absent"


ADAPTER = Adapter(config_of, _plugin, _state)
