from typing import TYPE_CHECKING, Annotated

import typer

from soulgit.cli.arguments import open_workspace
from soulgit.cli.causes import source_of, title_of, where
from soulgit.cli.terminal import Span, options, out, print_json
from soulgit.cli.views import ago
from soulgit.cli.wrapping import listing

if TYPE_CHECKING:
    from soulgit.results import Proposal

_FLAGS = {"weakens": Span("! weakens", "red bold"), "changed": Span("? changed", "yellow"), None: Span("", "")}


def run(all: Annotated[bool, typer.Option("--all", help="Also those that are approved or rejected.")] = False) -> None:
    """List the proposals that wait for a decision: gravest first, and those that say much the same together."""
    ws = open_workspace()
    if options.json:
        print_json({"proposals": ws.proposals(all)})
        return
    groups = [[proposal] for proposal in ws.proposals(all=True)] if all else ws.inbox()
    rows = [_row(proposal, is_alike=at > 0) for group in groups for at, proposal in enumerate(group)]
    out(listing(rows, 5) if rows else ["No proposals." if all else "No proposals are waiting."], page=True)


def _row(proposal: "Proposal", is_alike: bool) -> tuple[str | Span, ...]:
    state = "conflicts" if proposal.conflicts and proposal.state == "pending" else proposal.state
    # The flag and the place have columns of their own.
    title = title_of(proposal).removeprefix(f"{proposal.flag}: ").replace(f"added to {where(proposal)}: ", "added: ", 1)
    story = f"{'(alike) ' * is_alike}{title}"
    if proposal.repeats:
        story = f"(rejected before) {story}"
    if proposal.rejected_by and (proposal.rejection_reason or state == "approved"):
        story += f" (rejected: {proposal.rejection_reason or 'on another machine'})"
    return (
        Span(proposal.id, "yellow"),
        proposal.personality,
        Span(state, "red" if state in ("blocked", "conflicts") else ""),
        source_of(proposal),
        ago(proposal.time),
        _FLAGS[proposal.flag],
        where(proposal),
        Span(story, "dim"),
    )
