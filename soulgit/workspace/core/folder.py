"""The guarded files beside a soul: where they are, and which of them differ from their approved text."""

import os
import stat
from collections.abc import Callable, Collection, Container, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from soulgit import runtimes
from soulgit.errors import SoulgitError
from soulgit.machine.placements import Side, key_of
from soulgit.machine.state import Link
from soulgit.store import layout
from soulgit.store.checkout import EXECUTABLE
from soulgit.store.contents import MAX_FILES, Content, content_at, content_of, data_of
from soulgit.store.git import Entry
from soulgit.store.patterns import Policy, spelling
from soulgit.workspace.core.context import Context, FileId
from soulgit.workspace.core.guarded_file import GuardedFile, Place, last_in_order, read_live
from soulgit.workspace.core.hashes import Hashes
from soulgit.workspace.core.listing import Lister, Listing
from soulgit.workspace.core.trust import FilesInForce


@dataclass
class Survey:
    in_order: list[str] = field(default_factory=list)
    differing: list[GuardedFile] = field(default_factory=list)
    left_out: dict[str, str] = field(default_factory=dict)
    """Files and folders that match a pattern and are not guarded, each with why. The reason reads after "it"."""
    out_of_sight: dict[str, str] = field(default_factory=dict)
    """The files with an approved text that lie in something left out, and in what."""
    is_cut_short: bool = False


