"""What an OpenClaw agent loads besides the soul, and what in its root is private."""

from soulgit.runtimes import private as reasons
from soulgit.runtimes.config import several
from soulgit.runtimes.files import Loads, Private, distinct, elsewhere, inside, name_for, occasional
from soulgit.runtimes.openclaw.homes import config_of
from soulgit.runtimes.runtime import Agent, dig, is_file


def loads(agent: Agent) -> Loads:
    config = config_of(agent)
    workspace = agent.soul.parent
    unguardable = [
        "Heartbeat instructions, cron jobs and standing intents are rows in OpenClaw's databases.",
        f"Prompts in {config.file.name}, such as a group's systemPrompt, join the system prompt.",
        "Hooks and plugins run inside OpenClaw, and bundled skills come with its install.",
        *config.problems,
    ]
    if is_file(workspace / "BOOTSTRAP.md"):
        unguardable.append("BOOTSTRAP.md is loaded until the agent has finished its first run and deleted it.")
    files = [
        *inside("review", "AGENTS.md", "IDENTITY.md", capped=True),
        *occasional(inside("review", "BOOT.md")),
        *inside("record", "USER.md", "MEMORY.md", "users/*/USER.md", capped=True),
        # Releases up to 2026.7 load the first two, and the agent keeps both up to date itself.
        *inside("record", "TOOLS.md"),
        *occasional(inside("record", "HEARTBEAT.md")),
        *inside("record", "memory/**/*.md", "skills/**", ".agents/skills/**"),
    ]
    skills = {
        "shared-skills": config.root / "skills",
        "workshop-skills": config.agent_folder(agent.home.name) / "workshop-skills",
    }
    user_home = config.locator.user_homes()[0]
    if config.root == user_home / ".openclaw":
        skills["personal-skills"] = user_home / ".agents/skills"
    for value in several(dig(config.settings, "skills", "load", "extraDirs")):
        if place := config.locator.place(value):
            skills[f"extra-skills/{name_for(place.path)}"] = place.path
            unguardable += place.notes()
    files += [elsewhere(workspace, name, folder, "record", "**") for name, folder in skills.items()]
    return Loads(distinct(files), tuple(unguardable), tuple(config.files))


def private(agent: Agent) -> list[Private]:
    config = config_of(agent)
    return [
        *(Private(file.parent, (file.name, f"{file.name}.*"), reasons.SETTINGS) for file in config.files),
        Private(config.root, ("exec-approvals.json", "agents/*/agent/*.json"), reasons.SETTINGS),
        Private(config.agent_folder(agent.home.name), ("*.json",), reasons.SETTINGS),
        Private(config.root, ("credentials", "identity", "devices"), reasons.KEYS),
        Private(config.root, ("sessions", "agents/*/sessions", "agents/*/agent/codex-home"), reasons.CHATS),
        Private(config.root, ("state", "cron", "logs"), reasons.BOOKKEEPING),
        Private(agent.soul.parent, (".openclaw", "memory/.dreams", ".clawhub"), reasons.BOOKKEEPING),
    ]
