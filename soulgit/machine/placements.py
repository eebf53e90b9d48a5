"""What soulgit last wrote into each guarded file, and what it has seen there since."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from types import MappingProxyType
from typing import Any, Literal, NamedTuple

from soulgit.machine.json_file import JsonFile
from soulgit.store import layout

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
    stored_as: str | None = None
    """The personality's id at `commit`, if it has been renamed since."""
    recording: Mapping[str, str] = MappingProxyType({})
    """On a folder: the blob of each live file that is being committed, in case a crash comes before the next note."""
    symlinks: Mapping[str, str] = MappingProxyType({})
    """On a folder: those that were there when their pattern was added, and what each pointed at."""
    left_out: Sequence[str] = ()
    """On a folder: what the creator has been told is not guarded in it."""
    spent: Sequence[str] = ()
    """On a folder: a hash of each of the latest edits that were kept on a turn's word."""
    unrecorded: str | None = None
    """Why its edit stays out of git. The creator has been told."""


class Placements:
    def __init__(self, path: Path) -> None:
        self._file = JsonFile(path)

    def get(self, key: str) -> Placement:
        noted = self._file.read().get(key, {})
        return Placement(**{name: value for name, value in noted.items() if name in Placement._fields})

    def of(self, personality: str) -> dict[str, Placement]:
        return {key: self.get(key) for key in self._file.read() if key.split(":")[1] == personality}

    def update(self, key: str, **values: Any) -> None:
        self.update_all({key: values})

    def update_all(self, updates: Mapping[str, Mapping[str, Any]]) -> None:
        """None removes a value. It takes one write, and none unless something differs."""
        before = self._file.read()
        merged = {key: {**before.get(key, {}), **values} for key, values in updates.items()}
        after = {key: {name: value for name, value in values.items() if value} for key, values in merged.items()}
        if all(values == before.get(key, {}) for key, values in after.items()):
            return
        with self._file.edit() as placed:
            placed |= after
            for key in [key for key in after if not after[key]]:
                del placed[key]

    def forget(self, personality: str, side: Side) -> None:
        with self._file.edit() as placed:
            for key in [key for key in placed if key.split(":")[:2] == [side, personality]]:
                del placed[key]

    def rename(self, old: str, new: str | None, tip: str) -> None:
        with self._file.edit() as placed:
            for key in self.of(old):
                entry = placed.pop(key)
                if "commit" in entry and key.count(":") > 1:
                    entry.setdefault("stored_as", old)
                elif "commit" in entry:
                    entry["commit"] = tip  # earlier commits have no soul under the new id
                if new:
                    placed[key.replace(f":{old}", f":{new}", 1)] = entry


def key_of(side: Side, personality: str, name: str = layout.SOUL) -> str:
    """The empty name stands for the folder: what is noted there holds for each file with no note of its own."""
    return f"{side}:{personality}" if name == layout.SOUL else f"{side}:{personality}:{name}"
