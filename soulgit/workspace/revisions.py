"""What a user means by REV: `v3`, a proposal's id, or any git revision."""

import re
from typing import NamedTuple

from soulgit.errors import SoulgitError
from soulgit.soul.document import Soul
from soulgit.store import layout
from soulgit.store.numbering import Node
from soulgit.workspace.approved import Approved
from soulgit.workspace.base import Base
from soulgit.workspace.pending import Standing, find_standing


class Revision(NamedTuple):
    label: str
    node: Node
    """The version in force there. For a proposal it is not on the approved branch."""
    soul: Soul
    proposal: Standing | None = None


def is_version(rev: str) -> bool:
    return re.fullmatch(r"[vV][0-9]{1,12}", rev) is not None


def resolve(ws: Base, head: Approved, rev: str) -> Revision:
    store, history = ws._store, ws._store.history
    if is_version(rev):
        if node := history.version(head.personality, head.commit, int(rev[1:])):
            return Revision(f"v{node.number}", node, history.blobs.soul(node.blob))
        known = f"{head.personality} has v{head.node.first} to v{head.node.number}"
        raise SoulgitError("no_revision", f"there is no {rev}: {known}", "see `soulgit log`")
    found = find_standing(ws.using(head.personality), rev)
    commit = found.branch.commit if found else store.git.revision(rev)
    node = history.at(head.personality, commit) if commit else None
    if not commit or not node:
        cause = (
            f"{head.personality} has no soul at {rev}" if commit else f"{rev!r} is no version, proposal or git revision"
        )
        raise SoulgitError("no_revision", cause, "name a version as `v3`; see `soulgit log` and `soulgit proposals`")
    blob = store.git.blob_id(commit, layout.path_of(head.personality)) or node.blob
    listed = history.version(head.personality, head.commit, node.number)
    label = f"v{node.number}" if listed and listed.commit == node.commit and not found else commit[:12]
    return Revision(label, node, history.blobs.soul(blob), found)


def owner(ws: Base, *revs: str | None) -> str:
    """A proposal's id says whose it is, so it needs no `-p`."""
    for rev in revs:
        if rev and not is_version(rev) and not ws._chosen:
            if found := find_standing(ws, rev):
                return found.branch.personality
            if (commit := ws._store.git.revision(rev)) and commit.startswith(rev.lower()):
                named = [
                    name for name in ws._store.trailers(commit).personality if layout.is_id(name) and ws._has(name)
                ]
                if len(named) == 1:
                    return named[0]
    return ws.personality
