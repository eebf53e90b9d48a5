"""What Claude Code loads besides one CLAUDE.md, and what in its folders is private."""

import os
import re
from pathlib import Path

from soulgit.runtimes import private as reasons
from soulgit.runtimes.claude_code.homes import CLAUDE, config_of, project_of, records_of
from soulgit.runtimes.config import path_setting, read_config
from soulgit.runtimes.files import (
    Cap,
    Loads,
    Private,
    Tier,
    UsualFile,
    distinct,
    elsewhere,
    head_of,
    name_for,
    occasional,
    repository_of,
)
from soulgit.runtimes.limits import past_cap
from soulgit.runtimes.runtime import Agent, is_file, same_place
from soulgit.soul.finding import Finding

# Both the config folder and a project's `.claude` can have these.
_FOLDERS: dict[str, tuple[Tier, str]] = {
    "rules": ("review", "**/*.md"),
    "agents": ("review", "**/*.md"),
    "commands": ("review", "**/*.md"),
    "output-styles": ("review", "*.md"),
    "skills": ("record", "**"),
}
_LOCAL = "CLAUDE.local.md"
_MOST_HOPS = 4
_MOST_IMPORTS = 200
_CODE = re.compile(r"^ {0,3}(`{3,}|~{3,}).*?(?:^ {0,3}\1|\Z)|`[^`\n]*`|<!--.*?-->", re.DOTALL | re.MULTILINE)
_IMPORT = re.compile(r"(?<!\S)@((?:\\ |[^\s\\])+)")
_MEMORY_LINES = Cap(200, unit="lines")
_MEMORY_BYTES = Cap(25_000, unit="bytes")


def loads(agent: Agent) -> Loads:
    folder, config, project = agent.soul.parent, config_of(agent), project_of(agent)
    unguardable = [
        "Hooks in settings.json and the servers in .mcp.json run as programs.",
        "Plugins bring skills, agents and hooks of their own.",
    ]
    files = [elsewhere(folder, f"user/{CLAUDE}", config / CLAUDE, "review"), *_folders(folder, "user", config)]
    if project:
        files = [*_project_files(agent, project), *files]
        unguardable.append("A CLAUDE.md in a subfolder is loaded when Claude Code reads a file there.")
    else:
        unguardable.append("Each project has a CLAUDE.md and a memory of its own; adopt its folder to guard them.")
    files = [usual for usual in files if (usual.place or folder / usual.name) != agent.soul]
    instructions = [usual for usual in files if usual.name.endswith((".md", "rules")) and usual.tier == "review"]
    readers = [agent.soul, *(file for usual in instructions for _, file in usual.matches(folder))]
    imported = _imports(readers, unguardable)
    refusal = reasons.PrivateFiles(private(agent)).reason
    for file in imported:
        if reason := refusal(file):
            unguardable.append(f"{file} is imported, but is {reason}.")
        else:
            files.append(elsewhere(folder, f"imports/{name_for(file)}", file, _tier(file)))
    return Loads(distinct(files), tuple(unguardable), (*readers, *imported, config / "settings.json"))


def _folders(folder: Path, name: str, base: Path) -> list[UsualFile]:
    rules, *rest = (elsewhere(folder, f"{name}/{kind}", base / kind, *what) for kind, what in _FOLDERS.items())
    return [rules, *occasional(rest)]


def _project_files(agent: Agent, project: Path) -> list[UsualFile]:
    folder, memory = agent.soul.parent, _memory_folder(agent, project)
    names = (CLAUDE, f".claude/{CLAUDE}", _LOCAL)
    above = [parent / name for parent in project.parents for name in (CLAUDE, _LOCAL)]
    return [
        *(elsewhere(folder, f"project/{name}", project / name, "review") for name in names),
        *_folders(folder, "project/.claude", project / ".claude"),
        *(elsewhere(folder, f"parents/{name_for(file)}", file, "review") for file in above if is_file(file)),
        elsewhere(folder, "auto-memory", memory, "record", "*.md", capped=True),
    ]


def _memory_folder(agent: Agent, project: Path) -> Path:
    """All the folders of one repository share a memory."""
    config = config_of(agent)
    moved = path_setting(read_config(config / "settings.json", []).get("autoMemoryDirectory"), config)
    return moved or records_of(repository_of(project) or project, config) / "memory"


def _imports(readers: list[Path], notes: list[str]) -> list[Path]:
    """The files that `@path` brings in, and those that they bring in."""
    seen = {os.path.realpath(file) for file in readers}
    found: list[Path] = []
    for _ in range(_MOST_HOPS):
        named = [file for reader in readers for file in _named_in(reader)]
        readers = []
        for file in named:
            if os.path.realpath(file) not in seen:
                seen.add(os.path.realpath(file))
                readers.append(file)
        found += readers
        if len(found) > _MOST_IMPORTS:
            notes.append(f"More than {_MOST_IMPORTS} files are imported, and the rest were not followed.")
            break
    return found[:_MOST_IMPORTS]


def _named_in(reader: Path) -> list[Path]:
    prose = _CODE.sub(" ", head_of(reader).decode("utf-8-sig", errors="replace"))
    names = (name.partition("#")[0].replace("\\ ", " ") for name in _IMPORT.findall(prose))
    return [file for name in names if (file := path_setting(name, reader.parent)) and is_file(file)]


def _tier(file: Path) -> Tier:
    """A README or a `package.json` is imported for its facts, and changes with everyday work."""
    if file.suffix.lower() in (".md", ".mdc", ".txt") and file.stem.upper() not in ("README", "CHANGELOG"):
        return "review"
    return "record"


def private(agent: Agent) -> list[Private]:
    config = config_of(agent)
    chats = ("history.jsonl", "projects/*/*.jsonl", "projects/*/*/subagents", "projects/*/*/tool-results", "sessions")
    bookkeeping = ("file-history", "shell-snapshots", "session-env", "paste-cache", "debug", "statsig", "backups")
    found = [
        Private(config, ("settings*.json", "ide"), reasons.SETTINGS),
        Private(config, chats, reasons.CHATS),
        Private(config, (*bookkeeping, "todos", "cache"), reasons.BOOKKEEPING),
    ]
    if project := project_of(agent):
        found.append(Private(project, (".claude/settings*.json",), reasons.SETTINGS))
    return found


def cap(agent: Agent, file: Path) -> Cap | None:
    project = project_of(agent)
    if project and file.name == "MEMORY.md" and same_place(file.parent, _memory_folder(agent, project)):
        return _MEMORY_LINES
    return None


def check_file(agent: Agent, file: Path, data: bytes) -> list[Finding]:
    if cap(agent, file) is None:
        return []
    text = data.strip()
    too_many_lines = past_cap("Claude Code", file, len(text.splitlines()), _MEMORY_LINES)
    return too_many_lines or past_cap("Claude Code", file, len(text), _MEMORY_BYTES)
