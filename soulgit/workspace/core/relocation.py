"""A commit that renames, deletes or restores a personality, together with all that git does not hold.

Files move first, then the branch, then the link and the proposals. As in the writer, the branch decides: after a crash
the journal's moves are undone if the commit is not there, and the rest is finished if it is.
"""

import errno
import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from soulgit.errors import SoulgitError
from soulgit.store import layout, metadata, proposals
from soulgit.store.files import read_file, remove_empty_folders, replace_file, writing_to
from soulgit.store.locks import signals_deferred
from soulgit.store.trailers import was_closed_by_deletion
from soulgit.workspace.core.context import Context
from soulgit.workspace.core.proposals import standing
from soulgit.workspace.core.signing import creator_name

Moves = list[tuple[Path, Path]]


@contextmanager
def relocation(ctx: Context, old: str | None, new: str | None, moves: Moves) -> Iterator[None]:
    """The body makes the commit. `old` is None for a restoration, and `new` for a deletion."""
    journal = _journal(ctx)
    if journal.exists():
        hint = "see that the workspace can be written and that git holds no lock, then try again"
        raise SoulgitError("busy", f"an earlier change of a personality is unfinished ({journal})", hint)
    with signals_deferred():
        replace_file(journal, json.dumps({"old": old, "new": new, "moves": moves}, default=str).encode())
        try:
            for source, target in moves:
                _move(source, target)
            yield
        except BaseException:
            _undo(moves)
            journal.unlink()
            raise
        _finish(ctx, old, new)
        journal.unlink()


def recover(ctx: Context) -> None:
    """Finish or undo what a killed process left, unless it is in fact still running or this user may only read."""
    if not _journal(ctx).exists():
        return
    with suppress(SoulgitError), ctx.store.writer.locked(wait=0):
        if data := read_file(_journal(ctx)):
            entry = json.loads(data)
            old, new = entry["old"], entry["new"]
            if bool(ctx.store.git.blob_id(ctx.store.tip(), layout.path_of(new or old))) == bool(new):
                _finish(ctx, old, new)
            else:
                _undo([(Path(source), Path(target)) for source, target in entry["moves"]])
            _journal(ctx).unlink()


def _journal(ctx: Context) -> Path:
    return ctx.store.local / "relocation.json"


def _move(source: Path, target: Path) -> None:
    with writing_to(source):
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            source.rename(target)
        except OSError as error:
            # Only between disks: `shutil.move` would also answer a refusal by copying.
            if error.errno != errno.EXDEV:
                raise
            shutil.move(source, target)


def _undo(moves: Moves) -> None:
    for source, target in reversed(moves):
        if os.path.lexists(target) and not os.path.lexists(source):
            _move(target, source)


def _finish(ctx: Context, old: str | None, new: str | None) -> None:
    """Every step can be run again."""
    if old:
        ctx.machine.rename(old, new, ctx.store.tip())
    if old and new and ctx.chosen == old:
        ctx.chosen = new
    if old and new:
        path = layout.path_of(new, layout.METADATA)
        if (data := read_file(ctx.path / path)) and (text := metadata.renamed(data, old, new)) != data:
            ctx.store.writer.replace_work_tree(path, text)
        _carry_proposals(ctx, old, new)
    elif old:
        waiting = proposals.branches(ctx.store, old, rejected=False)
        proposals.reject(
            ctx.store, waiting, "its personality was deleted", creator_name(ctx), ctx.now(), source="system"
        )
        remove_empty_folders(ctx.path / layout.PERSONALITIES, ctx.path)
    elif new:
        _reopen_proposals(ctx, new)


def _carry_proposals(ctx: Context, old: str, new: str) -> None:
    """Only the refs move, so each proposal keeps its id."""
    for branch in proposals.branches(ctx.store, old):
        spaces = (layout.PROPOSAL_REFS, layout.BLOCKED_REFS, layout.REJECTED_REFS)
        space = next(space for space in spaces if branch.ref.startswith(space))
        _move_ref(ctx, branch, f"{space}{new}/{branch.ref.rpartition('/')[2]}", branch.target)


def _reopen_proposals(ctx: Context, personality: str) -> None:
    for branch in proposals.branches(ctx.store, personality):
        if branch.rejection and was_closed_by_deletion(branch.rejection):
            state = standing(ctx, branch._replace(rejection=None)).proposal.state
            space = layout.BLOCKED_REFS if state == "blocked" else layout.PROPOSAL_REFS
            _move_ref(ctx, branch, f"{space}{personality}/{branch.slug or branch.id}", branch.commit)


def _move_ref(ctx: Context, branch: proposals.Branch, ref: str, target: str) -> None:
    store = ctx.store
    if store.git.ref(ref) not in (None, target):
        ref = f"{ref}-{branch.id}"
    store.writer.set_ref(ref, target, store.git.ref(ref))
    store.writer.set_ref(branch.ref, None, branch.target)
