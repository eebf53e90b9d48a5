import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from soulgit.cli.arguments import open_workspace
from soulgit.cli.causes import title_of, where
from soulgit.cli.terminal import Line, Span, emit, warn
from soulgit.cli.views import change_lines
from soulgit.store import layout

if TYPE_CHECKING:
    from soulgit.workspace.remotes.results import PullResult


def run(
    confirm: Annotated[
        str | None, typer.Option("--confirm", metavar="ID", help="Accept exactly the held changes that were shown.")
    ] = None,
) -> int:
    """Verify and take in the remote's versions, proposals and decisions, and update the live files."""
    result = open_workspace().pull(confirm=confirm, interactive=sys.stdin.isatty())
    emit(result, lambda: _lines(result))
    warn(result.notes)
    if result.held:
        warn([f"nothing was pulled: no trusted signature covers these changes from {result.remote}"], "error")
        warn([f"if they are yours, run `soulgit pull --confirm {result.confirm}`"], "hint")
    return 1 if result.held else 0


def _lines(result: "PullResult") -> Iterator[Line]:
    above = None
    for held in result.held:
        # The changes of a file beside the soul name their file, so its agent is heading enough.
        agent, name = layout.split(held.path)
        heading = agent if any(change.path == name != layout.SOUL for change in held.changes) else held.path
        if heading != above:
            yield [Span(heading, "yellow")]
        above = heading
        if held.renamed_from:
            same = "" if held.changes else ", with the same rules"
            yield f"{held.renamed_from} is renamed to {held.path.split('/')[-2]}{same}"
        yield from change_lines(held.changes)
        yield ""
    if result.result == "current":
        yield f"Nothing new on {result.remote}."
    elif not result.held:
        updated = f": {', '.join(result.updated)} updated" if result.updated else ""
        yield f"{'Merged with' if result.result == 'merged' else 'Pulled from'} {result.remote}{updated}."
    for proposal in result.proposals:
        yield [
            "New proposal ",
            Span(proposal.id, "yellow"),
            f" for {proposal.personality}, in {where(proposal)}: {title_of(proposal)}",
        ]
    for id in result.decided:
        yield ["Proposal ", Span(id, "yellow"), " was decided."]
