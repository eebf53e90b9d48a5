import sys
from typing import Annotated

import typer

from soulgit.cli.arguments import Sign, open_workspace
from soulgit.cli.commands.diff import Endpoint, Meaning, MeaningModel, SecondReader, Timeout, require_model
from soulgit.cli.terminal import options, out, print_json
from soulgit.errors import SoulgitError


def run(
    ids: Annotated[
        list[str] | None, typer.Argument(metavar="ID", help="Only these proposals. A rejected one may be among them.")
    ] = None,
    meaning: Meaning = False,
    meaning_model: MeaningModel = None,
    sign: Sign = None,
    model: SecondReader = None,
    endpoint: Endpoint = None,
    timeout: Timeout = 120,
) -> None:
    """Decide on each waiting proposal, gravest first: approve, reject, pick rules, edit or skip.

    With `--json` it asks nothing, and prints the reviews in that order.
    """
    from soulgit.cli.interview import Interview
    from soulgit.workspace.core.context import require_creator
    from soulgit.workspace.review.diff import Diff

    require_model(model, endpoint)
    ws, entailment = open_workspace(), meaning_model or meaning

    def read_again(diff: Diff) -> Diff:
        return ws.second_opinion(diff, model, endpoint=endpoint, timeout=timeout) if model else diff

    named = [ws.diff(id, meaning=entailment) for id in ids or ()]
    for id, diff in zip(ids or (), named, strict=True):
        if diff.proposal is None or diff.proposal.state == "approved":
            raise SoulgitError(
                "no_proposal", f"{id!r} is not a proposal that can be decided", "see `soulgit proposals --all`"
            )
    if options.json:
        print_json({"reviews": [read_again(diff) for diff in named or ws.reviews(meaning=entailment)]})
        return
    require_creator(ws.role, "review proposals")
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        hint = "use `soulgit proposals`, `diff ID`, `approve ID [--section S]` and `reject ID`, or `review --json`"
        raise SoulgitError("no_terminal", "`review` asks questions, so it needs a terminal", hint)
    if named or entailment:
        queue = [diff.new for diff in named or ws.reviews(meaning=entailment)]
    else:
        queue = [proposal.id for group in ws.inbox() for proposal in group]
    if queue:
        Interview(ws, entailment, sign, read_again).run(queue, are_named=bool(named))
    else:
        out(["No proposals are waiting."])
