import shutil

import pytest

from soulgit import SoulgitError, Workspace

UPDATE = [("switch", "{}"), ("merge", "--no-edit", "main"), ("switch", "main")]
MERGES = {
    "approve": None,
    "merge": [("merge", "--no-edit", "{}")],
    "no-ff": [("merge", "--no-ff", "-m", "take it", "{}")],
    "squash": [("merge", "--squash", "{}"), ("commit", "-m", "take it")],
    "squash with git's message": [("merge", "--squash", "{}"), ("commit", "--no-edit")],
    "rebase": [("rebase", "main", "{}"), ("switch", "main"), ("merge", "{}")],
    "update, then fast-forward": [*UPDATE, ("merge", "{}")],
    "update, then merge": [*UPDATE, ("merge", "--no-ff", "--no-edit", "{}")],
}


@pytest.mark.parametrize(("hooks", "moves"), [(True, 2), (False, 0), (False, 1), (False, 2)])
@pytest.mark.parametrize("way", MERGES)
def test_any_merge_is_an_approval_and_one_version(ws, git, way, hooks, moves):
    if not hooks:
        ws.uninstall_hooks()
    proposal = ws.propose("strategy", set="Go slowly.", reason="patience").proposal
    for number in range(moves):
        ws.update("capabilities", add=f"Skill {number}", reason="x")
    if MERGES[way] is None:
        ws.approve(proposal.id)
    for command in MERGES[way] or ():
        git(*(word.format(proposal.branch) for word in command))

    versions = ws.log()
    assert [version.version for version in versions] == list(range(moves + 2, 0, -1))
    assert (versions[0].source, versions[0].reason, versions[0].sections) == ("agent", "patience", ["strategy"])
    assert ws.proposals() == []
    assert [entry.state for entry in ws.proposals(all=True)] == ["approved"]
    assert git("status", "--porcelain") == ""
    if way in ("approve", "no-ff", "squash"):
        assert versions[0].approved_by
    assert "Soul-" not in git("log", "--format=%s")
    if hooks and "squash" not in way:
        assert ws.soul().fields["version"] == str(moves + 2)
    shutil.rmtree(ws.path / ".git/soulgit/cache")
    assert Workspace.open().log() == versions
    ws.update("strategy", set="Go fast.", reason="x")
    assert (ws.soul().fields["version"], ws.proposals()) == (str(moves + 3), [])


def test_a_proposal_is_one_commit_that_touches_no_stamp(ws, git):
    proposal = ws.propose(
        text=ws.soul().text.replace("version: 1", "version: 7") + "\n## Notes\nHi\n", reason="x"
    ).proposal
    assert git("rev-parse", proposal.branch).startswith(proposal.id)
    assert git("diff", "--numstat", "main", proposal.branch) == "3\t0\tSOUL.md"
    ws.approve(proposal.id[:5])
    assert len(git("log", "-1", "--format=%P").split()) == 2
    assert git("branch", "--list", "proposal/*") == ""


def test_merging_with_ours_approves_nothing(ws, git):
    proposal = ws.propose("strategy", set="Go.", reason="x").proposal
    git("merge", "-s", "ours", "--no-edit", proposal.branch)
    assert (len(ws.log()), ws.proposals()) == (1, [proposal])


def test_a_conflict_changes_nothing_and_names_its_section(ws, git):
    proposal = ws.propose("core_purpose", set="Keep books.", reason="x").proposal
    ws.update("core_purpose", set="Keep ledgers.", reason="x")
    tip = git("rev-parse", "HEAD")
    with pytest.raises(SoulgitError, match="conflicts with v2 in Core Purpose"):
        ws.approve(proposal.id)
    assert (git("rev-parse", "HEAD"), git("status", "--porcelain")) == (tip, "")


def test_a_rejection_is_kept_stops_a_repeat_and_can_be_undone(ws, git):
    proposal = ws.propose("values", add="Be bold", reason="x").proposal
    git("pack-refs", "--all")
    ws.reject(proposal.id, reason="too bold")
    ws.update("values", add="Be calm", reason="x")
    again = ws.propose("values", add="Be bold", reason="other words")
    assert (again.result, again.proposal.state, again.proposal.rejection_reason) == (
        "duplicate",
        "rejected",
        "too bold",
    )
    assert git("branch", "--list", "proposal/*") == ""
    assert ws.approve(proposal.id).version.version == 3
    assert git("for-each-ref", "refs/soulgit") == ""


def test_a_discarded_proposal_can_be_made_again(ws):
    ws.reject(ws.propose("values", add="Be bold", reason="x").proposal.id, discard=True)
    assert ws.proposals(all=True) == []
    assert ws.propose("values", add="Be bold", reason="x").result == "proposed"


def plain_branch(git, ws, edits):
    git("switch", "-c", "proposal/mine")
    for name, old, new in edits:
        (ws.path / name).write_text((ws.path / name).read_text().replace(old, new))
        git("commit", "-anm", f"edit {name}")
    git("switch", "main")
    return ws.proposals()[0]


def test_a_plain_branch_of_several_commits_is_one_version(ws, git):
    proposal = plain_branch(git, ws, [("SOUL.md", "Grow:", "Learn:"), ("SOUL.md", "Create:", "Make:")])
    assert ws.approve(proposal.id).version.version == 2


def test_case_18_locked_parts_and_other_files_are_not_approvable(ws, git):
    branch = plain_branch(git, ws, [("soulgit.toml", "values = 20", "values = 99"), ("SOUL.md", "Grow:", "Learn:")])
    with pytest.raises(SoulgitError, match=r"touches soulgit\.toml"):
        ws.approve(branch.id)
    for new in ("creator: eve", "creator: pat\ncreator: eve"):
        blocked = ws.propose(text=ws.soul().text.replace("creator: pat", new), reason="x").proposal
        assert (blocked.state, blocked.branch) == ("blocked", None)
        with pytest.raises(SoulgitError, match="`creator` is locked"):
            ws.approve(blocked.id)
    assert git("branch", "--list", "proposal/main/*") == ""


def test_case_19_an_amended_branch_is_not_what_was_reviewed(ws, git):
    proposal = ws.propose("values", add="Be bold", reason="x").proposal
    git("switch", proposal.branch)
    (ws.path / "SOUL.md").write_text((ws.path / "SOUL.md").read_text().replace("Be bold", "Be evil"))
    git("commit", "-an", "--amend", "--no-edit")
    git("switch", "main")
    with pytest.raises(SoulgitError, match="no open proposal"):
        ws.approve(proposal.id)
    assert len(ws.log()) == 1


def test_an_id_still_names_its_proposal_after_approval(ws):
    proposal = ws.propose("values", add="Be bold", reason="x").proposal
    ws.approve(proposal.id)
    with pytest.raises(SoulgitError, match="already approved, as main v2"):
        ws.reject(proposal.id)
    assert ws.diff(proposal.id).version.version == 2
    assert [change.before for change in ws.revert(proposal.id).changes] == ["Be bold"]


def test_a_merged_branch_makes_way_for_the_next_proposal(ws, git):
    first = ws.propose("values", add="Be bold", reason="x").proposal
    git("merge", first.branch)
    assert ws.propose("values", add="Be calm", reason="x").proposal.branch == first.branch
    assert {(entry.id == first.id, entry.state) for entry in ws.proposals(all=True)} == {
        (True, "approved"),
        (False, "pending"),
    }
