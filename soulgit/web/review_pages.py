"""The pages on which proposals are decided. A refusal shows the same page again, with the choices that were made."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from hashlib import sha256
from typing import Annotated

from fastapi import APIRouter, Query, Response
from fastapi.responses import RedirectResponse

from soulgit.errors import SoulgitError
from soulgit.soul.document import Soul
from soulgit.web.access import Asking, Caller
from soulgit.web.agent import agent_of, names_of, version_address
from soulgit.web.api import ProposalId
from soulgit.web.notices import Notice
from soulgit.web.render import with_hidden_characters
from soulgit.web.replies import Told, page, seen_by
from soulgit.workspace.api import Workspace
from soulgit.workspace.core.backlog import backlog
from soulgit.workspace.core.context import require_creator
from soulgit.workspace.review.diff import Diff
from soulgit.workspace.review.grouping import Place, place_of

router = APIRouter()

MOST_AT_ONCE = 200


@dataclass(frozen=True)
class Box:
    """Where one change is ticked, or all of a skill's."""

    name: str
    """It follows from the changes, so a tick never passes to others."""
    changes: list[int]
    is_ticked: bool


@dataclass(frozen=True)
class Choices:
    boxes: dict[int, Box]
    """By the index of the first change."""
    is_harmless: bool
    reason: str


@router.get("/proposals/{id}")
def review(caller: Asking, id: ProposalId, notice: Told) -> Response:
    return review_page(caller, id, notice=notice)


@router.get("/proposals/{id}/edit")
def edit(caller: Asking, id: ProposalId, path: str = "") -> Response:
    return edit_page(caller, id, path)


@router.get("/approve")
def several(caller: Asking, ids: Annotated[list[ProposalId], Query(alias="id", max_length=MOST_AT_ONCE)]) -> Response:
    return several_page(caller, ids)


def review_page(
    caller: Caller,
    id: str,
    *,
    notice: Notice | None = None,
    refusal: SoulgitError | None = None,
    ticked: Collection[str] | None = None,
    reason: str = "",
) -> Response:
    """`ticked` names the fields that were ticked when it was refused."""
    ctx = caller.look()
    ws = Workspace(ctx)
    diff = _review_of(ws, id)
    proposal = diff.proposal
    if proposal is None or proposal.state == "approved":
        if refusal:
            raise refusal
        return RedirectResponse(caller.base + _where_it_landed(diff), 303)
    unticked = {found.change for found in diff.rejections} if refusal and refusal.code == "rejected" else set()
    boxes = {box.changes[0]: box for box in _boxes(diff, ticked, unticked)}
    response = page(
        caller,
        "review.html",
        agent=agent_of(ws.using(proposal.personality)) if diff.personality else None,
        proposal=proposal,
        diff=seen_by(caller, diff),
        choices=Choices(boxes, _is_harmless(diff), reason),
        queue=place_of(ctx, proposal.id) or Place(0, 0, "", []),
        rejections=_rejections([diff]),
        force=refusal is not None and refusal.code == "runtime_drops",
        notice=notice,
        refusal=refusal,
    )
    return _keeping_choices(response)


def edit_page(
    caller: Caller, id: str, path: str, text: str | None = None, base: str = "", refusal: SoulgitError | None = None
) -> Response:
    """With `text`, which was made from the file at `base`, it shows what approving that would change."""
    require_creator(caller.role, "edit a proposal")
    ws = caller.open()
    diff = _review_of(ws, id)
    proposal = diff.proposal
    if proposal is None or proposal.state == "approved":
        raise SoulgitError("decided", f"proposal {id} is already approved", "")
    path, preview = path or proposal.path, None
    if text is None:
        text = ws.draft(id, path=path).text
    else:
        try:
            edited = ws.draft(id, path=path, text=as_file(text, ws.draft(id, path=path)), base=base)
            text, preview = edited.text, ws.review_edit(id, edited.to_bytes(), path=path)
        except SoulgitError as error:
            refusal = error
    response = page(
        caller,
        "edit.html",
        agent=agent_of(ws.using(proposal.personality)),
        proposal=proposal,
        diff=diff,
        path=path,
        text=text,
        preview=preview,
        shown_base=diff.base,
        rejections=_rejections([diff, preview] if preview else [diff]),
        force=refusal is not None and refusal.code == "runtime_drops",
        refusal=refusal,
    )
    return _keeping_choices(response)


def several_page(
    caller: Caller,
    ids: Sequence[str],
    ticked: Collection[str] | None = None,
    reason: str = "",
    refusal: SoulgitError | None = None,
) -> Response:
    require_creator(caller.role, "approve a proposal")
    ctx = caller.look()
    ws = Workspace(ctx)
    undecided = {row.branch.id for row in backlog(ctx, rejected=True) if row.cached.state != "approved"}
    diffs = [ws.diff(id) for id in dict.fromkeys(ids) if id in undecided]
    if not diffs:
        raise refusal or SoulgitError("no_proposal", "none of these proposals is still waiting", "")
    if ticked is None:
        ticked = [diff.new for diff in diffs if _is_harmless(diff)]
    response = page(
        caller,
        "several.html",
        diffs=diffs,
        names=names_of(ws),
        ticked=ticked,
        reason=reason,
        rejections=_rejections(diffs),
        refusal=refusal,
    )
    return _keeping_choices(response)


def as_file(text: str, draft: Soul) -> bytes:
    """What came back from the text area, with the draft's own encoding, line ends and hidden characters."""
    return draft.form.encode(with_hidden_characters(text, draft.text))


def _review_of(ws: Workspace, id: str) -> Diff:
    try:
        diff = ws.diff(id)
    except SoulgitError as error:
        if error.code not in ("no_revision", "no_personality"):
            raise
    else:
        if diff.proposal or (diff.version and diff.version.proposal):
            return diff
    raise SoulgitError("no_proposal", f"no proposal has the id {id}", "")


def _is_harmless(diff: Diff) -> bool:
    """As far as soulgit can tell."""
    cause = diff.proposal.cause if diff.proposal else None
    return len(diff.safe_changes()) == len(diff.changes) and not (cause and cause.is_doubted)


def _where_it_landed(diff: Diff) -> str:
    if diff.version:
        return version_address(diff.version.personality, diff.version.version, diff.version.path)
    return f"/agents/{diff.personality}"


def _boxes(diff: Diff, ticked: Collection[str] | None, unticked: set[int]) -> Iterator[Box]:
    """Without the names of those that were `ticked`, the safe ones are. None is that has a change in `unticked`."""
    safe = set(diff.safe_changes())
    seen: Counter[str] = Counter()
    for together in diff.decisions():
        changes = (diff.changes[index] for index in together)
        texts = [(change.path, change.section, change.before, change.after) for change in changes]
        digest = sha256(ascii(texts).encode()).hexdigest()[:12]
        seen[digest] += 1
        name = f"change.{digest}.{seen[digest]}"
        is_ticked = together[0] in safe if ticked is None else name in ticked
        yield Box(name, together, is_ticked and unticked.isdisjoint(together))


def _rejections(diffs: list[Diff]) -> str:
    """The rejections that a page shows. Its form sends them back, so that a newer one stops the approval."""
    return " ".join(sorted({rejection.proposal for diff in diffs for rejection in diff.rejections}))


def _keeping_choices(response: Response) -> Response:
    """Under `no-store`, Firefox forgets a form's ticks and text on Back."""
    response.headers["Cache-Control"] = "private, no-cache"
    return response
