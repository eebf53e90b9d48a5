"""Following a rename that was made on another machine."""

from pathlib import Path

from soulgit.audit.checkpoints import stale_files
from soulgit.audit.replay import audit
from soulgit.store import layout
from soulgit.store.files import read_file
from soulgit.workspace.core import live
from soulgit.workspace.core.context import Base
from soulgit.workspace.core.relocation import relocation
from soulgit.workspace.core.trust import in_force


def renamed_to(ws: Base, old: str) -> tuple[str, str] | None:
    """For a linked soul whose file has left the branch: its id now, and a commit from before the rename."""
    store, tip = ws._store, ws._store.tip()
    node = store.history.latest(old, tip)
    if node is None:
        return None
    placed = ws._machine.placed.read().get(f"link:{old}", {}).get("commit")
    known = placed and store.git.revision(placed) and store.git.blob_id(placed, layout.path_of(old))
    name, before = (old, placed) if known else (node.personality, node.commit)
    new = audit(store.git, tip, before).renamed.get(name)
    return (new, before) if new else None


def obstacle(ws: Base, old: str, new: str) -> str | None:
    """Why a link must stay with the old id."""
    if ws._machine.link(new):
        return f"{old} was renamed to {new}, which has a link of its own; `soulgit unlink -p {old}` ends this one"
    if ws._machine.setting("signers") and not (_is_gone(ws, old) and in_force(ws, new)):
        return f"{old} was renamed to {new} with no trusted signature, so its link stays; see `soulgit verify`"
    return None


def _is_gone(ws: Base, old: str) -> bool:
    """Whether its removal is signed. If not, the version from before is still in force."""
    store, machine = ws._store, ws._machine
    stale = stale_files(store, Path(machine.setting("signers")), machine.setting("signers-since"), store.tip())
    return layout.path_of(old) not in stale


def carry(ws: Base, old: str, new: str, before: str) -> str | None:
    """The link, the mode and the proposals follow a rename. Returns a note if there is a link."""
    git, link = ws._store.git, ws._machine.link(old)
    if link and (cause := obstacle(ws, old, new)):
        return cause
    untouched = link and read_file(link.file) == git.read(before, layout.path_of(old))
    with relocation(ws, old, new, []):
        pass
    ws._chosen = new if ws._chosen == old else ws._chosen
    if untouched and (wanted := in_force(ws, new)):
        # No earlier commit has this soul under its new id, so a file that is merely behind would pass for an edit.
        live.put_back(ws, wanted, live.copies(ws, wanted, wanted)[-1])
    return f"{old} was renamed to {new}, and its link has followed" if link else None
