"""Who is asking: every request passes the gate before any route sees it."""

import hmac
import ipaddress
import secrets
import socket
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Annotated
from urllib.parse import quote, urlsplit

from fastapi import Depends, Request, Response
from fastapi.responses import RedirectResponse
from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from soulgit.errors import SoulgitError
from soulgit.store.proposals import freeze
from soulgit.web.render import content_policy
from soulgit.workspace.api import Workspace
from soulgit.workspace.core.context import Context, Role
from soulgit.workspace.core.opening import open_context

# A soul of 1 MiB grows threefold when JSON escapes its letters.
MAX_BODY_BYTES = 4 * 1024 * 1024
_LONGEST_COOKIE_SECONDS = 400 * 86400
HERMES_HEADER = "X-Hermes-Session-Token"


def _secret() -> str:
    return secrets.token_hex(24)


@dataclass(frozen=True)
class Key:
    """One role's credentials, which last as long as the server unless they are for a phone.

    A browser sends a cookie to every port of a host, so any other local server, an agent's included, would be handed
    one whose path is `/`. Ours is bound to the random path `base`, which no other server can know to ask for.
    """

    role: Role
    token: str = field(default_factory=_secret, repr=False)
    cookie: str = field(default_factory=_secret, repr=False)
    base: str = field(default_factory=lambda: f"/s/{secrets.token_hex(8)}", repr=False)
    lasts_at: str | None = None
    """For a key that outlives the server: the origin at which a phone finds it, perhaps through a proxy."""

    @property
    def cookie_name(self) -> str:
        return f"soulgit-{self.base.rpartition('/')[2]}"


@dataclass(frozen=True)
class Caller:
    root: Path
    role: Role
    base: str
    """What every link on a page starts with."""

    def open(self, personality: str | None = None) -> Workspace:
        """Call this inside the route: a workspace belongs to the thread that opened it."""
        return Workspace.open(self.root, personality, role=self.role)

    def look(self, personality: str | None = None) -> Context:
        """For a page that lists proposals and writes nothing. They are read once, however many of its parts ask."""
        ctx = open_context(self.root, personality, self.role)
        freeze(ctx.store)
        return ctx


async def _caller(request: Request) -> Caller:
    caller: Caller = request.scope["caller"]
    return caller


Asking = Annotated[Caller, Depends(_caller)]


def is_loopback(host: str) -> bool:
    return host == "localhost" or (_is_address(host) and ipaddress.ip_address(host).is_loopback)


class Gate:
    """Checks the host, the origin, the credential and the size, and sets the security headers of every reply."""

    def __init__(
        self, app: ASGIApp, root: Path, keys: list[Key], host: str, refuse: Callable[[Request, SoulgitError], Response]
    ) -> None:
        self._app, self._root, self._keys, self._refuse = app, root, keys, refuse
        self._local = is_loopback(host)
        self._names = {"localhost", host.lower(), socket.gethostname().lower()}
        self._origins = {key.lasts_at for key in keys if key.lasts_at}
        self._headers = {
            "Content-Security-Policy": f"{content_policy()}; form-action 'self'; frame-ancestors 'none'",
            "Cross-Origin-Opener-Policy": "same-origin",
            "Cross-Origin-Resource-Policy": "same-origin",
            # Under `no-referrer` a browser would send our own forms with `Origin: null`.
            "Referrer-Policy": "same-origin",
            "X-Content-Type-Options": "nosniff",
        }

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return

        async def send_secured(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(self._headers)
                headers.setdefault("Cache-Control", "no-store")
            await send(message)

        request = Request(scope, receive)
        answer: ASGIApp
        try:
            self._check_host_and_origin(request)
            if "token" in request.query_params and request.method == "GET" and not is_api(request):
                answer = self._sign_in(request)
            else:
                self._admit(request)
                answer, receive = self._app, _replay(await _body(request), receive)
        except SoulgitError as error:
            answer = self._refuse(request, error)
        except ClientDisconnect:
            return
        await answer(scope, receive, send_secured)

    def _check_host_and_origin(self, request: Request) -> None:
        host = request.headers.get("host", "").lower()
        try:
            name = urlsplit(f"//{host}").hostname or ""
        except ValueError:
            name = ""
        # DNS rebinding needs a name, so an address is safe. The port is free, for the sake of SSH tunnels.
        is_ours = is_loopback(name) if self._local else name in self._names or _is_address(name)
        if not is_ours and name not in {urlsplit(origin).hostname for origin in self._origins}:
            raise SoulgitError("bad_host", "this server does not go by that name", "use the address that it printed")
        if request.headers.get("origin", f"http://{host}").lower() not in (
            f"http://{host}",
            f"https://{host}",
            *self._origins,
        ):
            raise _foreign()

    def _sign_in(self, request: Request) -> Response:
        key = self._key_of(request.query_params["token"])
        response = RedirectResponse(key.base + quote(request.scope["path"]), 303)
        set_cookie = partial(response.set_cookie, key.cookie_name, key.cookie, path=key.base, httponly=True)
        if key.lasts_at:
            # A link in a message comes from another site. It only reads, since whatever writes must show our origin.
            is_secure = key.lasts_at == f"https://{request.headers['host']}"
            set_cookie(max_age=_LONGEST_COOKIE_SECONDS, samesite="lax", secure=is_secure)
        else:
            set_cookie(samesite="strict")
        return response

    def _admit(self, request: Request) -> None:
        scope = request.scope
        for key in self._keys:
            if _same(scope["path"][: len(key.base)], key.base):
                if not _same(request.cookies.get(key.cookie_name, ""), key.cookie):
                    raise _unknown()
                if request.method not in ("GET", "HEAD") and "origin" not in request.headers:
                    raise _foreign()
                scope["path"] = scope["path"].removeprefix(key.base) or "/"
                scope["caller"] = Caller(self._root, key.role, key.base)
                return
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        token = token.strip() if scheme.lower() == "bearer" else request.headers.get(HERMES_HEADER, "")
        scope["caller"] = Caller(self._root, self._key_of(token).role, "")

    def _key_of(self, token: str) -> Key:
        for key in self._keys:
            if _same(token, key.token):
                return key
        raise _unknown()


def is_api(request: Request) -> bool:
    return bool(request.scope["path"].startswith(("/api/", "/openapi.json")))


def _is_address(host: str) -> bool:
    try:
        ipaddress.ip_address(host)
    except ValueError:
        return False
    return True


def _same(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), secret.encode())


def _unknown() -> SoulgitError:
    hint = "open the link that `soulgit serve` printed, or send its token as `Authorization: Bearer TOKEN`"
    return SoulgitError("no_token", "the token is missing, or is from an earlier run of the server", hint)


def _foreign() -> SoulgitError:
    return SoulgitError("bad_origin", "this request did not come from soulgit's own page", "make it from that page")


async def _body(request: Request) -> bytes:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_BODY_BYTES:
            raise SoulgitError("too_large", "the request is over the limit of 4 MiB", "a soul may be up to 1 MiB")
    return bytes(body)


def _replay(body: bytes, receive: Receive) -> Receive:
    unread = [body]

    async def again() -> Message:
        return {"type": "http.request", "body": unread.pop()} if unread else await receive()

    return again
