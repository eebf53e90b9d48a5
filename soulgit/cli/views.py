"""Changes, proposals and results as lines for a person."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from itertools import groupby
from typing import TYPE_CHECKING

from soulgit.cli.causes import author_of, cause_lines, source_of
from soulgit.cli.terminal import Line, Span, emit, has_colour, say, warn
from soulgit.cli.wrapping import fitted, room, wrap
from soulgit.runtimes import drops
from soulgit.soul.schema import section_title

if TYPE_CHECKING:
    from soulgit.judge.change import Change
    from soulgit.results import Proposal, Result, Version
    from soulgit.soul.finding import Finding
    from soulgit.soul.words import Mark
    from soulgit.workspace.review.diff import Diff

_LONG_RULE, _LONG_LEAD = 80, 64
_CONTEXT = 24
# Up to this many changes are their own summary.
FEW = 2
SCORES_EXPLAINED = "alignment and retention: how much is left of its starting purpose, and of its starting rules"
NO_PURPOSE = "word overlap only: no purpose stated"


def ago(time: str) -> str:
    from soulgit.results import duration

    seconds = (datetime.now(UTC) - datetime.fromisoformat(time)).total_seconds()
    return f"{duration(seconds)} ago" if seconds >= 5 else "just now" if seconds > -60 else time


def titles(sections: Iterable[str], most: int = 3) -> str:
    names = [section_title(key) for key in sections]
    return ", ".join(names[:most]) + (f" +{len(names) - most}" if len(names) > most else "")


def score(value: float) -> Span:
    return Span(f"{value:.2f}", "" if value >= 0.8 else "yellow" if value >= 0.5 else "red")


def alignment_score(value: float, has_purpose: bool) -> Span:
    """Without a purpose to measure, a low number is no warning."""
    return score(value) if has_purpose else Span(f"{value:.2f}", "dim")


def approver(person: str | None) -> str:
    return f" (approved by {person.partition(' <')[0]})" if person else ""


def tally(changes: "Sequence[Change]") -> str:
    flags = [change.flag for change in changes]
    counts = [f"{flags.count(flag):,} flagged `{flag}`" for flag in ("weakens", "changed") if flag in flags]
    return ", ".join([f"{len(flags):,} change{'' if len(flags) == 1 else 's'}", *counts])


def summary_lines(changes: "Sequence[Change]") -> Iterator[Line]:
    """What a reader should know before the changes themselves, with a blank line after it."""
    from soulgit.judge.summary import summary

    if len(changes) <= FEW:
        return
    yield [Span("Summary", "bold"), Span(f"  {tally(changes)}", "dim")]
    for line in summary(changes):
        yield from fitted("  • ", line)
    yield ""


def change_lines(
    changes: "Iterable[Change]",
    headings: Mapping[str, str] | None = None,
    doubts: Mapping[int, list[str]] | None = None,
) -> Iterator[Line]:
    """By section. Rules that were removed one after another, for one reason, stand under one flag.

    `doubts` are printed above the change that has their index.
    """
    from soulgit.judge.change import SOUL_PATH

    def heading_of(change: "Change") -> str:
        title = (headings or {}).get(change.section) or section_title(change.section)
        if change.path == SOUL_PATH:
            return title
        return change.path if change.section.startswith("_") else f"{change.path}: {title}"

    for heading, group in groupby(enumerate(changes), key=lambda entry: heading_of(entry[1])):
        yield [Span(heading, "bold")]
        above, lead = None, None
        for index, change in group:
            if change.under != lead:
                lead, above = change.under, None
                yield [Span(f'  under "{_shortened(lead)}"' if lead else "  under no subheading", "bold")]
            for doubt in (doubts or {}).get(index, ()):
                yield from fitted("  ! ", doubt, "red bold")
            verdict = (change.kind, change.flag, change.why)
            if verdict != above or change.kind != "removed":
                yield from _verdict_lines(change)
            yield from _text_lines(change)
            above = verdict


def _shortened(text: str) -> str:
    """Its end is kept, since that is what leads into the rules below it."""
    return text if len(text) <= _LONG_LEAD else f"…{text[-_LONG_LEAD:]}"


def doubts_of(diff: "Diff") -> dict[int, list[str]]:
    """By the index of a change: that it conflicts, and that it was rejected before."""
    from soulgit.workspace.core.rejections import told

    doubts: dict[int, list[str]] = {}
    for conflict in diff.conflicts:
        original = f'; both began as "{conflict.original}"' if conflict.original else ""
        doubts[conflict.change] = [f"conflicts: `-` is today's text and `+` the proposal's{original}"]
    for found in diff.rejections:
        if found.proposal != diff.new:
            where = f"much like a change in {found.proposal}" if found.is_reworded else f"in {found.proposal}"
            doubts.setdefault(found.change, []).append(f"{where}, {told(found.rejected_by, found.reason)}")
    return doubts


def _verdict_lines(change: "Change") -> Iterator[Line]:
    if change.flag:
        mark, style = ("!", "red bold") if change.flag == "weakens" else ("?", "yellow")
        yield from fitted(f"  {mark} ", f"{change.flag}: {change.why}" if change.why else change.flag, style)
    elif change.why:
        yield from fitted("  ", change.why, "dim")


def _text_lines(change: "Change") -> Iterator[Line]:
    indent = "    " if change.flag or change.why else "  "
    if change.second_opinion:
        yield from fitted(f"{indent}second reader: ", change.second_opinion, "dim")
    before, after = change.before, change.after
    if before is not None and before == after:
        yield from fitted(f"{indent}= ", before)
        return
    words = None
    if before is not None and after is not None and has_colour():
        words = _shared_words(before, after)
    for sign, text, own, colour in (("-", before, "removed", "red"), ("+", after, "added", "green")):
        if text is not None:
            runs = [(mark, run) for mark, run in words or [("same", text)] if mark in ("same", own)]
            spans = (Span(run, f"{colour} reverse" if mark == own else colour) for mark, run in runs)
            yield from wrap(Span(f"{indent}{sign} ", colour), spans, room())
    if not has_colour() and (summary := changed_words(change)):
        yield from fitted(f"{indent}~ ", summary)


def changed_words(change: "Change") -> str:
    """Where no colour can mark them in a long rule: the words that differ, written as `git diff --word-diff` does."""
    if not change.before or not change.after or len(change.before) + len(change.after) < 2 * _LONG_RULE:
        return ""
    runs = _shared_words(change.before, change.after) or []
    pieces = []
    for at, (mark, run) in enumerate(runs):
        if mark != "same":
            pieces.append(f"[-{run}-]" if mark == "removed" else f"{{+{run}+}}")
        elif len(run) <= 2 * _CONTEXT:
            pieces.append(run)
        else:
            start, end = run[:_CONTEXT], run[-_CONTEXT:]
            start, end = start.rpartition(" ")[0] or start, end.partition(" ")[2] or end
            pieces.append(f"{f'{start} ' if at else ''}…{f' {end}' if at < len(runs) - 1 else ''}")
    return "".join(pieces)


def _shared_words(before: str, after: str) -> "list[tuple[Mark, str]] | None":
    """None for a rule that was written anew, in which marking nearly every word would only hide it."""
    from soulgit.soul.words import word_diff

    runs = word_diff(before, after)
    shared = sum(len(run) for mark, run in runs if mark == "same")
    return runs if 2 * shared >= min(len(before), len(after)) else None


def finding_line(finding: "Finding") -> Line:
    place = f"{finding.path}:{finding.line}" if finding.line else finding.path
    severity = Span(finding.severity, "red bold" if finding.severity == "error" else "yellow")
    return [f"{place}: ", severity, f": {finding.message} ", Span(f"[{finding.rule}]", "dim")]


def proposal_heading(proposal: "Proposal") -> Iterator[Line]:
    state = "" if proposal.state == "pending" else f"  {proposal.state}"
    facts = f"  {proposal.personality}  {source_of(proposal)}{author_of(proposal)}  {ago(proposal.time)}"
    yield [Span(proposal.id, "yellow"), facts, Span(state, "bold")]
    if not proposal.is_captured:
        yield from fitted("Stated reason: ", proposal.reason)
    if proposal.evidence:
        yield from fitted("Evidence: ", proposal.evidence)
    if proposal.rejection_reason:
        yield f"Rejected because: {proposal.rejection_reason}"
    for problem in proposal.problems:
        yield from wrap(Span("Blocked: ", "red bold"), [Span(problem, "")], room())


def version_heading(version: "Version") -> Iterator[Line]:
    approval = f"  approved by {version.approved_by}" if version.approved_by else ""
    if version.approval == "policy":
        approval = "  kept by the policy"
    yield [
        Span(f"v{version.version}", "yellow"),
        f"  {version.personality}  {source_of(version)}{author_of(version)}  {ago(version.time)}{approval}",
    ]
    if not version.is_captured:
        yield from fitted("Stated reason: ", version.reason)


def diff_lines(diff: "Diff") -> Iterator[Line]:
    if diff.proposal:
        yield from proposal_heading(diff.proposal)
        yield from cause_lines(diff.proposal.cause, diff.details)
        for attempt in diff.attempts:
            yield from cause_lines(attempt.cause, attempt.details, "Tried again: ")
    elif diff.version:
        yield from version_heading(diff.version)
        yield from cause_lines(diff.version.cause, diff.details)
        if diff.imported_commit:
            yield f"Imported from commit {diff.imported_commit[:12]}"
        yield from (f"    {line}" for line in (diff.message or "").splitlines())
    else:
        yield [Span(f"{diff.old} -> {diff.new}", "yellow"), f"  {diff.personality or ''}"]
    yield ""
    yield from summary_lines(diff.changes)
    yield from change_lines(diff.changes, diff.titles, doubts_of(diff)) if diff.changes else ["No difference."]
    if diff.quotes:
        yield from ("", [Span("Said in chat", "bold")])
        for quote in diff.quotes:
            who = f"{quote.sender or 'unknown'}{f', {quote.time[:10]}' if quote.time else ''}: "
            yield from wrap(Span("  ", ""), [Span(who, "dim"), Span(" ".join(quote.text.split()), "")], room(), "    ")
    if findings := [finding for finding in diff.findings if finding.severity == "warning" or not diff.proposal]:
        yield from ("", *map(finding_line, findings))
    if scores := score_line(diff):
        yield ""
        yield from wrap(
            Span("", ""), (Span(piece, "") if isinstance(piece, str) else piece for piece in scores), room()
        )


def score_line(diff: "Diff") -> list[str | Span]:
    if not (diff.changes and diff.before and diff.after):
        return []
    rules = diff.rules
    aligned: list[str | Span] = ["alignment ", score(diff.before.alignment), " -> ", score(diff.after.alignment)]
    if not diff.after.has_purpose:
        aligned = [Span(f"alignment {diff.before.alignment:.2f} -> {diff.after.alignment:.2f} ({NO_PURPOSE})", "dim")]
    return [
        *aligned,
        *("   retention ", score(diff.before.retention), " -> ", score(diff.after.retention)),
        *([Span(f"   loses {rules.lost} of {rules.total} binding rules", "red")] if rules and rules.lost else []),
    ]


def show_result(result: "Result", dry_run: bool = False) -> int:
    """Print the outcome of a change, and return the exit status."""
    changes = [*summary_lines(result.changes), *change_lines(result.changes), ""] if result.changes else []
    emit(result, lambda: [*changes, *(_dry_run_lines if dry_run else outcome_lines)(result)])
    say(*map(finding_line, result.findings))
    warn(result.notes)
    if (version := result.version) and any(map(drops, result.findings)):
        undo = f"soulgit revert v{version.version} -p {version.personality}"
        warn([f"the runtime now loads no soul at all; reword the rule, or undo it with `{undo}`"], "warning")
    proposal = result.proposal
    if proposal and proposal.state == "blocked" and result.result != "committed":
        warn((f"proposal {proposal.id} is blocked: {problem}" for problem in proposal.problems), "error")
        warn([f"propose a corrected text, and drop this one with `soulgit reject {proposal.id}`"], "hint")
        return 1
    return 0


def show_reopened(proposals: "Sequence[Proposal]") -> None:
    emit({"proposals": proposals}, lambda: (f"Waiting again as proposal {proposal.id}." for proposal in proposals))


def _dry_run_lines(result: "Result") -> Iterator[Line]:
    yield "Dry run: nothing was committed." if result.changes else "Dry run: this would change no rule."


def outcome_lines(result: "Result") -> Iterator[Line]:
    version, proposal = result.version, result.proposal
    if version:
        rest = proposal if proposal and proposal.state != "approved" else None
        done = f"Approved {'part of ' * bool(rest)}{version.proposal} as" if version.proposal else "Committed"
        file = "" if version.path == "SOUL.md" else f"{version.path} "
        yield [
            f"{done} {version.personality} {file}",
            Span(f"v{version.version}", "yellow"),
            f" ({version.commit[:12]}).",
        ]
        if rest:
            state = "" if rest.state == "pending" else f"{rest.state} "
            yield [f"The rest is {state}proposal ", Span(rest.id, "yellow"), "."]
    elif proposal and result.result == "proposed" and proposal.state == "blocked":
        yield ["Kept as blocked proposal ", Span(proposal.id, "yellow"), "."]
    elif proposal and result.result == "proposed":
        yield [
            "Proposed ",
            Span(proposal.id, "yellow"),
            f" on {proposal.branch}. Review it with `soulgit diff {proposal.id}`.",
        ]
    elif proposal and proposal.state == "rejected":
        yield f"Already rejected as {proposal.id}" + (
            f": {proposal.rejection_reason}" if proposal.rejection_reason else "."
        )
    elif proposal and proposal.state != "approved":
        yield f"Already waiting as proposal {proposal.id}. Accept it with `soulgit approve {proposal.id}`."
    else:
        yield f"Proposal {proposal.id} is already approved." if proposal else "Unchanged: there is nothing to record."
