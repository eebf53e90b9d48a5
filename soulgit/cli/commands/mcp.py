import sys
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from soulgit.cli.arguments import open_workspace
from soulgit.cli.terminal import options, out_exact, print_json, say, warn
from soulgit.errors import SoulgitError, missing_extra

if TYPE_CHECKING:
    from soulgit import Workspace


def run(
    config: Annotated[
        Literal["hermes", "openclaw", "nanobot", "claude-code"] | None,
        typer.Option(help="Print this runtime's configuration for the server, and stop."),
    ] = None,
    evidence: Annotated[
        str | None, typer.Option(metavar="PATH", help="Read evidence here instead of from the linked runtime.")
    ] = None,
    brief: Annotated[
        bool, typer.Option("--brief", help="Size the answers for a model: fewer keys, each fact once.")
    ] = False,
) -> None:
    """Serve one personality to its agent over MCP on stdio. The agent can read and propose, and never approve."""
    missing = None if find_spec("mcp") else missing_extra("mcp", "the MCP server")
    if missing and not config:
        raise missing
    ws = open_workspace()
    records = None if evidence is None else Path(evidence).expanduser().absolute()
    if records and not records.exists():
        raise SoulgitError("no_evidence", f"there is nothing at {records}", "check the path given to `--evidence`")
    if config:
        _print_config(ws, config, ["-C", str(ws.path), "-p", ws.personality, "mcp", "--brief"], records)
        warn([f"{missing.message}; {missing.hint}"] if missing else [], "warning")
        return
    from soulgit.mcp.server import Server
    from soulgit.mcp.tools import Tools

    server = Server(Tools(ws.path, ws.personality, records), brief)
    if sys.stdin.isatty():
        say("Waiting for an MCP client on stdin. To set one up, run `soulgit mcp --config RUNTIME`.")
    server.run("stdio")


def _print_config(ws: "Workspace", runtime: str, arguments: list[str], evidence: Path | None) -> None:
    """A runtime starts its servers with a PATH, a folder and an environment of its own, so all is spelled out."""
    script = Path(sys.executable).with_name("soulgit")
    program = [str(script)] if script.is_file() else [sys.executable, "-P", "-m", "soulgit"]
    command = [*program, *arguments, *(["--evidence", str(evidence)] if evidence else [])]
    file, snippet = ws.mcp_snippet(runtime, command)
    if options.json:
        print_json({"runtime": runtime, "file": file, "command": command, "snippet": snippet})
    else:
        say(f"Merge this into {file}:")
        out_exact(snippet.encode(errors="surrogateescape"), snippet)
