"""Alignment and retention over versions, drawn with characters."""

from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from typing import TYPE_CHECKING, NamedTuple

from soulgit.cli.terminal import Line, Span, size
from soulgit.cli.views import score
from soulgit.soul.scores import band

if TYPE_CHECKING:
    from soulgit.results import Score

_STEPS = 10
_MARGIN = len("1.0 ┤")
_WIDEST_VERSION = 12
_COLOURS = {"high": "green", "moderate": "yellow"}


class _Pen(NamedTuple):
    """The characters of one line. A fall and a rise each have the corner that it leaves by, then the one it ends in."""

    level: str
    upright: str
    fall: str
    rise: str


_HEAVY = _Pen("━", "┃", "┓┗", "┛┏")
_LIGHT = _Pen("╌", "╎", "╮╰", "╯╭")


def chart(history: "Sequence[Score]", has_purpose: bool = True) -> Iterator[Line]:
    """When there are more versions than columns, a column shows its worst, so no fall is hidden."""
    room = max(min(size().columns, 90) - _MARGIN - 2, 10)
    count = len(history)
    columns = min(count * _WIDEST_VERSION, room)
    starts = [x * count // columns for x in range(columns + 1)]
    groups = [history[starts[x] : max(starts[x + 1], starts[x] + 1)] for x in range(columns)]
    aligned = _trace([min(entry.alignment for entry in group) for group in groups], _HEAVY)
    retained = _trace([min(entry.retention for entry in group) for group in groups], _LIGHT)
    now = history[-1]
    standing: list[str | Span] = [score(now.alignment), f" ({band(now.alignment)})   "]
    if not has_purpose:
        standing = [f"{now.alignment:.2f} (no purpose stated)   "]
    yield [
        *(" " * _MARGIN, Span("━━", "green"), " alignment ", *standing),
        *(Span("╌╌", "cyan"), " retention ", score(now.retention), "   ", Span("══", "green"), " both"),
    ]
    for row in range(_STEPS, -1, -1):
        cells = (_cell(aligned.get((x, row)), retained.get((x, row)), row) for x in range(columns))
        label = f"{row / _STEPS:.1f} ┤" if row in (_STEPS, 8, 5, 2, 0) else "    │"
        yield [Span(label, "dim"), *(Span(cell.text * len([*run]), cell.style) for cell, run in groupby(cells))]
    yield from _axis([group[0] for group in groups], now)


def _trace(values: list[float], pen: _Pen) -> dict[tuple[int, int], str]:
    """The cells of one line, by column and row."""
    rows = [round(value * _STEPS) for value in values]
    cells = {}
    for x, (last, row) in enumerate(pairwise([rows[0], *rows])):
        if row == last:
            cells[x, row] = pen.level
            continue
        cells.update({(x, between): pen.upright for between in range(min(last, row), max(last, row))})
        corners = pen.fall if row < last else pen.rise
        cells[x, last], cells[x, row] = corners[0], corners[1]
    return cells


def _cell(aligned: str | None, retained: str | None, row: int) -> Span:
    if not aligned:
        return Span(retained, "cyan") if retained else Span(" ", "")
    together = (aligned, retained) == (_HEAVY.level, _LIGHT.level)
    return Span("═" if together else aligned, _COLOURS.get(band(row / _STEPS), "red"))


def _axis(columns: "list[Score]", last: "Score") -> Iterator[Line]:
    """Ticks where versions start, as far apart as their labels need, and the dates of both ends."""
    rule = labels = ""
    widest = len(f"v{last.version}")
    for x, entry in enumerate(columns):
        is_tick = x == 0 or (entry is not columns[x - 1] and len(labels) + widest < x <= len(columns) - widest)
        rule += "┬" if is_tick else "─"
        labels = f"{labels:<{x}}v{entry.version}" if is_tick else labels
    first, today = columns[0].time[:10], last.time[:10]
    dates = first if first == today else first + today.rjust(max(len(columns) - len(first), len(today) + 2))
    yield from ([Span(line, "dim")] for line in (f"    └{rule}", " " * _MARGIN + labels, " " * _MARGIN + dates))
