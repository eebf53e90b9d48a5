"""Small runs of tests/stress, and the failures that need a special setting."""

import os
import resource
import signal
from datetime import UTC, datetime

import pytest

from soulgit import SoulgitError, Workspace
from soulgit.store import locks
from tests.stress import crashes, many_files, races
from tests.stress.crashes import DONE, REFUSED, Site, fork, wait


@pytest.mark.parametrize(
    ("scene", "fault", "linked"),
    [
        ("update", "kill", True),
        ("update", "term", True),
        ("update, edited", "error", False),
        ("commit", "kill", False),
        ("approve", "kill", False),
        ("reject", "kill", False),
        ("sync", "kill", True),
    ],
)
def test_a_command_may_be_interrupted_at_any_step(home, scene, fault, linked):
    assert crashes.at_every_step(home, scene, fault, linked, stride=15) > 1


def test_an_interrupted_init_is_finished_by_the_next(home):
    assert crashes.init_at_every_step(home, "kill", stride=13) > 3


def test_kills_at_random_moments_lose_nothing(home):
    assert crashes.at_random_moments(home / "site", linked=True, kills=4)[0]


def test_writers_beside_a_committing_agent_lose_nothing(home):
    races.race(home / "site", writers=3, updates=4, agent=True)


def die_before(ws, target, command):
    """Kill a command just before it replaces `target`."""

    def work():
        replace = os.replace
        os.replace = lambda old, new: os._exit(9) if new == target else replace(old, new)
        command(Workspace.open(ws.path))

    assert wait(fork(work)) == 9


def update(ws, text="Go slowly."):
    return ws.update("strategy", set=text, reason="test")


def test_an_edit_that_a_killed_write_had_replaced_comes_back(home):
    site = Site(home / "site", linked=False)
    site.edit("Edit")
    edited = site.live.read_bytes()
    die_before(site.open(), site.root / ".git/refs/heads/main", update)
    assert b"Go slowly" in site.live.read_bytes()
    site.check(edits=["Edit"])
    assert site.live.read_bytes() == edited


def test_two_crashes_in_a_row_make_no_proposal(home):
    site = Site(home / "site", linked=True)
    die_before(site.open(), site.root / ".git/soulgit/placed.json", update)
    die_before(site.open(), site.live, lambda ws: update(ws, "Hurry."))
    assert site.open().sync().updated == ["main"]
    assert site.open().proposals() == []


@pytest.mark.parametrize("again", [False, True])
def test_an_edit_after_a_crash_is_compared_with_the_text_that_was_live(home, again):
    site = Site(home / "site", linked=True)
    note = site.root / ".git/soulgit/placed.json"
    before = note.read_bytes()
    update(site.open())
    note.write_bytes(before)  # as after a crash between writing the live file and noting it
    site.edit("Edit")
    if again:
        die_before(site.open(), site.live, lambda ws: update(ws, "Hurry."))
    site.open().sync()
    assert [proposal.sections for proposal in site.open().proposals()] == [["boundaries"]]


def test_another_programs_lock_is_named_and_never_removed(ws, monkeypatch):
    monkeypatch.setattr(locks, "_GIT_WAIT_SECONDS", 0.01)
    die_before(ws, ws.path / "SOUL.md", update)
    lock = ws.path / ".git/index.lock"
    lock.unlink()
    lock.write_bytes(b"")
    assert len(Workspace.open().log()) == 1
    assert not (ws.path / ".git/refs/heads/main.lock").exists()
    with pytest.raises(SoulgitError, match=r"another program holds .*index\.lock"):
        update(ws)
    assert lock.exists()


def test_a_crash_in_one_work_tree_is_undone_from_another(ws, home, git):
    git("switch", "-c", "side")
    git("worktree", "add", home / "second", "main")
    die_before(Workspace.open(home / "second"), ws.path / ".git/refs/heads/main", update)
    Workspace.open(ws.path)
    assert git("status", "--porcelain", cwd=home / "second") == ""


def test_a_full_disk_leaves_the_old_state_whole(home):
    site = Site(home / "site", linked=True)
    before = site.live.read_bytes()

    def work():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (len(before), len(before)))
        with pytest.raises(SoulgitError) as refusal:
            update(site.open())
        assert "disk space" in refusal.value.hint

    assert wait(fork(work)) == DONE
    assert site.live.read_bytes() == before and len(site.open().log()) == 1
    site.check_usable()


def test_a_commit_that_does_not_fit_on_the_disk_is_an_error(ws):
    def work():
        store = Workspace.open(ws.path)._context.store
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
        store.git.write_commit((store.tip(),), {}, os.urandom(2000).hex(), datetime.now(UTC))

    assert wait(fork(work)) == REFUSED


def test_two_inits_at_once_make_one_workspace(home):
    pids = [fork(lambda: Workspace.init(home / "ada", genesis="Count.")) for _ in range(3)]
    assert [wait(pid) for pid in pids] == [DONE] * 3
    assert len(Workspace.open(home / "ada").log()) == 1


@pytest.mark.parametrize("linked", [True, False])
def test_kills_during_a_sync_of_several_files_leave_nothing_half_done(home, linked):
    many_files.live_through(home / "site", linked, kills=3)
