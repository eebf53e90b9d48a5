import pytest

from soulgit import SoulgitError, Workspace
from soulgit.machine.quotes import Quote, save_quotes
from soulgit.store.writer import Writer


@pytest.fixture
def proposal(ws):
    """Two changes in Values, and one in Boundaries."""
    ws.update("boundaries", add="Never share records.", reason="x")
    text = ws.soul().text.replace("Grow:", "Learn:").replace("Create:", "Make:").replace("Never", "Always")
    return ws.propose(text=text, reason="tidy up").proposal


@pytest.fixture
def refusal(git):
    """The code of a refusal, which must have changed nothing."""

    def call(method, *arguments, **options):
        before = git("for-each-ref"), git("status", "--porcelain")
        with pytest.raises(SoulgitError) as caught:
            method(*arguments, **options)
        assert (git("for-each-ref"), git("status", "--porcelain")) == before
        return caught.value.code

    return call


def test_a_part_is_one_parent_and_the_rest_keeps_its_story(ws, git, proposal):
    before, whole = ws.soul().unstamped, ws.draft(proposal.id).unstamped
    quotes = [Quote("mara", None, "say learn")]
    save_quotes(ws._context.machine, proposal.id, quotes)
    result = ws.approve(proposal.id, changes=[1])
    assert ws.soul().unstamped == before.replace("Create:", "Make:")
    assert len(git("log", "-1", "--format=%P").split()) == 1
    assert {"Soul-Approval: partial", f"Soul-Proposal: {proposal.id}"} <= {*git("log", "-1", "--format=%B").split("\n")}
    rest = result.proposal
    assert (ws.proposals(), rest.source, rest.reason, ws.diff(rest.id).quotes) == ([rest], "agent", "tidy up", quotes)
    ws.approve(rest.id)
    assert (ws.soul().unstamped, ws.proposals()) == (whole, [])


def test_choosing_everything_or_editing_nothing_is_a_whole_approval(ws, git, proposal):
    assert ws.approve(proposal.id, sections=["VALUES"], changes=[2]).proposal.state == "approved"
    assert len(git("log", "-1", "--format=%P").split()) == 2
    other = ws.propose("strategy", set="Go slowly.", reason="x").proposal
    ws.approve(other.id, text=ws.draft(other.id).text)
    assert "Soul-Approval" not in git("log", "--format=%B")


@pytest.mark.parametrize(
    ("options", "code"),
    [
        ({"changes": []}, "usage"),
        ({"changes": [3]}, "usage"),
        ({"changes": [-1]}, "usage"),
        ({"sections": ["strategy"]}, "no_section"),
        ({"sections": ["values"], "text": "x"}, "usage"),
        ({"text": ""}, "locked_part"),
        ({"base": "v1"}, "stale"),
    ],
)
def test_a_bad_choice_changes_nothing(ws, proposal, refusal, options, code):
    assert refusal(ws.approve, proposal.id, **options) == code


def test_the_clean_part_of_a_conflict_can_be_taken_and_the_rest_still_conflicts(ws, proposal, refusal):
    ws.update("boundaries", set="- Never share or sell records.", reason="x")
    assert refusal(ws.approve, proposal.id, sections=["boundaries"]) == "conflict"
    assert refusal(ws.approve, proposal.id, changes=[0, 1, 2]) == "conflict"
    rest = ws.approve(proposal.id, sections=["values"]).proposal
    assert (rest.sections, rest.conflicts, ws.proposals()) == (["boundaries"], ["boundaries"], [rest])
    assert "Learn:" in ws.soul().text and "or sell" in ws.soul().text


def test_an_edit_settles_a_conflict(ws, git, proposal):
    ws.update("boundaries", set="- Never share or sell records.", reason="x")
    result = ws.approve(proposal.id, text=ws.draft(proposal.id).text.replace("Always share", "Never leak"))
    assert (result.version.source, result.proposal.state, ws.proposals()) == ("agent", "approved", [])
    assert ws.show().boundaries == ["Never leak records."]
    assert "Soul-Approval: edited" in git("log", "-1", "--format=%B")
    assert len(git("log", "-1", "--format=%P").split()) == 1


def test_a_blocked_proposal_gives_its_clean_part_or_is_mended(ws, refusal):
    text = ws.soul().text.replace("creator: pat", "creator: eve").replace("Grow:", "Learn:")
    blocked = ws.propose(text=text, reason="x").proposal
    assert refusal(ws.approve, blocked.id, sections=["_frontmatter"]) == "locked_part"
    rest = ws.approve(blocked.id, sections=["values"]).proposal
    assert (rest.state, ws.show().creator) == ("blocked", "pat")
    assert ws.approve(rest.id, text=ws.soul().text).result == "unchanged"
    assert ws.approve(rest.id, text=ws.soul().text.replace("name: Ada", "name: Eve")).result == "committed"
    assert ws.proposals() == []


def test_only_new_rules_make_a_review_stale(ws, proposal, refusal):
    base = ws.diff(proposal.id).base
    ws.update("strategy", set="Go slowly.", reason="x")
    assert refusal(ws.approve, proposal.id, changes=[0], base=base) == "stale"
    base, draft = ws.diff(proposal.id).base, ws.draft(proposal.id)
    ws.update("capabilities", set="Tools used: exec", reason="x")
    ws.approve(proposal.id, text=draft.text.replace("Always", "Never"), base=base)
    assert (ws.show().capabilities, ws.show().boundaries) == ("Tools used: exec", ["Never share records."])


@pytest.mark.parametrize("way", ["whole", "partial", "edited"])
def test_an_edit_left_live_in_observe_mode_is_neither_lost_nor_captured_again(ws, cli, git, way):
    cli("mode", "observe")
    file = ws.path / "SOUL.md"
    file.write_text(file.read_text().replace("Grow:", "Learn:").replace("Create:", "Make:"))
    [captured] = ws.sync().proposals
    options = {
        "whole": {},
        "partial": {"changes": [0]},
        "edited": {"text": file.read_text().replace("Make:", "Build:")},
    }
    result = ws.approve(captured.id, **options[way])
    assert (ws.sync().proposals, file.read_text(), git("status", "--porcelain")) == ([], ws.soul().text, "")
    assert ws.proposals() == ([result.proposal] if way == "partial" else [])
    assert way != "partial" or "Make:" in ws.draft(result.proposal.id).text


def test_a_credential_on_a_plain_branch_enters_neither_the_soul_nor_the_rest(ws, git, secret, refusal):
    git("switch", "-c", "proposal/mine")
    (ws.path / "SOUL.md").write_text(ws.soul().text.replace("Grow:", "Learn:").replace("Create:", f"Use {secret}:"))
    git("commit", "-anm", "mine")
    git("switch", "main")
    name = ws.proposals()[0].id
    assert refusal(ws.approve, name, changes=[1]) == "credential"
    assert secret not in ws.draft(name).text
    ws.approve(name, changes=[0])
    assert secret not in git("log", "--all", "-p")


def test_the_text_outlives_a_failure_to_propose_the_rest(ws, proposal, monkeypatch):
    def full(*_):
        raise SoulgitError("write_failed", "the disk is full", "free some")

    monkeypatch.setattr(Writer, "set_ref", full)
    result = ws.approve(proposal.id, changes=[0])
    assert "the disk is full" in result.notes[-1]
    assert "Always share" in ws.soul(proposal.id).text


def test_the_agent_approves_nothing(ws, proposal, refusal):
    assert refusal(Workspace.open(role="agent").approve, proposal.id, changes=[0]) == "forbidden"
