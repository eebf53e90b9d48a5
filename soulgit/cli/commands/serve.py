from typing import Annotated

import typer

from soulgit.cli.arguments import open_workspace
from soulgit.cli.terminal import Span, emit, options, say, table, warn
from soulgit.errors import missing_extra


def run(
    port: Annotated[
        int | None,
        typer.Option(
            "--port", metavar="N", min=0, max=65535, help="0 picks a free one. By default 7685, if it is free."
        ),
    ] = None,
    host: Annotated[
        str | None, typer.Option("--host", metavar="ADDRESS", help="By default 127.0.0.1, or that of `serve-url`.")
    ] = None,
    new_link: Annotated[
        bool, typer.Option("--new-link", help="Replace the lasting link, as for a lost phone.")
    ] = False,
) -> None:
    """Review proposals and read history in the browser, and serve the HTTP API."""
    try:
        from soulgit.web.access import is_loopback
        from soulgit.web.server import Server
    except ModuleNotFoundError:
        raise missing_extra("web", "`soulgit serve`") from None

    ws = open_workspace()
    server = Server(ws, host, port, ws.personality if options.personality else "", new_link)
    address = server.address
    if not is_loopback(server.host):
        risk = "other machines can reach this server, and plain HTTP shows its tokens to the network"
        warn([f"{risk}; use it only on an encrypted private network, or through an SSH tunnel"], "warning")
    if address.token is None:
        warn(["this runs as the agent, so nothing can be approved here"])
    rows: list[tuple[str | Span, ...]] = [
        ("Open", Span(address.url, "bold")),
        ("Agent's token", f"{address.agent_token} (reads and proposes only)"),
    ]
    emit(address, lambda: table(rows))
    if server.lasts:
        say("Open the link once on your phone. It lasts across restarts, so keep it out of your agent's chat.")
    else:
        say("Both last until you stop the server with Ctrl-C.")
    server.run()
