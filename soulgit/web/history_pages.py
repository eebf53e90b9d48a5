"""The pages on a guarded file's past. Each takes `path`, and without it is about the soul."""

from typing import Annotated

from fastapi import APIRouter, Path, Query, Response

from soulgit.errors import SoulgitError
from soulgit.judge.summary import summary
from soulgit.policy.cause import KINDS
from soulgit.results import Result
from soulgit.soul.policy import SOURCES
from soulgit.soul.schema import WHOLE_FILE, section_title
from soulgit.store.layout import SOUL
from soulgit.web.access import Asking, Caller
from soulgit.web.agent import agent_of, version_link
from soulgit.web.chart import chart_of
from soulgit.web.pages import PageNumber
from soulgit.web.replies import Told, page, seen_by
from soulgit.web.timeline import Filters, page_of, titles_of
from soulgit.workspace.api import Workspace
from soulgit.workspace.history.blame import Blame
from soulgit.workspace.review.diff import Diff

router = APIRouter(prefix="/agents/{personality}")

Number = Annotated[int, Path(ge=0, lt=10**12)]
OptionalNumber = Annotated[int | None, Query(ge=0, lt=10**12)]
_LOST_A_PAGE = 100
_FILES_TO_CHOOSE_FROM = 200


@router.get("")
def history(
    caller: Asking,
    personality: str,
    path: str = "",
    text: str = "",
    cause: str = "",
    source: str = "",
    section: str = "",
    before: OptionalNumber = None,
    older_than: Annotated[str, Query(pattern="^[0-9a-f]*$")] = "",
) -> Response:
    ws = caller.open(personality)
    agent = agent_of(ws, path)
    filters = Filters(path, text.strip(), cause, source, section if agent.path == SOUL else "")
    entries, older = page_of(ws, filters, before, older_than or None)
    drift = ws.drift() if agent.path == SOUL else None
    gone = [key for entry in entries for key in entry.sections] + [section] * bool(section)
    by_tier = sorted(agent.status.files, key=lambda file: file.tier != "review")
    return page(
        caller,
        "agent_history.html",
        agent=agent,
        drift=drift,
        chart=drift and chart_of(drift.history),
        link=version_link(caller.base, agent.id),
        entries=entries,
        older=older and f"older_than={older}",
        is_paged=bool(before or older_than),
        filters=filters,
        files=list(dict.fromkeys([*(file.path for file in by_tier[:_FILES_TO_CHOOSE_FROM]), agent.path])),
        causes=KINDS,
        sources=SOURCES,
        sections=titles_of(ws.soul(), gone),
    )


@router.get("/soul")
def origins(caller: Asking, personality: str, path: str = "") -> Response:
    ws = caller.open(personality)
    agent, rules = agent_of(ws, path), _traced(ws, path)
    return page(
        caller,
        "agent_soul.html",
        agent=agent,
        rules=rules,
        text=_text(ws, None, path),
        titles=titles_of(ws.soul(), ()) if agent.path == SOUL else {},
        link=version_link(caller.base, agent.id),
    )


@router.get("/lost")
def lost(caller: Asking, personality: str, path: str = "", text: str = "", number: PageNumber = 1) -> Response:
    ws = caller.open(personality)
    agent, rules = agent_of(ws, path), _traced(ws, path, deleted=True, grep=text.strip() or None)
    end = number * _LOST_A_PAGE
    return page(
        caller,
        "agent_lost.html",
        agent=agent,
        rules=rules[end - _LOST_A_PAGE : end],
        total=len(rules),
        text=text.strip(),
        page=number,
        has_more=end < len(rules),
        link=version_link(caller.base, agent.id),
    )


