"""Writing approved text into the files that agents read, and noting what each holds."""

import os
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from datetime import datetime

from soulgit import runtimes
from soulgit.machine.access import Access, access_of
from soulgit.machine.open_files import Mounts
from soulgit.store.files import Staged, overwrite_file, remove_empty_folders, writing_to
from soulgit.workspace.core.approved import Approved
from soulgit.workspace.core.context import Context, FileId
from soulgit.workspace.core.guarded_file import GuardedFile, Place, read_live


@contextmanager
def prepared(ctx: Context, file: GuardedFile, data: bytes) -> Iterator[Callable[[], bool]]:
    """Write `data` beside a file, which finds a full disk or a read-only folder while nothing has changed.

    Yields the step that puts it in place. That returns False, and leaves the file, if it was edited since it was read.
    """
    place, access = file.place, _access_for(ctx, file)
    if not place.id.is_soul:
        access = _with_execute_bit(access or _access_of_soul(ctx, place), file.approved_is_executable)

    def unless_edited(write: Callable[[], None]) -> bool:
        if _was_edited(ctx, file):
            return False
        write()
        _mend_symlink(place)
        return True

    if needs_writing_in_place(file, access):
        yield lambda: unless_edited(lambda: overwrite_file(place.target, data, access.mode if access else None))
        return
    staged = Staged(place.target, data) if place.link else ctx.store.writer.checkout.staged(place.id.stored, data)
    with staged:
        if access:
            with writing_to(place.target):
                access.give_to(staged.path)
        yield lambda: unless_edited(staged.publish)


def put(ctx: Context, file: GuardedFile) -> bool:
    """Give a file, whose edit has been kept, its approved text. False if it changed again meanwhile."""
    place = file.place
    agent = place.link and runtimes.Agent(place.link.runtime, place.id.personality, place.file, place.link.home)
    with runtimes.file_lock(agent, place.file) if agent and place.root else nullcontext():
        if file.approved is None:
            return _remove(ctx, file)
        _make_folders(place)
        with prepared(ctx, file, file.approved) as publish:
            return publish()


def needs_writing_in_place(file: GuardedFile, access: Access | None = None) -> bool:
    """A new file would not reach a container that has this one mounted, or could not be given to its owner."""
    target = file.place.target
    found = access_of(target)
    if found is None or target.stat().st_nlink > 1:  # another name may be any file of the user's
        return False
    if access and not access.can_be_given and found[1] == access and os.access(target, os.W_OK):
        return True
    return Mounts().has_alone(target)


def mark_placed(
    ctx: Context, place: Place, commit: str, captured: str | None = None, at: datetime | None = None
) -> None:
    """Note that a file holds the text of `commit`, or held it `at` that time. No earlier call explains an edit."""
    ctx.machine.placements.update(
        place.key,
        commit=commit if place.link else None,
        captured=captured,
        time=(at or ctx.now()).isoformat(),
        held_since=None,
        **access_note(ctx, place),
    )


def access_note(ctx: Context, place: Place) -> dict[str, object]:
    """What to note of who may read a file that is in order."""
    placed, found = ctx.machine.placements.get(place.key), access_of(place.target)
    access = placed.access
    if found and (not placed.seen or _was_changed_in_place(placed.seen, found)):
        access = list(found[1])
    return {"access": access, "seen": found and [found[0], *found[1]]}


def confirm(ctx: Context, file: GuardedFile, in_force: Approved) -> None:
    """Bring the note on a file that holds the approved text up to date. Usually there is nothing to write."""
    git, place = ctx.store.git, file.place
    placed = ctx.machine.placements.get(place.key)
    found = access_of(place.target)
    is_current = not placed.held_since and placed.seen == (found and [found[0], *found[1]])
    if place.link and placed.commit != in_force.commit:
        noted = placed.commit and git.revision(placed.commit) and git.blob_id(placed.commit, in_force.path)
        is_current = is_current and noted == git.blob_id(in_force.commit, in_force.path)
    if not is_current:
        mark_placed(ctx, place, in_force.commit)


def hold(ctx: Context, file: GuardedFile) -> None:
    """Unapproved text stays live, so later checks must not count as having seen the file in order."""
    since = file.since or file.changed_at()
    if since:
        ctx.machine.placements.update(file.place.key, held_since=since.isoformat())


def _access_for(ctx: Context, file: GuardedFile) -> Access | None:
    """Whoever could read a file can read it after a write, however it was saved in between.

    Only a `chmod` or `chown` of the file itself changes that. With an unapproved edit, it cannot let anyone new in.
    """
    placed = ctx.machine.placements.get(file.place.key)
    found = access_of(file.place.target)
    if not placed.access:
        return found[1] if found else None
    noted = Access(*placed.access)
    if not (found and _was_changed_in_place(placed.seen, found)):
        return noted
    if file.state == "approved":
        return found[1]
    return noted._replace(mode=noted.mode & (found[1].mode | stat.S_IRWXU))


def _was_changed_in_place(seen: object, found: tuple[int, Access]) -> bool:
    inode, access = found
    return isinstance(seen, list) and seen[0] == inode and seen[1:] != list(access)


def _access_of_soul(ctx: Context, place: Place) -> Access:
    """A file that soulgit has to make is for the same readers as the soul."""
    noted = ctx.machine.placements.get(place._replace(id=FileId(place.id.personality)).key).access
    if noted:
        return Access(*noted)
    folder = place.file.parent.stat()
    return Access(stat.S_IMODE(folder.st_mode) & 0o664, folder.st_uid, folder.st_gid)


def _with_execute_bit(access: Access, executable: bool) -> Access:
    if executable == bool(access.mode & stat.S_IXUSR):
        return access
    readers = access.mode & 0o444
    return access._replace(mode=access.mode | readers >> 2 if executable else access.mode & ~0o111)


def _was_edited(ctx: Context, file: GuardedFile) -> bool:
    return file.fault != "new symlink" and read_live(ctx, file.place) != file.live


def _make_folders(place: Place) -> None:
    if place.root is None:
        return
    for folder in reversed(place.file.parents):
        if place.root in folder.parents and not folder.is_dir():
            with writing_to(folder):
                above = folder.parent.stat()
                folder.mkdir()
                Access(stat.S_IMODE(above.st_mode), above.st_uid, above.st_gid).give_to(folder)


def _remove(ctx: Context, file: GuardedFile) -> bool:
    """Its folders go with it if that empties them, short of the topmost, which the runtime may expect."""
    place = file.place
    assert place.root
    if _was_edited(ctx, file):
        return False
    with writing_to(place.file):
        place.file.unlink(missing_ok=True)
    remove_empty_folders(place.file.parent, place.root / place.file.relative_to(place.root).parts[0])
    return True


def _mend_symlink(place: Place) -> None:
    if not place.symlink or (place.file.is_symlink() and str(place.file.readlink()) == place.symlink):
        return
    temporary = place.file.with_name(f".{place.file.name}.soulgit-link")
    with writing_to(place.file):
        temporary.unlink(missing_ok=True)
        temporary.symlink_to(place.symlink)
        temporary.replace(place.file)
