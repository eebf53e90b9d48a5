"""What is known of an edit's cause besides the ids that git gets: the chat, and the words. It stays on this machine."""

import json
from contextlib import suppress
from dataclasses import asdict

from soulgit.errors import SoulgitError
from soulgit.machine.state import Machine
from soulgit.policy.cause import Details
from soulgit.store.files import read_file, replace_file


def save_details(machine: Machine, commit: str, details: Details) -> None:
    """`commit` is a proposal or a kept version. It stands whether or not this can be written."""
    if details == Details():
        return
    folder = machine.folder / "causes"
    with suppress(SoulgitError, OSError):
        folder.mkdir(mode=0o700, exist_ok=True)
        replace_file(folder / f"{commit[:12]}.json", json.dumps(asdict(details)).encode(), mode=0o600)


def load_details(machine: Machine, commit: str) -> Details | None:
    try:
        return Details(**json.loads(read_file(machine.folder / "causes" / f"{commit[:12]}.json") or b""))
    except (ValueError, TypeError):
        return None
