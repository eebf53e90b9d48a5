"""What a change does: its rules, its scores, and whatever speaks for or against it."""

from dataclasses import dataclass, field, replace
from functools import lru_cache

from soulgit.errors import SoulgitError
from soulgit.judge.change import Kind
from soulgit.judge.compare import Change, Judge, compare
from soulgit.judge.retention import retention
from soulgit.machine.quotes import Quote, load_quotes
from soulgit.results import Proposal, Version
from soulgit.soul.credentials import mask
from soulgit.soul.document import Soul
from soulgit.soul.finding import Finding
from soulgit.soul.schema import section_title
from soulgit.soul.scores import Genesis
from soulgit.store.numbering import Node
from soulgit.workspace.core.approved import Approved, approved, approved_at, knowing_genesis, masked, new_warnings
from soulgit.workspace.core.context import Context
from soulgit.workspace.core.guarded_file import soul_files
from soulgit.workspace.core.proposals import Standing, find_standing, standings
from soulgit.workspace.core.revisions import Revision, is_listed, is_version, owner, resolve
from soulgit.workspace.core.trust import trusted
from soulgit.workspace.core.versions import describer
from soulgit.workspace.standalone import judge_for

# A model takes seconds to load, and a review asks for one diff after another.
_judge = lru_cache(maxsize=1)(judge_for)


@dataclass(frozen=True)
class Scores:
    alignment: float
    retention: float


@dataclass(frozen=True)
class Diff:
    changes: list[Change]
    old: str
    new: str
    """What was compared: a version, an id or a path."""
    titles: dict[str, str]
    """The heading of each section that `changes` names."""
    personality: str | None = None
    before: Scores | None = None
    after: Scores | None = None
    version: Version | None = None
    proposal: Proposal | None = None
    findings: list[Finding] = field(default_factory=list)
    quotes: list[Quote] = field(default_factory=list)
    """What was said in chat that led to the proposal. Only this machine has it."""
    base: str | None = None
    """The commit of the approved version when this was made. `approve` and `restore` take it, to notice a newer."""


def diff(
    ctx: Context,
    rev: str | None = None,
    other: str | None = None,
    *,
    since: str | None = None,
    meaning: bool | str = False,
) -> Diff:
    if since and rev:
        raise SoulgitError("usage", "`since` compares with today, so it takes no other revision", "drop one of them")
    judge = _judge(meaning, ctx.machine.folder / "cache")
    # A proposal that adds or deletes a soul has no revision to read, and must still say why it is blocked.
    entry = find_standing(ctx, rev) if rev and not other and not is_version(rev) else None
    if entry and not entry.landed:
        return _of_proposal(ctx, entry, judge)
    head = approved(ctx.store, owner(ctx, rev, other, since))
    if not (rev or since):
        return _against_live(ctx, head, judge)
    first = resolve(ctx, head, rev or since or "")
    if other or since:
        return between(ctx, head, first, resolve(ctx, head, other or f"v{head.node.number}"), judge)
    node = first.proposal.landed if first.proposal and first.proposal.landed else first.node
    return _of_version(ctx, head, node, judge)


def reviews(ctx: Context, *, meaning: bool | str = False) -> list[Diff]:
    ctx.covered()  # refuses a personality that does not exist
    judge = _judge(meaning, ctx.machine.folder / "cache")
    found = [_of_proposal(ctx, entry, judge) for entry in standings(ctx, ctx.chosen) if entry.is_open]
    return sorted(found, key=lambda diff: min(map(gravity, diff.changes), default=2))


def _against_live(ctx: Context, head: Approved, judge: Judge | None) -> Diff:
    copies = soul_files(ctx, head, trusted(ctx, head)[0])
    copy = next((copy for copy in reversed(copies) if copy.state != "approved"), copies[-1])
    if copy.live is None:
        cause = f"{copy.file} is {'now a symlink' if copy.state == 'edited' else 'missing'}"
        raise SoulgitError("no_live_file", cause, "see `soulgit status`; `soulgit sync` restores it")
    return preview(ctx, head, Soul.parse(copy.live), str(copy.file), judge)


