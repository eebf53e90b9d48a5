import csv
import sys
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import groupby
from typing import TYPE_CHECKING, Annotated

import typer

from soulgit.cli.arguments import open_workspace
from soulgit.cli.causes import source_word
from soulgit.cli.chart import chart
from soulgit.cli.terminal import Line, Span, emit, options, table, warn
from soulgit.cli.views import SCORES_EXPLAINED, change_lines, score, score_line, tally
from soulgit.cli.wrapping import clipped, room

if TYPE_CHECKING:
    from soulgit.results import Score
    from soulgit.workspace.history.scores import Drift
    from soulgit.workspace.review.diff import Diff

_MOST_ROWS = 30
_MOST_CHANGES = 12
_Row = tuple[str | Span, ...]


def run(
    since: Annotated[str | None, typer.Option(metavar="REV", help="Start at this version.")] = None,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print every version as CSV.")] = False,
    fail_under: Annotated[
        float | None, typer.Option(metavar="X", min=0, max=1, help="Exit with 1 if either score is now under X.")
    ] = None,
) -> int:
    """Chart how far a soul has moved from its starting point, and name the versions that moved it most."""
    ws = open_workspace()
    drift = cache(lambda: ws.drift(since))  # CSV needs the comparison only for the hint
    if as_csv and not options.json:
        history = ws.alignment_history(since)
        writer = csv.writer(sys.stdout, lineterminator="\n")
        writer.writerow(("version", "commit", "time", "alignment", "retention"))
        writer.writerows((s.version, s.commit, s.time, f"{s.alignment:.4f}", f"{s.retention:.4f}") for s in history)
    else:
        history = drift().history
        emit(drift(), lambda: _lines(drift()), page=True)
    now = history[-1]
    scores = {"alignment": now.alignment, "retention": now.retention}
    low = [f"{name} is {value:.4f}, under {fail_under}" for name, value in scores.items() if value < (fail_under or 0)]
    warn(low, "error")
    warn([f"see what changed with `soulgit diff --since {drift().comparison.old}`"] if low else [], "hint")
    return 1 if low else 0


def _lines(drift: "Drift") -> Iterator[Line]:
    today = drift.comparison.after
    yield from (*chart(drift.history, not today or today.has_purpose), [Span(SCORES_EXPLAINED, "dim")], "")
    yield from _table(list(_rows(drift.history)))
    if starts := [f"v{entry.version}" for entry in drift.history if entry.new_genesis]:
        yield f"The starting point was set anew in {', '.join(starts)}, so the scores on each side do not compare."
    if drift.costliest:
        yield from ("", [Span("Cost the most", "bold")])
        yield from _table(
            [
                (
                    _name(c.version),
                    c.time[:10],
                    _loss(c.alignment_lost),
                    _loss(c.retention_lost),
                    source_word(c.source),
                    c.reason,
                )
                for c in drift.costliest
            ]
        )
    if drift.comparison.old != drift.comparison.new:
        yield from ("", *_comparison(drift.comparison))


def _table(rows: list[_Row]) -> Iterator[Line]:
    header = [Span(name, "dim") for name in ("version", "date", "alignment", "retention", "source", "reason")]
    columns = room()
    left = columns and max(columns - 48 - max(7, *(len(_text(row[0])) for row in rows)), 12)
    return table([header, *((*row[:-1], _clipped(row[-1], left)) for row in rows)])


def _rows(history: "list[Score]") -> Iterator[_Row]:
    """Every version; or else each change of score and the run after it; or else equal spans."""
    if len(history) <= _MOST_ROWS:
        return (_row([entry]) for entry in history)
    runs = [[*run] for _, run in groupby(history, lambda entry: (round(entry.alignment, 2), round(entry.retention, 2)))]
    spans = [span for run in runs for span in (run[:1], run[1:]) if span]
    if len(spans) > _MOST_ROWS:
        step = -(-len(history) // (_MOST_ROWS - 10))
        spans = [history[start : min(start + step, len(history) - 1)] for start in range(0, len(history) - 1, step)]
        spans.append(history[-1:])
    return map(_row, spans)


def _row(span: "Sequence[Score]") -> _Row:
    first, last = span[0], span[-1]
    if first is last:
        scores = score(first.alignment), score(first.retention)
        return _name(first.version), first.time[:10], *scores, source_word(first.source), first.reason
    values = [entry.alignment for entry in span], [entry.retention for entry in span]
    steady = all(f"{min(column):.2f}" == f"{max(column):.2f}" for column in values)
    note = f"{len(span):,} versions, {'all the same' if steady else 'at their lowest'}"
    name = Span(f"v{first.version}-{last.version}", "dim")
    return name, Span(first.time[:10], "dim"), *(score(min(column)) for column in values), "", Span(note, "dim")


def _comparison(diff: "Diff") -> Iterator[Line]:
    from soulgit.workspace.review.diff import gravity

    summary = tally(diff.changes) if diff.changes else "no rule differs"
    yield [Span(f"Today ({diff.new}) against {diff.old}", "bold"), f": {summary}"]
    shown = sorted(sorted(range(len(diff.changes)), key=lambda n: gravity(diff.changes[n]))[:_MOST_CHANGES])
    yield from ("", *change_lines((diff.changes[n] for n in shown), diff.titles)) if shown else ()
    if more := len(diff.changes) - len(shown):
        yield from ("", f"See {more:,} more with `soulgit diff --since {diff.old}`.")
    yield from ("", scores) if (scores := score_line(diff)) else ()


def _name(version: int) -> Span:
    return Span(f"v{version}", "yellow")


def _loss(lost: float) -> Span:
    return Span(f"{-lost:+.{2 if abs(lost) >= 0.005 else 3}f}" if lost else "", "red" if lost > 0 else "green")


def _text(cell: str | Span) -> str:
    return cell if isinstance(cell, str) else cell.text


def _clipped(cell: str | Span, columns: int | None) -> str | Span:
    return clipped(cell, columns) if isinstance(cell, str) else cell
