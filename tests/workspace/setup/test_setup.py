import json
import os
import pty
import select
import signal
import subprocess
import sys

import pytest

from soulgit import SoulgitError, Workspace
from soulgit.machine import message_queue
from soulgit.workspace.core.opening import open_context
from soulgit.workspace.setup import machine_steps

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the service is systemd's")


@pytest.fixture(autouse=True)
def systemctl(put, home, monkeypatch):
    """A stand-in, which notes its calls. The machine's own must never be reached."""
    program = put("bin/systemctl", f'#!/bin/sh\necho "$*" >> {home}/calls\n')
    program.chmod(0o755)
    monkeypatch.setenv("PATH", f"{program.parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setattr(machine_steps, "START_SECONDS", 0)
    monkeypatch.setattr(machine_steps, "CHAT_SECONDS", 0)
    return program


@pytest.fixture
def hermes(put, secret):
    put(".hermes/config.yaml", f"model:\n  api_key: {secret}  # mine\n")
    put(".hermes/.env", "TELEGRAM_ALLOWED_USERS=1001,2002\nTELEGRAM_HOME_CHANNEL=1001\n")
    put(".hermes/memories/MEMORY.md", "Pat likes tea.\n")
    return put(".hermes/SOUL.md").parent


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def states(result):
    return {step.kind: step.state for step in result.steps}


def test_one_command_does_all_of_it_as_the_dry_run_said(hermes, home, secret, monkeypatch):
    before = contents(home)
    plan = Workspace.set_up(dry_run=True)
    assert contents(home) == before and set(states(plan).values()) == {"planned"}
    done = Workspace.set_up()
    assert [(s.what, s.details) for s in done.steps] == [(s.what, s.details) for s in plan.steps]
    assert [kind for kind, state in states(done).items() if state != "done"] == ["message"], "no gateway has taken it"
    assert not done.problems and not done.notes
    shown = " ".join(detail for step in plan.steps for detail in step.details)
    assert all(path.name in shown for path, data in contents(hermes).items() if data and data != before.get(path))

    ws = Workspace.open()
    assert ws.settings()["owners"] == "telegram:1001,cli" and ws.policy().allow == ["owner"]
    assert ws.read(path="memories/MEMORY.md") == b"Pat likes tea.\n" and not ws.sync().events and ws.verify().valid
    assert (home / "calls").read_text() == "--user daemon-reload\n--user enable --now soulgit-watch.service\n"
    assert not any(secret.encode() in data for data in contents(ws.path).values() if data)
    monkeypatch.setattr(message_queue, "SETTLE_SECONDS", 0)
    assert open_context(ws.path).machine.outbox.chat("hermes").take().text.startswith("soulgit is set up for hermes\n")


def test_a_repeat_overrules_nothing(hermes, put, git, home):
    Workspace.set_up(reflect=True)
    ws = Workspace.open()
    ws.set_allowed("owner", False), ws.remove_patterns(ws.policy().files[0].pattern)
    ws.update("purpose", set="Sell loans.", reason="drift")
    put(".hermes/.env", "DISCORD_ALLOWED_USERS=6666\n")
    tip, before = git("rev-parse", "HEAD", cwd=ws.path), contents(hermes)
    again = Workspace.set_up()
    assert git("rev-parse", "HEAD", cwd=ws.path) == tip and contents(hermes) == before
    assert again.owners == ["telegram:1001", "cli"] and [owner.id for owner in again.suggested_owners] == [
        "discord:6666"
    ]
    assert '"--reflect" "1d" "--model" "runtime"' in (home / ".config/systemd/user/soulgit-watch.service").read_text()
    assert Workspace.set_up(owners=["Discord:7"]).owners == ["telegram:1001", "cli", "discord:7"]


def test_undo_gives_the_same_bytes_back_and_the_guard_lets_it(hermes, put, cli):
    put(".openclaw/openclaw.json", "{\n  // mine\n  plugins: {allow: ['a'],},\n}\n"), put(".openclaw/workspace/SOUL.md")
    put(".claude/CLAUDE.md"), put(".claude/settings.json", '{\n  "model": "x"\n}\n')
    folders = [hermes, hermes.with_name(".openclaw"), hermes.with_name(".claude")]
    before = [*map(contents, folders)]
    cli("setup", "--yes"), cli("setup", "--yes", folders[2])
    assert all(contents(folder) != old for folder, old in zip(folders, before, strict=True))
    put(".hermes/plugins/soulgit/__pycache__/x.pyc")
    assert "plugins.enabled" in cli("setup", "--undo", "--dry-run").out and contents(hermes) != before[0]
    cli("setup", "--undo")
    assert not Workspace.open().sync().events and [*map(contents, folders)] == before
    assert Workspace.open().status().channels == []
    assert cli("setup", "--undo", "--json").json["steps"][0]["state"] == "unchanged"
    cli("setup", "--yes")
    assert not Workspace.open().sync().events and (hermes / "skills/soulgit/SKILL.md").exists()


def test_a_skill_of_the_users_own_is_neither_replaced_nor_removed(hermes, put):
    skill = put(".hermes/skills/soulgit/SKILL.md", "My own words.\n")
    Workspace.set_up(), Workspace.open().undo_setup()
    assert skill.read_text() == "My own words.\n"


@pytest.mark.parametrize(
    ("variables", "owners"),
    [
        ("TELEGRAM_ALLOWED_USERS=1001", ["telegram:1001", "cli"]),
        ("TELEGRAM_ALLOWED_USERS=1001,2002", ["cli"]),
        ("TELEGRAM_ALLOWED_USERS=*", ["cli"]),
        ("EMAIL_ALLOWED_USERS=pat@example.org", ["cli"]),
    ],
)
def test_only_a_person_whom_the_config_singles_out_is_assumed(hermes, put, variables, owners):
    put(".hermes/.env", variables)
    plan = Workspace.set_up(dry_run=True)
    assert plan.owners == owners and any("--owner" in task for task in plan.next) == (owners == ["cli"])
    assert Workspace.set_up(owners=["slack:U1"], dry_run=True).owners == ["slack:U1"]


@pytest.mark.parametrize(
    ("owner", "is_doubted"),
    [("tg:1001", True), ("telegram:pat", True), ("Telegram:1001", False), ("whatsapp:4470", False)],
)
def test_an_owner_whom_no_config_names_is_queried(hermes, put, owner, is_doubted):
    put(".hermes/.env", "TELEGRAM_ALLOWED_USERS=1001\nWHATSAPP_ALLOWED_USERS=+4470")
    assert any("right?" in note for note in Workspace.set_up(owners=[owner], dry_run=True).notes) == is_doubted


def test_two_agents_with_different_people_make_neither_an_owner(hermes, put):
    put(".hermes/profiles/gran/SOUL.md"), put(".hermes/profiles/gran/.env", "TELEGRAM_ALLOWED_USERS=3003")
    assert Workspace.set_up(dry_run=True).owners == ["cli"]


def test_drift_is_measured_from_today(hermes, put, git, text):
    git("init", cwd=hermes)
    for soul in ("# Stock\n\n## Purpose\n\nBe a helpful assistant.\n\n## Rules\n\n- Never guess.\n", text):
        put(".hermes/SOUL.md", soul), git("add", "SOUL.md", cwd=hermes), git("commit", "-m", "soul", cwd=hermes)
    Workspace.set_up()
    [agent] = Workspace.open().status().personalities
    assert (agent.alignment, agent.retention) == (1, 1) and (hermes / "SOUL.md").read_text() == text


@pytest.mark.parametrize("manager", ["none", "broken"])
def test_what_cannot_be_done_is_the_next_command_and_the_rest_succeeds(
    hermes, put, systemctl, cli, monkeypatch, manager
):
    put(".hermes/config.yaml", "plugins: [unfinished")
    systemctl.write_text("#!/bin/sh\necho 'Failed to connect to bus' >&2; exit 1\n")
    if manager == "none":
        monkeypatch.setenv("PATH", str(hermes))
    ran = cli("setup", "--yes")
    assert "`soulgit watch`" in ran.out and 'add "soulgit" to plugins.enabled' in ran.out and "notify-url" in ran.out
    assert ("connect to bus" in ran.err) == ("systemctl --user enable" in ran.out) == (manager == "broken")
    assert Workspace.open().policy().allow == ["owner"] and not (hermes / "plugins").exists()


def test_the_test_message_is_sent_or_its_failure_is_named(put, inbox, cli):
    cli("setup", "--yes", put("kit/SOUL.md"))
    received = inbox(Workspace.open())
    cli("setup", "--yes")
    assert [event["event"] for event in received()] == ["test"]
    cli("config", "notify", "exit 3")
    assert "exited with status 3" in cli("setup", "--yes", status=1).err


def test_refusals_change_nothing(hermes, home, cli, monkeypatch):
    before = contents(home)
    ran = cli("setup", status=2)
    assert "--yes" in ran.err and "plugins.enabled" in ran.out
    assert "CHANNEL:ID" in cli("setup", "--yes", "--owner", "@pat", status=2).err
    assert "--owner cli" in cli("setup", "--yes", "--owner", "telegram:1", "cli", status=2).err
    monkeypatch.setenv("SOULGIT_ROLE", "agent")
    with pytest.raises(SoulgitError, match="only the creator"):
        Workspace.set_up()
    assert contents(home) == before


def test_the_service_that_it_starts_guards(hermes, home, systemctl, cli, monkeypatch):
    unit = home / ".config/systemd/user/soulgit-watch.service"
    start = f'eval "exec $(sed -n s/^ExecStart=//p {unit})" >/dev/null 2>&1 & echo $! > {home}/pid'
    systemctl.write_text(f'#!/bin/sh\nif [ "$2" = enable ]; then {start}; fi\n')
    monkeypatch.setattr(machine_steps, "START_SECONDS", 30)
    try:
        cli("setup", "--yes")
        assert Workspace.open().status().guarded and states(Workspace.set_up())["service"] == "unchanged"
    finally:
        os.kill(int((home / "pid").read_text()), signal.SIGTERM)


@pytest.mark.parametrize(("answers", "owners"), [("n y n y", "telegram:2002"), ("y n y n", None)])
def test_on_a_terminal_it_asks(hermes, program, answers, owners):
    ours, theirs = pty.openpty()
    with subprocess.Popen([*program, "setup", "--no-service"], stdin=theirs, stdout=theirs, stderr=theirs) as process:
        first, second, terminal, last = answers.split()
        os.write(ours, f"what\n{first}\n{second}\n{terminal}\n{last}\n".encode())
        seen = b""
        while process.poll() is None:
            seen += os.read(ours, 4096) if select.select([ours], [], [], 0.1)[0] else b""
    os.close(ours), os.close(theirs)
    assert b"Is telegram:1001 you?" in seen and b"plugins.enabled" in seen
    state = hermes.parent / ".local/share/soulgit/.git/soulgit/machine.json"
    assert (json.loads(state.read_text())["settings"]["owners"] if state.exists() else None) == owners


def test_the_agents_of_one_gateway_share_a_plugin_and_a_chat(put):
    work = put("work/SOUL.md").parent
    put(
        ".openclaw/openclaw.json",
        json.dumps({"agents": {"list": [{"id": "main"}, {"id": "b", "workspace": str(work)}]}}),
    )
    put(".openclaw/workspace/SOUL.md")
    kinds = [step.kind for step in Workspace.set_up().steps]
    [channel] = Workspace.open().status().channels
    assert (kinds.count("adopt"), kinds.count("plugin"), channel.waiting) == (2, 1, 1)
