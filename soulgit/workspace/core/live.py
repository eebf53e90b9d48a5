"""Writing approved text into the files that agents read, and noting what each holds."""

import os
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from soulgit.machine.access import Access, access_of
from soulgit.machine.open_files import is_mounted_alone
from soulgit.store.files import Staged, overwrite_file, writing_to
from soulgit.workspace.core.approved import Approved
from soulgit.workspace.core.context import Context
from soulgit.workspace.core.guarded_file import GuardedFile, Place, read_live


@contextmanager
def prepared(ctx: Context, file: GuardedFile, data: bytes) -> Iterator[Callable[[], bool]]:
    """Write `data` beside a file, which finds a full disk or a read-only folder while nothing has changed.

    Yields the step that puts it in place. That returns False, and leaves the file, if it was edited since it was read.
    """
    place, access = file.place, _access_for(ctx, file)

    def unless_edited(write: Callable[[], None]) -> bool:
        if file.fault != "new symlink" and read_live(ctx, place) != file.live:
            return False
        write()
        _mend_symlink(place)
        return True

    if needs_writing_in_place(file, access):
        yield lambda: unless_edited(lambda: overwrite_file(place.target, data))
        return
    staged = Staged(place.target, data) if place.link else ctx.store.writer.checkout.staged(place.id.stored, data)
    with staged:
        if access:
            with writing_to(place.target):
                access.give_to(staged.path)
        yield lambda: unless_edited(staged.publish)


def put(ctx: Context, file: GuardedFile, data: bytes) -> bool:
    """Replace a file whose edit, if any, has been kept. False if it changed again meanwhile."""
    with prepared(ctx, file, data) as publish:
        return publish()


def needs_writing_in_place(file: GuardedFile, access: Access | None = None) -> bool:
    """A new file would not reach a container that has this one mounted, or could not be given to its owner."""
    target = file.place.target
    found = access_of(target)
    if found is None or target.stat().st_nlink > 1:  # another name may be any file of the user's
        return False
    if access and not access.can_be_given and found[1] == access and os.access(target, os.W_OK):
        return True
    return is_mounted_alone(target)


def mark_placed(ctx: Context, place: Place, commit: str, captured: str | None = None) -> None:
    """Note that a file now holds the text of `commit`."""
    placed = ctx.machine.placements.get(place.key)
    found = access_of(place.target)
    access = placed.access
    if found and (not placed.seen or _was_changed_in_place(placed.seen, found)):
        access = list(found[1])
    ctx.machine.placements.update(
        place.key,
        commit=commit if place.link else None,
        captured=captured,
        access=access,
        seen=found and [found[0], *found[1]],
        time=ctx.now().isoformat(),
        held_since=None,
    )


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


def _mend_symlink(place: Place) -> None:
    if not place.symlink or (place.file.is_symlink() and str(place.file.readlink()) == place.symlink):
        return
    temporary = place.file.with_name(f".{place.file.name}.soulgit-link")
    with writing_to(place.file):
        temporary.unlink(missing_ok=True)
        temporary.symlink_to(place.symlink)
        temporary.replace(place.file)
