"""The inbox in the order in which to clear it: gravest first, and proposals that are alike together."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from soulgit.results import Proposal
from soulgit.soul.likeness import likeness
from soulgit.workspace.core.backlog import Row, backlog, marked
from soulgit.workspace.core.context import Context

_ALIKE = 0.6
_FLAG_ORDER = {"weakens": 0, "changed": 1, None: 2}


class Place(NamedTuple):
    """Where a proposal stands in the inbox."""

    position: int
    length: int
    next: str
    """The id of the one that follows it; after the last, of the first. Empty if it is alone."""
    alike: list[Proposal]


def inbox(ctx: Context) -> list[list[Proposal]]:
    found = list(groups(waiting(ctx)))
    proposals = iter(marked(ctx, [row for group in found for row in group]))
    return [[next(proposals) for _ in group] for group in found]


def waiting(ctx: Context) -> list[Row]:
    """Gravest first."""
    ctx.covered()  # refuses a personality that does not exist
    rows = (row for row in backlog(ctx, ctx.chosen) if row.is_open)
    return sorted(rows, key=lambda row: (_FLAG_ORDER[row.cached.flag], -row.cached.gravity))


def groups(rows: list[Row]) -> Iterator[list[Row]]:
    """The first that is left leads a group, with all that are like it. A group is found only when it is asked for."""
    families: defaultdict[object, defaultdict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for number, row in enumerate(rows):
        holders = families[_family(row)]
        for term in row.digest.gist:
            holders[term].append(number)
    taken: set[int] = set()
    for number, leader in enumerate(rows):
        if number in taken:
            continue
        taken.add(number)
        gist, holders = frozenset(leader.digest.gist), families[_family(leader)]
        shared = Counter(chain.from_iterable(holders[term] for term in gist))
        # None is alike that shares less than a quarter of the words, and counting is far quicker than comparing.
        near = sorted(other for other, count in shared.items() if 4 * count >= len(gist) and other not in taken)
        alike = [other for other in near if likeness(gist, frozenset(rows[other].digest.gist)) >= _ALIKE]
        taken.update(alike)
        yield [leader, *(rows[other] for other in alike)]


def place_of(ctx: Context, id: str) -> Place | None:
    """None if it does not wait."""
    rows = waiting(ctx)
    if all(row.branch.id != id for row in rows):
        return None
    found, passed = groups(rows), 0
    for group in found:
        ids = [row.branch.id for row in group]
        if id in ids:
            break
        passed += len(group)
    at = ids.index(id)
    following = (group[at + 1 :] or next(found, rows))[0].branch.id
    alike = marked(ctx, [row for row in group if row.branch.id != id])
    return Place(passed + at + 1, len(rows), following if following != id else "", alike)


def _family(row: Row) -> object:
    """A harmless rule and its opposite share their words, and are not alike."""
    return row.branch.personality, row.cached.flag == "weakens", *row.cached.paths, *row.digest.kinds
