"""Telling the creator once more of a proposal that weakens a rule and has waited a day."""

from contextlib import suppress
from dataclasses import replace

from soulgit.errors import SoulgitError
from soulgit.workspace.core.context import Context
from soulgit.workspace.core.proposals import find_standing, proposal_event


def remind(ctx: Context) -> None:
    reminders = ctx.machine.reminders
    for id, due in list(reminders.times().items()):
        if due > ctx.now().timestamp():
            continue
        with suppress(SoulgitError):
            reminders.drop(id)
            found = find_standing(ctx, id)
            if found and found.is_open:
                message = f"{found.proposal.personality}: proposal {id} weakens a rule, and still waits for you"
                ctx.emit(replace(proposal_event(ctx, found.proposal, ""), event="reminder", message=message))
