"""What one commit means for one soul: whether it is a version, which number it has, and who made it."""

import hashlib
import json
import re
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

from soulgit.errors import SoulgitError
from soulgit.soul.document import Soul
from soulgit.soul.encoding import Form
from soulgit.soul.merge import changed_sections
from soulgit.soul.policy import GENESIS, broken_locks, locked_parts
from soulgit.soul.schema import MAX_SOUL_BYTES
from soulgit.soul.scores import Genesis, genesis_of
from soulgit.soul.stamps import version_stamp
from soulgit.soul.stencil import Stencil
from soulgit.store import layout
from soulgit.store.git import Commit, Git
from soulgit.store.trailers import Trailers, parse_trailers, subject_of

MERGES_PROPOSAL = re.compile(r"Merge (?:(?:remote-tracking )?branch '|pull request #\d+ from )(?:[^\s']*/)?proposal/")


class Node(NamedTuple):
    """A version, as the cache holds it."""

    id: int
    previous: int | None
    origin: int
    """The version that fixed the genesis: the first, or the last that set it anew."""
    number: int
    first: int
    """The number of the soul's first version."""
    personality: str
    """Its id at the time, which a rename may since have changed."""
    commit: str
    blob: str
    genesis_blob: str | None
    rules_blob: str
    """This blob, or an earlier one that differs from it only in the values of stamps and reflection lines."""
    content: bytes
    """A hash of all but the stamps."""
    time: int
    source: str
    reason: str
    section_keys: str
    alignment: float
    approved_by: str | None
    proposal: str | None
    is_proposal: bool
    """The commit is the proposal itself. On the approved branch, that means a fast-forward or a rebase."""
    inherited: bool
    """It predates the workspace, so no policy applied to it."""
    locks: str
    """The locked parts in force after it, as JSON."""
    sound: bool
    """It can be decoded, and keeps those locks."""

    @property
    def sections(self) -> list[str]:
        return self.section_keys.split("\n") if self.section_keys else []


class Blobs:
    """Souls by blob id. Neighbouring commits ask for the same few again and again."""

    def __init__(self, git: Git) -> None:
        self._git = git
        self.read = lru_cache(maxsize=32)(self._read)
        self.genesis = lru_cache(maxsize=8)(self._genesis)

    def soul(self, oid: str) -> Soul:
        return self.read(oid)[0]

    def text(self, oid: str | None) -> str:
        return self.soul(oid).text if oid else ""

    def _read(self, oid: str) -> tuple[Soul, bool]:
        """The soul, and whether it was readable. What got past the hook must not stop history from being shown."""
        data = self._git.blob(oid)
        try:
            return Soul.parse(data), True
        except SoulgitError:
            return Soul(data[:MAX_SOUL_BYTES].decode(errors="replace").replace("\0", "\ufffd")), False

    def _genesis(self, blob: str, genesis_blob: str | None) -> Genesis:
        return genesis_of(self.soul(blob), self.text(genesis_blob))


