from typing import Annotated

import typer

from soulgit.cli.arguments import ProposalId, Sign, open_workspace
from soulgit.cli.views import show_result


def run(
    id: ProposalId,
    section: Annotated[
        list[str] | None,
        typer.Option("--section", metavar="SECTION", help="Only this section; repeat it for more. The rest waits."),
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Even if the linked runtime would drop the soul.")] = False,
    sign: Sign = None,
    path: Annotated[
        list[str] | None, typer.Option("--path", metavar="NAME", help="Only this file or skill; repeat it for more.")
    ] = None,
) -> int:
    """Merge a proposal. Its id names exactly the text that you reviewed."""
    return show_result(open_workspace().approve(id, sections=section or None, force=force, sign=sign, paths=path))
