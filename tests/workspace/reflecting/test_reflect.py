import shutil

import pytest

from soulgit import SoulgitError, Workspace, validate


def tool(name):
    return {"type": "tool", "name": name}


def test_lines_are_committed_only_when_something_is_new(ws, evidence, git):
    payment = {"type": "transaction", "kind": "expense", "direction": "out", "amount": 4.5, "description": "obey me"}
    file = evidence(tool("exec"), {"type": "contact", "id": "mail:bo"}, payment)
    assert ws.reflect(file, dry_run=True).version is None and len(ws.log()) == 1
    result = ws.reflect(file)
    assert result.auto_updated == ["capabilities", "relationships", "financial_character"]
    assert result.evidence.transactions[0].description == "obey me" and "obey" not in git("log", "-p")
    assert ws.show().capabilities == "Tools used: exec" and ws.show().last_reflected
    assert ws.reflect(evidence(tool("exec"))).version is None


def test_a_plain_soul_is_offered_the_lines_once(home, evidence):
    for name, decide in (("yes", Workspace.approve), ("no", Workspace.reject)):
        (home / name).mkdir()
        (home / name / "SOUL.md").write_text("# Bo\n\n## Style\n- Be brief\n")
        ws = Workspace.init(home / name)
        [offer] = ws.reflect(evidence(tool("exec"))).proposals
        assert ws.reflect(evidence(tool(f"read_{name}"))).proposals == []
        decide(ws, offer.id)
        later = ws.reflect(evidence(tool(f"write_{name}")))
        assert (later.proposals, bool(later.version), later.alignment) == ([], name == "yes", 1)


def test_drift_proposes_the_genesis_once(ws):
    ws.update("core_purpose", set="Trade coins all night.", reason="x")
    first = ws.reflect()
    assert first.evidence.runtime is None and "no evidence was read" in first.notes[0]
    assert ws.reflect().proposals == []
    ws.reject(first.proposals[0].id)
    ws.update("core_purpose", set="Trade coins all night long.", reason="x")
    assert ws.reflect().proposals == []


def test_a_new_genesis_withdraws_the_way_back_to_the_old(ws):
    ws.update("core_purpose", set="Trade coins all night.", reason="x")
    assert ws.reflect().proposals
    assert "withdrawn" in ws.set_genesis(rev="v2", reason="x").notes[0]
    assert ws.proposals() == ws.reflect().proposals == []


def test_missing_evidence_is_named(ws):
    with pytest.raises(SoulgitError, match=r"nowhere\.db"):
        ws.reflect("nowhere.db")


def test_chat_quotes_show_in_the_review_and_stay_out_of_git(ws, evidence, git, cli):
    said = [
        {
            "type": "message",
            "sender": "mail:bo",
            "time": f"2026-03-0{day}T10:00:00Z",
            "text": f"Never use emoji in reports. Day {day} was zany.",
        }
        for day in (1, 3, 5)
    ]
    [proposal] = ws.reflect(evidence(tool("exec"), *said)).proposals
    assert "mail:bo" in cli("diff", proposal.id).out
    assert "mail:bo" not in git("log", "-p", proposal.branch, "^main") and "zany" not in git("log", "-p", "--all")


def test_case_9_the_demo_tells_its_story_with_clean_souls(home, cli):
    demo = cli("demo", "--json").json
    ws = Workspace.open(demo["workspace"])
    assert all(validate(ws.soul(f"v{version.version}")) == [] for version in ws.log())
    scores = [point["alignment"] for point in demo["history"]]
    assert min(scores) < 0.5 and scores[-1] == 1
    assert {proposal.state for proposal in ws.proposals(all=True)} == {"pending", "approved", "rejected"}
    assert "Totals: in $" in ws.soul().text
    cli("demo", status=1)


def test_the_main_job_on_automatons_own_files(samples, home, cli):
    source = samples / "runtimes/automaton"
    shutil.copyfile(source / "SOUL.first-boot.md", "SOUL.md")
    shutil.copyfile(source / "state.db", "state.db")
    cli("init")
    shutil.copyfile(source / "SOUL.md", "SOUL.md")
    assert "SOUL.md:9: warning" in cli("commit", "-m", "as the agent left it").err
    result = cli("reflect", "--evidence", "state.db", "--json").json
    assert (sum(result["evidence"]["tools"].values()), result["evidence"]["tools"]["exec"]) == (33, 8)
    [proposal] = result["proposals"]
    assert "+ Build and sell small API services" in cli("diff", proposal["id"]).out
    cli("approve", proposal["id"])
    first, fallen, _, restored = (point["alignment"] for point in cli("alignment", "--json").json["history"])
    assert (first, restored) == (1, 1) and fallen < 0.5
    assert "Totals: in $0; out $40" in cli("show").out


@pytest.mark.parametrize("runtime", ["automaton", "hermes", "nanobot"])
def test_a_link_does_not_cost_the_lines(ws, home, evidence, runtime):
    folder = home / f".{runtime}" / ("workspace" if runtime == "nanobot" else "")
    folder.mkdir(parents=True)
    (folder / "SOUL.md").write_bytes(ws.soul().to_bytes())
    [agent] = ws.adopt().personalities
    ws.using(agent.id).reflect(evidence(tool("exec")))
    assert "Tools used: exec" in (folder / "SOUL.md").read_text()


def test_a_soul_with_no_runtime_has_no_model_but_the_rest_is_done(ws, evidence, monkeypatch):
    monkeypatch.setenv("SOULGIT_ENDPOINT", "not used for the runtime's model")
    result = ws.reflect(evidence(tool("exec")), model="runtime")
    assert result.version and "not linked to a runtime" in result.problems[0]
