"""One running gateway, and the guarded agents that it serves."""

import os
from dataclasses import dataclass
from pathlib import Path

from soulgit.runtimes import Agent
from soulgit.runtimes.plugins import Adapter, adapter_of
from soulgit.runtimes.runtime import same_place
from soulgit.workspace.core.context import Context
from soulgit.workspace.core.folder import agent_of


@dataclass(frozen=True)
class Gateway:
    runtime: str
    root: Path

    @property
    def adapter(self) -> Adapter:
        return adapter_of(self.runtime)

    def agents(self, ctx: Context) -> list[Agent]:
        return [agent for agent in linked(ctx, self.runtime) if same_place(self.adapter.root(agent), self.root)]

    def started_this_process(self, ctx: Context) -> bool:
        """Whether it is the gateway that speaks, and not a command of the agent's with a made-up sender.

        A shell's `exec` makes a command the gateway's child too. But both gateways give each command a new session,
        and no process can join another's.
        """
        from soulgit.runtimes.turns import is_own_process
        from soulgit.runtimes.turns_process import ancestors

        parent = next(ancestors(), None)
        if parent is None or os.name != "posix" or os.getsid(0) != os.getsid(os.getppid()):
            return False
        return any(is_own_process(parent, agent) for agent in self.agents(ctx))


def linked(ctx: Context, runtime: str) -> list[Agent]:
    return [agent_of(ctx, name) for name, link in ctx.machine.links().items() if link.runtime == runtime]
