"""The geometry of the chart. Positions are percentages, so that the drawing fits any width without a script."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise

from soulgit.results import Score

MAX_POINTS = 48
_COLUMNS = 400
_TICKS = 5


@dataclass(frozen=True)
class Point:
    score: Score
    x: float
    left: float
    width: float
    """Of the strip that answers to the pointer."""
    fell: list[str]
    """The scores that this version lowered."""


@dataclass(frozen=True)
class Chart:
    alignment: str
    retention: str
    """SVG paths in a box of 100 by 100."""
    points: list[Point]
    ticks: list[tuple[float, Score]]
    versions: int


def chart_of(scores: Sequence[Score]) -> Chart:
    """Versions stand evenly apart: by the clock, a burst of them would hide each other."""
    last = len(scores) - 1

    def x(index: int) -> float:
        return round(100 * index / last, 2) if last else 50

    def path(value: Callable[[Score], float]) -> str:
        values = [value(score) for score in scores]
        steps = "".join(f"H{x(index)}V{height(values[index])}" for index in _outline(values))
        return f"M0 {height(values[0])}{steps}H100"

    shown = _notable(scores)
    edges = [0, *((x(a) + x(b)) / 2 for a, b in pairwise(shown)), 100]
    points = [
        Point(scores[index], x(index), round(left, 2), round(right - left, 2), _fell(scores, index))
        for index, (left, right) in zip(shown, pairwise(edges), strict=True)
    ]
    ticks = sorted({round(last * step / (_TICKS - 1)) for step in range(_TICKS)})
    return Chart(
        path(lambda score: score.alignment),
        path(lambda score: score.retention),
        points,
        [(x(index), scores[index]) for index in ticks],
        len(scores),
    )


def height(score: float) -> float:
    return round(100 * (1 - score), 1)


def _fell(scores: Sequence[Score], index: int) -> list[str]:
    before, after = scores[max(index - 1, 0)], scores[index]
    return [name for name in ("alignment", "retention") if getattr(after, name) < getattr(before, name)]


def _stretches(count: int, most: int) -> list[range]:
    parts = min(count, most)
    return [range(count * part // parts, count * (part + 1) // parts) for part in range(parts)]


def _outline(values: list[float]) -> list[int]:
    """Each column keeps its lowest, highest and last value, so that a fall of one version still shows."""
    kept = {
        index
        for column in _stretches(len(values), _COLUMNS)
        for index in (min(column, key=values.__getitem__), max(column, key=values.__getitem__), column[-1])
    }
    return [index for before, index in pairwise(sorted({0, *kept})) if values[index] != values[before]]


def _notable(scores: Sequence[Score]) -> list[int]:
    """The two ends, and of each stretch between them the steepest fall, else rise, else a decision."""
    if len(scores) <= MAX_POINTS:
        return list(range(len(scores)))

    def weight(index: int, middle: int) -> tuple[float, float, bool, int]:
        before, after = scores[index - 1], scores[index]
        losses = before.alignment - after.alignment, before.retention - after.retention, 0
        return max(losses), -min(losses), after.source != "reflection", -abs(index - middle)

    def pick(stretch: range) -> int:
        middle = stretch[len(stretch) // 2]
        return max(stretch, key=lambda index: weight(index, middle))

    inner = _stretches(len(scores) - 2, MAX_POINTS - 2)
    return [0, *(pick(range(part.start + 1, part.stop + 1)) for part in inner), len(scores) - 1]
