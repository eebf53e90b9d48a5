"""Which soul a runtime loads: when it is adopted, and ever after."""

import json
import os
import shutil

import pytest

from soulgit.runtimes import agents_at, discover, link_standing, new_agents, runtime_of
from tests.runtimes.shapes import CONFIG, NANOBOT, OPENCLAW


def build(shape, home, monkeypatch):
    for name, value in shape.build(home).items():
        monkeypatch.setenv(name, value)


def workspace_setting(path):
    return json.dumps({"agents": {"defaults": {"workspace": str(path)}}})


def stamps(paths):
    return [os.path.lexists(path) and (*path.lstat()[:7], path.lstat().st_mtime_ns) for path in paths]


@pytest.mark.parametrize("name", OPENCLAW)
def test_openclaws_workspaces(home, monkeypatch, name):
    build(OPENCLAW[name], home, monkeypatch)
    agents, notes = discover()
    assert {agent.home.name: str(agent.soul.parent.relative_to(home)) for agent in agents} == OPENCLAW[name].workspaces
    assert len(notes) == ("relative" in name)
    assert {link_standing(agent).state for agent in agents} == {"unsure" if notes else "loaded"}
    assert new_agents(agents) == []


@pytest.mark.parametrize("name", NANOBOT)
def test_a_second_nanobots_workspace(home, monkeypatch, name):
    build(NANOBOT[name], home, monkeypatch)
    notes = []
    [agent] = agents_at(home / ".nanobot-two", notes)
    assert agent.soul == home / NANOBOT[name].workspaces["nanobot"] / "SOUL.md"
    assert any("--workspace" in note for note in notes) == (name != "its own")


@pytest.mark.parametrize(
    ("include", "part", "cause"),
    [
        ("'gone.json'", "", "No such file"),
        ("'part.json'", "{token: hunter2", "not valid JSON5"),
        ("'part.json'", "{$include: 'openclaw.json'}", "in a circle"),
        ("['part.json', 7]", "{}", "not a path"),
        ("'../part.json'", "{}", "OPENCLAW_INCLUDE_ROOTS"),
    ],
)
def test_an_include_that_cannot_be_followed_is_said(home, write, include, part, cause):
    write(home / CONFIG, f"{{agents: {{$include: {include}}}}}")
    write(home / ".openclaw/part.json", part)
    write(home / "part.json", part)
    write(home / ".openclaw/workspace/SOUL.md")
    [agent], [note] = discover()
    assert "$include" in note and cause in note and "hunter2" not in note
    assert (link_standing(agent).state, note in link_standing(agent).reason) == ("unsure", True)


@pytest.mark.parametrize("config", ["[" * 100_000, '{"agents": 7}', '{"agents": {"entries": {"main": 1}}}', "\0"])
def test_no_config_stops_discovery(home, write, config):
    write(home / CONFIG, config)
    write(home / ".openclaw/workspace/SOUL.md")
    assert [agent.id for agent in discover()[0]] == ["openclaw"]


@pytest.mark.parametrize(("root", "config"), [(".openclaw", "openclaw.json"), (".nanobot", "config.json")])
class TestHomesThatTravel:
    def test_a_workspace_that_moves(self, home, write, root, config):
        old = write(home / root / "workspace/SOUL.md")
        [agent] = agents_at(old)
        before = link_standing(agent)
        seen = stamps(before.depends_on)
        write(home / root / config, workspace_setting("~/new"))
        after = link_standing(agent)
        assert (before.state, after.state, after.instead) == ("loaded", "not_loaded", home / "new/SOUL.md")
        assert str(after.instead) in after.reason
        assert stamps(before.depends_on) != seen
        write(after.instead)
        assert new_agents([agent]) == []
        notes = []
        assert agents_at(old, notes)[0].runtime == "file"
        assert any(str(after.instead) in note for note in notes)

    def test_a_home_shared_with_a_container(self, home, write, root, config):
        write(home / root / config, workspace_setting(f"/no-such-folder/node/{root}/desk"))
        soul = write(home / root / "desk/SOUL.md")
        [agent], [note] = discover()
        assert (agent.soul, link_standing(agent).state) == (soul, "loaded")
        assert "does not exist here" in note

    def test_another_users_home(self, home, write, root, config):
        write(home / root / "workspace/SOUL.md")
        write(home / "pat" / root / config, workspace_setting(f"~/{root}/workspace"))
        soul = write(home / "pat" / root / "workspace/SOUL.md")
        [agent] = agents_at(home / "pat" / root)
        assert (agent.soul, link_standing(agent).state) == (soul, "loaded")

    def test_a_home_that_is_gone(self, home, write, root, config):
        write(home / root / config, workspace_setting("~/desk"))
        write(home / "desk/SOUL.md")
        [agent], _ = discover()
        (home / root).rename(home / f"{root}-old")
        assert link_standing(agent).state == "not_loaded"

    def test_a_variable_that_the_watcher_lacks(self, home, write, monkeypatch, root, config):
        write(home / root / config, workspace_setting("${DESK}"))
        monkeypatch.setenv("DESK", str(write(home / "desk/SOUL.md").parent))
        [agent], _ = discover()
        monkeypatch.delenv("DESK")
        assert (link_standing(agent).state, "${DESK}" in link_standing(agent).reason) == ("unsure", True)


