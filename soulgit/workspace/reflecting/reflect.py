"""One reflection: read the evidence, take advice, commit the lines, propose the rest, and give the account."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial

from soulgit import runtimes
from soulgit.errors import SoulgitError
from soulgit.judge.change import Change
from soulgit.llm import Model
from soulgit.machine.folders import StrPath
from soulgit.reflection.advice import Advice, advise
from soulgit.results import Event, Proposal, Version, explained
from soulgit.soul.evidence import Evidence
from soulgit.soul.merge import changed_sections
from soulgit.soul.stamps import reflection_lines
from soulgit.store.trailers import Trailers
from soulgit.workspace.core.approved import approved
from soulgit.workspace.core.context import Context
from soulgit.workspace.core.folder import agent_of
from soulgit.workspace.core.transaction import Transaction, transaction
from soulgit.workspace.core.versions import record
from soulgit.workspace.reflecting import ideas
from soulgit.workspace.reflecting.account import Account, account_of, close_period
from soulgit.workspace.reflecting.briefing import brief
from soulgit.workspace.reflecting.evidence import Activity, activity_in, read_evidence
from soulgit.workspace.reflecting.lines import with_current_lines

_TIMEOUT_SECONDS = 120


@dataclass(frozen=True)
class Reflection:
    personality: str
    alignment: float
    evidence: Activity
    auto_updated: list[str] = field(default_factory=list)
    proposals: list[Proposal] = field(default_factory=list)
    """Those that this run opened."""
    version: Version | None = None
    changes: list[Change] = field(default_factory=list)
    """Of the reflection lines, and in a dry run also what would be proposed."""
    request: list[dict[str, str]] | None = None
    """In a dry run with a model: the messages that would be sent."""
    notes: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    """What failed while the rest was done."""
    account: Account | None = None
    """Of the period since the last reflection."""


def reflect(
    ctx: Context,
    path: StrPath | None = None,
    *,
    dry_run: bool = False,
    model: str | None = None,
    endpoint: str | None = None,
    timeout: float = _TIMEOUT_SECONDS,
) -> Reflection:
    ctx = ctx.using(ctx.personality)
    if model and not dry_run:
        require_endpoint(model, endpoint)
    notes: list[str] = []
    evidence = _evidence(ctx, path, notes, is_needed=path is not None or bool(model))
    advice = Advice()
    if evidence:
        briefing = brief(ctx, approved(ctx.store, ctx.personality), evidence, notes)
        # The model may take minutes, so it is asked before the lock is taken.
        advice = advise(briefing, _connector(ctx, model, endpoint, timeout), dry_run=dry_run)
    result = _apply(ctx, evidence, advice, notes, dry_run)
    head = approved(ctx.store, ctx.personality)
    account = account_of(ctx, head)
    if not dry_run:
        close_period(ctx, head, account, notify=False)
    return replace(result, account=account)


def reflect_unattended(ctx: Context, model: str | None) -> tuple[Reflection, Event | None]:
    """For a watcher. The model is asked only about something new, and the account is sent only if it holds news."""
    ctx = ctx.using(ctx.personality)
    notes: list[str] = []
    evidence, advice = None, Advice()
    try:
        evidence = _evidence(ctx, None, notes, is_needed=False)
        if evidence:
            advice = _advice_on_news(ctx, evidence, model, notes)
    except SoulgitError as error:
        advice = Advice(problems=[explained(error)])
    result = _apply(ctx, evidence, advice, notes, False)
    head = approved(ctx.store, ctx.personality)
    account = account_of(ctx, head, result.problems)
    if account.news:
        return result, close_period(ctx, head, account, notify=True)
    return result, None


def require_endpoint(model: str, endpoint: str | None = None) -> None:
    """Refuse a model whose server is not named. Whether a runtime has a model of its own is found out on asking."""
    from soulgit.runtimes.models import RUNTIME_MODEL, model_for

    if model != RUNTIME_MODEL and not endpoint:
        model_for(model)


def _evidence(ctx: Context, path: StrPath | None, notes: list[str], *, is_needed: bool) -> Evidence | None:
    try:
        evidence = read_evidence(ctx, path)
    except SoulgitError as error:
        if is_needed or error.code != "no_evidence":
            raise
        notes.append(f"no evidence was read, so only the purpose was checked: {error.message}; {error.hint}")
        return None
    notes += evidence.notes
    return evidence


def _connector(ctx: Context, model: str | None, endpoint: str | None, timeout: float) -> Callable[[], Model] | None:
    if not model:
        return None
    from soulgit.runtimes.models import model_for

    agent = agent_of(ctx, ctx.personality)
    return partial(model_for, model, endpoint=endpoint, timeout=timeout, runtime=agent.runtime, home=agent.home)


def _advice_on_news(ctx: Context, evidence: Evidence, model: str | None, notes: list[str]) -> Advice:
    """Each question costs the user money, so one that has been answered is not put again."""
    name = ctx.personality
    briefing = brief(ctx, approved(ctx.store, name), evidence, notes)
    if not model or (model == "runtime" and not runtimes.completer(agent_of(ctx, name).runtime)):
        return advise(briefing)
    question = f"{model} {briefing.fingerprint}"
    if question == ctx.machine.reflection(name).get("answered"):
        return advise(briefing)
    advice = advise(briefing, _connector(ctx, model, None, _TIMEOUT_SECONDS))
    if not advice.problems:
        _note_answered(ctx, question)
    return advice


@transaction
def _note_answered(tx: Transaction, question: str) -> None:
    tx.context.machine.note_reflection(tx.context.personality, "answered", question)


@transaction
def _apply(tx: Transaction, evidence: Evidence | None, advice: Advice, said: list[str], dry_run: bool) -> Reflection:
    ctx = tx.context
    head = approved(ctx.store, ctx.personality)
    notes = said + advice.notes
    offers: list[ideas.Idea] = []
    changes: list[Change] = []
    updated: list[str] = []
    version = None
    lined = head.soul
    if evidence:
        lined = with_current_lines(ctx, head, evidence, notes)
    if evidence and lined != head.soul:
        counts = f"{evidence.runtime}: {len(evidence.calls)} tool calls, {len(evidence.transactions)} transactions"
        if head.soul.is_v1 or reflection_lines(head.soul):
            updated += changed_sections(head.soul, lined)
            changes += head.changes(lined)
        else:
            offers += ideas.offering_lines(ctx, head, lined, counts)
        if updated and not dry_run:
            done = record(tx, head, lined, Trailers("reflection", "new evidence", evidence=counts), verb="reflect on")
            version = done.version
            notes += done.notes
            head = approved(ctx.store, head.personality)

    found = [*ideas.restoring_purpose(ctx, head), *offers, *ideas.suggested(ctx, head, advice.suggestions, notes)]
    opened: list[Proposal] = []
    for idea in ideas.worth_proposing(ctx, head, found, notes):
        if dry_run:
            changes += ideas.changes_in(ctx, head, idea)
        else:
            opened += filter(None, [ideas.propose(ctx, head, idea)])
    return Reflection(
        personality=head.personality,
        alignment=head.node.alignment,
        evidence=activity_in(evidence),
        auto_updated=updated,
        proposals=opened,
        version=version,
        changes=changes,
        request=advice.request,
        notes=list(dict.fromkeys(notes)),
        problems=advice.problems,
    )
