"""What a change does: its rules, its scores, and whatever speaks for or against it."""

from dataclasses import dataclass, field, replace
from functools import lru_cache

from soulgit.errors import SoulgitError
from soulgit.judge.change import Kind
from soulgit.judge.compare import Change, Judge, compare
from soulgit.judge.retention import retention, rules_lost
from soulgit.machine.details import load_attempts, load_details
from soulgit.machine.quotes import Quote, load_quotes
from soulgit.policy.cause import Attempt, Details
from soulgit.results import Proposal, Version
from soulgit.soul.credentials import mask
from soulgit.soul.document import Soul
from soulgit.soul.finding import Finding
from soulgit.soul.schema import section_title
from soulgit.soul.scores import Genesis
from soulgit.store.contents import Contents, content_of
from soulgit.store.file_history import FileVersion
from soulgit.store.numbering import Node
from soulgit.store.patterns import is_skill, skill_folder
from soulgit.store.trailers import body_of
from soulgit.workspace.core.approved import Approved, approved_at, knowing_genesis, masked, new_warnings
from soulgit.workspace.core.backlog import backlog
from soulgit.workspace.core.context import Context
from soulgit.workspace.core.describing import describer, file_version, with_summary
from soulgit.workspace.core.file_revisions import FileRevision, files_changed_by, locate, resolve_file
from soulgit.workspace.core.folder import Folder
from soulgit.workspace.core.guarded_file import soul_files
from soulgit.workspace.core.proposals import Standing, find_standing, standing, with_repeats
from soulgit.workspace.core.retention import baseline
from soulgit.workspace.core.revisions import Revision, is_listed, is_version, resolve
from soulgit.workspace.core.summaries import file_changes, summary_of
from soulgit.workspace.core.trust import files_in_force, trusted
from soulgit.workspace.core.versions import changes_beside, file_warnings
from soulgit.workspace.review.doubts import Conflict, Rejected, conflicts_among, rejected_among
from soulgit.workspace.standalone import judge_for

# A model takes seconds to load, and a review asks for one diff after another.
_judge = lru_cache(maxsize=1)(judge_for)


@dataclass(frozen=True)
class Scores:
    alignment: float
    retention: float
    has_purpose: bool = True
    """False for a soul that states none. Its alignment then falls with every new word, and says nothing of drift."""


@dataclass(frozen=True)
class RuleCount:
    lost: int
    total: int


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
    summary: list[str] = field(default_factory=list)
    """The substance, gravest first, in at most five lines."""
    rules: RuleCount | None = None
    """How many of the soul's binding rules from before the change it loses."""
    details: Details | None = None
    """Of its cause: the chat, the sender's words, and where the text first appeared. Only this machine has them."""
    conflicts: list[Conflict] = field(default_factory=list)
    rejections: list[Rejected] = field(default_factory=list)
    """Both are of a proposal's changes."""
    is_live: bool = False
    """A live file holds the proposal until it is decided, as in `observe` mode."""
    message: str | None = None
    """What a version's commit says below its subject, if a person wrote that."""
    imported_commit: str | None = None
    """For a version of an adopted past: its commit in the repository that it came from."""
    attempts: list[Attempt] = field(default_factory=list)
    """The latest further requests for a proposal's change, each with its cause and details."""

    def without_chat(self) -> "Diff":
        """What other people said in chat is for the creator alone."""
        return replace(self, quotes=[], details=None, attempts=[])

    def decisions(self) -> list[list[int]]:
        """The indexes of the changes, in the sets that are taken or left together. All of a skill is one set."""
        paths = {change.path for change in self.changes}
        found: dict[int | str, list[int]] = {}
        for index, change in enumerate(self.changes):
            found.setdefault(skill_folder(change.path, paths) if is_skill(change.path) else index, []).append(index)
        return list(found.values())

    def safe_changes(self) -> list[int]:
        """The indexes of those that neither weaken a rule, nor conflict, nor were rejected, nor go with one that is."""
        doubted = {index for index, change in enumerate(self.changes) if change.flag == "weakens"}
        doubted |= {conflict.change for conflict in self.conflicts} | {found.change for found in self.rejections}
        return sorted(index for together in self.decisions() if doubted.isdisjoint(together) for index in together)


