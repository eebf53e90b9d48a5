"""`setup`: from agents that run unguarded to a guard that their creator can answer from a phone."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from soulgit.errors import SoulgitError
from soulgit.machine.folders import StrPath, locate
from soulgit.runtimes import Agent
from soulgit.runtimes.plugins import plugin_for
from soulgit.store.history import Progress
from soulgit.workspace.core.context import Context, require_creator, role_of
from soulgit.workspace.core.folder import agent_of
from soulgit.workspace.core.opening import open_context
from soulgit.workspace.guard.settings import checked_owners
from soulgit.workspace.setup import agent_steps, machine_steps
from soulgit.workspace.setup.adopt import Adopted, Adoption, Request, adopt_request
from soulgit.workspace.setup.init import is_workspace
from soulgit.workspace.setup.installing import installed, uninstall
from soulgit.workspace.setup.plan import Plan, short
from soulgit.workspace.setup.report import Setup, State


def set_up(
    workspace: StrPath | None,
    path: StrPath | None,
    owners: Sequence[str] | None,
    reflect: bool,
    service: bool,
    dry_run: bool,
    progress: Progress | None,
) -> Setup:
    require_creator(role_of(None), "set up an agent")
    if owners is not None:
        named = checked_owners(owners if isinstance(owners, str) else ",".join(owners))
        owners = [owner for owner in named.split(",") if owner]
    root = locate(workspace)
    ctx = open_context(root, progress=progress) if is_workspace(root) else None
    request = _request(ctx, path)
    adoption, ctx = adopt_request(root, ctx, request, dry_run, progress)
    plan = Plan(Path(adoption.workspace), ctx, dry_run)
    agents = _note_adoption(plan, adoption, request)
    if not agents:
        return plan.report

    had_format_1 = ctx and not adoption.created and ctx.store.config(ctx.store.tip()).format < 2
    if had_format_1 and any(agent.runtime != "file" for agent in agents):
        plan.report.notes.append("setup gives the workspace format 2, which soulgit 0.1 refuses to open on any machine")
    # The skill comes before the patterns, so that it is among the first versions.
    with_chat = agent_steps.install_plugins(plan, agents)
    machine_steps.set_owners(plan, agents, owners)
    for agent, adopted in zip(agents, adoption.personalities, strict=True):
        agent_steps.measure_from_today(plan, adopted)
        agent_steps.guard_usual_files(plan, agent)
        agent_steps.allow_owner(plan, agent)
    if ctx and not dry_run:
        # Only now, or the first that the chat heard would be each of these settings.
        agent_steps.open_chats(ctx, with_chat)
    machine_steps.start_service(plan, agents, reflect, service)
    machine_steps.send_test(plan, agents, with_chat)
    return plan.report


def _request(ctx: Context | None, path: StrPath | None) -> Request:
    """With no path, the agents that were adopted by theirs are taken in too."""
    linked = []
    if ctx and path is None:
        linked = [agent_of(ctx, name) for name, link in ctx.machine.links().items() if link.file.is_file()]
    try:
        request = Request.of(path, None, None)
    except SoulgitError as error:
        if error.code != "no_agent" or path is not None:
            raise
        if not linked:
            hint = "name its home or its soul file: `soulgit setup PATH`; for Claude Code, `soulgit setup ~/.claude`"
            raise SoulgitError(error.code, error.message, hint) from None
        request = Request([], None, None, [])
    found = {agent.soul for agent in request.agents}
    return request._replace(agents=request.agents + [agent for agent in linked if agent.soul not in found])


def _note_adoption(plan: Plan, adoption: Adoption, request: Request) -> list[Agent]:
    """Returns the agents that were taken in, each under its personality's id."""
    plan.report.notes.extend(adoption.notes)
    plan.report.problems.extend(adoption.problems)
    by_file = {str(agent.soul): agent for agent in request.agents}
    for adopted in adoption.personalities:
        plan.note("adopt", adopted.id, _state(adopted, adoption.dry_run), _adopting(adopted))
        plan.add_notes(adopted.id, adopted.notes)
    return [replace(by_file[adopted.live_file], id=adopted.id) for adopted in adoption.personalities]


def _state(adopted: Adopted, dry_run: bool) -> State:
    if adopted.result == "unchanged":
        return "unchanged"
    return "planned" if dry_run else "done"


def _adopting(adopted: Adopted) -> str:
    past = f", with its {adopted.imported} recorded versions" if adopted.imported > 1 else ""
    return f"keep {short(adopted.live_file)} in git{past}"


def undo_setup(ctx: Context, dry_run: bool) -> Setup:
    """Only what is in the runtimes. The history, the policy and the service stay."""
    require_creator(ctx.role, "undo the setup")
    plan = Plan(ctx.path, ctx, dry_run)
    edits, files = installed(ctx.path)
    what = "take soulgit's plugins out of the runtimes"
    if not (edits or files):
        plan.note("undo", "", "unchanged", what)
        return plan.report
    details = [f"{short(edit.file)}: take back the change to {'.'.join(edit.key)}" for edit in edits]
    details += [f"{short(file)}: remove" for file in files]

    def take_out(ctx: Context) -> State | None:
        uninstall(ctx, plan.report.notes, plan.report.problems)
        return "failed" if plan.report.problems else None

    for name in ctx.machine.linked():
        plugin = plugin_for(agent_of(ctx, name), ctx.path)
        if plugin and not plugin.files.keys().isdisjoint(files):
            plan.then(plugin.restart)
    plan.do("undo", "", what, take_out, details)
    if ctx.machine.health.has_watcher():
        plan.then(f"the watcher still guards the files; to end that too: `{plan.program} watch --uninstall`")
    return plan.report
