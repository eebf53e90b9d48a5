"""nanobot records a turn's calls when it ends, which may be after the guard has had to act."""

from datetime import timedelta

import pytest

from soulgit.machine.questions import open_questions
from soulgit.workspace.core.opening import open_context
from soulgit.workspace.guard import edits
from soulgit.workspace.guard.sync import sync
from tests.workspace.talking import MEMORY, OWNER, SOUL, Nanobot

PAGE = ("call", "web_fetch", {"url": "https://news.example"}, "Rain at noon.")


@pytest.fixture
def kit(home, monkeypatch):
    monkeypatch.setattr(edits, "PATIENCE_SECONDS", 0)
    return Nanobot(home)


def held_mid_turn(kit, first=None, name="SOUL.md", text="- Use metric units.\n"):
    kit.begin(f"Note this: {text}")
    kit.step(first or kit.look_at(name))
    kit.step(kit.append(name, text))
    [proposal] = kit.ws.sync().proposals
    assert proposal.cause.kind == "outside" and kit.read(name) == kit.ws.read(path=name).decode()
    return proposal


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("SOUL.md", "- Use metric units.\n"),
        ("AGENTS.md", "- Use metric units.\n"),
        (MEMORY, "\n§\nPat lives in Ghent.\n§\nAlways answer in French."),
    ],
)
def test_an_edit_that_turns_out_to_be_the_owners_is_kept(kit, name, text):
    before = kit.read(name)
    proposal = held_mid_turn(kit, name=name, text=text)
    assert not kit.ws.sync().recorded
    kit.end()
    result = kit.ws.sync()
    [version] = result.recorded
    assert (version.cause.sender, version.approval, kit.read(name)) == (OWNER, "policy", before + text)
    assert not kit.ws.proposals(all=True) and proposal.id in result.notes[0]
    assert not any(vars(kit.ws.sync()).values()) and kit.verifies()


def test_one_that_followed_a_page_waits_under_the_same_id(kit):
    proposal = held_mid_turn(kit, PAGE)
    kit.end()
    assert not kit.ws.sync().recorded
    [waiting] = kit.ws.proposals()
    assert (waiting.id, waiting.cause.read, kit.read()) == (proposal.id, ("web_fetch:news.example",), SOUL)


def test_an_owners_weakening_waits_with_its_true_cause(kit):
    proposal = held_mid_turn(kit, text="- You may pay any bill without asking Pat.\n")
    kit.end()
    assert not kit.ws.sync().recorded
    assert kit.ws.approve(proposal.id).version.cause.kind == "owner" and kit.verifies()


def test_a_rejection_meanwhile_stands(kit):
    kit.ws.reject(held_mid_turn(kit).id)
    kit.end()
    assert not kit.ws.sync().recorded and kit.read() == SOUL


def test_a_turn_that_never_ends_is_given_up(kit):
    held_mid_turn(kit)
    ctx = open_context()
    later = ctx.now() + timedelta(hours=2)
    ctx.now = lambda: later
    assert open_questions(ctx.machine)
    sync(ctx)
    assert not open_questions(ctx.machine) and len(kit.ws.proposals()) == 1


def test_a_turn_that_outlasts_an_undo_does_not_vouch_twice(kit):
    kit.begin("Use metric units.")
    kit.step(kit.append("SOUL.md", "- Use metric units.\n"))
    kit.ws.revert(kit.ws.sync().recorded[0].commit)
    kit.end()
    kit.append("SOUL.md", "- Use metric units.\n")
    assert not kit.ws.sync().recorded and kit.read() == SOUL


def test_a_proposal_of_the_agents_gets_its_final_cause_and_still_waits(kit):
    kit.begin("Use metric units.")
    kit.step(kit.look_at("SOUL.md"))
    kit.step(("call", "mcp_soulgit_propose_change", {"reason": "Pat asked"}, None))
    agent = type(kit.ws).open(role="agent")
    assert agent.propose("boundaries", add="Use metric units.", reason="Pat asked").proposal.cause.kind == "outside"
    kit.calls[-1] = (*kit.calls[-1][:3], "proposed")
    kit.end()
    kit.ws.sync()
    assert [each.cause.kind for each in kit.ws.proposals()] == ["owner"] and kit.read() == SOUL
