"""What a proposal changes, boiled down for lists. It is worked out once, and kept by the ids of the texts."""

import json
import re
from collections.abc import Sequence
from hashlib import sha256
from typing import NamedTuple

from soulgit.judge.change import Change
from soulgit.judge.verdict import Flag
from soulgit.soul.clocks import without_clocks
from soulgit.soul.schema import WHOLE_FILE
from soulgit.store import layout
from soulgit.store.contents import content_of
from soulgit.store.patterns import Policy
from soulgit.store.proposals import Branch
from soulgit.store.repository import Store
from soulgit.workspace.core.summaries import file_changes, summary_of

_SHORTEST_MARKED = 6
"""A shorter text, such as a closing bracket, says nothing on its own."""
_CHANGES_IN_A_GIST, _CHANGES_KNOWN_REWORDED = 8, 50
_FEWEST_NEW_WORDS = 3

Wording = tuple[str, list[str]]
"""What a change does (`weakens`, `forbids`, `asks` or `adds`), and the words that it does it with."""


class Digest(NamedTuple):
    path: str
    """The file with the gravest change."""
    summary: list[str]
    flag: Flag | None
    gravity: float
    marks: list[str]
    """One for each change that a decision is remembered by."""
    kinds: list[str]
    gist: list[str]
    """The words of its gravest changes, by which proposals that are alike are found."""
    wordings: list[Wording]
    """Of its gravest changes, by which a decision is known again when the words differ a little."""


DIGEST_KIND = f"digest of {', '.join(Digest._fields)}"
"""Those that were cached in another shape are not found."""


def digest_of(store: Store, policy: Policy, branch: Branch) -> Digest:
    """Of the change as it was made, whatever has been approved since."""
    git, folder = store.git, branch.path.removesuffix(layout.SOUL)
    edits = {}
    for name in (layout.SOUL, *branch.files):
        old, new = git.entry(branch.base, folder + name), git.entry(branch.commit, folder + name)
        if old != new:
            edits[name] = old, new
    key = json.dumps([branch.time, *((name, policy.tier(name), *entries) for name, entries in edits.items())])
    if known := store.history.recall(DIGEST_KIND, [key]).get(key):
        return Digest(*json.loads(known))
    texts = {name: (content_of(git, old), content_of(git, new)) for name, (old, new) in edits.items()}
    digest = _digest(file_changes(policy, texts), list(edits), branch.time)
    store.history.remember(DIGEST_KIND, {key: json.dumps(digest)})
    return digest


def mark_of(change: Change, time: float) -> str | None:
    """The same for a change however it is spaced, stressed or dated, and for a new text wherever it is put."""
    text = change.after or change.before or ""
    if change.before == change.after or re.match(r"#+ ", text):
        return None
    words = " ".join(re.sub(r"[*_`]", "", without_clocks(text, time)).casefold().split()).rstrip(".!。！")
    if len(words.encode()) < _SHORTEST_MARKED:
        return None
    what = "new" if change.after else f"gone from {change.path}"
    return sha256(ascii((what, words)).encode()).hexdigest()[:12]


def wordings_of(change: Change) -> list[Wording]:
    """A rule and its opposite share their words, and so do any two edits of one rule. Neither pair is alike here."""
    if change.section == WHOLE_FILE or change.before == change.after:
        return []
    found = []
    before, after = _words(change.before), _words(change.after)
    if change.flag == "weakens":
        found.append(("weakens", sorted(after or before)))
    if change.after and len(after - before) >= _FEWEST_NEW_WORDS:
        found.append((_effect(change.after), sorted(after - before)))
    return found


def _effect(text: str) -> str:
    from soulgit.judge.flags.reading import read

    rule = read(text[:1000])
    if rule.forbids:
        return "forbids"
    if not rule.permits and any(word.sign > 0 for word in rule.cues("approval", "asking")):
        return "asks"
    return "adds"


def _words(text: str | None) -> frozenset[str]:
    """One number counts as any other."""
    from soulgit.soul.likeness import terms

    return terms(re.sub(r"\d+", "0", (text or "")[:1000]))


def _digest(changes: Sequence[Change], names: list[str], time: int) -> Digest:
    from soulgit.judge.summary import gravest_first

    path, lines = summary_of(changes, names)
    gravest = gravest_first(changes)
    texts = (text for change in gravest[:_CHANGES_IN_A_GIST] for text in (change.before, change.after))
    return Digest(
        path,
        lines,
        gravest[0].flag if gravest else None,
        gravest[0].gravity if gravest else 0.0,
        sorted({mark for change in changes if (mark := mark_of(change, time))}),
        sorted({change.kind for change in changes}),
        sorted({word for text in texts for word in _words(text)}),
        [wording for change in gravest[:_CHANGES_KNOWN_REWORDED] for wording in wordings_of(change)],
    )
