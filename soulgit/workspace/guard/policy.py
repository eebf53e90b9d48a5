"""Which files are guarded, and what may change them unasked. It is committed in `soulgit.toml`."""

import os
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from soulgit import runtimes
from soulgit.errors import SoulgitError
from soulgit.results import Event
from soulgit.soul.stamps import rfc3339
from soulgit.store import hooks, layout
from soulgit.store.config import parse_config, pattern_fault, with_policies
from soulgit.store.contents import Contents, entries_at
from soulgit.store.patterns import ALLOWABLE, TIERS, Policy, Tier, fixed_part, matches
from soulgit.store.trailers import Trailers
from soulgit.workspace.core.approved import Approved, approved
from soulgit.workspace.core.context import Context, require_creator
from soulgit.workspace.core.folder import Folder, agent_of, too_many_files
from soulgit.workspace.core.proposals import storage_fault
from soulgit.workspace.core.signing import signer_for
from soulgit.workspace.core.transaction import Transaction, transaction
from soulgit.workspace.core.trust import FilesInForce, files_in_force
from soulgit.workspace.guard.enforcing import sync_personality
from soulgit.workspace.guard.run import Sync

_NAMED = 10
NEW_FORMAT = "this workspace now has format 2, which soulgit 0.1 refuses to open; upgrade every machine that uses it"


@dataclass(frozen=True)
class Pattern:
    pattern: str
    tier: str


@dataclass(frozen=True)
class PolicyInfo:
    files: list[Pattern]
    """The soul is always guarded as `review`, and is not listed."""
    allow: list[str]
    """The causes whose harmless edits of `review` files are kept without asking."""
    personality: str
    added: list[str] = field(default_factory=list)
    """After a change: the files that got their first version."""
    notes: list[str] = field(default_factory=list)


def policy_info(ctx: Context, personality: str | None = None) -> PolicyInfo:
    head = approved(ctx.store, personality or ctx.personality)
    policy = files_in_force(ctx, head).policy
    return PolicyInfo([Pattern(*entry) for entry in policy.files], list(policy.allow), head.personality)


@transaction
def add_patterns(tx: Transaction, patterns: Sequence[str], tier: str | None, sign: bool | None = None) -> PolicyInfo:
    """With no pattern, the runtime's usual files, each in its usual tier unless one is given."""
    ctx = tx.context
    require_creator(ctx.role, "change the policy")
    chosen = next((known for known in TIERS if known == tier), None)
    if tier is not None and chosen is None:
        raise SoulgitError("usage", f"{tier!r} is not a tier", f"choose {' or '.join(TIERS)}")
    head = approved(ctx.store, ctx.personality)
    usual = runtimes.loaded_files(agent_of(ctx, head.personality)).files
    new: dict[str, Tier] = {_checked(ctx, head, text, usual): chosen or "review" for text in patterns}
    notes: list[str] = []
    if not patterns:
        known = dict(head.policy.files)
        free = _free(ctx, head, usual, notes)
        new = {file.pattern: chosen or known.get(file.pattern, file.tier) for file in free}
    if not new and not patterns and not usual:
        cause = f"soulgit knows no usual files for {head.personality}, which has no runtime"
        raise SoulgitError("usage", cause, "name them: `soulgit policy add AGENTS.md`")
    files = tuple({**dict(head.policy.files), **new}.items())
    what = ", ".join(new) if patterns else "the usual files"
    info = _change(tx, head, head.policy._replace(files=files), f"guard {what}", sign, notes)
    guarded = files_in_force(ctx, approved(ctx.store, head.personality)).entries
    for pattern in new if patterns else ():
        if not any(matches(pattern, name) for name in guarded):
            wildcards = "; only `*`, `**` and `?` are wildcards" * any(mark in pattern for mark in "[{")
            info.notes.append(f"no file is guarded by {pattern} yet{wildcards}")
    return info


@transaction
def remove_patterns(tx: Transaction, patterns: Sequence[str], sign: bool | None = None) -> PolicyInfo:
    ctx = tx.context
    require_creator(ctx.role, "change the policy")
    head = approved(ctx.store, ctx.personality)
    files = dict(head.policy.files)
    for text in patterns:
        spellings = (text, _as_pattern(ctx, head, text, ()), f"{text.rstrip('/')}/**")
        found = next((pattern for pattern in spellings if pattern in files), None)
        if found is None:
            hint = f"choose from {', '.join(files)}" if files else "`soulgit policy add` makes one"
            raise SoulgitError("no_pattern", f"{head.personality} has no pattern {text!r}", hint)
        del files[found]
    policy = head.policy._replace(files=tuple(files.items()))
    return _change(tx, head, policy, f"stop guarding {', '.join(patterns)}", sign, [])


