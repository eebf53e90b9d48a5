from typing import Annotated, Literal

import typer

from soulgit.cli.arguments import (
    AddRule,
    Create,
    FilePath,
    Reason,
    RemoveRule,
    SectionName,
    SetText,
    Sign,
    open_workspace,
)
from soulgit.cli.views import show_result


def run(
    section: SectionName,
    reason: Reason,
    set: SetText = None,
    add: AddRule = None,
    remove: RemoveRule = None,
    source: Annotated[Literal["human", "agent"], typer.Option(help="An agent's change becomes a proposal.")] = "human",
    create: Create = False,
    sign: Sign = None,
    path: FilePath = None,
) -> int:
    """Set a section, or add or remove one rule."""
    ws = open_workspace()
    return show_result(
        ws.update(
            section, set=set, add=add, remove=remove, reason=reason, source=source, create=create, sign=sign, path=path
        )
    )
