"""What a user means by REV: `v3`, a proposal's id, or any git revision."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from soulgit.errors import SoulgitError
from soulgit.soul.document import Soul
from soulgit.soul.stamps import only_upkeep_differs
from soulgit.store import layout
from soulgit.store.history import History
from soulgit.store.numbering import Node
from soulgit.workspace.core.approved import Approved
from soulgit.workspace.core.context import Context
from soulgit.workspace.core.proposals import Standing, find_approval, find_standing

_BATCH = 2000


class Revision(NamedTuple):
    label: str
    node: Node
    """The version in force there. For a proposal it is not on the approved branch."""
    soul: Soul
    proposal: Standing | None = None


def is_version(rev: str) -> bool:
    if not isinstance(rev, str):
        raise SoulgitError("usage", f"a revision is text, and {rev!r} is not", 'name version 3 as "v3"')
    return re.fullmatch(r"[vV][0-9]{1,12}", rev) is not None


def resolve(ctx: Context, head: Approved, rev: str) -> Revision:
    store, history = ctx.store, ctx.store.history
    if is_version(rev):
        if node := history.version(head.personality, head.commit, int(rev[1:])):
            return Revision(f"v{node.number}", node, history.blobs.soul(node.blob))
        known = f"{head.personality} has v{head.node.first} to v{head.node.number}"
        raise SoulgitError("no_revision", f"there is no {rev}: {known}", "see `soulgit log`")
    found = find_standing(ctx.using(head.personality), rev)
    if not found and (approval := find_approval(ctx.using(head.personality), rev)):
        return resolve(ctx, head, f"v{approval[1].number}")
    commit = found.branch.commit if found else store.git.revision(rev)
    # A rename leaves earlier commits with the soul under its old id.
    path = found.branch.path if found else layout.path_of(head.personality)
    node = history.at(layout.owner_of(path) or head.personality, commit) if commit else None
    if commit and not node:
        node = next((n for n in history.versions(head.personality, head.commit) if n.commit == commit), None)
    if not commit or not node:
        cause = (
            f"{head.personality} has no soul at {rev}" if commit else f"{rev!r} is no version, proposal or git revision"
        )
        raise SoulgitError("no_revision", cause, "name a version as `v3`; see `soulgit log` and `soulgit proposals`")
    blob = store.git.blob_id(commit, path) or node.blob
    label = f"v{node.number}" if not found and is_listed(history, head, node) else commit[:12]
    return Revision(label, node, history.blobs.soul(blob), found)


def is_listed(history: History, head: Approved, node: Node) -> bool:
    """Whether a version is one of the approved branch."""
    listed = history.version(head.personality, head.commit, node.number)
    return listed is not None and listed.commit == node.commit


def batches(history: History, head: Approved, after: int, last: int, doing: str) -> Iterator[list[Node]]:
    """The approved versions above `after` up to `last`, oldest first, a memory's worth at a time."""
    for start in range(after, last, _BATCH):
        if history.progress and start > after:
            history.progress(f"{doing} {head.personality}", start - after)
        end = min(start + _BATCH, last) + 1
        yield [*history.versions(head.personality, head.commit, after=start, before=end)][::-1]


def reviewed_soul(ctx: Context, head: Approved, base: str | None) -> Soul:
    """The soul at the commit that a review was shown against. Only stamps and reflection lines may differ today."""
    soul = head.soul if base is None else resolve(ctx, head, base).soul
    if not only_upkeep_differs(soul, head.soul):
        raise stale(head)
    return soul


def stale(head: Approved) -> SoulgitError:
    cause = f"{head.personality} has changed since this was shown, and is now v{head.node.number}"
    return SoulgitError("stale", cause, "look at the change again, then decide; nothing was written")


def owner(ctx: Context, *revs: str | None) -> str:
    """A proposal's id says whose it is, so it needs no `-p`."""
    for rev in revs:
        if rev and not is_version(rev) and not ctx.chosen:
            if found := find_standing(ctx, rev):
                return found.branch.personality
            if approval := find_approval(ctx, rev):
                return approval[0]
            if (commit := ctx.store.git.revision(rev)) and commit.startswith(rev.lower()):
                named = [
                    name for name in ctx.store.trailers(commit).personality if layout.is_id(name) and ctx.has(name)
                ]
                if len(named) == 1:
                    return named[0]
    return ctx.personality