@transaction
def set_allowed(tx: Transaction, cause: str, allowed: bool, sign: bool | None = None) -> PolicyInfo:
    ctx = tx.context
    require_creator(ctx.role, "change the policy")
    if cause not in ALLOWABLE:
        raise SoulgitError("usage", f"{cause!r} is not a cause that can be allowed", f"choose {' or '.join(ALLOWABLE)}")
    head = approved(ctx.store, ctx.personality)
    allow = tuple(kind for kind in ALLOWABLE if (allowed if kind == cause else kind in head.policy.allow))
    notes = []
    if allowed and cause == "owner" and not ctx.machine.owners():
        notes.append("nobody counts as an owner yet; say who does with `soulgit config owners telegram:ID,cli`")
    if allowed and ctx.machine.setting("signers"):
        notes.append("`signers` is set, so on this machine every edit of a `review` file still waits for you")
    what = f"keep harmless edits whose cause is {cause}" if allowed else f"ask about edits whose cause is {cause}"
    return _change(tx, head, head.policy._replace(allow=allow), what, sign, notes)


def link_places(ctx: Context, personality: str, policy: Policy) -> None:
    """Note where this machine's runtime has the files that a policy names outside the agent's folder."""
    ctx.machine.set_places(personality, _places_for(ctx, personality, policy))


def _places_for(ctx: Context, personality: str, policy: Policy) -> dict[str, Path]:
    """A place that is known stays, so that an edit of the runtime's config cannot redirect the guard."""
    usual = runtimes.loaded_files(agent_of(ctx, personality)).files if policy.files else ()
    places = {file.name: file.place for file in usual if file.place} | ctx.machine.places(personality)
    starts = [f"{fixed_part(pattern)}/" for pattern, _ in policy.files]
    return {name: place for name, place in places.items() if any(start.startswith(f"{name}/") for start in starts)}


def _change(
    tx: Transaction, head: Approved, policy: Policy, what: str, sign: bool | None, notes: list[str]
) -> PolicyInfo:
    ctx, name = tx.context, head.personality
    if (set(policy.files), policy.allow) == (set(head.policy.files), head.policy.allow):
        link_places(ctx, name, policy)
        return _info(ctx, name, [], notes)
    signer = signer_for(ctx, sign, rules=True)
    if files_in_force(ctx, head).policy != head.policy:
        cause = f"the newest {layout.CONFIG} is not the one in force"
        raise SoulgitError("unverified", cause, "see `soulgit verify`, and settle that first")
    text = with_policies(ctx.store.git.read(head.commit, layout.CONFIG) or b"", {name: policy})
    policy = parse_config(text).policy(name)
    if head.policy.files:
        # An edit that is waiting is judged by the policy from before it.
        sync_personality(tx, name, Sync())
        head = approved(ctx.store, name)
    places = ctx.machine.places(name) | _places_for(ctx, name, policy)
    folder = Folder(ctx, name, FilesInForce(policy, head.commit, {}), places)
    files, symlinks, left_out = _first_versions(ctx, head, folder, notes)
    ctx.machine.set_places(name, places)
    message = Trailers("human", what[:1000], (name,)).message(f"{name}: change the policy")
    now, _ = tx.commit_files(head, files, message, policy=text, signer=signer, put_live=False)

    link_places(ctx, name, policy)
    placements = ctx.machine.placements
    placements.update(folder.key, symlinks={**placements.get(folder.key).symlinks, **symlinks}, left_out=left_out)
    Folder(ctx, name, files_in_force(ctx, now)).note_in_order(files)
    if head.config.format < 2:
        notes.append(NEW_FORMAT)
        if hooks.are_installed(ctx.store.git):
            hooks.install(ctx.store.git)  # an earlier release's hooks look at souls alone
    ctx.emit(Event("setting", name, rfc3339(ctx.now()), f"{name}: the policy was changed: {what}"))
    return _info(ctx, name, [file for file, content in files.items() if content], notes)


def _first_versions(
    ctx: Context, head: Approved, folder: Folder, notes: list[str]
) -> tuple[Contents, dict[str, str], list[str]]:
    """The files that only the new policy guards, as they are now; where each symlink leads; and what is left out."""
    listing = folder.listing()
    if listing.is_cut_short:
        raise too_many_files()
    policy = folder.in_force.policy
    left_out = listing.left_out | folder.lookalikes(sorted(listing.files), head.policy)
    left_out |= dict.fromkeys(listing.symlinks, "is a symlink")
    # What git still has from an earlier pattern must not come back if the agent has deleted it since.
    stored = entries_at(ctx.store.git, head.commit, head.personality, policy)
    files: Contents = {name: None for name in stored if not head.policy.tier(name)}
    new = [name for name in listing.files if name not in left_out and not head.policy.tier(name)]
    _require_unshared(ctx, folder, head.policy, new)
    for name in new:
        content = folder.look(name).live_content
        fault = storage_fault(content)
        if fault and policy.tier(name) == "review":
            raise SoulgitError(fault.code, f"{name}: {fault.message}", fault.hint)
        if fault:
            notes.append(f"{name} stays live and is not recorded: {fault.message}")
        else:
            files[name] = content
    reasons = [f"{name} is left out: it {reason}" for name, reason in left_out.items() if not head.policy.tier(name)]
    notes += reasons[:_NAMED]
    if len(reasons) > _NAMED:
        notes.append(f"{len(reasons) - _NAMED} more are left out; `soulgit status --json` names them")
    return files, {name: str(folder.place(name).file.readlink()) for name in listing.symlinks}, sorted(left_out)


