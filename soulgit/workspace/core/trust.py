"""Which version may go live. Plain git can add to the approved branch or cut it, so the newest is not always it."""

from pathlib import Path
from typing import NamedTuple

from soulgit.errors import SoulgitError
from soulgit.soul.schema import Limits
from soulgit.soul.validate import introduced
from soulgit.store import layout
from soulgit.store.contents import entries_at, guarded
from soulgit.store.git import Entry
from soulgit.store.history import History
from soulgit.store.numbering import Node
from soulgit.store.patterns import Policy
from soulgit.store.repository import Store
from soulgit.store.witness import dropped, is_lost
from soulgit.workspace.core.approved import Approved, approved, approved_at
from soulgit.workspace.core.context import Context

REWRITE_HINT = "go back with `soulgit verify --undo-rewrite`, or keep it with `soulgit verify --accept-rewrite`"


class FilesInForce(NamedTuple):
    """What should be live beside a soul."""

    policy: Policy
    commit: str
    entries: dict[str, Entry]
    notes: tuple[str, ...] = ()
    """Why a file's newest version is held back."""
    is_rewritten: bool = False
    """They are those from before a rewrite, so nothing can be recorded until that is settled."""


def files_in_force(ctx: Context, head: Approved) -> FilesInForce:
    """A `review` file needs a signature wherever the soul does. A `record` file never does."""
    store, name = ctx.store, head.personality
    commit, config = head.commit, head.config
    seen = dropped(store)
    is_rewritten = seen is not None and (is_lost(store) or not _lost_no_text(store, seen, commit))
    if seen and is_rewritten and not is_lost(store):
        commit, config = seen, store.config_in_force(seen)[0]
    stale = _stale(ctx, commit)
    if layout.CONFIG in stale:
        config = store.config_in_force(stale[layout.CONFIG] or commit)[0]
    policy = config.policy(name)
    entries, notes = entries_at(store.git, commit, name, policy), []
    for path, good in stale.items():
        file = guarded(config, path)
        if file and file.personality == name:
            entries.pop(file.name, None)
            if entry := good and store.git.entry(good, path):
                entries[file.name] = entry
            notes.append(
                f"{name}: a change to {file.name} has no trusted signature, so it is not live; see `soulgit verify`"
            )
    return FilesInForce(policy, commit, entries, tuple(notes), is_rewritten)


def trusted(ctx: Context, head: Approved) -> tuple[Approved, str | None]:
    """The newest version that is valid, signed if it has to be, and not lost to a rewrite; and a note if not `head`."""
    wanted, rewritten = _before_rewrite(ctx.store, head)
    wanted, unsigned = _signed(ctx, wanted)
    wanted, invalid = _valid(ctx, wanted)
    if invalid:
        wanted, unsigned_too = _signed(ctx, wanted)
        invalid = unsigned_too or invalid
    return wanted, "; ".join(filter(None, (rewritten, unsigned, invalid))) or None


def in_force(ctx: Context, personality: str) -> Approved | None:
    """None for a soul with no signed version."""
    try:
        return trusted(ctx, approved(ctx.store, personality))[0]
    except SoulgitError as error:
        if error.code != "unsigned":
            raise
        return None


def rewrite_note(store: Store) -> str | None:
    """Said until the creator has settled it, even if no text was lost."""
    if is_lost(store):
        return "history was rewritten; check it, then run `soulgit verify --accept-rewrite`"
    return f"history was rewritten; {REWRITE_HINT}" if dropped(store) else None


def _way_back(good: int, head: Approved, option: str = "") -> str:
    option += "" if head.personality == layout.MAIN else f" -p {head.personality}"
    restore = f"`soulgit restore v{good}{option}`"
    if head.node.number <= good + 1:
        return restore
    return f"`soulgit revert v{good + 1}{option}`, which keeps the later versions ({restore} drops them)"


def _before_rewrite(store: Store, head: Approved) -> tuple[Approved, str | None]:
    """`git reset --hard` would otherwise take an approved boundary out of the live file, with no trace in history."""
    seen = dropped(store)
    if seen is None:
        return head, None
    if store.git.revision(seen) != seen:
        return head, None  # nothing is left to go back to
    before = _as_committed(store, head, seen)
    if before is None or before.soul.same_content(head.soul) or _lost_no_text(store, seen, head.commit):
        return head, None
    cause = f"history was rewritten, so the v{before.node.number} from before that is used"
    return before, f"{head.personality}: {cause}; {REWRITE_HINT}"


