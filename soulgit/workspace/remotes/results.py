"""What `pull` and `push` return."""

from dataclasses import dataclass, field
from typing import Literal

from soulgit.judge.change import Change
from soulgit.results import Proposal


@dataclass(frozen=True)
class Held:
    """An incoming change that no trusted signature covers."""

    path: str
    changes: list[Change]
    renamed_from: str | None = None
    """The personality's id on this machine, whose text `changes` then start from."""


@dataclass(frozen=True)
class PullResult:
    result: Literal["current", "pulled", "merged", "held"]
    remote: str
    updated: list[str] = field(default_factory=list)
    """The personalities whose soul changed."""
    proposals: list[Proposal] = field(default_factory=list)
    """Those that arrived and wait for a decision."""
    decided: list[str] = field(default_factory=list)
    """The ids of those that left the inbox."""
    held: list[Held] = field(default_factory=list)
    confirm: str | None = None
    """Pass it back to accept exactly the changes in `held`."""
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class PushResult:
    result: Literal["current", "pushed"]
    remote: str
    url: str
    """Without any user name or password."""
    sent: list[str]
    removed: list[str]
    """The refs of decided proposals."""
    notes: list[str]
