"""One pass of the guard: how it is to go about it, and what it has found so far."""

from dataclasses import dataclass, field
from datetime import datetime

from soulgit.errors import SoulgitError
from soulgit.machine.health import Trouble
from soulgit.results import Event, Proposal, Version, explained


@dataclass(frozen=True)
class SyncResult:
    proposals: list[Proposal] = field(default_factory=list)
    """Those that this run opened."""
    restored: list[str] = field(default_factory=list)
    updated: list[str] = field(default_factory=list)
    """Personalities with a file that was only behind the approved branch."""
    events: list[Event] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    """Why a file is not guarded. One file's problem never stops the others."""
    recorded: list[Version] = field(default_factory=list)
    """The edits that the policy kept."""
    to_send: int = 0
    """How many notifications and reminders a later sync may have to send."""


@dataclass
class Sync:
    by_watcher: bool = False
    unchanged_until: datetime | None = None
    """A watcher knows that no file had changed by then."""
    work_tree: bool = True
    """False while git is at work there."""
    after_merge: bool = False
    """It runs in the hook that git calls before it has tidied up."""
    result: SyncResult = field(default_factory=SyncResult)
    troubles: list[Trouble] = field(default_factory=list)
    is_waiting: bool = False
    """A writer still has a file open, so a watcher should look again soon."""
    look_again_in: float | None = None
    """In how many seconds to ask again about a turn that is still running."""

    def fail(self, personality: str, error: Exception, unguards: bool = True) -> None:
        code = error.code if isinstance(error, SoulgitError) else "bug"
        trouble = Trouble(personality, code, explained(error))
        add_once(self.result.problems, str(trouble))
        if unguards:
            self.troubles.append(trouble)


def add_once(items: list[str], item: str) -> None:
    if item not in items:
        items.append(item)
