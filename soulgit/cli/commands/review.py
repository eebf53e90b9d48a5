import sys

from soulgit.cli.arguments import Sign, open_workspace
from soulgit.cli.commands.diff import Meaning, MeaningModel
from soulgit.cli.terminal import options, out, print_json
from soulgit.errors import SoulgitError


def run(meaning: Meaning = False, meaning_model: MeaningModel = None, sign: Sign = None) -> None:
    """Decide on each waiting proposal, flagged ones first: approve, reject, pick rules, edit or skip.

    With `--json` it asks nothing, and prints the reviews in that order.
    """
    from soulgit.cli.interview import Interview
    from soulgit.workspace.core.context import require_creator

    ws, model = open_workspace(), meaning_model or meaning
    if options.json:
        print_json({"reviews": ws.reviews(meaning=model)})
        return
    require_creator(ws.role, "review proposals")
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        hint = "use `soulgit proposals`, `diff ID`, `approve ID [--section S]` and `reject ID`, or `review --json`"
        raise SoulgitError("no_terminal", "`review` asks questions, so it needs a terminal", hint)
    if ids := [diff.new for diff in ws.reviews(meaning=model)]:
        Interview(ws, model, sign).run(ids)
    else:
        out(["No proposals are waiting."])
