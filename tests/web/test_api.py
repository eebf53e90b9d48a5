from concurrent.futures import ThreadPoolExecutor

HERMES_PROFILE = (
    "name path is_default model provider has_env skill_count gateway_running description description_auto "
    "distribution_name distribution_version distribution_source has_alias"
)


def call(client, method, **params):
    body = {"jsonrpc": "2.0", "id": 7, "method": f"personalities.{method}", "params": params}
    answer = client.post("/api/rpc", json=body).raise_for_status().json()
    assert answer["id"] == 7
    return answer.get("result") or answer["error"]


def test_routes_answer_as_the_commands_do(site, waiting, cli):
    for command in ("show", "log", "diff", "alignment", "blame", "genesis", "validate"):
        assert site.agent.get(f"/api/personalities/main/{command}").json() == cli(command, "--json").json, command
    assert site.agent.get("/api/status").json() == cli("status", "--json").json
    assert site.agent.get("/api/proposals").json() == cli("proposals", "--json").json
    assert site.agent.get("/api/personalities").json() == cli("personality", "list", "--json").json
    assert site.creator.get(f"/api/proposals/{waiting}").json() == cli("diff", waiting, "--json").json


def test_approving_part_then_rejecting_the_rest_and_going_back(ws, site, waiting):
    post = site.creator.post
    base = site.creator.get(f"/api/proposals/{waiting}").json()["base"]
    assert post(f"/api/proposals/{waiting}/approve", json={"change": [1]}).status_code == 400
    rest = post(f"/api/proposals/{waiting}/approve", json={"changes": [1], "base": base}).json()["proposal"]["id"]
    assert ws.show().boundaries == ["Never guess a total."]

    stale = post(f"/api/proposals/{rest}/approve", json={"base": base})
    assert (stale.status_code, stale.json()["error"]["code"]) == (409, "stale")
    assert post(f"/api/proposals/{rest}/reject", json={"reason": "no"}).json()["proposals"][0]["state"] == "rejected"
    assert post("/api/personalities/main/restore", json={"rev": "v1"}).json()["version"]["version"] == 3
    assert post("/api/personalities/main/revert", json={"rev": "v3"}).json()["result"] == "committed"
    assert ws.show().boundaries == ["Never guess a total."]


def test_no_route_takes_a_path_or_an_endpoint(site):
    for body in ({"evidence": "SOUL.md"}, {"endpoint": site.address.origin}, {"model": "any"}):
        assert site.creator.post("/api/personalities/main/reflect", json=body).status_code == 400
    assert site.creator.get("/api/personalities/main/show", params={"rev": "HEAD:soulgit.toml"}).status_code == 400


def test_a_body_that_is_not_marked_as_json_says_so(site, waiting):
    response = site.creator.post(f"/api/proposals/{waiting}/approve", data={"changes": "0"})
    assert "Content-Type" in response.json()["error"]["hint"]


def test_a_credential_is_refused_and_never_echoed(site, secret):
    for body in ({"section": "values", "add": secret, "reason": "x"}, {"section": secret, "add": 1}, {secret: 1}):
        response = site.agent.post("/api/personalities/main/propose", json=body)
        assert response.is_client_error and secret not in response.text


def test_writes_at_once_all_land_and_leave_the_lock_free(ws, site):
    def add(number):
        body = {"section": "values", "add": f"Rule {number}.", "reason": "x"}
        return site.creator.post("/api/personalities/main/update", json=body).json()["version"]["version"]

    with ThreadPoolExecutor(6) as pool:
        assert sorted(pool.map(add, range(6))) == [2, 3, 4, 5, 6, 7]
    assert ws.update("values", add="From outside.", reason="x").version.version == 8


