import json
import re
import subprocess
import sys

import pytest

from soulgit.errors import SoulgitError
from soulgit.runtimes import Agent, agents_at, discover, genesis, runtime_of


def souls(home):
    return {agent.id: str(agent.soul.parent.relative_to(home)) for agent in discover()[0]}


def test_importing_loads_no_runtime():
    code = "import sys, soulgit.runtimes; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"sqlite3", "json5", "zstandard", "soulgit.runtimes.hermes"} & set(loaded)


def test_finds_every_runtime_in_its_default_place(home, write):
    assert discover() == ([], [])
    expected = {
        "automaton": ".automaton",
        "hermes": ".hermes",
        "hermes-work": ".hermes/profiles/work",
        "openclaw": ".openclaw/workspace",
        "openclaw-lab": ".openclaw-lab/workspace",
        "nanobot": ".nanobot/workspace",
    }
    for folder in (*expected.values(), ".hermes/profiles/Not A Profile"):
        write(home / folder / "SOUL.md")
    assert souls(home) == expected
    for agent in discover()[0]:
        assert agents_at(agent.soul) == [agent]
        assert agent in agents_at(agent.soul.parent)
        agent.home.mkdir(parents=True, exist_ok=True)
        assert agent in agents_at(agent.home)
        assert runtime_of(agent.soul.parent) == agent.runtime
    assert runtime_of(home) is None


def test_follows_the_runtimes_variables(home, write, monkeypatch):
    for folder in ("h", "h/profiles/a", "h/profiles/b", "w"):
        write(home / folder / "SOUL.md")
    (home / "state").mkdir()
    monkeypatch.setenv("HERMES_HOME", str(home / "h/profiles/a"))
    monkeypatch.setenv("OPENCLAW_STATE_DIR", "~/state")
    monkeypatch.setenv("OPENCLAW_WORKSPACE_DIR", str(home / "w"))
    assert souls(home) == {"hermes": "h", "hermes-a": "h/profiles/a", "hermes-b": "h/profiles/b", "openclaw": "w"}


@pytest.mark.parametrize(
    "agents",
    [
        "entries: {ops: {}, main: {default: true}, Ada: {workspace: '~/ada'},}",
        "list: [{id: 'main'}, {id: 'ops'}, {id: 'Ada', workspace: '${HOME}/ada'}, 7]",
    ],
)
@pytest.mark.parametrize(
    ("defaults", "main", "ops"),
    [("", ".openclaw/workspace", ".openclaw/workspace-ops"), ("workspace: '~/all'", "all", "all/ops")],
)
def test_reads_both_layouts_of_openclaws_config(home, write, agents, defaults, main, ops):
    write(home / ".openclaw/openclaw.json", f"// mine\n{{agents: {{defaults: {{{defaults}}}, {agents}}}}}")
    for folder in (main, ops, "ada"):
        write(home / folder / "SOUL.md")
    assert souls(home) == {"openclaw": main, "openclaw-ops": ops, "openclaw-ada": "ada"}
    assert agents_at(home / "ada") == [
        Agent("openclaw", "openclaw-ada", home / "ada/SOUL.md", home / ".openclaw/agents/ada")
    ]
    assert runtime_of(home / "ada") == "openclaw"


def test_a_broken_config_is_named_but_not_quoted(home, write):
    config = write(home / ".openclaw/openclaw.json", "{token: hunter2")
    write(home / ".openclaw/workspace/SOUL.md")
    (home / ".hermes").mkdir()
    agents, notes = discover()
    assert [agent.id for agent in agents] == ["openclaw"]
    assert sorted(notes, reverse=True) == [
        f"hermes has no readable soul at {home}/.hermes/SOUL.md",
        f"cannot parse {config}, so the default locations were used",
    ]


def test_nanobots_workspace_can_be_anywhere(home, write):
    write(home / ".nanobot/config.json", json.dumps({"agents": {"defaults": {"workspace": "~/bot"}}}))
    soul = write(home / "bot/SOUL.md")
    write(home / "bot/.nanobot/workspace-id", "a" * 32)
    assert (
        agents_at(soul)
        == agents_at(soul.parent)
        == discover()[0]
        == [Agent("nanobot", "nanobot", soul, home / ".nanobot")]
    )


def test_ids_are_valid_and_distinct(home, write):
    for name in ("x" * 64, "x" * 63):
        write(home / ".hermes/profiles" / name / "SOUL.md")
    ids = [agent.id for agent in discover()[0]]
    assert len(set(ids)) == 2
    ids += [agents_at(write(home / name))[0].id for name in ("魂.md", "_My Bot!/SOUL.md", "Ada.md")]
    assert ids[2:] == ["agent", "my-bot", "ada"]
    assert all(re.fullmatch("[a-z0-9][a-z0-9_-]{0,63}", name) for name in ids)


def test_a_linked_soul_stays_the_link(home, write):
    (home / ".hermes").mkdir()
    (home / ".hermes/SOUL.md").symlink_to(write(home / "dotfiles/kit.md"))
    assert agents_at(home / ".hermes/SOUL.md")[0].soul == home / ".hermes/SOUL.md"


@pytest.mark.parametrize("runtime", ["automaton", "hermes"])
def test_a_copied_database_can_be_adopted_but_marks_no_home(home, write, database, runtime):
    write(home / "copy/SOUL.md")
    database(home / "copy/state.db", runtime)
    assert runtime_of(home / "copy") is None
    assert [agent.runtime for agent in agents_at(home / "copy")] == [runtime]


def test_a_veles_workspace_belongs_to_no_runtime(home, write):
    folder = home / ".veles/workspace"
    for name in (
        "SOUL.md",
        "personality.json",
        "AGENTS.md",
        "memory/.dream_cursor",
        "skills/a/SKILL.md",
        "cron/jobs.json",
    ):
        write(folder / name)
    write(folder / "sessions/main.jsonl", [{"_type": "metadata"}])
    assert runtime_of(folder) is None
    assert agents_at(folder)[0].runtime == "file"


def test_a_home_is_known_by_its_marks_wherever_it_is(home, write):
    write(home / "srv/claw/openclaw.json", "{}")
    write(home / "srv/auto/automaton.json", "{}")
    write(home / "srv/bot/.nanobot/workspace-id", "a" * 32)
    folders = ("claw", "claw/workspace", "auto", "bot", "", "auto/souls")
    assert [runtime_of(home / "srv" / name) for name in folders] == [
        "openclaw",
        "openclaw",
        "automaton",
        "nanobot",
        None,
        None,
    ]


@pytest.mark.parametrize("name", ["", "missing.md", ".hermes"])
def test_no_soul_is_refused(home, name):
    (home / ".hermes").mkdir()
    with pytest.raises(SoulgitError, match="there is no soul at"):
        agents_at(home / name)


@pytest.mark.parametrize(
    ("config", "expected"),
    [('{"genesisPrompt": " Sell maps. "}', "Sell maps."), ('{"genesisPrompt": 1}', None), ("{", None)],
)
def test_genesis_comes_from_automatons_config(home, write, config, expected):
    write(home / ".automaton/automaton.json", config)
    assert genesis(agents_at(write(home / ".automaton/SOUL.md"))[0]) == expected