class Numbering:
    def __init__(self, git: Git, blobs: Blobs, node: Callable[[int], Node]) -> None:
        self._git = git
        self._blobs = blobs
        self._node = node
        self._stencil: tuple[bytes, Form, Stencil] | None = None

    def step(self, personality: str, commit: Commit, parents: list[Node | None], new_id: int) -> Node | None:
        """The version in force at `commit`: one of its parents', or a new one with `new_id`."""
        known = list({node.id: node for node in parents if node}.values())
        blob, genesis_blob = self._git.blob_ids(commit.tree, *_paths(personality))
        if blob is None:
            return max(known, key=_rank, default=None)
        if len(known) == 1 and (known[0].blob, known[0].genesis_blob) == (blob, genesis_blob):
            return known[0]

        soul, readable = self._blobs.read(blob)
        trailers = parse_trailers(commit.message)
        if trailers.personality and personality not in trailers.personality:
            trailers = Trailers()
        if len(parents) == 1 and known and readable and known[0].genesis_blob == genesis_blob:
            node = self._reflection(known[0], commit, trailers, soul)
            if node:
                return node._replace(id=new_id, personality=personality, blob=blob)

        content = _content(soul, genesis_blob, soul.unstamped)
        approved = _approved(commit, trailers, known)
        parent = known[0] if approved else max(known, key=_rank, default=None)
        if parent and parent.content == content:
            return parent

        other = next((node for node in known if node is not parent), None)
        inherited = self._is_inherited(commit, trailers, parent)
        now = locked_parts(soul, self._blobs.text(genesis_blob))
        origin, locks, sound = self._locks(now, parent, other, trailers, inherited)
        if origin:
            genesis = self._blobs.genesis(origin.blob, origin.genesis_blob)
        else:
            genesis = self._blobs.genesis(blob, genesis_blob)
        if parent:
            previous, number, first = parent.id, parent.number + 1, parent.first
        else:
            previous, number = None, version_stamp(soul) or 1
            first = number
        source, reason = _stated(commit, trailers, approved, other)
        is_proposal = _is_proposal(trailers, approved, other)
        return Node(
            id=new_id,
            previous=previous,
            origin=origin.id if origin else new_id,
            number=number,
            first=first,
            personality=personality,
            commit=commit.id,
            blob=blob,
            genesis_blob=genesis_blob,
            rules_blob=blob,
            content=content,
            time=commit.time,
            source=source,
            reason=reason,
            section_keys="\n".join(self._changed_sections(parent, soul, genesis_blob)),
            alignment=genesis.alignment(soul),
            approved_by=self._approver(commit, trailers, approved),
            proposal=_proposal_id(commit, trailers, approved, is_proposal),
            is_proposal=is_proposal,
            inherited=inherited,
            locks=locks,
            sound=sound and readable,
        )

    def _is_inherited(self, commit: Commit, trailers: Trailers, parent: Node | None) -> bool:
        """Whether the commit was imported, or made before the repository became a workspace."""
        if parent and not parent.inherited:
            return False
        if trailers.imported_from:
            return True
        return not any(self._git.blob_id(oid, layout.CONFIG) for oid in commit.parents)

    def _changed_sections(self, parent: Node | None, soul: Soul, genesis_blob: str | None) -> tuple[str, ...]:
        if parent is None:
            return changed_sections(None, soul)
        sections = changed_sections(self._blobs.soul(parent.blob), soul)
        if parent.genesis_blob != genesis_blob and "genesis_prompt" not in sections:
            return (*sections, "genesis_prompt")
        return sections

    def _approver(self, commit: Commit, trailers: Trailers, approved: Node | None) -> str | None:
        """Plain git names nobody, so its approver is whoever merged the proposal, or rebased it onto the branch."""
        if trailers.approved_by:
            return trailers.approved_by
        if approved or (trailers.branch and self._git.was_replayed(commit.id)):
            return self._git.committer(commit.id)
        return None

    def _reflection(self, parent: Node, commit: Commit, trailers: Trailers, soul: Soul) -> Node | None:
        """A shortcut for a plain reflection, which leaves the scores and the locks as they were."""
        plain = not (trailers.branch or trailers.proposal or trailers.unlock or trailers.approved_by)
        if trailers.source != "reflection" or not plain or parent.inherited:
            return None
        if self._stencil is None or self._stencil[0] != parent.content:
            old, readable = self._blobs.read(parent.blob)
            if not readable:
                return None
            self._stencil = parent.content, old.form, Stencil(old)
        _, form, stencil = self._stencil
        filled = stencil.fill(soul.text) if form == soul.form else None
        if not filled or not filled.sections:
            return None
        content = _content(soul, parent.genesis_blob, filled.unstamped)
        self._stencil = content, form, stencil
        return parent._replace(
            previous=parent.id,
            number=parent.number + 1,
            commit=commit.id,
            content=content,
            time=commit.time,
            source=trailers.source,
            reason=trailers.reason or subject_of(commit.message),
            section_keys="\n".join(filled.sections),
            approved_by=None,
            proposal=None,
            is_proposal=False,
        )

    def _locks(
        self, now: dict[str, str], parent: Node | None, other: Node | None, trailers: Trailers, inherited: bool
    ) -> tuple[Node | None, str, bool]:
        """The version that fixed the genesis (None for this one), the locks in force, and whether they were kept."""
        written = json.dumps(now)
        if parent is None or GENESIS in trailers.unlock:
            return None, written, True
        # The other side of a merge may hold a deliberate unlock.
        for side in (parent, other) if other and other.sound and not other.is_proposal else (parent,):
            origin = self._node(side.origin)
            if inherited or written == side.locks:
                return origin, written, True
            genesis = self._blobs.genesis(origin.blob, origin.genesis_blob)
            if set(broken_locks(json.loads(side.locks), now, genesis)) <= set(trailers.unlock):
                return origin, written, True
        return self._node(parent.origin), parent.locks, False


@lru_cache(maxsize=16)
def _paths(personality: str) -> tuple[str, str]:
    return layout.path_of(personality), layout.path_of(personality, layout.GENESIS)


def _content(soul: Soul, genesis_blob: str | None, unstamped: str) -> bytes:
    return hashlib.sha1(f"{soul.form!r}{genesis_blob}{unstamped}".encode(), usedforsecurity=False).digest()


def _rank(node: Node) -> tuple[int, bool]:
    return node.number, not node.is_proposal


def _approved(commit: Commit, trailers: Trailers, known: list[Node]) -> Node | None:
    """The proposal that a merge approves. However many commits it has, it then counts as one version."""
    if len(known) != 2:
        return None
    ours, theirs = known
    named = trailers.proposal or MERGES_PROPOSAL.match(commit.message)
    return theirs if named or (theirs.is_proposal and ours.number >= theirs.number - 1) else None


def _stated(commit: Commit, trailers: Trailers, approved: Node | None, other: Node | None) -> tuple[str, str]:
    """The source and the reason. A merge with no trailers of its own has those of the proposal that it brings in."""
    if not trailers.source:
        if approved:
            return approved.source, approved.reason
        if other and other.is_proposal:
            return other.source, other.reason
    return trailers.source or "external", trailers.reason or subject_of(commit.message)


def _is_proposal(trailers: Trailers, approved: Node | None, other: Node | None) -> bool:
    """A proposal stays one when plain git merges the approved branch into it."""
    if trailers.branch:
        return True
    return not (trailers.source or approved) and other is not None and other.is_proposal


def _proposal_id(commit: Commit, trailers: Trailers, approved: Node | None, is_proposal: bool) -> str | None:
    if trailers.proposal:
        return trailers.proposal
    if approved:
        return commit.parents[-1][:12]
    if is_proposal:
        return commit.id[:12]
    return None