def test_hermes_profiles(ws, site):
    api, folder = site.creator, ws.path / "personalities"
    created = api.post(
        "/api/profiles", json={"name": "coder", "clone_from": "default", "description": "Codes", "model": "m"}
    )
    nulls = dict.fromkeys(["model_set", "mcp_written", "skills_disabled", "hub_installs"])
    assert created.json() == {"ok": True, "name": "coder", "path": str(folder / "coder"), **nulls}
    main, coder = api.get("/api/profiles").json()["profiles"]
    assert set(coder) == set(HERMES_PROFILE.split())
    assert (main["is_default"], coder["is_default"], coder["description"], coder["model"]) == (
        True,
        False,
        "Codes",
        None,
    )

    assert api.post("/api/profiles/active", json={"name": "coder"}).json() == {"ok": True, "active": "coder"}
    assert api.get("/api/profiles/active").json() == {"active": "coder", "current": "coder"}
    renamed = api.patch("/api/profiles/coder", json={"new_name": "dev"}).json()
    assert renamed == {"ok": True, "name": "dev", "path": str(folder / "dev")}
    for name in ("dev", "Not An Id", "../up"):
        refused = api.post("/api/profiles", json={"name": name})
        assert (refused.status_code, list(refused.json())) == (400, ["detail"])
    assert api.delete("/api/profiles/dev").json() == {"ok": True, "path": str(folder / "dev")}
    assert api.get("/api/profiles/dev/soul").status_code == 404


def test_putting_a_soul_goes_through_the_policy(ws, site):
    path, text = "/api/profiles/main/soul", ws.soul().text
    assert site.agent.get(path).json() == {"content": text, "exists": True}
    changed = text.replace("## Strategy\n", "## Strategy\nGo slowly.\n")
    assert site.agent.put(path, json={"content": changed}).json()["result"] == "proposed"
    assert ws.soul().text == text
    for client in (site.agent, site.creator):
        assert client.put(path, json={"content": text.replace("creator: pat", "creator: eve")}).is_client_error
    assert site.creator.put(path, json={"content": changed}).json()["ok"]
    assert (ws.show().strategy, ws.show().creator, ws.log()[0].source) == ("Go slowly.", "pat", "human")


def test_rpc_personalities(ws, site, secret):
    made = call(site.creator, "create", personalityId="scout", name="Scout", soul="Find suppliers.\n")
    assert (made["personalityId"], made["rootSessionKey"]) == ("scout", "personality:scout:main")
    assert [one["personalityId"] for one in call(site.agent, "list")["personalities"]] == ["main", "scout"]

    assert call(site.agent, "patch", personalityId="scout", soul="Buy.\n")["proposal"]["state"] == "pending"
    assert call(site.agent, "patch", personalityId="scout", name="Boss")["data"]["code"] == "forbidden"
    half = call(site.creator, "patch", personalityId="scout", soul="Sell.\n", metadata={"key": secret})
    assert half["data"]["code"] == "credential"
    assert call(site.agent, "get", personalityId="scout")["soul"] == "Find suppliers.\n"
    patched = call(site.creator, "patch", personalityId="scout", soul="Sell.\n", metadata={"emoji": "🔭"})
    assert (patched["soul"], patched["metadata"]["emoji"], patched["name"]) == ("Sell.\n", "🔭", "Scout")

    assert call(site.agent, "delete", personalityId="scout")["data"]["code"] == "forbidden"
    assert call(site.creator, "delete", personalityId="main")["data"]["code"] == "forbidden"
    assert call(site.creator, "delete", personalityId="scout")["deleted"]
    assert call(site.creator, "get", personalityId="scout")["data"]["code"] == "no_personality"


def test_rpc_protocol(site):
    post, listing = site.agent.post, {"jsonrpc": "2.0", "method": "personalities.list"}
    assert post("/api/rpc", content=b"{").json()["error"]["code"] == -32700
    assert post("/api/rpc", json=[]).json()["error"]["code"] == -32600
    assert call(site.agent, "rename")["code"] == -32601
    assert call(site.agent, "get", agentId="main")["code"] == -32602
    assert post("/api/rpc", json=listing).status_code == 204
    assert [answer["id"] for answer in post("/api/rpc", json=[listing, {**listing, "id": "a"}, 1]).json()] == [
        "a",
        None,
    ]
