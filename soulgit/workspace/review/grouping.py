"""The inbox in the order in which to clear it: gravest first, and proposals that are alike together."""

from collections import Counter, defaultdict

from soulgit.results import Proposal
from soulgit.soul.likeness import likeness
from soulgit.workspace.core.backlog import Row, backlog, marked
from soulgit.workspace.core.context import Context

_ALIKE = 0.6
# Only so many groups are tried for each word, and for each proposal, so the time stays linear.
_LATEST, _CANDIDATES = 24, 5


def inbox(ctx: Context) -> list[list[Proposal]]:
    ctx.covered()  # refuses a personality that does not exist
    rows = sorted((row for row in backlog(ctx, ctx.chosen) if row.is_open), key=_urgency)
    groups: list[list[Proposal]] = []
    gists: list[frozenset[str]] = []
    holders: defaultdict[object, list[int]] = defaultdict(list)
    for row, proposal in zip(rows, marked(ctx, rows), strict=True):
        # A harmless rule and its opposite share their words, and are not alike.
        family = proposal.personality, proposal.flag == "weakens", *proposal.paths, *row.digest.kinds
        gist = frozenset(row.digest.gist)
        near = Counter(number for term in row.digest.gist for number in holders[family, term][-_LATEST:])
        alike = (number for number, _ in near.most_common(_CANDIDATES) if likeness(gist, gists[number]) >= _ALIKE)
        number = next(alike, len(groups))
        if number == len(groups):
            groups.append([])
            gists.append(gist)
            for term in gist:
                holders[family, term].append(number)
        groups[number].append(proposal)
    return groups


def _urgency(row: Row) -> tuple[int, float]:
    return ("weakens", "changed", None).index(row.proposal.flag), -row.proposal.gravity
