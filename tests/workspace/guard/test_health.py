"""`status` says "guarded" only while an edit made now would be dealt with, and losing that is told once."""

import resource
import shutil
import subprocess
import time
from collections import namedtuple
from datetime import UTC, datetime, timedelta

import pytest

from soulgit import SoulgitError, Workspace
from soulgit.machine import outbox


def synced(ws, *seconds_ago):
    times = (int((time.time() - ago) * 1000) for ago in seconds_ago)
    (ws.path / ".git/soulgit/checked").write_text(" ".join(map(str, times)))
    return ws.status()


def test_one_sync_or_a_few_by_hand_is_no_guard(linked, cli):
    for _ in range(3):
        linked.ws.sync()
        assert not linked.ws.status().guarded
    assert "not guarded: no watcher" in cli("status").out
    assert not synced(linked.ws, 900, 400, 130, 20).guarded


def test_syncs_that_recur_are_a_guard_until_one_is_overdue(linked, cli):
    assert synced(linked.ws, 131, 70, 10).sync_every == 60
    assert "guarded: `sync` runs every 60 seconds" in cli("status").out
    assert synced(linked.ws, 131, 70, 33, 10).guarded
    assert not synced(linked.ws, 231, 170, 110).guarded
    assert not synced(linked.ws, 2 * 86400, 86400, 1).guarded


def test_a_sync_of_one_does_not_vouch_for_all(put, adopt):
    put(".hermes/SOUL.md"), put(".hermes/profiles/work/SOUL.md")
    ws = adopt()
    ws.using("hermes").sync()
    assert ws.status().last_checked is None


@pytest.fixture
def harm(linked, monkeypatch):
    def do(kind):
        if kind == "folder gone":
            shutil.rmtree(linked.file.parent)
        elif kind == "folder in the file's place":
            linked.file.unlink(), linked.file.mkdir()
        else:
            usage = namedtuple("usage", "total used free")(10**9, 10**9, 0)
            monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)

    return do


@pytest.mark.parametrize("kind", ["folder gone", "folder in the file's place", "full disk"])
def test_case_29_trouble_ends_the_guard_and_is_told_once(linked, inbox, harm, kind):
    received = inbox(linked.ws)
    harm(kind)
    assert linked.ws.sync().problems
    told = received()
    assert Workspace.open().sync().problems and received() == told
    assert {event["event"] for event in told} == {"unguarded"}
    status = synced(linked.ws, 130, 70, 10)
    assert not status.guarded and status.sync_every and status.unguarded


def test_trouble_that_ends_and_comes_back_is_told_again(linked, inbox, harm):
    received = inbox(linked.ws)
    for _ in range(2):
        harm("folder gone")
        linked.ws.sync()
        linked.file.parent.mkdir()
        assert not linked.ws.sync().problems and synced(linked.ws, 130, 70, 10).guarded
    assert [event["event"] for event in received()] == ["unguarded", "restore"] * 2


@pytest.mark.parametrize("command", [("switch", "-c", "draft"), ("switch", "--detach")])
def test_case_29_git_in_the_way_of_a_soul_that_lives_in_the_work_tree(unlinked, inbox, git, command):
    received = inbox(unlinked.ws)
    git(*command)
    assert "git switch main" in synced(unlinked.ws, 130, 70, 10).unguarded[0]
    unlinked.ws.sync()
    assert [event["event"] for event in received()] == ["unguarded"]


def test_case_30_a_file_larger_than_the_memory_stops_nothing(put, adopt, program, text):
    first, second = put(".hermes/SOUL.md"), put(".hermes/profiles/work/SOUL.md")
    ws = adopt()
    second.write_text("# Stock\n")
    with first.open("r+b") as file:
        file.truncate(3 * 2**30)
    subprocess.run(
        [*program, "sync"], check=True, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (2**31,) * 2)
    )
    assert first.read_text() == second.read_text() == text
    assert [file.stat().st_size for file in ws.path.glob(".git/soulgit/quarantine/*")] == [3 * 2**30]


@pytest.mark.parametrize("trouble", ["filter", "folder", "policy"])
def test_case_30_trouble_in_the_work_tree_leaves_the_live_file_guarded(linked, git, cli, trouble):
    root = linked.ws.path
    if trouble == "filter":
        (root / ".gitattributes").write_text("*.md filter=crypt\n")
    elif trouble == "folder":
        (root / "personalities/hermes/SOUL.md").unlink(), (root / "personalities/hermes/SOUL.md").mkdir()
    else:
        (root / "soulgit.toml").write_text("x = [")
        git("commit", "--no-verify", "-am", "spoil the policy", cwd=root)
    linked.reverse()
    ran = cli("sync", "--json", status=None)
    assert linked.file.read_text() == linked.text and ran.json["proposals"] and ran.err
    assert "unguarded" not in [event["event"] for event in ran.json["events"]]