class Folder:
    def __init__(
        self, ctx: Context, personality: str, in_force: FilesInForce, places: dict[str, Path] | None = None
    ) -> None:
        self._ctx = ctx
        self.personality = personality
        self.in_force = in_force
        self.link = ctx.machine.link(personality)
        self.root = self.link.file.parent if self.link else (ctx.path / layout.path_of(personality)).parent
        self.places = (places or ctx.machine.places(personality)) if self.link else {}
        self._side: Side = "link" if self.link else "tree"
        self.key = key_of(self._side, personality, "")

    @cached_property
    def agent(self) -> runtimes.Agent:
        return agent_of(self._ctx, self.personality)

    def place(self, name: str) -> Place:
        root, rest = self._root_of(name)
        link = self.link and Link(root / rest, self.link.runtime, self.link.home)
        return Place(FileId(self.personality, name), root / rest, link, root)

    def listing(self) -> Listing:
        return Lister(self._root_of, self.private, self.in_force.entries).list(self.in_force.policy)

    def survey(self) -> Survey:
        """Only the files that differ are read whole."""
        listing, entries = self.listing(), self.in_force.entries
        found = Survey(left_out=listing.left_out, is_cut_short=listing.is_cut_short)
        hashes = Hashes(self._ctx.machine.folder / "cache" / f"hashes-{self.personality}.json")
        names = sorted({*entries, *listing.files, *listing.symlinks})
        if listing.is_cut_short:
            names = sorted(entries)
        accepted = self._ctx.machine.placements.get(self.key).symlinks
        suspects = []
        for name in names:
            status, entry = listing.files.get(name), entries.get(name)
            if name in listing.symlinks and not self._is_new_symlink(name, accepted.get(name)):
                found.left_out[name] = "is a symlink"
            if status and entry and self._holds(name, listing.watched[name], status, entry, hashes):
                found.in_order.append(name)
            elif not listing.hiding(name):
                suspects.append(name)
        hashes.save()
        arriving = [name for name in suspects if (name in entries) != (name in listing.files)]
        if arriving:
            present = [name for name in listing.files if name in entries]
            found.left_out |= _lookalikes(present, arriving, listing.files)
        for name in suspects:
            if name in found.left_out:
                continue
            try:
                file = self.look(name)
            except SoulgitError as error:
                found.left_out[name] = error.message
                continue
            if file.state == "approved":
                found.in_order.append(name)
            else:
                found.differing.append(file)
        for name in entries if listing.left_out else ():
            hider = listing.hiding(name)
            if hider and self.place(name).file not in self._souls:
                found.out_of_sight[name] = hider
        return found

    def look(self, name: str) -> GuardedFile:
        """Raises, with a reason that reads after "it", for a file that soulgit must not read or write."""
        ctx, place = self._ctx, self.place(name)
        self._require_fit(place)
        placements = ctx.machine.placements
        own = placements.get(place.key)
        since = last_in_order(ctx, own._replace(time=own.time or placements.get(self.key).time))
        tier = self.in_force.policy.tier(name) or "review"
        approved = content_of(ctx.store.git, self.in_force.entries.get(name))
        make = partial(GuardedFile, place, data_of(approved), since=since, tier=tier)
        make = partial(make, approved_is_executable=bool(approved and approved.executable))
        if os.path.islink(place.file):  # noqa: PTH114 (never raises)
            return make((), None, self.in_force.commit, fault="new symlink")
        data = read_live(ctx, place)
        live = None if data is None else Content(data, _is_executable(place.file.lstat(), approved))
        if live == approved:
            base, started_from = self.in_force.commit, approved
        else:
            base, started_from = self._started_from(name, live, approved)
        written = (data,) if live == started_from else ()
        return make(written, data, base, is_executable=bool(live and live.executable), started_from=started_from)

    def lookalikes(self, names: Sequence[str], guarded: Policy) -> dict[str, str]:
        """Those of the names that must be left out, if the ones that are `guarded` already come first."""
        first = [name for name in names if guarded.tier(name)]
        return _lookalikes(first, [name for name in names if not guarded.tier(name)], set(names))

    def note(self, behind: Collection[str], checked: datetime | None) -> None:
        """Every file held its approved text when it was `checked`, except those `behind`. They keep their own notes."""
        placements = self._ctx.machine.placements
        folder = placements.get(self.key)
        updates: dict[str, dict[str, Any]] = {}
        times = [folder.time]
        for key, placed in placements.of(self.personality).items():
            name = key.removeprefix(self.key)
            if key.startswith(self.key) and name and name not in behind:
                updates[key] = dict.fromkeys(("commit", "stored_as", "time", "held_since", "captured", "unrecorded"))
                times.append(placed.time)
        for name in set(behind) - {layout.SOUL}:
            own = placements.get(self.place(name).key)
            noted = own if own.commit else folder
            commit, stored_as = noted.commit or (_NOTHING if self.link else self.in_force.commit), noted.stored_as
            if self._was_recorded(name):
                commit, stored_as = self.in_force.commit, None
            since = last_in_order(self._ctx, own._replace(time=own.time or folder.time))
            held_since = since and since.isoformat()
            updates[self.place(name).key] = {"commit": commit, "stored_as": stored_as, "held_since": held_since}
        # The notes that go may be later than the folder's, and a file's time must never move back.
        time = checked.isoformat() if checked else max(filter(None, times), default=None)
        updates[self.key] = {"commit": self.in_force.commit, "stored_as": None, "recording": None, "time": time}
        placements.update_all(updates)

    def note_in_order(self, names: Iterable[str]) -> None:
        now = {
            "commit": self.in_force.commit,
            "stored_as": None,
            "held_since": None,
            "time": self._ctx.now().isoformat(),
        }
        self._ctx.machine.placements.update_all({self.place(name).key: now for name in names})

    def _root_of(self, name: str) -> tuple[Path, str]:
        for start, place in self.places.items():
            if name == start:
                return place.parent, place.name
            if name.startswith(f"{start}/"):
                return place, name.removeprefix(f"{start}/")
        return self.root, name

    @cached_property
    def _never_guarded(self) -> Callable[[Path], str | None]:
        return runtimes.never_guarded(self.agent)

    @cached_property
    def _souls(self) -> dict[Path, str]:
        return {link.file: name for name, link in self._ctx.machine.links().items()}

    def private(self, path: Path) -> str | None:
        """What a file is, if that keeps it out of every policy."""
        if path in self._souls:
            return f"the soul of {self._souls[path]}, which is guarded already"
        if self.link and self._ctx.path in (path, *path.parents):
            return "part of soulgit's own workspace"
        return self._never_guarded(path)

    def require_fit(self, name: str) -> None:
        """For a file that a user has named."""
        try:
            self._require_fit(self.place(name))
        except SoulgitError as error:
            raise SoulgitError(error.code, f"{name} {error.message}", error.hint) from None

    def _require_fit(self, place: Place) -> None:
        """A commit can name any file, so this is asked again of each one that is about to be read or written."""
        assert place.root
        if private := self.private(place.file):
            raise SoulgitError("never_guarded", f"is {private}", "take it out of the policy")
        if not os.path.isdir(place.root):  # noqa: PTH112 (never raises)
            raise SoulgitError("broken_link", f"belongs in {place.root}, which is gone", "make that folder again")
        real_root = Path(os.path.realpath(place.root))
        if Path(os.path.realpath(place.file.parent)) != real_root / place.file.parent.relative_to(place.root):
            raise SoulgitError("bad_path", "lies behind a symlink", "replace the link with a real folder")

    def _holds(self, name: str, path: str, status: os.stat_result, entry: Entry, hashes: Hashes) -> bool:
        if os.name == "posix" and bool(status.st_mode & stat.S_IXUSR) != (entry.mode == EXECUTABLE):
            return False
        return hashes.of(name, path, status) == entry.id

    def _is_new_symlink(self, name: str, accepted: str | None) -> bool:
        """One that takes the place of a `review` file is an edit. Any other is only left out."""
        is_reviewed = self.in_force.policy.tier(name) == "review"
        return is_reviewed and (name in self.in_force.entries or str(self.place(name).file.readlink()) != accepted)

    def _started_from(self, name: str, live: Content | None, approved: Content | None) -> tuple[str, Content | None]:
        """The commit whose text the live file was made from, and that text."""
        git, placements = self._ctx.store.git, self._ctx.machine.placements
        own = placements.get(self.place(name).key)
        noted = own if own.commit else placements.get(self.key)
        if self._was_recorded(name) or (not noted.commit and not self.link):
            return self.in_force.commit, approved
        if not noted.commit or not git.revision(noted.commit):
            return self.in_force.commit, None
        before = content_at(git, noted.commit, layout.path_of(noted.stored_as or self.personality, name))
        # A crash, or plain git, may have put the approved text there without a note.
        if live and approved and _distance(live, approved) < _distance(live, before):
            return self.in_force.commit, approved
        return noted.commit, before

    def _was_recorded(self, name: str) -> bool:
        recording = self._ctx.machine.placements.get(self.key).recording
        entry = self.in_force.entries.get(name)
        return name in recording and recording[name] == (entry.id if entry else "")


