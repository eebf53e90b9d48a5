"""Which version each rule comes from."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache, lru_cache

from soulgit.policy.cause import Cause
from soulgit.results import Made, Version
from soulgit.soul.credentials import mask
from soulgit.soul.document import Soul
from soulgit.soul.edit import find_section
from soulgit.soul.lineage import Origin, Origins, follow
from soulgit.soul.schema import same_section, section_key
from soulgit.store.history import History
from soulgit.store.numbering import Node
from soulgit.store.repository import Store
from soulgit.workspace.core.approved import Approved
from soulgit.workspace.core.context import Context
from soulgit.workspace.core.describing import describer, file_version
from soulgit.workspace.core.file_revisions import locate, require_version, resolve_file
from soulgit.workspace.core.revisions import batches, is_listed, resolve
from soulgit.workspace.history.file_blame import (
    Traced,
    author_of,
    loosened,
    numbered,
    standing_rules,
    trace_lines,
    trace_rules,
)
from soulgit.workspace.history.log import phrase_pattern


@dataclass(frozen=True)
class Blame(Made):
    """A rule, and the version that gave it these words."""

    section: str
    line: int
    """For a deleted rule, in the last version that had it."""
    text: str
    version: int
    commit: str
    """If the version is a merge of two machines, this and the facts below are of the commit that wrote the rule."""
    time: str
    source: str
    reason: str
    approved_by: str | None
    added_in: int
    """The version in which the rule first stood, in any wording."""
    removed: Version | None = None
    became: str | None = None
    """For a rule that was loosened or reversed, and not removed: the words that took its place."""
    author: str | None = None
    cause: Cause | None = None
    approval: str | None = None


def blame(
    ctx: Context,
    rev: str | None = None,
    *,
    deleted: bool = False,
    section: str | None = None,
    path: str | None = None,
    grep: str | None = None,
) -> list[Blame]:
    file, head = locate(ctx, path, rev)
    require_version(ctx, head, file)
    if file.is_soul:
        rules = _blame_soul(ctx, head, rev, deleted, section)
    else:
        rules = _blame_file(ctx, head, file.path, rev, deleted, section)
    # Whoever looks for a rule seldom remembers the order of its words.
    for word in grep.split() if grep else ():
        wanted = phrase_pattern(word)
        rules = [rule for rule in rules if wanted.search(f"{rule.text} {rule.became or ''}".casefold())]
    return rules


def _blame_soul(ctx: Context, head: Approved, rev: str | None, deleted: bool, section: str | None) -> list[Blame]:
    history = ctx.store.history
    node, soul = resolve(ctx, head, rev)[1:3] if rev else (head.node, head.soul)
    aside: dict[int, Node] = {}
    listed: Node | None = node
    while listed and not is_listed(history, head, listed):
        aside[listed.number], listed = listed, history.previous(listed)
    trace = _Trace(history, deleted)
    if listed:
        trace.reach(head, listed)
    trace.advance(reversed(aside.values()))

    gone = sorted(trace.gone.values(), key=lambda rule: (-(rule.removed or 0), rule.line))
    rules = gone if deleted else standing_rules(soul, trace.origins)
    if section is not None:
        key = section_key(section) if deleted and not soul.section(section) else find_section(soul, section).key
        rules = [rule for rule in rules if same_section(rule.section, key)]
    describe = describer(ctx, head)

    authors = _Authors(ctx.store)

    @cache
    def node_of(number: int) -> Node:
        return aside.get(number) or history.version(head.personality, head.commit, number) or node

    @cache
    def told(author: Node, number: int) -> Version:
        return replace(describe(author), version=number)

    def version(rule: Traced, number: int, present: bool) -> Version:
        return told(authors.of(node_of(number), rule, present), number)

    return [
        _blame(rule, version(rule, rule.worded, True), version(rule, rule.removed, False) if rule.removed else None)
        for rule in rules
    ]


def _blame_file(
    ctx: Context, head: Approved, name: str, rev: str | None, deleted: bool, section: str | None
) -> list[Blame]:
    files = ctx.store.files
    last = files.place(head.commit, resolve_file(ctx, head, name, rev).commit)
    versions = [version for version in files.versions(head.personality, head.commit, name) if version.place <= last]
    versions.reverse()
    from soulgit.judge.files import is_markdown

    if is_markdown(name):
        standing, gone = trace_rules(ctx.store.git, versions, deleted and head.policy.tier(name) != "record")
    else:
        standing, gone = trace_lines(ctx.store.git, versions)
    rules = sorted(gone, key=lambda rule: (-(rule.removed or 0), rule.line)) if deleted else standing
    describe = cache(lambda version: file_version(ctx, head, [version]))

    def told(rule: Traced, number: int, present: bool) -> Version:
        return describe(author_of(ctx.store.git, versions, rule, number, present))

    return [
        _blame(rule, told(rule, rule.worded, True), told(rule, rule.removed, False) if rule.removed else None)
        for rule in rules
        if section is None or same_section(rule.section, section_key(section))
    ]


class _Authors:
    """A merge of two machines' histories is one version, but each of its changes was made by a commit on one side."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._sides = cache(self._other_sides)
        self._previous = cache(store.history.previous)
        self._rules = lru_cache(maxsize=64)(self._read_rules)

    def of(self, version: Node, rule: Traced, present: bool) -> Node:
        """The version that wrote the rule, or with `present` false took it out: `version`, or one that it folds in."""
        key = rule.section, "".join(rule.text.split())

        def agrees(node: Node | None) -> bool:
            return node is not None and (key in self._rules(node.rules_blob)) == present

        author, earlier = version, self._sides(version)
        while found := next(filter(agrees, earlier), None):
            author, earlier = found, [self._previous(found), *self._sides(found)]
        # A side that never had the rule did not remove it.
        return author if present or any(earlier) else version

    def _other_sides(self, node: Node) -> list[Node | None]:
        parents = self._store.git.commit(node.commit).parents
        if len(parents) < 2 or node.proposal:
            return []
        previous = self._previous(node)
        sides = (self._store.history.at(node.personality, parent) for parent in parents)
        return [side for side in sides if side and not (previous and side.commit == previous.commit)]

    def _read_rules(self, blob: str) -> set[tuple[str, str]]:
        rules = self._store.history.blobs.soul(blob).rules()
        return {(section.key, "".join(rule.text.split())) for section, rule in rules}


