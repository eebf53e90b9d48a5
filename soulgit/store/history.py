"""Every soul's versions, worked out from the commit graph and kept in the cache."""

import json
import re
import sqlite3
from collections.abc import Callable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from soulgit.soul.scores import Genesis
from soulgit.store import layout
from soulgit.store.cache import Cache
from soulgit.store.git import Commit, Git
from soulgit.store.numbering import Blobs, Node, Numbering
from soulgit.store.trailers import parse_trailers

Progress = Callable[[str, int], None]
"""Told what a long walk is doing and how many steps it has taken."""

_SCHEMA = f"""
CREATE TABLE IF NOT EXISTS nodes (id INTEGER PRIMARY KEY, {", ".join(f'"{name}"' for name in Node._fields[1:])});
CREATE TABLE IF NOT EXISTS seen (personality, oid, node, PRIMARY KEY (personality, oid)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS line (personality, number, node, PRIMARY KEY (personality, number)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS tips (personality PRIMARY KEY, oid, node) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS facts (kind, key, value, PRIMARY KEY (kind, key)) WITHOUT ROWID
"""
_BATCH = 1000
_BEGINS = re.compile(r"Soul-(?:Renamed-From|Source: (?:genesis|system))")


class Outline(NamedTuple):
    number: int
    commit: str
    time: int
    alignment: float
    source: str
    reason: str
    personality: str
    origin: int
    rules_blob: str