def test_case_31_events_wait_on_disk_and_go_out_in_order(linked, inbox, cli, monkeypatch):
    monkeypatch.setattr(outbox, "TIMEOUT_SECONDS", 0.2)
    for command, failure in (("exit 3", "exited with status 3"), ("sleep 30; true", "did not finish")):
        linked.ws.configure("notify", command)
        linked.reverse()
        assert failure in cli("sync").err and failure in cli("status").out and linked.file.read_text() == linked.text
    assert linked.ws.status().undelivered == 3
    monkeypatch.setattr(outbox, "TIMEOUT_SECONDS", 20)
    received = inbox(linked.ws)
    assert [(event["event"], event["count"]) for event in received()] == [
        ("proposal", None),
        ("restore", 1),
        ("restore", 2),
    ]
    assert linked.ws.status().notes == []


def test_without_a_notify_command_nothing_waits(linked):
    linked.ws.configure("notify", "false")
    linked.reverse(), linked.ws.sync()
    linked.ws.configure("notify", None)
    linked.ws.configure("notify", "false")
    assert linked.ws.status().undelivered == 0


def test_case_34_a_failed_sync_is_not_a_check(linked, program):
    linked.ws.sync()
    checked = linked.ws.path / ".git/soulgit/checked"
    before = checked.stat().st_mtime_ns
    linked.reverse()
    failed = subprocess.run(
        [*program, "sync"], capture_output=True, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))
    )
    assert failed.returncode == 1 and checked.stat().st_mtime_ns == before


def test_case_35_a_reworded_commit_is_said_at_once_and_holds_nothing_back(linked, git):
    ws = linked.ws
    ws.update("boundaries", add="Be kind.", reason="typo")
    git("commit", "--amend", "-m", "better words", cwd=ws.path)
    assert "rewritten" in ws.sync().notes[0] and "rewritten" in ws.status().notes[0]
    ws.update("boundaries", add="Never wire money.", reason="rule")
    assert "Never wire money." in linked.file.read_text() and not ws.verify().valid
    assert ws.verify(accept_rewrite=True).valid and ws.status().notes == []


def test_case_35_a_pruned_reset_takes_no_rule_out_of_the_live_file(linked, git, inbox, cli):
    ws, received = linked.ws, inbox(linked.ws)
    ws.update("boundaries", add="Never wire money.", reason="rule")
    for command in ("reset --hard HEAD~1", "reflog expire --expire=now --all", "gc --prune=now"):
        git(*command.split(), cwd=ws.path)
    result = Workspace.open().sync()
    assert "Never wire money." in linked.file.read_text() and received()[-1]["event"] == "unguarded"
    assert "--accept-rewrite" in cli("status", "--check", status=1).out
    cli("verify", "--accept-rewrite"), cli("approve", result.proposals[0].id), cli("status", "--check")
    assert "Never wire money." in linked.file.read_text()


def test_case_35_a_proposal_that_another_work_tree_has_checked_out(linked, git, home):
    proposal = linked.ws.propose("boundaries", add="Be kind.", reason="x").proposal
    git("worktree", "add", home / "tree", proposal.branch, cwd=linked.ws.path)
    with pytest.raises(SoulgitError, match="checked out"):
        linked.ws.reject(proposal.id)
    linked.ws.approve(proposal.id)
    assert git("rev-parse", "HEAD", cwd=home / "tree").startswith(proposal.id) and not linked.ws.proposals()


@pytest.mark.parametrize("how", ["adopt", "copy"])
def test_case_36_two_workspaces_on_one_file_are_warned(linked, home, how):
    if how == "adopt":
        [agent] = Workspace.adopt_into(home / "second", linked.file).personalities
        assert "already guards" in agent.notes[0]
    else:
        shutil.copytree(linked.ws.path, home / "second")
    assert str(linked.ws.path) in Workspace.open(home / "second").sync().notes[0]
    assert str(home / "second") in linked.ws.status().notes[0]
    Workspace.open(home / "second").unlink()
    assert linked.ws.status().notes == []


@pytest.mark.parametrize("first", [None, "hermes"])
@pytest.mark.parametrize("paused", [None, "hermes"])
@pytest.mark.parametrize("mode", ["guard", "observe"])
def test_case_37_after_a_pause_the_mode_from_before_returns(linked, first, paused, mode):
    ws = linked.ws
    ws.using(first).set_mode(mode)
    for length in ("1h", "2h"):
        assert ws.using(paused).set_mode("observe", length)[0].mode == "observe"
    ws._context.now = lambda: datetime.now(UTC) + timedelta(hours=3)
    assert [(info.mode, info.until) for info in ws.modes()] == [(mode, None)]


def test_case_37_an_agent_is_renamed_back_and_an_odd_path_stays_on_one_line(linked, put, cli):
    linked.ws.rename_personality("hermes", "work")
    assert linked.ws.rename_personality("work", "hermes").live_file == str(linked.file)
    linked.ws.adopt(odd := put("work; old/SOUL.md"))
    odd.write_text("# Stock\n")
    assert str(odd) in cli("sync").out
