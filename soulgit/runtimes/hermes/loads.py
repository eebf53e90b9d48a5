"""What Hermes loads besides the soul, and what in its home is private."""

import os
from contextlib import suppress
from pathlib import Path

from soulgit.runtimes import private as reasons
from soulgit.runtimes.config import path_setting, read_dotenv, several, substituted
from soulgit.runtimes.files import Loads, Private, UsualFile, distinct, elsewhere, inside, name_for, repository_of
from soulgit.runtimes.hermes.homes import CONFIG, root_of, settings
from soulgit.runtimes.places import Locator
from soulgit.runtimes.runtime import Agent, Record, dig, is_file, is_folder

_OWN_NAMES = (".hermes.md", "HERMES.md")
# Hermes loads only the first of these that exists, but a new one would take its place, so all count.
_PROJECT_FILES = (*_OWN_NAMES, "AGENTS.md", "CLAUDE.md", ".cursorrules")
_LOWER_CASE = ("agents.md", "claude.md")
CONTEXT_NAMES = (*_PROJECT_FILES, *_LOWER_CASE)
_UNSET = (None, "", ".", "auto", "cwd")


def loads(agent: Agent) -> Loads:
    unguardable = [
        "The prompts and personalities in config.yaml join the system prompt.",
        "Scheduled jobs in cron/jobs.json carry prompts of their own.",
        "Code in hooks/ and plugins/ runs inside Hermes.",
        "Started from a terminal, Hermes loads the AGENTS.md or the like of the folder that it is started in.",
    ]
    config = settings(agent.home, unguardable)
    variables = {**os.environ, **read_dotenv(agent.home / ".env", unguardable)}
    files = [*inside("record", "memories/MEMORY.md", "memories/USER.md", capped=True), *inside("record", "skills/**")]
    if project := working_folder(agent, config, variables, unguardable):
        files += _project_files(agent, project)
    for value in several(dig(config, "skills", "external_dirs")):
        folder = path_setting(substituted(str(value), variables), agent.home)
        if folder and is_folder(folder):
            files.append(elsewhere(agent.soul.parent, f"extra-skills/{name_for(folder)}", folder, "record", "**"))
    if dig(config, "memory", "provider"):
        unguardable.append("A memory provider adds memories that it keeps in a store of its own.")
    return Loads(distinct(files), tuple(unguardable), (agent.home / CONFIG, agent.home / ".env"))


def working_folder(agent: Agent, config: Record, variables: dict[str, str], notes: list[str]) -> Path | None:
    """Where the gateway looks for project files. With no setting, that is the user's home."""
    locator = Locator(root_of(agent.home), ".hermes", agent.home / CONFIG, variables, Path.home())
    values = [dig(config, "terminal", "cwd"), variables.get("TERMINAL_CWD"), variables.get("MESSAGING_CWD")]
    place = locator.place(next((value for value in values if value not in _UNSET), "~"))
    if place is None:
        return None
    notes += place.notes()
    if not is_folder(place.path):
        notes.append(f"Hermes's working folder {place.path} is not on this machine, so its files are not covered.")
        return None
    return place.path


def _project_files(agent: Agent, project: Path) -> list[UsualFile]:
    folder = agent.soul.parent
    names = list(_PROJECT_FILES)
    # Where case is ignored these are the files above, so only the folder's own listing can tell.
    with suppress(OSError):
        if any(is_file(project / name) for name in _LOWER_CASE):
            names += sorted(entry.name for entry in project.iterdir() if entry.name in _LOWER_CASE)
    files = [elsewhere(folder, f"project/{name}", project / name, "review", capped=True) for name in names]
    files.append(elsewhere(folder, "project/.cursor/rules", project / ".cursor/rules", "review", "*.mdc", capped=True))
    real = Path(os.path.realpath(project))
    if top := repository_of(real):
        above = [parent / name for parent in real.parents if parent.is_relative_to(top) for name in _OWN_NAMES]
        if nearest := next(filter(is_file, above), None):
            files.append(elsewhere(folder, f"project-root/{nearest.relative_to(top)}", nearest, "review", capped=True))
    return files


def private(agent: Agent) -> list[Private]:
    keys = (".anthropic_oauth.json", "auth", "mcp-tokens", "pairing", "platforms", "webhook_subscriptions.json")
    skill_state = (".hub", ".archive", ".usage.json*", ".bundled_manifest*", ".curator_*")
    bookkeeping = ("cron", "logs", "cache", "backups", "checkpoints", "state-snapshots", "*.lock", "*.pid")
    memory_state = ("memories/*.lock", "memories/*.bak*", "memories/.mem_*")
    found = []
    for home in dict.fromkeys((agent.home, root_of(agent.home))):
        found += [
            Private(home, (f"{CONFIG}*", "gateway.json", "profile.yaml"), reasons.SETTINGS),
            Private(home, (*keys, "whatsapp", "home"), reasons.KEYS),
            Private(home, ("sessions", ".hermes_history", "channel_directory.json"), reasons.CHATS),
            Private(
                home, (*bookkeeping, *memory_state, *(f"skills/{name}" for name in skill_state)), reasons.BOOKKEEPING
            ),
        ]
    return [*found, Private(agent.home, ("profiles",), reasons.ANOTHER_AGENT)]
