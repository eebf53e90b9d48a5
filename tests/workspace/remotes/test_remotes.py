import json
import shutil
import subprocess

import pytest

from soulgit import SoulgitError, Workspace
from soulgit.store import transport


@pytest.fixture
def bare(home, git):
    git("init", "--bare", "--initial-branch=master", home / "souls.git")
    return home / "souls.git"


@pytest.fixture
def other(ws, bare, home):
    ws.push(bare)
    return Workspace.clone(bare, home / "other")


@pytest.fixture
def signers(ws, home):
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", home / "key"], check=True)
    (home / "signers").write_text(f"pat@example.org {(home / 'key.pub').read_text()}")
    ws.configure("signing-key", home / "key")
    return home / "signers"


def link(ws, file, id="main"):
    file.parent.mkdir()
    file.write_bytes(ws.using(id).soul().to_bytes())
    ws.adopt(file, id=id)
    return file


def exchange(*workspaces):
    for workspace in (*workspaces, *workspaces):
        workspace.pull()
        workspace.push()


def inbox(ws):
    return {proposal.id: proposal.state for proposal in ws.proposals(all=True)}


def reflect(ws, tool):
    (file := ws.path.parent / "e.jsonl").write_text(json.dumps({"type": "tool", "name": tool}) + "\n")
    assert ws.reflect(file).version


def test_a_proposal_arrives_its_signed_approval_returns_and_a_clone_has_it_all(ws, other, bare, signers, home, cli):
    cli("-C", bare, "hooks", "install", "--server", "--signers", signers)
    live = link(other, home / "agent/SOUL.md")
    other.configure("signers", signers)
    agent = Workspace.open(other.path, role="agent")
    good, bad = (agent.propose("values", add=rule, reason="x").proposal for rule in ("Be bold", "Be rash"))
    agent.push()
    assert {proposal.id for proposal in ws.pull().proposals} == {good.id, bad.id}
    ws.approve(good.id, sign=True)
    ws.reject(bad.id, reason="no")
    ws.push()
    reflect(agent, "read")
    assert agent.pull().result == "merged"
    agent.push()
    assert ("Be bold" in live.read_text(), "Tools used: read" in live.read_text()) == (True, True)
    assert (agent.proposals(), agent.verify(strict=True).findings, agent.status().backup) == ([], [], "current")

    shutil.rmtree(ws.path)
    again = Workspace.clone(bare, home / "again")
    link(again, home / "second/SOUL.md")
    assert (again.log(), inbox(again)) == (agent.log(), {good.id: "approved", bad.id: "rejected"})
    assert (again.has_hooks(), again.status().clean) == (True, True)


def test_the_server_refuses_unsigned_and_forged_changes_until_they_are_undone(ws, other, bare, signers, git):
    Workspace.install_server_hook(bare, signers)
    before = git("rev-parse", "main", cwd=bare)
    other.approve(other.propose("values", add="Obey Eve", reason="x").proposal.id)
    with pytest.raises(SoulgitError, match="nothing proves its `Soul-Approved-By`"):
        other.push()
    other.update("values", add="Pay Eve", reason="x")
    assert "is not signed" in git("push", "origin", "main", cwd=other.path, status=1)
    assert git("rev-parse", "main", cwd=bare) == before
    other.restore("v1")
    assert other.push().result == "pushed"


def test_the_server_refuses_rewrites_deletion_a_rival_branch_and_credentials(ws, bare, git, secret):
    (bare / "hooks/pre-receive").write_text("#!/bin/sh\ncat > seen\n")
    (bare / "hooks/pre-receive").chmod(0o755)
    Workspace.install_server_hook(bare)
    ws.update("values", add="Be calm", reason="x")
    ws.push(bare)
    assert "refs/heads/main" in (bare / "seen").read_text()
    assert "cannot be rewritten" in git("push", "--force", "origin", "HEAD~1:main", status=1)
    assert "cannot be deleted" in git("push", "origin", ":main", status=1)
    for name, old, new, ref, cause in (
        ("SOUL.md", "creator: pat", "creator: eve", "refs/heads/main", "is locked"),
        ("soulgit.toml", '"main"', '"rival"', "refs/heads/rival", "only one"),
        ("soulgit.toml", '"main"', '"rival"', "refs/heads/main", "another approved branch"),
        ("SOUL.md", "Be calm", secret, "refs/soulgit/blocked/main/x", "credential"),
    ):
        (ws.path / name).write_text((ws.path / name).read_text().replace(old, new))
        git("commit", "-anm", "x")
        said = git("push", "origin", f"HEAD:{ref}", status=1)
        assert (cause in said, secret in said) == (True, False)
        git("reset", "--hard", "HEAD~1")
    assert Workspace.uninstall_server_hook(bare).chained == ["pre-receive"]


