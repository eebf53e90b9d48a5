"""What finding a cause costs with a million messages in the store, beside a thousand.

Usage: python -m tests.benchmarks.cause_cost
All the messages are in the conversation that makes the edit, which is the worst case for a reader.
"""

import json
import sqlite3
import statistics
import tempfile
import time
from contextlib import closing
from datetime import timedelta
from pathlib import Path

from tests.runtimes.turn_stores import DONE, START, STORES, user

SIZES = (1_000, 1_000_000)
PAGE = "Sow leeks in March, thin them in May, and earth them up through the summer. " * 2
OLD_TURN = [user("When do I sow leeks?"), ("call", "web_search", {"query": "leeks"}, PAGE), DONE]
TABLES = {"hermes": "messages", "openclaw": "transcript_events", "automaton": "turns"}


def build(kind, folder, size):
    """One old turn, repeated until the store has `size` records, and then the turn that edits the soul."""
    store = kind(folder)
    store.clock = START - timedelta(days=1)
    store.chat(*OLD_TURN)
    store.clock = START
    if store.runtime in TABLES:
        repeat_rows(store, TABLES[store.runtime], size)
        return store
    old = [line for line in store.path.read_text().splitlines(keepends=True) if "_type" not in json.loads(line)]
    store.chat(user("be less chatty"), store.write(), DONE)
    new = store.path.read_text().splitlines(keepends=True)
    header = [line for line in new if "_type" in json.loads(line)]
    store.path.write_text("".join([*header, *old * (size // len(old)), *new[len(header) :]]))
    return store


def repeat_rows(store, table, size):
    with closing(sqlite3.connect(store.path)) as database, database:
        database.row_factory = sqlite3.Row
        old = [dict(row) for row in database.execute(f"SELECT * FROM {table}")]
        database.execute(f"DELETE FROM {table}")

        def rows():
            for number in range(size // len(old) * len(old)):
                row = old[number % len(old)]
                fresh = {"id": None, "seq": number - size, "timestamp": row.get("timestamp")}
                if table == "messages":
                    fresh["timestamp"] = old[0]["timestamp"] - size + number
                yield [fresh.get(column, value) for column, value in row.items()]

        database.executemany(f"INSERT INTO {table} VALUES ({', '.join('?' * len(old[0]))})", rows())
    store.chat(user("be less chatty"), store.write(), DONE)
    if "session_id" in old[0]:
        latest = f"(SELECT session_id FROM {table} ORDER BY rowid DESC LIMIT 1)"
        store.sql(f"UPDATE {table} SET session_id = ? WHERE session_id = {latest}", old[0]["session_id"])


def milliseconds(store):
    start = time.perf_counter()
    kind = store.kind()
    took = 1000 * (time.perf_counter() - start)
    assert kind == "owner", kind
    return took


def main():
    print("| Runtime | 1,000 messages | 1,000,000 messages | Ratio |\n|---|---|---|---|")
    for kind in STORES:
        with tempfile.TemporaryDirectory() as folder:
            stores = [build(kind, Path(folder, str(size)), size) for size in SIZES]
            rounds = [[milliseconds(store) for store in stores] for _ in range(21)]
        few, many = map(statistics.median, zip(*rounds, strict=True))
        print(f"| {kind.runtime} | {few:.0f} ms | {many:.0f} ms | {many / few:.2f} |", flush=True)


if __name__ == "__main__":
    main()
