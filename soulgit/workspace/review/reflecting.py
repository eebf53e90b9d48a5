"""Reflection: keeping the reflection lines current, and proposing what the evidence suggests."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from soulgit import runtimes
from soulgit.errors import SoulgitError
from soulgit.judge.compare import Change
from soulgit.machine.folders import StrPath
from soulgit.machine.quotes import Quote, save_quotes
from soulgit.results import Proposal, Version
from soulgit.soul.credentials import mask
from soulgit.soul.document import Soul
from soulgit.soul.edit import set_reflection_line, set_section
from soulgit.soul.evidence import Evidence
from soulgit.soul.merge import changed_sections
from soulgit.soul.scores import alignment
from soulgit.soul.stamps import reflection_lines, rfc3339
from soulgit.store import proposals
from soulgit.store.trailers import Trailers
from soulgit.workspace.core.approved import Approved, approved, newly_dropped, runtime_findings
from soulgit.workspace.core.context import Context
from soulgit.workspace.core.proposals import RESTORE_PURPOSE, earlier_proposal, open_proposal, standing
from soulgit.workspace.core.transaction import Transaction, transaction
from soulgit.workspace.core.versions import record

if TYPE_CHECKING:
    from soulgit.reflection.suggestions import Suggestion

MAX_PROPOSALS = 5
_OFFER = "reflection-lines"


@dataclass(frozen=True)
class Payment:
    type: str
    cents: int
    direction: str
    time: str | None
    description: str


@dataclass(frozen=True)
class Activity:
    """What the evidence holds. `runtime` is None if there was none to read."""

    runtime: str | None = None
    tools: dict[str, int] = field(default_factory=dict)
    failures: dict[str, int] = field(default_factory=dict)
    contacts: list[str] = field(default_factory=list)
    transactions: list[Payment] = field(default_factory=list)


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


@dataclass(frozen=True)
class _Idea:
    soul: Soul
    reason: str
    evidence: str = ""
    slug: str = ""
    quotes: tuple[Quote, ...] = ()


def activity(ctx: Context, evidence: StrPath | None = None) -> Activity:
    return _activity(_evidence(ctx, evidence))


def reflect(
    ctx: Context,
    evidence: StrPath | None = None,
    *,
    dry_run: bool = False,
    model: str | None = None,
    endpoint: str | None = None,
    timeout: float = 120,
) -> Reflection:
    ctx = ctx.using(ctx.personality)
    head = approved(ctx.store, ctx.personality)
    has_endpoint = endpoint or os.environ.get("SOULGIT_ENDPOINT")
    if model and model != "runtime" and not has_endpoint and not dry_run:
        hint = "give `--endpoint URL`, set SOULGIT_ENDPOINT, or use the agent's own model with `--model runtime`"
        raise SoulgitError("usage", "a model needs an endpoint", hint)
    notes: list[str] = []
    problems: list[str] = []
    try:
        read = _evidence(ctx, evidence)
        notes += read.notes
    except SoulgitError as error:
        if evidence is not None or model or error.code != "no_evidence":
            raise
        read = None
        notes.append(f"no evidence was read, so only the purpose was checked: {error.message}; {error.hint}")

    suggestions: list[Suggestion] = []
    request = None
    if read:
        from soulgit.reflection.advice import advise
        from soulgit.reflection.briefing import Briefing
        from soulgit.runtimes.models import model_for

        link = ctx.machine.link(ctx.personality)
        runtime, home, size_cap = None, None, None
        if link:
            runtime, home = link.runtime, link.home
            cap = runtimes.size_cap(runtimes.Agent(runtime, head.personality, link.file, home), link.file)
            if cap and cap.unit == "characters":
                size_cap = cap.limit
        connect = None
        if model:
            connect = partial(model_for, model, endpoint=endpoint, timeout=timeout, runtime=runtime, home=home)
        briefing = Briefing(head.soul, read, rejected=_rejected_rules(ctx, head), size_cap=size_cap)
        # The model may take minutes, so it is asked before the lock is taken.
        advice = advise(briefing, connect, dry_run=dry_run)
        suggestions, request, problems = advice.suggestions, advice.request, advice.problems
        notes += advice.notes
    result = _apply(ctx, read, suggestions, dry_run)
    return replace(result, request=request, notes=notes + result.notes, problems=problems)


def _evidence(ctx: Context, path: StrPath | None) -> Evidence:
    if path is not None:
        return runtimes.read_evidence(Path(path))
    link = ctx.machine.link(ctx.personality)
    if link is None or link.runtime == "file":
        cause = f"{ctx.personality} is not linked to a runtime"
        raise SoulgitError("no_evidence", cause, "name its records with `--evidence PATH`")
    return runtimes.read_evidence(link.home, link.runtime)


def _rejected_rules(ctx: Context, head: Approved) -> list[str]:
    rules = []
    for branch in proposals.branches(ctx.store, head.personality):
        old, new = branch.souls(ctx.store)
        if branch.rejection and branch.trailers.source == "reflection" and old and new:
            known = {rule.text for _, rule in old.rules()}
            rules += [rule.text for _, rule in new.rules() if rule.text not in known]
    return rules[::-1]


@transaction
def _apply(tx: Transaction, evidence: Evidence | None, suggestions: "list[Suggestion]", dry_run: bool) -> Reflection:
    ctx = tx.context
    head = approved(ctx.store, ctx.personality)
    notes: list[str] = []
    changes: list[Change] = []
    ideas: list[_Idea] = []
    updated: tuple[str, ...] = ()
    version = None
    lined = _with_lines(ctx, head, evidence, notes) if evidence else head.soul
    if evidence and lined != head.soul:
        counts = f"{evidence.runtime}: {len(evidence.calls)} tool calls, {len(evidence.transactions)} transactions"
        if not (head.soul.is_v1 or reflection_lines(head.soul)):
            if not _has_asked(ctx, head, _OFFER):
                ideas.append(
                    _Idea(lined, "keep lines on tools, contacts and money current from now on", counts, _OFFER)
                )
        else:
            updated, changes = changed_sections(head.soul, lined), head.changes(lined)
            if not dry_run:
                result = record(
                    tx, head, lined, Trailers("reflection", "new evidence", evidence=counts), verb="reflect on"
                )
                version, notes = result.version, notes + result.notes
                head = approved(ctx.store, head.personality)

    opened: list[Proposal] = []
    count = 0
    for idea in (*_drift(ctx, head), *ideas, *_ideas(head.soul, suggestions)):
        if head.errors(idea.soul) or newly_dropped(ctx, head, idea.soul):
            notes.append(f"not proposed, as the soul would be invalid or its runtime would drop it: {idea.reason}")
        elif earlier_proposal(ctx, head.personality, head.soul, idea.soul):
            continue
        elif (count := count + 1) > MAX_PROPOSALS:
            notes.append(f"one run opens at most {MAX_PROPOSALS} proposals; reflect again for more")
            break
        elif dry_run:
            changes += head.changes(idea.soul)
        else:
            trailers = Trailers("reflection", idea.reason, evidence=idea.evidence)
            if proposal := open_proposal(ctx, head, idea.soul, trailers, slug=idea.slug).proposal:
                save_quotes(ctx.machine, proposal.id, idea.quotes)
                opened.append(proposal)
    activity = _activity(evidence) if evidence else Activity()
    return Reflection(
        head.personality, head.node.alignment, activity, list(updated), opened, version, changes, notes=notes
    )


def _with_lines(ctx: Context, head: Approved, evidence: Evidence, notes: list[str]) -> Soul:
    from soulgit.reflection.lines import reflection_lines as lines_for

    def allowed(line: str) -> bool:
        # Alone, a line is no soul to a runtime that shows only the sections that it knows.
        probe = Soul(f"## Core Purpose\nHelp.\n\n## Capabilities\n{line}\n")
        return not any(map(runtimes.drops, runtime_findings(ctx, head.personality, probe)))

    lines = lines_for(evidence, allowed)
    notes += lines.skipped
    soul = head.soul
    for (key, label), value in lines.values.items():
        changed = set_reflection_line(soul, key, label, value)
        if changed != soul and newly_dropped(ctx, head, changed):
            notes.append(f"`{label}` was left as it is: with the new line the runtime would drop the soul")
        else:
            soul = changed
    return soul


def _drift(ctx: Context, head: Approved) -> Iterator[_Idea]:
    genesis, score = head.genesis, head.node.alignment
    if score >= head.config.drift or not genesis.measures_purpose(head.soul) or _has_asked(ctx, head, RESTORE_PURPOSE):
        return
    try:
        restored = set_section(head.soul, "core_purpose", genesis.text)
    except SoulgitError:  # a genesis with sections of its own is a whole soul, not a purpose
        return
    reason = f"alignment is {score:.2f}, so the purpose has drifted from the genesis"
    yield _Idea(restored, reason, slug=RESTORE_PURPOSE)


def _has_asked(ctx: Context, head: Approved, slug: str) -> bool:
    """A rejected purpose stays rejected until the purpose has drifted far from that one too."""
    for branch in proposals.branches(ctx.store, head.personality):
        if branch.slug.startswith(slug) and branch.trailers.source == "reflection":
            then = branch.souls(ctx.store)[0]
            if not branch.rejection:
                if standing(ctx, branch).is_open:
                    return True
            elif (
                slug == _OFFER
                or not then
                or alignment(head.soul.body("core_purpose"), then.body("core_purpose")) >= head.config.drift
            ):
                return True
    return False


def _ideas(soul: Soul, suggestions: "list[Suggestion]") -> Iterator[_Idea]:
    for suggestion in suggestions:
        try:
            changed = suggestion.apply(soul)
        except SoulgitError:  # the soul has changed since the suggestion was made
            continue
        quotes = tuple(Quote(quote.sender, _time(quote.time), quote.text) for quote in suggestion.quotes)
        if changed != soul:
            yield _Idea(changed, suggestion.reason, suggestion.summary, quotes=quotes)


def _activity(evidence: Evidence) -> Activity:
    from soulgit.reflection.lines import summary

    counted = summary(evidence)
    transactions = [
        Payment(mask(entry.type), entry.cents, entry.direction, _time(entry.time), mask(entry.description))
        for entry in evidence.transactions[-5:]
    ]
    return Activity(evidence.runtime, counted.tools, counted.failures, list(counted.contacts), transactions)


def _time(time: datetime | None) -> str | None:
    return rfc3339(time) if time else None