def test_a_workspace_that_only_the_shell_named_is_a_doubt(home, write, monkeypatch):
    write(home / ".openclaw/workspace/SOUL.md")
    monkeypatch.setenv("OPENCLAW_WORKSPACE_DIR", str(write(home / "desk/SOUL.md").parent))
    [agent], _ = discover()
    monkeypatch.delenv("OPENCLAW_WORKSPACE_DIR")
    assert link_standing(agent).state == "unsure"


def test_agents_join_and_leave_openclaws_roster(home, write):
    def roster(*names):
        entries = {name: {"workspace": str(write(home / name / "SOUL.md").parent)} for name in names}
        write(home / "srv/openclaw.json", json.dumps({"agents": {"ownership": "explicit", "entries": entries}}))

    roster("main", "ops")
    main, ops = agents_at(home / "srv")
    roster("main", "shop")
    assert [link_standing(agent).state for agent in (main, ops)] == ["loaded", "not_loaded"]
    assert [agent.id for agent in new_agents([main, ops])] == ["openclaw-shop"]


@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_openclaw_loads_no_linked_soul(home, write, link):
    (home / ".openclaw/workspace").mkdir(parents=True)
    link(write(home / "kit.md"), home / ".openclaw/workspace/SOUL.md")
    [agent], [note] = discover()
    found = link_standing(agent)
    assert (found.state, f"{found.reason}; {found.remedy}") == ("not_loaded", note)


def test_a_renamed_hermes_profile(home, write):
    profiles = home / ".hermes/profiles"
    for folder in (profiles.parent, profiles / "ann", profiles / "cy"):
        write(folder / "SOUL.md")
    adopted, _ = discover()
    ann = adopted[1]
    (profiles / "ann").rename(profiles / "bea")
    gone = link_standing(ann, adopted)
    (profiles / "ann/cron").mkdir(parents=True)
    write(ann.soul)
    stub = link_standing(ann, adopted)
    assert (gone.state, stub.state) == ("not_loaded", "unsure")
    assert gone.instead == stub.instead == profiles / "bea/SOUL.md"
    assert [agent.id for agent in new_agents(adopted)] == ["hermes-bea"]
    write(profiles / "ann/.env", "")
    assert link_standing(ann, adopted).state == "loaded"


def test_claude_code_is_adopted_only_when_asked_for(home, write):
    user, project = write(home / ".claude/CLAUDE.md"), write(home / "my app/.claude/CLAUDE.md")
    assert discover() == ([], []) and new_agents([]) == []
    assert discover(claude_code=True)[0] == agents_at(user) == agents_at(user.parent)
    found = [*agents_at(user), *agents_at(home / "my app"), *agents_at(project)]
    assert [(agent.runtime, agent.id) for agent in found] == [
        ("claude-code", name) for name in ("claude", "claude-my-app", "claude")
    ]
    assert found[1].home.parent == home / ".claude/projects" and found[1].home.name.endswith("-my-app")
    assert runtime_of(home / "my app") is None
    assert agents_at(write(home / "my app/SOUL.md").parent)[0].runtime == "file"
    shutil.rmtree(home / "my app")
    assert [link_standing(agent).state for agent in found[:2]] == ["loaded", "not_loaded"]


def test_a_nanobot_workspace_that_no_config_names(home, write):
    write(home / ".nanobot/config.json", workspace_setting("~/desk"))
    write(home / ".nanobot/old/.nanobot/workspace-id", "a" * 32)
    notes = []
    [agent] = agents_at(write(home / ".nanobot/old/SOUL.md").parent, notes)
    assert (agent.runtime, ["--workspace" in note for note in notes]) == ("nanobot", [True])


def test_a_stray_byte_in_a_comment_hides_no_setting(home, write):
    write(home / ".openclaw/.env", b"# caf\xe9\nOPENCLAW_WORKSPACE_DIR=~/desk\n")
    soul = write(home / "desk/SOUL.md")
    [agent], notes = discover()
    assert (agent.soul, notes) == (soul, [])


@pytest.mark.parametrize(
    ("variable", "root", "soul"),
    [
        ("HERMES_HOME", ".hermes", "SOUL.md"),
        ("OPENCLAW_STATE_DIR", ".openclaw", "workspace/SOUL.md"),
        ("CLAUDE_CONFIG_DIR", ".claude", "CLAUDE.md"),
    ],
)
def test_a_home_that_was_copied_and_selected(home, write, monkeypatch, variable, root, soul):
    [old] = agents_at(write(home / root / soul))
    monkeypatch.setenv(variable, str(home / root))
    assert link_standing(old).state == "loaded"
    monkeypatch.setenv(variable, str(shutil.copytree(home / root, home / "copy")))
    assert (link_standing(old).state, str(home / "copy") in link_standing(old).reason) == ("unsure", True)
    assert link_standing(old, agents_at(home / "copy")).state == "loaded"
