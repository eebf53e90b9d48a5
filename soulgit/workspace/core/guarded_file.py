"""A guarded file's three texts, and the state that follows from them."""

import os
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple

from soulgit.errors import SoulgitError
from soulgit.machine.placements import Placement, key_of
from soulgit.machine.state import Link
from soulgit.quick import change_time_ns
from soulgit.soul.document import Soul
from soulgit.soul.schema import MAX_SOUL_BYTES
from soulgit.soul.stamps import only_upkeep_differs
from soulgit.store.contents import MAX_FILE_BYTES, Content
from soulgit.store.files import read_file
from soulgit.store.patterns import Tier
from soulgit.workspace.core.approved import Approved
from soulgit.workspace.core.context import Context, FileId

State = Literal["approved", "outdated", "retouched", "edited", "missing", "broken"]
Fault = Literal["no folder", "new symlink", "lost symlink"]
_UNNOTED = 8


class Place(NamedTuple):
    """Where a guarded file is on disk: in the work tree, or where a linked agent reads it."""

    id: FileId
    file: Path
    link: Link | None
    root: Path | None = None
    """For a file beside the soul: the folder that it lies in or below, which soulgit never makes or removes."""

    @property
    def limit(self) -> int:
        return MAX_SOUL_BYTES if self.id.is_soul else MAX_FILE_BYTES

    @property
    def key(self) -> str:
        """What this machine's notes on it go by."""
        return key_of("link" if self.link else "tree", *self.id)

    @property
    def target(self) -> Path:
        """The regular file that writes go to."""
        return self.link.target if self.link else self.file

    @property
    def symlink(self) -> str | None:
        """What `file` is meant to point at, if it was a symlink when it was adopted."""
        return self.link.symlink if self.link else None


@dataclass(frozen=True)
class GuardedFile:
    place: Place
    approved: bytes | None
    """The text in force, which is what should be live. None if there should be no such file."""
    written: tuple[bytes | None, ...]
    """The text that soulgit last wrote there, then any other version that git may have put there since."""
    live: bytes | None
    """None if there is none to read. What a new symlink points at may be a secret, so that is never read."""
    base: str
    """The commit whose text an edit was made from."""
    since: datetime | None
    """When it was last known to be in order."""
    fault: Fault | None = None
    tier: Tier = "review"
    started_from: Content | None = None
    """The text at `base`."""
    is_executable: bool = False
    approved_is_executable: bool = False

    @cached_property
    def state(self) -> State:
        """`outdated` is a recorded version. `retouched` differs from one in stamps or reflection lines alone."""
        if self.fault == "no folder":
            return "broken"
        if self.fault == "new symlink":
            return "edited"
        if self.live_content == self.approved_content:
            return "retouched" if self.fault else "approved"
        if self.live in self.written:
            return "outdated"
        if self.live is None:
            return "missing"
        known = {self.approved, *self.written} if self.place.id.is_soul else ()
        if any(_only_upkeep_differs(self.live, text) for text in known if text):
            return "retouched"
        return "edited"

    @property
    def live_content(self) -> Content | None:
        return None if self.live is None else Content(self.live, self.is_executable)

    @property
    def approved_content(self) -> Content | None:
        return None if self.approved is None else Content(self.approved, self.approved_is_executable)

    @property
    def name(self) -> str:
        return self.place.id.path

    @property
    def file(self) -> Path:
        return self.place.file

    @property
    def is_too_large(self) -> bool:
        """Then `live` is only its start."""
        return len(self.live or b"") > self.place.limit

    def changed_at(self) -> datetime | None:
        path = self.file.parent if self.state == "missing" else self.file
        try:
            return datetime.fromtimestamp(change_time_ns(path.lstat()) / 1e9, UTC)
        except OSError:
            return None


def soul_places(ctx: Context, personality: str) -> list[Place]:
    """The work tree's copy of a soul, then the linked file if there is one. The last is the live file."""
    id, link = FileId(personality), ctx.machine.link(personality)
    places = [Place(id, ctx.path / id.stored, None)]
    if link:
        places.append(Place(id, link.file, link))
    return places


def soul_files(ctx: Context, head: Approved, in_force: Approved) -> list[GuardedFile]:
    return [look(ctx, place, head, in_force) for place in soul_places(ctx, head.personality)]


def look(ctx: Context, place: Place, head: Approved, in_force: Approved) -> GuardedFile:
    """Read a soul's file. `head` is its newest version, which is not always the one `in_force`."""
    placed = ctx.machine.placements.get(place.key)
    approved, since = in_force.soul.to_bytes(), last_in_order(ctx, placed)
    if place.link and not (os.path.isdir(place.file.parent) and os.path.isdir(place.target.parent)):  # noqa: PTH112
        return GuardedFile(place, approved, (), None, head.commit, since, "no folder")
    symlink = str(place.file.readlink()) if os.path.islink(place.file) else None  # noqa: PTH114 (never raises)
    if place.link and place.symlink and symlink != place.symlink:
        # Restoring writes through the old symlink, so an edit at its far end has to be kept first.
        far_end = Link(place.target, place.link.runtime, place.link.home)
        behind = look(ctx, Place(place.id, place.target, far_end), head, in_force)
        if behind.state == "edited" and behind.live is not None:
            return behind
    if symlink not in (None, place.symlink) or (place.symlink and place.target.is_symlink()):
        return GuardedFile(place, approved, (), None, head.commit, since, "new symlink")

    live = read_live(ctx, place)
    if live is None or live == approved:
        fault: Fault | None = None if symlink == place.symlink else "lost symlink"
        return GuardedFile(place, approved, (), live, head.commit, since, fault)
    git = ctx.store.git
    base = placed.commit if placed.commit and git.revision(placed.commit) else head.commit
    texts = (git.read(base, head.path), head.soul.to_bytes(), git.read(head.commit, head.path))
    written = tuple(text for text in texts if text is not None)
    if not placed.held_since:
        base = _edited_from(ctx, head, in_force, base, live)
    start = git.read(base, head.path) or head.soul.to_bytes()
    return GuardedFile(place, approved, written, live, base, since, started_from=Content(start))


def read_live(ctx: Context, place: Place) -> bytes | None:
    """One byte past the size limit at most, which is enough to tell that a file is too large."""
    if place.link:
        return read_file(place.file, place.limit + 1)
    return ctx.store.writer.read_work_tree(place.id.stored, place.limit + 1)


def last_in_order(ctx: Context, placed: Placement) -> datetime | None:
    if placed.held_since:
        return datetime.fromisoformat(placed.held_since)
    written = datetime.fromisoformat(placed.time) if placed.time else None
    return max(filter(None, (written, ctx.machine.health.last_check())), default=None)


def _edited_from(ctx: Context, head: Approved, in_force: Approved, noted: str, edit: bytes) -> str:
    """A crash can come between writing a file and noting it, so a later version that is closer to the edit wins."""
    history, name = ctx.store.history, head.personality
    node = history.at(name, noted)
    if node is None or node.number >= in_force.node.number:
        return noted
    later = history.versions(name, head.commit, after=node.number, before=in_force.node.number + 1, limit=_UNNOTED)
    blobs = {noted: node.blob} | {version.commit: version.blob for version in later}
    lines = {*edit.splitlines()}
    return min(blobs, key=lambda commit: len(lines ^ {*ctx.store.git.blob(blobs[commit]).splitlines()}))


def _only_upkeep_differs(live: bytes, known: bytes) -> bool:
    try:
        return only_upkeep_differs(Soul.parse(live), Soul.parse(known))
    except SoulgitError:
        return False
