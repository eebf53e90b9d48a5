"""An edit whose writer still has the file open.

The approved text cannot wait for the writer, and half an edit would make a false proposal. So the open file gets a
second, hidden name before the approved text takes its place. The writer goes on into it, and it is proposed
once it is closed.
"""

import time
from datetime import UTC, datetime, timedelta

from soulgit.machine.open_files import is_being_written
from soulgit.machine.state import Link
from soulgit.store.files import writing_to
from soulgit.workspace.core import live
from soulgit.workspace.core.approved import Approved
from soulgit.workspace.core.capture import Capture, keep_edit
from soulgit.workspace.core.context import Context
from soulgit.workspace.core.guarded_file import GuardedFile, Place, read_live

_PATIENCE_SECONDS = 30
"""After this long without a write, what there is of an edit is proposed, though its file is still open."""
_RECORD_SECONDS = 5


def is_open(file: GuardedFile) -> bool:
    return file.live is not None and is_being_written(file.place.target)


def is_unfinished_record(file: GuardedFile) -> bool:
    """A record stays live anyway, so it can wait for its writer, though not so long that holding it open would pay."""
    waited = datetime.now(UTC) - file.since if file.since else timedelta()
    return is_open(file) and _is_recent(file.place, _RECORD_SECONDS) and waited.total_seconds() < _PATIENCE_SECONDS


def set_aside(ctx: Context, file: GuardedFile) -> Capture | None:
    """None unless the file is still being written."""
    if not is_open(file) or live.needs_writing_in_place(file):
        return None
    note = f"an edit of {file.file} is still being written"
    if ctx.is_observing(file.place.id.personality):
        return Capture(None, True, note) if _is_recent(file.place) else None
    target, placements = file.place.target, ctx.machine.placements
    with writing_to(target):
        name = f".{target.name}.soulgit-open-{target.stat().st_ino}"
        placements.update(file.place.key, unfinished={**placements.get(file.place.key).unfinished, name: file.base})
        if not target.with_name(name).exists():
            target.with_name(name).hardlink_to(target)
    return Capture(None, False, f"{note}, and becomes a proposal when it is finished")


def collect(ctx: Context, place: Place, head: Approved) -> bool:
    """Propose the edits that were set aside and have been finished since. True if any is still open."""
    placements = ctx.machine.placements
    waiting = dict(placements.get(place.key).unfinished)
    for name, base in list(waiting.items()):
        path = place.target.with_name(name)
        aside = Place(place.id, path, Link(path, "file", path.parent), place.root)
        still_open = is_being_written(path)
        if still_open and _is_recent(aside):
            continue
        text = None if path.is_symlink() else read_live(ctx, aside)
        if text is not None:
            keep_edit(ctx, head, GuardedFile(aside, None, (), text, base, None), place.file.name)
        if not still_open:
            with writing_to(path):
                path.unlink(missing_ok=True)
            del waiting[name]
    placements.update(place.key, unfinished=waiting)
    return bool(waiting)


def _is_recent(place: Place, seconds: float = _PATIENCE_SECONDS) -> bool:
    return time.time() - place.target.stat().st_mtime < seconds
