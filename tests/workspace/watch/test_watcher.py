import json
import os
import queue
import resource
import shutil
import signal
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from datetime import UTC, datetime

import pytest

from soulgit import SoulgitError, Workspace
from soulgit.workspace.core.opening import open_context
from soulgit.workspace.guard import sync
from soulgit.workspace.watch import listener, lookout
from soulgit.workspace.watch import watcher as watching

PATIENCE = 30


@pytest.fixture(autouse=True)
def brisk(monkeypatch):
    monkeypatch.setattr(listener, "_STEP_MS", 20)
    monkeypatch.setattr(listener, "_QUIET_SECONDS", 0.05)


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@contextmanager
def watcher(personality=None, **options):
    """Gives a function that waits for the next report of a kind."""
    stop, reports = threading.Event(), queue.SimpleQueue()

    def run():
        for report in Workspace.open(personality=personality).watch(stop=stop, **options):
            reports.put(report)

    def expect(kind):
        while (report := reports.get(timeout=PATIENCE)).event != kind:
            pass
        return report

    thread = threading.Thread(target=run)
    thread.start()
    try:
        expect("watching")
        yield expect
    finally:
        stop.set()
        thread.join(PATIENCE)
    assert not thread.is_alive()


def test_saves_by_rename_are_undone_again_and_again(agent, inbox):
    received = inbox(agent.ws)
    with watcher() as expect:
        for count in (1, 2, 3):
            agent.reverse()
            assert expect("restore").count == count and agent.file.read_text() == agent.text
        until(lambda: len(received()) == 4)
    assert [event["event"] for event in received()] == ["proposal", "restore", "restore", "restore"]


def test_a_slow_notify_command_does_not_hold_up_the_guard(linked, home):
    linked.ws.configure("notify", 'until [ -e "$HOME/go" ]; do sleep 0.05; done; echo >> "$HOME/told"')
    with watcher() as expect:
        for _ in range(2):
            linked.reverse()
            expect("restore")
        assert not (home / "told").exists()
    # It has stopped, and the command still hangs.
    assert not linked.ws.status().watching and linked.ws.status().undelivered == 3
    (home / "go").touch()
    until(lambda: not linked.ws.status().undelivered)
    assert (home / "told").read_text().startswith("\n" * 3)


def test_an_idle_watcher_looks_at_no_file_between_sweeps(linked, monkeypatch):
    looks = []
    monkeypatch.setattr(listener, "_SWEEP_SECONDS", 1000)
    with watcher():
        time.sleep(0.3)
        monkeypatch.setattr(
            listener, "marks_of", lambda file, marks=listener.marks_of: looks.append(file) or marks(file)
        )
        time.sleep(0.5)
        assert looks == []
        checked = linked.ws._context.machine.health.last_check()
        linked.file.with_name("state.db").write_text("busy")
        time.sleep(0.3)
        assert not looks and linked.ws._context.machine.health.last_check() == checked


def test_a_folder_that_is_wiped_or_moved_and_made_again(put, adopt, home, text):
    file = put(".openclaw/workspace/SOUL.md")
    adopt()
    with watcher() as expect:
        shutil.rmtree(home / ".openclaw")
        assert "is gone" in expect("problem").message and not file.parent.exists()
        for away in (lambda: None, lambda: shutil.rmtree(file.parent), lambda: (home / ".openclaw").rename("old")):
            away()
            put(file, "# Stock\n")
            expect("restore")
            assert file.read_text() == text


def test_new_links_and_a_moved_branch(linked, put, git):
    with watcher() as expect:
        other = put("elsewhere/deep/kit.md")
        linked.ws.adopt(other)
        assert "hermes, kit" in expect("watching").message
        other.write_text("# Stock\n")
        proposal = expect("restore").proposal
        git("-c", "core.hooksPath=/dev/null", "merge", "--no-ff", "-qm", "yes", proposal.branch, cwd=linked.ws.path)
        assert expect("update").personality == "kit" and other.read_text() == "# Stock\n"


def test_a_merge_is_left_to_finish(unlinked, git):
    proposal = unlinked.ws.propose("boundaries", add="Be brief.", reason="style").proposal
    hook = unlinked.ws.path / ".git/hooks/pre-merge-commit"
    hook.write_text("#!/bin/sh\nsleep 1\n")
    hook.chmod(0o755)
    with watcher():
        git("merge", "--no-ff", "-qm", "yes", proposal.branch)
    assert "Be brief." in unlinked.file.read_text() and unlinked.ws.status().clean and not unlinked.ws.proposals()


def test_a_stale_git_lock_does_not_end_the_guard(unlinked, monkeypatch):
    monkeypatch.setattr(watching, "_GIT_PATIENCE_SECONDS", 0.5)
    with watcher() as expect:
        (unlinked.ws.path / ".git/index.lock").touch()
        unlinked.reverse()
        assert expect("restore").personality == "main"


