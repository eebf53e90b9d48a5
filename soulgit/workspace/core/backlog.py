"""Every proposal's standing, for lists. It is cached, and worked out again only if a version bears on it."""

import json
import re
import zlib
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import fields, replace
from functools import cache, cached_property, partial
from itertools import takewhile
from typing import Any, NamedTuple

from soulgit.judge.change import Change
from soulgit.results import Proposal
from soulgit.soul.schema import FRONTMATTER, MAX_SOUL_BYTES, PREAMBLE, WHOLE_FILE
from soulgit.store import layout, proposals
from soulgit.store.graph import contains
from soulgit.store.patterns import Policy
from soulgit.store.proposals import Branch
from soulgit.store.trailers import Trailers
from soulgit.workspace.core.approved import approved
from soulgit.workspace.core.context import Context
from soulgit.workspace.core.digests import Digest, digest_of, mark_of
from soulgit.workspace.core.proposals import cause_of, standing
from soulgit.workspace.core.rejections import Rejections


class Row(NamedTuple):
    branch: Branch
    proposal: Proposal
    digest: Digest
    landed: str | None
    """The commit of the soul's version that brought it in."""
    size: int
    """Of the soul that it proposes."""
    insertion: str | None
    """If it only adds plain rules at one place: the same for each that adds as many to the same text, just there."""

    @property
    def is_open(self) -> bool:
        return self.proposal.state in ("pending", "blocked")

    @property
    def is_clean(self) -> bool:
        return not (self.proposal.problems or self.proposal.conflicts or self.proposal.state == "approved")


_SHAPE = [Row._fields, Branch._fields, Trailers._fields, Digest._fields, [field.name for field in fields(Proposal)]]
_KIND = f"standing-{zlib.crc32(json.dumps(_SHAPE).encode())}"
"""Rows that were cached in another shape are not found."""


def backlog(ctx: Context, personality: str | None = None, rejected: bool = False) -> list[Row]:
    """Oldest first."""
    rows = rows_of(ctx, proposals.refs(ctx.store, rejected))
    return [row for row in rows if personality in (None, row.branch.personality)]


def marked(ctx: Context, rows: list[Row]) -> list[Proposal]:
    """Their proposals, each with the rejections that it repeats."""
    rejections = cache(partial(Rejections, ctx))
    found = []
    for row in rows:
        repeats = row.is_open and rejections(row.branch.personality).repeated_by(row.branch.id, row.digest.marks)
        found.append(replace(row.proposal, repeats=repeats) if repeats else row.proposal)
    return found


def rows_of(ctx: Context, refs: Mapping[str, str]) -> list[Row]:
    if not refs:
        return []
    store, tip = ctx.store, ctx.store.tip()
    known = store.history.recall(_KIND, [f"{target} {ref}" for ref, target in refs.items()])
    rows: dict[str, Row] = {}
    dated: defaultdict[tuple[str, str], list[Row]] = defaultdict(list)
    for text in known.values():
        then, row = _loaded(ctx, text)
        if then == tip:
            rows[row.branch.ref] = row
        else:
            dated[then, row.branch.personality].append(row)
    current = set(rows)
    for (then, personality), earlier in dated.items():
        rows |= {row.branch.ref: row for row in _still_true(ctx, then, personality, earlier)}
    for ref, target in refs.items():
        if ref not in rows and (branch := proposals.read_branch(store, ref, target, tip)):
            rows[ref] = _worked_out(ctx, branch)
    # Whether a soul that git no longer has is still there depends on this machine, not on the commit.
    is_there = cache(lambda personality: store.git.blob_id(tip, layout.path_of(personality)))
    fresh = (row for ref, row in rows.items() if ref not in current and is_there(row.branch.personality))
    store.history.remember(_KIND, {f"{row.branch.target} {row.branch.ref}": _stored(tip, row) for row in fresh})
    by_commit: dict[str, Row] = {}
    for ref in filter(rows.__contains__, refs):
        by_commit.setdefault(rows[ref].branch.commit, rows[ref])
    return sorted(by_commit.values(), key=lambda row: row.branch.time)


def _worked_out(ctx: Context, branch: Branch) -> Row:
    entry = standing(ctx, branch)
    digest = digest_of(ctx.store, entry.head.policy if entry.head else Policy(), branch)
    old, new = branch.souls(ctx.store)
    insertion = None
    if old and new and digest.kinds == ["added"] and len(entry.proposal.sections) == 1 and not branch.files:
        insertion = _insertion(old.text, new.text, len(digest.marks))
    if insertion:
        insertion += ctx.store.git.blob_id(branch.base, branch.path) or ""
    landed = entry.landed.commit if entry.landed else None
    return Row(branch, entry.proposal, digest, landed, len(new.to_bytes()) if new else 0, insertion)


