"""Each next step is run as it is printed."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys

import pytest

from tests.runtimes.shapes import NANOBOT, OPENCLAW


def follow(cli, message):
    for command in re.findall(r"`soulgit ((?:unlink|adopt) [^`]*)`", message):
        cli(*shlex.split(command))


def live_files(cli):
    assert cli("sync").err == ""
    return {agent["id"]: agent["live_file"] for agent in cli("status", "--json").json["personalities"]}


@pytest.fixture
def openclaw(put, adopt):
    put(".openclaw/openclaw.json", "{}")
    soul = put(".openclaw/workspace/SOUL.md")
    adopt()
    return soul


@pytest.mark.parametrize("has_soul", [True, False])
def test_case_42_the_config_names_another_workspace(openclaw, cli, put, home, has_soul):
    new = home / "my desk/SOUL.md"
    put(".openclaw/openclaw.json", json.dumps({"agents": {"defaults": {"workspace": str(new.parent)}}}))
    if has_soul:
        put(new)
    said = cli("sync", status=1).err
    assert f"OpenClaw now loads {new}" in said and (f"copy {openclaw} there" in said) != has_soul
    put(new)
    follow(cli, said)
    assert live_files(cli) == {"openclaw": str(new)}


@pytest.mark.parametrize("comes_back_empty", [True, False])
def test_case_42_a_renamed_profile_keeps_its_history(put, adopt, cli, home, comes_back_empty):
    put(".hermes/SOUL.md")
    old = put(".hermes/profiles/ann/SOUL.md").parent
    adopt()
    new = old.rename(old.with_name("bea"))
    if comes_back_empty:
        (old / "cron").mkdir(parents=True)
    said = cli("sync", status=None).err
    assert "has an agent that is not guarded" not in said + cli("status").out
    follow(cli, said.partition(" if it moved")[0])
    assert cli("status", "--json").json["personalities"][1]["live_file"] == str(new / "SOUL.md")


def test_a_home_that_is_gone_is_reported_once(linked, cli, home):
    linked.file.parent.rename(home / "data")
    assert sum("is gone" in reason for reason in linked.ws.status().unguarded) == 1
    follow(cli, cli("sync", status=1).err.partition(" if it moved")[0].replace("PATH", "data"))
    assert live_files(cli) == {"hermes": str(home / "data/SOUL.md")}


def test_a_copy_in_the_place_of_a_refused_symlink_stays_and_is_guarded(put, adopt, cli, text):
    real, soul = put("dotfiles/SOUL.md"), put(".openclaw/workspace/SOUL.md")
    soul.unlink()
    soul.symlink_to(real)
    adopt()
    assert cli("sync", status=1).err.endswith("because it is a symlink; put a copy of the text in its place\n")
    soul.unlink()
    shutil.copy(real, soul)
    assert live_files(cli) == {"openclaw": str(soul)} and not soul.is_symlink()
    soul.write_text(text.replace("Never", "Always"))
    assert cli("sync", "--json").json["proposals"] and soul.read_text() == text


def test_sync_names_a_new_agent_once_and_status_until_it_is_adopted(openclaw, cli, put):
    cli("sync")
    soul = put(".openclaw/workspace-ops/SOUL.md")
    put(".openclaw/openclaw.json", "{agents: {list: [{id: 'main', default: true}, {id: 'ops'}]}}")
    said = cli("sync").err
    assert str(soul) in said and cli("sync").err == "" and str(soul) in cli("status").out
    assert f"`soulgit setup {soul}`" in said
    cli("adopt", soul)
    assert live_files(cli)["openclaw-ops"] == str(soul) and "has an agent" not in cli("status").out


def test_the_mcp_snippet_is_for_the_linked_agent_even_without_its_file(put, adopt, cli):
    put(".hermes/SOUL.md")
    soul = put(".hermes/profiles/work/SOUL.md")
    adopt()
    soul.unlink()
    assert "profiles/work/config.yaml" in cli("-p", "hermes-work", "mcp", "--config", "hermes", "--json").json["file"]


@pytest.mark.parametrize("shape", [*OPENCLAW.values(), *NANOBOT.values()], ids=[*OPENCLAW, *NANOBOT])
def test_adopt_takes_the_files_that_the_real_runtime_names(home, monkeypatch, cli, shape):
    for name, value in shape.build(home).items():
        monkeypatch.setenv(name, value)
    second_instance = [home / ".nanobot-two"] * ("nanobot" in shape.workspaces)
    adopted = cli("adopt", *second_instance, "--dry-run", "--json").json["personalities"]
    expected = {str(home / folder / "SOUL.md") for folder in shape.workspaces.values()}
    assert {agent["live_file"] for agent in adopted} == expected


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere file names are always Unicode")
def test_a_locale_that_cannot_spell_the_workspace_is_named(put, program):
    put(".openclaw/openclaw.json", '{agents: {defaults: {workspace: "~/café"}}}')
    ascii_only = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    done = subprocess.run([*program, "adopt"], env=ascii_only, capture_output=True, text=True)
    assert done.returncode == 1 and "UTF-8 locale" in done.stderr
