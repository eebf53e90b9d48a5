"""A private copy of the evidence in chats that their runtime erases. It holds their words, so it stays out of git."""

import hashlib
import json
import os
import tempfile
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import astuple, replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import TypeVar

from filelock import FileLock

from soulgit.errors import SoulgitError
from soulgit.runtimes.recent import utc
from soulgit.runtimes.runtime import Runtime
from soulgit.runtimes.sources import read
from soulgit.soul.evidence import MAX_CALLS, Contact, Evidence, Message, ToolCall

KEPT_FOR = timedelta(days=90)
_LOCK_TIMEOUT = 10

_Timed = TypeVar("_Timed", bound=ToolCall | Contact | Message)
_Stamps = dict[str, list[int]]
"""The size and time of each transcript when it was last read."""


def keep(home: Path, runtime: Runtime, folder: Path) -> list[Path]:
    try:
        files = runtime.files(home)
        stamps = _stamps(files)
        if stamps != _stamps_in(_store(home, folder)):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with FileLock(folder / "lock", timeout=_LOCK_TIMEOUT):
                _update(_store(home, folder), stamps, runtime)
    except OSError as error:
        message = f"cannot keep a copy of the chats of {home} in {folder}: {error.strerror or error}"
        raise SoulgitError("unreadable_evidence", message, "check its permissions and the free space") from None
    return sorted({file.parent for file in files})


def read_with_kept(home: Path, name: str, runtime: Runtime, folder: Path) -> Evidence:
    notes: tuple[str, ...] = ()
    try:
        keep(home, runtime, folder)
    except SoulgitError as error:
        notes = (error.message,)
    kept = _fresh(_load(_store(home, folder)))
    try:
        live = read(home, {name: runtime})
    except SoulgitError as error:
        if error.code != "no_evidence" or not (kept.calls or kept.messages):
            raise
        live = Evidence(name)
    return replace(_merged(live, kept), notes=live.notes + notes)


def _store(home: Path, folder: Path) -> Path:
    return folder / f"{hashlib.sha256(os.fsencode(os.path.realpath(home))).hexdigest()[:16]}.jsonl"


def _stamps(files: list[Path]) -> _Stamps:
    stamps = {}
    for file in files:
        with suppress(FileNotFoundError):
            status = file.stat()
            stamps[str(file)] = [status.st_mtime_ns, status.st_size]
    return stamps


def _update(store: Path, stamps: _Stamps, runtime: Runtime) -> None:
    earlier, kept = _stamps_in(store), _load(store)
    changed = [Path(name) for name in sorted(stamps, key=stamps.__getitem__) if stamps[name] != earlier.get(name)]
    if changed:
        kept = _merged(runtime.read(changed[::-1]), kept)
    kept = _fresh(kept)
    rows = [[astuple(record) for record in records] for records in (kept.calls, kept.contacts, kept.messages)]
    with tempfile.NamedTemporaryFile("w", dir=store.parent, delete=False) as draft:
        try:
            draft.write(f"{json.dumps(stamps)}\n{json.dumps(rows, default=datetime.isoformat)}\n")
            draft.flush()
            Path(draft.name).replace(store)
        finally:
            Path(draft.name).unlink(missing_ok=True)


def _stamps_in(store: Path) -> _Stamps:
    """They have the first line to themselves, so that finding nothing new is quick."""
    try:
        with store.open("rb") as file:
            return dict(json.loads(file.readline()))
    except (OSError, ValueError, TypeError):
        return {}


def _load(store: Path) -> Evidence:
    """A missing or damaged copy starts anew."""
    try:
        calls, contacts, messages = json.loads(store.read_bytes().partition(b"\n")[2])
        return Evidence(
            "",
            calls=tuple(ToolCall(name, utc(time), failed) for name, time, failed in calls),
            contacts=tuple(Contact(id, utc(time), direct) for id, time, direct in contacts),
            messages=tuple(Message(text, sender, utc(time), direct) for text, sender, time, direct in messages),
        )
    except (OSError, ValueError, TypeError):
        return Evidence("")


def _merged(live: Evidence, kept: Evidence) -> Evidence:
    return replace(
        live,
        calls=_union(live.calls, kept.calls),
        contacts=_union(live.contacts, kept.contacts),
        messages=_union(live.messages, kept.messages),
    )


def _union(live: Iterable[_Timed], kept: Iterable[_Timed]) -> tuple[_Timed, ...]:
    """Calls of one turn can be alike in every field, so each record counts as often as either side has it."""
    records: list[_Timed] = [*(Counter(kept) - Counter(live)).elements(), *live]
    records.sort(key=lambda record: record.time or datetime.min.replace(tzinfo=UTC))
    return tuple(records[-MAX_CALLS:])


def _fresh(kept: Evidence) -> Evidence:
    oldest = datetime.now(UTC) - KEPT_FOR

    def since(records: Iterable[_Timed]) -> tuple[_Timed, ...]:
        return tuple(record for record in records if record.time and record.time >= oldest)

    return Evidence("", since(kept.calls), since(kept.contacts), (), since(kept.messages))
