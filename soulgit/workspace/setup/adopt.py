"""Taking in the agents that already run: which ones, under which ids, and into which workspace."""

import os
import shlex
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from typing import Literal, NamedTuple, Self

from soulgit import runtimes
from soulgit.errors import SoulgitError
from soulgit.machine.folders import StrPath, default_folder, locate
from soulgit.results import Proposal
from soulgit.runtimes import Agent
from soulgit.soul.finding import Finding
from soulgit.soul.validate import validate
from soulgit.store import layout
from soulgit.store.files import is_same_entry, read_file
from soulgit.store.history import Progress
from soulgit.workspace.core import live
from soulgit.workspace.core.approved import approved, findings
from soulgit.workspace.core.capture import capture
from soulgit.workspace.core.context import Context, require_creator, role_of
from soulgit.workspace.core.guarded_file import soul_files
from soulgit.workspace.core.opening import open_context
from soulgit.workspace.core.transaction import Transaction, transaction
from soulgit.workspace.core.trust import trusted
from soulgit.workspace.setup.init import create, is_workspace
from soulgit.workspace.setup.links import make_link
from soulgit.workspace.setup.past import Past, import_past, read_past


@dataclass(frozen=True)
class Adopted:
    id: str
    runtime: str
    live_file: str
    result: Literal["adopted", "relinked", "unchanged"]
    version: int | None
    """None for a new personality in a dry run."""
    imported: int
    """How many recorded versions of its past came along."""
    genesis: str
    genesis_origin: str
    """`genesis_prompt`, `genesis_file`, `purpose` or `whole_text`."""
    proposal: Proposal | None = None
    """The local text, where the personality existed with another."""
    findings: list[Finding] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Adoption:
    workspace: str
    created: bool
    dry_run: bool
    personalities: list[Adopted]
    notes: list[str]
    problems: list[str]
    """Why an agent was left out. One agent's problem never stops the others."""


class Request(NamedTuple):
    agents: list[Agent]
    id: str | None
    genesis: str | None
    notes: list[str]

    @classmethod
    def of(cls, path: StrPath | None, id: str | None, genesis: str | None) -> Self:
        id = None if id is None else layout.checked_id(id)
        if genesis is not None and not genesis.strip():
            raise SoulgitError("usage", "the genesis is empty", "say what the agent is for, or leave it out")
        notes: list[str] = []
        if path is None:
            agents, notes = runtimes.discover()
        else:
            agents = runtimes.agents_at(Path(path), notes)
        if not agents:
            cause = "; ".join([f"no agent of {', '.join(runtimes.RUNTIMES)} was found", *notes])
            raise SoulgitError("no_agent", cause, "name its home or its soul file: `soulgit adopt PATH`")
        if len(agents) > 1 and (id or genesis):
            cause = f"an id or a genesis is for one agent, and there are {len(agents)}"
            hint = f"name one by its soul file, such as `soulgit adopt {shlex.quote(str(agents[0].soul))}`"
            raise SoulgitError("usage", cause, hint)
        return cls(agents, id, genesis and genesis.strip(), notes)


def adopt(ctx: Context, path: StrPath | None, id: str | None, genesis: str | None, dry_run: bool) -> Adoption:
    require_creator(ctx.role, "adopt an agent")
    return _adopt_all(ctx, Request.of(path, ctx.chosen if id is None else id, genesis), dry_run)


def _adopt_all(ctx: Context, request: Request, dry_run: bool) -> Adoption:
    if ctx.store.config(ctx.store.tip()).demo:
        hint = "run `soulgit adopt` from outside it, or name another workspace with `-C PATH`"
        raise SoulgitError("demo_workspace", f"{ctx.path} is a demo, which adopts no real agent", hint)
    whole = ctx.using(None)
    step = _preview if dry_run else _adopt
    return _for_each(ctx.path, request, dry_run, lambda agent: step(whole, agent, request))


