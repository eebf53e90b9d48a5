from typing import Annotated

import typer

from soulgit.cli.arguments import DryRun, FilePath, SectionFilter, Sign, open_workspace
from soulgit.cli.views import show_result

PastVersion = Annotated[str, typer.Argument(metavar="REV", help="`v3`, or a git revision.")]
OptionalReason = Annotated[
    str | None, typer.Option("-m", "--reason", metavar="WHY", help="Why. By default, the command and its version.")
]


def run(
    rev: PastVersion,
    section: SectionFilter = None,
    reason: OptionalReason = None,
    dry_run: DryRun = False,
    sign: Sign = None,
    path: FilePath = None,
) -> int:
    """Go back to a version's text, as a new version. Locked parts and reflection lines stay as they are."""
    return show_result(
        open_workspace().restore(rev, section=section, reason=reason, dry_run=dry_run, sign=sign, path=path), dry_run
    )
