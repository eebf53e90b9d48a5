"""What an agent has yet to be told: that an edit of its files was undone, or that its creator decided on one."""

import json
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal

from soulgit.errors import SoulgitError
from soulgit.results import Event
from soulgit.store.files import read_file, replace_file

_MOST = 50
_LONGEST_SECONDS = 7 * 86400

Kind = Literal["restored", "approved", "rejected", "undone"]


@dataclass
class AgentNotice:
    personality: str
    kind: Kind
    paths: Sequence[str]
    proposal: str | None = None
    """For `restored`, only one that still waits."""
    was_told: bool = False
    """To some conversation, but not yet to the one that made the edit."""


class Notices:
    """They are kept only once a plugin has run. One that cannot be written is lost, and stops nothing."""

    def __init__(self, local: Path) -> None:
        self._folder = local / "plugins"

    def add(self, personality: str, kind: Kind, paths: Sequence[str], proposal: str | None = None) -> None:
        if not self._folder.is_dir():
            return
        self.save(self._folder / f"notice-{time.time_ns():020}.json", AgentNotice(personality, kind, paths, proposal))
        for file in self._files()[:-_MOST]:
            self.remove(file)

    def add_event(self, event: Event) -> None:
        proposal = event.proposal
        if event.event == "approved" and event.version:
            self.add(event.personality, "approved", event.version.paths, event.version.proposal)
        elif event.event == "restore" and proposal and proposal.state in ("pending", "blocked"):
            self.add(event.personality, "restored", proposal.paths, proposal.id)
        elif event.event == "restore" and event.path:
            self.add(event.personality, "restored", [event.path])

    def waiting(self) -> dict[Path, AgentNotice]:
        """Oldest first."""
        found = {}
        for file in self._files():
            with suppress(SoulgitError, ValueError, TypeError):
                if time.time() - int(file.stem.removeprefix("notice-")) / 1e9 < _LONGEST_SECONDS:
                    found[file] = AgentNotice(**json.loads(read_file(file) or b""))
        return found

    def save(self, file: Path, notice: AgentNotice) -> None:
        with suppress(SoulgitError):
            replace_file(file, json.dumps(asdict(notice)).encode())

    def remove(self, file: Path) -> None:
        with suppress(OSError):
            file.unlink()

    def _files(self) -> list[Path]:
        return sorted(self._folder.glob("notice-*.json"))
