"""Chat text that supports a proposal. It stays on this machine, outside git."""

import json
from collections.abc import Iterable
from dataclasses import dataclass

from soulgit.machine.state import Machine
from soulgit.soul.credentials import mask
from soulgit.store.files import read_file, replace_file, writing_to


@dataclass(frozen=True)
class Quote:
    sender: str
    time: str | None
    text: str


def save_quotes(machine: Machine, proposal: str, quotes: Iterable[Quote]) -> None:
    rows = [{**vars(quote), "text": mask(quote.text)} for quote in quotes]
    if rows:
        folder = machine.folder / "quotes"
        with writing_to(folder):
            folder.mkdir(mode=0o700, exist_ok=True)
        replace_file(folder / f"{proposal}.json", json.dumps(rows).encode(), mode=0o600)


def load_quotes(machine: Machine, proposal: str) -> list[Quote]:
    try:
        return [Quote(**row) for row in json.loads(read_file(machine.folder / "quotes" / f"{proposal}.json") or b"[]")]
    except (ValueError, TypeError):
        return []
