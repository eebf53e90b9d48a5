"""Telling the merge of a proposal from a merge of two histories."""

from soulgit.store.git import Commit, Git
from soulgit.store.numbering import MERGES_PROPOSAL
from soulgit.store.trailers import Trailers, parse_trailers, subject_of


def merges_proposal(git: Git, commit: Commit, trailers: Trailers) -> bool:
    """Such a merge is one change to its first parent, whatever its other side claims to have done."""
    if len(commit.parents) != 2:
        return False
    if trailers.proposal or MERGES_PROPOSAL.match(commit.message):
        return True
    if trailers.source == "system" or " into proposal/" in subject_of(commit.message):
        return False
    return bool(proposal_trailers(git, commit.parents[1]).branch)


def proposal_trailers(git: Git, oid: str) -> Trailers:
    """A forge's "update branch" puts merges on top of the commit that says what was proposed."""
    commit = git.commit(oid)
    while len(commit.parents) > 1 and " into proposal/" in subject_of(commit.message):
        commit = git.commit(commit.parents[0])
    return parse_trailers(commit.message)


def landed_proposal(git: Git, oid: str) -> str | None:
    """The id of the proposal that a commit of the approved branch brought in."""
    commit = git.commit(oid)
    trailers = parse_trailers(commit.message)
    if trailers.proposal:
        return trailers.proposal
    if merges_proposal(git, commit, trailers):
        return commit.parents[1][:12]
    return oid[:12] if trailers.branch else None


def claims_of(git: Git, oid: str) -> Trailers:
    """A commit's trailers. A merge that has none speaks for the proposal that it brings in."""
    commit = git.commit(oid)
    trailers = parse_trailers(commit.message)
    if not trailers.source and merges_proposal(git, commit, trailers):
        return proposal_trailers(git, commit.parents[1])
    return trailers
