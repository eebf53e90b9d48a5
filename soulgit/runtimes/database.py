"""Reading a SQLite database that its runtime may be writing."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from soulgit.errors import SoulgitError


class Database:
    def __init__(self, path: Path, connection: sqlite3.Connection) -> None:
        self.path = path
        self.query = connection.execute
        self.tables = {name for (name,) in self.query("SELECT name FROM sqlite_master WHERE type = 'table'")}

    def columns(self, table: str) -> set[str]:
        return {name for (name,) in self.query("SELECT name FROM pragma_table_info(?)", (table,))}

    def select(self, table: str, *required: str, **optional: str) -> str:
        """A column list for a query. Schemas change often, so an optional column falls back to the SQL given for it."""
        present = self.columns(table)
        if missing := [name for name in required if name not in present]:
            lacks = f"column {table}.{missing[0]}" if present else f"table {table}"
            raise SoulgitError(
                "unknown_schema",
                f"{self.path} has an unknown schema: there is no {lacks}",
                "upgrade soulgit, or export the activity as JSON Lines (docs/evidence.md)",
            )
        chosen = [f"{table}.{name}" if name in present else optional[name] for name in (*required, *optional)]
        return ", ".join(chosen)


def is_database(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(16) == b"SQLite format 3\0"


@contextmanager
def open_database(path: Path, timeout: float = 5, give_up: Callable[[], bool] | None = None) -> Iterator[Database]:
    """One consistent, read-only view. `immutable=1` or a copy would miss the rows still in the write-ahead log."""
    try:
        uri = f"{path.absolute().as_uri()}?mode=ro"
        with closing(sqlite3.connect(uri, uri=True, timeout=timeout, isolation_level=None)) as connection:
            connection.text_factory = lambda data: data.decode(errors="replace")
            connection.set_progress_handler(give_up, 1000)
            _load_schema(connection)
            connection.execute("BEGIN")
            yield Database(path, connection)
    except sqlite3.Error as error:
        raise SoulgitError(
            "unreadable_evidence",
            f"cannot read the database {path}: {error}",
            "check that it is whole and readable; SQLite must also be able to create its -shm file beside it",
        ) from None


def _load_schema(connection: sqlite3.Connection) -> None:
    try:
        connection.execute("SELECT count(*) FROM sqlite_master").fetchall()
    except sqlite3.DatabaseError as error:
        if not str(error).startswith("malformed database schema"):
            raise
        # On a read-only connection this only makes SQLite pass over definitions that a newer SQLite wrote. It is not
        # set from the start because it also hides that a file was cut short.
        connection.execute("PRAGMA writable_schema = ON")


def tables_in(path: Path) -> set[str]:
    """The tables of a database; none if there is no readable database at `path`."""
    try:
        with open_database(path) as database:
            return database.tables
    except SoulgitError:
        return set()
