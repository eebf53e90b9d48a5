from typing import Annotated

import typer

from soulgit.cli.arguments import Reason, Sign, open_workspace
from soulgit.cli.terminal import emit, options, say
from soulgit.cli.views import show_result

ORIGINS = {
    "genesis_prompt": "the Genesis Prompt",
    "genesis_file": "GENESIS.md",
    "purpose": "the purpose",
    "whole_text": "the whole text",
}


def run(
    set: Annotated[str | None, typer.Option("--set", metavar="TEXT", help="Measure against this from now on.")] = None,
    rev: Annotated[str | None, typer.Option("--from", metavar="REV", help="Take it from this version.")] = None,
    reason: Reason = "a new genesis",
    sign: Sign = None,
) -> int:
    """Show what alignment is measured against, or set it anew. Both scores start again there."""
    ws = open_workspace()
    if set is not None or rev is not None:
        return show_result(ws.set_genesis(set, rev=rev, reason=reason, sign=sign))
    genesis = ws.genesis()
    if not options.json:
        say(f"The genesis of {genesis.personality} is {ORIGINS[genesis.origin]} of v{genesis.version}:")
    emit(genesis, lambda: genesis.text.split("\n"))
    return 0
