from typing import Annotated

import typer

from soulgit.cli.arguments import Rev, open_workspace
from soulgit.cli.terminal import emit
from soulgit.cli.views import diff_lines
from soulgit.errors import SoulgitError


def run(
    rev: Rev = None,
    other: Rev = None,
    since: Annotated[str | None, typer.Option(metavar="REV", help="Compare this version with today's.")] = None,
    files: Annotated[bool, typer.Option("--files", help="The two arguments are files. Needs no workspace.")] = False,
    meaning: Annotated[bool, typer.Option("--meaning", help="Also ask the entailment model.")] = False,
) -> None:
    """Show a change rule by rule, with what it may mean.

    With no REV: the approved soul against the live file. A proposal: what approving it would do. One version: what it
    changed. Two: from the first to the second.
    """
    from soulgit.workspace.diffing import diff_souls
    from soulgit.workspace.standalone import judge_for
    from soulgit.workspace.validating import read_soul

    if not files:
        diff = open_workspace().diff(rev, other, since=since, meaning=meaning)
    elif rev and other and not since:
        diff = diff_souls(read_soul(rev), read_soul(other), rev, other, judge_for(meaning))
    else:
        raise SoulgitError("usage", "--files compares two files", "run `soulgit diff --files OLD NEW`")
    emit(diff, lambda: diff_lines(diff), page=True)
