"""Hermes's dashboard routes, with its shapes. A profile is a personality, and what soulgit does not know is null."""

from dataclasses import dataclass
from pathlib import Path

from fastapi import APIRouter, Response
from pydantic import BaseModel

from soulgit.errors import SoulgitError
from soulgit.results import Proposal, Result, Version
from soulgit.web.access import Asking
from soulgit.web.api import Id
from soulgit.web.replies import refusals, reply
from soulgit.workspace.api import Workspace
from soulgit.workspace.personalities.listing import Personality

_MAIN = "main"


@dataclass(frozen=True)
class Detail:
    detail: str


router = APIRouter(prefix="/api/profiles", responses=refusals(Detail))


class NewProfile(BaseModel):
    """Hermes's other fields set up a runtime, and are ignored."""

    name: str
    clone_from: str | None = None
    clone_from_default: bool = False
    clone_all: bool = False
    description: str | None = None


class NewName(BaseModel):
    new_name: str


class Choice(BaseModel):
    name: str


class NewSoul(BaseModel):
    content: str
    reason: str | None = None


@dataclass(frozen=True)
class Profile:
    name: str
    path: str
    is_default: bool
    description: str | None
    model: None = None
    provider: None = None
    has_env: None = None
    skill_count: None = None
    gateway_running: None = None
    description_auto: None = None
    distribution_name: None = None
    distribution_version: None = None
    distribution_source: None = None
    has_alias: None = None


@dataclass(frozen=True)
class Profiles:
    profiles: list[Profile]


@dataclass(frozen=True)
class Renamed:
    ok: bool
    name: str
    path: str


@dataclass(frozen=True)
class Created(Renamed):
    model_set: None = None
    mcp_written: None = None
    skills_disabled: None = None
    hub_installs: None = None


@dataclass(frozen=True)
class Deleted:
    ok: bool
    path: str


@dataclass(frozen=True)
class Active:
    active: str | None
    current: str | None


@dataclass(frozen=True)
class Activated:
    ok: bool
    active: str


@dataclass(frozen=True)
class SoulText:
    content: str
    exists: bool


@dataclass(frozen=True)
class Saved:
    ok: bool
    result: str
    version: Version | None
    proposal: Proposal | None


@router.get("", response_model=Profiles)
def list_profiles(caller: Asking) -> Response:
    return reply(Profiles([*map(_profile, caller.open().personalities())]))


@router.post("", response_model=Created)
def create_profile(caller: Asking, body: NewProfile) -> Response:
    """Creator only."""
    ws = caller.open()
    source = body.clone_from or (_MAIN if body.clone_from_default or body.clone_all else None)
    metadata = {"description": body.description} if body.description else None
    created = ws.create_personality(body.name, copy_from=source and _find(ws, source).id, metadata=metadata)
    return reply(Created(True, created.id, _folder(created)))


@router.get("/active", response_model=Active)
def active_profile(caller: Asking) -> Response:
    active = next((personality.id for personality in caller.open().personalities() if personality.active), None)
    return reply(Active(active, active))


@router.post("/active", response_model=Activated)
def use_profile(caller: Asking, body: Choice) -> Response:
    """Creator only."""
    ws = caller.open()
    return reply(Activated(True, ws.use(_find(ws, body.name).id).id))


@router.patch("/{name}", response_model=Renamed)
def rename_profile(caller: Asking, name: Id, body: NewName) -> Response:
    """Creator only."""
    ws = caller.open()
    renamed = ws.rename_personality(_find(ws, name).id, body.new_name)
    return reply(Renamed(True, renamed.id, _folder(renamed)))


@router.delete("/{name}", response_model=Deleted)
def delete_profile(caller: Asking, name: Id) -> Response:
    """Creator only. Its history stays in git."""
    ws = caller.open()
    found = _find(ws, name)
    ws.delete_personality(found.id)
    return reply(Deleted(True, _folder(found)))


@router.get("/{name}/soul", response_model=SoulText)
def get_soul(caller: Asking, name: Id) -> Response:
    """The approved text."""
    ws = caller.open()
    return reply(SoulText(ws.using(_find(ws, name).id).show().raw_content, True))


@router.put("/{name}/soul", response_model=Saved)
def put_soul(caller: Asking, name: Id, body: NewSoul) -> Response:
    """A version for the creator's token, and a proposal for the agent's."""
    ws = caller.open()
    result = save_soul(ws.using(_find(ws, name).id), body.content, body.reason)
    return reply(Saved(True, result.result, result.version, result.proposal))


def save_soul(ws: Workspace, text: str, reason: str | None) -> Result:
    """These clients read only success or failure, so a proposal that can never be approved is a failure."""
    reason = reason or "saved through the HTTP API"
    result = ws.commit(reason, text=text) if ws.role == "creator" else ws.propose(text=text, reason=reason)
    if (proposal := result.proposal) and proposal.state == "blocked":
        cause = f"kept as blocked proposal {proposal.id}: {'; '.join(proposal.problems)}"
        raise SoulgitError("blocked", cause, "send a corrected text")
    return result


def _find(ws: Workspace, name: str) -> Personality:
    """What Hermes calls `default` is our `main`, unless a personality has that id."""
    known = {personality.id: personality for personality in ws.personalities()}
    if name.lower() == "default" and "default" not in known:
        name = _MAIN
    return known[ws.using(name).personality]


def _folder(personality: Personality) -> str:
    return str(Path(personality.live_file).parent)


def _profile(personality: Personality) -> Profile:
    described = personality.metadata.get("description")
    description = described if isinstance(described, str) else None
    return Profile(personality.id, _folder(personality), personality.id == _MAIN, description)
