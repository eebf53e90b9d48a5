"""Each runtime's tools, as far as they matter here: what they read, and the exact bytes that they write."""

import re
from collections.abc import Mapping
from dataclasses import replace
from importlib import import_module
from typing import Any

from soulgit.policy.tools.effect import ANYTHING, Effect, Tool, Unplayable
from soulgit.policy.turns import UNRECORDED, Place

_RUNTIMES = ("automaton", "claude-code", "hermes", "nanobot", "openclaw")
_HOST = r"https?://(?:[^/\s@'\"]*@)?([A-Za-z0-9.-]+)"


def effect_of(tool: str, arguments: Mapping[str, Any], place: Place) -> Effect:
    """A tool that is not known, such as one over MCP, may have read and written anything."""
    if tool == UNRECORDED:
        return replace(ANYTHING, fetches=True)
    tools: dict[str, Tool] = {}
    if place.runtime in _RUNTIMES:
        tools = import_module(f"{__name__}.{place.runtime.replace('-', '_')}").TOOLS
    effect = ANYTHING
    if tool in tools:
        try:
            effect = tools[tool](arguments, place)
        except Unplayable:
            effect = ANYTHING
    elif re.fullmatch(r"(mcp_+)?soulgit_+(view_soul|propose_change)", tool) and not arguments.get("rev"):
        effect = Effect()  # These show only the approved text and the agent's own, and write no live file.
    address = effect.outside and re.search(_HOST, str(arguments))
    if address:
        return replace(effect, host=address[1].lower(), fetches=True)
    return effect
