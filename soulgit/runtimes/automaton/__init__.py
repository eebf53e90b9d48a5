"""Conway's automaton: one agent in `~/.automaton`, with its activity and its soul's history in `state.db`."""

import re
from collections.abc import Sequence
from pathlib import Path

from soulgit.errors import SoulgitError
from soulgit.runtimes.automaton import evidence, loads
from soulgit.runtimes.automaton.limits import check
from soulgit.runtimes.config import path_setting, read_config
from soulgit.runtimes.database import open_database, tables_in
from soulgit.runtimes.places import gone
from soulgit.runtimes.recent import encodable, utc
from soulgit.runtimes.runtime import SOUL, Agent, OwnerHint, PastVersion, Runtime, Standing, is_file, is_folder

_CONFIG = "automaton.json"
_TABLES = frozenset({"turns", "tool_calls"})
_SOURCES = ("genesis", "human", "agent", "reflection", "system")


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


def _history(agent: Agent, notes: list[str]) -> list[PastVersion]:
    path = _database(agent.home)
    if not is_file(path):
        return []
    try:
        with open_database(path) as database:
            columns = database.select(
                "soul_history", "content", "created_at", change_source="NULL", change_reason="NULL"
            )
            rows = database.query(f"SELECT {columns} FROM soul_history ORDER BY rowid").fetchall()
    except SoulgitError as error:
        notes.append(f"the versions in soul_history are not imported: {error.message}")
        return []
    return [
        PastVersion(content.encode(), time, source if source in _SOURCES else "external", str(reason or ""))
        for content, created, source, reason in rows
        if isinstance(content, str) and (time := utc(created))
    ]


def _standing(agent: Agent, adopted: Sequence[Agent]) -> Standing:
    if not is_folder(agent.home):
        return gone("automaton", agent.home)
    return Standing(depends_on=(agent.home,))


def _owners(agent: Agent) -> list[OwnerHint]:
    creator = evidence.address_in(read_config(agent.home / _CONFIG, []).get("creatorAddress"))
    # An EVM or a Solana address. A private key of either is longer.
    if not re.fullmatch("0x[0-9a-f]{40}|[1-9A-HJ-NP-Za-km-z]{32,44}", creator):
        return []
    return [OwnerHint(creator, f"creatorAddress in {_CONFIG}", True)]


RUNTIME = Runtime(
    homes=lambda: [Path.home() / ".automaton"],
    owns=_owns,
    agents=_agents,
    files=lambda home: [_database(home)],
    tables=_TABLES,
    read=evidence.read,
    standing=_standing,
    loads=loads.loads,
    private=loads.private,
    cap=loads.cap,
    check_file=loads.check_file,
    owners=_owners,
    check=lambda soul, home: check(soul),
    genesis=_genesis,
    history=_history,
)
