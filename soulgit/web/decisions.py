"""The forms that the pages post. Each ends in a redirect, so reloading repeats nothing."""

import secrets
from dataclasses import dataclass, field
from typing import Annotated
from urllib.parse import parse_qsl

from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import RedirectResponse
from starlette.datastructures import ImmutableMultiDict

from soulgit.errors import SoulgitError
from soulgit.results import Result
from soulgit.web.access import Asking, Caller
from soulgit.web.api import ProposalId
from soulgit.web.pages import Number
from soulgit.workspace.core.context import require_creator

router = APIRouter()


@dataclass(frozen=True)
class Notice:
    """What the next page says once. It waits on the server, so that no link can put words on a page."""

    headline: str
    link: str = ""
    label: str = ""
    notes: list[str] = field(default_factory=list)


async def _form(request: Request) -> ImmutableMultiDict[str, str]:
    return ImmutableMultiDict(parse_qsl((await request.body()).decode(errors="replace")))


Form = Annotated[ImmutableMultiDict[str, str], Depends(_form)]


@router.post("/proposals/{id}/approve")
def approve(caller: Asking, request: Request, id: ProposalId, form: Form) -> Response:
    require_creator(caller.role, "approve a proposal")
    request.scope["back"] = f"/proposals/{id}"
    try:
        result = caller.open().approve(id, changes=_ticked(form), base=_base(form), force="force" in form)
    except SoulgitError as error:
        if error.code == "runtime_drops":
            request.scope["back"] += "?force=1"
        raise
    version, rest = result.version, result.proposal
    if version is None:
        notice = Notice("Nothing was left to approve.", notes=result.notes)
    else:
        part = "Part of it is approved" if rest and rest.id != version.proposal else "Approved"
        link = f"{caller.base}/agents/{version.personality}/versions/{version.version}"
        notice = Notice(f"{part} as {version.personality} v{version.version}.", link, "See the version", _notes(result))
    return _tell(caller, request, "/", notice)


@router.post("/proposals/{id}/reject")
def reject(caller: Asking, request: Request, id: ProposalId, form: Form) -> Response:
    request.scope["back"] = f"/proposals/{id}"
    [rejected] = caller.open().reject(id, reason=form.get("reason", ""))
    link = f"{caller.base}/proposals/{rejected.id}"
    return _tell(caller, request, "/", Notice("Rejected. It will not be proposed again.", link, "See the proposal"))


@router.post("/agents/{personality}/versions/{number}/restore")
def restore(caller: Asking, request: Request, personality: str, number: Number, form: Form) -> Response:
    require_creator(caller.role, "restore a version")
    ws = caller.open(personality)
    here = f"/agents/{ws.personality}/versions"
    request.scope["back"] = f"{here}/{number}/restore"
    result = ws.restore(f"v{number}", section=form.get("section"), reason=form.get("reason"), base=_base(form))
    if result.version is None:
        return _tell(caller, request, f"{here}/{number}", Notice("The soul already says this.", notes=result.notes))
    notice = Notice(f"Restored from v{number}.", notes=result.notes)
    return _tell(caller, request, f"{here}/{result.version.version}", notice)


@router.post("/agents/{personality}/sync")
def sync(caller: Asking, request: Request, personality: str) -> Response:
    require_creator(caller.role, "sync over HTTP")
    result = caller.open(personality).sync()
    if result.proposals:
        return RedirectResponse(f"{caller.base}/proposals/{result.proposals[0].id}", 303)
    return _tell(
        caller, request, "/", Notice("Checked. There is no new proposal.", notes=result.notes + result.problems)
    )


def _base(form: Form) -> str:
    if not (base := form.get("base", "")).isalnum():
        raise SoulgitError("usage", "the form does not say which version it showed", "load the page again")
    return base


def _ticked(form: Form) -> list[int] | None:
    """None for the whole proposal. Only a page with boxes to tick says `of` how many."""
    if "of" not in form:
        return None
    ticked = {int(index) for index in form.getlist("change") if index.isdecimal() and len(index) < 10}
    if not ticked:
        raise SoulgitError("usage", "no change is ticked", "tick at least one, or reject the proposal")
    return None if form["of"] == str(len(ticked)) else sorted(ticked)


def _notes(result: Result) -> list[str]:
    return [*result.notes, *(finding.message for finding in result.findings)]


def _tell(caller: Caller, request: Request, path: str, notice: Notice) -> Response:
    key = secrets.token_hex(4)
    request.app.state.notices[key] = notice
    return RedirectResponse(f"{caller.base}{path}?notice={key}", 303)
