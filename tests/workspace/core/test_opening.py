"""Case 28: only committed policy counts, and a command keeps the file that it began with."""

import pytest

from soulgit import Workspace


@pytest.mark.parametrize("how", ["uncommitted", "staged", "checked out"])
def test_a_proposal_cannot_call_itself_the_approved_branch(linked, git, how):
    root = linked.ws.path
    branch = linked.ws.propose("boundaries", remove="Never share", reason="tidy").proposal.branch
    if how == "checked out":
        git("switch", branch, cwd=root)
    config = root / "soulgit.toml"
    config.write_text(config.read_text().replace('"main"', f'"{branch}"'))
    if how != "uncommitted":
        git("add", "soulgit.toml", cwd=root)
    if how == "checked out":
        git("commit", "-m", "call it approved", cwd=root)
    ws = Workspace.open()
    ws.sync()
    assert ws.status().branch == "main" and linked.file.read_text() == linked.text == ws.soul().text


def test_the_approved_branch_can_be_renamed_by_a_commit(linked, git):
    root = linked.ws.path
    git("branch", "-m", "trunk", cwd=root)
    config = root / "soulgit.toml"
    config.write_text(config.read_text().replace('"main"', '"trunk"'))
    git("commit", "-am", "rename the branch", cwd=root)
    ws = Workspace.open()
    ws.update("boundaries", add="Be kind.", reason="x")
    assert ws.status().branch == "trunk" and "Be kind." in linked.file.read_text()


def test_use_elsewhere_does_not_redirect_an_open_workspace(linked, put):
    other = put("scout/SOUL.md", "# Scout\n\nNever book without asking.\n")
    linked.ws.adopt(other)
    linked.ws.use("hermes")
    ws = Workspace.open()
    text = ws.soul().text + "\nKeep receipts.\n"
    Workspace.open().use("scout")
    assert ws.commit("receipts", text=text).version.personality == "hermes" and "receipts" not in other.read_text()
    assert ws.use("scout").active and ws.personality == "scout"
