"""What `setup` returns."""

from dataclasses import dataclass, field
from typing import Literal

Kind = Literal["adopt", "plugin", "files", "baseline", "owners", "allow", "service", "message", "undo"]
State = Literal["planned", "done", "unchanged", "left", "failed"]


@dataclass(frozen=True)
class SetupStep:
    kind: Kind
    personality: str
    """Empty if it concerns the whole workspace."""
    state: State
    """`left`: it cannot be done here, or not yet, and `next` says how."""
    what: str
    details: list[str] = field(default_factory=list)
    """For a plugin: every file that is written, and every change to a config."""


@dataclass(frozen=True)
class SuggestedOwner:
    id: str
    source: str
    assumed: bool
    """It is taken when no owner is named."""


@dataclass(frozen=True)
class Setup:
    workspace: str
    dry_run: bool
    steps: list[SetupStep] = field(default_factory=list)
    owners: list[str] = field(default_factory=list)
    suggested_owners: list[SuggestedOwner] = field(default_factory=list)
    """Those in the runtimes' configs who are not owners yet."""
    can_reflect: bool = False
    """An agent's own model can be asked, and the service does not reflect yet."""
    unreached: list[str] = field(default_factory=list)
    """The personalities whose messages have nowhere to go."""
    next: list[str] = field(default_factory=list)
    """What is left for the creator to do."""
    notes: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    """Why a step failed. That never stops the others."""
