"""Session keys, and the two jobs on a folder of sessions: converting it, and finding one personality's."""

import os
import re
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from soulgit.errors import SoulgitError
from soulgit.prompt import records
from soulgit.soul.encoding import decode

# Other programs' own files: copied, never converted or searched.
_FOREIGN = frozenset({".git", "node_modules", ".venv"})
_NOT_CONVERSATIONS = _FOREIGN | {"cron", "tasks", "personalities", "skills", "memory"}
_HEAD_BYTES = 64 * 1024


@dataclass(frozen=True)
class Migration:
    """What `migrate` wrote. Paths are relative to the folders, with forward slashes."""

    source: str
    target: str
    files: int
    """All the files in the copy, converted or not."""
    keys: int
    """The session keys, `agentId` fields and references to renamed files that were rewritten."""
    rewritten: tuple[str, ...]
    renamed: dict[str, str]
    notes: tuple[str, ...]
    """What could not be looked into, each as a sentence that names the file."""


def personality_of(session_key: str) -> str:
    """The id in `personality:<id>:<session>`. Whether it is a valid id is for the caller to say."""
    kind, personality, session = [*session_key.split(":", 2), "", ""][:3]
    if kind == "agent" and personality:
        raise SoulgitError(
            "legacy_session_key",
            f"{session_key!r} starts with `agent:`, as OpenClaw's keys and Veles's former ones do",
            "start it with `personality:`, or choose with -p; `soulgit personality migrate DIR` converts saved keys",
        )
    if kind != "personality" or not personality or not session:
        raise SoulgitError(
            "bad_session_key",
            f"{session_key!r} is not a session key",
            "write it as personality:<id>:<session>, for example personality:main:main",
        )
    return personality


def migrate(source: Path, target: Path) -> Migration:
    """Copy `source` to the new folder `target`, with `agent:` keys as `personality:` keys. All of it or nothing."""
    if os.path.lexists(target):
        raise SoulgitError("target_exists", f"{target} already exists", "name a new folder for the converted copy")
    if target.resolve().is_relative_to(source.resolve()):
        raise SoulgitError("bad_target", f"{target} is inside {source}", "name a folder outside it")
    try:
        paths = _contents(source)
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".soulgit-", dir=target.parent) as staging:
            migration = _write_copy(source, paths, Path(staging), target)
            Path(staging).rename(target)
    except OSError as error:
        raise _failed(error, "nothing was written") from None
    return migration


def conversations(folder: Path, personality: str) -> list[Path]:
    """The files that hold this personality's conversations and no other's."""
    try:
        files = [
            folder / path
            for path in _contents(folder)
            if _NOT_CONVERSATIONS.isdisjoint(path.parts[:-1]) and (folder / path).is_file()
        ]
        listed = {transcript for path in files for transcript in _listed_transcripts(path, personality)}
        return [path for path in files if path in listed or _owners(path) == {personality}]
    except OSError as error:
        raise _failed(error, "nothing was moved") from None


def _failed(error: OSError, outcome: str) -> SoulgitError:
    message = f"{error.filename or 'a file'}: {error.strerror or error}; {outcome}"
    return SoulgitError("io", message, "check the path, its permissions and the free space, then try again")


def _contents(folder: Path) -> list[Path]:
    """Everything under a folder that is not OpenClaw's, relative to it and parents first. Links are not followed."""
    if not folder.is_dir():
        raise SoulgitError("no_folder", f"{folder} is not a folder", "name the folder that holds the sessions")
    paths = [path.relative_to(folder) for path in _walk(folder)]
    real = folder.resolve()
    above = (parent / "openclaw.json" for parent in real.parents[:3])
    sign = next(filter(Path.is_file, above), None) or next(filter(_is_openclaws, (real / path for path in paths)), None)
    if sign:
        raise SoulgitError(
            "openclaw_folder",
            f"{folder} belongs to OpenClaw ({sign} shows it), where `agent:` keys are current",
            "leave it as it is: OpenClaw would no longer find its sessions",
        )
    return paths


def _walk(folder: Path) -> Iterator[Path]:
    for path in sorted(folder.iterdir()):
        yield path
        if path.is_dir() and not path.is_symlink():
            yield from _walk(path)


def _is_openclaws(path: Path) -> bool:
    if not _FOREIGN.isdisjoint(path.parts):
        return False
    if path.name in ("openclaw.json", "openclaw-agent.sqlite") or path.match("agents/*/sessions/sessions.json"):
        return True
    if any(part.partition("-")[0] == ".openclaw" for part in path.parts):
        return True
    first = records.parse(_head(path).partition("\n")[0])
    return isinstance(first, dict) and first.get("type") == "session" and {"version", "cwd"} <= first.keys()


def _head(path: Path) -> str:
    if not records.is_record_file(path.name) or not path.is_file():
        return ""
    with path.open("rb") as file:
        return file.read(_HEAD_BYTES).decode("utf-8-sig", "replace")