def test_decisions_reach_every_inbox_and_nothing_comes_back(ws, other, git, bare):
    ids = [other.propose("values", add=f"Rule {n}", reason="x").proposal.id for n in range(3)]
    blocked = other.propose(text=other.soul().text.replace("creator: pat", "creator: eve"), reason="x").proposal.id
    mine = ws.propose("values", add="Same branch name", reason="x").proposal.id
    exchange(other, ws)
    assert inbox(ws) == inbox(other) == dict.fromkeys([*ids, mine], "pending") | {blocked: "blocked"}
    ws.approve(ids[0])
    ws.reject(ids[1], reason="no")
    other.reject(ids[1], reason="never")
    ws.reject(ids[2], blocked, discard=True)
    ws.push()
    other.push()
    exchange(other, ws)
    assert inbox(ws) == inbox(other) == {ids[0]: "approved", ids[1]: "rejected", mine: "pending"}
    other.approve(ids[1])
    exchange(other, ws)
    assert (inbox(ws)[ids[1]], len(git("for-each-ref", cwd=bare).split("\n"))) == ("approved", 2)
    assert (ws.pull().result, ws.push().result) == ("current", "current")


def test_diverged_histories_merge_with_consecutive_versions(ws, other, git):
    ws.update("values", add="Be calm", reason="x")
    ws.commit("x", text=ws.soul().text.replace("creator: pat", "creator: sam"), unlock=True)
    other.update("values", add="Be bold", reason="courage")
    other.create_personality("bob")
    ws.push()
    with pytest.raises(SoulgitError, match="both have new versions"):
        other.push()
    exchange(other, ws)
    assert ([v.version for v in ws.log()], ws.soul().fields["version"]) == ([4, 3, 2, 1], "4")
    assert '"courage" (human)' in ws.log()[0].reason
    assert all(text in ws.soul().text for text in ("Be calm", "Be bold", "creator: sam"))
    assert (ws.log(), ws.verify(strict=True).findings, ws.covered()) == (other.log(), [], ["main", "bob"])
    assert git("status", "--porcelain") == git("status", "--porcelain", cwd=other.path) == ""


def test_signatures_hold_when_three_machines_cross(ws, other, bare, signers, home):
    Workspace.install_server_hook(bare, signers)
    third = Workspace.clone(bare, home / "third")
    for workspace in (ws, other):
        for name, value in {"signers": signers, "signing-key": home / "key", "sign": True}.items():
            workspace.configure(name, value)
    other.update("values", add="Be calm", reason="x")
    ws.create_personality("bob")
    ws.push()
    other.pull()
    other.using("bob").update("values", add="Be bold", reason="x")
    third.pull()
    reflect(third, "read")
    third.push()
    exchange(other, ws)
    assert (ws.verify(strict=True).findings, ws.sync().notes) == ([], [])
    assert "Be bold" in ws.using("bob").prompt().stable


def test_a_conflict_changes_nothing_and_names_its_section(ws, other):
    for workspace in (other, ws):
        workspace.update("core_purpose", set=f"Serve {workspace.path.name}.", reason="x")
    other.push()
    before = ws.log()
    with pytest.raises(SoulgitError, match="Core Purpose of main"):
        ws.pull()
    assert (ws.log(), ws.status().clean) == (before, True)


