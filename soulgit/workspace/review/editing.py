"""Changing a soul: directly for its creator, by proposal for anyone else."""

from dataclasses import dataclass, replace
from datetime import datetime

from soulgit.errors import SoulgitError
from soulgit.results import Result
from soulgit.soul import edit
from soulgit.soul.document import Soul, checked_text
from soulgit.soul.merge import merge
from soulgit.soul.policy import GENESIS, needs_approval
from soulgit.soul.schema import section_title
from soulgit.soul.scores import genesis_of
from soulgit.soul.stamps import authored_texts
from soulgit.soul.starter import converted
from soulgit.store import layout, proposals
from soulgit.store.contents import Content
from soulgit.store.trailers import Trailers
from soulgit.workspace.core.approved import Approved, approved, new_warnings, timestamp
from soulgit.workspace.core.context import Context, require_creator
from soulgit.workspace.core.file_revisions import as_text, locate
from soulgit.workspace.core.guarded_file import soul_files
from soulgit.workspace.core.proposals import RESTORE_PURPOSE, checked_reason, find_standing
from soulgit.workspace.core.revisions import resolve
from soulgit.workspace.core.transaction import Transaction, transaction
from soulgit.workspace.core.trust import trusted
from soulgit.workspace.core.versions import record
from soulgit.workspace.review.editing_files import approved_content, commit_file, in_form, propose_file, with_text
from soulgit.workspace.review.proposing import open_request

_CALLERS = ("human", "agent", "system")


@dataclass(frozen=True)
class GenesisInfo:
    personality: str
    text: str
    origin: str
    """`genesis_prompt`, `genesis_file`, `purpose` or `whole_text`."""
    version: int
    """The version that fixed it."""


@transaction
def update(
    tx: Transaction,
    section: str,
    *,
    set: str | None = None,
    add: str | None = None,
    remove: str | None = None,
    reason: str,
    source: str = "human",
    create: bool = False,
    sign: bool | None = None,
    path: str | None = None,
) -> Result:
    ctx = tx.context.for_caller()
    file, head = locate(ctx, path)
    trailers = Trailers(_source(ctx, source), reason)
    if not file.is_soul:
        today = approved_content(ctx, head, file)
        content = with_text(today, _edited(as_text(today, file.path), section, set, add, remove, create).to_bytes())
        if needs_approval(trailers.source):
            return propose_file(ctx, head, file.path, content, trailers)
        return record(tx, head, head.soul, trailers, files={file.path: content}, sign=sign)
    soul = _edited(head.soul, section, set, add, remove, create)
    if needs_approval(trailers.source):
        return propose_soul(ctx, head, soul, trailers)
    return record(tx, head, soul, trailers, sign=sign)


@transaction
def propose(
    tx: Transaction,
    section: str | None = None,
    *,
    set: str | None = None,
    add: str | None = None,
    remove: str | None = None,
    text: bytes | str | None = None,
    reason: str,
    source: str = "agent",
    create: bool = False,
    path: str | None = None,
) -> Result:
    ctx = tx.context.for_caller()
    file, head = locate(ctx, path)
    today = Content(head.soul.to_bytes()) if file.is_soul else approved_content(ctx, head, file)
    if text is None and section is not None:
        text = _edited(
            head.soul if file.is_soul else as_text(today, file.path), section, set, add, remove, create
        ).to_bytes()
    elif text is None or (section, set, add, remove) != (None,) * 4:
        raise SoulgitError("usage", "a proposal is an edit of one section, or a whole file", "give one of the two")
    trailers = Trailers(_source(ctx, source), reason)
    if file.is_soul:
        return propose_soul(ctx, head, Soul.parse(in_form(text, head.soul.form)), trailers)
    return propose_file(ctx, head, file.path, with_text(today, text), trailers)


@transaction
def commit(
    tx: Transaction,
    reason: str,
    *,
    text: bytes | str | None = None,
    base: str | None = None,
    unlock: bool = False,
    sign: bool | None = None,
    path: str | None = None,
) -> Result:
    ctx = tx.context
    require_creator(ctx.role, "commit")
    checked_reason(reason)
    file, head = locate(ctx, path)
    trailers = Trailers("human", reason)
    if not file.is_soul:
        return commit_file(tx, head, file, trailers, text, base, sign)
    if text is not None:
        start = resolve(ctx, head, base).soul if base else head.soul
        soul = _on_top(head, start, Soul.parse(in_form(text, start.form)))
        return record(tx, head, soul, trailers, unlock=unlock, sign=sign)

    copies = soul_files(ctx, head, trusted(ctx, head)[0])
    changed = tuple(copy for copy in copies if copy.state in ("edited", "retouched") and copy.live is not None)
    if len({copy.live for copy in changed}) > 1:
        cause = f"both {changed[0].file} and {changed[1].file} were edited, differently"
        raise SoulgitError("conflict", cause, "run `soulgit sync` to keep each as a proposal")
    genesis = ctx.store.writer.read_work_tree(layout.path_of(head.personality, layout.GENESIS))
    genesis_file = None if genesis is None else checked_text(genesis, layout.GENESIS)
    soul = head.soul
    if changed:
        blob = ctx.store.git.blob_id(changed[0].base, head.path)
        start = ctx.store.history.blobs.soul(blob) if blob else head.soul
        soul = _on_top(head, start, Soul.parse(changed[0].live or b""))
    for copy in copies if not unlock else ():
        name = ctx.machine.placements.get(copy.place.key).captured
        kept = find_standing(ctx, name) if name else None
        if kept and kept.is_open and (not changed or (kept.merged and kept.merged.same_content(soul))):
            return Result("duplicate", proposal=kept.proposal)
    taken = changed or (copies[0],) * (copies[0].state == "approved")
    return record(tx, head, soul, trailers, genesis_file=genesis_file, unlock=unlock, taken=taken, sign=sign)


