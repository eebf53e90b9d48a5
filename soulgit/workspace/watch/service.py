"""Having the system start the watcher."""

from dataclasses import replace

from soulgit.machine import service
from soulgit.machine.service import Service
from soulgit.workspace.core.context import Context, require_creator
from soulgit.workspace.core.transaction import Transaction, transaction
from soulgit.workspace.guard.settings import Duration, seconds_in
from soulgit.workspace.watch.chores import check_model


def install_watch(
    ctx: Context, *, reflect: Duration | None, remote: Duration | None, model: str | None = None
) -> Service:
    require_creator(ctx.role, "install the watcher")
    check_model(model, seconds_in(reflect))
    notes = []
    if ctx.chosen:
        notes.append(f"a workspace has one watcher, so it guards every personality, not only {ctx.personality}")
    arguments = []
    for option, interval in (("--reflect", reflect), ("--remote", remote)):
        if seconds := seconds_in(interval):
            arguments += [option, "".join(interval.split()) if isinstance(interval, str) else f"{seconds:f}s"]
    if model:
        arguments += ["--model", model]
    installed = install_with(ctx, arguments)
    return replace(installed, notes=notes + installed.notes)


@transaction
def install_with(tx: Transaction, arguments: list[str]) -> Service:
    """`arguments` are those of `watch`."""
    ctx = tx.context
    installed = service.install(ctx.path, arguments)
    with ctx.machine.state.edit() as state:
        state["service"] = installed.file
    return installed


@transaction
def uninstall_watch(tx: Transaction) -> Service:
    ctx = tx.context
    require_creator(ctx.role, "uninstall the watcher")
    with ctx.machine.state.edit() as state:
        return service.uninstall(ctx.path, state.pop("service", None))
