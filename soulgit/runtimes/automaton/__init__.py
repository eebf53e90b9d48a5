"""Conway's automaton: one agent in `~/.automaton`, with its activity and its soul's history in `state.db`."""

import json
from pathlib import Path
from typing import Literal

from soulgit.errors import SoulgitError
from soulgit.runtimes.automaton.limits import check
from soulgit.runtimes.config import path_setting, read_config
from soulgit.runtimes.database import Database, open_database, tables_in
from soulgit.runtimes.recent import Recent, encodable, utc
from soulgit.runtimes.runtime import SOUL, Agent, PastVersion, Runtime, dig
from soulgit.soul.evidence import MAX_CALLS, Evidence, Totals, Transaction

_CONFIG = "automaton.json"
_TABLES = frozenset({"turns", "tool_calls"})
_SOURCES = ("genesis", "human", "agent", "reflection", "system")

# Amounts are unsigned. Inference and tools are paid from credits, which were counted when they were bought.
_DIRECTIONS: dict[str, Literal["in", "out", "none"]] = {
    "transfer_in": "in",
    "credit_purchase": "out",
    "topup": "out",
    "transfer_out": "out",
    "x402_payment": "out",
    "inference": "none",
    "tool_use": "none",
    "credit_check": "none",
    "funding_request": "none",
}


def _owns(folder: Path) -> bool:
    return folder.name == ".automaton" or (folder / _CONFIG).is_file()


def _agents(home: Path, notes: list[str]) -> list[Agent]:
    if _owns(home) or tables_in(home / "state.db") >= _TABLES:
        return [Agent("automaton", "automaton", home / SOUL, home)]
    return []


def _database(home: Path) -> Path:
    setting = read_config(home / _CONFIG, []).get("dbPath")
    # Setup spells out the default, which in a copied home would lead to another agent's database.
    moved = None if setting == "~/.automaton/state.db" else path_setting(setting, home)
    return moved if moved and moved.is_file() else home / "state.db"


def _genesis(agent: Agent) -> str | None:
    prompt = read_config(agent.home / _CONFIG, []).get("genesisPrompt")
    return encodable(prompt).strip() or None if isinstance(prompt, str) else None


def _history(agent: Agent) -> list[PastVersion]:
    try:
        with open_database(_database(agent.home)) as database:
            columns = database.select(
                "soul_history", "content", "created_at", change_source="NULL", change_reason="NULL"
            )
            rows = database.query(f"SELECT {columns} FROM soul_history ORDER BY rowid").fetchall()
    except SoulgitError:
        return []
    return [
        PastVersion(content.encode(), time, source if source in _SOURCES else "external", str(reason or ""))
        for content, created, source, reason in rows
        if isinstance(content, str) and (time := utc(created))
    ]


def _read(files: list[Path]) -> Evidence:
    recent = Recent("automaton")
    with open_database(files[0]) as database:
        own = _own_address(database)
        _read_calls(database, recent, own)
        if "inbox_messages" in database.tables:
            columns = database.select("inbox_messages", "from_address", content="''", received_at="NULL")
            newest = f"SELECT {columns} FROM inbox_messages ORDER BY rowid DESC LIMIT {MAX_CALLS}"
            for sender, content, time in database.query(newest):
                if (address := _address(sender)) != own:
                    recent.said(str(content or ""), address, utc(time))
        return recent.evidence(_read_money(database, recent) if "transactions" in database.tables else None)


def _address(value: object) -> str:
    """The case of an EVM address is only a checksum. In a Solana address it matters."""
    address = value.strip() if isinstance(value, str) else ""
    return address.lower() if address[:2] in ("0x", "0X") else address


def _own_address(database: Database) -> str | None:
    if not database.columns("identity") >= {"key", "value"}:
        return None
    row = database.query("SELECT value FROM identity WHERE key = 'address'").fetchone()
    return _address(row[0]) if row else None


def _read_calls(database: Database, recent: Recent, own: str | None) -> None:
    columns = database.select("tool_calls", "name", created_at="NULL", error="NULL")
    arguments = database.select("tool_calls", arguments="NULL")
    newest = f"SELECT {columns}, CASE name WHEN 'send_message' THEN {arguments} END FROM tool_calls ORDER BY rowid DESC"
    for name, created, error, sent in database.query(newest):
        if not recent.wants_more(database.path):
            return
        time = utc(created)
        recent.call(name, time, bool(error))
        if sent and not error and (address := _recipient(sent)) != own:
            recent.contact(address, time)


def _recipient(arguments: str) -> str:
    try:
        return _address(dig(json.loads(arguments), "to_address"))
    except (ValueError, TypeError, RecursionError):
        return ""


def _read_money(database: Database, recent: Recent) -> Totals | None:
    columns = database.select("transactions", "type", created_at="NULL", description="''")
    cents = f"abs(round(coalesce({database.select('transactions', 'amount_cents')}, 0)))"
    newest = f"SELECT {columns}, {cents} FROM transactions ORDER BY rowid DESC LIMIT {MAX_CALLS}"
    for kind, time, description, amount in database.query(newest):
        direction = _DIRECTIONS.get(kind, "none")
        recent.paid(Transaction(str(kind), int(amount), direction, utc(time), str(description or "")))
    totals = {"in": 0, "out": 0, "none": 0}
    for kind, amount in database.query(f"SELECT type, total({cents}) FROM transactions GROUP BY type"):
        totals[_DIRECTIONS.get(kind, "none")] += int(amount)
        if kind not in _DIRECTIONS:
            recent.notes.append(f"{database.path}: transactions of the unknown type {kind!r:.40} are in no total")
    return Totals(totals["in"], totals["out"]) if recent.transactions else None


RUNTIME = Runtime(
    homes=lambda: [Path.home() / ".automaton"],
    owns=_owns,
    agents=_agents,
    files=lambda home: [_database(home)],
    tables=_TABLES,
    read=_read,
    check=lambda soul, home: check(soul),
    genesis=_genesis,
    history=_history,
)
