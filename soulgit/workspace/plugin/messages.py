"""Handing the outbox's messages to a gateway, for an owner's direct chat."""

from collections.abc import Collection
from dataclasses import dataclass

from soulgit.soul.credentials import mask
from soulgit.soul.evidence import CLI
from soulgit.workspace.core.context import Context
from soulgit.workspace.plugin.gateway import Gateway


@dataclass(frozen=True)
class Delivery:
    id: str
    text: str
    channel: str
    to: str
    personality: str


def next_message(ctx: Context, gateway: Gateway, channels: Collection[str]) -> Delivery | None:
    """It goes to the first owner who is on one of the gateway's `channels`, and is offered again without a receipt."""
    for agent in gateway.agents(ctx):
        queue = ctx.machine.outbox.chat(agent.id)
        message = queue.take() if queue else None
        if not (queue and message):
            continue
        owners = [owner.partition(":") for owner in ctx.machine.owners() if owner != CLI]
        for channel, _, account in owners:
            if channel in channels:
                to = gateway.adapter.direct_chat(agent, channel, account)
                return Delivery(message.id, message.text, channel, to, agent.id)
        connected = ", ".join(channels) or "none"
        queue.failed(message.id, f"no owner is on a channel of {gateway.runtime} ({connected}); see `config owners`")
    return None


def note_receipt(ctx: Context, delivery: Delivery, failure: str | None) -> None:
    queue = ctx.machine.outbox.chat(delivery.personality)
    if queue and failure:
        queue.failed(delivery.id, f"{delivery.channel} did not take it: {mask(failure)}")
    elif queue:
        queue.sent(delivery.id)
