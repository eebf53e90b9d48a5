"""The agent that a page is about, and the addresses of its versions."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from urllib.parse import urlencode

from soulgit.store.layout import SOUL
from soulgit.workspace.api import Workspace
from soulgit.workspace.guard.status import AgentStatus

Link = Callable[[int, str], str | None]
"""The address of a file's version."""


@dataclass(frozen=True)
class Agent:
    id: str
    name: str
    status: AgentStatus
    path: str
    """The guarded file that the page is about."""
    first: int
    last: int
    """The numbers of that file's first and newest versions. The newest may not be the one in force."""


def agent_of(ws: Workspace, path: str = "") -> Agent:
    [status] = ws.status().personalities
    first, last = ws.version_range(path=path or None)
    return Agent(status.id, names_of(ws)[status.id], status, path or SOUL, first, last)


def names_of(ws: Workspace) -> dict[str, str]:
    """Agents that share a name are told apart by their ids."""
    names = {personality.id: personality.name for personality in ws.personalities()}
    bearers = Counter(name.casefold() for name in names.values())
    for id, name in names.items():
        if bearers[name.casefold()] > 1 and name != id:
            names[id] = f"{name[:24]} ({id})"
    return names


def path_query(path: str | None) -> str:
    if not path or path == SOUL:
        return ""
    return f"?{urlencode({'path': path})}"


def version_address(personality: str, number: int, path: str | None) -> str:
    return f"/agents/{personality}/versions/{number}{path_query(path)}"


def version_link(base: str, personality: str) -> Link:
    return lambda number, path: base + version_address(personality, number, path)
