"""The link between a personality and the file that its agent reads."""

import os
from dataclasses import dataclass

from soulgit.errors import SoulgitError
from soulgit.machine import registry
from soulgit.machine.state import Link
from soulgit.runtimes import Agent
from soulgit.runtimes.turns import calling_agents
from soulgit.workspace.core import live
from soulgit.workspace.core.approved import approved
from soulgit.workspace.core.callers import running_under
from soulgit.workspace.core.context import Context, require_creator
from soulgit.workspace.core.guarded_file import soul_files
from soulgit.workspace.core.transaction import Transaction, transaction
from soulgit.workspace.core.trust import trusted
from soulgit.workspace.guard.policy import link_places


@dataclass(frozen=True)
class Unlinked:
    personality: str
    file: str


@transaction
def unlink(tx: Transaction) -> Unlinked:
    ctx = tx.context
    require_creator(ctx.role, "unlink an agent")
    # A link must be removable even when its personality is gone.
    name = ctx.chosen or ctx.personality
    old = ctx.machine.link(name)
    if old is None:
        linked = ", ".join(ctx.machine.linked())
        hint = f"choose from {linked}" if linked else "`soulgit adopt` makes a link"
        raise SoulgitError("not_linked", f"{name} is not linked to a file", hint)
    ctx.machine.move_kept_evidence(name, None)
    ctx.machine.set_link(name, None)
    ctx.machine.set_places(name, {})
    ctx.machine.placements.forget(name, "link")
    return Unlinked(name, str(old.file))


def make_link(ctx: Context, name: str, agent: Agent) -> list[str]:
    """The caller holds the lock. Returns a warning if another workspace guards the file too."""
    new = Link(agent.soul, agent.runtime, agent.home)
    if agent.soul.is_symlink():
        new = new._replace(symlink=str(agent.soul.readlink()), resolved=os.path.realpath(agent.soul))
    ctx.machine.placements.forget(name, "link")
    ctx.machine.set_link(name, new)
    registry.register(ctx.store.local)
    head = approved(ctx.store, name)
    in_force = trusted(ctx, head)[0]
    ctx.machine.set_places(name, {})
    link_places(ctx, name, head.policy)
    for file in soul_files(ctx, head, in_force):
        if file.place.link or file.state == "approved":
            live.mark_placed(ctx, file.place, in_force.commit)
    notes = list(filter(None, [registry.Rivals(ctx.store.local).note(new)]))
    if agent.runtime != "file" and calling_agents([agent]):
        notes.append(
            f"this command runs {running_under(agent)} from now on. Commands that start there count as the agent's: "
            "they can propose, but to approve or change a setting you need a terminal of your own"
        )
    return notes
