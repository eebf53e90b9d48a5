import json
import plistlib
import queue
import shutil
import signal
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from soulgit import SoulgitError, Workspace
from soulgit.workspace.watch import listener as changes
from soulgit.workspace.watch import watcher as watching

PATIENCE = 30


@pytest.fixture(autouse=True)
def brisk(monkeypatch):
    monkeypatch.setattr(changes, "_STEP_MS", 20)
    monkeypatch.setattr(changes, "_QUIET_SECONDS", 0.05)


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
    assert [event["event"] for event in received()] == ["proposal", "restore", "restore", "restore"]


def test_a_slow_notify_command_does_not_hold_up_the_guard(linked, home):
    linked.ws.configure("notify", 'until [ -e "$HOME/go" ]; do sleep 0.05; done; echo >> "$HOME/told"')
    with watcher() as expect:
        for _ in range(2):
            linked.reverse()
            expect("restore")
        assert not (home / "told").exists()
        (home / "go").touch()
    assert (home / "told").read_text() == "\n" * 3


def test_an_idle_watcher_looks_at_no_file(linked, monkeypatch):
    looks = []
    with watcher():
        time.sleep(0.3)
        monkeypatch.setattr(changes, "_marks", lambda file, marks=changes._marks: looks.append(file) or marks(file))
        time.sleep(0.5)
        assert looks == []
        checked = linked.ws._machine.last_check()
        linked.file.with_name("state.db").write_text("busy")
        time.sleep(0.3)
        assert looks and linked.ws._machine.last_check() == checked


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
    monkeypatch.setattr(changes, "_QUIET_SECONDS", 0.8)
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

    def flaky(*arguments, sync_all=watching.sync_all, **options):
        if failures and "Always" in linked.file.read_text():
            raise failures.pop()
        return sync_all(*arguments, **options)

    monkeypatch.setattr(watching, "sync_all", flaky)
    with watcher() as expect:
        linked.reverse()
        assert "once" in expect("problem").message and expect("restore")


def test_it_polls_and_says_so_when_there_are_no_file_events(linked, monkeypatch):
    def exhausted(*_):
        raise OSError("too many watches")

    monkeypatch.setattr(changes, "RustNotify", exhausted)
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
            assert [json.loads(process.stdout.readline())["event"] for _ in range(2)] == ["proposal", "restore"]
        finally:
            process.send_signal(signal.SIGTERM)
        assert (process.communicate(timeout=PATIENCE), process.returncode) == ((b"", b""), 0)
    assert list(linked.file.parent.iterdir()) == [linked.file] and not linked.ws.status().watching


@pytest.mark.skipif(sys.platform != "linux", reason="systemd")
def test_the_systemd_unit(home, cli):
    ws = Workspace.init(home / 'my "100%" $HOME\\n')
    ran = cli("-C", ws.path, "watch", "--install", "--reflect", "1h")
    [unit] = (home / ".config/systemd/user").iterdir()
    assert f'"-C" "{home}/my \\"100%%\\" $$HOME\\\\n" "watch" "--reflect" "1h"\n' in unit.read_text()
    assert f"systemctl --user enable --now {unit.name}" in ran.out and not ws.status().watching
    assert not ws.install_watch(reflect="1h").changed
    cli("-C", ws.path, "watch", "--install", "--reflect", "often", status=2)
    assert "Removed" in cli("-C", ws.path, "watch", "--uninstall").out and not unit.exists()
    assert not ws.uninstall_watch().changed


def test_the_launchd_agent(home, monkeypatch):
    ws = Workspace.init(home / "a & <b>")
    monkeypatch.setattr(sys, "platform", "darwin")
    service = ws.install_watch(remote="5m")
    agent = plistlib.loads(Path(service.file).read_bytes())
    assert agent["ProgramArguments"][-5:] == ["-C", str(ws.path), "watch", "--remote", "5m"] and agent["KeepAlive"]
    assert Path(service.file).parent == home / "Library/LaunchAgents" and "launchctl bootstrap" in service.commands[0]
