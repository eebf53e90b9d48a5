"""JSON-RPC 2.0: the `personalities.*` methods, in a gateway's camelCase."""

import json
from collections.abc import Callable, Sequence
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, Request, Response
from pydantic import BaseModel, ConfigDict, Field, ValidationError
from pydantic.alias_generators import to_camel

from soulgit.errors import SoulgitError
from soulgit.web.access import Asking, Caller
from soulgit.web.profiles import save_soul
from soulgit.web.replies import Error, Refusal, masked, refusals, reply
from soulgit.workspace.api import Workspace
from soulgit.workspace.core.context import require_creator
from soulgit.workspace.personalities.listing import Personality
from soulgit.workspace.personalities.metadata import checked

router = APIRouter(responses=refusals(Refusal))

_MAX_BATCH = 100
_PARSE_ERROR, _INVALID_REQUEST, _NO_METHOD, _INVALID_PARAMS, _REFUSED = -32700, -32600, -32601, -32602, -32000
Json = dict[str, Any]


class Call(BaseModel):
    model_config = ConfigDict(strict=True, allow_inf_nan=False)
    jsonrpc: Literal["2.0"]
    method: str = Field(examples=["personalities.list"])
    params: Json | list[Any] = Field(default_factory=dict)
    id: str | int | float | None = None


class Fault(BaseModel):
    code: int
    message: str
    data: Error | None = None


class Answer(BaseModel):
    jsonrpc: Literal["2.0"]
    id: str | int | float | None
    result: Json | None = None
    error: Fault | None = None


class _Nothing(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, alias_generator=to_camel)


class _Named(_Nothing):
    personality_id: str


class _Patch(_Named):
    name: str | None = None
    metadata: Json = Field(default_factory=dict)
    soul: str | None = None
    reason: str | None = None


class _Creation(_Patch):
    copy_from: str | None = None
    genesis: str | None = None


def _list(ws: Workspace, _: _Nothing) -> Json:
    return {"personalities": [*map(_described, ws.personalities())]}


def _get(ws: Workspace, params: _Named) -> Json:
    ws = ws.using(params.personality_id)
    soul = ws.show()
    return {**_described(_current(ws)), "version": soul.version, "soul": soul.raw_content}


def _create(ws: Workspace, params: _Creation) -> Json:
    ws.create_personality(
        params.personality_id, text=params.soul, **params.model_dump(exclude={"personality_id", "soul"})
    )
    return _get(ws, params)


def _patch(ws: Workspace, params: _Patch) -> Json:
    ws = ws.using(params.personality_id)
    changes = params.metadata | ({} if params.name is None else {"name": params.name})
    if changes:
        # These are two commits, so whatever would refuse the second is asked before the first.
        require_creator(ws.role, "change a personality's metadata")
        checked(ws.personality, _current(ws).metadata, changes)
    saved = None if params.soul is None else save_soul(ws, params.soul, params.reason)
    if changes:
        ws.patch_personality(ws.personality, changes)
    return {**_get(ws, params), "proposal": saved and saved.proposal}


def _delete(ws: Workspace, params: _Named) -> Json:
    deleted = ws.delete_personality(params.personality_id)
    return {"personalityId": deleted.id, "rootSessionKey": _root_session(deleted.id), "deleted": True}


_METHODS: dict[str, tuple[type[BaseModel], Callable[[Workspace, Any], Json]]] = {
    "personalities.list": (_Nothing, _list),
    "personalities.get": (_Named, _get),
    "personalities.create": (_Creation, _create),
    "personalities.patch": (_Patch, _patch),
    "personalities.delete": (_Named, _delete),
}
_CALL = Call.model_json_schema()
_BODY = {
    "required": True,
    "content": {"application/json": {"schema": {"anyOf": [_CALL, {"type": "array", "items": _CALL}]}}},
}


async def _raw(request: Request) -> bytes:
    return await request.body()


@router.post(
    "/api/rpc",
    response_model=Answer | list[Answer],
    responses={204: {"description": "Every call was a notification."}},
    openapi_extra={"requestBody": _BODY},
)
def rpc(caller: Asking, body: Annotated[bytes, Depends(_raw)]) -> Response:
    """`personalities.list`, `get`, `create`, `patch` and `delete`. A failed call is still status 200."""
    try:
        sent = json.loads(body)
    except (ValueError, RecursionError):
        return reply(_fault(None, _PARSE_ERROR, "the body is not valid JSON"))
    answer: Json | list[Json] | None
    if not isinstance(sent, list):
        answer = _answer(caller, sent)
    elif 0 < len(sent) <= _MAX_BATCH:
        answer = [found for one in sent if (found := _answer(caller, one))]
    else:
        answer = _fault(None, _INVALID_REQUEST, f"a batch holds 1 to {_MAX_BATCH} calls")
    return reply(answer) if answer else Response(status_code=204)


def first_fault(errors: Sequence[Any]) -> str:
    """Pydantic's complaint without the input, which may hold a credential."""
    return f"`{'.'.join(map(str, errors[0]['loc'])) or 'body'}`: {errors[0]['msg']}"


def _answer(caller: Caller, sent: object) -> Json | None:
    try:
        call = Call.model_validate(sent)
    except ValidationError as error:
        return _fault(None, _INVALID_REQUEST, first_fault(error.errors()))
    answer = _run(caller, call)
    return answer if "id" in call.model_fields_set else None


def _run(caller: Caller, call: Call) -> Json:
    if call.method not in _METHODS:
        return _fault(call.id, _NO_METHOD, f"there is no such method; choose from {', '.join(_METHODS)}")
    shape, method = _METHODS[call.method]
    try:
        params = shape.model_validate(call.params or {})
    except ValidationError as error:
        return _fault(call.id, _INVALID_PARAMS, first_fault(error.errors()))
    try:
        return {"jsonrpc": "2.0", "id": call.id, "result": method(caller.open(), params)}
    except SoulgitError as error:
        refusal = masked(error)
        return _fault(call.id, _REFUSED, refusal.message, data=refusal)


def _fault(id: object, code: int, message: str, **data: Error) -> Json:
    return {"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": message, **data}}


def _current(ws: Workspace) -> Personality:
    id = ws.personality
    return next(personality for personality in ws.personalities() if personality.id == id)


def _root_session(id: str) -> str:
    return f"personality:{id}:main"


def _described(personality: Personality) -> Json:
    return {
        "personalityId": personality.id,
        "name": personality.name,
        "active": personality.active,
        "rootSessionKey": _root_session(personality.id),
        "metadata": personality.metadata,
    }
