"""Reading what an agent did, and counting it."""

from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from soulgit import runtimes
from soulgit.errors import SoulgitError
from soulgit.machine.folders import StrPath
from soulgit.soul.credentials import mask
from soulgit.soul.evidence import Evidence
from soulgit.soul.stamps import rfc3339
from soulgit.workspace.core.context import Context


@dataclass(frozen=True)
class Payment:
    type: str
    cents: int
    direction: str
    time: str | None
    description: str


@dataclass(frozen=True)
class Activity:
    """What the evidence holds. `runtime` is None if there was none to read."""

    runtime: str | None = None
    tools: dict[str, int] = field(default_factory=dict)
    failures: dict[str, int] = field(default_factory=dict)
    contacts: list[str] = field(default_factory=list)
    transactions: list[Payment] = field(default_factory=list)


def activity(ctx: Context, path: StrPath | None = None) -> Activity:
    return activity_in(read_evidence(ctx, path))


def read_evidence(ctx: Context, path: StrPath | None) -> Evidence:
    """From `path`, or else from the linked runtime, with the chats that it has erased since they were seen."""
    if path is not None:
        return runtimes.read_evidence(Path(path))
    link = ctx.machine.link(ctx.personality)
    if link is None or link.runtime == "file":
        cause = f"{ctx.personality} is not linked to a runtime"
        raise SoulgitError("no_evidence", cause, "name its records with `--evidence PATH`")
    return runtimes.read_evidence(link.home, link.runtime, kept=ctx.machine.kept_evidence(ctx.personality))


def activity_in(evidence: Evidence | None) -> Activity:
    from soulgit.reflection.lines import summary

    if evidence is None:
        return Activity()
    counted = summary(evidence)
    payments = [
        Payment(mask(entry.type), entry.cents, entry.direction, written_time(entry.time), mask(entry.description))
        for entry in evidence.transactions[-5:]
    ]
    return Activity(evidence.runtime, counted.tools, counted.failures, list(counted.contacts), payments)


def written_time(time: datetime | None) -> str | None:
    return rfc3339(time) if time else None
