"""Several machines, through any git remote."""

from dataclasses import dataclass, field
from typing import Literal, Self

from soulgit.judge.change import Change
from soulgit.machine.folders import StrPath
from soulgit.results import Proposal
from soulgit.workspace.core.context import Base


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


class Remotes(Base):
    """Git uses the user's own credentials. It may ask for them only if `interactive`."""

    @classmethod
    def clone(cls, url: StrPath, path: StrPath | None = None, *, interactive: bool = False) -> Self:
        """Copy a workspace with its proposals and rejections. Links and settings belong to a machine, and stay."""
        from soulgit.workspace.remotes.clone import clone

        return cls.open(clone(str(url), path, interactive))

    def push(self, url: StrPath | None = None, *, interactive: bool = False) -> PushResult:
        """Send the approved branch, proposals and decisions. `url`, or a remote's name, is remembered."""
        from soulgit.workspace.remotes.push import push

        return push(self, None if url is None else str(url), interactive)

    def pull(self, *, confirm: str | None = None, interactive: bool = False) -> PullResult:
        """Verify and take in what the remote has, and update the live files. A held pull changes nothing."""
        from soulgit.workspace.remotes.pull import pull

        return pull(self, confirm, interactive)
