"""Reading a soul and its versions."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice

from soulgit.errors import SoulgitError
from soulgit.soul.document import Soul
from soulgit.soul.model import SoulModel, model_of
from soulgit.soul.policy import SOURCES
from soulgit.soul.schema import section_key
from soulgit.store.numbering import Node
from soulgit.workspace.approved import Approved, approved, timestamp, version_of
from soulgit.workspace.base import Base
from soulgit.workspace.pending import standings
from soulgit.workspace.results import Version
from soulgit.workspace.revisions import owner, resolve


class Reading(Base):
    def soul(self, rev: str | None = None) -> Soul:
        """The approved soul, or the one at `rev`."""
        head = approved(self._store, owner(self, rev))
        return resolve(self, head, rev).soul if rev else head.soul

    def show(self, rev: str | None = None) -> SoulModel:
        """The same as a flat record, with the version, time and alignment that history gives it."""
        head = approved(self._store, owner(self, rev))
        found = resolve(self, head, rev) if rev else None
        node, soul = (found.node, found.soul) if found else (head.node, head.soul)
        genesis = self._store.history.genesis(node)
        stated = "" if genesis.origin == "whole_text" else genesis.text
        return model_of(soul, stated, node.alignment, node.number, timestamp(node.time))

    def log(
        self,
        limit: int | None = None,
        *,
        section: str | None = None,
        source: str | None = None,
        grep: str | None = None,
        before: int | None = None,
    ) -> list[Version]:
        """Versions, newest first. `grep` keeps those where a phrase came or went; `before` pages by number."""
        head = approved(self._store, self.personality)
        if source is not None and source not in SOURCES:
            raise SoulgitError("usage", f"{source!r} is not a source", f"choose from {', '.join(SOURCES)}")
        if section is not None and not section.startswith("_"):
            found = head.soul.section(section)
            section = found.key if found else section_key(section)
        squashed = self._squashed(head)
        # The cache knows a squash only as `external`, so its real source is filtered for here.
        narrow = None if squashed else source
        nodes: Iterable[Node] = self._store.history.versions(
            head.personality,
            head.commit,
            before=before,
            source=narrow,
            section=section,
            limit=None if grep or narrow != source else limit,
        )
        if grep:
            nodes = self._mentioning(nodes, grep)
        versions = (squashed.get(node.commit) or version_of(node, head.personality) for node in nodes)
        return list(islice((version for version in versions if source in (None, version.source)), limit))

    def _squashed(self, head: Approved) -> dict[str, Version]:
        """Versions that say nothing of the proposal that they landed, which its branch still tells."""
        return {
            node.commit: replace(
                version_of(node, head.personality),
                source=entry.proposal.source,
                reason=entry.proposal.reason,
                approved_by=self._store.git.committer(node.commit),
                proposal=entry.proposal.id,
            )
            for entry in standings(self, head.personality)
            if (node := entry.landed) and not node.proposal
        }

    def _mentioning(self, nodes: Iterable[Node], phrase: str) -> Iterator[Node]:
        history = self._store.history
        wanted = " ".join(phrase.casefold().split())

        def count(node: Node | None) -> int:
            return " ".join(history.blobs.soul(node.blob).unstamped.casefold().split()).count(wanted) if node else 0

        return (node for node in nodes if count(node) != count(history.previous(node)))
