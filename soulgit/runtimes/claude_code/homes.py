"""Which CLAUDE.md is a soul. The user's agent lives in the config folder, and a project's in `projects/NAME` there."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from soulgit.runtimes.config import path_variable
from soulgit.runtimes.places import doubted_by, gone
from soulgit.runtimes.runtime import Agent, Standing, agent_id, is_file, is_folder, same_place

CLAUDE = "CLAUDE.md"
_LONGEST_NAME = 200


def config_folder() -> Path:
    return path_variable("CLAUDE_CONFIG_DIR") or Path.home() / ".claude"


def _is_config_folder(folder: Path) -> bool:
    if same_place(folder, config_folder()) or same_place(folder, Path.home() / ".claude"):
        return True
    return folder.name.startswith(".claude") and is_folder(folder / "projects")


def agents(path: Path, notes: list[str]) -> list[Agent]:
    """`path` is a CLAUDE.md, the config folder or a project."""
    souls = [path]
    if is_folder(path):
        souls = [path / CLAUDE, path / ".claude" / CLAUDE]
    soul = next((soul for soul in souls if soul.name == CLAUDE and is_file(soul)), None)
    if soul is None:
        return []
    if _is_config_folder(soul.parent):
        # In the user's home, `.claude` is not that of a project called home.
        if path not in (soul, soul.parent):
            return []
        return [Agent("claude-code", "claude", soul, soul.parent)]
    project = _project(soul)
    name = "claude"  # What the file alone has always been adopted as.
    if path != soul:
        name = agent_id("claude", project.name)
    return [Agent("claude-code", name, soul, records_of(project, config_folder()))]


def _project(soul: Path) -> Path:
    if soul.parent.name == ".claude":
        return soul.parent.parent
    return soul.parent


def project_of(agent: Agent) -> Path | None:
    """None for the user's own CLAUDE.md."""
    if agent.home == agent.soul.parent:
        return None
    return _project(agent.soul)


def config_of(agent: Agent) -> Path:
    if project_of(agent):
        return agent.home.parent.parent
    return agent.home


def records_of(project: Path, config: Path) -> Path:
    """The folder of a project's transcripts and memory."""
    path = os.path.realpath(project)
    # JavaScript counts an emoji as two characters.
    name = re.sub("[^a-zA-Z0-9]", "-", re.sub("[\U00010000-\U0010ffff]", "--", path))
    if len(name) > _LONGEST_NAME:
        # The rest is replaced by a hash.
        return next(config.glob(f"projects/{name[:_LONGEST_NAME]}-*"), config / "projects" / name[:_LONGEST_NAME])
    return config / "projects" / name


def standing(agent: Agent, adopted: Sequence[Agent]) -> Standing:
    if not is_folder(agent.soul.parent):
        return gone("Claude Code", agent.soul.parent)
    found = Standing(depends_on=(agent.soul.parent,))
    if project_of(agent):
        return found
    return doubted_by("CLAUDE_CONFIG_DIR", found, Path.home() / ".claude", agent, adopted)
