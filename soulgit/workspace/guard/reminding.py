"""Telling the creator once more of a proposal that weakens a rule and has waited a day."""

from contextlib import suppress
from dataclasses import replace

from soulgit.errors import SoulgitError
from soulgit.workspace.core.backlog import backlog
from soulgit.workspace.core.context import Context
from soulgit.workspace.core.proposals import proposal_event


def remind(ctx: Context) -> None:
    times = ctx.machine.reminders.times()
    if not times:
        return
    with suppress(SoulgitError):
        waiting = {row.proposal.id: row.proposal for row in backlog(ctx, None) if row.is_open}
        due = [id for id in times if id in waiting and times[id] <= ctx.now().timestamp()]
        ctx.machine.reminders.keep_only(waiting.keys() - due)
        for id in due:
            message = f"{waiting[id].personality}: proposal {id} weakens a rule, and still waits for you"
            ctx.emit(replace(proposal_event(ctx, waiting[id], ""), event="reminder", message=message, lines=[]))
