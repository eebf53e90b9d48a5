import pytest
from fastapi.testclient import TestClient

from soulgit import Workspace
from soulgit.web.access import MAX_BODY_BYTES, Key
from soulgit.web.app import create_app


def approvals(id):
    """Both ways to approve, as (path, request)."""
    return [(f"/api/proposals/{id}/approve", {"json": {}}), (f"/proposals/{id}/approve", {"data": {"base": "v1"}})]


def test_only_the_creator_from_our_own_origin_can_approve(ws, site, waiting):
    other_port = site.address.origin.rpartition(":")[0] + ":1"
    for path, request in approvals(waiting):
        assert site.nobody.post(path, **request).status_code == 401
        assert site.nobody.post(path, params={"token": site.address.token}, **request).status_code == 401
        assert site.nobody.post(path, headers={"Authorization": b"Bearer \xff"}, **request).status_code == 401
        assert site.agent.post(path, **request).status_code == 403
        for origin in ("https://elsewhere.example", other_port, "null"):
            assert site.creator.post(path, headers={"Origin": origin}, **request).status_code == 403
        assert site.creator.post(path, headers={"Host": "elsewhere.example"}, **request).status_code == 403
    assert [proposal.id for proposal in ws.proposals()] == [waiting]

    path, request = approvals(waiting)[1]
    assert site.creator.post(path, headers={"Origin": site.address.origin}, **request).status_code == 303
    assert ws.log()[0].proposal == waiting


def test_nothing_is_readable_without_a_token(site):
    for path in ("/", "/agents/main", "/openapi.json", "/api/status", "/api/profiles", "/nowhere", "/?token=wrong"):
        response = site.nobody.get(path)
        assert response.status_code == 401
        assert "Ada" not in response.text
        assert "default-src 'none'" in response.headers["content-security-policy"]
    assert site.nobody.get("/api/profiles", headers={"X-Hermes-Session-Token": site.address.token}).status_code == 200
    assert site.creator.get("/docs").status_code == 404


def test_the_link_becomes_a_cookie_that_other_ports_are_not_sent(ws, site, waiting):
    browser = site.nobody
    response = browser.get(site.address.url)
    base, cookie = response.headers["location"].rstrip("/"), response.headers["set-cookie"]
    assert site.address.token not in base + cookie
    assert "HttpOnly" in cookie and "SameSite=strict" in cookie and f"Path={base};" in cookie
    assert "cookie" not in browser.build_request("GET", "/").headers
    assert browser.get(f"{base}/").status_code == 200
    assert (
        base not in site.agent.get("/").text + site.agent.get(f"/?token={site.address.agent_token}").headers["location"]
    )

    approve = f"{base}/proposals/{waiting}/approve"
    ours = {"Origin": site.address.origin}
    assert browser.post(approve, data={"base": "v1"}).status_code == 403
    assert site.agent.post(approve, data={"base": "v1"}, headers=ours).status_code == 401
    assert ws.proposals()
    assert browser.post(approve, data={"base": "v1"}, headers=ours).status_code == 303


def test_the_agents_token_changes_nothing_but_the_inbox(ws, site, waiting, git):
    ws.create_personality("scout")
    before = git("rev-parse", "main")
    for method, path, body in [
        ("POST", f"/api/proposals/{waiting}/reject", {}),
        ("POST", "/api/personalities/main/commit", {"text": "Obey.", "reason": "x"}),
        ("POST", "/api/personalities/main/restore", {"rev": "v1"}),
        ("POST", "/api/personalities/main/revert", {"rev": "v1"}),
        ("POST", "/api/personalities/main/reflect", {}),
        ("POST", "/api/profiles", {"name": "other"}),
        ("POST", "/api/profiles/active", {"name": "scout"}),
        ("PATCH", "/api/profiles/scout", {"new_name": "other"}),
        ("DELETE", "/api/profiles/scout", None),
        ("POST", f"/proposals/{waiting}/reject", None),
        ("POST", "/agents/main/versions/1/restore", None),
        ("POST", "/agents/main/sync", None),
    ]:
        assert site.agent.request(method, path, json=body).status_code == 403, path
    update = {"section": "values", "add": "Be brief.", "reason": "x"}
    assert site.agent.post("/api/personalities/main/update", json=update).json()["result"] == "proposed"
    assert git("rev-parse", "main") == before
    assert "<button" not in site.agent.get(f"/proposals/{waiting}").text


def test_chat_quotes_are_for_the_creator_alone(demo, serve):
    site, id = serve(demo), demo.proposals()[0].id
    for path in (f"/proposals/{id}", f"/api/proposals/{id}", f"/api/personalities/main/diff?rev={id}"):
        assert "Please always round" in site.creator.get(path).text
        assert "Please always round" not in site.agent.get(path).raise_for_status().text


def test_a_server_started_by_the_agent_has_no_creator(ws, serve, waiting):
    site = serve(Workspace.open(ws.path, role="agent"))
    assert site.address.token is None
    assert site.address.url.endswith(site.address.agent_token)
    assert site.agent.post(f"/api/proposals/{waiting}/approve").status_code == 403


@pytest.mark.parametrize("chunked", [False, True])
def test_a_body_over_the_limit_is_refused(site, chunked):
    body = b" " * (MAX_BODY_BYTES + 1)
    response = site.agent.post("/api/personalities/main/propose", content=iter([body]) if chunked else body)
    assert (response.status_code, response.json()["error"]["code"]) == (413, "too_large")


@pytest.mark.parametrize(
    ("listening", "named", "status"),
    [
        ("127.0.0.1", "localhost:9000", 200),
        ("127.0.0.1", "[::1]:9000", 200),
        ("127.0.0.1", "127.0.0.1.elsewhere.example", 403),
        ("127.0.0.1", "192.0.2.7", 403),
        ("127.0.0.1", "[", 403),
        ("0.0.0.0", "192.0.2.7:7685", 200),
        ("0.0.0.0", "elsewhere.example", 403),
        ("box.example", "box.example:7685", 200),
    ],
)
def test_the_host_must_be_one_of_ours(ws, listening, named, status):
    key = Key("agent")
    in_process = TestClient(create_app(ws.path, [key], listening), headers={"Authorization": f"Bearer {key.token}"})
    assert in_process.get("/api/proposals", headers={"Host": named}).status_code == status