def _write_copy(source: Path, paths: list[Path], copy: Path, target: Path) -> Migration:
    names = {path: _new_name(source, path) for path in paths}
    new_names = {path.name: name for path, name in names.items() if name != path.name}
    places = {Path(): Path()}
    rewritten, notes, files, keys = [], [], 0, 0
    for path in paths:
        places[path] = places[path.parent] / names[path]
        old, new = source / path, copy / places[path]
        is_ours = _FOREIGN.isdisjoint(path.parts)
        if os.path.lexists(new):
            message = f"two files in {source} would both become {places[path]}"
            raise SoulgitError("migration_clash", message, "move one of the two away and try again")
        if old.is_symlink():
            new.symlink_to(records.converted_path(str(old.readlink()), new_names))
            notes += [f"{path} is a link: it was kept, and not followed"] * is_ours
        elif old.is_dir():
            new.mkdir()
        elif not old.is_file():
            notes.append(f"{path} is a socket, pipe or device, and was not copied")
        else:
            files += 1
            data, count = _convert_file(old, new_names) if is_ours and records.is_record_file(old.name) else (b"", 0)
            if count:
                new.write_bytes(data)
                shutil.copystat(old, new)
                rewritten.append(places[path].as_posix())
                keys += count
            else:
                shutil.copy2(old, new)
            if is_ours and records.is_opaque(old.name):
                notes.append(f"{path} is a database or is compressed: it was copied, and any keys in it are unchanged")
    for path in reversed(places):
        if (source / path).is_dir() and not (copy / places[path]).is_symlink():
            shutil.copystat(source / path, copy / places[path])
    renamed = {path.as_posix(): places[path].as_posix() for path in paths if names[path] != path.name}
    return Migration(str(source), str(target), files, keys, tuple(rewritten), renamed, tuple(notes))


def _new_name(source: Path, path: Path) -> str:
    if not _FOREIGN.isdisjoint(path.parts):
        return path.name
    is_session = path.name.startswith("agent_") and (
        "sessions" in (source.resolve().name, *path.parts) or _names_itself(source / path)
    )
    return records.converted_name(path, is_session)


def _names_itself(path: Path) -> bool:
    """Whether a file is named after a key that it holds, with underscores for the colons."""
    return any(path.name.startswith(key.replace(":", "_")) for key in re.findall(r'"(agent:[^"\\]+)"', _head(path)))


def _convert_file(path: Path, new_names: Mapping[str, str]) -> tuple[bytes, int]:
    data = path.read_bytes()
    try:
        text, form = decode(data, str(path))
    except SoulgitError:
        if _has_old_keys(data.decode("latin-1").replace("\0", "")):
            raise
        return data, 0
    converted, total = [], 0
    for line, record in enumerate(records.split_records(path.name, text), 1):
        count = 0
        try:
            if records.parse(record) is not None:
                record, count = records.convert_record(record, new_names)
            elif _has_old_keys(record):
                message = f"{path} is not valid JSON at or near line {line}, so its keys cannot be converted"
                raise SoulgitError("bad_record", message, "repair or remove that record and try again")
        except records.KeyClashError as clash:
            message = f"the record at line {line} of {path} has {clash}"
            raise SoulgitError("migration_clash", message, "remove one of the two and try again") from None
        converted.append(record)
        total += count
    return form.encode("\n".join(converted)), total


def _has_old_keys(text: str) -> bool:
    return '"agent:' in text or '"agentId"' in text


def _values(path: Path) -> Iterator[dict[str, object]]:
    if records.is_record_file(path.name):
        text = path.read_bytes().decode("utf-8-sig", "replace")
        yield from (
            value for value in map(records.parse, records.split_records(path.name, text)) if isinstance(value, dict)
        )


def _owner_in(key: object) -> str:
    found = re.match(r"(?:personality|agent):([^:\s]+):", key) if isinstance(key, str) else None
    return found[1] if found else ""


def _owners(path: Path) -> set[str]:
    """The personalities whose conversation a file is, by its name or else by the keys of its records."""
    if owner := _owner_in(records.key_in_name(path.name)):
        return {owner}
    owners = set()
    for record in _values(path):
        metadata = record.get("metadata")
        fields = (metadata if isinstance(metadata, dict) else {}) | record
        keys = (fields.get(name) for name in ("key", "sessionKey", "session_key"))
        owner = next(filter(None, map(_owner_in, keys)), "")
        if not owner and (record.get("_type") == "metadata" or "messages" in record):
            owner = str(fields.get("personalityId") or fields.get("agentId") or "")
        if owner and record.get("_type") == "metadata":
            return {owner}
        owners.add(owner)
    # Underscores also occur in ids, so such a name is the last resort.
    name = re.fullmatch(r"(?:personality|agent)_(.+)_(?:main|(?:subagent|cron)_.+)", path.name.partition(".")[0])
    return owners - {""} or ({name[1]} if name and records.is_record_file(path.name) else set())


def _listed_transcripts(path: Path, personality: str) -> Iterator[Path]:
    """Transcripts that an index maps to the personality's keys: `{key: {"sessionId": ...}}`."""
    if path.suffix == ".json":
        for index in _values(path):
            for key, entry in index.items():
                if _owner_in(key) == personality and isinstance(entry, dict) and "sessionId" in entry:
                    yield path.parent / f"{entry['sessionId']}.jsonl"