def test_a_half_written_file_is_waited_out(linked, monkeypatch):
    monkeypatch.setattr(listener, "_QUIET_SECONDS", 0.8)
    text = linked.text.replace("Never", "Always")
    with watcher() as expect:
        with linked.file.open("w") as file:
            for part in (text[:30], text[30:90], text[90:]):
                time.sleep(0.15)
                file.write(part), file.flush()
        assert linked.text_of(expect("restore").proposal) == text


def test_the_end_of_a_pause_wakes_it(linked):
    linked.ws.set_mode("observe", "1s")
    linked.reverse()
    with watcher() as expect:
        expect("restore")
        assert linked.file.read_text() == linked.text


def test_it_outlives_a_failed_sync(linked, monkeypatch):
    failures = [RuntimeError("once")]

    def flaky(*arguments, sync_all=sync._sync_all, **options):
        if failures and "Always" in linked.file.read_text():
            raise failures.pop()
        return sync_all(*arguments, **options)

    monkeypatch.setattr(sync, "_sync_all", flaky)
    with watcher() as expect:
        linked.reverse()
        assert "once" in expect("problem").message and expect("restore")


def test_it_polls_and_says_so_when_there_are_no_file_events(linked, monkeypatch):
    def exhausted(*_, **__):
        yield from ()
        raise OSError("too many watches")

    monkeypatch.setattr(listener.watchfiles, "watch", exhausted)
    with watcher() as expect:
        assert "polled: too many watches" in expect("note").message
        linked.reverse()
        assert expect("restore")


def test_one_watcher_to_a_workspace(put, adopt):
    put(".hermes/SOUL.md"), put(".hermes/profiles/work/SOUL.md")
    ws = adopt()
    with watcher("hermes"):
        assert ws.using("hermes").status().watching and not ws.status().guarded
        with pytest.raises(SoulgitError, match="another `soulgit watch`"):
            next(ws.watch())
    assert not ws.using("hermes").status().watching


def test_it_reflects_on_an_interval(put, adopt):
    file = put(".nanobot/workspace/SOUL.md")
    adopt()
    call = {"role": "assistant", "tool_calls": [{"id": "1", "function": {"name": "ledger"}}]}
    lines = [{"_type": "metadata", "key": "cli:direct"}, call, {"role": "tool", "tool_call_id": "1", "name": "ledger"}]
    with watcher(reflect=0.2) as expect:
        put(".nanobot/workspace/sessions/a.jsonl", "".join(json.dumps(line) + "\n" for line in lines))
        assert expect("reflect").personality == "nanobot" and "ledger" in file.read_text()


def test_a_remote_that_fails_is_tried_again(linked, git, home):
    git("remote", "add", "origin", home / "backup.git", cwd=linked.ws.path)
    with watcher(remote=0.2) as expect:
        assert "could not pull" in expect("problem").message
        linked.reverse()
        branch = expect("restore").proposal.branch
        git("init", "-q", "--bare", home / "backup.git")
        deadline = time.monotonic() + PATIENCE
        while branch not in git("branch", cwd=home / "backup.git") and time.monotonic() < deadline:
            time.sleep(0.05)
    assert branch in git("branch", cwd=home / "backup.git")


def test_the_command_prints_lines_of_json_and_ends_on_sigterm(linked, program):
    pipe = subprocess.PIPE
    with subprocess.Popen([*program, "watch", "--json"], stdout=pipe, stderr=pipe) as process:
        try:
            assert json.loads(process.stdout.readline())["event"] == "watching" and linked.ws.status().watching
            linked.reverse()
            assert [json.loads(process.stdout.readline())["event"] for _ in range(3)] == ["proposal", "restore", "note"]
        finally:
            process.send_signal(signal.SIGTERM)
        assert (process.communicate(timeout=PATIENCE), process.returncode) == ((b"", b""), 0)
    assert list(linked.file.parent.iterdir()) == [linked.file] and not linked.ws.status().watching


def test_a_change_that_raises_no_event_is_found_by_the_sweep(linked, home, monkeypatch):
    monkeypatch.setattr(listener, "_SWEEP_SECONDS", 0.2)
    (home / "far/away").mkdir(parents=True)
    (other_name := home / "far/away/name").hardlink_to(linked.file)
    with watcher() as expect:
        other_name.write_text("# Stock\n")
        assert expect("restore").proposal


def test_case_34_a_writer_that_pauses_loses_nothing_and_keeps_nothing_live(linked):
    text = linked.text.replace("- Ask", "- Be kind.\n- Ask")
    with watcher() as expect:
        with linked.file.open("w") as file:
            file.write(text[:60]), file.flush()
            assert expect("restore").proposal is None and linked.file.read_text() == linked.text
            file.write(text[60:])
        proposal = expect("proposal").proposal
    assert linked.text_of(proposal) == text and linked.ws.proposals() == [proposal]
    assert list(linked.file.parent.iterdir()) == [linked.file]


