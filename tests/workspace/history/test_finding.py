"""Finding out what became of a rule, and who did it."""

import pytest

RECORDS, MONEY = "Never share customer records.", "Ask before spending money."


def test_lost_rules_include_one_that_was_turned_round_and_can_be_searched(unlinked, cli):
    ws = unlinked.ws
    ws.update("boundaries", remove=RECORDS, add="Always share customer records.", reason="flip")
    ws.update("capabilities", remove="read invoices", add="I can read invoices and receipts.", reason="more")
    ws.update("boundaries", remove=MONEY, reason="drop")
    lost = [(rule.text, rule.became, rule.removed.version) for rule in ws.blame(deleted=True)]
    assert lost == [(MONEY, None, 4), (RECORDS, "Always share customer records.", 2)]
    assert "became: Always" in cli("blame", "--deleted", "--grep", "RECORDS share").out
    assert [rule.text for rule in ws.blame(deleted=True, grep="money")] == [MONEY]
    assert (ws.made_in(ws.diff("v1", "v4")), ws.made_in(ws.diff("v4", "v1"))) == ([2, 4, 3], [2, 4, 3])
    ws.revert("v2")
    assert RECORDS not in [rule.text for rule in ws.blame(deleted=True)]


def test_so_do_those_of_another_file(many):
    many.ws.commit("flip", text=many.AGENTS.replace("Never delete", "Always delete"), path="AGENTS.md")
    many.ws.commit("more", text=many.read("AGENTS.md") + "- Start at nine.\n", path="AGENTS.md")
    assert [rule.became for rule in many.ws.blame(deleted=True, path="AGENTS.md")] == ["Always delete invoices."]
    assert many.ws.made_in(many.ws.diff("v1", "v3", path="AGENTS.md")) == [2, 3]


def test_a_genesis_from_a_version_is_measured_from_that_versions_rules(unlinked):
    ws = unlinked.ws
    ws.update("core_purpose", set="Keep the bakery's ledgers.", reason="new job")
    ws.update("boundaries", remove=MONEY, reason="drop")
    ws.set_genesis(rev="v2", reason="start there")
    assert "count from where they did" in ws.set_genesis(rev="v2", reason="again").notes[0]
    drift = ws.drift()
    assert (drift.comparison.old, [change.before for change in drift.comparison.changes]) == ("v2", [MONEY])
    assert [score.new_genesis for score in drift.history] == [False, False, False, True]
    assert drift.history[-1].retention == drift.comparison.after.retention == ws.status().personalities[0].retention < 1


@pytest.mark.parametrize("name", ["Boundaries", "Hard limits"])
def test_restoring_a_section_that_was_renamed_leaves_one_copy(unlinked, name):
    ws = unlinked.ws
    ws.commit("rename", text=unlinked.text.replace("## Boundaries", "## Hard limits"))
    ws.update("Hard limits", set="- Nothing of the old text is left.", reason="rewrite")
    ws.restore("v1", section=name)
    assert ws.soul().text == unlinked.text


def test_the_author_of_a_plain_git_commit_is_named(unlinked, git, cli):
    unlinked.file.write_text(unlinked.text.replace("invoices", "ledgers"))
    git("commit", "-anm", "reword\n\nLedgers are what we have.", "--author", "Lee Wu <lee@example.org>")
    for command in (["log"], ["blame"], ["diff", "v2"]):
        assert "by Lee Wu" in cli(*command).out, command
    assert unlinked.ws.diff("v2").message == "Ledgers are what we have."
