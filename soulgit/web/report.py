"""The history as one HTML file that can be passed on: no script, nothing to fetch, no chat and no local path."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime

from soulgit.soul.stamps import rfc3339
from soulgit.store.layout import SOUL
from soulgit.web.agent import names_of
from soulgit.web.chart import chart_of
from soulgit.web.render import anchor, content_policy, render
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


def build_report(ws: Workspace, latest: int, with_records: bool = False) -> Report:
    """Lists the `latest` decisions of each agent, its first version, and each version with a point on the chart."""
    names = names_of(ws)
    chapters = [_chapter(ws.using(id), names[id], latest, with_records) for id in ws.covered()]
    made = rfc3339(datetime.now(UTC))
    html = render("report.html", chapters=[values for values, _ in chapters], made=made, policy=content_policy())
    return Report(html, [coverage for _, coverage in chapters])


def _chapter(ws: Workspace, name: str, latest: int, with_records: bool) -> tuple[dict[str, object], Coverage]:
    id, drift, soul, [status] = ws.personality, ws.drift(), ws.soul(), ws.status().personalities
    public = {file.path for file in status.files if with_records or file.tier == "review"}
    commits = {score.commit for score in drift.history}
    everything = ws.log(all_files=True)
    versions = [one for one in everything if with_records or one.commit in commits or public.issuperset(one.paths)]
    decided = [at for at, version in enumerate(versions) if not is_routine(version)]
    end = decided[latest - 1] + 1 if len(decided) > latest else len(versions)
    chart = chart_of(drift.history)
    notable = {point.score.commit for point in chart.points} | {cost.commit for cost in drift.costliest}
    earlier = [version for version in versions[end:] if version.commit in notable]
    timeline: list[Entry] = [*entries(ws, versions[:end]), *entries(ws, earlier, fold=False)]
    numbers = {score.commit: score.version for score in drift.history}
    if not with_records:
        timeline = [_soul_alone(ws, entry, numbers, public) for entry in timeline]
    listed = {version.commit: anchor(entry.versions[0]) for entry in timeline for version in entry.versions}
    anchors = {number: f"#{listed[commit]}" for commit, number in numbers.items() if commit in listed}
    coverage = Coverage(id, len(numbers), len(numbers) - len(anchors))
    rules = ws.blame()
    values = {
        "id": id,
        "name": name,
        "coverage": coverage,
        "records": len(everything) - len(versions),
        "drift": drift,
        "made_in": ws.made_in(drift.comparison),
        "chart": chart,
        "entries": timeline,
        "link": lambda number, path: anchors.get(number) if path == SOUL else None,
        "soul": soul,
        "rules": rules,
        "lost": ws.blame(deleted=True),
        "titles": titles_of(soul, (rule.section for rule in rules)),
        "waiting": status.pending,
    }
    return values, coverage


def _soul_alone(ws: Workspace, entry: Entry, numbers: dict[str, int], public: set[str]) -> Entry:
    """Of a commit that changed the soul and something personal too, only the soul's part is told."""
    version = entry.versions[0]
    diff = entry.diff
    paths = {*version.paths, *(change.path for change in (diff.changes if diff else ()))}
    if entry.routine or public.issuperset(paths):
        return entry
    if version.commit not in numbers:
        return Entry([replace(version, summary=[])], None)
    diff = ws.diff(f"v{numbers[version.commit]}")
    return Entry([diff.version or version], diff)
