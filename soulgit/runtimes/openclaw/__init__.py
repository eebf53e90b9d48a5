"""OpenClaw: roots (one per profile) with several agents, whose transcripts are in SQLite or, earlier, JSON Lines."""

import json

from soulgit.runtimes.openclaw import config, evidence, homes, limits, loads, owners, stores
from soulgit.runtimes.openclaw.completion import complete
from soulgit.runtimes.runtime import Agent, Record, Runtime


def _mcp(server: Record, agent: Agent | None) -> tuple[str, str]:
    """The agents of a root share one table of servers, so each needs a key of its own."""
    file, key = f"~/.openclaw/{config.CONFIG}", "soulgit"
    if agent:
        file = str(homes.config_of(agent).file)
        if agent.home.name != config.MAIN:
            key = f"soulgit-{agent.home.name}"
    return file, json.dumps({"mcp": {"servers": {key: server}}}, indent=2) + "\n"


RUNTIME = Runtime(
    homes=homes.installed,
    owns=homes.owns,
    agents=homes.agents,
    root=homes.root_of,
    standing=homes.standing,
    loads=loads.loads,
    loads_symlinks=False,
    private=loads.private,
    cap=limits.cap,
    check_file=limits.check_file,
    owners=owners.owners,
    files=stores.files,
    tables=frozenset({"transcript_events"}),
    recognises=evidence.recognises,
    read=evidence.read,
    check=limits.check,
    mcp=_mcp,
    complete=complete,
)
