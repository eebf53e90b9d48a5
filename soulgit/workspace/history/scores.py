"""Alignment and retention over a soul's life."""

from collections.abc import Callable
from dataclasses import dataclass
from heapq import nlargest
from itertools import pairwise

from soulgit.judge.summary import summary
from soulgit.results import Score
from soulgit.soul.stamps import reflection_lines
from soulgit.workspace.core.approved import Approved, approved, timestamp
from soulgit.workspace.core.context import Context
from soulgit.workspace.core.retention import baseline, retentions
from soulgit.workspace.core.revisions import Revision, resolve
from soulgit.workspace.review.diff import Diff, between

_COSTLIEST = 3
_BATCH = 2000


@dataclass(frozen=True)
class Cost:
    """What one version took from each score. A gain is negative."""

    version: int
    commit: str
    time: str
    source: str
    reason: str
    alignment_lost: float
    retention_lost: float


@dataclass(frozen=True)
class Drift:
    personality: str
    history: list[Score]
    costliest: list[Cost]
    """The three worst for each score within the comparison, the worst first."""
    comparison: Diff
    """From the genesis's version, or from `since`, to today, as one change without reflection lines."""


def alignment_history(ctx: Context, since: str | None = None) -> list[Score]:
    head = approved(ctx.store, ctx.personality)
    return _scores(ctx, head, resolve(ctx, head, since).node.number if since else head.node.first)


def drift(ctx: Context, since: str | None = None) -> Drift:
    head = approved(ctx.store, ctx.personality)
    origin = baseline(ctx.store, head.node)
    start = Revision(f"v{origin.number}", origin, ctx.store.history.blobs.soul(origin.blob))
    first = resolve(ctx, head, since) if since else start
    history = _scores(ctx, head, first.node.number if since else head.node.first)
    falls = [
        (before.alignment - after.alignment, before.retention - after.retention, after)
        for before, after in pairwise(history)
        if after.version > first.node.number
        and not after.new_genesis
        and (after.alignment < before.alignment or after.retention < before.retention)
    ]
    costs: tuple[Callable[[tuple[float, float, Score]], float], ...] = (lambda f: f[0], lambda f: f[1])
    worst = {f[2].version: f for cost in costs for f in nlargest(_COSTLIEST, falls, cost) if cost(f) > 0}
    costliest = [
        Cost(score.version, score.commit, score.time, score.source, score.reason, aligned, retained)
        for aligned, retained, score in sorted(worst.values(), key=lambda f: (-max(f[:2]), f[2].version))
    ]
    today = Revision(f"v{head.node.number}", head.node, head.soul)
    comparison = between(ctx, head, first, today)
    lines = {*reflection_lines(first.soul), *reflection_lines(head.soul)}
    comparison.changes[:] = [c for c in comparison.changes if (c.after or c.before) not in lines]
    comparison.summary[:] = summary(comparison.changes)
    return Drift(head.personality, history, costliest, comparison)


def _scores(ctx: Context, head: Approved, first: int) -> list[Score]:
    history, last = ctx.store.history, head.node.number
    scores: list[Score] = []
    for after in range(first - 1, last, _BATCH):
        if scores and history.progress:
            history.progress(f"scoring {head.personality}", len(scores))
        rows = history.outline(head.personality, head.commit, after, min(after + _BATCH, last))
        starts = {history.origin(row).number for row in {row.origin: row for row in rows}.values()} - {head.node.first}
        scores += [
            Score(
                row.number,
                row.commit,
                timestamp(row.time),
                row.alignment,
                kept,
                row.source,
                row.reason,
                row.number in starts,
            )
            for row, kept in zip(rows, retentions(ctx.store, rows), strict=True)
        ]
    return scores
