"""Claude Code: its soul is a CLAUDE.md, the user's or a project's."""

import json

from soulgit.runtimes.claude_code import evidence, homes, loads
from soulgit.runtimes.claude_code.completion import complete
from soulgit.runtimes.owners import TERMINAL
from soulgit.runtimes.runtime import Agent, Record, Runtime, dig


def _mcp(server: Record, agent: Agent | None) -> tuple[str, str]:
    file = ".mcp.json in the project's folder"
    if agent and (project := homes.project_of(agent)):
        file = str(project / ".mcp.json")
    return file, json.dumps({"mcpServers": {"soulgit": server}}, indent=2) + "\n"


RUNTIME = Runtime(
    homes=lambda: [homes.config_folder()],
    agents=homes.agents,
    standing=homes.standing,
    loads=loads.loads,
    private=loads.private,
    cap=loads.cap,
    check_file=loads.check_file,
    owners=lambda agent: [TERMINAL],
    files=evidence.files,
    recognises=lambda record: (
        record.get("type") in ("user", "assistant") and dig(record, "message", "role") is not None
    ),
    read=evidence.read,
    mcp=_mcp,
    complete=complete,
)
