"""Every agent at a glance. Nothing here changes anything."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from soulgit import runtimes
from soulgit.errors import SoulgitError
from soulgit.machine import service
from soulgit.machine.health import Trouble
from soulgit.machine.outbox import ChannelStatus
from soulgit.results import duration, explained
from soulgit.soul.finding import Finding
from soulgit.soul.stamps import rfc3339
from soulgit.store import layout
from soulgit.store.repository import Store
from soulgit.store.witness import is_lost
from soulgit.workspace.core.approved import Approved, approved, runtime_findings
from soulgit.workspace.core.backlog import backlog
from soulgit.workspace.core.context import Context
from soulgit.workspace.core.folder import Folder, Survey
from soulgit.workspace.core.guarded_file import soul_files
from soulgit.workspace.core.retention import retentions
from soulgit.workspace.core.trust import FilesInForce, files_in_force, trusted
from soulgit.workspace.guard import hazards, moves, renames
from soulgit.workspace.guard.coverage import FileStatus, LeftOut, file_states, taken_places, unguarded_files
from soulgit.workspace.guard.plugin_health import plugin_health

Backup = Literal["none", "behind", "current"]

_ADVICE = {
    "edited": "{} holds an edit that is not approved; `soulgit diff{}` shows it, `commit` keeps it, `sync` undoes it",
    "retouched": "{} differs from the approved text in no rule; `soulgit sync` resets it",
    "outdated": "{} is not the version in force; `soulgit sync` updates it",
    "missing": "{} is missing; `soulgit sync` restores it",
    "broken": "the folder of {} is gone; `soulgit adopt` it where it is now, or `soulgit unlink` it",
    "captured": "{} holds an edit that is kept as a proposal; `soulgit review` decides it",
}


@dataclass(frozen=True)
class AgentStatus:
    id: str
    version: int
    """The one in force."""
    alignment: float
    retention: float
    state: str
    """Of the live file: `approved`, `outdated`, `retouched`, `edited`, `missing`, `broken` or `unreadable`."""
    live_file: str
    runtime: str | None
    mode: str
    mode_until: str | None
    pending: int
    findings: list[Finding]
    """What the linked runtime would block, cut or never show."""
    notes: list[str]
    held_back: int | None = None
    """The newest version, if it is not the one in force."""
    files: list[FileStatus] = field(default_factory=list)
    """Every guarded file, the soul first."""
    left_out: list[LeftOut] = field(default_factory=list)
    """What matches a pattern and is not guarded all the same."""
    not_guarded: list[str] = field(default_factory=list)
    """The patterns of files that the runtime loads and nothing guards. `policy add` takes them in."""
    beyond_files: list[str] = field(default_factory=list)
    """What the runtime loads that no guard of files can cover."""
    plugin: str | None = None
    """`on`, `off`, `outdated`, `waiting` (it is not loaded) or `failing`. None if none is installed."""
    has_purpose: bool = True
    """False for a soul that states none, whose alignment says nothing of drift."""
    has_unsigned_file: bool = False
    """The newest version of a file beside the soul is not live, because it lacks a trusted signature."""
    is_loaded: bool = True
    """False if the runtime now loads another soul than the live file."""

    @property
    def is_in_order(self) -> bool:
        is_newest = self.held_back is None and not self.has_unsigned_file
        return is_newest and all(file.state == "approved" for file in self.files)


@dataclass(frozen=True)
class Status:
    workspace: str
    branch: str
    clean: bool
    """Every live file is its approved text, and no newest version is held back."""
    guarded: bool
    """An edit made now would be dealt with: by a watcher that shows that it works, or by syncs that recur."""
    watching: bool
    last_checked: str | None
    backup: Backup
    personalities: list[AgentStatus]
    notes: list[str]
    unguarded: list[str] = field(default_factory=list)
    """Why it is not guarded."""
    sync_every: int | None = None
    """Where no watcher runs: how many seconds apart the syncs come, if they recur."""
    undelivered: int = 0
    """How many notifications wait to be sent."""
    channels: list[ChannelStatus] = field(default_factory=list)
    """Where they go."""


def status(ctx: Context) -> Status:
    store, covered = ctx.store, ctx.covered()
    pending = Counter(row.branch.personality for row in backlog(ctx, ctx.chosen) if row.is_open)
    taken = taken_places(ctx)
    troubles = _troubles(ctx, covered)
    unloaded = {trouble.personality for trouble in troubles if trouble.code == "not_loaded"}
    agents = [_agent_status(ctx, name, pending[name], taken, name not in unloaded) for name in covered]
    health = ctx.machine.health
    checked, watching = health.last_check(), health.has_watcher(covered)
    period = None if watching else health.sync_period(ctx.now())
    unguarded = [*_absences(ctx, watching, period), *map(str, troubles)]
    return Status(
        workspace=str(ctx.path),
        branch=store.branch,
        clean=all(agent.is_in_order for agent in agents) and not is_lost(store),
        guarded=not unguarded,
        watching=watching,
        last_checked=rfc3339(checked) if checked else None,
        backup=_backup(store),
        personalities=agents,
        notes=list(_notes(ctx, covered)),
        unguarded=unguarded,
        sync_every=round(period) if period else None,
        undelivered=ctx.machine.outbox.waiting(),
        channels=ctx.machine.outbox.statuses(),
    )


def _absences(ctx: Context, watching: bool, period: float | None) -> Iterator[str]:
    """Why nothing would come to look at an edit."""
    if watching:
        if silence := ctx.machine.health.watcher_silence():
            yield f"the watcher has shown no sign of life for {duration(silence)}; restart it"
    elif not period:
        yield "no watcher is running, and `sync` does not run regularly; run `soulgit watch --install`"


def _troubles(ctx: Context, covered: list[str]) -> list[Trouble]:
    """Why an edit would not be dealt with: what can be seen now, and what the last sync ran into."""
    found = [Trouble("", error.code, explained(error)) for error in hazards.of_workspace(ctx)]
    found += [Trouble(name, error.code, explained(error)) for name, error in hazards.of_personalities(ctx, covered)]
    found += [trouble for trouble in ctx.machine.health.troubles() if trouble.personality in ("", *covered)]
    # That the watcher has stopped is seen afresh, and said with its remedy.
    return [*{trouble.key: trouble for trouble in found if trouble.code != "stopped"}.values()]


def _notes(ctx: Context, covered: list[str]) -> Iterator[str]:
    store, machine = ctx.store, ctx.machine
    yield from machine.outbox.reports()
    yield from hazards.warnings(ctx, covered)
    yield from service.faults(ctx.path, machine.state.read().get("service"))
    yield from moves.new_agents(ctx)
    if obstacle := store.writer.obstacle():
        yield explained(obstacle)
    elif store.writer.read_work_tree(layout.CONFIG) != store.git.read(store.tip(), layout.CONFIG):
        yield f"{layout.CONFIG} has changes, which apply after `git commit {layout.CONFIG}`"
    if quarantined := sorted((machine.folder / "quarantine").glob("*.md")):
        yield f"{len(quarantined)} in quarantine; read and delete them in {quarantined[0].parent}"


def _backup(store: Store) -> Backup:
    tip = store.tip()
    remote = [oid for ref, oid in store.git.refs("refs/remotes/").items() if ref.endswith(f"/{store.branch}")]
    if any(oid == tip or store.git.merge_base(oid, tip) == tip for oid in remote):
        return "current"
    return "behind" if remote else "none"


def _agent_status(ctx: Context, personality: str, pending: int, taken: set[Path], is_loaded: bool) -> AgentStatus:
    head = in_force = approved(ctx.store, personality)
    link = ctx.machine.link(personality)
    mode, until = ctx.machine.mode(personality, ctx.now())
    notes: list[str] = []
    try:
        in_force, warning = trusted(ctx, head)
        notes += filter(None, [warning])
        state = _state(ctx, head, in_force, notes)
    except SoulgitError as error:
        state = "unreadable"
        notes.append(explained(error))
    folder = Folder(ctx, personality, FilesInForce(head.policy, head.commit, {}))
    files, survey = [FileStatus(layout.SOUL, "review", state)], Survey()
    if state != "unreadable":
        folder = Folder(ctx, personality, files_in_force(ctx, head))
        survey = folder.survey() if folder.in_force.policy.files else survey
        notes += folder.in_force.notes
        files += file_states(folder, survey, notes)
    plugin, troubles = plugin_health(ctx.path, folder.agent)
    notes += troubles
    loads = runtimes.loaded_files(folder.agent)
    held_back = None
    if in_force.node.commit != head.node.commit:
        held_back = head.node.number
        notes.insert(0, f"the newest version, v{held_back}, is not live")
    return AgentStatus(
        id=personality,
        version=in_force.node.number,
        alignment=in_force.node.alignment,
        retention=retentions(ctx.store, [in_force.node])[0],
        state=state,
        live_file=str(link.file if link else ctx.path / head.path),
        runtime=link.runtime if link else None,
        mode=mode,
        mode_until=until,
        pending=pending,
        findings=runtime_findings(ctx, personality, in_force.soul) + runtimes.check_files(folder.agent, loads),
        notes=notes,
        held_back=held_back,
        has_purpose=in_force.genesis.measures_purpose(in_force.soul),
        files=files,
        left_out=[LeftOut(name, f"it {reason}") for name, reason in sorted(survey.left_out.items())],
        not_guarded=list(unguarded_files(folder, loads, taken)),
        beyond_files=list(loads.unguardable),
        plugin=plugin,
        is_loaded=is_loaded,
        has_unsigned_file=bool(folder.in_force.notes),
    )


def _state(ctx: Context, head: Approved, in_force: Approved, notes: list[str]) -> str:
    """The live file's. A note is added for each copy that is not in order."""
    name = head.personality
    if renames.is_orphan(ctx, name) and (found := renames.renamed_to(ctx, name)):
        moved = f"it was renamed to {found[0]}; `soulgit sync` moves the link there"
        notes.append(renames.obstacle(ctx, name, found[0]) or moved)
        return "outdated"
    option = "" if name == layout.MAIN else f" -p {name}"
    files = soul_files(ctx, head, in_force)
    for file in files:
        placed = ctx.machine.placements.get(file.place.key)
        if file.state == "edited" and ctx.is_observing(name) and placed.held_since and placed.captured:
            notes.append(_ADVICE["captured"].format(file.file))
        elif file.state != "approved":
            notes.append(_ADVICE[file.state].format(file.file, option))
    return files[-1].state