def diff(
    ctx: Context,
    rev: str | None = None,
    other: str | None = None,
    *,
    since: str | None = None,
    meaning: bool | str = False,
    path: str | None = None,
) -> Diff:
    if since and rev:
        raise SoulgitError("usage", "`since` compares with today, so it takes no other revision", "drop one of them")
    judge = _judge(meaning, ctx.machine.folder / "cache")
    # A proposal that adds or deletes a soul has no revision to read, and must still say why it is blocked.
    entry = find_standing(ctx, rev) if rev and not other and not is_version(rev) else None
    if entry and not entry.landed and not (entry.files and entry.proposal.state == "approved"):
        found = _of_proposal(ctx, entry, judge)
        return found if path is None else _only(found, ctx.file(path, entry.branch.personality).path)
    file, head = locate(ctx, path, rev, other, since)
    if not file.is_soul:
        return _of_file(ctx, head, file.path, rev, other, since)
    if path is None and not other and (versions := files_changed_by(ctx, head, rev)):
        return _of_commit(ctx, head, versions, judge)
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
    found = [_of_proposal(ctx, standing(ctx, row.branch), judge) for row in backlog(ctx, ctx.chosen) if row.is_open]
    return sorted(found, key=lambda diff: min(map(gravity, diff.changes), default=(2, 0)))


def _against_live(ctx: Context, head: Approved, judge: Judge | None) -> Diff:
    copies = soul_files(ctx, head, trusted(ctx, head)[0])
    copy = next((copy for copy in reversed(copies) if copy.state != "approved"), copies[-1])
    if copy.live is None:
        cause = f"{copy.file} is {'now a symlink' if copy.state == 'edited' else 'missing'}"
        raise SoulgitError("no_live_file", cause, "see `soulgit status`; `soulgit sync` restores it")
    return preview(ctx, head, Soul.parse(copy.live), str(copy.file), judge)


def _of_proposal(ctx: Context, entry: Standing, judge: Judge | None) -> Diff:
    found = _merging(ctx, entry._replace(proposal=with_repeats(ctx, entry)), judge)
    placements = ctx.machine.placements.of(entry.branch.personality).values()
    return replace(
        found,
        conflicts=conflicts_among(ctx, entry, found.changes),
        rejections=rejected_among(ctx, entry, found.changes),
        is_live=entry.is_open and any(placed.captured == found.new and placed.held_since for placed in placements),
    )


def _merging(ctx: Context, entry: Standing, judge: Judge | None) -> Diff:
    head, name = entry.head, entry.branch.id
    found = preview(ctx, head, entry.merged or head.soul, name, judge) if head else Diff([], "nothing", name, {})
    proposal = replace(entry.proposal, evidence=entry.proposal.evidence and mask(entry.proposal.evidence))
    found = replace(found, proposal=proposal, quotes=load_quotes(ctx.machine, name))
    found = replace(found, details=load_details(ctx.machine, name), attempts=load_attempts(ctx.machine, name))
    if not (head and entry.files):
        return found
    files: Contents = {name: file.merged for name, file in entry.files.items()}
    found = replace(found, base=head.commit, findings=found.findings + file_warnings(ctx, head, files))
    return _with_files(found, changes_beside(ctx, head, files, entry.merged))


def review_of(ctx: Context, entry: Standing) -> Diff:
    """The soul's changes, then each other file's."""
    return _of_proposal(ctx, entry, None)