class History:
    """`nodes` holds each version on any branch, `seen` the one in force at a commit, and `line` the approved ones."""

    def __init__(self, git: Git, cache: Path | None) -> None:
        self._git = git
        # Deepening a shallow clone renumbers it without changing any id.
        self._cache = Cache(None if git.is_shallow else cache, _SCHEMA)
        self.blobs = Blobs(git)
        self.progress: Progress | None = None

    def latest(self, personality: str, tip: str) -> Node | None:
        """The newest version on the approved branch, whose last commit is `tip`."""
        return self._cache.use(lambda db: self._follow(db, personality, tip))

    def at(self, personality: str, commit: str) -> Node | None:
        """The version in force at any commit."""

        def find(db: sqlite3.Connection) -> Node | None:
            known, node = _seen(db, personality, commit)
            if not known:
                db.execute("BEGIN IMMEDIATE")
                node = self._walk(db, personality, commit)
                db.commit()
            return node

        return self._cache.use(find)

    def versions(
        self,
        personality: str,
        tip: str,
        *,
        after: int = 0,
        before: int | None = None,
        source: str | None = None,
        section: str | None = None,
        limit: int | None = None,
    ) -> Iterator[Node]:
        """Approved versions, newest first, read in batches so that any number fits in memory."""
        query = """SELECT nodes.* FROM line JOIN nodes ON nodes.id = line.node
            WHERE line.personality = ?1 AND line.number > ?2 AND line.number < ?3 AND (?4 IS NULL OR source = ?4)
            AND (?5 IS NULL OR instr(char(10) || section_keys || char(10), char(10) || ?5 || char(10)))
            ORDER BY line.number DESC LIMIT ?6"""
        below, left = min(2**62 if before is None else before, 2**62), 2**62 if limit is None else limit

        def batch(db: sqlite3.Connection) -> list[Node]:
            newest = self._follow(db, personality, tip)
            end = min(below, newest.number + 1) if newest else 0
            values = (personality, min(after, 2**62), end, source, section, min(left, _BATCH))
            return [*map(Node._make, db.execute(query, values))]

        while left > 0:
            nodes = self._cache.use(batch)
            yield from nodes
            if len(nodes) < _BATCH:
                return
            below, left = nodes[-1].number, left - len(nodes)

    def outline(self, personality: str, tip: str, after: int, upto: int) -> list[Outline]:
        """What scoring needs of the approved versions in a range, oldest first. Whole rows take three times as long."""
        query = f"""SELECT {", ".join(f'nodes."{name}"' for name in Outline._fields)} FROM line JOIN nodes
            ON nodes.id = line.node WHERE line.personality = ? AND line.number > ? AND line.number <= ?
            ORDER BY line.number"""

        def find(db: sqlite3.Connection) -> list[Outline]:
            self._follow(db, personality, tip)
            return [*map(Outline._make, db.execute(query, (personality, after, upto)))]

        return self._cache.use(find)

    def version(self, personality: str, tip: str, number: int) -> Node | None:
        return next(self.versions(personality, tip, after=number - 1, before=number + 1), None)

    def approvals(self, personality: str, tip: str, after: int = 0) -> list[Node]:
        """The versions that may have landed a proposal, oldest first."""
        query = """SELECT nodes.* FROM line JOIN nodes ON nodes.id = line.node WHERE line.personality = ?
            AND line.number > ? AND (proposal IS NOT NULL OR is_proposal OR source = 'external') ORDER BY line.number"""

        def find(db: sqlite3.Connection) -> list[Node]:
            self._follow(db, personality, tip)
            return [*map(Node._make, db.execute(query, (personality, after)))]

        return self._cache.use(find)

    def previous(self, node: Node) -> Node | None:
        return self._related(node, "previous")

    def origin(self, node: Node | Outline) -> Node:
        """The version that `node` is measured against."""
        origin = self._related(node, "origin")
        assert origin is not None
        return origin

    def genesis(self, node: Node) -> Genesis:
        origin = self.origin(node)
        return self.blobs.genesis(origin.blob, origin.genesis_blob)

    def recall(self, kind: str, keys: list[str]) -> dict[str, Any]:
        """Those of the facts that are cached. A key must be made of object ids, so that it cannot go stale."""
        query = "SELECT key, value FROM facts WHERE kind = ? AND key IN (SELECT value FROM json_each(?))"
        return self._cache.use(lambda db: dict(db.execute(query, (kind, json.dumps(keys)))))

    def remember(self, kind: str, facts: dict[str, Any]) -> None:
        def store(db: sqlite3.Connection) -> None:
            db.execute("BEGIN IMMEDIATE")
            db.executemany("INSERT OR REPLACE INTO facts VALUES (?, ?, ?)", ((kind, *fact) for fact in facts.items()))
            db.commit()

        if facts:
            self._cache.use(store)

    def _related(self, node: Node | Outline, field: str) -> Node | None:
        def find(db: sqlite3.Connection) -> Node | None:
            # Ids belong to one build of the cache, which may have been deleted since `node` was read.
            fresh = self.at(node.personality, node.commit)
            related = getattr(fresh, field) if fresh else None
            return _node(db, related) if related else None

        return self._cache.use(find)

    def _follow(self, db: sqlite3.Connection, personality: str, tip: str) -> Node | None:
        row = db.execute("SELECT node FROM tips WHERE personality = ? AND oid = ?", (personality, tip)).fetchone()
        if row:
            return _node(db, row[0]) if row[0] else None
        db.execute("BEGIN IMMEDIATE")
        newest = self._walk(db, personality, tip)
        db.execute("INSERT OR REPLACE INTO tips VALUES (?, ?, ?)", (personality, tip, newest and newest.id))
        db.execute(
            """WITH RECURSIVE chain (id, previous, number) AS (
                SELECT id, previous, number FROM nodes WHERE id = ?2
                UNION ALL
                SELECT nodes.id, nodes.previous, nodes.number FROM chain JOIN nodes ON nodes.id = chain.previous
                WHERE chain.id IS NOT (SELECT node FROM line WHERE personality = ?1 AND number = chain.number)
            ) INSERT OR REPLACE INTO line SELECT ?1, number, id FROM chain""",
            (personality, newest and newest.id),
        )
        if newest:
            _trim_line(db, personality, newest)
        db.commit()
        return newest

    def _walk(self, db: sqlite3.Connection, personality: str, start: str) -> Node | None:
        """Go back to commits that are known, then forward again, parents before children."""
        next_id = db.execute("SELECT coalesce(max(id), 0) + 1 FROM nodes").fetchone()[0]
        node_by_id = lru_cache(maxsize=64)(lambda number: _node(db, number))
        numbering = Numbering(self._git, self.blobs, node_by_id)
        insert = f"INSERT INTO nodes VALUES ({', '.join('?' * len(Node._fields))})"
        done: dict[tuple[str, str], int | None] = {}
        stack: list[tuple[str, str, Commit | None]] = [(personality, start, None)]
        node, steps, is_first = None, 0, next_id == 1
        while stack:
            name, oid, commit = stack.pop()
            if (name, oid) in done:
                continue
            steps += 1
            if self.progress and steps % _BATCH == 0:
                self.progress(f"reading the history of {personality}", steps // 2)
            if commit is None:
                known, found = (False, None) if is_first else _seen(db, name, oid)
                if known:
                    done[name, oid] = found.id if found else None
                    continue
                commit = self._git.commit(oid)
                stack.append((name, oid, commit))
                stack += [(*parent, None) for parent in self._parents(name, commit)]
                continue
            ids = [done[parent] for parent in self._parents(name, commit)]
            parents = [None if id is None else node if node and node.id == id else node_by_id(id) for id in ids]
            node = numbering.step(name, commit, parents, next_id)
            done[name, oid] = node.id if node else None
            is_new = node is not None and node.id == next_id
            if node and is_new:
                db.execute(insert, node)
                next_id += 1
            # One in 16 of the other commits is enough to keep any later walk short.
            if is_new or oid[0] == "0":
                db.execute("INSERT OR REPLACE INTO seen VALUES (?, ?, ?)", (name, oid, done[name, oid]))
        newest = done[personality, start]
        return node_by_id(newest) if newest else None

    def _parents(self, personality: str, commit: Commit) -> list[tuple[str, str]]:
        """Where a soul's past continues: under its old id after a rename, and nowhere before its birth."""
        if len(commit.parents) == 1 and _BEGINS.search(commit.message):
            trailers = parse_trailers(commit.message)
            if personality in trailers.personality and not self._git.blob_id(
                commit.parents[0], layout.path_of(personality)
            ):
                if layout.is_id(trailers.renamed_from):
                    return [(trailers.renamed_from, commit.parents[0])]
                if trailers.source in ("genesis", "system") and personality != layout.MAIN:
                    return []
        return [(personality, parent) for parent in commit.parents]


def _node(db: sqlite3.Connection, node_id: int) -> Node:
    row = db.execute("SELECT * FROM nodes WHERE id = ?", (node_id,)).fetchone()
    if row is None:
        raise sqlite3.DatabaseError("the cache has lost a version")
    return Node._make(row)


def _seen(db: sqlite3.Connection, personality: str, commit: str) -> tuple[bool, Node | None]:
    row = db.execute(
        "SELECT node FROM seen WHERE personality = ?1 AND oid = ?2 UNION ALL "
        "SELECT node FROM tips WHERE personality = ?1 AND oid = ?2",
        (personality, commit),
    ).fetchone()
    return row is not None, _node(db, row[0]) if row and row[0] else None


def _trim_line(db: sqlite3.Connection, personality: str, newest: Node) -> None:
    """Drop what a rewritten history, or an earlier soul with this id, left above and below the line."""
    db.execute("DELETE FROM line WHERE personality = ? AND number > ?", (personality, newest.number))
    db.execute("DELETE FROM line WHERE personality = ? AND number < ?", (personality, newest.first))
