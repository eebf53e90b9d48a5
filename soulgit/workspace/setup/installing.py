"""Putting a plugin into a runtime and taking it out again. Each write is noted first, so an undo finds all of them."""

import hashlib
import os
import shutil
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from soulgit.errors import SoulgitError
from soulgit.machine.json_file import JsonFile
from soulgit.results import explained
from soulgit.runtimes.plugins import SETTINGS, Plugin
from soulgit.store.contents import Content
from soulgit.store.files import read_file, replace_file, writing_to
from soulgit.store.trailers import Trailers
from soulgit.workspace.core.approved import approved
from soulgit.workspace.core.context import Context
from soulgit.workspace.core.transaction import Transaction, transaction
from soulgit.workspace.core.versions import record
from soulgit.workspace.setup.configs.editing import Made, prepare, take_back, write_config


def journal_of(workspace: Path) -> JsonFile:
    """`files` (with their digests), `folders` and `edits` in the runtimes; and `steps` that are done only once."""
    return JsonFile(workspace / ".git/soulgit/setup.json")


def files_to_write(plugin: Plugin, workspace: Path) -> dict[Path, bytes]:
    """A plugin's own folder is soulgit's. Outside it, a file that someone else wrote or edited is theirs."""
    written = journal_of(workspace).read().get("files", {})
    due = {}
    for file, data in plugin.files.items():
        found = read_file(file)
        is_ours = found is None or file.with_name(SETTINGS) in plugin.files or written.get(str(file)) == _digest(found)
        if is_ours and found != data:
            due[file] = data
    return due


@transaction
def install(tx: Transaction, plugin: Plugin) -> None:
    """The files come first, so that a config never names a plugin that is not there."""
    journal = journal_of(tx.context.path)
    files = files_to_write(plugin, tx.context.path)
    folders = {str(folder) for file in files for folder in file.parents if not os.path.lexists(folder)}
    with journal.edit() as noted:
        noted["folders"] = sorted(folders.union(noted.get("folders", ())))
        noted.setdefault("files", {}).update({str(file): _digest(data) for file, data in files.items()})
    _record_guarded(tx, files, "install soulgit's plugin")
    for file, data in files.items():
        with writing_to(file):
            file.parent.mkdir(parents=True, exist_ok=True)
        replace_file(file, data)
    for edit in plugin.edits:
        made, data = prepare(edit)
        with journal.edit() as noted:
            noted.setdefault("edits", []).append(asdict(made))
        write_config(edit.file, data)


def installed(workspace: Path) -> tuple[list[Made], list[Path]]:
    """The edits, latest first, and the files."""
    noted = journal_of(workspace).read()
    return [Made(**edit) for edit in reversed(noted.get("edits", []))], [*map(Path, noted.get("files", {}))]


@transaction
def uninstall(tx: Transaction, notes: list[str], problems: list[str]) -> None:
    """What could not be taken out stays in the journal, for the next try."""
    ctx = tx.context
    edits, files = installed(ctx.path)
    with journal_of(ctx.path).edit() as noted:
        noted["edits"] = []
        for made in edits:
            try:
                take_back(made)
            except SoulgitError as error:
                problems.append(explained(error))
                noted["edits"].insert(0, asdict(made))
        for file in files:
            try:
                _remove(tx, file, noted["files"][str(file)], notes)
                del noted["files"][str(file)]
            except SoulgitError as error:
                problems.append(explained(error))
        for folder in map(Path, reversed(noted.get("folders", []))):
            with suppress(OSError):  # it holds files of others by now
                if [entry.name for entry in folder.iterdir()] == ["__pycache__"]:
                    shutil.rmtree(folder / "__pycache__")
                folder.rmdir()
        noted["folders"] = [folder for folder in noted.get("folders", []) if os.path.lexists(folder)]
    for name in ctx.machine.linked():
        ctx.machine.set_chat(name, False)


def _remove(tx: Transaction, file: Path, digest: str, notes: list[str]) -> None:
    found = read_file(file)
    if found is not None and _digest(found) != digest:
        notes.append(f"{file} stays, because it has been edited")
        return
    _record_guarded(tx, {file: None}, "take out soulgit's plugin")
    with writing_to(file):
        file.unlink(missing_ok=True)


def _record_guarded(tx: Transaction, files: Mapping[Path, bytes | None], reason: str) -> None:
    """The skill may be a guarded file, and the guard must not take this for an edit that nobody asked for."""
    ctx = tx.context
    for personality in filter(ctx.has, ctx.machine.linked()):
        head = approved(ctx.store, personality)
        named = {_name(ctx, personality, file): data for file, data in files.items()}
        guarded = {
            name: Content(data) if data else None for name, data in named.items() if name and head.policy.tier(name)
        }
        if guarded:
            record(tx, head, head.soul, Trailers("human", reason), files=guarded)


def _name(ctx: Context, personality: str, file: Path) -> str:
    """Empty for a file that lies outside this agent's folders."""
    name = ctx.file(str(file), personality).path
    return "" if Path(name).is_absolute() else name


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
