"""The forms that the pages post. A decision ends in a redirect, so reloading repeats nothing."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated
from urllib.parse import parse_qsl, urlencode

from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import RedirectResponse
from starlette.datastructures import ImmutableMultiDict

from soulgit.errors import SoulgitError
from soulgit.results import Proposal, Result, Version
from soulgit.store.layout import SOUL
from soulgit.web.access import Asking, Caller
from soulgit.web.agent import names_of, version_address
from soulgit.web.api import ProposalId
from soulgit.web.history_pages import Number, commit_of, going_back_page
from soulgit.web.notices import Notice, Undo
from soulgit.web.review_pages import MOST_AT_ONCE, as_file, edit_page, review_page, several_page
from soulgit.workspace.api import Workspace
from soulgit.workspace.core.context import require_creator
from soulgit.workspace.review import grouping

router = APIRouter()

Outcome = tuple[str, Notice]
"""The page to go on to, and what it is to say."""


@dataclass(frozen=True)
class Submission:
    caller: Caller
    request: Request
    fields: ImmutableMultiDict[str, str]

    def __getitem__(self, name: str) -> str:
        return self.fields.get(name, "")

    def ids(self, name: str = "id") -> list[str]:
        """One field may hold several."""
        return [id for value in self.fields.getlist(name) for id in value.split()]

    def base(self, name: str = "base") -> str:
        if not self[name].isalnum():
            raise SoulgitError("usage", "the form does not say which version it showed", "load the page again")
        return self[name]

    def rest_reason(self) -> str | None:
        """Why the unticked are rejected; None if they are to wait."""
        return self["reason"] if self["rest"] == "reject" else None

    def decide(
        self, work: Callable[[Workspace], Outcome], refused: Callable[[SoulgitError], Response] | None = None
    ) -> Response:
        """Carry the decision out, once. `refused` draws the form again."""
        form = self.request.scope["path"], self.fields.multi_items()
        try:
            address = self.request.app.state.notices.once(form, lambda: work(self.caller.open()))
        except SoulgitError as error:
            if refused is None:
                raise
            return refused(error)
        return RedirectResponse(self.caller.base + address, 303)


async def _submission(caller: Asking, request: Request) -> Submission:
    require_creator(caller.role, "decide")
    return Submission(caller, request, ImmutableMultiDict(parse_qsl((await request.body()).decode(errors="replace"))))


Form = Annotated[Submission, Depends(_submission)]


@router.post("/proposals/{id}/approve")
def approve(id: ProposalId, form: Form) -> Response:
    def work(ws: Workspace) -> Outcome:
        result = ws.approve(
            id,
            changes=_ticked(form),
            base=form.base(),
            rejections=form.ids("rejections"),
            # A page shows each conflict with a choice of its own, and `base` vouches that none has come since.
            settle="theirs" if "of" in form.fields else None,
            reject_rest=form.rest_reason(),
            force=bool(form["force"]),
        )
        return _next_page(form.caller, form["next"]), _approved(form.caller, ws, [result])

    return form.decide(
        work, lambda error: review_page(form.caller, id, refusal=error, ticked=form.fields, reason=form["reason"])
    )


@router.post("/proposals/{id}/edit")
def edit(id: ProposalId, form: Form) -> Response:
    path = form["path"]
    # A browser sends every line break as CRLF. The file gets its own kind back.
    text = form["text"].replace("\r\n", "\n")
    if not form["previewed"]:
        return edit_page(form.caller, id, path, text, form.base())

    def work(ws: Workspace) -> Outcome:
        data = as_file(text, ws.draft(id, path=path or None))
        result = ws.approve(
            id,
            text=data,
            paths=[path] if path else None,
            base=form.base(),
            rejections=form.ids("rejections"),
            force=bool(form["force"]),
        )
        return _next_page(form.caller), _approved(form.caller, ws, [result])

    return form.decide(work, lambda error: edit_page(form.caller, id, path, text, form["base"], error))


@router.post("/proposals/{id}/reject")
def reject(id: ProposalId, form: Form) -> Response:
    def work(ws: Workspace) -> Outcome:
        rejected = ws.reject(id, *form.ids(), reason=form["reason"])
        return _next_page(form.caller, form["next"]), _rejected(form.caller, rejected)

    return form.decide(work, lambda error: review_page(form.caller, id, refusal=error, ticked=()))


@router.post("/reject")
def reject_several(form: Form) -> Response:
    def work(ws: Workspace) -> Outcome:
        ids = form.ids("group") or _chosen(form)
        inbox = f"/agents/{ws.using(form['agent']).personality}/proposals" if form["agent"] else "/"
        return inbox, _rejected(form.caller, ws.reject(*ids, reason=form["reason"]))

    return form.decide(work)


@router.post("/chosen")
def look_at_several(form: Form) -> Response:
    """The list shows only summaries, so what was ticked there is shown in full before it is approved."""
    query = urlencode([("id", id) for id in _chosen(form)[:MOST_AT_ONCE]])
    return RedirectResponse(f"{form.caller.base}/approve?{query}", 303)


@router.post("/approve")
def approve_several(form: Form) -> Response:
    shown = form.ids("shown")

    def work(ws: Workspace) -> Outcome:
        ids, reason = _chosen(form), form.rest_reason()
        rest = [] if reason is None else [id for id in shown if id not in ids]
        bases = {id: form.base(f"base.{id}") for id in ids}
        results = ws.approve_all(*ids, bases=bases, rejections=form.ids("rejections"), reject=rest, reason=reason or "")
        return _next_page(form.caller), _approved(form.caller, ws, results, rest)

    return form.decide(work, lambda error: several_page(form.caller, shown, form.ids(), form["reason"], error))


@router.post("/reopen")
def reopen(form: Form) -> Response:
    def work(ws: Workspace) -> Outcome:
        waiting = ws.reopen(*_chosen(form))
        if len(waiting) == 1:
            return f"/proposals/{waiting[0].id}", Notice("Undone. It is waiting again.")
        return "/", Notice(f"Undone. {len(waiting)} proposals are waiting again.")

    return form.decide(work)


@router.post("/agents/{personality}/versions/{number}/restore")
def restore(personality: str, number: Number, form: Form) -> Response:
    section, path = form["section"], form["path"]

    def work(ws: Workspace) -> Outcome:
        result = ws.using(personality).restore(
            f"v{number}", section=section or None, path=path or None, reason=form["reason"] or None, base=form.base()
        )
        return _went_back(form, personality, number, result, f"Restored from v{number}.")

    return form.decide(
        work, lambda error: going_back_page(form.caller, "restore", personality, number, section, path, error)
    )


@router.post("/agents/{personality}/versions/{number}/revert")
def revert(personality: str, number: Number, form: Form) -> Response:
    def work(ws: Workspace) -> Outcome:
        ws = ws.using(personality)
        result = ws.revert(commit_of(ws, number, form["path"]), reason=form["reason"] or None)
        return _went_back(form, personality, number, result, f"Undone: what v{number} changed is taken back.")

    return form.decide(
        work, lambda error: going_back_page(form.caller, "revert", personality, number, "", form["path"], error)
    )


@router.post("/agents/{personality}/sync")
def sync(personality: str, form: Form) -> Response:
    def work(ws: Workspace) -> Outcome:
        result = ws.using(personality).sync()
        # The terminal prints the same: how long the text was live, and which conversations still hold it.
        told = [line for event in result.events if event.event == "restore" for line in event.lines]
        notes = [*told, *result.notes, *result.problems]
        held = [event.proposal for event in result.events if event.proposal]
        if held:
            return f"/proposals/{held[0].id}", Notice("The edit is kept as this proposal.", notes=notes)
        if result.recorded:
            return _address(result.recorded[0]), Notice("The edit is kept as this version.", notes=notes)
        return "/", Notice("Checked. There is no new proposal.", notes=notes)

    return form.decide(work)


def _ticked(form: Submission) -> list[int] | None:
    """None for the whole proposal. Only a page with boxes to tick says `of` how many."""
    if "of" not in form.fields:
        return None
    values = [value for name in form.fields if name.startswith("change") for value in form.ids(name)]
    ticked = sorted({int(value) for value in values if value.isdecimal() and len(value) < 10})
    if not ticked:
        raise SoulgitError("usage", "no change is ticked", "tick at least one, or reject the proposal")
    return ticked


def _chosen(form: Submission) -> list[str]:
    if not form.ids():
        raise SoulgitError("usage", "no proposal is ticked", "go back, and tick at least one")
    return form.ids()


def _next_page(caller: Caller, wanted: str = "") -> str:
    """The proposal that followed in the inbox, else the gravest that waits, else the list of agents."""
    ids = [row.branch.id for row in grouping.waiting(caller.look())]
    if not ids:
        return "/"
    return f"/proposals/{wanted if wanted in ids else ids[0]}"


def _address(version: Version) -> str:
    return version_address(version.personality, version.version, version.path)


def _undo(caller: Caller, ids: Sequence[str]) -> Undo:
    return Undo(f"{caller.base}/reopen", [("id", " ".join(ids))])


def _approved(caller: Caller, ws: Workspace, results: list[Result], rejected: Sequence[str] = ()) -> Notice:
    notes = [note for result in results for note in (*result.notes, *(found.message for found in result.findings))]
    notes = list(dict.fromkeys(notes))
    versions = [result.version for result in results if result.version]
    if not versions:
        return Notice("Nothing was left to approve.", notes=notes)
    version, rest = versions[0], results[0].proposal
    ids = [*(one.proposal for one in versions if one.proposal), *rejected]
    if len(ids) > 1:
        headline = f"Approved {len(versions)}" + f" and rejected {len(rejected)}" * bool(rejected)
        return Notice(f"{headline}.", notes=notes, undo=_undo(caller, ids))
    what = names_of(ws)[version.personality][:40] + f" {version.path}" * (version.path != SOUL)
    headline = f"Approved as {what} v{version.version}."
    if rest and rest.id != version.proposal:
        fate = "rejected" if rest.state == "rejected" else "waiting"
        headline = f"Part of it is approved as {what} v{version.version}, and the rest is {fate}."
        ids.append(rest.id)
    return Notice(headline, caller.base + _address(version), "See the version", notes, _undo(caller, ids))


def _rejected(caller: Caller, rejected: list[Proposal]) -> Notice:
    undo = _undo(caller, [proposal.id for proposal in rejected])
    if len(rejected) > 1:
        return Notice(f"Rejected {len(rejected):,} proposals.", undo=undo)
    link = f"{caller.base}/proposals/{rejected[0].id}"
    return Notice("Rejected. It will not be proposed again.", link, "See the proposal", undo=undo)


def _went_back(form: Submission, personality: str, number: int, result: Result, headline: str) -> Outcome:
    version = result.version
    if version is None:
        notice = Notice("Today’s text already says this.", notes=result.notes)
        return version_address(personality, number, form["path"]), notice
    action = f"{form.caller.base}/agents/{personality}/versions/{version.version}/revert"
    return _address(version), Notice(headline, notes=result.notes, undo=Undo(action, [("path", version.path)]))
