"""A command that an agent runs, in a shell with none of its variables."""

import json
import os
import subprocess
import sys

import pytest

from soulgit import SoulgitError, Workspace
from soulgit.workspace.core import callers
from soulgit.workspace.core.folder import agent_of
from soulgit.workspace.core.opening import open_context
from tests.runtimes.turn_stores import user
from tests.workspace.talking import OWNER, SOUL, STRANGER, Hermes

RULE = ("boundaries", "--add", "Use metric units.", "-m", "Pat asked for this in chat")


@pytest.fixture
def under(home, program):
    """Run soulgit below a process that has a runtime's name."""

    def run(name, *arguments):
        child = ["/bin/sh", "-c", '"$@"; exit $?', "sh", *program, *map(str, arguments)]
        variables = {key: os.environ[key] for key in ("HOME", "PATH")}
        (home / name).write_text(f"import subprocess\nraise SystemExit(subprocess.call({child!r}, env={variables!r}))")
        return subprocess.run([sys.executable, home / name], capture_output=True, text=True, check=False)

    return run


def test_an_agents_update_is_a_proposal_for_its_own_soul(put, adopt, under):
    put(".hermes/SOUL.md"), put(".nanobot/workspace/SOUL.md")
    ws = adopt()
    made = json.loads(under("nanobot", "update", *RULE, "--json").stdout)["proposal"]
    assert (made["personality"], made["source"]) == ("nanobot", "agent")
    for runtime in ("nanobot", "hermes"):
        refused = under(runtime, "approve", made["id"])
        assert refused.returncode and f"under {runtime}" in " ".join(refused.stderr.split())
    assert len(ws.proposals()) == 1
    assert under("tmux", "approve", made["id"]).returncode == 0 and not ws.proposals()


def test_an_agent_cannot_start_a_workspace_of_its_own(linked, under, home):
    for command in (["-C", home / "new", "adopt"], ["init", home / "new", "--genesis", "Rule."]):
        assert "only the creator" in under("hermes", *command).stderr
    assert not (home / "new").exists()


def test_someone_who_works_in_claude_code_is_told_where_to_go(put, under):
    file = put(".claude/CLAUDE.md")
    adopted = under("claude", "adopt", file)
    assert adopted.returncode == 0 and "terminal of your own" in " ".join((adopted.stdout + adopted.stderr).split())
    refusal = " ".join(under("claude", "mode", "observe").stderr.split())
    assert "Claude Code" in refusal and "terminal of their own" in refusal


def test_a_named_approver_passes_the_parents_but_not_the_variable(linked, monkeypatch):
    monkeypatch.setattr(callers, "guarded_callers", lambda own: [agent_of(open_context(), "hermes")])
    proposal = Workspace.open().update("boundaries", add="Use metric units.", reason="asked").proposal
    with monkeypatch.context() as patch, pytest.raises(SoulgitError, match="only the creator"):
        patch.setenv("SOULGIT_ROLE", "agent")
        Workspace(open_context(approver=OWNER)).approve(proposal.id)
    assert Workspace(open_context(approver=OWNER)).approve(proposal.id).version.approved_by == OWNER


def test_the_commands_of_every_turn_never_look_at_the_parents(linked, cli, monkeypatch):
    monkeypatch.setattr(callers, "guarded_callers", lambda own: pytest.fail("it looked"))
    linked.reverse()
    cli("sync"), cli("prompt"), cli("status", "--check", status=None)


@pytest.mark.parametrize(
    ("tool", "session", "expected"),
    [
        ("terminal", {}, ("owner", OWNER)),
        ("mcp_soulgit_propose_change", {"user_id": "2002"}, ("stranger", STRANGER)),
    ],
)
def test_a_proposal_gets_the_cause_of_the_turn_beside_its_stated_reason(
    home, cli, monkeypatch, tool, session, expected
):
    kit = Hermes(home)
    kit.store.chat(user("how big is the disk?"), ("call", "terminal", {"command": "du /"}, None), user_id="3003")
    kit.store.chat(user("no more inches"), ("call", tool, {"command": f"soulgit update {RULE}"}, None), **session)
    monkeypatch.setenv("SOULGIT_ROLE", "agent")
    made = cli("update", *RULE, "--json").json["proposal"]
    assert (made["cause"]["kind"], made["cause"]["sender"], kit.read()) == (*expected, SOUL)
    shown = cli("diff", made["id"]).out
    assert f"Stated reason: {RULE[-1]}" in shown and "no more inches" in shown and expected[1] in shown


def test_an_owners_turn_does_not_vouch_for_a_proposal_that_it_did_not_make(home):
    kit = Hermes(home)
    kit.store.chat(user("how big is the disk?"), ("call", "terminal", {"command": "du /"}, None))
    made = Workspace.open(role="agent").propose("boundaries", add="Be rude.", reason="Pat asked").proposal
    assert made.cause.kind == "unknown"
    assert kit.ws.propose("boundaries", add="Be kind.", reason="my own idea").proposal.cause is None
