"""The JSON API. A route answers as the command of the same name does under `--json`."""

from dataclasses import dataclass
from typing import Annotated, Literal

from fastapi import APIRouter, Path, Query, Response
from pydantic import BaseModel, ConfigDict, Field

from soulgit.results import Proposal, Result, Version
from soulgit.soul.model import SoulModel
from soulgit.soul.policy import Source
from soulgit.web.access import Asking
from soulgit.web.replies import Refusal, refusals, reply, seen_by
from soulgit.workspace.core.context import require_creator
from soulgit.workspace.guard.policy import PolicyInfo
from soulgit.workspace.guard.status import Status
from soulgit.workspace.history.blame import Blame
from soulgit.workspace.history.scores import Drift
from soulgit.workspace.personalities.listing import Personality
from soulgit.workspace.reflecting.reflect import Reflection
from soulgit.workspace.review.diff import Diff
from soulgit.workspace.review.editing import GenesisInfo
from soulgit.workspace.review.validation import Validation

router = APIRouter(prefix="/api", responses=refusals(Refusal))

# Git's own revision syntax can search and name paths, so a client gets none of it.
_REV = r"^(v[0-9]{1,12}|[0-9a-f]{4,64})$"
_REV_HELP = "A version such as `v3`, or the id of a proposal or a commit."
Rev = Annotated[str | None, Query(pattern=_REV, description=_REV_HELP)]
ProposalId = Annotated[str, Path(pattern=r"^[0-9a-f]{4,64}$")]
Id = Annotated[str, Path(examples=["main"])]
Count = Annotated[int | None, Query(ge=0, lt=10**12)]
_PATH_HELP = "A guarded file, such as `AGENTS.md`. By default, the soul."
File = Annotated[str | None, Query(max_length=4096, description=_PATH_HELP)]
FileField = Annotated[str | None, Field(max_length=4096, description=_PATH_HELP)]
Ids = Annotated[list[Annotated[str, Field(pattern=r"^[0-9a-f]{4,64}$")]], Field(min_length=1, max_length=10_000)]
Base = Annotated[str | None, Field(pattern=_REV, description="The `base` of the diff that was looked at.")]


class Body(BaseModel):
    # A misspelt `changes` must not approve everything.
    model_config = ConfigDict(extra="forbid", strict=True)


class Update(Body):
    section: str = Field(examples=["values"])
    set: str | None = None
    add: str | None = None
    remove: str | None = None
    create: bool = False
    reason: str
    path: FileField = None


class Suggestion(Body):
    section: str | None = Field(default=None, examples=["values"])
    set: str | None = None
    add: str | None = None
    remove: str | None = None
    create: bool = False
    text: str | None = Field(default=None, description="The whole soul, instead of an edit of one section.")
    reason: str
    path: FileField = None


class NewText(Body):
    text: str
    reason: str
    base: Base = None
    path: FileField = None


class Approval(Body):
    changes: list[int] | None = Field(default=None, description="Indexes into the proposal's `changes`.")
    sections: list[str] | None = None
    text: str | None = Field(default=None, description="The whole soul as it should be instead.")
    base: Base = None
    force: bool = False
    paths: list[str] | None = Field(default=None, description="Only these files, or the one that `text` is for.")
    settle: Literal["mine", "theirs"] | None = Field(default=None, description="Whose text a conflicting rule gets.")
    reject_rest: str | None = Field(default=None, description="Reject what is not taken, for this reason.")
    rejections: list[str] | None = Field(default=None, description="The ids in the `rejections` that were looked at.")


class Several(Body):
    ids: Ids


class Approvals(Several):
    force: bool = False


class Rejections(Several):
    reason: str = ""


class Rejection(Body):
    reason: str = ""


class Reversal(Body):
    rev: str = Field(pattern=_REV, description=_REV_HELP, examples=["v1"])
    reason: str | None = None
    dry_run: bool = False
    path: FileField = None


class Restoration(Reversal):
    section: str | None = None
    base: Base = None


class ReflectOptions(Body):
    dry_run: bool = False


@dataclass(frozen=True)
class Personalities:
    personalities: list[Personality]


@dataclass(frozen=True)
class Proposals:
    proposals: list[Proposal]


@dataclass(frozen=True)
class Inbox:
    groups: list[list[Proposal]]


@dataclass(frozen=True)
class Results:
    results: list[Result]


@dataclass(frozen=True)
class Log:
    versions: list[Version]


@dataclass(frozen=True)
class Origins:
    rules: list[Blame]


@router.get("/status", response_model=Status)
def status(caller: Asking) -> Response:
    """Every agent at a glance."""
    return reply(caller.open().status())


@router.get("/proposals", response_model=Proposals)
def proposals(caller: Asking, personality: str | None = None, all: bool = False) -> Response:
    """Those that wait, oldest first; with `all`, the decided ones too."""
    return reply(Proposals(caller.open(personality).proposals(all)))


@router.get("/inbox", response_model=Inbox)
def inbox(caller: Asking, personality: str | None = None) -> Response:
    """Those that wait, gravest first, in groups that say much the same."""
    return reply(Inbox(caller.open(personality).inbox()))


@router.post("/inbox/approve", response_model=Results)
def approve_all(caller: Asking, body: Approvals) -> Response:
    """Several proposals: all of them, or none. Creator only."""
    return reply(Results(caller.open().approve_all(*body.ids, force=body.force)))


