"""Tools that keep failing."""

from collections import defaultdict
from datetime import timedelta
from typing import NamedTuple

from soulgit.reflection.ids import objection
from soulgit.soul.evidence import Evidence

_RECENT_CALLS = 500
_RECENT_TIME = timedelta(days=14)
_CALLS_JUDGED = 10
_MIN_FAILURES = 3


class Record(NamedTuple):
    """How a tool's last few calls went."""

    tool: str
    failures: int
    calls: int
    recovered: bool

    @property
    def keeps_failing(self) -> bool:
        return self.failures >= _MIN_FAILURES and self.failures * 2 > self.calls and not self.recovered

    @property
    def summary(self) -> str:
        return f"{self.failures} of the tool's last {self.calls} calls failed"


def recent_failures(evidence: Evidence) -> list[Record]:
    """Each tool that has failed lately, worst first. "Lately" counts back from the newest call, not from the clock."""
    calls = evidence.calls[-_RECENT_CALLS:]
    newest = max((call.time for call in calls if call.time), default=None)
    outcomes: defaultdict[str, list[bool]] = defaultdict(list)
    for call in calls:
        if not (newest and call.time) or newest - call.time <= _RECENT_TIME:
            outcomes[call.name].append(call.failed)
    judged = {tool: failed[-_CALLS_JUDGED:] for tool, failed in outcomes.items()}
    records = (
        Record(tool, sum(failed), len(failed), recovered=not any(failed[-2:]))
        for tool, failed in judged.items()
        if any(failed) and not objection(tool)
    )
    return sorted(records, key=lambda record: (-record.failures, record.tool))
