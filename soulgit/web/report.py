"""The history as one HTML file that can be passed on: no script, nothing to fetch, no chat and no local path."""

from dataclasses import dataclass
from datetime import UTC, datetime

from soulgit.soul.stamps import rfc3339
from soulgit.web.chart import chart_of
from soulgit.web.render import content_policy, render
from soulgit.web.timeline import Entry, entries, is_routine, titles_of
from soulgit.workspace.api import Workspace


@dataclass(frozen=True)
class Coverage:
    personality: str
    versions: int
    left_out: int
    """Versions that only the chart shows."""


@dataclass(frozen=True)
class Report:
    html: str
    personalities: list[Coverage]


def build_report(ws: Workspace, latest: int) -> Report:
    """Lists the `latest` decisions of each agent, its first version, and each version with a point on the chart."""
    names = {personality.id: personality.name for personality in ws.personalities()}
    chapters = [_chapter(ws.using(id), names[id], latest) for id in ws.covered()]
    made = rfc3339(datetime.now(UTC))
    html = render("report.html", chapters=[values for values, _ in chapters], made=made, policy=content_policy())
    return Report(html, [coverage for _, coverage in chapters])


def _chapter(ws: Workspace, name: str, latest: int) -> tuple[dict[str, object], Coverage]:
    id, versions, drift, soul = ws.personality, ws.log(), ws.drift(), ws.soul()
    chart, first = chart_of(drift.history), versions[-1].version
    decided = [version.version for version in versions if not is_routine(version)]
    oldest = decided[latest - 1] if len(decided) > latest else first
    notable = {point.score.version for point in chart.points} | {cost.version for cost in drift.costliest}
    recent = [version for version in versions if version.version >= oldest]
    earlier = [version for version in versions[len(recent) :] if version.version in notable]
    timeline: list[Entry] = [*entries(ws, recent, first), *entries(ws, earlier, first, fold=False)]
    anchors = {version.version: entry.versions[0].version for entry in timeline for version in entry.versions}
    coverage = Coverage(id, len(versions), len(versions) - len(anchors))
    rules = ws.blame()
    values = {
        "id": id,
        "name": name,
        "coverage": coverage,
        "oldest": oldest,
        "drift": drift,
        "chart": chart,
        "entries": timeline,
        "link": lambda number: f"#{id}.v{anchors[number]}" if number in anchors else None,
        "soul": soul,
        "rules": rules,
        "titles": titles_of(soul, (rule.section for rule in rules)),
        "waiting": len(ws.proposals()),
    }
    return values, coverage