def _insertion(old: str, new: str, rules: int) -> str | None:
    before, after = old.split("\n"), new.split("\n")
    at = sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], zip(before, after, strict=False)))
    end = at + len(after) - len(before)
    lines = after[at:end]
    shapes = [re.fullmatch(r"((?:[-*+] )?)[^\W\d][^<`~]*(?<![:：*_ ])|()", line) for line in lines]
    if after[:at] + after[end:] != before or not all(shapes) or sum(map(bool, lines)) != rules:
        return None
    return json.dumps([at, *(shape[1] for shape in shapes if shape)])


def _still_true(ctx: Context, then: str, personality: str, rows: list[Row]) -> list[Row]:
    """Those of the rows, worked out at the commit `then`, that hold today."""
    git, tip = ctx.store.git, ctx.store.tip()
    if not (git.revision(then) and contains(git, tip, then) and git.blob_id(tip, layout.path_of(personality))):
        return []
    if git.blob_id(then, layout.CONFIG) != git.blob_id(tip, layout.CONFIG):
        return []
    since = _Since(ctx, then, personality)
    held = []
    alike: defaultdict[str, list[Row]] = defaultdict(list)
    for row in rows:
        if row.landed or since.leaves_alone(row):
            held.append(row)
        elif row.insertion and since.has_none_of(row):
            alike[row.insertion].append(row)
    for group in alike.values():
        # They merge alike, and if the longest keeps within the limits, so do the others.
        if _worked_out(ctx, max(group, key=lambda row: row.size).branch).is_clean:
            held += group
    return held


class _Since:
    """What has become of a personality's files since a commit."""

    def __init__(self, ctx: Context, then: str, personality: str) -> None:
        store, self._head = ctx.store, approved(ctx.store, personality)
        head, start = self._head, store.history.at(personality, then)
        nodes = list(store.history.versions(personality, head.commit, after=start.number)) if start else []
        self._sections = {key for node in nodes for key in node.sections}
        self._approved = {node.proposal for node in nodes}
        self._has_plain_commits = any(
            node.is_proposal or (node.source == "external" and not node.proposal) for node in nodes
        )
        is_same_soul = start is not None and (start.origin, start.locks) == (head.node.origin, head.node.locks)
        self._is_comparable = is_same_soul and self._sections.isdisjoint((FRONTMATTER, WHOLE_FILE))
        self._room = MAX_SOUL_BYTES - len(head.soul.to_bytes())
        self._files: set[str] = set()
        if head.config.format > 1:
            place = store.files.place(head.commit, then)
            versions = store.files.versions(personality, head.commit)
            self._files = {version.name for version in takewhile(lambda version: version.place > place, versions)}

    def leaves_alone(self, row: Row) -> bool:
        sections = set(row.proposal.sections)
        if not self._is_comparable or row.branch.other_paths or not self._files.isdisjoint(row.branch.files):
            return False
        if not (sections and self._sections):
            return row.branch.id not in self._approved
        leaves_a_section = not self._head.soul.by_key.keys() - {PREAMBLE} <= sections
        return self._may_hold(row) and leaves_a_section and sections.isdisjoint({*self._sections, WHOLE_FILE})

    def has_none_of(self, row: Row) -> bool:
        """Whether nothing that the proposal adds can have come in meanwhile."""
        return self._may_hold(row) and not self._has_plain_commits and self._marks.isdisjoint(row.digest.marks)

    def _may_hold(self, row: Row) -> bool:
        return self._is_comparable and row.is_clean and row.size < self._room and row.branch.id not in self._approved

    @cached_property
    def _marks(self) -> set[str | None]:
        added = [Change(section.key, "added", None, rule.text) for section, rule in self._head.soul.rules()]
        return {mark_of(change, time) for change in added for time in (0, self._head.node.time)}


def _stored(tip: str, row: Row) -> str:
    values = vars(row.proposal) | {"cause": None}
    return json.dumps([tip, row.branch, values, *row[2:]])


def _loaded(ctx: Context, text: str) -> tuple[str, Row]:
    tip, facts, values, digest, *rest = json.loads(text)
    branch = Branch._make(_tuples(facts))
    rejection = branch.rejection and Trailers._make(_tuples(branch.rejection))
    branch = branch._replace(trailers=Trailers._make(_tuples(branch.trailers)), rejection=rejection)
    proposal = Proposal(**values | {"cause": cause_of(ctx, branch)})
    return tip, Row(branch, proposal, Digest._make(digest), *rest)


def _tuples(values: Any) -> list[Any]:
    return [tuple(value) if isinstance(value, list) else value for value in values]
