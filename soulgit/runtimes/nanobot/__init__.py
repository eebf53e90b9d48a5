"""nanobot: a config folder and a workspace, with one JSON Lines file per conversation."""

import json

from soulgit.runtimes.limits import not_utf8
from soulgit.runtimes.nanobot import evidence, homes, loads
from soulgit.runtimes.nanobot.completion import complete
from soulgit.runtimes.runtime import Agent, Record, Runtime


def _mcp(server: Record, agent: Agent | None) -> tuple[str, str]:
    file = f"~/.nanobot/{homes.CONFIG}"
    if agent and homes.is_home(agent.home):
        file = str(agent.home / homes.CONFIG)
    return file, json.dumps({"tools": {"mcpServers": {"soulgit": server}}}, indent=2) + "\n"


RUNTIME = Runtime(
    homes=homes.installed,
    owns=lambda folder: homes.is_home(folder) or homes.is_workspace(folder),
    agents=homes.agents,
    standing=homes.standing,
    loads=loads.loads,
    private=loads.private,
    owners=loads.owners,
    files=homes.session_files,
    recognises=lambda record: record.get("_type") == "metadata",
    read=evidence.read,
    erases_chats=True,
    check=lambda soul, home: not_utf8("nanobot", soul),
    mcp=_mcp,
    complete=complete,
)
