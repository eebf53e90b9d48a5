"""What only this machine knows of a workspace. It is kept in `.git/soulgit/`, where no commit can change it."""

import os
import shutil
from collections.abc import Mapping
from datetime import datetime
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from soulgit.machine.health import Health
from soulgit.machine.json_file import JsonFile
from soulgit.machine.notices import Notices
from soulgit.machine.placements import Placements
from soulgit.machine.reminders import Reminders
from soulgit.store.files import writing_to

if TYPE_CHECKING:
    from soulgit.machine.outbox import Outbox

Mode = Literal["guard", "observe"]
EVERY_PERSONALITY = "*"


# `status` asks for each link a dozen times, and parsing a path is most of that.
_path = cache(Path)


class Link(NamedTuple):
    """Where an agent reads its soul."""

    file: Path
    runtime: str
    home: Path
    symlink: str | None = None
    """What `file` pointed at when it was adopted, as `readlink` gave it."""
    resolved: str | None = None
    """The regular file that the symlink led to then."""

    @property
    def target(self) -> Path:
        """The regular file that writes go to. A symlink put in its place since adoption is never followed."""
        if not self.symlink:
            return self.file
        if self.resolved and os.path.islink(self.resolved):  # noqa: PTH114 (never raises)
            return Path(self.resolved)
        return Path(os.path.realpath(self.file.parent / self.symlink))


class Machine:
    def __init__(self, folder: Path, workspace: Path) -> None:
        self.folder = folder
        self._workspace = workspace
        self.state = JsonFile(folder / "machine.json")
        """`links`, `places`, `modes`, `chats`, `reflections`, `mentioned`, `settings`, `active` and `service`."""
        self.placements = Placements(folder / "placed.json")
        self.health = Health(folder)
        self.notices = Notices(folder)
        self.reminders = Reminders(folder / "reminders.json")

    @cached_property
    def outbox(self) -> "Outbox":
        """A command that only reads never loads it."""
        from soulgit.machine.outbox import Outbox

        return Outbox(self.folder, self._workspace, self.state.read)

    def linked(self) -> list[str]:
        return list(self.state.read().get("links", {}))

    def soul_name(self, personality: str) -> str:
        """As its creator and its agent know it. Claude Code's is CLAUDE.md."""
        link = self.link(personality)
        return link.file.name if link else "SOUL.md"

    def link(self, personality: str) -> Link | None:
        link = self.state.read().get("links", {}).get(personality)
        if not link:
            return None
        return Link(
            _path(link["file"]), link["runtime"], _path(link["home"]), link.get("symlink"), link.get("resolved")
        )

    def links(self) -> dict[str, Link]:
        return {name: link for name in self.linked() if (link := self.link(name))}

    def set_link(self, personality: str, link: Link | None) -> None:
        with self.state.edit() as state:
            links = state.setdefault("links", {})
            if link:
                links[personality] = link._asdict() | {"file": str(link.file), "home": str(link.home)}
            else:
                links.pop(personality, None)

    def places(self, personality: str) -> dict[str, Path]:
        """The files and folders that an agent loads from outside its own folder, by the names that they go by."""
        places = self.state.read().get("places", {}).get(personality, {})
        return {name: Path(place) for name, place in places.items()}

    def set_places(self, personality: str, places: Mapping[str, Path]) -> None:
        if places != self.places(personality):
            with self.state.edit() as state:
                state.setdefault("places", {})[personality] = {name: str(place) for name, place in places.items()}

    def setting(self, name: str) -> Any:
        return self.state.read().get("settings", {}).get(name)

    def owners(self) -> list[str]:
        """Who counts as the creator in chat."""
        return [owner for owner in (self.setting("owners") or "").split(",") if owner]

    def reflection(self, personality: str) -> dict[str, Any]:
        """What its earlier reflections left for the next."""
        noted: dict[str, Any] = self.state.read().get("reflections", {}).get(personality, {})
        return noted

    def note_reflection(self, personality: str, key: str, value: object) -> None:
        with self.state.edit() as state:
            state.setdefault("reflections", {}).setdefault(personality, {})[key] = value

    def kept_evidence(self, personality: str) -> Path:
        """The folder for a copy of the chats that its runtime erases."""
        return self.folder / "evidence" / personality

    def move_kept_evidence(self, old: str, new: str | None) -> None:
        """With None, delete it."""
        folder = self.kept_evidence(old)
        if not folder.is_dir():
            return
        with writing_to(folder):
            if new:
                shutil.copytree(folder, self.kept_evidence(new), dirs_exist_ok=True)
            shutil.rmtree(folder)

    def set_chat(self, personality: str, is_on: bool, gateway: Path | None = None) -> None:
        """Whether messages wait for this agent's plugin. `gateway` is a folder that it shares with other agents."""
        with self.state.edit() as state:
            if is_on:
                state.setdefault("chats", {})[personality] = str(gateway) if gateway else True
            else:
                state.get("chats", {}).pop(personality, None)
        self.outbox.tidy()

    def active(self) -> str | None:
        active: str | None = self.state.read().get("active")
        return active

    def mode(self, personality: str, now: datetime) -> tuple[Mode, str | None]:
        """The mode in force, and when it ends. After a pause, the mode from before it holds again."""
        state = self.state.read()
        modes = state.get("modes", {})
        for entry in (modes.get(personality), modes.get(EVERY_PERSONALITY)):
            if not entry:
                continue
            until = entry.get("until")
            if not until or now < datetime.fromisoformat(until):
                return entry["mode"], until
            if "then" in entry:
                return entry["then"], None
        return "guard", None

    def set_mode(self, personality: str, mode: str, until: str | None) -> None:
        """For one personality or for every one. With `until` it is a pause, which remembers the mode to go back to."""
        with self.state.edit() as state:
            modes = state.setdefault("modes", {})
            names = [personality]
            if personality == EVERY_PERSONALITY:
                names += modes
            before = {name: modes.pop(name, {}) for name in dict.fromkeys(names)}
            if not until:
                modes[personality] = {"mode": mode}
                return
            for name, entry in before.items():
                modes[name] = {"mode": mode, "until": until}
                lasting = entry.get("then" if "until" in entry else "mode")
                if lasting:
                    modes[name]["then"] = lasting

    def rename(self, old: str, new: str | None, tip: str) -> None:
        """Move all that is noted about a personality to its new id, or with None drop it."""
        self.placements.rename(old, new, tip)
        self.move_kept_evidence(old, new)
        with self.state.edit() as state:
            for table in (state.get(name, {}) for name in ("links", "places", "modes", "chats", "reflections")):
                entry = table.pop(old, None)
                if entry and new:
                    table[new] = entry
            if state.get("active") == old:
                state["active"] = new
