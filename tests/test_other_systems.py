"""What macOS and Windows do differently, played on this system. It is no substitute for running there."""

import fcntl
import os
import sys
from pathlib import Path

import pytest

from soulgit import SoulgitError, Workspace
from soulgit.machine.folders import default_folder
from soulgit.quick import change_time_ns
from soulgit.store import layout
from soulgit.store.files import is_same_entry, replace_file


def test_a_macs_workspace_stays_where_it_was_made(home, monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    usual = home / "Library/Application Support/soulgit"
    assert default_folder() == usual
    monkeypatch.setenv("XDG_DATA_HOME", str(home / "data"))
    assert default_folder() == home / "data/soulgit"
    usual.mkdir(parents=True)
    assert default_folder() == usual


def test_a_mac_flushes_the_drives_cache(home, monkeypatch):
    asked = []
    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.setattr(fcntl, "F_FULLFSYNC", 51, raising=False)
    monkeypatch.setattr(fcntl, "fcntl", lambda _, command: asked.append(command))
    replace_file(home / "file", b"text")
    assert asked == [51, 51]  # the file and its folder


def test_windows_waits_for_a_reader_to_let_go(home, monkeypatch):
    refusals, replace = [PermissionError(13, "in use")] * 2, Path.replace

    def held(source, target):
        if refusals:
            raise refusals.pop()
        return replace(source, target)

    monkeypatch.setattr(sys, "platform", "win32")
    monkeypatch.setattr(Path, "replace", held)
    replace_file(home / "file", b"text")
    assert (home / "file").read_bytes() == b"text"


def test_windows_has_no_change_time(home, monkeypatch):
    os.utime(home, ns=(5, 5))
    assert change_time_ns(home.stat()) > 5
    monkeypatch.setattr(sys, "platform", "win32")
    assert change_time_ns(home.stat()) == 5


def test_only_windows_refuses_a_devices_name(monkeypatch):
    assert layout.checked_id("con") == "con"
    monkeypatch.setattr(sys, "platform", "win32")
    assert layout.checked_id("conway") == "conway"
    for name in ("CON", "lpt1"):
        with pytest.raises(SoulgitError, match="device"):
            layout.checked_id(name)


def test_two_spellings_of_one_entry_are_one_file(home):
    (home / "SOUL.md").write_text("text")
    for name in ("soul.md", "copy.md"):  # a hard link is how a disk that ignores case shows the first
        os.link(home / "SOUL.md", home / name)
    assert is_same_entry(home / "SOUL.md", home / "soul.md")
    assert not is_same_entry(home / "SOUL.md", home / "copy.md")


def test_a_checkout_with_crlf_is_no_edit_in_any_guarded_file(ws, home, git, cli):
    (ws.path / "AGENTS.md").write_text("# Rules\n- Ask first\n")
    (ws.path / "MEMORY.md").write_text("- Pat likes tea\n")
    cli("policy", "add", "AGENTS.md", "--tier", "review")
    cli("policy", "add", "MEMORY.md", "--tier", "record")
    git("clone", "-c", "core.autocrlf=true", ws.path, home / "clone")
    assert b"\r\n" in (home / "clone/AGENTS.md").read_bytes()
    clone = Workspace.open(home / "clone")
    assert clone.status().clean
    result = clone.sync()
    assert not (result.proposals or result.recorded or result.restored)
    with (clone.path / "MEMORY.md").open("ab") as file:
        file.write(b"- Pat has a cat\r\n")
    assert len(clone.sync().recorded) == 1
    assert git("show", "--format=", "--numstat", cwd=clone.path).split() == ["1", "0", "MEMORY.md"]
