"""The lasting link to `soulgit serve`, for a phone. The `serve-url` setting says where the phone finds the server."""

import json
import re
import secrets
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import urlsplit

from soulgit.errors import SoulgitError
from soulgit.machine.state import Machine
from soulgit.store.files import read_file, replace_file

USUAL_PORT = 7685
_FILE = "serve-key"


class LastingKey(NamedTuple):
    token: str
    cookie: str
    base: str
    """What every page's path starts with. Without the cookie it opens nothing."""


def checked_origin(text: str) -> str:
    text = text.strip()
    with suppress(ValueError):
        parts = urlsplit(text if "://" in text else f"http://{text}")
        is_bare = parts.path in ("", "/") and not parts.query and re.fullmatch(r"[\w.:\[\]-]+", parts.netloc)
        if parts.scheme in ("http", "https") and parts.hostname and is_bare and parts.port != 0:
            if parts.scheme == "http" and parts.port is None:
                return f"http://{parts.netloc.lower()}:{USUAL_PORT}"
            return f"{parts.scheme}://{parts.netloc.lower()}"
    hint = "give the address alone, such as http://100.64.0.7:7685 or https://laptop.example.ts.net"
    raise SoulgitError("usage", "`serve-url` is not the address of a web server", hint)


def lasting_key(machine: Machine) -> LastingKey | None:
    with suppress(SoulgitError, ValueError, TypeError):
        return LastingKey(**json.loads(read_file(machine.folder / _FILE) or b""))
    return None


def renew_key(machine: Machine) -> LastingKey:
    """Every browser that had the old one is signed out, once the server has been started again."""
    key = LastingKey(secrets.token_hex(24), secrets.token_hex(24), f"/s/{secrets.token_hex(8)}")
    replace_file(machine.folder / _FILE, json.dumps(key._asdict()).encode(), mode=0o600)
    return key


def pages_url(machine: Machine) -> str | None:
    """Fit for a message: it holds no token, so it works only in a browser that has been signed in."""
    origin = machine.setting("serve-url")
    key = lasting_key(machine) if origin else None
    return f"{origin}{key.base}" if key else None
