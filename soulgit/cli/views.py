"""Changes, proposals and results as lines for a person."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, datetime
from itertools import groupby
from typing import TYPE_CHECKING

from soulgit.cli.terminal import Line, Span, emit, has_colour, say, warn
from soulgit.soul.schema import section_title

if TYPE_CHECKING:
    from soulgit.soul.change import Change
    from soulgit.soul.finding import Finding
    from soulgit.workspace.diffing import Diff
    from soulgit.workspace.results import Proposal, Result, Version


def ago(time: str) -> str:
    from soulgit.workspace.live import duration

    seconds = (datetime.now(UTC) - datetime.fromisoformat(time)).total_seconds()
    return f"{duration(seconds)} ago" if seconds >= 5 else "just now" if seconds > -60 else time


def titles(sections: Iterable[str], most: int = 3) -> str:
    names = [section_title(key) for key in sections]
    return ", ".join(names[:most]) + (f" +{len(names) - most}" if len(names) > most else "")


def score(value: float) -> Span:
    return Span(f"{value:.2f}", "" if value >= 0.8 else "yellow" if value >= 0.5 else "red")


def change_lines(changes: "Iterable[Change]", headings: Mapping[str, str] | None = None) -> Iterator[Line]:
    for key, group in groupby(changes, key=lambda change: change.section):
        yield [Span((headings or {}).get(key) or section_title(key), "bold")]
        for change in group:
            yield from one_change(change)


def one_change(change: "Change") -> Iterator[Line]:
    if change.flag:
        mark, style = ("!", "red bold") if change.flag == "weakens" else ("?", "yellow")
        yield [Span(f"  {mark} {change.flag}: {change.why}" if change.why else f"  {mark} {change.flag}", style)]
    elif change.why:
        yield [Span(f"  {change.why}", "dim")]
    indent = "    " if change.flag or change.why else "  "
    before, after = change.before, change.after
    if before is not None and before == after:
        yield f"{indent}= {before}"
        return
    words = None
    if before is not None and after is not None and has_colour():
        from soulgit.soul.words import word_diff

        words = word_diff(before, after)
    for sign, text, own, colour in (("-", before, "removed", "red"), ("+", after, "added", "green")):
        if text is not None:
            runs = [(mark, run) for mark, run in words or [("same", text)] if mark in ("same", own)]
            yield [
                Span(f"{indent}{sign} ", colour),
                *(Span(run, f"{colour} reverse" if mark == own else colour) for mark, run in runs),
            ]


def finding_line(finding: "Finding") -> Line:
    place = f"{finding.path}:{finding.line}" if finding.line else finding.path
    severity = Span(finding.severity, "red bold" if finding.severity == "error" else "yellow")
    return [f"{place}: ", severity, f": {finding.message} ", Span(f"[{finding.rule}]", "dim")]


def proposal_heading(proposal: "Proposal") -> Iterator[Line]:
    state = "" if proposal.state == "pending" else f"  {proposal.state}"
    facts = f"  {proposal.personality}  {proposal.source}  {ago(proposal.time)}"
    yield [Span(proposal.id, "yellow"), facts, Span(state, "bold")]
    yield f"Stated reason: {proposal.reason}"
    if proposal.evidence:
        yield f"Evidence: {proposal.evidence}"
    if proposal.rejection_reason:
        yield f"Rejected because: {proposal.rejection_reason}"
    for problem in proposal.problems:
        yield [Span("Blocked: ", "red bold"), problem]
    if proposal.conflicts:
        yield [Span("Conflicts: ", "red bold"), f"{titles(proposal.conflicts, 10)} changed since; `-` is today's text"]


def version_heading(version: "Version") -> Iterator[Line]:
    approver = f"  approved by {version.approved_by}" if version.approved_by else ""
    yield [
        Span(f"v{version.version}", "yellow"),
        f"  {version.personality}  {version.source}  {ago(version.time)}{approver}",
    ]
    yield f"Stated reason: {version.reason}"


def diff_lines(diff: "Diff") -> Iterator[Line]:
    if diff.proposal:
        yield from proposal_heading(diff.proposal)
    elif diff.version:
        yield from version_heading(diff.version)
    else:
        yield [Span(f"{diff.old} -> {diff.new}", "yellow"), f"  {diff.personality or ''}"]
    yield ""
    yield from change_lines(diff.changes, diff.titles) if diff.changes else ["No difference."]
    if diff.quotes:
        yield from ("", [Span("Said in chat", "bold")])
        for quote in diff.quotes:
            yield [
                Span(f"  {quote.sender or 'unknown'}{f', {quote.time[:10]}' if quote.time else ''}: ", "dim"),
                quote.text,
            ]
    if findings := [finding for finding in diff.findings if finding.severity == "warning" or not diff.proposal]:
        yield from ("", *map(finding_line, findings))
    if diff.changes and diff.before and diff.after:
        yield ""
        yield [
            *("alignment ", score(diff.before.alignment), " -> ", score(diff.after.alignment)),
            *("   retention ", score(diff.before.retention), " -> ", score(diff.after.retention)),
        ]


def show_result(result: "Result") -> int:
    """Print the outcome of a change, and return the exit status."""
    emit(result, lambda: _result_lines(result))
    say(*map(finding_line, result.findings))
    warn(result.notes)
    proposal = result.proposal
    if proposal and proposal.state == "blocked" and result.result != "committed":
        warn((f"proposal {proposal.id} is blocked: {problem}" for problem in proposal.problems), "error")
        warn([f"propose a corrected text, and drop this one with `soulgit reject {proposal.id}`"], "hint")
        return 1
    return 0


def _result_lines(result: "Result") -> Iterator[Line]:
    yield from change_lines(result.changes)
    if result.changes:
        yield ""
    version, proposal = result.version, result.proposal
    if version:
        done = f"Approved {version.proposal} as" if version.proposal else "Committed"
        yield [f"{done} {version.personality} ", Span(f"v{version.version}", "yellow"), f" ({version.commit[:12]})."]
        if proposal and proposal.state == "pending":
            yield ["The rest is now proposal ", Span(proposal.id, "yellow"), "."]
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
