"""Every proposal's standing, for lists. It is cached, and worked out again only if a version bears on it."""

import json
import re
import zlib
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import fields, replace
from functools import cache, cached_property, lru_cache, partial
from itertools import takewhile
from pathlib import Path
from typing import Any, NamedTuple

from soulgit.judge.change import Change
from soulgit.machine.state import Machine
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
    cached: Proposal
    """All but its cause, which this machine may learn at any time."""
    digest: Digest
    landed: str | None
    """The commit of the soul's version that brought it in."""
    size: int
    """Of the soul that it proposes."""
    insertion: str | None
    """If it only adds plain rules at one place: the same for each that adds as many to the same text, just there."""
    machine: Machine

    @property
    def proposal(self) -> Proposal:
        cause = cause_of(self.machine, self.branch)
        return replace(self.cached, cause=cause) if cause else self.cached

    @property
    def is_open(self) -> bool:
        return self.cached.state in ("pending", "blocked")

    @property
    def is_clean(self) -> bool:
        return not (self.cached.problems or self.cached.conflicts or self.cached.state == "approved")


_Dated = tuple[str, Row]
"""A row, and the commit of the approved branch at which it was true."""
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
        repeats = row.is_open and rejections(row.branch.personality).repeated_by(row.branch.id, row.digest)
        found.append(replace(row.proposal, repeats=repeats) if repeats else row.proposal)
    return found


def rows_of(ctx: Context, refs: Mapping[str, str]) -> list[Row]:
    """Each comes from this process's memory, else from the cache, and is worked out only if neither holds today."""
    if not refs:
        return []
    store, tip = ctx.store, ctx.store.tip()
    memory = _memory(store.local)
    last_tip, last_refs, last_rows = memory.last
    if last_tip == tip and last_refs == refs:
        return list(last_rows)
    known = {ref: seen for ref, target in refs.items() if (seen := memory.rows.get((ref, target)))}
    keys = [f"{target} {ref}" for ref, target in refs.items() if ref not in known]
    loaded = dict(_loaded(ctx, text) for text in store.history.recall(_KIND, keys).values())
    rows = _true_today(ctx, [*known.values(), *loaded.values()])
    unsaved = [ref for ref, (then, _) in loaded.items() if then != tip and ref in rows]
    for ref, target in refs.items():
        if ref not in rows and (branch := proposals.read_branch(store, ref, target, tip)):
            rows[ref] = _worked_out(ctx, branch)
            unsaved.append(ref)
    by_commit: dict[str, Row] = {}
    for ref in filter(rows.__contains__, refs):
        by_commit.setdefault(rows[ref].branch.commit, rows[ref])
    listed = sorted(by_commit.values(), key=lambda row: row.branch.time)

    # Whether a soul that git no longer has is still there depends on this machine, not on the commit.
    is_there = cache(lambda personality: store.git.blob_id(tip, layout.path_of(personality)))
    lasting = {ref: row for ref, row in rows.items() if is_there(row.branch.personality)}
    store.history.remember(_KIND, {f"{refs[ref]} {ref}": _stored(tip, rows[ref]) for ref in unsaved if ref in lasting})
    memory.rows |= {(ref, refs[ref]): (tip, row) for ref, row in lasting.items()}
    if len(lasting) == len(rows):
        memory.last = tip, dict(refs), tuple(listed)
    return listed


class _Memory:
    """What this process has seen of a workspace. A server would spend most of each page on loading it again."""

    def __init__(self) -> None:
        self.rows: dict[tuple[str, str], _Dated] = {}
        """By ref and target."""
        self.last: tuple[str, dict[str, str], tuple[Row, ...]] = "", {}, ()
        """The latest answer, after the approved commit and the refs for which it was given."""


@lru_cache(maxsize=4)
def _memory(workspace: Path) -> _Memory:
    return _Memory()


def _true_today(ctx: Context, known: list[_Dated]) -> dict[str, Row]:
    tip = ctx.store.tip()
    by_date: defaultdict[tuple[str, str], list[Row]] = defaultdict(list)
    for then, row in known:
        by_date[then, row.branch.personality].append(row)
    held = []
    for (then, personality), rows in by_date.items():
        held += rows if then == tip else _still_true(ctx, then, personality, rows)
    return {row.branch.ref: row for row in held}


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
    size = len(new.to_bytes()) if new else 0
    return Row(branch, replace(entry.proposal, cause=None), digest, landed, size, insertion, ctx.machine)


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
        sections = set(row.cached.sections)
        if not self._is_comparable or row.branch.other_paths or not self._files.isdisjoint(row.branch.files):
            return False
        if not (sections and self._sections):
            return row.branch.id not in self._approved
        if WHOLE_FILE in sections or not sections.isdisjoint(self._sections):
            return False
        leaves_a_section = not self._head.soul.by_key.keys() - {PREAMBLE} <= sections
        return self._may_hold(row) and leaves_a_section

    def has_none_of(self, row: Row) -> bool:
        """Whether nothing that the proposal adds can have come in meanwhile."""
        return self._may_hold(row) and not self._has_plain_commits and self._marks.isdisjoint(row.digest.marks)

    def _may_hold(self, row: Row) -> bool:
        return self._is_comparable and row.is_clean and row.size < self._room and row.branch.id not in self._approved

    @cached_property
    def _marks(self) -> set[str | None]:
        """Of today's rules in the sections that changed."""
        rules = (rule for section, rule in self._head.soul.rules() if section.key in self._sections)
        added = [Change("", "added", None, rule.text) for rule in rules]
        return {mark_of(change, time) for change in added for time in (0, self._head.node.time)}


def _stored(tip: str, row: Row) -> str:
    return json.dumps([tip, row.branch, vars(row.cached), row.digest, row.landed, row.size, row.insertion])


def _loaded(ctx: Context, text: str) -> tuple[str, _Dated]:
    tip, facts, values, digest, landed, size, insertion = json.loads(text)
    branch = Branch._make(_tuples(facts))
    rejection = branch.rejection and Trailers._make(_tuples(branch.rejection))
    branch = branch._replace(trailers=Trailers._make(_tuples(branch.trailers)), rejection=rejection)
    return branch.ref, (
        tip,
        Row(branch, Proposal(**values), Digest._make(digest), landed, size, insertion, ctx.machine),
    )


def _tuples(values: Any) -> list[Any]:
    return [tuple(value) if isinstance(value, list) else value for value in values]
