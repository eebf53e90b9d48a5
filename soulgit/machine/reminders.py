"""When to remind the creator of each grave proposal."""

from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path

from soulgit.errors import SoulgitError
from soulgit.machine.json_file import JsonFile

_WAIT = timedelta(days=1)


class Reminders:
    """A reminder is a courtesy, so a file that cannot be read or written stops nothing."""

    def __init__(self, file: Path) -> None:
        self._file = JsonFile(file)

    def add(self, proposal: str, now: datetime) -> None:
        with suppress(SoulgitError), self._file.edit() as times:
            times[proposal] = (now + _WAIT).timestamp()

    def times(self) -> dict[str, float]:
        """By proposal, in seconds since 1970."""
        with suppress(SoulgitError):
            return self._file.read()
        return {}

    def keep_only(self, proposals: set[str]) -> None:
        with self._file.edit() as times:
            for proposal in times.keys() - proposals:
                del times[proposal]
