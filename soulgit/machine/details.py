"""What is known of an edit's cause besides the ids that git gets: the chat, and the words. It stays on this machine."""

import json
from contextlib import suppress
from dataclasses import asdict, replace
from datetime import datetime
from typing import Any

from soulgit.errors import SoulgitError
from soulgit.machine.state import Machine
from soulgit.policy.cause import Attempt, Cause, Details
from soulgit.store.files import read_file, replace_file

_MOST_ATTEMPTS = 5


def save_details(machine: Machine, commit: str, details: Details) -> None:
    """`commit` is a proposal or a kept version. It stands whether or not this can be written."""
    if details != Details():
        _save(machine, commit, "", asdict(details))


def load_details(machine: Machine, commit: str) -> Details | None:
    with suppress(TypeError):
        return Details(**_load(machine, commit, ""))
    return None


def save_final_cause(machine: Machine, proposal: str, cause: Cause, details: Details) -> None:
    """For a proposal that was opened while its turn still ran. Writing the cause into it would change its id."""
    _save(machine, proposal, ".final", asdict(cause))
    _save(machine, proposal, "", asdict(details))


def load_final_cause(machine: Machine, proposal: str) -> Cause | None:
    with suppress(ValueError, TypeError, KeyError):
        return _cause(_load(machine, proposal, ".final"))
    return None


def save_attempt(machine: Machine, proposal: str, attempt: Attempt) -> None:
    """Someone has asked for a proposal's change again. One request counts once, however often its edit is seen."""
    first = load_details(machine, proposal)
    if attempt.details == Details() or (first and _request(first) == _request(attempt.details)):
        return
    others = [each for each in load_attempts(machine, proposal) if _request(each.details) != _request(attempt.details)]
    _save(machine, proposal, ".again", [asdict(each) for each in [*others, attempt][-_MOST_ATTEMPTS:]])


def load_attempts(machine: Machine, proposal: str) -> list[Attempt]:
    with suppress(ValueError, TypeError, KeyError):
        return [
            Attempt(_cause(each["cause"]), Details(**each["details"])) for each in _load(machine, proposal, ".again")
        ]
    return []


def _request(details: Details) -> tuple[str, str]:
    return details.session, details.words


def _cause(fields: dict[str, Any]) -> Cause:
    time = fields["time"] and datetime.fromisoformat(fields["time"])
    return replace(Cause(**fields), time=time, read=tuple(fields["read"]))


def _save(machine: Machine, commit: str, part: str, value: object) -> None:
    folder = machine.folder / "causes"
    with suppress(SoulgitError, OSError):
        folder.mkdir(mode=0o700, exist_ok=True)
        data = json.dumps(value, default=datetime.isoformat).encode()
        replace_file(folder / f"{commit[:12]}{part}.json", data, mode=0o600)


def _load(machine: Machine, commit: str, part: str) -> Any:
    with suppress(SoulgitError, ValueError):
        return json.loads(read_file(machine.folder / "causes" / f"{commit[:12]}{part}.json") or b"")
    return None
