"""The pages on how things stand: the agents, their files and their inboxes. None of them changes anything."""

from dataclasses import dataclass
from itertools import islice
from typing import Annotated

from fastapi import APIRouter, Query, Response

from soulgit.results import Proposal
from soulgit.web.access import Asking
from soulgit.web.agent import agent_of, names_of
from soulgit.web.replies import Told, page, seen_by
from soulgit.workspace.api import Workspace
from soulgit.workspace.core.backlog import backlog, marked
from soulgit.workspace.core.context import Context
from soulgit.workspace.review import grouping

router = APIRouter()

PageNumber = Annotated[int, Query(alias="page", ge=1, lt=10**6)]
_GROUPS_A_PAGE, _FILES_A_PAGE, _REJECTIONS_A_PAGE = 25, 200, 50
_SHOWN_OF_A_GROUP = 6


@dataclass(frozen=True)
class Group:
    shown: list[Proposal]
    ids: list[str]


@dataclass(frozen=True)
class InboxPage:
    groups: list[Group]
    address: str
    page: int
    has_more: bool
    ticked: bool


@router.get("/")
def overview(caller: Asking, notice: Told, number: PageNumber = 1, ticked: bool = False) -> Response:
    ctx = caller.look()
    ws, inbox = Workspace(ctx), _inbox_page(ctx, f"{caller.base}/", number, ticked)
    return page(caller, "overview.html", status=ws.status(), names=names_of(ws), inbox=inbox, notice=notice)


@router.get("/agents/{personality}/proposals")
def inbox(
    caller: Asking,
    personality: str,
    notice: Told,
    number: PageNumber = 1,
    ticked: bool = False,
    rejections: Annotated[int, Query(ge=0, lt=10**9)] = 0,
) -> Response:
    ctx = caller.look(personality)
    agent = agent_of(Workspace(ctx))
    rejected = [row for row in reversed(backlog(ctx, agent.id, rejected=True)) if row.branch.rejection]
    end = rejections + _REJECTIONS_A_PAGE
    return page(
        caller,
        "agent_proposals.html",
        agent=agent,
        inbox=_inbox_page(ctx, f"{caller.base}/agents/{agent.id}/proposals", number, ticked),
        rejected=marked(ctx, rejected[rejections:end]),
        older_rejections=end if end < len(rejected) else None,
        notice=notice,
    )


@router.get("/agents/{personality}/files")
def files(caller: Asking, personality: str, text: str = "", number: PageNumber = 1) -> Response:
    agent = agent_of(caller.open(personality))
    found = [file for file in agent.status.files if text.casefold() in file.path.casefold()]
    found.sort(key=lambda file: (file.state == "approved", file.tier != "review"))
    end = number * _FILES_A_PAGE
    shown = found[end - _FILES_A_PAGE : end]
    return page(caller, "agent_files.html", agent=agent, files=shown, text=text, page=number, has_more=end < len(found))


@router.get("/agents/{personality}/live")
def live_file(caller: Asking, personality: str, path: str = "") -> Response:
    ws = caller.open(personality)
    return page(caller, "live.html", agent=agent_of(ws, path), diff=seen_by(caller, ws.diff(path=path or None)))


def _inbox_page(ctx: Context, address: str, number: int, ticked: bool) -> InboxPage:
    groups = list(islice(grouping.groups(grouping.waiting(ctx)), number * _GROUPS_A_PAGE + 1))
    if len(groups) <= (number - 1) * _GROUPS_A_PAGE:
        number = 1
    end = number * _GROUPS_A_PAGE
    on_page = groups[end - _GROUPS_A_PAGE : end]
    proposals = iter(marked(ctx, [row for group in on_page for row in group[:_SHOWN_OF_A_GROUP]]))
    shown = [
        Group([next(proposals) for _ in group[:_SHOWN_OF_A_GROUP]], [row.branch.id for row in group])
        for group in on_page
    ]
    return InboxPage(shown, address, number, end < len(groups), ticked)
