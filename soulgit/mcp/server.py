"""The tools on the SDK's server, answering in the JSON that every front end shares."""

import inspect
import json
from collections.abc import Callable
from functools import wraps
from typing import Any

from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import CallToolResult, InputRequiredResult, TextContent, ToolAnnotations
from pydantic import ValidationError

from soulgit.errors import SoulgitError
from soulgit.mcp.brief import brief
from soulgit.mcp.tools import READING, WRITING, Tools
from soulgit.release import VERSION
from soulgit.results import to_json
from soulgit.soul.credentials import mask

_INSTRUCTIONS = (
    "Your soul (SOUL.md) is kept in git, and only your creator changes it. Do not edit the file. Read it with "
    "view_soul, ask for a change with propose_change, and learn the decision from list_proposals."
)


class Server(MCPServer):
    def __init__(self, tools: Tools, is_brief: bool = False) -> None:
        super().__init__("soulgit", instructions=_INSTRUCTIONS, version=VERSION, log_level="WARNING")
        self._arguments: dict[str, list[str]] = {}
        for name in (*READING, *WRITING):
            method = getattr(tools, name)
            self._arguments[name] = list(inspect.signature(method).parameters)
            hints = ToolAnnotations(read_only_hint=name in READING, destructive_hint=False, open_world_hint=False)
            description = " ".join(method.__doc__.split())
            self.add_tool(
                _answering(method, is_brief), name, description=description, annotations=hints, structured_output=False
            )

    async def call_tool(
        self, name: str, arguments: dict[str, Any], context: Context[Any, Any] | None = None
    ) -> CallToolResult | InputRequiredResult:
        """Misuse is a refusal like any other. The SDK would ignore an unknown argument, as if it had been obeyed."""
        known = self._arguments.get(name)
        if known is None:
            return _refusal(SoulgitError("usage", f"there is no tool {name!r}", f"use {', '.join(self._arguments)}"))
        hint = f"{name} takes {', '.join(known) or 'no arguments'}"
        if unknown := [key for key in arguments if key not in known]:
            return _refusal(SoulgitError("usage", f"there is no argument {unknown[0]!r}", hint))
        try:
            return await super().call_tool(name, arguments, context)
        except ToolError as error:
            if not isinstance(error.__cause__, ValidationError):
                raise
            faults = (f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.__cause__.errors())
            return _refusal(SoulgitError("usage", "; ".join(faults), hint))


def _answering(method: Callable[..., object], is_brief: bool) -> Callable[..., CallToolResult]:
    @wraps(method)
    def tool(**arguments: object) -> CallToolResult:
        try:
            value = method(**arguments)
        except SoulgitError as error:
            return _refusal(error)
        return _answer(brief(value) if is_brief else value)

    return tool


def _answer(value: object, is_error: bool = False) -> CallToolResult:
    # A path that is not UTF-8 holds lone surrogates, which the transport cannot send.
    text = json.dumps(to_json(value), ensure_ascii=False).encode(errors="replace").decode()
    return CallToolResult(
        content=[TextContent(type="text", text=text)], structured_content=json.loads(text), is_error=is_error
    )


def _refusal(error: SoulgitError) -> CallToolResult:
    return _answer(SoulgitError(error.code, mask(error.message), mask(error.hint)), is_error=True)
