"""Going back. History is only added to, so each way back is a new version."""

from dataclasses import dataclass, replace

from soulgit.errors import SoulgitError
from soulgit.results import Result
from soulgit.soul.document import Soul
from soulgit.soul.keeping import undo, with_locks, with_reflection, with_section, with_section_of
from soulgit.soul.policy import GENESIS
from soulgit.soul.schema import FRONTMATTER, REFLECTION_LABELS, section_title
from soulgit.soul.stamps import only_upkeep_differs, reflection_lines
from soulgit.store.contents import Contents
from soulgit.store.trailers import Trailers
from soulgit.workspace.core.approved import Approved, new_warnings, refusal
from soulgit.workspace.core.context import Context, command, require_creator
from soulgit.workspace.core.file_revisions import files_changed_by, locate
from soulgit.workspace.core.proposals import checked_reason
from soulgit.workspace.core.revisions import Revision, is_listed, resolve, reviewed_soul
from soulgit.workspace.core.transaction import Transaction, transaction
from soulgit.workspace.core.trust import trusted
from soulgit.workspace.core.versions import changes_beside, record
from soulgit.workspace.history.restore_files import decided_revision, restored, undone, with_its_skill
from soulgit.workspace.review.diff import diff_souls


@dataclass(frozen=True)
class DryRun(Result):
    """Nothing was written, so `result` is `unchanged`. `changes` are those that a real run would make."""

    dry_run: bool = True


@transaction
def restore(
    tx: Transaction,
    rev: str,
    *,
    section: str | None = None,
    reason: str | None = None,
    dry_run: bool = False,
    base: str | None = None,
    sign: bool | None = None,
    path: str | None = None,
) -> Result:
    ctx = tx.context
    require_creator(ctx.role, "restore a version")
    file, head = locate(ctx, path, rev)
    if not file.is_soul:
        earlier = decided_revision(ctx, head, file.path, rev)
        content = restored(ctx, head, file.path, earlier, section, base)
        trailers = Trailers("human", reason or f"restore {file.path} {earlier.label}", restores=earlier.commit)
        return _go_back(tx, head, head.soul, "restore", trailers, dry_run, sign, {file.path: content})
    past = _decided(ctx, head, rev)
    reviewed_soul(ctx, head, base)
    soul, what = past.soul, past.label
    if section is not None:
        soul, key = _with_past_section(ctx, head, past, section)
        what = f"{section_title(key)} from {past.label}"
    reason = f"restore {what}" if reason is None else reason
    trailers = Trailers("human", reason, restores=past.node.commit)
    return _go_back(tx, head, _reflecting(ctx, head, soul), "restore", trailers, dry_run, sign)


def take_back(
    tx: Transaction,
    rev: str,
    *,
    reason: str | None = None,
    dry_run: bool = False,
    sign: bool | None = None,
    path: str | None = None,
) -> Result:
    ctx = tx.context
    require_creator(ctx.role, "revert a version")
    file, head = locate(ctx, path, rev)
    history = ctx.store.history
    versions = files_changed_by(ctx, head, rev) if path is None else []
    if not file.is_soul:
        version = decided_revision(ctx, head, file.path, rev).version
        if version is None:
            raise SoulgitError("no_revision", f"{rev} is not a version of {file.path}", f"see {command('log', file)}")
        versions = with_its_skill(ctx, head, version)
    files = undone(ctx, head, versions)
    if versions:
        commit = versions[0].commit
        with_soul = history.at(head.personality, commit) if path is None else None
        if not (with_soul and with_soul.commit == commit):
            trailers = Trailers("human", reason or f"revert {commit[:12]}")
            return _go_back(tx, head, head.soul, "revert", trailers, dry_run, sign, files)
    node = _decided(ctx, head, rev).node
    if not is_listed(history, head, node):
        raise SoulgitError("no_revision", f"{rev} is not an approved version", "see `soulgit log`")
    previous = history.previous(node)
    if previous is None:
        cause = f"v{node.number} is the first version, so there is nothing before it to go back to"
        raise SoulgitError("first_version", cause, "change the text with `soulgit edit`")
    before, after = history.blobs.soul(previous.blob), history.blobs.soul(node.blob)
    soul, conflicts = undo(before, after, head.soul)
    if conflicts:
        cause = f"reverting v{node.number} conflicts with later versions in {', '.join(map(section_title, conflicts))}"
        hint = (
            f"see them with `soulgit diff --since v{node.number}`, then use `soulgit edit`, "
            f"or `soulgit restore v{previous.number} --section {conflicts[0]}`, which undoes them too"
        )
        raise SoulgitError("conflict", cause, hint)
    if node.source != "reflection" and not only_upkeep_differs(before, after):
        soul = _reflecting(ctx, head, soul)
    reason = f"revert v{node.number}" if reason is None else reason
    return _go_back(tx, head, soul, "revert", Trailers("human", reason), dry_run, sign, files)


