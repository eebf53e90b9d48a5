"""What waits for one channel: a file for each item, numbered by the time that it came."""

import time
from contextlib import suppress
from pathlib import Path

from soulgit.errors import SoulgitError
from soulgit.store.files import read_file, replace_file, writing_to


class Spool:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.failure_file = folder / "failed"
        self.unsaved: list[str] = []
        """Items that could not be written, as on a full disk. A courier is handed them directly."""

    def files(self) -> list[Path]:
        return sorted(file for file in self.folder.glob("*.json") if file.stem.isdigit())

    def count(self) -> int:
        return len(self.files()) + len(self.unsaved)

    def save(self) -> None:
        with suppress(SoulgitError, OSError):
            while self.unsaved:
                self._make_folder()
                # The clock may be set back, and the order must hold all the same.
                last = [int(file.stem) for file in self.files()[-1:]]
                number = max([time.time_ns() - 1, *last]) + 1
                replace_file(self.folder / f"{number:020}.json", self.unsaved[0].encode(), mode=0o600)
                del self.unsaved[0]

    def failure(self, since: float = 0) -> str | None:
        """Why the last try failed."""
        with suppress(OSError):
            if self.failure_file.stat().st_mtime < since:
                return None
        return (read_file(self.failure_file) or b"").decode(errors="replace") or None

    def note_failure(self, reason: str | None) -> None:
        with suppress(OSError):
            if reason:
                self.failure_file.write_text(f"{reason} at {time.strftime('%Y-%m-%dT%H:%M:%SZ', time.gmtime())}")
            else:
                self.failure_file.unlink(missing_ok=True)

    def clear(self) -> None:
        with writing_to(self.folder):
            for file in (*self.files(), self.failure_file):
                file.unlink(missing_ok=True)

    def _make_folder(self) -> None:
        """Never the workspace's own folders: if those are gone, so is the workspace."""
        if self.folder.parent.name == "outbox":
            self.folder.parent.mkdir(mode=0o700, exist_ok=True)
        self.folder.mkdir(mode=0o700, exist_ok=True)