@router.get("/compare")
def comparison(
    caller: Asking, personality: str, path: str = "", old: OptionalNumber = None, new: OptionalNumber = None
) -> Response:
    ws = caller.open(personality)
    agent = agent_of(ws, path)
    # Unasked, it answers the usual question: what has changed since the start, leaving reflection aside?
    since_genesis = old is None and new is None and agent.path == SOUL
    if since_genesis:
        diff = ws.drift().comparison
    else:
        diff = ws.diff(f"v{old or agent.first}", f"v{new or agent.last}", path=path or None)
    return page(
        caller,
        "agent_compare.html",
        agent=agent,
        old=int(diff.old.removeprefix("v")),
        new=int(diff.new.removeprefix("v")),
        diff=diff,
        since_genesis=since_genesis,
        made_in=ws.made_in(diff),
        link=version_link(caller.base, agent.id),
    )


@router.get("/versions/{number}")
def version(caller: Asking, personality: str, number: Number, notice: Told, path: str = "") -> Response:
    ws, rev = caller.open(personality), f"v{number}"
    agent, diff = agent_of(ws, path), ws.diff(rev, path=path or None)
    if diff.version and len(agent.status.files) > 1:
        # Its commit may have changed other files too, and they belong to its story.
        diff = ws.diff(diff.version.commit)
    return page(
        caller,
        "version.html",
        agent=agent,
        number=number,
        diff=seen_by(caller, diff),
        text=_text(ws, rev, path),
        notice=notice,
        link=version_link(caller.base, agent.id),
    )


@router.get("/versions/{number}/restore")
def restore_preview(caller: Asking, personality: str, number: Number, section: str = "", path: str = "") -> Response:
    return going_back_page(caller, "restore", personality, number, section, path)


@router.get("/versions/{number}/revert")
def revert_preview(caller: Asking, personality: str, number: Number, path: str = "") -> Response:
    return going_back_page(caller, "revert", personality, number, "", path)


def going_back_page(
    caller: Caller,
    verb: str,
    personality: str,
    number: int,
    section: str,
    path: str,
    refusal: SoulgitError | None = None,
) -> Response:
    ws, rev = caller.open(personality), f"v{number}"
    agent, base = agent_of(ws, path), ws.log(1, all_files=True)[0].commit
    headings = titles_of(ws.soul(), ())
    sections = {}
    if verb == "revert":
        try:
            result = ws.revert(commit_of(ws, number, path), dry_run=True)
        except SoulgitError as error:
            if error.code != "conflict":
                raise
            return page(caller, "undo_conflict.html", agent=agent, number=number, refusal=error)
    else:
        result = ws.restore(rev, path=path or None, dry_run=True)
    if verb == "restore" and agent.path == SOUL:
        headings = titles_of(ws.soul(rev), ()) | headings
        keys = [change.section for change in result.changes if change.section != WHOLE_FILE]
        sections = {key: headings.get(key) or section_title(key) for key in keys}
    if section:
        result = ws.restore(rev, section=section, dry_run=True)
    return page(
        caller,
        "restore.html",
        agent=agent,
        verb=verb,
        number=number,
        section=section,
        sections=sections,
        diff=_as_diff(result, headings, base),
        notes=result.notes,
        refusal=refusal,
    )


def commit_of(ws: Workspace, number: int, path: str) -> str:
    """An undo takes back the whole commit, as the version's page shows it."""
    version = ws.diff(f"v{number}", path=path or None).version
    assert version is not None
    return version.commit


def _as_diff(result: Result, headings: dict[str, str], base: str) -> Diff:
    return Diff(result.changes, "", "", headings, findings=result.findings, base=base, summary=summary(result.changes))


def _traced(ws: Workspace, path: str, deleted: bool = False, grep: str | None = None) -> list[Blame]:
    try:
        return ws.blame(deleted=deleted, grep=grep, path=path or None)
    except SoulgitError as error:
        if error.code != "binary":
            raise
        return []


def _text(ws: Workspace, rev: str | None, path: str) -> str | None:
    """None for a file that is not text, or that this version deleted."""
    try:
        return ws.soul(rev, path=path or None).text
    except SoulgitError as error:
        if error.code not in ("binary", "no_file", "encoding"):
            raise
        return None