def adopt_into(
    workspace: StrPath | None,
    path: StrPath | None,
    id: str | None,
    genesis: str | None,
    dry_run: bool,
    progress: Progress | None,
) -> Adoption:
    require_creator(role_of(None), "adopt an agent")
    root = locate(workspace)
    if is_workspace(root):
        return adopt(open_context(root, progress=progress), path, id, genesis, dry_run)
    return adopt_request(root, None, Request.of(path, id, genesis), dry_run, progress)[0]


def adopt_request(
    root: Path, ctx: Context | None, request: Request, dry_run: bool, progress: Progress | None
) -> tuple[Adoption, Context | None]:
    """`ctx` is the workspace at `root`, if there is one. None is made unless there is an agent to put in it."""
    if ctx:
        require_creator(ctx.role, "adopt an agent")
        return _adopt_all(ctx, request, dry_run), ctx
    _check_place(root)
    pasts: dict[Agent, Past] = {}

    def preview(agent: Agent) -> Adopted:
        pasts[agent] = read_past(agent, request.genesis)
        return _as_new(request.id or agent.id, agent, pasts[agent])

    planned = _for_each(root, request, dry_run, preview)
    if dry_run or not planned.personalities:
        return replace(planned, created=bool(planned.personalities)), None
    made = create(root, dict, datetime.now(UTC))
    made.store.history.progress = progress
    # The role is settled before any agent is linked, so that a caller who may begin is not refused halfway.
    require_creator(made.role, "adopt an agent")
    done = _for_each(made.path, request, False, lambda agent: _adopt(made, agent, request, pasts.get(agent)))
    return replace(done, created=True), made


def _for_each(root: Path, request: Request, dry_run: bool, step: Callable[[Agent], Adopted]) -> Adoption:
    done, problems = [], []
    for agent in request.agents:
        try:
            done.append(step(agent))
        except SoulgitError as error:
            if len(request.agents) == 1:
                raise
            problems.append(f"{agent.id} is left out: {error.message}; {error.hint}")
    return Adoption(str(root), False, dry_run, done, request.notes, problems)


def _check_place(root: Path) -> None:
    hint = "name an empty folder elsewhere with `-C PATH`"
    for folder in (root, *root.parents):
        if runtime := runtimes.runtime_of(folder):
            cause = f"{folder} belongs to {runtime}, in whose folder soulgit never makes a repository"
            raise SoulgitError("runtime_folder", cause, hint)
    if root.exists() and not root.is_dir():
        raise SoulgitError("bad_path", f"{root} is a file, not a folder", hint)
    # A first run that was cut short may have left these two.
    others = {entry.name for entry in root.iterdir()} - {".git", layout.CONFIG} if root.exists() else None
    if others and root != default_folder():
        cause = f"{root} is not a workspace, and is not empty"
        raise SoulgitError("no_workspace", cause, f"{hint}, or run `soulgit init` there")


def _preview(ctx: Context, agent: Agent, request: Request) -> Adopted:
    name = _id_for(ctx, agent, request.id)
    if not ctx.has(name):
        return _as_new(name, agent, read_past(agent, request.genesis))
    known = _as_known(ctx, name, agent, request.genesis)
    if read_file(agent.soul) != trusted(ctx, approved(ctx.store, name))[0].soul.to_bytes():
        known.notes.append(f"{agent.soul} is not the approved text; an edit would be kept as a proposal")
    return known


@transaction
def _adopt(tx: Transaction, agent: Agent, request: Request, past: Past | None = None) -> Adopted:
    ctx = tx.context
    name = _id_for(ctx, agent, request.id)
    if ctx.has(name):
        return _relink(ctx, agent, _as_known(ctx, name, agent, request.genesis))
    past = past or read_past(agent, request.genesis)
    import_past(tx, name, agent.runtime, past)
    notes = past.notes + make_link(ctx, name, agent)
    head = approved(ctx.store, name)
    found = findings(ctx, head, head.soul)
    return replace(_as_new(name, agent, past), version=head.node.number, findings=found, notes=notes)


def _as_new(name: str, agent: Agent, past: Past) -> Adopted:
    path = layout.path_of(name)
    warnings = [replace(finding, path=path) for finding in runtimes.check(agent.runtime, past.soul, agent.home)]
    facts = None, past.recorded, past.genesis.text, past.genesis.origin, None, validate(past.soul, path=path) + warnings
    return Adopted(name, agent.runtime, str(agent.soul), "adopted", *facts, past.notes)


