"""The versions of the guarded files beside each soul, worked out from the commit graph and kept in the cache.

One walk serves all files. It puts the commits in a line, parents first, and leaves out the drafts of merged proposals.
A file's versions are the commits on that line that change it, so a merge of two machines keeps those of both.
"""

import sqlite3
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple, TypeVar

from soulgit.store import layout
from soulgit.store.cache import Cache
from soulgit.store.contents import config_at, entries_at, guarded
from soulgit.store.git import Commit, Entry, Git
from soulgit.store.merges import merges_proposal
from soulgit.store.trailers import parse_trailers

T = TypeVar("T")

_SCHEMA = """
CREATE TABLE IF NOT EXISTS commits (place INTEGER PRIMARY KEY, oid UNIQUE, is_first_parent);
CREATE TABLE IF NOT EXISTS owners (personality, place, owner, PRIMARY KEY (personality, place)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS versions (
    owner, name, number, place, path, blob, mode, old_blob, old_mode, PRIMARY KEY (owner, name, number)
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS versions_by_place ON versions (place)
"""
_SELECT = """SELECT name, number, oid, place, path, blob, mode, old_blob, old_mode
    FROM versions JOIN commits USING (place) WHERE owner = ?"""
_BATCH = 2000


class FileVersion(NamedTuple):
    name: str
    number: int
    commit: str
    place: int
    """The commit's position on the line."""
    path: str
    """In the repository at the time."""
    entry: Entry | None
    """None if it deleted the file."""
    previous: Entry | None


