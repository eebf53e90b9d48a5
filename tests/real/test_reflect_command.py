"""`soulgit reflect --model` against llama.cpp on loopback. Whatever the model answers, it only ever proposes."""

import json

import pytest

pytestmark = pytest.mark.real

RECORDS = [
    {"type": "tool", "name": "exec"},
    {"type": "message", "text": "Stop using emoji.", "sender": "mara"},
    {"type": "message", "text": "Never use emoji!", "sender": "mara"},
]


@pytest.fixture
def reflect(ws, cli, home, endpoint, monkeypatch):
    evidence = home / "evidence.jsonl"
    evidence.write_text("".join(json.dumps(record) + "\n" for record in RECORDS))

    def call(key, status):
        monkeypatch.setenv("SOULGIT_API_KEY", key)
        model = "--model", "smol", "--endpoint", endpoint, "--timeout", 600
        return cli("reflect", "--evidence", evidence, *model, "--json", status=status)

    return call


def test_the_model_is_asked_and_nothing_it_says_is_committed(ws, cli, git, reflect, llama_key):
    rules = [rule.text for _, rule in ws.soul().rules()]
    ran = reflect(llama_key, 0)
    proposals = ran.json["proposals"]
    # One proposal comes from the offline reading, so the model shows in a second one or in what was dropped.
    assert len(proposals) > 1 or any(note.startswith("dropped") for note in ran.json["notes"])
    assert len(proposals) <= 5 and ran.json["problems"] == []
    assert [rule.text for _, rule in ws.soul().rules()] == rules
    for review in cli("review", "--json").json["reviews"]:
        [change] = review["changes"]
        assert "emoji" in change["after"].lower() and review["proposal"]["state"] == "pending"
    assert llama_key not in ran.out + ran.err + git("log", "--all", "-p")


def test_a_refused_key_is_reported_and_the_offline_part_is_done(ws, reflect):
    found = reflect("wrong", 1).json
    assert "SOULGIT_API_KEY" in found["problems"][0]
    assert ws.show().capabilities == "Tools used: exec"
    assert [proposal.id for proposal in ws.proposals()] == [found["proposals"][0]["id"]]
