import os
import subprocess
from datetime import UTC, datetime

from soulgit.runtimes import agents_at, past_versions


def git(folder, *arguments, day=1, email="ada@example.org"):
    dates = dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), f"2026-03-{day:02}T00:00:00Z")
    command = ["git", "-c", "user.name=Ada", "-c", f"user.email={email}", *arguments]
    subprocess.run(command, cwd=folder, env=os.environ | dates, capture_output=True, check=True)


def commit(folder, subject, **details):
    git(folder, "init")
    git(folder, "add", "-A")
    git(folder, "commit", "-m", subject, **details)


def past(soul):
    return [(version.data, version.source, version.reason) for version in past_versions(agents_at(soul)[0])]


def test_only_that_file_comes_from_an_enclosing_repository(home, write, snapshot, monkeypatch):
    soul = write(home / "bots/é [1]/*.md", "one\r\n")
    commit(home, ":tada: Start", day=5)
    write(soul.with_name("keys.md"), "private")
    commit(home, "Add keys", day=6)
    soul.unlink()
    commit(home, "Remove", day=7)
    write(soul, "x" * (2**20 + 1))
    commit(home, "Paste a book", day=8)
    write(soul, "two")
    commit(home, "dream: manual run\n\nA diff.", day=2, email="nanobot@dream")
    before = snapshot(home)
    monkeypatch.setenv("GIT_DIR", str(home / "elsewhere"))
    assert past(soul) == [(b"one\r\n", "external", ":tada: Start"), (b"two", "agent", "dream: manual run")]
    assert past_versions(agents_at(soul)[0])[0].time == datetime(2026, 3, 5, tzinfo=UTC)
    assert snapshot(home) == before


def test_a_merge_is_one_version(home, write):
    soul = write(home / "SOUL.md", "one")
    commit(home, "Start")
    git(home, "switch", "-c", "side")
    write(soul, "two")
    commit(home, "Draft")
    git(home, "switch", "-")
    git(home, "merge", "--no-ff", "-m", "Take the draft", "side")
    assert past(soul) == [(b"one", "external", "Start"), (b"two", "external", "Take the draft")]


def test_a_linked_soul_has_its_targets_history(home, write):
    target = write(home / "dotfiles/kit.md", "one")
    commit(target.parent, "Start")
    (home / "SOUL.md").symlink_to(target)
    assert past(home / "SOUL.md") == [(b"one", "external", "Start")]


def test_no_history_is_fine(home, write):
    soul = write(home / "SOUL.md")
    assert past(soul) == []
    git(home, "init")
    assert past(soul) == []
    commit(home, "Start")
    write(home / ".git/config", "[broken")
    assert past(soul) == []


def test_the_repositorys_config_runs_nothing(home, write):
    soul = write(home / "SOUL.md")
    write(home / ".gitattributes", "* diff=mine\n")
    commit(home, "Start")
    program = write(home / "program", f"#!/bin/sh\ntouch '{home}/ran'\n")
    program.chmod(0o755)
    for setting in ("core.fsmonitor", "core.pager", "diff.external", "diff.mine.textconv"):
        git(home, "config", setting, str(program))
    assert len(past(soul)) == 1
    assert not (home / "ran").exists()


def test_automatons_two_histories_are_merged(home, write, database):
    folder = home / ".automaton"
    soul = write(folder / "SOUL.md", "first")
    commit(folder, "genesis: born", day=1, email="automaton@conway.tech")
    write(soul, "second")
    commit(folder, "Save work", day=3, email="automaton@conway.tech")
    rows = [
        ("second", "human", "Asked", "2026-03-03T00:00:00.400Z"),
        ("third", "reflection", None, "2026-03-04 00:00:00"),
    ]
    database(folder / "state.db", "automaton", soul_history=rows)
    assert past(soul) == [
        (b"first", "genesis", "genesis: born"),
        (b"second", "human", "Asked"),
        (b"third", "reflection", ""),
    ]


def test_a_past_that_cannot_be_read_is_said(home, write):
    [agent] = agents_at(write(home / ".automaton/SOUL.md"))
    subprocess.run(["git", "init", "-q", agent.home], check=True)
    notes = []
    assert past_versions(agent, notes) == notes == []
    write(agent.home / "state.db", "not a database" * 100)
    write(agent.home / ".git/config", "[")
    assert past_versions(agent, notes) == []
    assert ["soul_history" in note for note in notes] == [True, False]
    assert "git says" in notes[1]