def _id_for(ctx: Context, agent: Agent, asked: str | None) -> str:
    """One file has one personality, or two guards would undo each other's work for ever."""
    links = ctx.machine.links()
    real = Path(os.path.realpath(agent.soul))
    owners = [name for name, link in links.items() if is_same_entry(link.file, agent.soul)]
    if not owners and (sharing := [name for name, link in links.items() if is_same_entry(link.target, real)]):
        cause = f"{agent.soul} is the same file as {links[sharing[0]].file}, which is guarded as {sharing[0]}"
        raise SoulgitError("already_linked", cause, "give it a file of its own to adopt it separately")
    if owners and asked not in (None, owners[0]):
        hint = f"run `soulgit personality rename {owners[0]} {asked}`, or `soulgit unlink {owners[0]}` first"
        raise SoulgitError("already_linked", f"{agent.soul} is already linked as {owners[0]}", hint)
    if owners:
        return owners[0]
    if real.is_relative_to(root := ctx.path.resolve()) and layout.owner_of(real.relative_to(root).as_posix()):
        cause = f"{agent.soul} is this workspace's own copy of a soul"
        raise SoulgitError("bad_path", cause, "`soulgit sync` guards it without a link")
    if asked and asked in links and os.path.lexists(links[asked].file):
        hint = f"choose another id, or run `soulgit unlink {asked}` first to move it"
        raise SoulgitError("id_taken", f"{asked} is linked to another file, {links[asked].file}", hint)

    def is_free(name: str) -> bool:
        if link := links.get(name):
            # A runtime whose folder is gone has moved. Any two single files may have nothing in common.
            is_same_runtime = link.runtime == agent.runtime and agent.runtime in runtimes.RUNTIMES
            return is_same_runtime and not os.path.isdir(link.file.parent)  # noqa: PTH112 (never raises)
        return not layout.is_device_name(name) and (name != layout.MAIN or not ctx.has(name))

    return asked or next(filter(is_free, (f"{agent.id[:58]}-{n}" if n > 1 else agent.id for n in count(1))))


def _as_known(ctx: Context, name: str, agent: Agent, genesis: str | None) -> Adopted:
    head = approved(ctx.store, name)
    if genesis and genesis.split() != head.genesis.text.split():
        hint = f"adopt it without `--genesis`, then run `soulgit -p {name} genesis --set TEXT`"
        raise SoulgitError("soul_exists", f"{name} already has another genesis", hint)
    old = ctx.machine.link(name)
    is_same = old is not None and is_same_entry(old.file, agent.soul)
    found = findings(ctx, head, trusted(ctx, head)[0].soul)
    facts = head.node.number, 0, head.genesis.text, head.genesis.origin, None, found
    return Adopted(name, agent.runtime, str(agent.soul), "unchanged" if is_same else "relinked", *facts)


def _relink(ctx: Context, agent: Agent, known: Adopted) -> Adopted:
    old = ctx.machine.link(known.id)
    if old is None or known.result == "relinked":
        known.notes.extend(make_link(ctx, known.id, agent))
    elif agent.runtime != "file":
        # A symlink that has appeared since is an edit, and running `adopt` again must not accept it.
        ctx.machine.set_link(known.id, old._replace(runtime=agent.runtime, home=agent.home))
    head = approved(ctx.store, known.id)
    in_force = trusted(ctx, head)[0]
    file = soul_files(ctx, head, in_force)[-1]
    if file.state == "approved":
        live.confirm(ctx, file, in_force)
    if file.state != "edited":
        return known
    kept = capture(ctx, head, file)
    ctx.machine.placements.update(file.place.key, captured=kept.proposal and kept.proposal.id)
    live.hold(ctx, file)
    known.notes.append(kept.note if kept.leave else f"{kept.note}; the next sync puts v{in_force.node.number} there")
    return replace(known, proposal=kept.proposal)