def _lost_no_text(store: Store, seen: str, tip: str) -> bool:
    """Whether the new history passes through the very files that the old one ended with, as after a reworded commit."""
    git = store.git
    tree, fork = git.commit(seen).tree, git.merge_base(seen, tip)
    commit = git.commit(tip)
    while commit.tree != tree and commit.id != fork and commit.parents:
        commit = git.commit(commit.parents[0])
    return commit.tree == tree


def _stale(ctx: Context, commit: str) -> dict[str, str | None]:
    """Each file that lacks a signature that it needs, and the newest commit at which it did not."""
    file = ctx.machine.setting("signers")
    if not file:
        return {}
    from soulgit.audit.checkpoints import stale_files

    return stale_files(ctx.store, Path(file), ctx.machine.setting("signers-since"), commit)


def _signed(ctx: Context, head: Approved) -> tuple[Approved, str | None]:
    if not ctx.machine.setting("signers"):
        return head, None
    store, stale = ctx.store, _stale(ctx, head.commit)
    notes, wanted = [], head
    # The text comes from git. The cache only supplies the version's number.
    good = stale.get(head.path, head.commit)
    genesis = layout.path_of(head.personality, layout.GENESIS)
    if head.path not in stale and not store.git.blob_id(head.commit, head.path):
        hint = f"end its link with `soulgit unlink -p {head.personality}`, or bring it back with a signed commit"
        raise SoulgitError("unsigned", f"{head.personality} was deleted, so no signed version is in force", hint)
    if head.path in stale:
        found = _as_committed(store, head, good) if good else None
        if found is None:
            hint = "remove its folder with `git rm -r` and commit, then add it again with `sign` set"
            raise SoulgitError("unsigned", f"no version of {head.personality} has a trusted signature", hint)
        wanted, number = found._replace(config=head.config), found.node.number
        notes.append(f"a change has no trusted signature, so v{number} is used; see `soulgit verify`")
        notes[0] += f", then {_way_back(number, head, ' --sign')}"
    for path in (genesis, layout.CONFIG):
        if path in stale:
            notes.append(f"a change to {path} has no trusted signature; see `soulgit verify`")
    if layout.CONFIG in stale:
        wanted = wanted._replace(config=store.config(stale[layout.CONFIG] or head.commit))
    return wanted, f"{head.personality}: {'; '.join(notes)}" if notes else None


def _as_committed(store: Store, head: Approved, commit: str) -> Approved | None:
    blob = store.git.blob_id(commit, head.path)
    node = store.history.at(head.personality, commit) if blob else None
    if not (blob and node):
        return None
    found = approved_at(store, head.personality, node)
    return found._replace(commit=commit, soul=store.history.blobs.soul(blob))


def _valid(ctx: Context, head: Approved) -> tuple[Approved, str | None]:
    store, history = ctx.store, ctx.store.history
    key = head.node.commit + head.personality
    number = history.recall("trusted", [key]).get(key)
    if number is None:
        number = _newest_valid(store, history, head)
        history.remember("trusted", {key: number})
    if number != head.node.number and ctx.machine.setting("signers"):
        # Going back drops signed changes, and the cache's word is not enough for that.
        history = History(store.git, None)
        head = head._replace(node=history.at(head.personality, head.commit) or head.node)
        number = _newest_valid(store, history, head)
    node = None if number == head.node.number else history.version(head.personality, head.commit, number)
    if node is None:
        return head, None
    note = (
        f"{head.personality}: v{number + 1} got past validation with an error, so v{number} is used; "
        f"see `soulgit verify`, then {_way_back(number, head)}"
    )
    return approved_at(store, head.personality, node), note


def _newest_valid(store: Store, history: History, head: Approved) -> int:
    """Each version is judged against the last good one, so a later commit cannot launder an error by keeping it."""
    doubtful: list[Node] = []
    good: Node | None = head.node
    while good:
        if good.inherited or good.previous is None:
            break
        if good.sound and not introduced(None, history.blobs.soul(good.blob), _limits(store, good)):
            break
        doubtful.append(good)
        good = history.previous(good)
        key = good.commit + head.personality if good else ""
        if known := history.recall("trusted", [key]).get(key):
            good = history.version(head.personality, head.commit, known)
            break
    good = good or doubtful.pop()
    for node in reversed(doubtful):
        if node.sound and not introduced(
            history.blobs.soul(good.blob), history.blobs.soul(node.blob), _limits(store, node)
        ):
            good = node
    return good.number


def _limits(store: Store, node: Node) -> Limits:
    """A change is judged by the limits from before it."""
    return store.config_in_force(next(iter(store.git.commit(node.commit).parents), node.commit))[0].limits
