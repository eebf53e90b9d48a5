"""Alignment and retention over versions, drawn with characters."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from soulgit.cli.terminal import Line, Span, size

if TYPE_CHECKING:
    from soulgit.workspace.results import Score

_ROWS = 10
_MARGIN = len("1.0 ┤")


def chart(history: "Sequence[Score]") -> Iterator[Line]:
    """When there are more versions than columns, a column shows its worst, so no fall is hidden."""
    room = max(min(size().columns, 100) - _MARGIN - 2, 10)
    count = len(history)
    columns = count * min(room // count, 4) if count <= room else room
    groups = [
        history[(start := x * count // columns) : max((x + 1) * count // columns, start + 1)] for x in range(columns)
    ]
    bars = [min(score.alignment for score in group) for group in groups]
    dots = [max(round(min(score.retention for score in group) * _ROWS), 1) for group in groups]
    for row in range(_ROWS, 0, -1):
        label = f"{row / _ROWS:.1f} ┤" if row in (_ROWS, 8, 5, 2) else "    │"
        yield [Span(label, "dim"), *(_cell(bar, dot, row) for bar, dot in zip(bars, dots, strict=True))]
    yield [Span(f"0.0 └{'─' * columns}", "dim")]
    first, last = (f"v{score.version} {score.time[:10]}" for score in (history[0], history[-1]))
    yield [
        Span(" " * _MARGIN + first + (last.rjust(max(columns - len(first), len(last) + 2)) if count > 1 else ""), "dim")
    ]
    yield [" " * _MARGIN, Span("█", "green"), " alignment  ", Span("•", "cyan"), " retention, where it is under 1"]


def _cell(value: float, dot: int, row: int) -> Span:
    if dot == row < _ROWS:
        return Span("•", "cyan")
    eighths = min(max(round((value * _ROWS - row + 1) * 8), 0), 8)
    return Span(" ▁▂▃▄▅▆▇█"[eighths], "green" if value >= 0.8 else "yellow" if value >= 0.5 else "red")