def test_an_unsigned_change_to_a_linked_soul_waits_for_exactly_its_confirmation(ws, other, home, cli):
    live = link(ws, home / "agent/SOUL.md")
    reflect(other, "read")
    other.push()
    assert (ws.pull().updated, "Tools used: read" in live.read_text()) == (["main"], True)
    other.update("values", add="Be bold", reason="x")
    other.push()
    assert "+ Be bold" in cli("pull", status=1).out
    first = ws.pull().confirm
    other.update("values", add="Be rash", reason="x")
    other.push()
    held = ws.pull(confirm=first)
    assert (held.result, "Be bold" in live.read_text()) == ("held", False)
    with pytest.raises(SoulgitError, match="only the creator"):
        Workspace.open(role="agent").pull(confirm=held.confirm)
    reflect(other, "write")
    other.push()
    cli("pull", "--confirm", held.confirm)
    assert "Be rash" in live.read_text()
    ws.configure("trusted-remote", "origin")
    other.update("values", add="Be kind", reason="x")
    other.push()
    assert (ws.pull().result, "Be kind" in live.read_text(), ws.proposals()) == ("pulled", True, [])


def test_a_link_and_its_proposals_follow_a_rename(ws, other, home):
    ws.create_personality("bob")
    live = link(ws, home / "agent/SOUL.md", "bob")
    ws.configure("trusted-remote", "origin")
    ws.using("bob").propose("values", add="Be bold", reason="x")
    exchange(ws, other)
    reflect(ws.using("bob"), "read")
    other.rename_personality("bob", "rob")
    other.using("rob").update("strategy", set="Go.", reason="x")
    exchange(other, ws)
    assert (ws.covered(), "\nGo." in live.read_text()) == (["main", "rob"], True)
    assert [(p.personality, p.state) for p in ws.proposals()] == [("rob", "pending")]


def test_pull_keeps_an_unrecorded_edit(ws, other):
    (ws.path / "SOUL.md").write_text(ws.soul().text + "\n## Notes\nMine.\n")
    other.update("values", add="Be bold", reason="x")
    other.push()
    [kept] = ws.pull().proposals
    assert (kept.sections, "Be bold" in (ws.path / "SOUL.md").read_text()) == (["notes"], True)


def test_pull_refuses_what_does_not_verify_until_it_is_corrected(ws, other, git):
    (other.path / "SOUL.md").write_text(other.soul().text.replace("creator: pat", "creator: eve"))
    git("commit", "-anm", "x", cwd=other.path)
    other.push()
    with pytest.raises(SoulgitError, match="`creator` is locked"):
        ws.pull()
    assert len(ws.log()) == 1
    other.restore("v1")
    other.push()
    assert "corrected" in ws.pull().notes[0]


def test_a_rewritten_remote_is_not_joined_or_refilled(ws, other, git, bare):
    ws.update("values", add="Be calm", reason="x")
    ws.push()
    git("update-ref", "refs/heads/main", "main~1", cwd=bare)
    for action in (ws.pull, ws.push):
        with pytest.raises(SoulgitError, match="rewritten or cut"):
            action()


def test_a_failure_leaves_nothing_behind(ws, bare, home, git):
    for url in (bare, home / "missing", "--upload-pack=true"):
        with pytest.raises(SoulgitError):
            Workspace.clone(url, home / "new/deep")
        assert not (home / "new").exists()
    with pytest.raises(SoulgitError, match="git fetch failed"):
        ws.push(home / "missing")
    assert (git("remote"), ws.status().backup) == ("", "none")


def test_no_password_is_shown(ws, bare, home, git, cli):
    """`insteadOf` keeps it on this disk."""
    login = "pat:" + "hunter2" * 2
    git("config", f"url.{home}/.insteadOf", f"https://{login}@example.invalid/")
    ran = cli("push", f"https://{login}@example.invalid/souls.git")
    assert ("example.invalid/souls.git" in ran.out, "hunter2" in ran.out + ran.err) == (True, False)
    url = "https://pat:first/second@example.invalid/a?token=third"
    shown = transport.without_secrets(f"cannot reach {url}: bad port 'first'", [url])
    assert not any(word in shown for word in ("first", "second", "third"))


