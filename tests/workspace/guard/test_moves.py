"""Each next step is run as it is printed."""

import json
import re
import shlex
import shutil

import pytest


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
    follow(cli, said)
    assert live_files(cli)["openclaw-ops"] == str(soul) and "has an agent" not in cli("status").out


def test_the_mcp_snippet_is_for_the_linked_agent_even_without_its_file(put, adopt, cli):
    put(".hermes/SOUL.md")
    soul = put(".hermes/profiles/work/SOUL.md")
    adopt()
    soul.unlink()
    assert "profiles/work/config.yaml" in cli("-p", "hermes-work", "mcp", "--config", "hermes", "--json").json["file"]