def genesis(ctx: Context) -> GenesisInfo:
    head = approved(ctx.store, ctx.personality)
    origin = ctx.store.history.origin(head.node)
    return GenesisInfo(head.personality, head.genesis.text, head.genesis.origin, origin.number)


@transaction
def set_genesis(
    tx: Transaction, text: str | None = None, *, rev: str | None = None, reason: str, sign: bool | None = None
) -> Result:
    ctx = tx.context
    require_creator(ctx.role, "set the genesis")
    head = approved(ctx.store, ctx.personality)
    if (text is None) == (rev is None):
        raise SoulgitError("usage", "a genesis comes from a text or from a version", "give one of the two")
    start = ""
    if rev is not None:
        found = resolve(ctx, head, rev)
        past, start = found.soul, "" if found.proposal else found.node.commit
        text = past.body("core_purpose") or "".join(authored_texts(past))
    text = checked_text(text or "", "the genesis").strip()
    if not text:
        raise SoulgitError("usage", "the genesis is empty", "say what the agent is for")
    soul, file = head.soul, f"{text}\n"
    if "genesis_prompt" in soul.by_key and "\n#" not in f"\n{text}":
        soul, file = edit.set_section(soul, "genesis_prompt", text), ""
    elif genesis_of(soul, file).text != text:
        soul = edit.set_section(soul, "genesis_prompt", "")
    trailers = Trailers("human", reason, unlock=(GENESIS,), baseline=start)
    result = record(tx, head, soul, trailers, genesis_file=file, unlock=True, sign=sign)
    if start and not result.version:
        result.notes.append(f"the genesis is already the purpose of {rev}, so both scores count from where they did")
    for branch in proposals.branches(ctx.store, head.personality, rejected=False) if result.version else ():
        if branch.trailers.source == "reflection" and branch.slug.startswith(RESTORE_PURPOSE):
            proposals.remove(ctx.store, branch)
            result.notes.append(f"proposal {branch.id} is withdrawn: it led back to the earlier genesis")
    return result


@transaction
def convert(tx: Transaction, purpose: str = "") -> Result:
    ctx = tx.context
    head = approved(ctx.store, ctx.personality)
    history = ctx.store.history
    first = history.version(head.personality, head.commit, head.node.first) or head.node
    soul = converted(head.soul, head.genesis, datetime.fromisoformat(timestamp(first.time)), purpose)
    return propose_soul(ctx, head, soul, Trailers(_source(ctx, "system"), "convert to soul/v1"), slug="convert")


def _source(ctx: Context, source: str) -> str:
    if source not in _CALLERS:
        raise SoulgitError("usage", f"{source!r} is not a source", f"choose from {', '.join(_CALLERS)}")
    return "agent" if ctx.role == "agent" else source


def propose_soul(ctx: Context, head: Approved, soul: Soul, trailers: Trailers, slug: str = "") -> Result:
    result = open_request(ctx, head, soul, trailers, {}, slug)
    if result.result != "proposed":
        return result
    return replace(result, changes=head.changes(soul), findings=new_warnings(ctx, head, soul))


def _edited(soul: Soul, section: str, text: str | None, add: str | None, remove: str | None, create: bool) -> Soul:
    if (text is None) == (add is None and remove is None):
        hint = "give `--set TEXT`, or `--add RULE`, `--remove RULE` or both"
        raise SoulgitError("usage", "an edit either sets a section or changes a rule", hint)
    for given in (section, text, add, remove):
        checked_text(given or "", "the text")
    if text is not None:
        return edit.set_section(soul, section, text, create)
    if add is not None and remove is not None:
        return edit.replace_rule(soul, section, remove, add)
    return (
        edit.add_rule(soul, section, add, create) if add is not None else edit.remove_rule(soul, section, remove or "")
    )


def _on_top(head: Approved, start: Soul, soul: Soul) -> Soul:
    """An edit that began at `start`, applied to today's soul."""
    merged, conflicts = merge(start, head.soul, soul)
    if conflicts:
        cause = f"the edit conflicts with v{head.node.number} in {', '.join(map(section_title, conflicts))}"
        raise SoulgitError("conflict", cause, "make it again on the current text with `soulgit edit`")
    # With nothing to merge, the text is taken exactly as it was written.
    return soul if start.same_content(head.soul) else merged
