"""Whether a change is one that its commit's trailers entitle it to make."""

import re
from typing import Literal, NamedTuple

from soulgit.audit.upkeep import is_upkeep
from soulgit.soul.document import Soul
from soulgit.soul.finding import Finding
from soulgit.soul.merge import merge
from soulgit.store import layout
from soulgit.store.git import Commit, Git
from soulgit.store.numbering import Blobs
from soulgit.store.trailers import Trailers

OUTSIDE = "outside"
"""The rule of the warnings about plain git, which `--strict` makes errors."""


class Objection(NamedTuple):
    rule: str
    severity: Literal["error", "warning"]
    message: str


def is_creators(trailers: Trailers) -> bool:
    """A proposal may call its source human, but only a direct commit can unlock, rename or delete."""
    return trailers.source == "human" and not (trailers.branch or trailers.proposal)


def judge(
    git: Git, blobs: Blobs, commit: Commit, trailers: Trailers, is_merge: bool, before: Soul | None, after: Soul | None
) -> Objection | None:
    """For a change of rules. None if it is in order."""
    if trailers.is_kept:
        return None  # `files.py` holds it to the policy
    if trailers.proposal and not (trailers.branch or is_merge):
        return _approval(git, blobs, commit, trailers, before, after)
    return by_source(commit, trailers, is_merge, before is not None, after is not None)


def by_source(commit: Commit, trailers: Trailers, is_merge: bool, existed: bool, exists: bool) -> Objection | None:
    """For a change that neither an approval nor a standing policy accounts for."""
    if trailers.branch or trailers.proposal:
        return Objection(OUTSIDE, "warning", "a proposal was merged with plain git, and no approver is on record")
    if trailers.source == "human":
        return None
    if trailers.source == "reflection":
        return Objection("reflection", "error", "a reflection changed more than ids and amounts in reflection lines")
    if trailers.source not in ("", "external"):
        return Objection("unapproved", "error", f"rules were changed by source `{trailers.source}` with no proposal")
    if is_merge:
        return Objection(OUTSIDE, "warning", "this merge makes a change that neither of its sides made")
    verb = "changed"
    if len(commit.parents) > 1:
        verb = "merged"
    elif not (existed and exists):
        verb = "added" if exists else "deleted"
    return Objection(OUTSIDE, "warning", f"{verb} outside soulgit")


def mismatch(commit: Commit, trailers: Trailers, is_known: bool) -> Objection:
    """For an approval that cannot be shown to be what its proposal proposed."""
    name = trailers.proposal[:12]
    if is_known or len(commit.parents) > 1:
        return Objection("approval", "error", f"this is not what proposal {name} proposed")
    # Nothing keeps a squashed proposal's commit, so a clone has none to compare with.
    return Objection(
        OUTSIDE, "warning", f"proposal {name} was squashed with plain git, and is not here to compare with"
    )


def judge_policy(trailers: Trailers) -> Objection | None:
    if is_creators(trailers):
        return None
    if trailers.source in ("", "external") and not trailers.branch:
        return Objection(OUTSIDE, "warning", "the policy was changed outside soulgit")
    return Objection("policy", "error", "the policy was changed by a proposal, or by a source other than the creator")


def strays(git: Git, commit: Commit, trailers: Trailers, paths: list[str]) -> Finding | None:
    """A reflection or an approval touches one soul, and nothing else that its proposal did not."""
    if trailers.proposal and len(commit.parents) > 1:
        rule, proposed = "approval", proposed_range(git, commit, trailers)
        allowed = set(git.changed_paths(*proposed)) if proposed else set()
    elif trailers.source == "reflection" and not (trailers.proposal or trailers.branch):
        rule, allowed = "reflection", set()
    else:
        return None
    own = [path for path in paths if (name := layout.owner_of(path)) and name in (trailers.personality or (name,))]
    stray = next((path for path in paths if path not in allowed and path not in own), None)
    return Finding(stray, rule, "error", None, None, f"this {rule} also changed this file") if stray else None


def left_out(git: Git, blobs: Blobs, commit: Commit, kept: str) -> Finding | None:
    """With its parents swapped, a merge that names a proposal could take back versions and seem to change nothing."""
    other = next((parent for parent in reversed(commit.parents) if parent != kept), kept)
    base = git.merge_base(kept, other)
    for path in filter(layout.owner_of, git.changed_paths(base, other)):
        old, ours, theirs, now = (
            Soul(blobs.text(oid and git.blob_id(oid, path))) for oid in (base, kept, other, commit.id)
        )
        if ours.text and is_upkeep(ours, now) and not is_upkeep(ours, merge(old, ours, theirs, True).soul):
            return Finding(path, OUTSIDE, "warning", None, None, "this merge leaves out what one side changed")
    return None


def _approval(
    git: Git, blobs: Blobs, commit: Commit, trailers: Trailers, before: Soul | None, after: Soul | None
) -> Objection | None:
    if trailers.approval in ("partial", "edited") and trailers.approved_by and before and after:
        return None
    proposed = proposed_range(git, commit, trailers)
    if proposed is None:
        return mismatch(commit, trailers, is_known=False)
    for path in filter(layout.owner_of, git.changed_paths(*proposed)):
        old, new = (git.blob_id(oid, path) for oid in proposed)
        if old and new and before and after:
            expected = merge(blobs.soul(old), before, blobs.soul(new), prefer_theirs=True).soul
            if is_upkeep(expected, after):
                return None
    return mismatch(commit, trailers, is_known=True)


def proposed_range(git: Git, commit: Commit, trailers: Trailers) -> tuple[str, str] | None:
    """Where the proposal that a commit names started, and its last commit."""
    name, first = trailers.proposal, commit.parents[0]
    if not re.fullmatch("[0-9a-f]{12,40}", name):
        return None
    last = commit.parents[-1] if commit.parents[-1].startswith(name) else git.revision(name)
    base = git.merge_base(first, last) if last and last.startswith(name) else None
    if last and base == last:
        # It was an ancestor already, as after `git merge -s ours`.
        base = next(iter(git.commit(last).parents), None)
    return (base, last) if base and last else None
