"""The pages that a browser reads. None of them changes anything."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Path, Query, Request, Response
from fastapi.responses import RedirectResponse

from soulgit.errors import SoulgitError
from soulgit.results import Proposal
from soulgit.soul.policy import SOURCES
from soulgit.soul.schema import section_title
from soulgit.web.access import Asking, Caller
from soulgit.web.api import ProposalId
from soulgit.web.chart import chart_of
from soulgit.web.replies import page, seen_by
from soulgit.web.timeline import page_of, titles_of
from soulgit.workspace.api import Workspace
from soulgit.workspace.guard.status import AgentStatus
from soulgit.workspace.review.diff import Diff

router = APIRouter()

Number = Annotated[int, Path(ge=0, lt=10**12)]
OptionalNumber = Annotated[int | None, Query(ge=0, lt=10**12)]
# A difference is slow to work out, so a long list of proposals shows those of the first few.
_PREVIEWS = 20


@dataclass(frozen=True)
class Agent:
    id: str
    name: str
    first: int
    """The number of its first version."""
    status: AgentStatus

    @property
    def last(self) -> int:
        """The number of its newest version, which may not be the one in force."""
        return self.status.held_back or self.status.version


@router.get("/")
def overview(caller: Asking, request: Request, notice: str = "") -> Response:
    ws = caller.open()
    return page(
        caller,
        "overview.html",
        status=ws.status(),
        names=_names(ws),
        waiting=_previews(ws, ws.proposals()),
        notice=request.app.state.notices.pop(notice, None),
    )


@router.get("/proposals/{id}")
def review(caller: Asking, id: ProposalId, force: bool = False) -> Response:
    ws = caller.open()
    proposal = next((found for found in ws.proposals(all=True) if found.id.startswith(id[:12])), None)
    if proposal is None:
        hint = "it may have been discarded, or amended and so given a new id"
        raise SoulgitError("no_proposal", f"no proposal has the id {id}", hint)
    if proposal.state == "approved":
        landed = (version for version in ws.using(proposal.personality).log() if version.proposal == proposal.id)
        version = next(landed, None)
        where = f"/versions/{version.version}" if version else ""
        return RedirectResponse(f"{caller.base}/agents/{proposal.personality}{where}", 303)
    diff = _difference(ws, id)
    return page(
        caller,
        "review.html",
        agent=_agent(ws.using(proposal.personality)) if diff else None,
        proposal=diff.proposal if diff and diff.proposal else proposal,
        diff=diff and seen_by(caller, diff),
        force=force,
    )


@router.get("/agents/{personality}")
def history(
    caller: Asking, personality: str, source: str = "", section: str = "", before: OptionalNumber = None
) -> Response:
    ws = caller.open(personality)
    agent, drift = _agent(ws), ws.drift()
    entries, older = page_of(ws, agent.first, source or None, section or None, before)
    gone = [key for entry in entries for key in entry.sections] + [section] * bool(section)
    return page(
        caller,
        "agent_history.html",
        agent=agent,
        chart=chart_of(drift.history),
        drift=drift,
        link=_version_link(caller, agent),
        entries=entries,
        older=older,
        before=before,
        source=source,
        sources=SOURCES,
        section=section,
        sections=titles_of(ws.soul(), gone),
    )


@router.get("/agents/{personality}/soul")
def origins(caller: Asking, personality: str) -> Response:
    ws = caller.open(personality)
    agent, soul = _agent(ws), ws.soul()
    rules, deleted = ws.blame(), ws.blame(deleted=True)
    return page(
        caller,
        "agent_soul.html",
        agent=agent,
        soul=soul,
        rules=rules,
        deleted=deleted,
        titles=titles_of(soul, (rule.section for rule in rules)),
        link=_version_link(caller, agent),
    )


@router.get("/agents/{personality}/compare")
def comparison(caller: Asking, personality: str, old: OptionalNumber = None, new: OptionalNumber = None) -> Response:
    ws = caller.open(personality)
    agent = _agent(ws)
    # Unasked, it answers the usual question: what has changed since the start, leaving reflection aside?
    unasked = old is None and new is None
    old = ws.genesis().version if old is None else old
    new = agent.last if new is None else new
    diff = ws.drift().comparison if unasked else ws.diff(f"v{old}", f"v{new}")
    return page(caller, "agent_compare.html", agent=agent, old=old, new=new, diff=diff, unasked=unasked)


@router.get("/agents/{personality}/proposals")
def inbox(caller: Asking, personality: str) -> Response:
    ws = caller.open(personality)
    rejected = [proposal for proposal in reversed(ws.proposals(all=True)) if proposal.state == "rejected"]
    waiting = _previews(ws, ws.proposals())
    return page(caller, "agent_proposals.html", agent=_agent(ws), waiting=waiting, rejected=rejected)


@router.get("/agents/{personality}/live")
def live_file(caller: Asking, personality: str) -> Response:
    ws = caller.open(personality)
    return page(caller, "live.html", agent=_agent(ws), diff=ws.diff())


@router.get("/agents/{personality}/versions/{number}")
def version(caller: Asking, request: Request, personality: str, number: Number, notice: str = "") -> Response:
    ws, rev = caller.open(personality), f"v{number}"
    told = request.app.state.notices.pop(notice, None)
    return page(caller, "version.html", agent=_agent(ws), diff=ws.diff(rev), soul=ws.soul(rev), notice=told)


@router.get("/agents/{personality}/versions/{number}/restore")
def restore_preview(caller: Asking, personality: str, number: Number, section: str = "") -> Response:
    ws, rev = caller.open(personality), f"v{number}"
    today = ws.log(1)[0]
    whole = ws.restore(rev, dry_run=True, base=today.commit)
    result = ws.restore(rev, section=section, dry_run=True, base=today.commit) if section else whole
    headings = titles_of(ws.soul(rev), ()) | titles_of(ws.soul(), ())
    titles = {change.section: headings.get(change.section) or section_title(change.section) for change in whole.changes}
    diff = Diff(result.changes, f"v{today.version}", rev, titles, findings=result.findings, base=today.commit)
    return page(caller, "restore.html", agent=_agent(ws), number=number, section=section, diff=diff, notes=result.notes)


def _agent(ws: Workspace) -> Agent:
    [status] = ws.status().personalities
    first = ws.genesis().version
    while earlier := ws.log(1000, before=first):
        first = earlier[-1].version
    return Agent(status.id, _names(ws)[status.id], first, status)


def _names(ws: Workspace) -> dict[str, str]:
    return {personality.id: personality.name for personality in ws.personalities()}


def _version_link(caller: Caller, agent: Agent) -> Callable[[int], str]:
    return lambda number: f"{caller.base}/agents/{agent.id}/versions/{number}"


def _previews(ws: Workspace, proposals: list[Proposal]) -> list[tuple[Proposal, Diff | None]]:
    return [(one, _difference(ws, one.id) if at < _PREVIEWS else None) for at, one in enumerate(proposals)]


def _difference(ws: Workspace, proposal: str) -> Diff | None:
    """A branch made with plain git may have no soul to compare. It must still be listed, and can be rejected."""
    try:
        return ws.diff(proposal)
    except SoulgitError as error:
        if error.code in ("no_personality", "no_revision"):
            return None
        raise