def _checked(ctx: Context, head: Approved, text: str, usual: Sequence[runtimes.UsualFile]) -> str:
    pattern = _as_pattern(ctx, head, text, usual)
    folder = Folder(ctx, head.personality, FilesInForce(Policy(), head.commit, {}))
    if pattern in (layout.SOUL, folder.agent.soul.name):
        raise SoulgitError("bad_pattern", "the soul is always guarded, as `review`", "name the files beside it")
    if fault := pattern_fault(pattern):
        hint = f"give a path from {folder.root}, such as AGENTS.md or 'skills/**'"
        raise SoulgitError("bad_pattern", f"the pattern {text!r} {fault}", hint)
    start = fixed_part(pattern)
    is_elsewhere = any(file.place and f"{start}/".startswith(f"{file.name}/") for file in usual)
    if start and not is_elsewhere and (private := runtimes.never_guarded(folder.agent)(folder.root / start)):
        raise SoulgitError("bad_pattern", f"{start} is {private}", "soulgit never copies such a file into git")
    return pattern


def _as_pattern(ctx: Context, head: Approved, text: str, usual: Sequence[runtimes.UsualFile]) -> str:
    """A path on disk goes by its name, and a folder stands for all that is in it."""
    pattern = text.strip().removeprefix("./")
    root = agent_of(ctx, head.personality).soul.parent
    places = {file.name: file.place for file in usual if file.place} | ctx.machine.places(head.personality)
    if pattern.startswith(("/", "~")):
        typed = Path(os.path.abspath(os.path.expanduser(pattern)))  # noqa: PTH100, PTH111 (keeps links; never raises)
        for name, place in {"": root, **places}.items():
            if typed.is_relative_to(place):
                pattern = Path(name, typed.relative_to(place)).as_posix()
                break
    place = places.get(pattern.rstrip("/"), root / pattern)
    if pattern and (pattern.endswith("/") or os.path.isdir(place)):  # noqa: PTH112 (never raises)
        return f"{pattern.rstrip('/')}/**".removeprefix("./")
    return pattern


def _free(
    ctx: Context, head: Approved, usual: Sequence[runtimes.UsualFile], notes: list[str]
) -> list[runtimes.UsualFile]:
    """Two agents may load the same file, and two guards on it would undo each other's work."""
    free, taken = [], defaultdict(list)
    for file in usual:
        guard = file.place and _guard_of(ctx, head.personality, [file.place])
        if guard:
            taken[guard[0]].append(file.pattern)
        elif not pattern_fault(file.pattern):
            free.append(file)
    notes += [f"{other} loads {', '.join(patterns)} too, and guards that already" for other, patterns in taken.items()]
    return free


def _require_unshared(ctx: Context, folder: Folder, before: Policy, names: Sequence[str]) -> None:
    """A pattern is read as a name too, which finds two that overlap before there is a file in both."""
    own, hint = folder.personality, "narrow the pattern; one file can have only one guard"
    patterns = [pattern for pattern, _ in folder.in_force.policy.files if pattern not in dict(before.files)]
    if found := _guard_of(ctx, own, [folder.place(name).file for name in (*names, *patterns)]):
        raise SoulgitError("already_linked", f"{found[1]} is guarded already, as a file of {found[0]}", hint)
    for other in filter(ctx.has, ctx.machine.links().keys() - {own}):
        root = agent_of(ctx, other).soul.parent
        for theirs, _ in approved(ctx.store, other).policy.files:
            name = ctx.file(str(root / theirs), own).path
            if not name.startswith("/") and any(matches(pattern, name) for pattern in patterns):
                raise SoulgitError("already_linked", f"{root / theirs} is guarded already, by {other}", hint)


def _guard_of(ctx: Context, personality: str, files: Sequence[Path]) -> tuple[str, Path] | None:
    """Another personality that guards one of these files or folders."""
    for other in ctx.machine.links().keys() - {personality}:
        if not ctx.has(other):
            continue
        policy, places = approved(ctx.store, other).policy, ctx.machine.places(other).values()
        for file in files:
            name = ctx.file(str(file), other).path
            if file in places or (not name.startswith("/") and policy.tier(name)):
                return other, file
    return None


def _info(ctx: Context, personality: str, added: list[str], notes: list[str]) -> PolicyInfo:
    info = policy_info(ctx, personality)
    return PolicyInfo(info.files, info.allow, personality, added, notes)
