"""A SQLite file that only saves time. Whatever is wrong with it, it is thrown away and built again."""

import sqlite3
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from soulgit.release import VERSION

T = TypeVar("T")


class Cache:
    def __init__(self, path: Path | None, schema: str) -> None:
        """With no path, or none that can be written, it lives in memory."""
        self._path = path
        self._schema = schema
        # Scores may change between releases, so a release's cache is its own.
        self._edition = zlib.crc32(f"{VERSION}{schema}".encode()) >> 1
        self._db: sqlite3.Connection | None = None
        self._depth = 0

    def use(self, work: Callable[[sqlite3.Connection], T]) -> T:
        """Run `work`, which must be safe to run again: first on the file, then on a new file, then in memory."""
        if self._depth and self._db:
            return work(self._db)
        damaged = False
        while True:
            self._depth = 1
            try:
                self._db = self._db or self._connect()
                return work(self._db)
            except (sqlite3.DatabaseError, OSError) as error:
                if self._path is None:
                    raise
                self.close()
                if damaged or getattr(error, "sqlite_errorcode", 0) == sqlite3.SQLITE_BUSY:
                    self._path = None
                else:
                    damaged = True
                    for suffix in ("", "-wal", "-shm"):
                        with suppress(OSError):
                            Path(f"{self._path}{suffix}").unlink()
            finally:
                self._depth = 0
                if self._db and self._db.in_transaction:
                    self._db.rollback()

    def close(self) -> None:
        if self._db:
            self._db.close()
        self._db = None

    def __del__(self) -> None:
        self.close()

    def _connect(self) -> sqlite3.Connection:
        if self._path:
            self._path.parent.mkdir(parents=True, exist_ok=True)
        db = self._db = sqlite3.connect(
            self._path or ":memory:", timeout=60, isolation_level=None, check_same_thread=False
        )
        db.execute("PRAGMA synchronous = OFF")
        db.execute("PRAGMA wal_autocheckpoint = 128")  # the default log of 4 MB would be as large as the cache
        edition = db.execute("PRAGMA user_version").fetchone()[0]
        if edition == 0:
            db.execute("PRAGMA journal_mode = WAL")
            db.executescript(f"BEGIN IMMEDIATE; {self._schema}; PRAGMA user_version = {self._edition}; COMMIT")
        elif edition != self._edition:
            raise sqlite3.DatabaseError("the cache is another release's")
        return db
