import json
import sqlite3
from contextlib import closing

import pytest

SCHEMAS = {
    "automaton": """
        CREATE TABLE turns (id);
        CREATE TABLE identity (key, value);
        CREATE TABLE tool_calls (name, arguments, error, created_at);
        CREATE TABLE inbox_messages (from_address, content, received_at);
        CREATE TABLE transactions (type, amount_cents, description, created_at);
        CREATE TABLE soul_history (content, change_source, change_reason, created_at);
    """,
    "hermes": """
        CREATE TABLE sessions (id TEXT PRIMARY KEY, source, user_id, display_name);
        CREATE TABLE messages (session_id TEXT, role, content, tool_call_id, tool_name, timestamp, active, compacted);
    """,
    "openclaw": "CREATE TABLE transcript_events (session_id, seq, event_json, event_zstd);",
}


@pytest.fixture
def write():
    """Write text, bytes, or a list of records as JSON Lines, making the folders on the way."""

    def write(path, content="# Kit\n"):
        if isinstance(content, list):
            content = "".join(json.dumps(record) + "\n" for record in content)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def database():
    """Create a runtime's database, with rows given by table."""

    def create(path, runtime, **tables):
        path.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(path)) as connection:
            connection.executescript(f"PRAGMA synchronous = OFF; PRAGMA journal_mode = WAL; {SCHEMAS[runtime]}")
            for table, rows in tables.items():
                connection.executemany(f"INSERT INTO {table} VALUES ({', '.join('?' * len(rows[0]))})", rows)
            connection.commit()
        return path

    return create


@pytest.fixture
def snapshot():
    """Every file under a folder with its bytes, but for SQLite's own sidecars."""
    return lambda folder: {
        path: path.read_bytes()
        for path in folder.rglob("*")
        if path.is_file() and path.name[-4:] not in ("-wal", "-shm")
    }