class _Trace:
    """The origin of every rule at one version, carried forward from the nearest version that the cache knows."""

    def __init__(self, history: History, deleted: bool) -> None:
        self._history, self._deleted = history, deleted
        # Deleted rules pile up with age, so only those who ask for them pay for them.
        self._kind = "blame-lost" if deleted else "blame"
        self._node: Node | None = None
        self.origins: Origins = {}
        self.gone: dict[str, Traced] = {}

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
        earlier = self.origins
        self.origins, gone = follow(old, earlier, soul, node.number)
        if not self._deleted:
            return
        self.gone |= {rule.text: rule for rule in numbered(old, gone, node.number)}
        self.gone |= {rule.text: rule for rule in loosened(old, earlier, soul, self.origins, node.number)}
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
                self.gone = {rule.text: rule for rule in map(Traced._make, gone)}
                self._node = found
                return found.number
            below, size = nodes[-1].number, min(size * 4, 2000)
        return node.first - 1


def _key(node: Node) -> str:
    return node.commit + node.personality


def _blame(rule: Traced, by: Version, removed: Version | None) -> Blame:
    facts = by.version, by.commit, by.time, by.source, by.reason, by.approved_by
    became = rule.became and mask(rule.became)
    return Blame(
        rule.section, rule.line, mask(rule.text), *facts, rule.added, removed, became, by.author, by.cause, by.approval
    )
