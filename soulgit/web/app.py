"""The application: the routes behind the gate, and the one place where failures become statuses."""

from pathlib import Path

from fastapi import Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.security import APIKeyHeader, HTTPBearer
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp

from soulgit.errors import SoulgitError
from soulgit.release import VERSION
from soulgit.web import api, decisions, history_pages, pages, profiles, review_pages, rpc
from soulgit.web.access import HERMES_HEADER, Gate, Key, is_api
from soulgit.web.notices import Notices
from soulgit.web.replies import refuse


def create_app(root: Path, keys: list[Key], host: str = "127.0.0.1") -> ASGIApp:
    app = FastAPI(
        title="soulgit",
        version=VERSION,
        summary="Read souls, propose changes and decide on them.",
        # Both documentation pages load their scripts from a CDN.
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.notices = Notices()
    # These only describe the headers in OpenAPI. The gate is what checks them.
    schemes = [Depends(HTTPBearer(auto_error=False)), Depends(APIKeyHeader(name=HERMES_HEADER, auto_error=False))]
    for router in (api.router, profiles.router, rpc.router):
        app.include_router(router, dependencies=schemes)
    for router in (pages.router, history_pages.router, review_pages.router, decisions.router):
        app.include_router(router, include_in_schema=False)
    for kind in (SoulgitError, RequestValidationError, HTTPException, OSError, Exception):
        app.add_exception_handler(kind, _failed)
    return Gate(app, root, keys, host, refuse)


def _failed(request: Request, error: Exception) -> Response:
    return refuse(request, _as_refusal(request, error), error.headers if isinstance(error, HTTPException) else None)


def _as_refusal(request: Request, error: Exception) -> SoulgitError:
    hint = "see `/openapi.json`" if is_api(request) else "check the address, or start again from the list of agents"
    if isinstance(error, RequestValidationError) and not is_api(request):
        error = HTTPException(404)  # a page takes values only from its address
    match error:
        case SoulgitError():
            return error
        case RequestValidationError(body=bytes()):
            return SoulgitError("usage", "the body is not marked as JSON", "send `Content-Type: application/json`")
        case RequestValidationError():
            return SoulgitError("usage", rpc.first_fault(error.errors()), hint)
        case HTTPException(status_code=404):
            return SoulgitError("no_route", "there is nothing at this address", hint)
        case HTTPException(status_code=405):
            return SoulgitError("bad_method", f"this address does not take {request.method}", hint)
        case HTTPException():
            return SoulgitError("usage", "the body is not valid JSON", hint)
        case OSError():
            return SoulgitError("io", str(error), "check the workspace, its permissions and the free disk space")
    return SoulgitError(
        "bug", f"a bug in soulgit: {type(error).__name__}", "report the traceback that the server printed"
    )
