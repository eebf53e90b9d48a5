"""Proposals whose cause is not final yet, with what it takes to ask again. If this is lost, they just wait."""

import json
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from soulgit.errors import SoulgitError
from soulgit.machine.state import Machine
from soulgit.store.files import read_file, replace_file


class Question(NamedTuple):
    """Who turned `before` into `after`, between these two times?"""

    name: str
    file: str
    """Where the guarded file of that name is on disk."""
    before: bytes | None
    after: bytes | None
    since: datetime
    until: datetime
    reason: str | None = None
    """Only for a change that the agent proposed, and did not make. `name` is then the personality that proposed it."""


def questions_folder(machine: Machine) -> Path:
    return machine.folder / "unsettled"


def save_questions(machine: Machine, proposal: str, questions: Sequence[Question]) -> None:
    rows = [
        [name, file, _text(before), _text(after), since.isoformat(), until.isoformat(), reason]
        for name, file, before, after, since, until, reason in questions
    ]
    with suppress(SoulgitError, OSError):
        questions_folder(machine).mkdir(mode=0o700, exist_ok=True)
        replace_file(questions_folder(machine) / f"{proposal}.json", json.dumps(rows).encode(), mode=0o600)


def open_questions(machine: Machine) -> dict[str, list[Question]]:
    """By proposal. A damaged file has none."""
    found: dict[str, list[Question]] = {}
    for path in sorted(questions_folder(machine).glob("*.json")):
        found[path.stem] = []
        with suppress(SoulgitError, ValueError, TypeError, AttributeError):
            found[path.stem] = [
                Question(name, file, _data(before), _data(after), _time(since), _time(until), reason)
                for name, file, before, after, since, until, reason in json.loads(read_file(path) or b"")
            ]
    return found


def close_questions(machine: Machine, proposal: str) -> None:
    with suppress(OSError):
        (questions_folder(machine) / f"{proposal}.json").unlink()


def _text(data: bytes | None) -> str | None:
    return None if data is None else data.decode("latin-1")


def _data(text: str | None) -> bytes | None:
    return None if text is None else text.encode("latin-1")


_time = datetime.fromisoformat
