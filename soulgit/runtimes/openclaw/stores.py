"""Where an OpenClaw agent's transcripts are: its database, the archives of old sessions, or earlier JSON Lines."""

import io
import json
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from soulgit.runtimes.config import read_config
from soulgit.runtimes.database import Database, is_database, open_database
from soulgit.runtimes.lines import MAX_LINE_BYTES, Lines, records, transcripts
from soulgit.runtimes.openclaw import config as configs
from soulgit.runtimes.openclaw.homes import DATABASE
from soulgit.runtimes.recent import Recent, json_in
from soulgit.runtimes.runtime import Record, dig, is_file

_MAX_ARCHIVE_BYTES = 64 * 2**20
_ZSTD = b"\x28\xb5\x2f\xfd"


class Session(NamedTuple):
    id: str
    key: str = ""
    """Such as `agent:main:telegram:group:-500`. Empty once nothing lists the session."""


Events = Iterator[tuple[Session, Record]]


def files(home: Path) -> list[Path]:
    """The old transcripts survive migration, so only one of the two stores is read."""
    if (home / "agents").is_dir():
        home = home / "agents" / next(iter(configs.read(home).roster))
    old = [path for path in home.glob("sessions/*.jsonl") if not path.name.endswith(".trajectory.jsonl")]
    old += _archive_files(home / "sessions")
    path = home / "agent" / DATABASE
    if not is_file(path) and home.parent.name == "agents":
        path = configs.read(home.parent.parent).agent_folder(home.name) / DATABASE
    if not is_file(path):
        return old
    with open_database(path) as database:
        stores = database.tables & {"transcript_events", "session_transcript_archives", "session_windows"}
        migrated = any(database.query(f"SELECT 1 FROM {table}").fetchone() for table in stores)
    if migrated or not old:
        return [path]
    return old


def _archive_files(folder: Path) -> list[Path]:
    """Sessions that were reset or deleted, newest first. Their names end with the time."""
    found = [path for reason in ("reset", "deleted") for path in folder.glob(f"*.jsonl.{reason}.*")]
    found = [path for path in found if ".trajectory." not in path.name and path.suffix != ".tmp"]
    return sorted(found, key=lambda path: path.name.removesuffix(".zst").rpartition(".jsonl.")[2][-24:], reverse=True)


def events(paths: list[Path], recent: Recent) -> Events:
    """Each session's events, newest first."""
    if len(paths) == 1 and is_database(paths[0]):
        yield from _database_events(paths[0], recent)
        return
    index = read_config(paths[0].with_name("sessions.json"), [])
    keys = {str(dig(entry, "sessionId")): key for key, entry in index.items()}
    plain = [path for path in paths if path.suffix != ".zst"]
    if plain:
        for lines in transcripts(plain, recent):
            session = _session_of(lines.path, keys)
            yield from ((session, event) for event in records(lines, recent))
    for path in paths:
        if path.suffix == ".zst":
            yield from _archived(_session_of(path, keys), path, None, recent)


def _session_of(path: Path, keys: dict[str, str]) -> Session:
    name = path.name.partition(".")[0].partition("-topic-")[0]
    return Session(name, keys.get(name, ""))


def _database_events(path: Path, recent: Recent) -> Events:
    folder = path.parent.parent / "sessions"
    with open_database(path) as database:
        keys = {}
        if database.columns("session_windows") >= {"session_id", "session_key"}:
            keys = dict(database.query("SELECT session_id, session_key FROM session_windows"))
        yield from _live_events(database, keys, recent)
        in_database = set()
        for table, subfolder in (("session_transcript_cold_archives", "cold"), ("session_transcript_archives", "")):
            if table not in database.tables:
                continue
            columns = database.select(table, "session_id", "archive_name", archive_blob="NULL", session_key="NULL")
            for session, name, blob, key in database.query(f"SELECT {columns} FROM {table} ORDER BY rowid DESC"):
                in_database.add(name)
                archive = folder / subfolder / Path(str(name)).name
                yield from _archived(Session(session, key or keys.get(session, "")), archive, blob, recent)
                if recent.full:
                    return
    if path.parent.name == "agent":
        for archive in _archive_files(folder):
            if archive.name not in in_database:
                yield from _archived(_session_of(archive, keys), archive, None, recent)


def _live_events(database: Database, keys: dict[str, str], recent: Recent) -> Events:
    import zstandard

    decompressor = zstandard.ZstdDecompressor()
    damaged = []
    columns = database.select("transcript_events", "session_id", "seq", "event_json", event_zstd="NULL")
    for session, seq, text, frame in database.query(f"SELECT {columns} FROM transcript_events ORDER BY rowid DESC"):
        if not recent.wants_more(database.path):
            break
        try:
            event = json.loads(text or decompressor.stream_reader(frame).read(MAX_LINE_BYTES))
        except (zstandard.ZstdError, ValueError, TypeError, RecursionError):
            event = None
        if isinstance(event, dict):
            yield Session(session, keys.get(session, "")), event
        else:
            damaged.append(f"event {seq} of session {session}")
    if damaged:
        note = f"damaged events were skipped ({len(damaged):,}); the latest is {damaged[0]}"
        recent.notes.append(f"{database.path}: {note}")


def _archived(session: Session, path: Path, blob: object, recent: Recent) -> Events:
    """An archive is JSON Lines, perhaps compressed, in a row's `blob` or else in the file."""
    import zstandard

    if recent.full:
        return
    try:
        if not isinstance(blob, bytes):
            with path.open("rb") as file:
                blob = file.read(_MAX_ARCHIVE_BYTES + 1)
        if blob.startswith(_ZSTD):
            reader = zstandard.ZstdDecompressor().stream_reader(io.BytesIO(blob), read_across_frames=True)
            blob = reader.read(_MAX_ARCHIVE_BYTES + 1)
    except OSError as error:
        recent.notes.append(f"cannot read the archive {path}: {error.strerror}")
        return
    except zstandard.ZstdError:
        blob = b""
    if not 0 < len(blob) <= _MAX_ARCHIVE_BYTES:
        recent.notes.append(f"{path}: the archive is damaged or larger than {_MAX_ARCHIVE_BYTES >> 20} MiB; skipped")
        return
    lines = Lines(path, io.BytesIO(blob))
    for record in records(lines, recent):
        event: object = record
        if record.get("kind") == "event":  # A cold archive holds the database's rows.
            event = json_in(dig(record, "row", "event_json"))
        if isinstance(event, dict):
            yield session, event
    recent.notes += lines.notes()
