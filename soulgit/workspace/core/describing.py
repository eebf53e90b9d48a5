"""Versions as users see them."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache

from soulgit.judge.change import Change
from soulgit.results import Version
from soulgit.soul.credentials import mask
from soulgit.store import layout
from soulgit.store.file_history import FileVersion
from soulgit.store.git import Entry
from soulgit.store.merges import claims_of, landed_proposal
from soulgit.store.numbering import Node
from soulgit.store.trailers import subject_of
from soulgit.workspace.core.approved import Approved, timestamp
from soulgit.workspace.core.backlog import backlog
from soulgit.workspace.core.context import Context
from soulgit.workspace.core.summaries import summarise


def describer(ctx: Context, head: Approved) -> Callable[[Node], Version]:
    """Turns a node of the soul's history into a version, without its summary."""
    squashed = cache(lambda: squashed_versions(ctx, head))

    def describe(node: Node) -> Version:
        landed = squashed().get(node.commit) if node.source == "external" else None
        return landed or _soul_version(ctx, head, node)

    return describe


def squashed_versions(ctx: Context, head: Approved) -> dict[str, Version]:
    """Versions that say nothing of the proposal that they landed, which its branch still tells."""
    found = {}
    for row in backlog(ctx, head.personality):
        node = ctx.store.history.at(head.personality, row.landed) if row.landed else None
        if node and not node.proposal:
            found[node.commit] = replace(
                _soul_version(ctx, head, node),
                source=row.proposal.source,
                reason=row.proposal.reason,
                approved_by=ctx.store.git.committer(node.commit),
                proposal=row.proposal.id,
                cause=row.proposal.cause,
                author=row.proposal.author,
            )
    return found


def file_version(ctx: Context, head: Approved, files: Sequence[FileVersion]) -> Version:
    """One version for the files that a commit changed, without its summary."""
    git, first = ctx.store.git, files[0]
    commit, claims, proposal = (
        git.commit(first.commit),
        claims_of(git, first.commit),
        landed_proposal(git, first.commit),
    )
    soul = ctx.store.history.at(layout.split(first.path)[0], first.commit)
    approver = claims.approved_by or None
    if proposal and not approver and (len(commit.parents) > 1 or git.was_replayed(commit.id)):
        approver = git.committer(commit.id)
    return Version(
        personality=head.personality,
        version=first.number,
        commit=first.commit,
        time=timestamp(commit.time),
        source=claims.source or "external",
        reason=mask(claims.reason or subject_of(commit.message)),
        sections=[],
        alignment=soul.alignment if soul else head.node.alignment,
        approved_by=approver,
        proposal=proposal,
        path=first.name,
        paths=[file.name for file in files],
        cause=claims.stated_cause(),
        author=_author(ctx, first.commit, proposal),
        approval=claims.approval or None,
        has_purpose=head.genesis.measures_purpose(head.soul),
    )


def with_summary(
    ctx: Context,
    head: Approved,
    version: Version,
    node: Node | None,
    files: Sequence[FileVersion] = (),
    changes: Sequence[Change] = (),
) -> Version:
    """`node` and `files` are what its commit made of the soul and of the other files. It goes by the gravest."""
    edits = {file.name: (file.previous, file.entry) for file in files}
    numbers = {file.name: file.number for file in files}
    if node:
        previous = ctx.store.history.previous(node)
        numbers[layout.SOUL] = node.number
        if not previous or previous.rules_blob != node.rules_blob:
            edits = {layout.SOUL: (previous and Entry(previous.blob, 0), Entry(node.blob, 0)), **edits}
    if not edits:
        return replace(version, summary=["reflection lines refreshed"])
    if not any(before for before, _ in edits.values()) and version.source in ("genesis", "human"):
        count = f" of {len(edits)} files" if len(edits) > 1 else ""
        return replace(version, paths=[*edits], summary=[f"first version{count}"])
    summary = summarise(ctx.store, head.policy, edits, changes)
    return replace(version, version=numbers[summary.path], path=summary.path, paths=[*edits], summary=summary.lines)


def newest_version(ctx: Context, head: Approved, soul_changes: Sequence[Change] = ()) -> Version:
    """Of the commit that `head` was read from, across its files. `soul_changes` save a second comparison."""
    node = head.node if head.node.commit == head.commit else None
    files = ctx.store.files.made_by(head.personality, head.commit, head.commit) if head.config.format > 1 else []
    version = file_version(ctx, head, files) if files and not node else _soul_version(ctx, head, head.node)
    return with_summary(ctx, head, version, node, files, () if files else soul_changes)


def _soul_version(ctx: Context, head: Approved, node: Node) -> Version:
    claims = claims_of(ctx.store.git, node.commit)
    return Version(
        personality=head.personality,
        version=node.number,
        commit=node.commit,
        time=timestamp(node.time),
        source=node.source,
        # Plain git may have written this subject, and then nothing has checked it.
        reason=mask(node.reason) if node.source == "external" else node.reason,
        sections=node.sections,
        alignment=node.alignment,
        approved_by=node.approved_by,
        proposal=node.proposal,
        paths=[layout.SOUL],
        cause=claims.stated_cause(),
        author=_author(ctx, node.commit, node.proposal),
        has_purpose=head.genesis.measures_purpose(head.soul),
        approval=claims.approval or None,
    )


def _author(ctx: Context, commit: str, proposal: str | None) -> str:
    """Of a merged proposal, whoever wrote that. The merge itself names only its approver."""
    parents = ctx.store.git.commit(commit).parents if proposal else ()
    return mask(ctx.store.git.author(parents[1] if len(parents) == 2 else commit))
