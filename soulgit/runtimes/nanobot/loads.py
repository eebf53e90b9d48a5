"""What nanobot loads besides the soul, what in its folders is private, and who it lets in."""

from soulgit.runtimes import private as reasons
from soulgit.runtimes.config import read_config, table
from soulgit.runtimes.files import Loads, Private, inside, occasional
from soulgit.runtimes.nanobot.evidence import DIRECT_CHATS
from soulgit.runtimes.nanobot.homes import CONFIG
from soulgit.runtimes.owners import TERMINAL, hints
from soulgit.runtimes.runtime import Agent, OwnerHint, dig


def loads(agent: Agent) -> Loads:
    files = [
        *inside("review", "AGENTS.md"),
        *occasional(inside("review", "prompts/dream.md", "prompts/evaluator.md")),
        *inside("record", "USER.md", "memory/MEMORY.md"),
        # The agent ticks off the tasks in HEARTBEAT.md. Putting one back would have it done again.
        *occasional(inside("record", "HEARTBEAT.md")),
        *inside("record", "skills/**"),
    ]
    unguardable = (
        "Dream reads the summaries of past chats in memory/history.jsonl.",
        "Scheduled jobs in cron/jobs.json carry prompts of their own.",
        "Plugins bring skills and MCP servers, and built-in skills come with nanobot's install.",
    )
    return Loads(tuple(files), unguardable)


def private(agent: Agent) -> list[Private]:
    workspace = agent.soul.parent
    return [
        Private(agent.home, (f"{CONFIG}*", "pairing.json"), reasons.SETTINGS),
        Private(agent.home, ("auth", "*-auth", "matrix-store", "weixin"), reasons.KEYS),
        Private(agent.home, ("sessions", "history", "webui"), reasons.CHATS),
        Private(workspace, ("sessions", "memory/history.jsonl*"), reasons.CHATS),
        Private(agent.home, ("cron", "logs"), reasons.BOOKKEEPING),
        Private(workspace, (".nanobot", "cron", "memory/.cursor", "memory/.dream_cursor"), reasons.BOOKKEEPING),
    ]


def owners(agent: Agent) -> list[OwnerHint]:
    """Only on the channels where a session shows who spoke, since any other id would never match."""
    channels = table(read_config(agent.home / CONFIG, []).get("channels"))
    paired = read_config(agent.home / "pairing.json", []).get("approved")
    found = []
    for channel in DIRECT_CHATS:
        section = channels.get(channel)
        listed = dig(section, "allowFrom") or dig(section, "allow_from") or dig(section, "dm", "allowFrom")
        found += hints(channel, listed, f"channels.{channel}.allowFrom in {CONFIG}")
        found += hints(channel, dig(paired, channel), "pairing")
    return [*found, TERMINAL]
