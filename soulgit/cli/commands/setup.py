import sys
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from soulgit.cli.arguments import DryRun, open_workspace
from soulgit.cli.terminal import Line, Span, emit, options, out, progress, report, safe, warn
from soulgit.errors import SoulgitError

if TYPE_CHECKING:
    from soulgit.workspace.setup.report import Setup, SetupStep

_STATES = {
    "planned": Span("will", "cyan"),
    "done": Span("done", "green"),
    "unchanged": Span("ok  ", "dim"),
    "left": Span("left", "yellow"),
    "failed": Span("FAIL", "red bold"),
}


def run(
    path: Annotated[
        str | None, typer.Argument(metavar="PATH", help="A runtime's home or a soul file. By default, every agent.")
    ] = None,
    owner: Annotated[
        list[str] | None,
        typer.Option("--owner", metavar="ID", help="You, in chat: telegram:1001, or cli. Give it once for each."),
    ] = None,
    reflect: Annotated[bool, typer.Option("--reflect", help="Reflect daily, with the agent's own model.")] = False,
    no_service: Annotated[bool, typer.Option("--no-service", help="Leave starting the watcher to you.")] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Ask nothing.")] = False,
    dry_run: DryRun = False,
    undo: Annotated[bool, typer.Option("--undo", help="Take out what setup put into the runtimes.")] = False,
) -> int:
    """Guard your agents, and decide from their chat. It shows its plan first, and is safe to repeat."""
    from soulgit.workspace.api import Workspace

    _check_usage(path, bool(owner), undo, reflect or no_service)
    if undo:
        return _show(open_workspace().undo_setup(dry_run=dry_run))
    set_up = partial(Workspace.set_up, options.workspace, path, service=not no_service, progress=progress)
    if yes or dry_run:
        return _show(set_up(owners=owner or None, reflect=reflect, dry_run=dry_run))
    plan = set_up(owners=owner or None, reflect=reflect, dry_run=True)
    if options.json or not (sys.stdin.isatty() and sys.stdout.isatty()):
        if not options.json:
            out(_steps(plan))
        raise SoulgitError("usage", "nothing was changed, as there is no terminal to ask on", "add `--yes` to go ahead")
    if not plan.steps:
        return _show(plan)
    try:
        owners = owner or _ask_owners(plan)
        if plan.can_reflect and not (reflect or no_service):
            reflect = _agrees("Reflect daily? Its own model, at your cost, reads your chats and suggests rules.", False)
        plan = set_up(owners=owners, reflect=reflect, dry_run=True)
        out(["", *_steps(plan), ""])
        warn(plan.notes)
        warn(plan.problems, "error")
        is_agreed = _agrees("Go ahead?", True)
    except EOFError:
        is_agreed = False
    if not is_agreed:
        out(["Nothing was changed."])
        return 1
    out([""])
    return _show(set_up(owners=owners, reflect=reflect), with_details=False)


def _check_usage(path: str | None, has_owner: bool, undo: bool, has_more: bool) -> None:
    if options.personality:
        raise SoulgitError("usage", "`setup` takes no personality", "name one agent by its home: `soulgit setup PATH`")
    if undo and (path or has_owner or has_more):
        raise SoulgitError("usage", "`--undo` concerns the whole workspace", "run `soulgit setup --undo` alone")
    if has_owner and path and (":" in path or path == "cli") and "/" not in path:
        hint = f"give `--owner` before each id: `--owner {path}`; for a folder of that name, write ./{path}"
        raise SoulgitError("usage", f"{path!r} was taken for a path", hint)


def _ask_owners(plan: "Setup") -> list[str]:
    from soulgit.workspace.guard.settings import checked_owners

    chosen: list[str] = []
    known = set(plan.owners) - {owner.id for owner in plan.suggested_owners} - {"cli"}
    if known or not plan.suggested_owners:
        return chosen
    out(["An owner's harmless wishes are kept without asking, and only an owner can approve from chat."])
    for owner in plan.suggested_owners:
        question = f"Is {owner.id} you? ({owner.source})"
        if owner.id == "cli":
            question = "Is it you who talks to the agent in this machine's terminal?"
        if _agrees(question, owner.assumed):
            chosen.append(owner.id)
    while set(chosen) <= {"cli"}:
        typed = input("Your id in chat, such as telegram:1001 (Enter for none): ").strip()
        try:
            return [*chosen, checked_owners(typed)]
        except SoulgitError as error:
            report(error)
    return chosen


def _agrees(question: str, default: bool) -> bool:
    answers = {"": default, "y": True, "yes": True, "n": False, "no": False}
    while True:
        answer = input(f"{safe(question)} {'[Y/n]' if default else '[y/N]'} ").strip().lower()
        if answer in answers:
            return answers[answer]


def _show(result: "Setup", with_details: bool = True) -> int:
    def lines() -> Iterator[Line]:
        yield from _steps(result, with_details)
        if result.next:
            yield from ("", [Span("Then" if result.dry_run else "Next", "bold")])
            yield from (f"  - {task}" for task in result.next)
        if result.dry_run:
            yield from ("", "Nothing was changed.")

    emit(result, lines)
    warn(result.notes)
    warn(result.problems, "error")
    return 1 if result.problems else 0


def _steps(result: "Setup", with_details: bool = True) -> Iterator[Line]:
    groups: dict[str, list[SetupStep]] = {}
    for step in sorted(result.steps, key=lambda step: not step.personality):
        groups.setdefault(step.personality, []).append(step)
    for name, steps in groups.items():
        yield [Span(name or f"in {result.workspace}", "bold")]
        for step in steps:
            yield ["  ", _STATES[step.state], f"  {step.what}"]
            yield from ([Span(f"          {detail}", "dim")] for detail in step.details if with_details)
