"""Reading what an automaton did from `state.db`."""

import re
from pathlib import Path
from typing import Literal

from soulgit.runtimes.database import Database, open_database
from soulgit.runtimes.recent import Recent, json_in, utc
from soulgit.runtimes.runtime import dig
from soulgit.runtimes.shell import command_failed
from soulgit.soul.evidence import MAX_CALLS, Evidence, Totals, Transaction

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


def read(files: list[Path]) -> Evidence:
    recent = Recent("automaton")
    with open_database(files[0]) as database:
        own = _own_address(database)
        _read_calls(database, recent, own)
        if "inbox_messages" in database.tables:
            columns = database.select("inbox_messages", "from_address", content="''", received_at="NULL")
            newest = f"SELECT {columns} FROM inbox_messages ORDER BY rowid DESC LIMIT {MAX_CALLS}"
            for sender, content, time in database.query(newest):
                if (address := address_in(sender)) != own:
                    recent.said(str(content or ""), address, utc(time), direct=True)
        return recent.evidence(_read_money(database, recent) if "transactions" in database.tables else None)


def address_in(value: object) -> str:
    """The case of an EVM address is only a checksum. In a Solana address it matters."""
    address = value.strip() if isinstance(value, str) else ""
    return address.lower() if address[:2] in ("0x", "0X") else address


def _own_address(database: Database) -> str | None:
    if not database.columns("identity") >= {"key", "value"}:
        return None
    row = database.query("SELECT value FROM identity WHERE key = 'address'").fetchone()
    return address_in(row[0]) if row else None


def _read_calls(database: Database, recent: Recent, own: str | None) -> None:
    columns = database.select("tool_calls", "name", created_at="NULL", error="NULL")
    arguments = database.select("tool_calls", arguments="NULL")
    result = database.select("tool_calls", result="NULL")
    newest = f"""SELECT {columns}, CASE WHEN name IN ('send_message', 'exec') THEN {arguments} END,
                    CASE name WHEN 'exec' THEN substr({result}, 1, 30) END
                 FROM tool_calls ORDER BY rowid DESC"""
    for name, created, error, given, start in database.query(newest):
        if not recent.wants_more(database.path):
            return
        time, failed = utc(created), bool(error)
        if exited := re.match(r"exit_code: (-?\d+)", str(start)):
            failed = failed or command_failed(dig(json_in(given), "command"), int(exited[1]))
        recent.call(name, time, failed)
        if name == "send_message" and not failed and (address := address_in(dig(json_in(given), "to_address"))) != own:
            recent.contact(address, time, direct=True)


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