def _of_proposal(ctx: Context, entry: Standing, judge: Judge | None) -> Diff:
    head, name = entry.head, entry.branch.id
    found = preview(ctx, head, entry.merged or head.soul, name, judge) if head else Diff([], "nothing", name, {})
    proposal = replace(entry.proposal, evidence=entry.proposal.evidence and mask(entry.proposal.evidence))
    return replace(found, proposal=proposal, quotes=load_quotes(ctx.machine, entry.branch.id))


def _of_version(ctx: Context, head: Approved, node: Node, judge: Judge | None) -> Diff:
    history = ctx.store.history
    soul, previous = history.blobs.soul(node.blob), history.previous(node)
    label = f"v{node.number}" if is_listed(history, head, node) else node.commit[:12]
    old = history.blobs.soul(previous.blob) if previous else Soul("", soul.form)
    first = Revision(f"v{previous.number}", previous, old) if previous else Revision("nothing", node, old)
    found = between(ctx, head, first, Revision(label, node, soul), judge)
    if previous and previous.genesis_blob != node.genesis_blob:
        before, after = (" ".join(mask(history.blobs.text(n.genesis_blob)).split()) or None for n in (previous, node))
        kind: Kind = "added" if before is None else "removed" if after is None else "edited"
        found.changes.append(Change("genesis_prompt", kind, before, after, "changed", "GENESIS.md changed"))
        found.titles.setdefault("genesis_prompt", section_title("genesis_prompt"))
    warnings = new_warnings(ctx, approved_at(ctx.store, head.personality, previous), soul) if previous else []
    start = found.before if previous else found.after
    return replace(found, version=describer(ctx, head)(node), findings=warnings, before=start)


def gravity(change: Change) -> int:
    """A key that sorts what most needs reading to the front."""
    return ("weakens", "changed", None).index(change.flag)


def between(ctx: Context, head: Approved, old: Revision, new: Revision, judge: Judge | None = None) -> Diff:
    """From one revision to another, each scored against the genesis of its own time."""
    found = diff_souls(old.soul, new.soul, old.label, new.label, judge)
    return replace(
        _with_genesis(found, ctx.store.history.genesis(new.node), new.soul),
        personality=head.personality,
        base=head.node.commit,
        before=_scores(ctx, old.node, old.soul),
        after=_scores(ctx, new.node, new.soul),
    )


def preview(ctx: Context, head: Approved, soul: Soul, label: str, judge: Judge | None = None) -> Diff:
    """What making `soul` the next version would do."""
    return replace(
        _with_genesis(diff_souls(head.soul, soul, f"v{head.node.number}", label, judge), head.genesis, soul),
        personality=head.personality,
        base=head.node.commit,
        before=_scores(ctx, head.node, head.soul),
        after=_scores(ctx, head.node, soul),
        findings=head.errors(soul) + new_warnings(ctx, head, soul),
    )


def diff_souls(old: Soul, new: Soul, old_label: str, new_label: str, judge: Judge | None = None) -> Diff:
    old, new = masked(old), masked(new)
    changes = compare(old, new, judge)
    headings = {section.key: section.title for soul in (old, new) for section in soul.sections}
    titles = {change.section: headings.get(change.section) or section_title(change.section) for change in changes}
    return Diff(changes, old_label, new_label, titles)


def _with_genesis(found: Diff, genesis: Genesis, soul: Soul) -> Diff:
    return replace(found, changes=knowing_genesis(found.changes, genesis, soul))


def _scores(ctx: Context, node: Node, soul: Soul) -> Scores:
    history = ctx.store.history
    return Scores(history.genesis(node).alignment(soul), retention(history.blobs.soul(history.origin(node).blob), soul))
