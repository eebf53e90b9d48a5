from collections.abc import Iterator
from typing import Annotated

import typer

from soulgit.cli.arguments import open_workspace
from soulgit.cli.causes import source_of, title_of, where
from soulgit.cli.terminal import Line, Span, emit
from soulgit.cli.views import ago
from soulgit.cli.wrapping import listing


def run(all: Annotated[bool, typer.Option("--all", help="Also those that are approved or rejected.")] = False) -> None:
    """List the proposals that wait for a decision."""
    ws = open_workspace()
    proposals = ws.proposals(all)

    def lines() -> Iterator[Line]:
        rows = []
        reviews = {diff.new: diff.changes for diff in ws.reviews()}
        for proposal in proposals:
            flags = [change.flag for change in reviews.get(proposal.id, ())]
            state = "conflicts" if proposal.conflicts and proposal.state == "pending" else proposal.state
            why = f" (rejected: {proposal.rejection_reason})" if proposal.rejection_reason else ""
            rows.append(
                (
                    Span(proposal.id, "yellow"),
                    proposal.personality,
                    Span(state, "red" if state in ("blocked", "conflicts") else ""),
                    source_of(proposal),
                    ago(proposal.time),
                    Span("! weakens", "red bold")
                    if "weakens" in flags
                    else Span("? changed" * ("changed" in flags), "yellow"),
                    where(proposal),
                    Span(f"{title_of(proposal)}{why}", "dim"),
                )
            )
        yield from listing(rows, 5) if rows else ["No proposals." if all else "No proposals are waiting."]

    emit({"proposals": proposals}, lines, page=True)
