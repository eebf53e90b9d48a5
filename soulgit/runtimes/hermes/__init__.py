"""Hermes Agent: a root and its profiles, each with a soul and a `state.db`."""

import json

from soulgit.runtimes.hermes import evidence, homes, limits, loads, memory, owners
from soulgit.runtimes.hermes.completion import complete
from soulgit.runtimes.runtime import Agent, Record, Runtime


def _mcp(server: Record, agent: Agent | None) -> tuple[str, str]:
    file = "config.yaml in the Hermes home or profile (~/.hermes/config.yaml)"
    if agent:
        file = str(agent.home / homes.CONFIG)
    settings = "".join(f"    {key}: {json.dumps(value, ensure_ascii=False)}\n" for key, value in server.items())
    return file, f"mcp_servers:\n  soulgit:\n{settings}"


RUNTIME = Runtime(
    homes=homes.installed,
    owns=homes.owns,
    agents=homes.agents,
    root=homes.root_of,
    standing=homes.standing,
    loads=loads.loads,
    private=loads.private,
    cap=limits.cap,
    check_file=limits.check_file,
    lock_file=memory.lock_file,
    in_shape=memory.in_shape,
    owners=owners.owners,
    files=lambda home: [home / "state.db"],
    tables=homes.TABLES,
    read=evidence.read,
    check=limits.check,
    restore_note="Hermes conversations begun meanwhile keep the unapproved text; start new ones with /new.",
    mcp=_mcp,
    complete=complete,
)
