"""What would stop an edit made now from being dealt with. `status` and `sync` ask the same questions."""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from soulgit.errors import SoulgitError
from soulgit.machine import registry
from soulgit.machine.open_files import Mounts
from soulgit.runtimes import Agent
from soulgit.store import layout
from soulgit.store.witness import dropped, is_lost
from soulgit.workspace.core.approved import approved
from soulgit.workspace.core.context import Context
from soulgit.workspace.core.folder import Folder, Survey
from soulgit.workspace.core.guarded_file import soul_places
from soulgit.workspace.core.trust import REWRITE_HINT, files_in_force, rewrite_note
from soulgit.workspace.guard import moves

_ROOM = 64 * 1024
"""The free space that keeping and undoing a small edit takes."""


def of_workspace(ctx: Context) -> Iterator[SoulgitError]:
    if is_lost(ctx.store):
        cause = "the commits from before a rewrite are gone, so no edited file is put back"
        yield SoulgitError("rewritten", cause, "check `soulgit diff`, then run `soulgit verify --accept-rewrite`")
    if is_full(ctx.store.git.common_dir):
        yield _full_disk(ctx.store.git.common_dir)


def of_personalities(ctx: Context, names: list[str], git_is_at_work: bool = False) -> list[tuple[str, SoulgitError]]:
    mounts, adopted = Mounts(), moves.adopted_agents(ctx)
    obstacle = None if git_is_at_work else ctx.store.writer.obstacle()
    found = [(name, hazard) for name in names for hazard in _of_personality(ctx, name, obstacle, mounts, adopted)]
    if dropped(ctx.store) and not is_lost(ctx.store):
        found += [(name, hazard) for name in names for hazard in _of_rewrite(ctx, name)]
    return found


def _of_rewrite(ctx: Context, personality: str) -> Iterator[SoulgitError]:
    in_force = files_in_force(ctx, approved(ctx.store, personality))
    if in_force.is_rewritten and any(tier == "record" for _, tier in in_force.policy.files):
        cause = "history was rewritten, so edits of memory and skills are neither checked nor recorded"
        yield SoulgitError("rewritten", cause, REWRITE_HINT)


def _of_personality(
    ctx: Context, personality: str, obstacle: SoulgitError | None, mounts: Mounts, adopted: list[Agent]
) -> Iterator[SoulgitError]:
    place = soul_places(ctx, personality)[-1]
    folder = place.target.parent
    if not place.link:
        if obstacle:
            yield obstacle
    elif not (os.path.isdir(place.file.parent) and os.path.isdir(folder)):  # noqa: PTH112 (never raises)
        yield moves.folder_is_gone(ctx, personality, place.file)
        return
    elif not os.access(folder, os.W_OK) and not mounts.has_alone(place.target):
        yield SoulgitError("write_failed", f"soulgit cannot write in {folder}", "check the folder's permissions")
    elif is_full(folder):
        yield _full_disk(folder)
    yield from moves.not_loaded(ctx, personality, adopted)
    if mounts.has_stale(place.target):
        cause = f"a container has an earlier {place.file} mounted on its own, which soulgit cannot read or write"
        yield SoulgitError("stale_mount", cause, "restart the container, and better mount the folder than the file")


def of_survey(folder: Folder, survey: Survey) -> Iterator[SoulgitError]:
    """A `review` file that soulgit cannot reach may be loaded all the same."""
    for name, hider in survey.out_of_sight.items():
        if folder.in_force.policy.tier(name) == "review":
            cause = f"{name} cannot be checked: {'it' if hider == name else hider} {survey.left_out[hider]}"
            yield SoulgitError("out_of_reach", cause, "put that right, or take it out with `soulgit policy remove`")
            return


def warnings(ctx: Context, personalities: list[str]) -> Iterator[str]:
    """What the creator should hear of, though the guard goes on."""
    store = ctx.store
    if note := rewrite_note(store):
        yield note
    if fault := store.config_in_force(store.tip())[1]:
        yield f"the committed {fault.message}, so the {layout.CONFIG} from before it is used; {fault.hint}"
    rivals, adopted = registry.Rivals(store.local), moves.adopted_agents(ctx)
    for name in personalities:
        link = ctx.machine.link(name)
        if link and (note := rivals.note(link)):
            yield f"{name}: {note}"
        yield from moves.doubts(ctx, name, adopted)


def deciding_files(ctx: Context, personality: str) -> tuple[Path, ...]:
    """The runtime's files that say which soul it loads."""
    return moves.standing(ctx, personality).depends_on


def is_full(folder: Path) -> bool:
    """Root may use the blocks that a file system keeps back from others."""
    try:
        usage = shutil.disk_usage(folder)
    except OSError:
        return False
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    free = usage.total - usage.used if is_root else usage.free
    return usage.total > 0 and free < _ROOM


def _full_disk(folder: Path) -> SoulgitError:
    return SoulgitError("write_failed", f"the disk that holds {folder} is full", "free some space")
