"""What the API returns. Each field is a key of the JSON that every front end prints."""

import math
from dataclasses import dataclass, field, fields, is_dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, Literal

from soulgit.errors import SoulgitError
from soulgit.judge.change import Change
from soulgit.judge.verdict import Flag
from soulgit.policy.cause import Cause
from soulgit.soul.credentials import mask
from soulgit.soul.finding import Finding
from soulgit.soul.stamps import rfc3339


class Made:
    """What a version, a proposal and a blamed rule can tell of who made them."""

    source: str
    cause: Cause | None
    author: str | None

    @property
    def is_captured(self) -> bool:
        """Whether it was found in a live file. Its reason is then soulgit's own, and nobody's claim."""
        return self.cause is not None and (self.source == "external" or getattr(self, "approval", None) == "policy")

    @property
    def written_by(self) -> str | None:
        """The git author, where that is who wrote the text and not only who ran soulgit."""
        is_approver = self.author == getattr(self, "approved_by", None)
        if self.cause or is_approver or self.source not in ("human", "external", "genesis"):
            return None
        return self.author


@dataclass(frozen=True)
class Version(Made):
    personality: str
    version: int
    commit: str
    time: str
    source: str
    reason: str
    sections: list[str]
    alignment: float
    approved_by: str | None
    proposal: str | None
    """The id of the proposal that it approved."""
    path: str = "SOUL.md"
    """The file that `version` counts. Of several that one commit changed, the one with the gravest change."""
    paths: list[str] = field(default_factory=list)
    cause: Cause | None = None
    summary: list[str] = field(default_factory=list)
    """What it changed, gravest first, in at most five lines."""
    author: str | None = None
    """As git has it."""
    approval: str | None = None
    """`partial` or `edited`, or `policy` for an edit that was kept without asking."""
    has_purpose: bool = True
    """False if the soul states none today. `alignment` is then only word overlap."""


@dataclass(frozen=True)
class Proposal(Made):
    id: str
    branch: str | None
    """None while it is blocked on a ref that no merge finds."""
    personality: str
    state: Literal["pending", "blocked", "approved", "rejected"]
    source: str
    reason: str
    sections: list[str]
    time: str
    evidence: str | None = None
    problems: list[str] = field(default_factory=list)
    """Why it is blocked."""
    conflicts: list[str] = field(default_factory=list)
    """The soul's sections, and the other files, in which it cannot be merged."""
    decided_by: str | None = None
    rejection_reason: str | None = None
    path: str = "SOUL.md"
    """Of several files, the one with the gravest change."""
    paths: list[str] = field(default_factory=list)
    cause: Cause | None = None
    summary: list[str] = field(default_factory=list)
    """What it changes, gravest first, in at most five lines. The first is its title."""
    author: str | None = None
    flag: Flag | None = None
    gravity: float = 0.0
    """Both of its gravest change."""
    repeats: list[str] = field(default_factory=list)
    """The ids of the proposals in which some of its changes were rejected."""
    rejected_by: str | None = None
    """Also set for an approved one that was rejected on another machine."""


@dataclass(frozen=True)
class Result:
    """The outcome of anything that tries to change a soul."""

    result: Literal["committed", "proposed", "duplicate", "unchanged"]
    version: Version | None = None
    proposal: Proposal | None = None
    changes: list[Change] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    """Warnings that the change brought in."""
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Score:
    version: int
    commit: str
    time: str
    alignment: float
    retention: float
    source: str
    reason: str
    new_genesis: bool = False
    """This version set a new genesis, so the scores start afresh."""


@dataclass(frozen=True)
class Event:
    """Something that the creator should hear of. The notify command receives each as JSON."""

    event: Literal[
        "proposal", "restore", "quarantine", "kept", "approved", "unguarded", "setting", "account", "reminder", "test"
    ]
    personality: str
    """Empty for an `unguarded` that concerns the whole workspace."""
    time: str
    message: str
    file: str | None = None
    proposal: Proposal | None = None
    count: int | None = None
    """For a restore: how often this same text has now been replaced."""
    live_since: str | None = None
    """For a restore: the earliest that the unapproved text can have been live."""
    lines: list[str] = field(default_factory=list)
    """The message in its parts, where it has several."""
    path: str | None = None
    """The guarded file's name."""
    cause: Cause | None = None
    summary: list[str] = field(default_factory=list)
    version: Version | None = None
    """For `kept` and `approved`."""
    advice: list[str] = field(default_factory=list)
    """What else the creator should do. Messages carry it as it is, so whatever others wrote in it must be defused."""


def explained(error: Exception) -> str:
    """Any failure on one line, with its next step if it has one, and with no credential."""
    if isinstance(error, SoulgitError):
        return mask(f"{error.message}; {error.hint}")
    return mask(f"{type(error).__name__}: {error}")


def duration(seconds: float, at_least: bool = False) -> str:
    """In words. With `at_least` it is rounded up, so that it never says less than the truth."""
    units = ((86400, "day"), (3600, "hour"), (60, "minute"))
    size, unit = next(((size, unit) for size, unit in units if seconds >= 2 * size), (1, "second"))
    count = max(math.ceil(seconds / size) if at_least else round(seconds / size), 1)
    return f"{count} {unit}" if count == 1 else f"{count} {unit}s"


def to_json(value: object) -> Any:
    """A result, a refusal or any nest of them, as plain JSON data."""
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, SoulgitError):
        return {"error": {"code": value.code, "message": value.message, "hint": value.hint}}
    if is_dataclass(value):
        return {field.name: to_json(getattr(value, field.name)) for field in fields(value)}
    if isinstance(value, dict):
        return {key: to_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [to_json(item) for item in value]
    if isinstance(value, datetime):
        return rfc3339(value)
    if isinstance(value, Path):
        return str(value)
    raise TypeError(f"{type(value).__name__} has no JSON form")
