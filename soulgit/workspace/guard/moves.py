"""Agents that have moved or are new: whether a runtime still loads the guarded soul, and what to do if not."""

import os
import shlex
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from soulgit import runtimes
from soulgit.errors import SoulgitError
from soulgit.workspace.core.context import Context
from soulgit.workspace.core.folder import agent_of


def standing(ctx: Context, personality: str, adopted: list[runtimes.Agent] | None = None) -> runtimes.Standing:
    """Whoever asks about many passes `adopted_agents`, so that they are listed once."""
    return runtimes.link_standing(agent_of(ctx, personality), adopted or adopted_agents(ctx))


def not_loaded(ctx: Context, personality: str, adopted: list[runtimes.Agent]) -> Iterator[SoulgitError]:
    found = standing(ctx, personality, adopted)
    if found.state == "not_loaded":
        yield SoulgitError("not_loaded", found.reason, _next_step(ctx, personality, found))


def doubts(ctx: Context, personality: str, adopted: list[runtimes.Agent]) -> Iterator[str]:
    found = standing(ctx, personality, adopted)
    if found.state == "unsure" and found.instead:
        yield f"{personality}: {found.reason}; to guard that one instead, {_next_step(ctx, personality, found)}"
    elif found.state == "unsure":
        yield f"{personality}: {found.reason}"


def folder_is_gone(ctx: Context, personality: str, file: Path) -> SoulgitError:
    successor = standing(ctx, personality).instead
    place = "PATH"
    if successor and os.path.isfile(successor):  # noqa: PTH113 (never raises)
        place = _typed(successor)
    hint = f"run `soulgit adopt {place} --as {personality}` if it moved, or `soulgit unlink {personality}`"
    return SoulgitError("broken_link", f"the folder of {file} is gone", hint)


def new_agents(ctx: Context) -> list[str]:
    """The user may have left them out on purpose, so they are no failure. An agent that has only moved is not new."""
    adopted = adopted_agents(ctx)
    if all(agent.runtime == "file" for agent in adopted):
        return []
    found = runtimes.new_agents(adopted)
    if not found:
        return []
    moved = {standing(ctx, agent.id, adopted).instead for agent in adopted}
    return [
        f"{agent.runtime} has an agent that is not guarded here; `soulgit setup {_typed(agent.soul)}` takes it in"
        for agent in found
        if agent.soul not in moved
    ]


def unmentioned_agents(ctx: Context) -> list[str]:
    """For a sync, which may run every minute and so names each new agent once. The caller holds the lock."""
    notes = new_agents(ctx)
    earlier = ctx.machine.state.read().get("mentioned", [])
    if notes != earlier:
        with suppress(SoulgitError), ctx.machine.state.edit() as state:
            state["mentioned"] = notes
    return [note for note in notes if note not in earlier]


def accept_copy(ctx: Context, personality: str) -> None:
    """Where a runtime refuses symlinks, a file in the place of the adopted one is a repair, and is not undone."""
    link = ctx.machine.link(personality)
    if link is None or not link.symlink or runtimes.loads_symlinks(agent_of(ctx, personality)):
        return
    if os.path.isfile(link.file) and not os.path.islink(link.file):  # noqa: PTH113, PTH114 (never raise)
        ctx.machine.set_link(personality, link._replace(symlink=None, resolved=None))


def _next_step(ctx: Context, personality: str, found: runtimes.Standing) -> str:
    if found.remedy:
        return found.remedy
    unlink = f"run `soulgit unlink {personality}`"
    if found.instead is None:
        return f"{unlink} and, if the agent has moved, `soulgit adopt PATH --as {personality}`"
    relink = f"{unlink}, then `soulgit adopt {_typed(found.instead)} --as {personality}`"
    if os.path.isfile(found.instead):  # noqa: PTH113 (never raises)
        return relink
    return f"copy {agent_of(ctx, personality).soul} there, {relink}"


def adopted_agents(ctx: Context) -> list[runtimes.Agent]:
    return [agent_of(ctx, name) for name in ctx.machine.linked()]


def _typed(path: Path) -> str:
    return shlex.quote(str(path))
