"""From a path that someone gave to the files that hold evidence, and the runtime that can read them."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from soulgit.errors import SoulgitError
from soulgit.runtimes.database import is_database, open_database
from soulgit.runtimes.lines import open_lines
from soulgit.runtimes.runtime import Runtime
from soulgit.soul.evidence import Evidence

_FORMATS = "give a runtime's home, database or transcript, or a JSON Lines file as in docs/evidence.md"


def read(path: Path, runtimes: Mapping[str, Runtime]) -> Evidence:
    try:
        if path.is_dir():
            return _read_folder(path, runtimes)
        if not path.exists():
            raise SoulgitError("no_evidence", f"there is no evidence at {path}: it does not exist", _FORMATS)
        if not path.is_file():
            raise SoulgitError("unreadable_evidence", f"{path} is a pipe or a device", "save the evidence to a file")
        return _reader(path, runtimes).read([path])
    except OSError as error:
        message = f"cannot read {error.filename or path}: {error.strerror}"
        raise SoulgitError("unreadable_evidence", message, "check its permissions") from None


def _read_folder(folder: Path, runtimes: Mapping[str, Runtime]) -> Evidence:
    loose = [path for path in folder.iterdir() if path.suffix == ".jsonl"]
    refusals = []
    for runtime in runtimes.values():
        files = _newest_first(runtime.files(folder))
        for path in files:
            try:
                if _reader(path, runtimes) is runtime:
                    return runtime.read(files)
                break
            except SoulgitError as refusal:
                refusals.append(refusal)
    if refusals:
        raise refusals[0]
    files = _newest_first(path for path in loose if not path.name.endswith(".trajectory.jsonl"))
    for path in files:
        if found := _transcript_reader(path, runtimes):
            return found.read(files)
    raise SoulgitError("no_evidence", f"there is no evidence in {folder}", f"let the agent run first, or {_FORMATS}")


def _newest_first(paths: Iterable[Path]) -> list[Path]:
    dated = []
    for path in paths:
        try:
            if path.is_file():
                dated.append((path.stat().st_mtime_ns, path))
        except FileNotFoundError:
            continue  # A running agent renames and removes its transcripts.
    return [path for _, path in sorted(dated, reverse=True)]


def _transcript_reader(path: Path, runtimes: Mapping[str, Runtime]) -> Runtime | None:
    with open_lines(path) as lines:
        return next((found for record in lines.head() for found in runtimes.values() if found.recognises(record)), None)


def _reader(path: Path, runtimes: Mapping[str, Runtime]) -> Runtime:
    expected = f"the records of {next(iter(runtimes))}" if len(runtimes) == 1 else "any known kind of evidence"
    if is_database(path):
        with open_database(path) as database:
            tables = database.tables
        for runtime in runtimes.values():
            if runtime.tables and runtime.tables <= tables:
                return runtime
        listed = ", ".join(sorted(tables)[:8]) or "none"
        message = f"{path} has an unknown schema: its tables ({listed}) do not match {expected}"
        raise SoulgitError("unknown_schema", message, _FORMATS)
    if found := _transcript_reader(path, runtimes):
        return found
    with open_lines(path) as lines:
        if first := next(lines.head(), None):
            keys = ", ".join(map(repr, list(first)[:8]))[:200] or "none"
            message = f"{path} has an unknown schema: its first record (keys: {keys}) does not match {expected}"
            raise SoulgitError("unknown_schema", message, _FORMATS)
        if next(lines.newest_first(), None) is None and not lines.notes():
            raise SoulgitError("no_evidence", f"there is no evidence in {path}: it is empty", _FORMATS)
    message = f"{path} is neither a SQLite database nor JSON Lines, which has one whole JSON object on each line"
    raise SoulgitError("unreadable_evidence", message, f"{_FORMATS}; `jq -c '.[]'` converts a JSON array")