revert = transaction(take_back)


def _with_past_section(ctx: Context, head: Approved, past: Revision, section: str) -> tuple[Soul, str]:
    """Today's soul with one section of `past`, and that section's key."""
    if section == FRONTMATTER:
        return with_section(head.soul, past.soul, FRONTMATTER), FRONTMATTER
    history = ctx.store.history

    def between() -> list[Soul]:
        # A new heading changes two sections: the one that goes, and the one that comes.
        nodes = history.versions(head.personality, head.commit, after=past.node.number)
        steps = [node for node in nodes if len(node.sections) > 1 and not REFLECTION_LABELS.keys() >= {*node.sections}]
        pairs = ((history.previous(node) or node, node) for node in reversed(steps))
        return [history.blobs.soul(node.blob) for pair in pairs for node in pair]

    return with_section_of(head.soul, past.soul, section, between)


def _decided(ctx: Context, head: Approved, rev: str) -> Revision:
    found = resolve(ctx, head, rev)
    if entry := found.proposal:
        if not entry.landed:
            cause = f"{entry.branch.id} is a proposal, not a version"
            raise SoulgitError("no_revision", cause, "decide on it with `soulgit approve` or `soulgit reject`")
        return resolve(ctx, head, f"v{entry.landed.number}")
    return found


def _reflecting(ctx: Context, head: Approved, soul: Soul) -> Soul:
    """`soul` with the current reflection lines, unless an error that got past the hook took or spoilt them."""
    good = trusted(ctx, head)[0]
    current = with_reflection(soul, head.soul)
    if good is head or (reflection_lines(head.soul) and len(good.errors(current)) <= len(good.errors(soul))):
        return current
    return with_reflection(soul, good.soul)


def _go_back(
    tx: Transaction,
    head: Approved,
    soul: Soul,
    verb: str,
    trailers: Trailers,
    dry_run: bool,
    sign: bool | None,
    files: Contents | None = None,
) -> Result:
    ctx = tx.context
    checked_reason(trailers.reason)
    history = ctx.store.history
    holder = head.node
    while not holder.sound and (previous := history.previous(holder)):
        holder = previous
    genesis_file = history.blobs.text(holder.genesis_blob)
    locked = head.broken_locks(soul, genesis_file)
    soul = with_locks(soul, history.blobs.soul(holder.blob), locked)
    notes = [f"{'the genesis' if name == GENESIS else f'`{name}`'} is locked, and is kept" for name in locked]
    if head.soul.is_v1 and not soul.is_v1 and not soul.body("core_purpose"):
        soul = with_section(soul, head.soul, "core_purpose")
        notes.append("Core Purpose is kept: a change to a soul/v1 file cannot drop it")
    result: Result
    if not dry_run:
        result = record(tx, head, soul, trailers, files=files, verb=verb, genesis_file=genesis_file, sign=sign)
        if result.version:
            ctx.machine.notices.add(head.personality, "undone", result.version.paths)
    elif not soul.same_content(head.soul) and (errors := head.errors(soul, genesis_file)):
        raise refusal(errors)
    else:
        result = DryRun("unchanged", findings=new_warnings(ctx, head, soul))
        notes += ["GENESIS.md would be put back as it was locked"] * (genesis_file != head.genesis_file)
    # The text that is being replaced may be one with a credential.
    changes = diff_souls(head.soul, soul, "", "").changes + changes_beside(ctx, head, files or {})
    return replace(result, changes=changes, notes=notes + result.notes)
