from typing import Annotated

import typer

from soulgit.cli.arguments import ProposalIds, Reason, open_workspace
from soulgit.cli.terminal import emit
from soulgit.cli.views import show_reopened


def run(
    ids: ProposalIds,
    reason: Reason = "",
    discard: Annotated[bool, typer.Option("--discard", help="Keep nothing, so it can be proposed again.")] = False,
    undo: Annotated[bool, typer.Option("--undo", help="Take these rejections back, so that they wait again.")] = False,
) -> None:
    """Turn proposals down. The text and your reason are kept, and the same change is not proposed again."""
    if undo:
        show_reopened(open_workspace().reopen(*ids))
        return
    rejected = open_workspace().reject(*ids, reason=reason, discard=discard)
    emit(
        {"proposals": rejected}, lambda: (f"{'Discarded' if discard else 'Rejected'} {entry.id}." for entry in rejected)
    )
