"""nanobot: a config folder and a workspace, with one JSON Lines file per conversation."""

import json
import re
from pathlib import Path

from soulgit.runtimes.config import path_setting, read_config
from soulgit.runtimes.limits import not_utf8
from soulgit.runtimes.lines import Lines, records, transcripts
from soulgit.runtimes.nanobot.completion import complete
from soulgit.runtimes.recent import Recent, text_of, utc
from soulgit.runtimes.runtime import SOUL, Agent, Record, Runtime, agent_id, dig, same_place
from soulgit.soul.evidence import Evidence

_WORKSPACE_ID = ".nanobot/workspace-id"
# Channels whose "user" is nanobot itself, and channels whose chat id identifies nobody.
_UNATTENDED = ("cron", "heartbeat", "system", "subagent")
_ANONYMOUS = ("", "cli", "api", "sdk", "unified", "websocket")


def _homes() -> list[Path]:
    return [Path.home() / ".nanobot", *sorted(Path.home().glob(".nanobot-*"))]


def _is_home(folder: Path) -> bool:
    if folder.name.partition("-")[0] == ".nanobot" or any(folder.glob("sessions/*/.workspace")):
        return not (folder / "workspace-id").exists()
    settings = read_config(folder / "config.json", [])
    if dig(settings, "agents", "defaults") is not None and "providers" in settings:
        return not _is_veles(_workspace(folder, []))
    return _is_workspace(folder / "workspace") and not (folder / SOUL).exists()


def _is_veles(folder: Path) -> bool:
    """Veles lays its workspace out much as nanobot does."""
    return (folder / "personality.json").exists() and not (folder / _WORKSPACE_ID).exists()


def _is_workspace(folder: Path) -> bool:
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


def _workspace(home: Path, notes: list[str]) -> Path:
    setting = dig(read_config(home / "config.json", notes), "agents", "defaults", "workspace")
    # Setup spells out the default, which in a copied home would lead to another agent's workspace.
    if setting == "~/.nanobot/workspace" and (home / "workspace").is_dir():
        return home / "workspace"
    return path_setting(setting, home) or home / "workspace"


def _agents(home: Path, notes: list[str]) -> list[Agent]:
    if _is_home(home):
        instance = home.name.removeprefix(".nanobot-") if home.name.startswith(".nanobot-") else ""
        return [Agent("nanobot", agent_id("nanobot", instance), _workspace(home, notes) / SOUL, home)]
    if not _is_workspace(home):
        return []
    owners = (folder for folder in (*_homes(), home.parent) if _is_home(folder))
    owner = next((folder for folder in owners if same_place(_workspace(folder, []), home)), None)
    return _agents(owner, notes) if owner else [Agent("nanobot", "nanobot", home / SOUL, home)]


def _files(home: Path) -> list[Path]:
    """Sessions moved in 0.3.5 from the workspace to the config folder, under the workspace's id."""
    workspace = home if _is_workspace(home) else _workspace(home, [])
    marker = workspace / _WORKSPACE_ID
    name = marker.read_text(errors="replace").strip() if marker.is_file() else ""
    if re.fullmatch("[0-9a-f]{32}", name):
        for folder in (home, workspace.parent, *_homes()):
            if files := list(folder.glob(f"sessions/{name}/*.jsonl")):
                return files
    return list(workspace.glob("sessions/*.jsonl"))


def _read(files: list[Path]) -> Evidence:
    recent = Recent("nanobot")
    for lines in transcripts(files, recent):
        key = str(dig(next(lines.head(), None), "key") or "")
        if not key.startswith("dream:"):
            _read_session(lines, key, recent)
    return recent.evidence()


def _read_session(lines: Lines, key: str, recent: Recent) -> None:
    channel = key.partition(":")[0]
    failed: dict[str, bool] = {}
    for record in records(lines, recent):
        role, calls = record.get("role"), record.get("tool_calls")
        if "_type" in record:
            continue
        if role == "tool":
            failed[str(record.get("tool_call_id"))] = text_of(record.get("content")).startswith("Error")
        elif role == "assistant" and isinstance(calls, list):
            time = utc(record.get("timestamp"), local=True)
            for call in reversed(calls):
                recent.call(dig(call, "function", "name"), time, failed.pop(str(dig(call, "id")), False))
        elif role == "user" and channel not in _UNATTENDED and not record.get("_hidden_history"):
            sender = "" if channel in _ANONYMOUS else key
            recent.said(text_of(record.get("content")), sender, utc(record.get("timestamp"), local=True))


def _mcp(server: Record) -> tuple[str, str]:
    return "~/.nanobot/config.json", json.dumps({"tools": {"mcpServers": {"soulgit": server}}}, indent=2) + "\n"


RUNTIME = Runtime(
    homes=_homes,
    owns=lambda folder: _is_home(folder) or _is_workspace(folder),
    agents=_agents,
    files=_files,
    recognises=lambda record: record.get("_type") == "metadata",
    read=_read,
    check=lambda soul, home: not_utf8("nanobot", soul),
    complete=complete,
    mcp=_mcp,
)
