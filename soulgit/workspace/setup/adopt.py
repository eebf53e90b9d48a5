"""How `adopt` goes about it: which agents, under which ids, and in which folder."""

import os
from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from typing import NamedTuple, Self

from soulgit import runtimes
from soulgit.errors import SoulgitError
from soulgit.machine.folders import StrPath, default_folder
from soulgit.machine.state import Link
from soulgit.runtimes import Agent
from soulgit.soul.validate import validate
from soulgit.store import layout
from soulgit.store.files import read_file
from soulgit.store.history import Progress
from soulgit.workspace.core import live
from soulgit.workspace.core.approved import approved, findings
from soulgit.workspace.core.context import Base, writes
from soulgit.workspace.core.trust import trusted
from soulgit.workspace.setup.init import create
from soulgit.workspace.setup.links import Adopted, Adoption
from soulgit.workspace.setup.past import Past, import_past, read_past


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
        agents, notes = runtimes.discover() if path is None else (runtimes.agents_at(Path(path)), [])
        if not agents:
            cause = "; ".join([f"no agent of {', '.join(runtimes.RUNTIMES)} was found", *notes])
            raise SoulgitError("no_agent", cause, "name its home or its soul file: `soulgit adopt PATH`")
        if len(agents) > 1 and (id or genesis):
            cause = f"an id or a genesis is for one agent, and there are {len(agents)}"
            raise SoulgitError("usage", cause, f"name one by its soul file, such as `soulgit adopt {agents[0].soul}`")
        return cls(agents, id, genesis and genesis.strip(), notes)


def adopt_into_new(root: Path, request: Request, dry_run: bool, progress: Progress | None) -> Adoption:
    """No workspace is made unless there is an agent to put in it."""
    _check_place(root)
    pasts: dict[Agent, Past] = {}

    def preview(agent: Agent) -> Adopted:
        pasts[agent] = read_past(agent, request.genesis)
        return _as_new(request.id or agent.id, agent, pasts[agent])

    planned = _for_each(root, request, dry_run, preview)
    if dry_run or not planned.personalities:
        return replace(planned, created=bool(planned.personalities))
    ws = Base(create(root, dict, datetime.now(UTC)))
    ws._store.history.progress = progress
    done = _for_each(ws.path, request, False, lambda agent: writes(_adopt)(ws, agent, request, False, pasts.get(agent)))
    return replace(done, created=True)


def adopt(ws: Base, request: Request, dry_run: bool) -> Adoption:
    if ws._store.config(ws._store.tip()).demo:
        hint = "run `soulgit adopt` from outside it, or name another workspace with `-C PATH`"
        raise SoulgitError("demo_workspace", f"{ws.path} is a demo, which adopts no real agent", hint)
    step = _adopt if dry_run else writes(_adopt)
    return _for_each(ws.path, request, dry_run, lambda agent: step(ws, agent, request, dry_run, None))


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


def _adopt(ws: Base, agent: Agent, request: Request, dry_run: bool, past: Past | None) -> Adopted:
    name = _id_for(ws, agent, request.id)
    if ws._has(name):
        return _relink(ws, name, agent, request.genesis, dry_run)
    past = past or read_past(agent, request.genesis)
    if dry_run:
        return _as_new(name, agent, past)
    import_past(ws, name, agent.runtime, past)
    _link(ws, name, agent)
    head = approved(ws._store, name)
    found = findings(ws, head, head.soul)
    return replace(_as_new(name, agent, past), version=head.node.number, findings=found)


def _as_new(name: str, agent: Agent, past: Past) -> Adopted:
    path = layout.path_of(name)
    warnings = [replace(finding, path=path) for finding in runtimes.check(agent.runtime, past.soul, agent.home)]
    facts = None, past.recorded, past.genesis.text, past.genesis.origin, None, validate(past.soul, path=path) + warnings
    return Adopted(name, agent.runtime, str(agent.soul), "adopted", *facts, past.notes)


