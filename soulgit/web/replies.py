"""Results and refusals as HTTP responses."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import Depends, Request, Response
from fastapi.responses import HTMLResponse

from soulgit.errors import SoulgitError
from soulgit.results import to_json
from soulgit.soul.credentials import mask
from soulgit.web.access import Caller, is_api
from soulgit.web.advice import for_browser
from soulgit.web.notices import Notice, Notices
from soulgit.web.render import render
from soulgit.workspace.review.diff import Diff

_CODES = {
    401: "no_token",
    403: "forbidden bad_host bad_origin",
    404: "no_route no_personality no_proposal no_revision no_live_file no_file not_guarded",
    405: "bad_method",
    409: "blocked conflict decided off_branch rejected runtime_drops stale uncommitted",
    413: "too_large",
    422: "credential invalid locked_part",
    429: "inbox_full",
    500: "bug io write_failed",
    503: "busy git_busy locked",
}
_STATUS = {code: status for status, codes in _CODES.items() for code in codes.split()}


@dataclass(frozen=True)
class Error:
    code: str
    message: str
    hint: str


@dataclass(frozen=True)
class Refusal:
    error: Error


def refusals(model: type) -> dict[int | str, dict[str, Any]]:
    """What OpenAPI says of a router's failures."""
    return {
        "4XX": {"model": model, "description": "Refused. Nothing was changed."},
        "5XX": {"model": model, "description": "The workspace is busy, or could not be written."},
    }


def reply(value: object, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    """The same JSON that `--json` prints."""
    return Response(json.dumps(to_json(value)), status, headers, "application/json")


def page(caller: Caller, template: str, refusal: SoulgitError | None = None, **values: object) -> Response:
    """With `refusal`, it is the page of a form that was just refused."""
    status = 200
    if refusal:
        status = _STATUS.get(refusal.code, 400)
        values["refusal"] = masked(for_browser(refusal))
    return HTMLResponse(render(template, base=caller.base, can_decide=caller.role == "creator", **values), status)


async def _told(request: Request, notice: str = "") -> Notice | None:
    notices: Notices = request.app.state.notices
    return notices.get(notice)


Told = Annotated[Notice | None, Depends(_told)]


def seen_by(caller: Caller, diff: Diff) -> Diff:
    return diff if caller.role == "creator" else diff.without_chat()


def masked(error: SoulgitError) -> Error:
    """A refusal may quote what was sent."""
    return Error(error.code, mask(error.message), mask(error.hint))


def refuse(request: Request, refusal: SoulgitError, headers: Mapping[str, str] | None = None) -> Response:
    """In the form that the route's client expects: Hermes's, soulgit's or a page."""
    error, status = masked(refusal), _STATUS.get(refusal.code, 400)
    if status == 401:
        headers = {"WWW-Authenticate": "Bearer"}
    if request.scope["path"].startswith("/api/profiles"):
        return reply({"detail": f"{error.message}; {error.hint}"}, status, headers)
    if is_api(request):
        return reply(Refusal(error), status, headers)
    caller = request.scope.get("caller")
    html = render("error.html", base=caller.base if caller else None, error=masked(for_browser(refusal)), status=status)
    return HTMLResponse(html, status, headers)
