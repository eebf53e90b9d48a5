"""What a setup does for each agent: its plugin, its files, and where its drift is measured from."""

from collections import defaultdict
from pathlib import Path

from soulgit import runtimes
from soulgit.errors import SoulgitError
from soulgit.runtimes import Agent
from soulgit.runtimes.plugins import Plugin, adapter_of, plugin_for, plugin_state
from soulgit.workspace.core.approved import approved
from soulgit.workspace.core.context import Context
from soulgit.workspace.core.folder import agent_of
from soulgit.workspace.core.transaction import Transaction, transaction
from soulgit.workspace.guard.policy import add_patterns, set_allowed
from soulgit.workspace.review.editing import set_genesis
from soulgit.workspace.setup.adopt import Adopted
from soulgit.workspace.setup.configs.editing import described, prepare
from soulgit.workspace.setup.installing import files_to_write, install
from soulgit.workspace.setup.plan import Plan, short


def install_plugins(plan: Plan, agents: list[Agent]) -> list[str]:
    """Returns the agents whose plugin can carry messages. Several agents may share one."""
    seen: list[dict[Path, bytes]] = []
    with_chat = []
    for agent in agents:
        plugin = plugin_for(agent, plan.workspace)
        if plugin is None:
            continue
        if plugin.files not in seen:
            seen.append(plugin.files)
            try:
                _install(plan, agent, plugin)
            except SoulgitError as error:
                plan.note("plugin", agent.id, "failed", "install the plugin")
                plan.fail(agent.id, error)
        if plugin.has_chat and (plan.report.dry_run or plugin_state(agent) == "on"):
            with_chat.append(agent.id)
    return with_chat


def _install(plan: Plan, agent: Agent, plugin: Plugin) -> None:
    what = "install the plugin, which stops an edit before it is written"
    if plugin.has_chat:
        what += " and answers /soul"
    files = files_to_write(plugin, plan.workspace)
    by_folder = defaultdict(list)
    for file in files:
        by_folder[file.parent].append(file.name)
    details = [f"{short(folder)}/: write {', '.join(names)}" for folder, names in by_folder.items()]
    details += [f"{short(edit.file)}: {described(edit)}" for edit in plugin.edits]
    if not details:
        plan.note("plugin", agent.id, "unchanged", what)
        if plugin_state(agent) != "on":
            plan.then(f"switch the plugin on in {agent.runtime}'s config: {plugin.restart}")
        return
    try:
        for edit in plugin.edits:
            prepare(edit)
    except SoulgitError as error:
        plan.note("plugin", agent.id, "left", what)
        edits = "; ".join(f"in {short(edit.file)} {described(edit)}" for edit in plugin.edits)
        plan.report.notes.append(error.message)
        plan.then(f"for the plugin, {edits}; then run `{plan.program} setup` again")
        return
    if plan.do("plugin", agent.id, what, lambda ctx: install(ctx, plugin), details) != "failed":
        plan.then(plugin.restart)


def guard_usual_files(plan: Plan, agent: Agent) -> None:
    usual = runtimes.loaded_files(agent).files
    if not usual:
        return
    details = []
    for tier, meaning in (("review", "an edit waits for you"), ("record", "edits are versioned")):
        if patterns := [file.pattern for file in usual if file.tier == tier]:
            details.append(f"{meaning}: {', '.join(patterns)}")

    def add(ctx: Context) -> None:
        plan.add_notes(agent.id, add_patterns(ctx, (), None).notes)

    plan.do_once("files", agent.id, "guard the files that it loads beside its soul", add, details)


def allow_owner(plan: Plan, agent: Agent) -> None:
    def allow(ctx: Context) -> None:
        plan.add_notes(agent.id, set_allowed(ctx, "owner", True).notes)

    if agent.runtime != "file" and plan.report.owners:
        what = "keep what an owner asks for in a direct chat, unless it weakens a rule"
        plan.do_once("allow", agent.id, what, allow)


def measure_from_today(plan: Plan, adopted: Adopted) -> None:
    """A past often starts with a stock template. A genesis that someone wrote down is left to count."""
    if max(adopted.version or 0, adopted.imported) <= 1 or adopted.genesis_origin not in ("purpose", "whole_text"):
        plan.settle("baseline", adopted.id)
        return

    def start_again(ctx: Context) -> None:
        today = approved(ctx.store, adopted.id).node.number
        set_genesis(ctx, rev=f"v{today}", reason="measure drift from the soul as it stood at setup")

    plan.do_once("baseline", adopted.id, "measure drift from the soul as it stands today", start_again)


@transaction
def open_chats(tx: Transaction, personalities: list[str]) -> None:
    for name in personalities:
        agent = agent_of(tx.context, name)
        tx.context.machine.set_chat(name, True, adapter_of(agent.runtime).root(agent))
