from contextlib import ExitStack

import pytest

from soulgit import SoulgitError, Workspace
from soulgit.web.server import Server
from tests.web.conftest import Site

NAME = "laptop.example.ts.net"
ORIGIN = f"https://{NAME}"


def test_the_link_and_the_sign_in_survive_a_restart_until_they_are_replaced(ws, waiting):
    ws.configure("serve-url", f"{ORIGIN}/")
    with ExitStack() as stack:
        site = Site(ws, stack)
        link = site.address.url
        response = site.nobody.get(link.removeprefix(ORIGIN), headers={"Host": NAME})
    cookie, *traits = response.headers["set-cookie"].lower().split("; ")
    assert link.startswith(f"{ORIGIN}/?token=") and {"secure", "httponly", "samesite=lax"} < set(traits)
    page, phone = f"{response.headers['location']}proposals/{waiting}", {"Host": NAME, "Cookie": cookie}

    with ExitStack() as stack:
        site = Site(ws, stack)
        assert site.address.url == link and site.nobody.get(page, headers=phone).status_code == 200
        assert site.nobody.get(page, headers={"Host": NAME}).status_code == 401
        assert site.nobody.get(page, headers=phone | {"Host": "elsewhere.example"}).status_code == 403
        for origin, status in (("https://elsewhere.example", 403), (ORIGIN, 303)):
            done = site.nobody.post(f"{page}/approve", headers=phone | {"Origin": origin}, data={"base": "v1"})
            assert done.status_code == status
    assert (ws.path / ".git/soulgit/serve-key").stat().st_mode & 0o777 == 0o600

    with ExitStack() as stack:
        site = Site(ws, stack, renew=True)
        assert site.address.url != link and site.nobody.get(page, headers=phone).status_code == 401


def test_the_agent_gets_no_lasting_link(ws, serve):
    ws.configure("serve-url", ORIGIN)
    link = serve(ws).address.url
    address = serve(Workspace.open(ws.path, role="agent")).address
    assert address.token is None and address.url != link and NAME not in address.url


def test_a_plain_address_gets_the_usual_port(ws):
    assert ws.configure("serve-url", "Laptop.lan") == "http://laptop.lan:7685"


@pytest.mark.parametrize("url", ["ftp://host", "http://host/path", "http://pat:word@host", "http://host:x", "a b"])
def test_only_an_origin_is_taken(ws, url):
    with pytest.raises(SoulgitError, match="not the address"):
        ws.configure("serve-url", url)


def test_there_must_be_a_link_to_replace(ws):
    with pytest.raises(SoulgitError, match="no lasting link"):
        Server(ws, port=0, renew=True)
