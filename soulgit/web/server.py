"""Listening on a port."""

import socket
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import urlsplit

import uvicorn

from soulgit.errors import SoulgitError
from soulgit.machine.phone import USUAL_PORT, lasting_key, renew_key
from soulgit.machine.state import Machine
from soulgit.web.access import Key
from soulgit.web.app import create_app
from soulgit.workspace.api import Workspace


@dataclass(frozen=True)
class Address:
    url: str
    """The link for a browser. It holds the creator's token, or the agent's where there is none."""
    origin: str
    token: str | None
    agent_token: str


class Server:
    """Listens from the moment it is made, so that its address works as soon as it is printed."""

    def __init__(
        self,
        ws: Workspace,
        host: str | None = None,
        port: int | None = None,
        personality: str = "",
        renew: bool = False,
    ) -> None:
        """With the `serve-url` setting the creator's link lasts, until `renew` makes another."""
        machine = Machine(ws.path / ".git/soulgit", ws.path)
        phone = machine.setting("serve-url") if ws.role == "creator" else None
        if renew and not phone:
            hint = "set where your phone finds the server: `soulgit config serve-url URL`"
            raise SoulgitError("usage", "there is no lasting link to replace; each run has its own", hint)
        host, port = _place(phone, host, port)
        self.host, self.lasts = host, bool(phone)
        self._socket = _listen(host, port)
        # asyncio leaves this unset on a socket from `create_server`, and a page then waits 40 ms behind its headers.
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        agent = Key("agent")
        creator = Key("creator") if ws.role == "creator" else None
        if phone:
            kept = None if renew else lasting_key(machine)
            creator = Key("creator", *(kept or renew_key(machine)), lasts_at=phone)
        app = create_app(ws.path, [creator, agent] if creator else [agent], host)
        # An access log would hold the token.
        config = uvicorn.Config(
            app, lifespan="off", ws="none", access_log=False, log_level="warning", timeout_graceful_shutdown=5
        )
        self._uvicorn = uvicorn.Server(config)
        name = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
        origin = f"http://{f'[{name}]' if ':' in name else name}:{self._socket.getsockname()[1]}"
        start = f"/agents/{personality}" if personality else "/"
        url = f"{phone or origin}{start}?token={(creator or agent).token}"
        self.address = Address(url, origin, creator.token if creator else None, agent.token)

    def run(self) -> None:
        """Until interrupted or stopped."""
        with self._socket, suppress(KeyboardInterrupt):
            self._uvicorn.run([self._socket])

    def stop(self) -> None:
        self._uvicorn.should_exit = True


def _place(phone: str | None, host: str | None, port: int | None) -> tuple[str, int | None]:
    """Where to listen. A phone comes straight to a plain address, and to an HTTPS one through a local proxy."""
    if phone is None:
        return host or "127.0.0.1", port
    parts = urlsplit(phone)
    usual_host, usual_port = str(parts.hostname), parts.port
    if parts.scheme == "https":
        usual_host, usual_port = "127.0.0.1", USUAL_PORT
    return host or usual_host, usual_port if port is None else port


def _listen(host: str, port: int | None) -> socket.socket:
    """With no port named, a second server takes any free one."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        if port is None:
            with suppress(OSError):
                return socket.create_server((host, USUAL_PORT), family=family)
        return socket.create_server((host, port or 0), family=family)
    except (OSError, TypeError) as error:
        cause = f"cannot listen on {host}, port {port or 0}: {str(error).partition(' (while')[0]}"
        raise SoulgitError("cannot_listen", cause, "check `--host`, or let `--port 0` pick a free port") from None