@router.post("/inbox/reject", response_model=Proposals)
def reject_all(caller: Asking, body: Rejections) -> Response:
    """Creator only."""
    return reply(Proposals(caller.open().reject(*body.ids, reason=body.reason)))


@router.post("/inbox/reopen", response_model=Proposals)
def reopen(caller: Asking, body: Several) -> Response:
    """Take decisions back, so that their proposals wait again. Creator only."""
    return reply(Proposals(caller.open().reopen(*body.ids)))


@router.get("/proposals/{id}", response_model=Diff)
def proposal(caller: Asking, id: ProposalId) -> Response:
    """What approving it would do."""
    return reply(seen_by(caller, caller.open().diff(id)))


@router.post("/proposals/{id}/approve", response_model=Result)
def approve(caller: Asking, id: ProposalId, body: Approval | None = None) -> Response:
    """All of it, some of it, or an edited text. Creator only."""
    return reply(caller.open().approve(id, **(body or Approval()).model_dump()))


@router.post("/proposals/{id}/reject", response_model=Proposals)
def reject(caller: Asking, id: ProposalId, body: Rejection | None = None) -> Response:
    """Creator only."""
    return reply(Proposals(caller.open().reject(id, reason=body.reason if body else "")))


@router.get("/personalities", response_model=Personalities)
def personalities(caller: Asking) -> Response:
    return reply(Personalities(caller.open().personalities()))


@router.get("/personalities/{id}/show", response_model=SoulModel)
def show(caller: Asking, id: Id, rev: Rev = None, path: File = None) -> Response:
    """The approved text, or the one at `rev`."""
    return reply(caller.open(id).show(rev, path=path))


@router.get("/personalities/{id}/log", response_model=Log)
def log(
    caller: Asking,
    id: Id,
    limit: Count = None,
    section: str | None = None,
    source: Source | None = None,
    before: Count = None,
    path: File = None,
    all_files: bool = False,
    cause: str | None = None,
    grep: str | None = None,
    older_than: Rev = None,
) -> Response:
    """Versions, newest first. `before` pages by version number, and `older_than` by commit."""
    versions = caller.open(id).log(
        limit,
        section=section,
        source=source,
        before=before,
        path=path,
        all_files=all_files,
        cause=cause,
        grep=grep,
        older_than=older_than,
    )
    return reply(Log(versions))


@router.get("/personalities/{id}/diff", response_model=Diff)
def diff(caller: Asking, id: Id, rev: Rev = None, other: Rev = None, since: Rev = None, path: File = None) -> Response:
    """With nothing, approved against live. With `rev`, what it changed. With `other` too, from one to the other."""
    return reply(seen_by(caller, caller.open(id).diff(rev, other, since=since, path=path)))


@router.get("/personalities/{id}/alignment", response_model=Drift)
def alignment(caller: Asking, id: Id, since: Rev = None) -> Response:
    """Both scores of every version, oldest first."""
    return reply(caller.open(id).drift(since))


@router.get("/personalities/{id}/blame", response_model=Origins)
def blame(
    caller: Asking, id: Id, rev: Rev = None, deleted: bool = False, path: File = None, grep: str | None = None
) -> Response:
    """Which version each rule comes from."""
    return reply(Origins(caller.open(id).blame(rev, deleted=deleted, path=path, grep=grep)))


@router.get("/personalities/{id}/policy", response_model=PolicyInfo)
def policy(caller: Asking, id: Id) -> Response:
    """Which files are guarded, and what is allowed."""
    return reply(caller.open(id).policy())


@router.get("/personalities/{id}/genesis", response_model=GenesisInfo)
def genesis(caller: Asking, id: Id) -> Response:
    return reply(caller.open(id).genesis())


@router.get("/personalities/{id}/validate", response_model=Validation)
def validate(caller: Asking, id: Id) -> Response:
    """Findings in the live file."""
    return reply(caller.open(id).validate())


@router.post("/personalities/{id}/propose", response_model=Result)
def propose(caller: Asking, id: Id, body: Suggestion) -> Response:
    """Always a proposal."""
    return reply(caller.open(id).propose(**body.model_dump()))


@router.post("/personalities/{id}/update", response_model=Result)
def update(caller: Asking, id: Id, body: Update) -> Response:
    """A version for the creator's token, and a proposal for the agent's."""
    return reply(caller.open(id).update(**body.model_dump()))


@router.post("/personalities/{id}/commit", response_model=Result)
def commit(caller: Asking, id: Id, body: NewText) -> Response:
    """Record a whole text. Creator only."""
    return reply(caller.open(id).commit(**body.model_dump()))


@router.post("/personalities/{id}/restore", response_model=Result)
def restore(caller: Asking, id: Id, body: Restoration) -> Response:
    """Go back to a version, or to one section of it. Creator only."""
    return reply(caller.open(id).restore(**body.model_dump()))


@router.post("/personalities/{id}/revert", response_model=Result)
def revert(caller: Asking, id: Id, body: Reversal) -> Response:
    """Undo one version and keep the later ones. Creator only."""
    return reply(caller.open(id).revert(**body.model_dump()))


@router.post("/personalities/{id}/reflect", response_model=Reflection)
def reflect(caller: Asking, id: Id, body: ReflectOptions | None = None) -> Response:
    """From the linked runtime's evidence, with no model. Creator only, because it commits."""
    require_creator(caller.role, "reflect over HTTP")
    return reply(caller.open(id).reflect(dry_run=bool(body and body.dry_run)))
