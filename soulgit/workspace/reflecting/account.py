"""The account that a reflection ends with: what changed since the last one and why, what waits, what is unguarded."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import timedelta
from itertools import islice, takewhile
from typing import Any

from soulgit.results import Event, Version
from soulgit.soul.stamps import rfc3339
from soulgit.store import layout
from soulgit.store.git import Entry
from soulgit.workspace.core.approved import Approved
from soulgit.workspace.core.backlog import backlog
from soulgit.workspace.core.context import Context
from soulgit.workspace.core.describing import describer, file_version
from soulgit.workspace.core.summaries import summarise
from soulgit.workspace.core.transaction import Transaction, transaction
from soulgit.workspace.guard import moves
from soulgit.workspace.guard.status import status
from soulgit.workspace.history import timeline
from soulgit.workspace.history.timeline import Moment

_FIRST_PERIOD = timedelta(days=7)
_MOST_COMMITS = 2000
_FILES_SUMMARISED = 20
_FILES_SHOWN = 5
_SUMMARY_LINES = 3
_CAUSES = {
    "stranger": "asked by a stranger",
    "outside": "after reading outside content",
    "unknown": "of unknown cause",
    "schedule": "by a scheduled job",
    "owner": "asked by you",
    "approved": "approved by you",
    "creator": "made by you",
}
"""The least trusted first."""
_OWN_DOING = {"approved", "creator"}


@dataclass(frozen=True)
class ChangedFile:
    path: str
    versions: int
    causes: dict[str, int]
    """Versions by kind of cause. Those that the creator made count as `creator`, and proposals as `approved`."""


@dataclass(frozen=True)
class Account:
    since: str
    """The time of the last account on this machine. For the first, a week ago."""
    changed: list[ChangedFile] = field(default_factory=list)
    """The least trusted first. Reflection lines do not count."""
    summary: list[str] = field(default_factory=list)
    """What those versions come to, gravest first."""
    waiting: list[str] = field(default_factory=list)
    """The ids of the open proposals."""
    unguarded: list[str] = field(default_factory=list)
    news: bool = False
    """It holds something that the last one did not, and that the creator did not do."""
    lines: list[str] = field(default_factory=list)
    """All of it in words, under a heading."""
    failures: list[str] = field(default_factory=list)
    """What failed in a watcher's reflection, such as asking the model."""


def account_of(ctx: Context, head: Approved, failures: Sequence[str] = ()) -> Account:
    last = _last_account(ctx, head)
    since = last.get("time") or rfc3339(ctx.now() - _FIRST_PERIOD)
    moments = list(islice(_moments(ctx, head, last), _MOST_COMMITS))
    changed, summary = _changes(ctx, head, moments)
    waiting = [row.proposal.id for row in backlog(ctx, head.personality) if row.is_open]
    unguarded = list(_unguarded(ctx))
    is_changed_by_others = any(file.causes.keys() - _OWN_DOING for file in changed)
    is_anything_untold = bool({*waiting, *unguarded, *failures} - {*last.get("told", ())})
    news = is_changed_by_others or is_anything_untold
    account = Account(since, changed, summary, waiting, unguarded, news, failures=list(failures))
    lines = _lines(account, ctx.machine.soul_name(head.personality), is_cut_short=len(moments) == _MOST_COMMITS)
    return replace(account, lines=list(lines))


@transaction
def close_period(tx: Transaction, head: Approved, account: Account, notify: bool) -> Event | None:
    """The next account starts from `head`. Each role has its own period, so an agent's run hides no news."""
    ctx, event = tx.context, None
    now = rfc3339(ctx.now())
    if notify:
        lines = [f"{head.personality}: {account.lines[0]}", *account.lines[1:]]
        event = Event("account", head.personality, now, " ".join(lines), lines=lines, summary=account.summary)
        event = replace(event, count=len(account.waiting))
        ctx.emit(event)
    told = account.waiting + account.unguarded + account.failures
    end = {"time": now, "commit": head.commit, "version": head.node.number, "told": told}
    ctx.machine.note_reflection(head.personality, ctx.role, end)
    return event


def _last_account(ctx: Context, head: Approved) -> dict[str, Any]:
    """Empty if there was none, or if the history that it ended on has been rewritten."""
    git = ctx.store.git
    last: dict[str, Any] = ctx.machine.reflection(head.personality).get(ctx.role, {})
    if last and git.revision(last["commit"]) and git.merge_base(last["commit"], head.commit) == last["commit"]:
        return last
    return {}


