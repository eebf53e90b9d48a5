import json
import shlex
from pathlib import Path

from soulgit.soul.starter import DEFAULT_GENESIS


def test_a_personalitys_life(ws, cli):
    assert DEFAULT_GENESIS in cli("personality", "create", "rev").err
    assert cli("personality", "create", "twin", "--from", "main", "--name", "Twin", "--json").json["name"] == "Twin"
    cli("personality", "rename", "rev", "rex")
    cli("personality", "use", "rex")
    assert [line.split()[:2] for line in cli("personality", "list").out.splitlines()] == [
        ["main", "Ada"],
        ["*", "rex"],
        ["twin", "Twin"],
    ]
    assert "personality restore twin" in cli("personality", "delete", "twin").err
    assert [entry["id"] for entry in cli("personality", "list", "--json").json["personalities"]] == ["main", "rex"]
    assert cli("personality", "restore", "twin", "--json").json["name"] == "Twin"
    assert cli("personality", "delete", "main", "--json", status=1).json["error"]["code"] == "forbidden"


def test_migrate_needs_no_workspace(home, cli):
    (home / "data").mkdir()
    (home / "data/jobs.json").write_text(old := '{"agentId": "rev", "key": "agent:rev:cron:1", "text": "agent:a:b"}')
    assert cli("personality", "migrate", "data", "--json").json["keys"] == 2
    assert json.loads((home / "data-migrated/jobs.json").read_text()) == {
        "personalityId": "rev",
        "key": "personality:rev:cron:1",
        "text": "agent:a:b",
    }
    assert (home / "data/jobs.json").read_text() == old
    assert cli("personality", "migrate", "data", "--json", status=1).json["error"]["code"] == "target_exists"


def test_the_prompt_is_exact_and_warnings_go_to_stderr(ws, cli):
    (ws.path / "AGENTS.md").write_text("x" * 50)
    arguments = ("prompt", "--project", ".", "--max-chars", "20", "--overlay", "Use \x1b[1mbold\u200b.")
    ran, layers = cli(*arguments), cli(*arguments, "--json").json
    assert ran.out.startswith(f"{layers['stable']}\n\n{layers['context']}\n\n")
    assert ran.out.endswith("\n\nUse \x1b[1mbold\u200b.\n")
    assert "30 were cut" in ran.err
    sizes = {
        name: int(size.replace(",", "")) for name, size in map(str.split, cli(*arguments, "--sizes").out.splitlines())
    }
    assert (sizes, sizes["total"]) == (layers["sizes"], len(ran.out) - 1)
    assert cli("prompt", "--raw").data.startswith((ws.path / "SOUL.md").read_bytes())


def test_the_skills_commands_work_for_an_agent(ws, cli, monkeypatch):
    skill = (Path(__file__).parents[2] / "skills/soulgit/SKILL.md").read_text()
    commands = [shlex.split(line, comments=True)[1:] for line in skill.splitlines() if line.startswith("soulgit ")]
    ws.update("boundaries", add="Ask before spending.", reason="first rule")
    monkeypatch.setenv("SOULGIT_ROLE", "agent")
    for command in commands:
        cli(*command)
    assert (len(ws.log()), len(ws.proposals())) == (2, 3)
