from typing import Annotated

import typer

from soulgit.cli.arguments import open_workspace, optional_workspace
from soulgit.cli.terminal import emit
from soulgit.cli.views import finding_line


def run(
    files: Annotated[list[str] | None, typer.Argument(metavar="FILE", help="By default, every live file.")] = None,
) -> int:
    """Check souls for errors and warnings. A FILE needs no workspace."""
    from soulgit.workspace.review.validation import validate_files

    ws = optional_workspace() if files else open_workspace()
    result = ws.validate(*files or ()) if ws else validate_files(*files or ())
    emit(result, lambda: map(finding_line, result.findings) if result.findings else ["No findings."])
    return 0 if result.valid else 1