def _id_for(ws: Base, agent: Agent, asked: str | None) -> str:
    """One file has one personality, or two guards would undo each other's work for ever."""
    links = {name: link for name in ws._machine.linked() if (link := ws._machine.link(name))}
    real = Path(os.path.realpath(agent.soul))
    owners = [name for name, link in links.items() if _place(link.file) == _place(agent.soul)]
    if not owners and (sharing := [name for name, link in links.items() if _place(link.target) == real]):
        cause = f"{agent.soul} is the same file as {links[sharing[0]].file}, which is guarded as {sharing[0]}"
        raise SoulgitError("already_linked", cause, "give it a file of its own to adopt it separately")
    if owners and asked not in (None, owners[0]):
        hint = f"run `soulgit personality rename {owners[0]} {asked}`, or `soulgit unlink {owners[0]}` first"
        raise SoulgitError("already_linked", f"{agent.soul} is already linked as {owners[0]}", hint)
    if owners:
        return owners[0]
    if real.is_relative_to(root := ws.path.resolve()) and layout.owner_of(real.relative_to(root).as_posix()):
        cause = f"{agent.soul} is this workspace's own copy of a soul"
        raise SoulgitError("bad_path", cause, "`soulgit sync` guards it without a link")
    if asked and asked in links and os.path.lexists(links[asked].file):
        hint = f"choose another id, or run `soulgit unlink {asked}` first to move it"
        raise SoulgitError("id_taken", f"{asked} is linked to another file, {links[asked].file}", hint)

    def is_free(name: str) -> bool:
        if link := links.get(name):
            # A runtime whose folder is gone has moved. Any two single files may have nothing in common.
            return link.runtime == agent.runtime != "file" and not os.path.isdir(link.file.parent)  # noqa: PTH112
        return name != layout.MAIN or not ws._has(name)

    return asked or next(filter(is_free, (f"{agent.id[:58]}-{n}" if n > 1 else agent.id for n in count(1))))


def _place(file: Path) -> Path:
    return Path(os.path.realpath(file.parent), file.name)


def _link(ws: Base, name: str, agent: Agent) -> None:
    symlink = (str(agent.soul.readlink()), os.path.realpath(agent.soul)) if agent.soul.is_symlink() else (None, None)
    live.forget_link(ws, name)
    ws._machine.set_link(name, Link(agent.soul, agent.runtime, agent.home, *symlink))
    head = approved(ws._store, name)
    wanted = trusted(ws, head)[0]
    for copy in live.copies(ws, head, wanted):
        if copy.link or copy.state == "approved":
            live.mark_placed(ws, copy, wanted.commit)


def _relink(ws: Base, name: str, agent: Agent, genesis: str | None, dry_run: bool) -> Adopted:
    head = approved(ws._store, name)
    if genesis and genesis.split() != head.genesis.text.split():
        hint = f"adopt it without `--genesis`, then run `soulgit -p {name} genesis --set TEXT`"
        raise SoulgitError("soul_exists", f"{name} already has another genesis", hint)
    wanted = trusted(ws, head)[0]
    old = ws._machine.link(name)
    is_same = old is not None and _place(old.file) == _place(agent.soul)
    notes, proposal = [], None
    if dry_run:
        if read_file(agent.soul) != wanted.soul.to_bytes():
            notes.append(f"{agent.soul} is not the approved text; an edit would be kept as a proposal")
    else:
        if old and is_same:
            # A symlink that has appeared since is an edit, and running `adopt` again must not accept it.
            known = old if agent.runtime == "file" else old._replace(runtime=agent.runtime, home=agent.home)
            ws._machine.set_link(name, known)
        else:
            _link(ws, name, agent)
        copy = live.copies(ws, head, wanted)[-1]
        if copy.state == "approved":
            live.confirm(ws, wanted, copy)
        elif copy.state == "edited":
            kept = live.capture(ws, head, copy)
            proposal = kept.proposal
            live.remember(ws, copy, captured=proposal and proposal.id)
            live.hold(ws, copy)
            notes.append(kept.note + ("" if kept.leave else f"; the next sync puts v{wanted.node.number} there"))
    facts = head.node.number, 0, head.genesis.text, head.genesis.origin, proposal, findings(ws, head, wanted.soul)
    return Adopted(name, agent.runtime, str(agent.soul), "unchanged" if is_same else "relinked", *facts, notes)
