"""Following a rename that was made on another machine."""

from collections.abc import Callable
from pathlib import Path

from soulgit.errors import SoulgitError
from soulgit.machine.placements import key_of
from soulgit.store import layout
from soulgit.store.files import read_file
from soulgit.workspace.core import live
from soulgit.workspace.core.context import Context
from soulgit.workspace.core.guarded_file import soul_files
from soulgit.workspace.core.relocation import relocation
from soulgit.workspace.core.trust import in_force


def orphans(ctx: Context) -> list[str]:
    """The linked souls whose file has left the approved branch."""
    return [name for name in ctx.machine.linked() if is_orphan(ctx, name)]


def is_orphan(ctx: Context, personality: str) -> bool:
    store = ctx.store
    return bool(ctx.machine.link(personality)) and not store.git.blob_id(store.tip(), layout.path_of(personality))


def follow_renames(ctx: Context, notes: list[str], fail: Callable[[str, Exception], None]) -> None:
    """A rename that plain git brought in has moved no link yet. The caller holds the lock."""
    for old in orphans(ctx):
        try:
            if found := renamed_to(ctx, old):
                notes.extend(filter(None, [carry(ctx, old, *found)]))
        except SoulgitError as error:
            fail(old, error)


def renamed_to(ctx: Context, old: str) -> tuple[str, str] | None:
    """For a linked soul whose file has left the branch: its id now, and a commit from before the rename."""
    from soulgit.audit.replay import audit

    store, tip = ctx.store, ctx.store.tip()
    node = store.history.latest(old, tip)
    if node is None:
        return None
    name, before = node.personality, node.commit
    placed = ctx.machine.placements.get(key_of("link", old)).commit
    if placed and store.git.revision(placed) and store.git.blob_id(placed, layout.path_of(old)):
        name, before = old, placed
    new = audit(store.git, tip, before).renamed.get(name)
    return (new, before) if new else None


def obstacle(ctx: Context, old: str, new: str) -> str | None:
    """Why a link must stay with the old id."""
    if ctx.machine.link(new):
        return f"{old} was renamed to {new}, which has a link of its own; `soulgit unlink -p {old}` ends this one"
    if ctx.machine.setting("signers") and not (_is_gone(ctx, old) and in_force(ctx, new)):
        return f"{old} was renamed to {new} with no trusted signature, so its link stays; see `soulgit verify`"
    return None


def carry(ctx: Context, old: str, new: str, before: str) -> str | None:
    """The link, the mode and the proposals follow a rename. Returns a note if there is a link."""
    link = ctx.machine.link(old)
    if link and (cause := obstacle(ctx, old, new)):
        return cause
    is_untouched = link and read_file(link.file) == ctx.store.git.read(before, layout.path_of(old))
    with relocation(ctx, old, new, []):
        pass
    if is_untouched and (wanted := in_force(ctx, new)):
        # No earlier commit has this soul under its new id, so a file that is merely behind would pass for an edit.
        live.put(ctx, soul_files(ctx, wanted, wanted)[-1])
    return f"{old} was renamed to {new}, and its link has followed" if link else None


def _is_gone(ctx: Context, old: str) -> bool:
    """Whether its removal is signed. If not, the version from before is still in force."""
    from soulgit.audit.checkpoints import stale_files

    store, machine = ctx.store, ctx.machine
    stale = stale_files(store, Path(machine.setting("signers")), machine.setting("signers-since"), store.tip())
    return layout.path_of(old) not in stale
