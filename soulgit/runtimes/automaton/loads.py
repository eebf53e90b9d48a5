"""What automaton loads besides the soul, and what in its folder is private."""

import re
from pathlib import Path

from soulgit.runtimes import private as reasons
from soulgit.runtimes.files import Cap, Loads, Private, inside
from soulgit.runtimes.limits import past_cap, utf16_length
from soulgit.runtimes.runtime import Agent, same_place
from soulgit.soul.finding import Finding

_ALL_SKILLS = 10_000


def loads(agent: Agent) -> Loads:
    files = [
        *inside("review", "constitution.md"),
        *inside("record", "WORKLOG.md", "skills/**"),
        *inside("record", "skills/*/SKILL.md", capped=True),
    ]
    unguardable = (
        "The genesis prompt in automaton.json joins every prompt, and the agent has a tool to change it.",
        "A skill stays in state.db, and in the prompt, after its file is deleted.",
        "Memories and goals are rows in state.db, and heartbeat.yml schedules tasks.",
    )
    return Loads(tuple(files), unguardable)


def private(agent: Agent) -> list[Private]:
    settings = ("config.json", "inference-providers.json", "genesis.json", "heartbeat.yml")
    return [
        Private(agent.home, settings, reasons.SETTINGS),
        Private(agent.home, ("logs", "*.log", "*.err"), reasons.BOOKKEEPING),
    ]


def cap(agent: Agent, file: Path) -> Cap | None:
    if file.name == "SKILL.md" and same_place(file.parent.parent, agent.home / "skills"):
        return Cap(_ALL_SKILLS, total=_ALL_SKILLS)
    return None


def check_file(agent: Agent, file: Path, data: bytes) -> list[Finding]:
    instructions = re.sub(r"\A---\n.*?\n---\n", "", data.decode(errors="replace"), count=1, flags=re.DOTALL)
    return past_cap("automaton", file, utf16_length(instructions.strip()), cap(agent, file))