def _moments(ctx: Context, head: Approved, last: dict[str, Any]) -> Iterator[Moment]:
    """The commits of the period, newest first."""
    store = ctx.store
    nodes = store.history.versions(head.personality, head.commit, after=last.get("version", 0))
    moments = timeline.of_all_files(ctx, head, nodes)
    if not last:
        start = (ctx.now() - _FIRST_PERIOD).timestamp()
        return takewhile(lambda moment: _time_of(ctx, moment) >= start, moments)
    if head.config.format < 2:
        return moments
    place = store.files.place(head.commit, last["commit"])
    return takewhile(lambda moment: moment.node or moment.files[0].place > place, moments)


def _time_of(ctx: Context, moment: Moment) -> int:
    made = moment.node or moment.files[0]
    return ctx.store.git.commit(made.commit).time


def _changes(ctx: Context, head: Approved, moments: list[Moment]) -> tuple[list[ChangedFile], list[str]]:
    describe = describer(ctx, head)
    causes: dict[str, Counter[str]] = {}
    spans: dict[str, tuple[Entry | None, Entry | None]] = {}
    for moment in reversed(moments):
        edits = _edits(ctx, moment)
        if not edits:
            continue
        cause = _cause(describe(moment.node) if moment.node else file_version(ctx, head, moment.files))
        if cause == "creator" and not any(before for before, _ in edits.values()):
            continue  # these files were only taken into the guard
        for name, (before, after) in edits.items():
            causes.setdefault(name, Counter())[cause] += 1
            spans[name] = spans.get(name, (before, after))[0], after
    changed = [
        ChangedFile(name, counts.total(), {cause: counts[cause] for cause in _CAUSES if counts[cause]})
        for name, counts in causes.items()
    ]
    changed.sort(key=lambda file: (min(map([*_CAUSES].index, file.causes)), -file.versions, file.path))
    if not changed:
        return [], []
    leading = {file.path: spans[file.path] for file in changed[:_FILES_SUMMARISED]}
    return changed, summarise(ctx.store, head.policy, leading).lines


def _edits(ctx: Context, moment: Moment) -> dict[str, tuple[Entry | None, Entry | None]]:
    """Each file's text before and after the commit. The soul counts only if its rules changed."""
    edits = {file.name: (file.previous, file.entry) for file in moment.files}
    if moment.node:
        previous = ctx.store.history.previous(moment.node)
        if previous and previous.rules_blob != moment.node.rules_blob:
            edits[layout.SOUL] = Entry(previous.blob, 0), Entry(moment.node.blob, 0)
    return edits


def _cause(version: Version) -> str:
    if version.approval != "policy" and (version.proposal or version.approved_by):
        return "approved"
    if version.cause:
        return version.cause.kind
    if version.source in ("human", "genesis", "system"):
        return "creator"
    return "unknown"


def _unguarded(ctx: Context) -> Iterator[str]:
    found = status(ctx)
    yield from found.unguarded
    for agent in found.personalities:
        if agent.mode != "guard":
            yield "edits stay live, as the mode is `observe`"
        if agent.not_guarded:
            yield f"{', '.join(agent.not_guarded)}; run `soulgit -p {agent.id} policy add`"
        for file in agent.files:
            if file.state == "unrecorded":
                yield f"{file.path} cannot be recorded; `soulgit status` says why"
    # A new agent concerns the whole workspace, so only one of its personalities tells of it.
    if ctx.personality in ctx.machine.linked()[:1]:
        yield from moves.new_agents(ctx)


def _lines(account: Account, soul_name: str, is_cut_short: bool) -> Iterator[str]:
    period = f"Since {account.since[:16].replace('T', ' ')} UTC"
    if is_cut_short:
        period = f"In the latest {_MOST_COMMITS:,} versions"
    if account.changed:
        yield f"{period}, {_counted(len(account.changed), 'file')} changed."
    else:
        yield f"{period}, no guarded file changed."
    for file in account.changed[:_FILES_SHOWN]:
        causes = ", ".join(f"{count} {_CAUSES[cause]}" for cause, count in file.causes.items())
        name = soul_name if file.path == layout.SOUL else file.path
        yield f"{name}: {_counted(file.versions, 'change')} ({causes})."
    if len(account.changed) > _FILES_SHOWN:
        yield f"For {_counted(len(account.changed) - _FILES_SHOWN, 'more file')}, see `soulgit log --all-files`."
    yield from (f"- {line}" for line in account.summary[:_SUMMARY_LINES])
    if account.waiting:
        yield f"Waiting for you: {_counted(len(account.waiting), 'proposal')}."
    yield from (f"Not guarded: {reason}." for reason in account.unguarded)
    yield from (f"Reflection failed: {failure}." for failure in account.failures)


def _counted(count: int, noun: str) -> str:
    if count == 1:
        return f"1 {noun}"
    return f"{count:,} {noun}s"
