"""Making one edit of a config, and taking it back. A result counts only if it parses to exactly what was meant."""

import hashlib
import json
import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from soulgit.errors import SoulgitError
from soulgit.runtimes.plugins import ConfigEdit
from soulgit.store.files import read_file, replace_file, writing_to
from soulgit.workspace.setup.configs.document import Document, Key, Splice, spliced

_ABSENT: Any = object()
_MARK = "\ufeff"


@dataclass(frozen=True)
class Made:
    """An edit that was made. Configs hold keys, so of their text it has only what the edit itself wrote or replaced."""

    file: str
    key: list[str]
    action: str
    value: Any
    depth: int
    """How many parts of the key were there."""
    replaced: str | None
    """As written: the `null` or `false` that stood at that depth."""
    digest: str
    """Of the file afterwards. While that holds, reversing the splices gives the same bytes back."""
    splices: list[Splice] = field(default_factory=list)
    is_new_file: bool = False


def described(edit: ConfigEdit) -> str:
    key, value = ".".join(edit.key), json.dumps(edit.value, ensure_ascii=False)
    return {
        "set": f"set {key} to {value}",
        "append": f"add {value} to {key}",
        "remove": f"take {value} out of {key}",
    }[edit.action]


def prepare(edit: ConfigEdit) -> tuple[Made, bytes]:
    """The edit and the file's new bytes. Nothing is written."""
    data = read_file(edit.file)
    try:
        if os.path.lexists(edit.file) and not os.access(edit.file, os.W_OK):
            raise ValueError("it is read-only")
        config = _Config(edit.file, data or b"")
        depth, replaced = config.apply(edit.key, edit.action, edit.value)
    except ValueError as error:
        hint = f"{described(edit)} yourself, then run `soulgit setup` again"
        raise SoulgitError("config_unchanged", f"{edit.file} is left as it is: {error}", hint) from None
    new = config.to_bytes()
    facts = edit.action, edit.value, depth, replaced, hashlib.sha256(new).hexdigest(), config.splices, data is None
    return Made(str(edit.file), list(edit.key), *facts), new


def write_config(file: Path, data: bytes) -> None:
    """A symlink, as into a folder of dotfiles, stays one."""
    target = Path(os.path.realpath(file))
    with writing_to(target):
        target.parent.mkdir(parents=True, exist_ok=True)
    replace_file(target, data, mode=None if target.exists() else 0o600)


def take_back(made: Made) -> None:
    """What has been changed since stays changed."""
    file = Path(made.file)
    data = read_file(file)
    if data is None:
        return
    try:
        config = _Config(file, data)
        if hashlib.sha256(data).hexdigest() == made.digest:
            config.text = spliced(config.text, [Splice(at, new, old) for at, old, new in reversed(made.splices)])
        else:
            config.reverse(made)
    except ValueError as error:
        hint = (
            f"correct that and run `soulgit setup --undo` again, or take soulgit out of {'.'.join(made.key)} yourself"
        )
        raise SoulgitError("config_unchanged", f"{file} is left as it is: {error}", hint) from None
    if made.is_new_file and not config.text.strip():
        with writing_to(file):
            file.unlink()
    elif config.to_bytes() != data:
        write_config(file, config.to_bytes())


class _Config:
    def __init__(self, file: Path, data: bytes) -> None:
        self._is_yaml = file.suffix in (".yaml", ".yml")
        text = data.decode(errors="surrogateescape")
        self._mark = _MARK if text.startswith(_MARK) else ""
        self.text = text.removeprefix(_MARK)
        self.splices: list[Splice] = []
        self._document = Document(self.text, self._is_yaml)

    def to_bytes(self) -> bytes:
        return (self._mark + self.text).encode(errors="surrogateescape")

    def apply(self, key: Key, action: str, value: Any) -> tuple[int, str | None]:
        """Returns `Made.depth` and `Made.replaced`."""
        depth = next(depth for depth in range(len(key), -1, -1) if self._get(key[:depth]) is not _ABSENT)
        found = self._get(key[:depth])
        if depth == len(key) and isinstance(found, list) and action == "append":
            self._change(key, [*found, value], lambda document: document.append(key, value))
            return depth, None
        if action == "remove":
            self._remove(key, value)
            return depth, None
        is_replaced = depth == len(key) or not isinstance(found, dict)
        if is_replaced and found is not None and not (action == "set" and isinstance(found, bool)):
            raise ValueError(f"`{'.'.join(key[:depth])}` has another form than soulgit expects")
        place = key[:depth] if is_replaced else key[: depth + 1]
        new = [value] if action == "append" else value
        for name in reversed(key[len(place) :]):
            new = {name: new}
        self._change(place, new, lambda document: document.put(place, new))
        return depth, self.splices[-1].old if is_replaced else None

    def reverse(self, made: Made) -> None:
        key, found = made.key, self._get(made.key)
        if made.action == "remove":
            if isinstance(found, list) and made.value not in found:
                self.apply(key, "append", made.value)
            return
        is_whole = made.depth < len(key) or made.replaced is not None
        if made.action == "append" and not (is_whole and found == [made.value]):
            self._remove(key, made.value)
            return
        if made.action == "set" and found != made.value:
            return
        # What was made for it goes too, as far up as nothing else has been put there.
        top = made.depth + (made.replaced is None)
        while len(key) > top and len(self._get(key[:-1])) == 1:
            key = key[:-1]
        if made.replaced is not None and len(key) == top:
            old = Document(f"old: {made.replaced}", is_yaml=True).settings["old"]
            with suppress(ValueError):  # a table that has been laid out anew is simply taken out
                self._change(key, old, lambda document: _as_written(document.put(key, old), made.replaced or ""))
                return
        self._change(key, _ABSENT, lambda document: document.delete(key))

    def _remove(self, key: Key, item: Any) -> None:
        found = self._get(key)
        if isinstance(found, list) and item in found:
            index = found.index(item)
            self._change(key, found[:index] + found[index + 1 :], lambda document: document.delete(key, index))

    def _get(self, key: Key) -> Any:
        value: Any = self._document.settings
        for name in key:
            value = value.get(name, _ABSENT) if isinstance(value, dict) else _ABSENT
        return value

    def _change(self, key: Key, value: Any, edit: Callable[[Document], list[Splice]]) -> None:
        splices = edit(self._document)
        expected, result = _with(self._document.settings, key, value), None
        with suppress(ValueError):
            result = Document(spliced(self.text, splices), self._is_yaml)
        if result is None or result.settings != expected:
            raise ValueError(f"`{'.'.join(key)}` cannot be changed there without changing something else")
        self._document, self.text = result, result.text
        self.splices += splices


def _as_written(splices: list[Splice], text: str) -> list[Splice]:
    [splice] = splices
    if text:
        return [splice._replace(new=text)]
    return [Splice(splice.at - 1, f" {splice.old}", "")]


def _with(settings: dict[str, Any], key: Key, value: Any) -> dict[str, Any]:
    """A copy, so that a table which YAML shares between two places changes in one."""
    if len(key) > 1:
        value = _with(settings[key[0]], key[1:], value)
    return {name: found for name, found in (settings | {key[0]: value}).items() if found is not _ABSENT}
