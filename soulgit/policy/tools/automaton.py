"""The tools of Conway's automaton 0.2."""

from soulgit.policy.tools.effect import Arguments, Effect, Tool, Write, overwriting, quiet, reading, text
from soulgit.policy.tools.shell import running
from soulgit.policy.turns import Place

STORED_SOUL = "stored_soul"
"""automaton builds the whole file anew and stores a copy. Its reader adds that copy to the call, under this name."""


def _update_soul(arguments: Arguments, place: Place) -> Effect:
    return Effect((Write(f"{place.home}/SOUL.md", lambda old: text(arguments, STORED_SOUL)),))


TOOLS: dict[str, Tool] = {
    **quiet("check_credits check_usdc_balance sleep view_soul send_message"),
    "exec": running,
    "read_file": reading,
    "reflect_on_soul": _update_soul,
    "update_soul": _update_soul,
    "write_file": overwriting,
}
