"""The geometry of the chart. Positions are percentages, so that the drawing fits any width without a script."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from heapq import nlargest
from itertools import pairwise

from soulgit.results import Score

MAX_POINTS = 48
_COLUMNS = 400
_TICKS = 5
_STEEPEST = 3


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
    restarts: list[tuple[float, Score]]
    """Where the creator set a new genesis."""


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
        [(x(index), score) for index, score in enumerate(scores) if score.new_genesis],
    )


def height(score: float) -> float:
    return round(100 * (1 - score), 1)


def _fell(scores: Sequence[Score], index: int) -> list[str]:
    before, after = scores[max(index - 1, 0)], scores[index]
    if after.new_genesis:
        return []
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
    """The landmarks, and of each stretch that has none the steepest fall, else rise, else a decision."""
    if len(scores) <= MAX_POINTS:
        return list(range(len(scores)))

    def weight(index: int, middle: int) -> tuple[float, float, bool, int]:
        before, after = scores[index - 1], scores[index]
        losses = before.alignment - after.alignment, before.retention - after.retention, 0
        return max(losses), -min(losses), after.source != "reflection", -abs(index - middle)

    def pick(stretch: range) -> int:
        middle = stretch[len(stretch) // 2]
        return max(stretch, key=lambda index: weight(index, middle))

    marked = _landmarks(scores)
    inner = [range(part.start + 1, part.stop + 1) for part in _stretches(len(scores) - 2, MAX_POINTS - 2)]
    return sorted(marked | {pick(stretch) for stretch in inner if not any(index in stretch for index in marked)})


def _landmarks(scores: Sequence[Score]) -> set[int]:
    """The two ends, the latest new genesis, and each score's steepest falls: of all, and of those since then."""
    start = max((index for index, score in enumerate(scores) if score.new_genesis), default=0)
    marked = {0, start, len(scores) - 1}
    for name in ("alignment", "retention"):
        values = [getattr(score, name) for score in scores]
        falls = {index: before - after for index, (before, after) in enumerate(pairwise(values), 1) if after < before}
        for since in {0, start}:
            marked.update(nlargest(_STEEPEST, (index for index in falls if index > since), falls.__getitem__))
    return marked
