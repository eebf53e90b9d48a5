"""Which of a proposal's changes need a decision of their own: those that conflict, and those that were rejected."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from soulgit.judge.change import Change
from soulgit.judge.compare import compare
from soulgit.soul.merge import merge
from soulgit.store import layout
from soulgit.store.contents import Content, data_of
from soulgit.workspace.core.approved import masked
from soulgit.workspace.core.context import Context
from soulgit.workspace.core.proposals import Standing
from soulgit.workspace.core.rejections import Rejections
from soulgit.workspace.core.summaries import file_changes


@dataclass(frozen=True)
class Conflict:
    """A later version changed the same rule. The change's `before` is today's text, and its `after` the proposal's."""

    change: int
    """An index into the diff's `changes`."""
    original: str | None
    """What the rule said when the proposal was made."""


@dataclass(frozen=True)
class Rejected:
    """The creator has turned this change down, in this proposal or in another."""

    change: int
    proposal: str
    rejected_by: str
    reason: str | None
    is_reworded: bool = False
    """The words that were rejected are only much like these."""


def conflicts_among(ctx: Context, entry: Standing, changes: Sequence[Change]) -> list[Conflict]:
    """A change conflicts if it is missing from the merge in which today's text prevails."""
    found = []
    for path, made, clean in _contested_files(ctx, entry):
        own = [(index, change) for index, change in enumerate(changes) if change.path == path]
        undisputed = Counter((change.before, change.after) for change in clean)
        originals = {change.after: change.before for change in made if change.after}
        disputed = []
        for index, change in own:
            undisputed[change.before, change.after] -= 1
            if undisputed[change.before, change.after] < 0:
                disputed.append((index, change))
        found += [Conflict(index, originals.get(change.after or "")) for index, change in disputed or own]
    return sorted(found, key=lambda conflict: conflict.change)


def rejected_among(ctx: Context, entry: Standing, changes: Sequence[Change]) -> list[Rejected]:
    rejections = Rejections(ctx, entry.branch.personality)
    found = []
    for index, change in enumerate(changes):
        same = entry.branch if entry.branch.rejection else rejections.of(change, entry.branch.time)
        branch = same or rejections.reworded_by(change)
        if branch and branch.rejection:
            who, why = branch.rejection.rejected_by, branch.rejection.reason or None
            found.append(Rejected(index, branch.id, who, why, is_reworded=not same))
    return found


def _contested_files(ctx: Context, entry: Standing) -> Iterator[tuple[str, list[Change], list[Change]]]:
    """Each file with a conflict, the changes as they were made, and those that merge cleanly."""
    head, (old, new) = entry.head, entry.branch.souls(ctx.store)
    if not (head and old and new and entry.proposal.conflicts):
        return
    from soulgit.judge.combining import merge_files

    if any(key not in entry.files for key in entry.proposal.conflicts):
        ours = merge(old, head.soul, new).soul
        yield layout.SOUL, compare(masked(old), masked(new)), compare(masked(head.soul), masked(ours))
    for name, file in entry.files.items():
        if file.conflicts:
            base, theirs = entry.branch.contents(ctx.store, name)
            data = merge_files(name, data_of(base), data_of(file.today), data_of(theirs))[0]
            kept = None if data is None else Content(data, bool(file.merged and file.merged.executable))
            edits = ({name: (base, theirs)}, {name: (file.today, kept)})
            yield name, file_changes(head.policy, edits[0]), file_changes(head.policy, edits[1])
