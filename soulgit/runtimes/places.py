"""From a path in a runtime's settings to a folder on this machine.

The runtime may run in another folder, as another user or in a container, so a path can have several readings.
"""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from soulgit.runtimes.config import current_folder, path_variable, substituted
from soulgit.runtimes.runtime import SOUL, Agent, Standing, is_file, is_folder, same_place


class Place(NamedTuple):
    path: Path
    """The best reading."""
    doubt: str = ""
    """Why the runtime may mean another folder."""
    remark: str = ""
    """How a path that does not exist here was read."""
    readings: tuple[Path, ...] = ()
    """The folders that were looked for."""

    def child(self, name: str) -> "Place":
        return self._replace(path=self.path / name, readings=tuple(path / name for path in self.readings))

    def notes(self) -> list[str]:
        return [note for note in (self.doubt, self.remark) if note]


class Locator(NamedTuple):
    root: Path
    """The runtime's own folder."""
    usual_name: str
    """What that folder is called in a user's home: `.openclaw`. Further instances add `-NAME`."""
    config: Path
    variables: Mapping[str, str]
    user_home: Path
    chosen: bool = False
    """Whether one of this user's variables names the root."""

    @property
    def foreign(self) -> bool:
        """Whether the root may be a copy, another user's, or a container's."""
        return not self.chosen and not same_place(self.root.parent, self.user_home)

    def user_homes(self) -> list[Path]:
        """What `~` may stand for, the likeliest first."""
        if self.foreign and self._is_usual(self.root.name):
            return [self.root.parent, self.user_home]
        return [self.user_home]

    def place(self, value: object) -> Place | None:
        if not isinstance(value, str) or not value.strip():
            return None
        text = substituted(value, self.variables).replace("\0", "").strip()
        if unset := re.search(r"\$\{\w+\}", text):
            doubt = f"{self.config} names a folder by {unset[0]}, which is not set here; set it, or write the path out"
            return Place(_joined(self.root, text), doubt)
        if text == "~" or text.startswith("~/"):
            return self._first([_joined(home, text[2:]) for home in self.user_homes()])
        if Path(text).is_absolute():
            return self._first([_joined(self.root, text)])
        readings = tuple(_joined(base, text) for base in (current_folder(), *self.user_homes(), self.root))
        doubt = (
            f"{self.config} names the folder {value.strip()} by a relative path, which depends on where the runtime "
            "is started; write it as an absolute path"
        )
        found = [path for path in readings if is_file(path / SOUL)] or [path for path in readings if is_folder(path)]
        return Place((found or readings)[0], doubt, readings=readings)

    def _first(self, readings: list[Path]) -> Place:
        named = readings[0]
        if not is_folder(named) and (local := self._within_root(named)):
            remark = f"{self.config} names {named}, which does not exist here, so it was taken to mean {local}"
            return Place(local, remark=remark, readings=tuple(readings))
        return Place(next(filter(is_folder, readings), named), readings=tuple(readings))

    def _within_root(self, named: Path) -> Path | None:
        """A container sees the root at another path, and a copy's settings still name the original."""
        if named.is_relative_to(self.user_home) and not self.foreign:
            return None  # The runtime would create that folder.
        for index, name in enumerate(named.parts):
            local = self.root.joinpath(*named.parts[index + 1 :])
            if (self._is_usual(name) or name == self.root.name) and is_folder(local):
                return local
        return None

    def _is_usual(self, name: str) -> bool:
        return name.partition("-")[0] == self.usual_name


def _joined(base: Path, text: str) -> Path:
    return Path(os.path.normpath(base / text))


def standing_in(runtime: str, agent: Agent, workspace: Place, files: list[Path], problems: list[str]) -> Standing:
    """Compare the adopted soul with the workspace that the settings in `files` name now."""
    depends_on = tuple(dict.fromkeys([*files, *workspace.readings, workspace.path, agent.soul]))
    if problems:
        return Standing("unsure", f"it is not known which soul {runtime} loads: {problems[0]}", None, depends_on)
    if workspace.doubt:
        return Standing("unsure", workspace.doubt, None, depends_on)
    if same_place(workspace.path, agent.soul.parent):
        return Standing(depends_on=depends_on)
    soul = workspace.path / SOUL
    if any(same_place(reading, agent.soul.parent) for reading in workspace.readings[1:]):
        return Standing("unsure", f"{runtime} loads {soul} or {agent.soul}, by who runs it", soul, depends_on)
    return Standing("not_loaded", f"{runtime} now loads {soul}, not {agent.soul}", soul, depends_on)


def gone(runtime: str, home: Path) -> Standing:
    return Standing("not_loaded", f"{runtime}'s folder {home} is gone", None, (home,))


def doubted_by(variable: str, found: Standing, usual: Path, agent: Agent, adopted: Sequence[Agent]) -> Standing:
    """An agent in the `usual` folder may be a leftover if `variable` sends its runtime to one that is not adopted."""
    chosen = path_variable(variable)
    if found.state != "loaded" or chosen is None or not _lies_in(agent.home, usual) or _lies_in(chosen, usual):
        return found
    if any(_lies_in(known.home, chosen) for known in (agent, *adopted)):
        return found
    reason = f"{variable} is set, so {agent.runtime} started from here uses {chosen}, which is not guarded; adopt it"
    return found._replace(state="unsure", reason=reason)


def _lies_in(path: Path, folder: Path) -> bool:
    return Path(os.path.realpath(path)).is_relative_to(os.path.realpath(folder))
