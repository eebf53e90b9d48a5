"""Where nanobot keeps its config folders, and which workspace each one loads."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from soulgit.runtimes.config import read_config
from soulgit.runtimes.places import Locator, Place, gone, standing_in
from soulgit.runtimes.runtime import SOUL, Agent, Standing, agent_id, dig, is_file, is_folder, same_place

CONFIG = "config.json"
_WORKSPACE_ID = ".nanobot/workspace-id"
_DEFAULT_WORKSPACE = "~/.nanobot/workspace"


def installed() -> list[Path]:
    return [Path.home() / ".nanobot", *sorted(Path.home().glob(".nanobot-*"))]


def is_home(folder: Path) -> bool:
    if folder.name.partition("-")[0] == ".nanobot" or any(folder.glob("sessions/*/.workspace")):
        return not (folder / "workspace-id").exists()
    settings = read_config(folder / CONFIG, [])
    if dig(settings, "agents", "defaults") is not None and "providers" in settings:
        return not _is_veles(_workspace(folder, []).path)
    return is_workspace(folder / "workspace") and not (folder / SOUL).exists()


def _is_veles(folder: Path) -> bool:
    """Veles lays its workspace out much as nanobot does."""
    return (folder / "personality.json").exists() and not (folder / _WORKSPACE_ID).exists()


def is_workspace(folder: Path) -> bool:
    if (folder / _WORKSPACE_ID).is_file():
        return True
    if _is_veles(folder):
        return False
    if (folder / "memory/.dream_cursor").is_file():
        return True
    session = next(folder.glob("sessions/*.jsonl"), None)
    if session is None or not session.is_file():
        return False
    with session.open("rb") as file:
        return re.match(rb'\{"_type": ?"metadata"', file.read(32)) is not None


def _workspace(home: Path, notes: list[str]) -> Place:
    """A config that names no workspace means the first instance's, in whichever folder the config lies."""
    problems: list[str] = []
    settings = read_config(home / CONFIG, problems)
    notes += problems
    if problems or not is_file(home / CONFIG):
        return Place(home / "workspace")
    locator = Locator(home, ".nanobot", home / CONFIG, os.environ, Path.home())
    named = locator.place(dig(settings, "agents", "defaults", "workspace"))
    return named or locator.place(_DEFAULT_WORKSPACE) or Place(home / "workspace")


def agents(home: Path, notes: list[str]) -> list[Agent]:
    if is_home(home):
        instance = ""
        if home.name.startswith(".nanobot-"):
            instance = home.name.removeprefix(".nanobot-")
        place = _workspace(home, notes)
        notes += place.notes()
        local = home / "workspace"
        if is_file(local / SOUL) and not same_place(local, place.path):
            notes.append(_unnamed(local, home, place))
        return [Agent("nanobot", agent_id("nanobot", instance), place.path / SOUL, home)]
    if not is_workspace(home):
        return []
    for folder in (*installed(), home.parent):
        if is_home(folder) and same_place(_workspace(folder, []).path, home):
            return agents(folder, notes)
    if is_home(home.parent):
        notes.append(_unnamed(home, home.parent, _workspace(home.parent, [])))
    return [Agent("nanobot", "nanobot", home / SOUL, home)]


def _unnamed(workspace: Path, home: Path, named: Place) -> str:
    return f"{home / CONFIG} names {named.path}, so nanobot loads {workspace} only if given `--workspace`"


def standing(agent: Agent, adopted: Sequence[Agent]) -> Standing:
    if not is_folder(agent.home):
        return gone("nanobot", agent.home)
    if same_place(agent.home, agent.soul.parent) and not is_file(agent.home / CONFIG):
        return Standing(depends_on=(agent.home,))  # No config named it: it is given with `--workspace`.
    problems: list[str] = []
    place = _workspace(agent.home, problems)
    return standing_in("nanobot", agent, place, [agent.home / CONFIG], problems)


def session_files(home: Path) -> list[Path]:
    """Sessions moved in 0.3.5 from the workspace to the config folder, under the workspace's id."""
    workspace = home if is_workspace(home) else _workspace(home, []).path
    marker = workspace / _WORKSPACE_ID
    name = marker.read_text(errors="replace").strip() if marker.is_file() else ""
    if re.fullmatch("[0-9a-f]{32}", name):
        for folder in (home, workspace.parent, *installed()):
            if files := list(folder.glob(f"sessions/{name}/*.jsonl")):
                return files
    return list(workspace.glob("sessions/*.jsonl"))
