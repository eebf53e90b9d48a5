"""Which version each rule comes from."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from soulgit.soul.credentials import mask
from soulgit.soul.document import Soul
from soulgit.soul.edit import find_section
from soulgit.soul.lineage import Origin, Origins, follow
from soulgit.soul.pairing import Place
from soulgit.soul.schema import same_section, section_key
from soulgit.store.history import History
from soulgit.store.numbering import Node
from soulgit.workspace.approved import Approved, approved
from soulgit.workspace.base import Base
from soulgit.workspace.reading import describer
from soulgit.workspace.results import Version
from soulgit.workspace.revisions import batches, is_listed, owner, resolve


@dataclass(frozen=True)
class Blame:
    """A rule, and the version that gave it these words."""

    section: str
    line: int
    """For a deleted rule, in the last version that had it."""
    text: str
    version: int
    commit: str
    time: str
    source: str
    reason: str
    approved_by: str | None
    added_in: int
    """The version in which the rule first stood, in any wording."""
    removed: Version | None = None


class _Rule(NamedTuple):
    section: str
    line: int
    text: str
    worded: int
    added: int
    removed: int | None = None


class Blaming(Base):
    def blame(self, rev: str | None = None, *, deleted: bool = False, section: str | None = None) -> list[Blame]:
        """Every rule in file order; with `deleted`, the rules that are gone instead, the latest removal first."""
        head = approved(self._store, owner(self, rev))
        history = self._store.history
        node, soul = resolve(self, head, rev)[1:3] if rev else (head.node, head.soul)
        aside: dict[int, Node] = {}
        listed: Node | None = node
        while listed and not is_listed(history, head, listed):
            aside[listed.number], listed = listed, history.previous(listed)
        trace = _Trace(history, deleted)
        if listed:
            trace.reach(head, listed)
        trace.advance(reversed(aside.values()))

        gone = sorted(trace.gone.values(), key=lambda rule: (-(rule.removed or 0), rule.line))
        origins = (origin for found in soul.sections for origin in trace.origins.get(found.key, ()))
        rules = gone if deleted else [*_numbered(soul, zip(soul.rules(), origins, strict=True))]
        if section is not None:
            key = section_key(section) if deleted and not soul.section(section) else find_section(soul, section).key
            rules = [rule for rule in rules if same_section(rule.section, key)]
        describe = describer(self, head)

        @cache
        def version(number: int) -> Version:
            return describe(aside.get(number) or history.version(head.personality, head.commit, number) or node)

        return [_blame(rule, version(rule.worded), version(rule.removed) if rule.removed else None) for rule in rules]


class _Trace:
    """The origin of every rule at one version, carried forward from the nearest version that the cache knows."""

    def __init__(self, history: History, deleted: bool) -> None:
        self._history, self._deleted = history, deleted
        # Deleted rules pile up with age, so only those who ask for them pay for them.
        self._kind = "blame-deleted" if deleted else "blame"
        self._node: Node | None = None
        self.origins: Origins = {}
        self.gone: dict[str, _Rule] = {}

    def reach(self, head: Approved, node: Node) -> None:
        start = self._resume(head, node)
        if start < node.number:
            for nodes in batches(self._history, head, start, node.number, "following the rules of"):
                self.advance(nodes)
            self._history.remember(self._kind, {_key(node): json.dumps([self.origins, [*self.gone.values()]])})

    def advance(self, nodes: Iterable[Node]) -> None:
        for node in nodes:
            if self._node is None or node.rules_blob != self._node.rules_blob:
                self._step(node)
            self._node = node

    def _step(self, node: Node) -> None:
        old = self._history.blobs.soul(self._node.blob) if self._node else Soul("")
        soul = self._history.blobs.soul(node.blob)
        self.origins, gone = follow(old, self.origins, soul, node.number)
        if not self._deleted:
            return
        self.gone |= {rule.text: rule for rule in _numbered(old, gone, node.number)}
        for _, rule in soul.rules():
            self.gone.pop(rule.text, None)

    def _resume(self, head: Approved, node: Node) -> int:
        """Load the newest trace at or before `node`, and return its version."""
        history, below, size = self._history, node.number + 1, 16
        while nodes := [*history.versions(head.personality, head.commit, before=below, limit=size)]:
            known = history.recall(self._kind, [*map(_key, nodes)])
            if found := next((node for node in nodes if _key(node) in known), None):
                origins, gone = json.loads(known[_key(found)])
                self.origins = {key: [*map(Origin._make, rules)] for key, rules in origins.items()}
                self.gone = {rule.text: rule for rule in map(_Rule._make, gone)}
                self._node = found
                return found.number
            below, size = nodes[-1].number, min(size * 4, 2000)
        return node.first - 1


def _key(node: Node) -> str:
    return node.commit + node.personality


def _numbered(soul: Soul, rules: Iterable[tuple[Place, Origin]], removed: int | None = None) -> Iterator[_Rule]:
    offset, line = 0, 1
    for (section, rule), origin in sorted(rules, key=lambda entry: entry[0][0].start + entry[0][1].start):
        line += soul.text.count("\n", offset, section.body_start + rule.start)
        offset = section.body_start + rule.start
        yield _Rule(section.key, line, rule.text, *origin, removed)


def _blame(rule: _Rule, by: Version, removed: Version | None) -> Blame:
    facts = by.version, by.commit, by.time, by.source, by.reason, by.approved_by
    return Blame(rule.section, rule.line, mask(rule.text), *facts, rule.added, removed)
