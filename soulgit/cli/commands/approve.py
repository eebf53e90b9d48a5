from typing import Annotated

import typer

from soulgit.cli.arguments import ProposalIds, Sign, open_workspace
from soulgit.cli.terminal import emit, say, warn
from soulgit.cli.views import finding_line, outcome_lines, show_reopened, show_result
from soulgit.errors import SoulgitError


def run(
    ids: ProposalIds,
    section: Annotated[
        list[str] | None,
        typer.Option("--section", metavar="SECTION", help="Only this section; repeat it for more. The rest waits."),
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Even if the linked runtime would drop the soul.")] = False,
    sign: Sign = None,
    path: Annotated[
        list[str] | None, typer.Option("--path", metavar="NAME", help="Only this file or skill; repeat it for more.")
    ] = None,
    theirs: Annotated[
        bool | None,
        typer.Option(
            "--take-theirs/--keep-mine",
            help="Give a rule that conflicts the proposal's text, or leave it today's.",
            show_default=False,
        ),
    ] = None,
    reject_rest: Annotated[
        str | None, typer.Option("--reject-rest", metavar="WHY", help="Reject what is not taken, for this reason.")
    ] = None,
    undo: Annotated[bool, typer.Option("--undo", help="Revert these approvals, so that they wait again.")] = False,
) -> int:
    """Merge proposals: all that you name, or none. An id names exactly the text that you reviewed."""
    ws = open_workspace()
    if (undo or len(ids) > 1) and (section or path or theirs is not None or reject_rest is not None):
        raise SoulgitError(
            "usage", "only the approval of one proposal can be in part", "name one id, or drop the option"
        )
    if undo:
        show_reopened(ws.reopen(*ids))
        return 0
    if len(ids) == 1:
        settle = {True: "theirs", False: "mine", None: None}[theirs]
        return show_result(
            ws.approve(
                ids[0],
                sections=section or None,
                force=force,
                sign=sign,
                paths=path,
                settle=settle,
                reject_rest=reject_rest,
            )
        )
    results = ws.approve_all(*ids, force=force, sign=sign)
    emit({"results": results}, lambda: (line for result in results for line in outcome_lines(result)))
    say(*(finding_line(finding) for result in results for finding in result.findings))
    warn(dict.fromkeys(note for result in results for note in result.notes))
    return 0
