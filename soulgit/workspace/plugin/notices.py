"""The line that an agent's next turn gets after a restore or a decision."""

from collections.abc import Collection

from soulgit.machine.details import load_details
from soulgit.machine.notices import AgentNotice
from soulgit.workspace.core.approved import approved
from soulgit.workspace.core.context import Context
from soulgit.workspace.plugin import wording

_MOST_SENTENCES = 3


def take_notice(ctx: Context, personalities: Collection[str], session: str) -> str | None:
    """The next turn hears of each thing. So does the conversation in which the edit was made, if that is another."""
    notices, due = ctx.machine.notices, {}
    for file, notice in notices.waiting().items():
        if notice.personality not in personalities:
            continue
        origin = _origin(ctx, notice)
        if notice.was_told and session != origin:
            continue
        # A decision outdates the news that the proposal waits.
        due[notice.proposal or (notice.kind, *notice.paths)] = notice
        if origin in (None, session):
            notices.remove(file)
        else:
            notice.was_told = True
            notices.save(file, notice)
    if not due:
        return None
    latest = list(due.values())[-_MOST_SENTENCES:]
    sentences = [wording.sentence(notice, _files(ctx, notice)) for notice in latest]
    if len(due) > len(latest):
        sentences.append(f"{len(due) - len(latest)} more came before; your files as they are now are what holds.")
    return f"[soulgit] {' '.join(sentences)}"


def _files(ctx: Context, notice: AgentNotice) -> str:
    policy = approved(ctx.store, notice.personality).policy
    return wording.named(notice.paths, policy, ctx.machine.soul_name(notice.personality))


def _origin(ctx: Context, notice: AgentNotice) -> str | None:
    details = notice.proposal and load_details(ctx.machine, notice.proposal)
    if details and details.session:
        return details.session
    return None
