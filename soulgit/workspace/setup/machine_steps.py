"""What a setup does once for all agents: the owners, the service and the test message."""

import time
from collections import Counter
from collections.abc import Callable, Sequence

from soulgit import runtimes
from soulgit.errors import SoulgitError
from soulgit.machine import service
from soulgit.policy.owners import is_owner
from soulgit.results import Event
from soulgit.runtimes import Agent
from soulgit.soul.evidence import CLI
from soulgit.soul.stamps import rfc3339
from soulgit.workspace.core.context import Context
from soulgit.workspace.core.transaction import Transaction, transaction
from soulgit.workspace.guard.settings import configure
from soulgit.workspace.setup.plan import Plan, short
from soulgit.workspace.setup.report import State, SuggestedOwner
from soulgit.workspace.watch.service import install_with

START_SECONDS = 8.0
CHAT_SECONDS = 8.0
DELIVERY_SECONDS = 15.0
_REFLECTING = {"--reflect": "1d", "--model": "runtime"}


def set_owners(plan: Plan, agents: list[Agent], named: Sequence[str] | None) -> None:
    """Nobody is taken off the list, and once it has anyone on it, nobody is added unless they are named."""
    known = plan.machine.owners()
    suggested = _suggested(agents, known)
    _check_spelling(plan, [owner for owner in named or () if owner not in known], suggested)
    new = [owner.id for owner in suggested if owner.assumed] if named is None else named
    owners = list(dict.fromkeys([*known, *new]))
    plan.update(owners=owners, suggested_owners=suggested)
    what = f"count {', '.join(owners)} as you"
    if owners != known:

        def add(ctx: Context) -> None:
            configure(ctx, "owners", ",".join(owners))

        details = [f"{owner.id}: {owner.source}" for owner in suggested if owner.id in owners]
        plan.do("owners", "", what, add, details)
    elif owners:
        plan.note("owners", "", "unchanged", what)
    if set(owners) <= {CLI} and any(agent.runtime in runtimes.RUNTIMES for agent in agents):
        others = ", ".join(owner.id for owner in suggested if owner.id != CLI)
        choice = f" (the config lets in {others})" if others else ""
        plan.then(f"say who you are in chat{choice}: `{plan.program} setup --owner telegram:ID`")


def _check_spelling(plan: Plan, named: list[str], suggested: list[SuggestedOwner]) -> None:
    """A mistyped id makes its owner a stranger, whose `/soul` gets no answer."""
    let_in = [owner.id for owner in suggested if owner.id != CLI]
    for owner in named:
        if let_in and owner != CLI and not is_owner(owner, let_in):
            plan.report.notes.append(f"is {owner} right? The agents' configs name only {', '.join(let_in)}")


def _suggested(agents: list[Agent], known: list[str]) -> list[SuggestedOwner]:
    """Being let in is not being the owner. Only the one person whom the configs single out on a channel is assumed."""
    hints = [hint for agent in agents for hint in runtimes.suggest_owners(agent)]
    likely = {hint.id for hint in hints if hint.likely}
    rivals = Counter(id.partition(":")[0] for id in likely)
    found: dict[str, SuggestedOwner] = {}
    for hint in sorted(hints, key=lambda hint: (hint.id == CLI, not hint.likely)):
        is_clear = hint.id in likely and rivals[hint.id.partition(":")[0]] == 1
        if hint.id not in known:
            found.setdefault(hint.id, SuggestedOwner(hint.id, hint.source, is_clear and set(known) <= {CLI}))
    return list(found.values())