def _of_file(ctx: Context, head: Approved, name: str, rev: str | None, other: str | None, since: str | None) -> Diff:
    old = resolve_file(ctx, head, name, rev or since)
    if other or since:
        new = resolve_file(ctx, head, name, other)
    elif rev and old.version:
        return _of_commit(ctx, head, [old.version], None, with_soul=False)
    elif rev:
        raise SoulgitError("no_revision", f"{rev} is not a version of {name}", "see `soulgit log --path`")
    else:
        folder = Folder(ctx, head.personality, files_in_force(ctx, head))
        folder.require_fit(name)
        file = folder.look(name)
        if file.fault:
            raise SoulgitError("no_live_file", f"{file.file} is now a symlink", "see `soulgit status`")
        new = FileRevision(str(file.file), head.commit, file.live_content)
    changes = file_changes(head.policy, {name: (old.content, new.content)})
    return _with_files(Diff([], old.label, new.label, {}, head.personality, base=head.commit), changes)


def _of_commit(
    ctx: Context, head: Approved, versions: list[FileVersion], judge: Judge | None, with_soul: bool = True
) -> Diff:
    """What one commit did to these files, and to the soul."""
    git, commit = ctx.store.git, versions[0].commit
    node = ctx.store.history.at(head.personality, commit) if with_soul else None
    if node and node.commit == commit:
        found = _of_version(ctx, head, node, judge)
    else:
        node, version = None, file_version(ctx, head, versions)
        old = f"v{version.version - 1}" if version.version > 1 else "nothing"
        found = Diff([], old, f"v{version.version}", {}, head.personality, version=version)
        found = _with_message(ctx, found, commit)
    assert found.version
    version = with_summary(ctx, head, found.version, node, versions)
    found = replace(found, version=version, base=head.commit, details=_details_of(ctx, version))
    edits = {file.name: (content_of(git, file.previous), content_of(git, file.entry)) for file in versions}
    return _with_files(found, file_changes(head.policy, edits))


def _with_files(found: Diff, changes: list[Change]) -> Diff:
    titles = {change.section: section_title(change.section) for change in changes} | found.titles
    if not found.changes:
        found = replace(found, before=None, after=None, rules=None)  # the scores are the soul's
    return _with_changes(replace(found, titles=titles), found.changes + changes)


def _only(found: Diff, name: str) -> Diff:
    kept = [index for index, change in enumerate(found.changes) if change.path == name]
    places = {index: place for place, index in enumerate(kept)}
    conflicts = [replace(one, change=places[one.change]) for one in found.conflicts if one.change in places]
    rejections = [replace(one, change=places[one.change]) for one in found.rejections if one.change in places]
    found = replace(found, conflicts=conflicts, rejections=rejections)
    return _with_changes(found, [found.changes[index] for index in kept])


def _with_changes(found: Diff, changes: list[Change]) -> Diff:
    return replace(found, changes=changes, summary=summary_of(changes).lines)


def _with_message(ctx: Context, found: Diff, commit: str) -> Diff:
    message = mask(body_of(ctx.store.git.commit(commit).message))
    return replace(found, message=message or None, imported_commit=ctx.store.trailers(commit).imported_commit or None)


def _details_of(ctx: Context, version: Version) -> Details | None:
    return load_details(ctx.machine, version.proposal or version.commit)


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
    found = _with_changes(found, found.changes)
    version = replace(describer(ctx, head)(node), summary=found.summary)
    found = _with_message(ctx, found, node.commit)
    return replace(found, version=version, findings=warnings, before=start, details=_details_of(ctx, version))


def gravity(change: Change) -> tuple[int, float]:
    """A key that sorts what most needs reading to the front."""
    return ("weakens", "changed", None).index(change.flag), -change.gravity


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
    rules = RuleCount(*rules_lost(old, new)) if changes else None
    return _with_changes(Diff(changes, old_label, new_label, titles, rules=rules), changes)


def _with_genesis(found: Diff, genesis: Genesis, soul: Soul) -> Diff:
    return _with_changes(found, knowing_genesis(found.changes, genesis, soul))


def _scores(ctx: Context, node: Node, soul: Soul) -> Scores:
    history = ctx.store.history
    genesis, first = history.genesis(node), history.blobs.soul(baseline(ctx.store, node).blob)
    return Scores(genesis.alignment(soul), retention(first, soul), genesis.measures_purpose(soul))
