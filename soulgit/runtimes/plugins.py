"""What it takes to install soulgit's plugin in a runtime. Nothing is written here.

A runtime that takes one has a `plugin` module, which defines an ADAPTER.
"""

import hashlib
import json
import os
import sys
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any, Literal, NamedTuple

from soulgit.runtimes.runtime import Agent, Record, is_file

NAME = "soulgit"
SETTINGS = "soulgit.json"
"""Beside a plugin's code: how to start soulgit, and where to say that it could not."""
_RUNTIMES = ("hermes", "openclaw", "claude-code")

State = Literal["none", "absent", "off", "on"]


@dataclass(frozen=True)
class ConfigEdit:
    """`append` and `remove` concern one item of the list at `key`. Missing tables and lists are to be made."""

    file: Path
    key: tuple[str, ...]
    action: Literal["set", "append", "remove"]
    value: Any


@dataclass(frozen=True)
class Plugin:
    files: dict[Path, bytes]
    edits: tuple[ConfigEdit, ...]
    """Only those that are still needed."""
    restart: str
    """What the user must do before it runs."""
    has_chat: bool = False
    """It answers `/soul`, and carries messages to the owner."""


class Speaker(NamedTuple):
    id: str
    """As `owners` spells it. Empty if the runtime names nobody."""
    is_direct: bool


@dataclass(frozen=True)
class Adapter:
    root: Callable[[Agent], Path]
    """The folder whose agents share one plugin."""
    plugin: Callable[[Agent, Path], Plugin]
    state: Callable[[Agent], State]
    speaker: Callable[[Record], Speaker] = lambda facts: Speaker("", False)
    """Who sent a message, from the facts that the plugin passes on."""
    direct_chat: Callable[[Agent, str, str], str] = lambda agent, channel, account: account
    """The address of a person's direct chat."""


def plugin_for(agent: Agent, workspace: Path) -> Plugin | None:
    """None if the runtime takes no plugin."""
    if agent.runtime not in _RUNTIMES:
        return None
    return adapter_of(agent.runtime).plugin(agent, workspace)


def plugin_state(agent: Agent) -> State:
    """`off`: it was installed, and has been disabled or partly removed."""
    if agent.runtime not in _RUNTIMES:
        return "none"
    return adapter_of(agent.runtime).state(agent)


def adapter_of(runtime: str) -> Adapter:
    adapter: Adapter = import_module(f"soulgit.runtimes.{runtime.replace('-', '_')}.plugin").ADAPTER
    return adapter


class Signs(NamedTuple):
    """The files by which a plugin tells `status` how it is doing."""

    worked: Path
    """Touched whenever soulgit has answered it."""
    failed: Path
    """Why soulgit last did not."""


def signs_of(workspace: Path, root: Path) -> Signs:
    name = hashlib.sha256(os.fsencode(os.path.realpath(root))).hexdigest()[:12]
    folder = workspace / ".git/soulgit/plugins"
    return Signs(folder / f"{name}.worked", folder / f"{name}.failed")


def command_for(module: str, *arguments: object) -> list[str]:
    """The runtime's PYTHONPATH and its working folder, which the agent can write to, have no say in what runs."""
    return [sys.executable, "-E", "-P", "-m", f"soulgit.plugins.{module}", *map(str, arguments)]


def gateway_files(runtime: str, folder: Path, root: Path, workspace: Path) -> dict[Path, bytes]:
    """A gateway's plugin as it lies in `folder`."""
    shipped = Path(__file__).parents[1] / "plugins/shipped" / runtime
    files = {folder / file.name: file.read_bytes() for file in sorted(shipped.iterdir()) if file.is_file()}
    settings = {
        "command": command_for("bridge", runtime, root, workspace),
        "root": str(root),
        "failed": str(signs_of(workspace, root).failed),
    }
    return files | {folder / SETTINGS: f"{json.dumps(settings, indent=2)}\n".encode()}


def gateway_state(code: Path, is_named: bool, is_enabled: bool) -> State:
    """`code` is the plugin's main file, and `is_named` says that the runtime's config mentions the plugin."""
    if is_enabled and is_file(code) and is_file(code.with_name(SETTINGS)):
        return "on"
    if is_named or is_file(code):
        return "off"
    return "absent"


def skill_in(skills: Path) -> dict[Path, bytes]:
    """The wheel carries `skills/` inside the package; a checkout has it beside."""
    package = Path(__file__).parents[1]
    shipped = package / "_skills"
    if not shipped.is_dir():
        shipped = package.parent / "skills"
    return {skills / NAME / "SKILL.md": (shipped / NAME / "SKILL.md").read_bytes()}
