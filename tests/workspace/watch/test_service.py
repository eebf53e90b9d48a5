import plistlib
import shutil
import sys
from pathlib import Path

import pytest

from soulgit import Workspace

systemd = pytest.mark.skipif(sys.platform != "linux", reason="systemd")


@systemd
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
    monkeypatch.setattr("fcntl.F_FULLFSYNC", -1, raising=False)
    service = ws.install_watch(remote="5m")
    agent = plistlib.loads(Path(service.file).read_bytes())
    assert agent["ProgramArguments"][-5:] == ["-C", str(ws.path), "watch", "--remote", "5m"] and agent["KeepAlive"]
    assert Path(service.file).parent == home / "Library/LaunchAgents" and "launchctl bootstrap" in service.commands[0]


@systemd
def test_one_agent_cannot_narrow_the_service_and_the_ssh_agent_is_carried(linked, monkeypatch):
    monkeypatch.setenv("SSH_AUTH_SOCK", "/run/user/1000/agent")
    monkeypatch.setenv("OPENCLAW_GATEWAY_TOKEN", "private")
    service = linked.ws.using("hermes").install_watch(remote="5m")
    unit = Path(service.file).read_text()
    assert '"-p"' not in unit and "every personality" in service.notes[0]
    assert '"SSH_AUTH_SOCK=/run/user/1000/agent"' in unit and "private" not in unit


@systemd
def test_case_29_a_service_that_cannot_start_is_named_and_can_be_removed(linked, home):
    unit = Path(linked.ws.install_watch().file)
    assert linked.ws.status().notes == []
    good = unit.read_text()
    unit.write_text(good.replace(sys.executable, "/gone/python"))
    assert "/gone/python is gone" in linked.ws.status().notes[0]
    unit.write_text(good)
    moved = Workspace.open(linked.ws.path.rename(home / "moved"))
    assert "no workspace now" in moved.status().notes[0]
    assert moved.uninstall_watch().changed and not unit.exists()


@systemd
def test_a_copy_of_a_workspace_leaves_the_originals_service(linked, home):
    unit = Path(linked.ws.install_watch().file)
    copy = Workspace.open(shutil.copytree(linked.ws.path, home / "copy"))
    assert not copy.uninstall_watch().changed and unit.exists()
