"""What soulgit last wrote into each guarded file, and what it has seen there since."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from types import MappingProxyType
from typing import Any, Literal, NamedTuple

from soulgit.machine.json_file import JsonFile

Side = Literal["tree", "link"]
"""The workspace's own copy of a file, or the one that a linked agent reads."""


class Placement(NamedTuple):
    commit: str | None = None
    """The commit whose text was last put there. Git keeps the work tree's copy at the tip, so that needs none."""
    time: str | None = None
    access: Sequence[Any] | None = None
    """Who may read the file, as `machine.access` describes it."""
    seen: Sequence[Any] | None = None
    """The file's inode and access when it was last in order, to tell a `chmod` from a file put in its place."""
    captured: str | None = None
    """The proposal that keeps its latest edit."""
    held_since: str | None = None
    """While an unapproved edit stays live: since when it may have been."""
    restores: Mapping[str, int] = MappingProxyType({})
    """How often each of the latest unapproved texts was replaced, by its hash."""
    unfinished: Mapping[str, str] = MappingProxyType({})
    """Edits that were set aside while their writer had them open: each file's name, and the commit it was made from."""


class Placements:
    def __init__(self, path: Path) -> None:
        self._file = JsonFile(path)

    def get(self, key: str) -> Placement:
        noted = self._file.read().get(key, {})
        return Placement(**{name: value for name, value in noted.items() if name in Placement._fields})

    def of(self, personality: str) -> dict[str, Placement]:
        return {key: self.get(key) for key in self._file.read() if key.split(":")[1] == personality}

    def update(self, key: str, **values: Any) -> None:
        """None removes a value. Nothing is written unless something differs."""
        before = self._file.read().get(key, {})
        after = {name: value for name, value in (before | values).items() if value}
        if after != before:
            with self._file.edit() as placed:
                placed[key] = after

    def forget(self, personality: str, side: Side) -> None:
        with self._file.edit() as placed:
            for key in [key for key in placed if key.split(":")[:2] == [side, personality]]:
                del placed[key]

    def rename(self, old: str, new: str | None, tip: str) -> None:
        with self._file.edit() as placed:
            for key in self.of(old):
                entry = placed.pop(key)
                if "commit" in entry:
                    entry["commit"] = tip  # earlier commits have nothing under the new id
                if new:
                    placed[key.replace(f":{old}", f":{new}", 1)] = entry


def key_of(side: Side, personality: str) -> str:
    return f"{side}:{personality}"
