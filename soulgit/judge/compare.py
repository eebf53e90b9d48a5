"""Every difference between two souls, each with what it may mean."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from soulgit.judge.change import Change, Located
from soulgit.judge.verdict import Judge
from soulgit.soul.document import Soul
from soulgit.soul.schema import WHOLE_FILE

__all__ = ["Change", "Judge", "Located", "compare", "located"]


def compare(old: Soul, new: Soul, judge: Judge | None = None) -> list[Change]:
    """The changes in document order. The list is empty only if the souls differ in stamps at most."""
    return [found.change for found in located(old, new, judge)]


def located(
    old: Soul, new: Soul, judge: Judge | None = None, elsewhere: Sequence[str] = (), record: bool = False
) -> list[Located]:
    """As `compare`, with the parts that each change concerns. `compare_files` explains the last two."""
    if old.same_content(new):
        return []
    # Every command imports this module, and few have a change to judge.
    from soulgit.judge.outline import file_changes, frontmatter_changes
    from soulgit.judge.review import SPACING, Review, heading_change
    from soulgit.soul.pairing import pair

    sections, pairs = pair(old, new)
    review = Review(new, pairs, judge, elsewhere, record)
    renamed = {before.key: after.key for before, after in sections if before and after}
    # A removed section and a new one may share a key, so sections are told apart by side and position.
    homes = {(side, s.start): n for n, both in enumerate(sections) for side, s in enumerate(both) if s}
    inside: defaultdict[int, list[Located]] = defaultdict(list)
    left = set()
    for found in pairs:
        home = homes[1, found.new[0][0].start] if found.new else homes[0, found.old[0][0].start]
        key = found.new[0][0].key if found.new else renamed.get(found.old[0][0].key, found.old[0][0].key)
        inside[home] += review.changes(found, key, crossed=bool(found.old) and homes[0, found.old[0][0].start] != home)
        left |= {homes[0, section.start] for section, _ in found.old} - {home}
    changes = [Located(change) for change in (*file_changes(old, new, sections), *frontmatter_changes(old, new))]
    for home, (before, after) in enumerate(sections):
        if heading := heading_change(before, after):
            changes.append(Located(heading))
        changes += map(_with_lead, inside[home])
        respaced = before and after and before.body.strip("\n") != after.body.strip("\n")
        if after and respaced and not inside[home] and home not in left:
            changes.append(Located(Change(after.key, "edited", None, None, None, SPACING)))
    return changes or [Located(Change(WHOLE_FILE, "edited", None, None, None, SPACING))]


def _with_lead(found: Located) -> Located:
    place = found.new or found.old
    if not (place and place[1].under):
        return found
    return found._replace(change=replace(found.change, under=place[1].under))
