"""Which files are guarded, and what may change them unasked. With no subcommand, print that."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from soulgit.cli.arguments import Sign, each_personality, open_workspace
from soulgit.cli.terminal import Line, Span, emit, table, warn

if TYPE_CHECKING:
    from soulgit.workspace.guard.policy import PolicyInfo

Cause = Annotated[
    Literal["owner", "schedule"],
    typer.Argument(metavar="CAUSE", help="`owner`: you asked in a direct chat. `schedule`: cron, a heartbeat, Dream."),
]
_TIERS = {"review": "an edit waits for you", "record": "an edit stays live and becomes a version"}
_ALLOWED = {
    "owner": "An edit that an owner asked for is kept, unless it weakens a rule.",
    "schedule": "A scheduled edit is kept if it only adds rules that raise no flag.",
}


def show() -> None:
    ws = open_workspace()
    policies = [agent.policy() for agent in each_personality(ws) or [ws]]
    emit(
        policies[0] if len(policies) == 1 else {"personalities": policies},
        lambda: (line for policy in policies for line in _lines(policy)),
    )


def add(
    patterns: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="PATTERN", help="Such as `AGENTS.md` or `'skills/**'`. None: the runtime's usual files."
        ),
    ] = None,
    tier: Annotated[
        Literal["review", "record"] | None,
        typer.Option(help="`review`, the default: an edit waits for you. `record`: it stays live, with an undo."),
    ] = None,
    sign: Sign = None,
) -> None:
    """Guard the files beside the soul that match, now or later. Those that are there become their first version."""
    _show_change(open_workspace().add_patterns(*patterns or (), tier=tier, sign=sign))


def remove(
    patterns: Annotated[list[str], typer.Argument(metavar="PATTERN", help="As `soulgit policy` prints it.")],
    sign: Sign = None,
) -> None:
    """Stop guarding what a pattern matches. The files and their history stay."""
    _show_change(open_workspace().remove_patterns(*patterns, sign=sign))


def allow(cause: Cause, sign: Sign = None) -> None:
    """Keep harmless edits of the soul and other `review` files that have this cause, and tell you."""
    _show_change(open_workspace().set_allowed(cause, True, sign=sign))


def ask(cause: Cause, sign: Sign = None) -> None:
    """Have such edits wait for you again."""
    _show_change(open_workspace().set_allowed(cause, False, sign=sign))


def _show_change(policy: "PolicyInfo") -> None:
    count = len(policy.added)
    added = [f"{count:,} {'file has its' if count == 1 else 'files have their'} first version."] if count else []
    emit(policy, lambda: [*_lines(policy), *added])
    warn(policy.notes)


def _lines(policy: "PolicyInfo") -> Iterator[Line]:
    yield [Span(policy.personality, "bold")]
    rows = [("SOUL.md", "review"), *((file.pattern, file.tier) for file in policy.files)]
    yield from table((f"  {pattern}", tier, Span(_TIERS[tier], "dim")) for pattern, tier in rows)
    yield from (f"  {_ALLOWED[cause]}" for cause in policy.allow)
    if not policy.allow:
        yield "  Every edit of a `review` file waits for you. `soulgit policy allow owner` keeps those you ask for."


DEFAULT = show
COMMANDS = {"add": add, "remove": remove, "allow": allow, "ask": ask}