def start_service(plan: Plan, agents: list[Agent], reflect: bool, is_wanted: bool) -> None:
    """The options of a service that is there stay."""
    before = service.installed_arguments(plan.workspace)
    arguments = list(before or ())
    can_reflect = any(runtimes.completer(agent.runtime) for agent in agents) and "--model" not in arguments
    plan.update(can_reflect=can_reflect)
    for option, value in _REFLECTING.items() if reflect else ():
        if option not in arguments and (can_reflect or option != "--model"):
            arguments += [option, value]
    by_hand = " ".join([plan.program, "watch", *arguments])
    what = "run the watcher as a service"
    if "--model" in arguments:
        what += ", and reflect with the agent's own model"
    is_watching = plan.machine.health.has_watcher()
    if is_watching and before is None:
        plan.note("service", "", "left", what)
        plan.then(
            f"a watcher is running already; to have a service in its place, stop it and run `{plan.program} setup`"
        )
    elif is_watching and service.is_current(plan.workspace, arguments):
        plan.note("service", "", "unchanged", what)
    elif not (is_wanted and service.has_manager()):
        plan.note("service", "", "left", what)
        why = "there is no service manager here, so " if is_wanted else ""
        plan.then(f"{why}keep this running, as nothing is guarded without it: `{by_hand}`")
    else:
        file = short(service.file_for(plan.workspace))
        plan.do("service", "", what, lambda ctx: _start(plan, ctx, arguments, by_hand), [f"write {file}, and start it"])


def _start(plan: Plan, ctx: Context, arguments: list[str], by_hand: str) -> State | None:
    installed = install_with(ctx, arguments)
    plan.report.notes.extend(installed.notes)
    failure, left = service.start(installed)
    if failure:
        plan.report.notes.append(f"the service was not started: {failure}")
        plan.then(f"start the service: `{' && '.join(left)}`")
        plan.then(f"or keep this running, as nothing is guarded without it: `{by_hand}`")
        return "left"
    for command in left:
        plan.then(f"keep the service running after you log out: `{command}`")
    if not _comes_true(ctx.machine.health.has_watcher, START_SECONDS):
        plan.then(f"the service was started, but its watcher has not shown itself yet: `{plan.program} status`")
    return None


def send_test(plan: Plan, agents: list[Agent], with_chat: list[str]) -> None:
    what = "send you a test message"
    is_all_heard = bool(plan.machine.setting("notify") or plan.machine.setting("notify-url"))
    unreached = [] if is_all_heard else [agent.id for agent in agents if agent.id not in with_chat]
    plan.update(unreached=unreached)
    if unreached:
        command = f"{plan.program} config notify-url URL"
        plan.then(
            f"to hear of {', '.join(unreached)} on your phone: `{command}`, then `{plan.program} setup` to test it"
        )
    if is_all_heard or with_chat:
        plan.do("message", "", what, lambda ctx: _send(plan, ctx, agents, with_chat))
    else:
        plan.note("message", "", "left", what)


def _send(plan: Plan, ctx: Context, agents: list[Agent], with_chat: list[str]) -> State | None:
    outbox = ctx.machine.outbox
    began = time.time()
    _emit_test(ctx, [agent.id for agent in agents])
    _comes_true(lambda: not outbox.has_courier(), DELIVERY_SECONDS)
    failures = outbox.failures_since(began)
    if failures:
        hint = f"it is tried again until it works; check the setting with `{plan.program} config`"
        raise SoulgitError("not_sent", "; ".join(failures), hint)
    is_just_installed = any(step.kind == "plugin" and step.state == "done" for step in plan.report.steps)
    chats = list(filter(None, map(outbox.chat, with_chat)))
    if _comes_true(lambda: not any(chat.count() for chat in chats), 0 if is_just_installed else CHAT_SECONDS):
        return None
    reasons = [reason for chat in chats if (reason := chat.failure(began))]
    plan.report.notes.extend(f"the test message was not sent to your chat: {reason}" for reason in reasons)
    if not reasons:
        plan.then("look in your direct chat: the test message comes once the gateway runs with the plugin")
    return "left"


@transaction
def _emit_test(tx: Transaction, names: list[str]) -> None:
    lines = [f"soulgit is set up for {', '.join(names)}", "You will hear here when a change is held back or kept."]
    tx.context.emit(Event("test", "", rfc3339(tx.context.now()), "; ".join(lines), lines=lines))


def _comes_true(condition: Callable[[], bool], seconds: float) -> bool:
    end = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > end:
            return False
        time.sleep(0.1)
    return True
