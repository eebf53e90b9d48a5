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
from soulgit.store import layout, proposals
from soulgit.store.files import read_file, remove_empty_folders, replace_file, writing_to
from soulgit.store.locks import signals_deferred
from soulgit.workspace.core.context import MOVES_JOURNAL, Base
from soulgit.workspace.core.proposals import standing
from soulgit.workspace.core.versions import creator_name
from soulgit.workspace.personalities import metadata as describing

Moves = list[tuple[Path, Path]]

_DELETED = "its personality was deleted"


@contextmanager
def relocation(ws: Base, old: str | None, new: str | None, moves: Moves) -> Iterator[None]:
    """The body makes the commit. `old` is None for a restoration, and `new` for a deletion."""
    journal = _journal(ws)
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
        _finish(ws, old, new)
        journal.unlink()


def recover(ws: Base) -> None:
    """Unless the relocation is in fact still running, or this user may only read."""
    with suppress(SoulgitError), ws._store.writer.locked(wait=0):
        if data := read_file(_journal(ws)):
            entry = json.loads(data)
            old, new = entry["old"], entry["new"]
            if bool(ws._store.git.blob_id(ws._store.tip(), layout.path_of(new or old))) == bool(new):
                _finish(ws, old, new)
            else:
                _undo([(Path(source), Path(target)) for source, target in entry["moves"]])
            _journal(ws).unlink()


def _journal(ws: Base) -> Path:
    return ws._store.local / MOVES_JOURNAL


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


def _finish(ws: Base, old: str | None, new: str | None) -> None:
    """Every step can be run again."""
    if old:
        _carry_state(ws, old, new)
    if old and new:
        path = layout.path_of(new, layout.METADATA)
        if (data := read_file(ws.path / path)) and (text := describing.renamed(data, old, new)) != data:
            ws._store.writer.replace_work_tree(path, text)
        _carry_proposals(ws, old, new)
    elif old:
        for branch in proposals.branches(ws._store, old, rejected=False):
            proposals.reject(ws._store, branch, _DELETED, creator_name(ws), ws._clock())
        remove_empty_folders(ws.path / layout.PERSONALITIES, ws.path)
    elif new:
        _reopen_proposals(ws, new)


def _carry_state(ws: Base, old: str, new: str | None) -> None:
    with ws._machine.placed.edit() as placed:
        for kind in ("tree", "link"):
            if (entry := placed.pop(f"{kind}:{old}", None)) and new:
                # Earlier commits have no soul at the new path.
                placed[f"{kind}:{new}"] = entry | ({"commit": ws._store.tip()} if "commit" in entry else {})
    with ws._machine.state.edit() as state:
        for table in (state.get("links", {}), state.get("modes", {})):
            if (entry := table.pop(old, None)) and new:
                table[new] = entry
        if state.get("active") == old:
            state["active"] = new


def _carry_proposals(ws: Base, old: str, new: str) -> None:
    """Only the refs move, so each proposal keeps its id."""
    for branch in proposals.branches(ws._store, old):
        spaces = (layout.PROPOSAL_REFS, layout.BLOCKED_REFS, layout.REJECTED_REFS)
        space = next(space for space in spaces if branch.ref.startswith(space))
        _move_ref(ws, branch, f"{space}{new}/{branch.ref.rpartition('/')[2]}", branch.target)


def _reopen_proposals(ws: Base, personality: str) -> None:
    for branch in proposals.branches(ws._store, personality):
        if branch.rejection and branch.rejection.reason == _DELETED:
            state = standing(ws, branch._replace(rejection=None)).proposal.state
            space = layout.BLOCKED_REFS if state == "blocked" else layout.PROPOSAL_REFS
            _move_ref(ws, branch, f"{space}{personality}/{branch.slug or branch.id}", branch.commit)


def _move_ref(ws: Base, branch: proposals.Branch, ref: str, target: str) -> None:
    store = ws._store
    if store.git.ref(ref) not in (None, target):
        ref = f"{ref}-{branch.id}"
    store.writer.set_ref(ref, target, store.git.ref(ref))
    store.writer.set_ref(branch.ref, None, branch.target)