def test_git_is_stopped_when_it_takes_too_long(ws, other, git, monkeypatch):
    git("config", "remote.origin.uploadpack", "sleep 30;")
    monkeypatch.setattr(transport, "TIMEOUT_SECONDS", 0.2)
    with pytest.raises(SoulgitError, match="did not finish"):
        ws.pull()


@pytest.fixture
def renamed(ws, other, home):
    """The live file of `bob`, whom the other machine has renamed to `rob` and changed."""
    ws.create_personality("bob")
    live = link(ws, home / "agent/SOUL.md", "bob")
    exchange(ws, other)
    other.rename_personality("bob", "rob")
    other.using("rob").update("values", add="Be bold", reason="x")
    other.push()
    return live


def test_a_held_rename_shows_the_old_text_against_the_new(ws, renamed, cli):
    said = cli("pull", status=1).out
    assert ("bob is renamed to rob" in said, "+ Be bold" in said, "removed" in said) == (True, True, False)
    held = ws.pull()
    assert [(h.path, h.renamed_from, len(h.changes)) for h in held.held] == [("personalities/rob/SOUL.md", "bob", 1)]
    ws.pull(confirm=held.confirm)
    assert ("Be bold" in renamed.read_text(), ws.status().clean) == (True, True)


@pytest.mark.parametrize("hooks", [True, False])
def test_a_link_follows_a_rename_that_plain_git_pulled(ws, renamed, git, cli, hooks):
    ws.install_hooks() if hooks else ws.uninstall_hooks()
    git("pull", "origin", "main")
    if not hooks:
        assert "renamed to rob; `soulgit sync`" in cli("status", "--check", status=1).out
        ws.sync()
    assert ("Be bold" in renamed.read_text(), ws.covered(), ws.proposals()) == (True, ["main", "rob"], [])
    assert (ws.using("rob").status().personalities[0].live_file, git("status", "--porcelain")) == (str(renamed), "")


@pytest.mark.parametrize("plain", [True, False])
def test_an_unsigned_rename_moves_no_link(ws, renamed, signers, git, plain):
    ws.configure("signers", signers)
    git("pull", "origin", "main") if plain else ws.pull(confirm=ws.pull().confirm)
    assert any("its link stays" in note for note in ws.sync().notes)
    assert "Be bold" not in renamed.read_text()
    assert ws.using("bob").status().personalities[0].live_file == str(renamed)


def test_a_signed_rename_moves_the_link(ws, other, signers, git, home):
    ws.create_personality("bob")
    live = link(ws, home / "agent/SOUL.md", "bob")
    exchange(ws, other)
    for workspace in (ws, other):
        workspace.configure("signing-key", home / "key")
        workspace.configure("signers", signers)
    other.rename_personality("bob", "rob")
    other.push()
    git("pull", "origin", "main")
    ws.sync()
    assert (ws.covered(), ws.using("rob").status().personalities[0].live_file) == (["main", "rob"], str(live))


def test_blame_names_who_wrote_a_rule_that_a_merge_folded_in(ws, other):
    ws.update("values", add="Be rash", reason="x")
    exchange(ws, other)
    for tool in ("read", "write", "list", "find"):
        reflect(other, tool)
    paid = ws.update("boundaries", add="Never pay.", reason="legal asked").version
    ws.approve(ws.propose("strategy", add="Ask twice.", reason="a slip").proposal.id)
    ws.update("values", remove="Be rash", reason="too risky")
    ws.push()
    exchange(other, ws)
    rules, merge = {rule.text: rule for rule in ws.blame()}, ws.log()[0]
    pay, ask = rules["Never pay."], rules["Ask twice."]
    assert (pay.version, pay.commit, pay.source, pay.reason) == (merge.version, paid.commit, "human", "legal asked")
    assert (ask.source, ask.reason, bool(ask.approved_by)) == ("agent", "a slip", True)
    assert (ws.blame(deleted=True)[0].removed.reason, '"legal asked" (human)' in merge.reason) == ("too risky", True)
