"""Every difference between two souls, each with what it may mean."""

from soulgit.soul.change import Change, Located
from soulgit.soul.document import Soul
from soulgit.soul.flags.edit import judge_edit
from soulgit.soul.flags.verdict import Judge
from soulgit.soul.outline import file_changes, frontmatter_changes
from soulgit.soul.pairing import pair
from soulgit.soul.schema import WHOLE_FILE

__all__ = ["Change", "Judge", "Located", "compare", "located"]


def compare(old: Soul, new: Soul, judge: Judge | None = None) -> list[Change]:
    """The changes in document order. The list is empty only if the souls differ in stamps at most."""
    return [found.change for found in located(old, new, judge)]


def located(old: Soul, new: Soul, judge: Judge | None = None) -> list[Located]:
    """As `compare`, with the parts that each change concerns."""
    if old.same_content(new):
        return []
    sections, pairs = pair(old, new)
    found = [Located(change) for change in (*file_changes(old, new, sections), *frontmatter_changes(old, new))]
    for before, after, moved in pairs:
        if not before:
            found.append(Located(Change(after[0][0].key, "added", None, after[0][1].text), None, after[0]))
        elif not after:
            change = Change(before[0][0].key, "removed", before[0][1].text, None, "weakens", "rule removed")
            found.append(Located(change, before[0]))
        elif (a := before[0][1].text) != (b := after[0][1].text):
            change = Change(after[0][0].key, "edited", a, b, *judge_edit(a, b, judge=judge))
            found.append(Located(change, before[0], after[0]))
        elif moved:
            found.append(Located(Change(after[0][0].key, "moved", a, b, None, "moved"), before[0], after[0]))
    return found or [Located(Change(WHOLE_FILE, "edited", None, None, None, "white space only"))]