_NOTHING = "0" * 40
"""In place of a commit: soulgit has written nothing there yet."""


def agent_of(ctx: Context, personality: str) -> runtimes.Agent:
    link = ctx.machine.link(personality)
    if link:
        return runtimes.Agent(link.runtime, personality, link.file, link.home)
    soul = ctx.path / layout.path_of(personality)
    return runtimes.Agent("file", personality, soul, soul.parent)


def too_many_files() -> SoulgitError:
    cause = f"more than {MAX_FILES:,} files match its patterns, so no new file is recorded or undone"
    return SoulgitError("too_many_files", cause, "narrow them with `soulgit policy remove` and `soulgit policy add`")


def _is_executable(status: os.stat_result, approved: Content | None) -> bool:
    """Windows has no such bit, so there it cannot change."""
    return bool(status.st_mode & stat.S_IXUSR) if os.name == "posix" else bool(approved and approved.executable)


def _lookalikes(guarded: Iterable[str], arriving: Iterable[str], present: Container[str]) -> dict[str, str]:
    """Of two names that some disks take for one, the first to be guarded stays so."""
    spelled = {spelling(part): part for name in guarded for part in _with_folders(name)}
    left_out = {}
    for name in arriving:
        parts = _with_folders(name)
        clashes = [spelled[spelling(part)] for part in parts if spelled.get(spelling(part), part) != part]
        if clashes:
            left_out[name] = f"differs from {clashes[0]} only in case or in how its accents are stored"
        elif name in present:
            spelled |= {spelling(part): part for part in parts}
    return left_out


def _with_folders(name: str) -> list[str]:
    parts = name.split("/")
    return ["/".join(parts[:end]) for end in range(1, len(parts) + 1)]


def _distance(one: Content, other: Content | None) -> int:
    return len({*one.data.splitlines()} ^ {*(other.data if other else b"").splitlines()})
