import pytest

from soulgit import SoulgitError


def numbers(versions):
    return [version.version for version in versions]


def test_grep_finds_where_a_phrase_came_or_went(ws, cli):
    ws.update("values", add="Never share records.", reason="x")
    ws.update("values", add="Be brief.", reason="share records")
    ws.commit("re-wrap", text=ws.soul().text.replace("share records", "share\n  records"))
    ws.update("boundaries", add="Do not Share Records.", reason="x")
    ws.approve(ws.propose("values", remove="Never share", reason="x").proposal.id)
    assert numbers(ws.log(grep="SHARE  records")) == [6, 5, 2]
    assert numbers(ws.log(1, grep="share records", before=6)) == [5]
    assert numbers(ws.log(grep="share records", section="Values")) == [6, 2]
    assert numbers(ws.log(grep="share records", source="agent")) == [6]
    assert numbers(ws.log(grep="small shops")) == [1]
    assert cli("log", "--grep", "s.*s").out == "No version matches.\n"
    with pytest.raises(SoulgitError, match="empty"):
        ws.log(grep=" ")


def test_grep_ignores_stamps_and_the_line_breaks_of_chinese(ws):
    ws.update("strategy", set="不要泄露\n客户记录。", reason="x")
    assert (numbers(ws.log(grep="泄露客户")), ws.log(grep="version: 2")) == ([2], [])
