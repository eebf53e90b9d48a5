from typing import Annotated

import typer

from soulgit.cli.arguments import open_workspace
from soulgit.cli.views import show_result


def run(
    purpose: Annotated[str, typer.Option(metavar="TEXT", help="For a soul that has no purpose section.")] = "",
) -> int:
    """Propose the same text in the soul/v1 format."""
    return show_result(open_workspace().convert(purpose))