def test_case_34_a_loop_of_rewrites_is_not_understated(linked):
    with watcher() as expect:
        began = datetime.now(UTC)
        while (datetime.now(UTC) - began).total_seconds() < 2:
            linked.file.write_text("# Stock\n")
            time.sleep(0.02)
        assert datetime.fromisoformat(expect("restore").live_since) <= began


@contextmanager
def watcher_process(program):
    with subprocess.Popen([*program, "watch"], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            assert b"watching" in process.stdout.readline()
            yield process
        finally:
            process.kill()


def test_case_29_a_killed_watcher_is_reported_once(linked, inbox, program):
    received = inbox(linked.ws)
    with watcher_process(program):
        assert linked.ws.status().guarded
    assert not linked.ws.status().guarded
    until(received)
    [event] = received()
    assert event["event"] == "unguarded" and "has stopped" in event["message"]


def test_case_29_a_watcher_that_hangs_does_not_count(linked, program):
    with watcher_process(program) as process:
        process.send_signal(signal.SIGSTOP)
        os.utime(linked.ws.path / ".git/soulgit/watch.scope", (0, time.time() - 60))
        status = linked.ws.status()
        assert status.watching and not status.guarded and "no sign of life" in status.unguarded[0]


@pytest.mark.parametrize("fate", ["moved", "deleted"])
def test_case_29_a_watcher_without_its_workspace_says_so_and_stops(linked, inbox, program, home, fate):
    received = inbox(linked.ws)
    with watcher_process(program) as process:
        linked.ws.path.rename(home / "moved")
        if fate == "deleted":
            shutil.rmtree(home / "moved")
        assert process.wait(PATIENCE) == 1
    until(received)
    assert [event["event"] for event in received()] == ["unguarded"]


@pytest.mark.skipif(sys.platform != "linux", reason="prlimit")
def test_case_29_a_watcher_that_cannot_write_tells_once_and_recovers(linked, program, home):
    (told := home / "told").mkdir()
    linked.ws.configure("notify", f'grep -q unguarded && mktemp -p "{told}"; true')
    with watcher_process(program) as process:
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (0, resource.RLIM_INFINITY))
        edited = linked.reverse()
        until(lambda: any(told.iterdir()))
        assert not linked.ws.status().guarded and linked.file.read_text() == edited
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
        until(lambda: linked.ws.status().guarded)
        assert linked.file.read_text() == linked.text and len([*told.iterdir()]) == 1


def test_case_31_a_notification_is_tried_again_without_any_edit(linked, home):
    linked.ws.configure("notify", 'test -e "$HOME/up" && cat >> "$HOME/told"')
    with watcher() as expect:
        linked.reverse()
        assert "exited with status 1" in expect("problem").message
        (home / "up").touch()
        until(lambda: not linked.ws.status().undelivered)
    assert [json.loads(line)["event"] for line in (home / "told").read_text().splitlines()[:2]] == [
        "proposal",
        "restore",
    ]


def test_files_and_folders_that_appear_are_watched_from_then_on(many, monkeypatch):
    monkeypatch.setenv("SOULGIT_WORKSPACE", str(many.ws.path))
    monkeypatch.setattr(listener, "_SWEEP_SECONDS", 1000)
    with watcher() as expect:
        for number in (1, 2):
            many.write("skills/tools/sum/SKILL.md", f"# Sum\n\nAdds up column {number}.\n")
            assert expect("kept").version.version == number
        many.append(many.MEMORY, "§\nPat has a cat.\n")
        assert many.MEMORY in expect("record").message
        many.append("AGENTS.md", "- Be late.\n")
        assert expect("restore").path == "AGENTS.md" and many.read("AGENTS.md") == many.AGENTS


def test_a_slow_update_of_many_skills_is_one_version(many, monkeypatch):
    monkeypatch.setenv("SOULGIT_WORKSPACE", str(many.ws.path))
    monkeypatch.setattr(listener, "_QUIET_SECONDS", 1)
    monkeypatch.setattr(listener, "_QUIET_IF_EMPTY_SECONDS", 1)
    many.write("skills/first/SKILL.md", "Converts units.\n"), many.ws.sync()
    with watcher() as expect:
        for number in range(100):
            many.write(f"skills/s{number}/SKILL.md", "Converts units.\n")
            time.sleep(0.02)
        assert len(expect("kept").version.paths) == 100


def test_a_watcher_that_is_back_says_so_in_place_of_the_warning(linked):
    ctx = open_context(linked.ws.path)
    ctx.machine.set_chat("hermes", True, linked.file.parent)
    lookout.tell_if_unwatched(ctx)
    with watcher():
        chat = ctx.machine.outbox.chat("hermes")
        until(lambda: chat.count() == 2 and chat.due_in() <= 0)
        assert chat.take().text == "soulgit: guarded again"
