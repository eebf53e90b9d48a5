"""One look at a runtime's records. It is bounded in time and size, so its cost does not grow with the store."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from soulgit.errors import SoulgitError
from soulgit.policy.explanation import AFTERMATH
from soulgit.policy.turns import Place, Turn
from soulgit.runtimes.database import Database, open_database
from soulgit.runtimes.lines import open_lines
from soulgit.runtimes.recent import utc
from soulgit.runtimes.runtime import Agent, Record, is_file
from soulgit.runtimes.turns_process import Process

SECONDS = 0.7
"""Leaves time to work out the cause within a second."""
MOST_RECORDS = 600
"""Of one conversation."""
_MOST_CHARACTERS = 4_000_000
_MOST_CONVERSATIONS = 25
_MOST_ROWS = 5_000
# Rows are not strictly in order of time, so the search for recent ones goes on past this many old ones.
_OLD_ROWS = 200
_LOCK_WAIT = 0.3
_RUNTIME_FOLDERS = (".hermes", ".nanobot", ".openclaw", ".automaton", ".claude")

_Item = TypeVar("_Item")


@dataclass(frozen=True)
class Conversation:
    """`chat` is a name that someone else chose."""

    session: str
    channel: str
    sender: str | None
    chat: str
    group: bool


class Reading:
    def __init__(self, agent: Agent, since: datetime | None = None, seen: dict[str, Any] | None = None) -> None:
        self.agent = agent
        self.notes: list[str] = []
        self.newer: str | None = None
        """Says so, if a store is newer than soulgit knows."""
        self.seen: dict[str, Any] = {}
        if seen is not None:
            self.seen = seen
        self._since = since or datetime.now(UTC)
        self._horizon = self._since - AFTERMATH
        self._began = time.monotonic()

    def place(self, cwd: object) -> Place:
        """The agent may be another user's, so its `~` is the folder that holds its runtime's."""
        home = self.agent.home
        owners = (folder.parent for folder in (home, *home.parents) if folder.name.startswith(_RUNTIME_FOLDERS))
        user_home = next(owners, None) or Path.home()
        return Place(self.agent.runtime, str(home), str(cwd or user_home), str(user_home))

    def _is_late(self) -> bool:
        return time.monotonic() > self._began + SECONDS

    def has_waited(self) -> bool:
        """Whether it has lasted as long as it takes to give up on a lock."""
        return time.monotonic() > self._began + _LOCK_WAIT

    def check_time(self) -> None:
        if self._is_late():
            raise unreadable(f"reading the records in {self.agent.home} took too long")

    @contextmanager
    def database(self, path: Path) -> Iterator[Database]:
        if not is_file(path):
            raise unreadable(f"there is no database at {path}")
        with open_database(path, timeout=_LOCK_WAIT, give_up=self._is_late) as database:
            yield database

    def note_version(self, path: Path, found: object, known: int) -> None:
        """A newer store may give the same columns another meaning, and trust must not rest on a guess."""
        if isinstance(found, int) and found > known:
            self.newer = f"{path} has version {found} and soulgit knows up to {known}; upgrade soulgit"

    def recent_sessions(self, rows: Iterable[tuple[str, object]]) -> list[str]:
        """From the session and the time of each row, newest first."""
        sessions: dict[str, datetime] = {}
        old = 0
        for session, stamp in islice(rows, _MOST_ROWS):
            old += 1
            stamped = utc(stamp) or self._horizon
            if stamped >= self._horizon:
                sessions[session] = max(stamped, sessions.get(session, stamped))
                old = 0
            if old > _OLD_ROWS:
                break
        return self._newest(sessions)

    def recent_files(self, files: Iterable[Path]) -> list[Path]:
        """Newest first. It is an error if there are none at all, however old."""
        times = {}
        for file in files:
            self.check_time()
            try:
                if file.is_file():
                    times[file] = datetime.fromtimestamp(file.stat().st_mtime, UTC)
            except FileNotFoundError:
                continue
        if not times:
            raise unreadable(f"there are no conversations in {self.agent.home}")
        return self._newest({file: changed for file, changed in times.items() if changed >= self._horizon})

    def _newest(self, times: dict[_Item, datetime]) -> list[_Item]:
        ordered = sorted(times, key=times.__getitem__, reverse=True)
        if any(times[left_out] >= self._since for left_out in ordered[_MOST_CONVERSATIONS:]):
            self.notes.append(f"only the latest {_MOST_CONVERSATIONS} conversations were read for the cause of an edit")
        return ordered[:_MOST_CONVERSATIONS]

    def last(self, newest_first: Iterable[_Item]) -> list[_Item]:
        """The end of a conversation, oldest first."""
        records, size = [], 0
        for record in islice(newest_first, MOST_RECORDS):
            self.check_time()
            records.append(record)
            size += len(str(record))
            if size > _MOST_CHARACTERS:
                break
        return records[::-1]

    def transcript(self, file: Path) -> tuple[Record, list[Record]]:
        """The first record of a JSON Lines file, and its last ones."""
        with open_lines(file) as lines:
            first, records = next(lines.head(), {}), self.last(lines.newest_first())
            # A line that cannot be read may be the page that was fetched. The last may just be unfinished.
            if lines.has_damage:
                raise unreadable(f"{file} has a damaged line")
        return first, records


def unreadable(cause: str) -> SoulgitError:
    return SoulgitError("unreadable_records", cause, "edits are treated as having an unknown cause meanwhile")


@dataclass(frozen=True)
class Reader:
    turns: Callable[[Reading], list[Turn]] = lambda reading: []
    runs: Callable[[Process, Agent], bool] = lambda process, agent: False
    """Whether a process of the runtime's program is this agent's own."""
    holding: Callable[[Reading, Callable[[str], bool]], list[Conversation]] = lambda reading, holds: []
    """The open conversations whose stored prompt passes a test."""
    approval_note: Callable[[Agent, Path], str | None] = lambda agent, file: None
    passing: Callable[[Agent], list[Path]] = lambda agent: []
    """The folders in which it overwrites or erases records, and those in which such a folder may appear."""
