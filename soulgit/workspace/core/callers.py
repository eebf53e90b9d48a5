"""Which guarded agent, if any, this command runs under. Its shell can drop `SOULGIT_ROLE`, but not its parents."""

from collections.abc import Mapping

from soulgit.machine import registry
from soulgit.machine.state import Link
from soulgit.runtimes import Agent
from soulgit.runtimes.turns_process import ancestors


def guarded_callers(own: Mapping[str, Link]) -> list[Agent]:
    """Of the agents in `own` and in this user's other workspaces. One process may serve several."""
    links = [*own.items(), *registry.all_links()]
    agents = [Agent(link.runtime, name, link.file, link.home) for name, link in links if link.runtime != "file"]
    if not _is_under_any({agent.runtime for agent in agents}):
        return []
    from soulgit.runtimes.turns import calling_agents

    return calling_agents(dict.fromkeys(agents))


def _is_under_any(runtimes: set[str]) -> bool:
    """Asked first, because telling which agent a process serves means loading its runtime's whole reader."""
    return bool(runtimes) and any(process.is_of(runtime) for process in ancestors() for runtime in runtimes)


def running_under(agent: Agent) -> str:
    program = agent.runtime
    if program == "claude-code":
        program = "Claude Code (its `!` too)"
    return f"under {program}, whose {agent.soul} is guarded"