class FileHistory:
    def __init__(self, git: Git, cache: Path | None) -> None:
        self._git = git
        self._cache = Cache(None if git.is_shallow else cache, _SCHEMA)

    def versions(self, personality: str, tip: str, name: str | None = None) -> Iterator[FileVersion]:
        """Of one file or of all, newest first."""
        below, after = 2**62, ""
        while True:
            condition = " AND (place < ? OR place = ? AND name > ?)" + " AND name = ?" * bool(name)
            values = (below, below, after, *filter(None, [name]))
            batch = self._select(personality, tip, f"{condition} ORDER BY place DESC, name LIMIT {_BATCH}", values)
            yield from batch
            if len(batch) < _BATCH:
                return
            below, after = batch[-1].place, batch[-1].name

    def version(self, personality: str, tip: str, name: str, number: int | None = None) -> FileVersion | None:
        """By default, the newest."""
        condition = " AND name = ? AND coalesce(?, number) = number ORDER BY number DESC LIMIT 1"
        return next(iter(self._select(personality, tip, condition, (name, number))), None)

    def made_by(self, personality: str, tip: str, commit: str) -> list[FileVersion]:
        return self._select(personality, tip, " AND oid = ? ORDER BY name", (commit,))

    def place(self, tip: str, commit: str) -> int:
        """Where a commit stands on the line; 0 for one from before any policy."""
        query = "SELECT coalesce((SELECT place FROM commits WHERE oid = ?), 0)"
        return int(self._use(tip, lambda db: db.execute(query, (commit,)).fetchone()[0]))

    def _select(self, personality: str, tip: str, condition: str, values: tuple[object, ...]) -> list[FileVersion]:
        def find(db: sqlite3.Connection) -> list[FileVersion]:
            rows = db.execute(_SELECT + condition, (_owner(db, personality), *values))
            return [FileVersion._make((*row[:5], _entry(*row[5:7]), _entry(*row[7:]))) for row in rows]

        return self._use(tip, find)

    def _use(self, tip: str, work: Callable[[sqlite3.Connection], T]) -> T:
        def at_tip(db: sqlite3.Connection) -> T:
            db.execute("BEGIN")
            if db.execute("SELECT oid FROM commits ORDER BY place DESC LIMIT 1").fetchone() != (tip,):
                db.rollback()
                db.execute("BEGIN IMMEDIATE")
                self._follow(db, tip)
            found = work(db)
            db.commit()
            return found

        return self._cache.use(at_tip)

    def _follow(self, db: sqlite3.Connection, tip: str) -> None:
        """Keep the line up to the newest first parent that the old tip shares with this one, and add the rest."""
        first_parents: list[str] = []
        oid: str | None = tip
        kept = 0
        while oid and self._has_policy(oid):
            if row := db.execute("SELECT place FROM commits WHERE oid = ? AND is_first_parent", (oid,)).fetchone():
                kept = row[0]
                break
            first_parents.append(oid)
            oid = next(iter(self._git.commit(oid).parents), None)
        for table in ("commits", "owners", "versions"):
            db.execute(f"DELETE FROM {table} WHERE place > ?", (kept,))
        spine = set(first_parents)
        for commit in self._new_commits(db, tip):
            place = db.execute("INSERT INTO commits VALUES (NULL, ?, ?)", (commit.id, commit.id in spine)).lastrowid
            self._add(db, commit, place or 0)

    def _new_commits(self, db: sqlite3.Connection, tip: str) -> Iterator[Commit]:
        stack: list[tuple[str, Commit | None]] = [(tip, None)]
        while stack:
            oid, commit = stack.pop()
            if db.execute("SELECT 1 FROM commits WHERE oid = ?", (oid,)).fetchone():
                continue
            if commit:
                yield commit
                continue
            commit = self._git.commit(oid)
            parents = commit.parents
            if len(parents) > 1 and merges_proposal(self._git, commit, parse_trailers(commit.message)):
                parents = parents[:1]
            stack += [(oid, commit), *((parent, None) for parent in reversed(parents) if self._has_policy(parent))]

    def _has_policy(self, commit: str) -> bool:
        """The format never goes back, so the walk can end at format 1. A spoilt policy has no format."""
        return self._git.blob_id(commit, layout.CONFIG) is not None and config_at(self._git, commit).format != 1

    def _add(self, db: sqlite3.Connection, commit: Commit, place: int) -> None:
        git, config = self._git, config_at(self._git, commit.id)
        first = next(iter(commit.parents), None)
        paths = {path for parent in commit.parents or [None] for path in git.changed_paths(parent, commit.id)}
        if layout.CONFIG in paths:
            # A new pattern may cover files that git already had.
            for name, policy in config.policies.items():
                paths.update(layout.path_of(name, file) for file in entries_at(git, commit.id, name, policy))
        trailers = parse_trailers(commit.message)
        if layout.is_id(trailers.renamed_from) and trailers.personality:
            old, new = trailers.renamed_from, trailers.personality[0]
            rows = [(new, place, _owner(db, old)), (old, place, f"{old}@{place}")]
            db.executemany("INSERT OR REPLACE INTO owners VALUES (?, ?, ?)", rows)
        for path in sorted(paths):
            file = guarded(config, path)
            if file is None:
                continue
            owner, entry = _owner(db, file.personality), git.entry(commit.id, path)
            query = "SELECT number, blob, mode FROM versions WHERE owner = ? AND name = ? ORDER BY number DESC LIMIT 1"
            number, *newest = db.execute(query, (owner, file.name)).fetchone() or (0, None, None)
            if entry == _entry(*newest):
                continue
            previous = git.entry(first, path) if first and number else None
            values = (*(entry or (None, None)), *(previous or (None, None)))
            db.execute(
                "INSERT INTO versions VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
                (owner, file.name, number + 1, place, path, *values),
            )


def _owner(db: sqlite3.Connection, personality: str) -> str:
    """What a personality's files are listed under: the id that it had first."""
    query = "SELECT owner FROM owners WHERE personality = ? ORDER BY place DESC LIMIT 1"
    row = db.execute(query, (personality,)).fetchone()
    return str(row[0]) if row else personality


def _entry(blob: str | None, mode: int | None) -> Entry | None:
    return Entry(blob, mode or 0) if blob else None
