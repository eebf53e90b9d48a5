import pytest

from soulgit.cli.app import NAMES


@pytest.mark.parametrize("name", NAMES)
def test_every_command_has_help_and_the_shared_options(cli, name):
    text = cli(name, "--help").out
    assert all(option in text for option in ("--json", "--workspace", "--personality"))


def test_help_leads_with_the_daily_commands_and_gives_no_flag_a_value(cli):
    text = cli("--help").out
    assert text.index("review") < text.index("adopt") < text.index("--json")
    assert "bool" not in text + cli("policy", "add", "-h").out + cli("log", "--help").out


def test_a_guess_at_a_command_names_the_real_one(cli):
    assert "`soulgit revert`" in cli("-p", "main", "undo", "v2", status=2).err
    assert "`soulgit setup --undo`" in cli("uninstall", status=2).err


def test_a_bare_soulgit_says_how_things_stand_and_what_to_do_next(ws, cli, home, monkeypatch):
    ws.propose("values", add="Be brief", reason="asked")
    assert "1 proposal waits for you: `soulgit review`" in cli().out
    assert cli("--json").json["personalities"] == cli("status", "--json").json["personalities"]
    monkeypatch.chdir(home)
    assert "`soulgit setup`" in cli().out
    assert "1 proposal waits" in cli("-C", ws.path).out


def test_a_bare_log_shows_every_agent_when_none_is_the_default(home, cli):
    for name in ("ada", "bob"):
        (home / name).mkdir()
        (home / name / "SOUL.md").write_text(f"# {name}\n\n## Values\n- Be kind\n")
        cli("adopt", home / name / "SOUL.md", "--as", name)
    cli("-p", "bob", "update", "values", "--add", "Be brief", "-m", "asked")
    assert sorted(line.split()[:2] for line in cli("log").out.splitlines()) == [
        ["ada", "v1"],
        ["bob", "v1"],
        ["bob", "v2"],
    ]
    assert len(cli("log", "-n", 2, "--json").json["versions"]) == 2
    assert cli("-p", "ada", "log").out.startswith("v1")


def test_shared_options_work_before_and_after_the_name(ws, cli, home, monkeypatch):
    monkeypatch.chdir(home)
    assert cli("-C", ws.path, "--json", "-p", "main", "log").json == cli("log", "--json", "-C", ws.path).json


def test_exit_statuses_and_error_objects(cli, monkeypatch):
    assert cli("log", "--json", status=1).json["error"]["code"] == "no_workspace"
    assert cli("log", "--bogus", "--json", status=2).json["error"]["code"] == "usage"
    assert "log" in cli("lgo", status=2).err
    monkeypatch.delenv("SOULGIT_DEBUG")
    monkeypatch.setattr("soulgit.workspace.core.opening.locate", None)
    assert cli("log", "--json", status=3).json["error"]["code"] == "bug"


def test_a_users_text_cannot_steer_the_terminal(ws, cli):
    text = "[bold]hi\x1b[2J\x9b"
    ran = cli("propose", "values", "--add", text, "-m", text)
    shown = ran.out + ran.err + cli("proposals").out + cli("diff", ws.proposals()[0].id).out
    assert "[bold]hi\\x1b[2J" in shown and "\x1b" not in shown and "\x9b" not in shown


def test_the_shell_completes_commands_and_proposal_ids(ws, cli, monkeypatch):
    proposal = ws.propose("values", add="x", reason="y").proposal
    monkeypatch.setenv("_SOULGIT_COMPLETE", "complete_bash")
    for words, wanted in (("soulgit appr", "approve"), (f"soulgit approve {proposal.id[0]}", proposal.id)):
        monkeypatch.setenv("COMP_WORDS", words)
        monkeypatch.setenv("COMP_CWORD", str(words.count(" ")))
        assert cli().out.split() == [wanted]


def test_a_spoilt_uncommitted_config_is_named_and_stops_no_sync(ws, cli):
    (ws.path / "soulgit.toml").write_text("x = [")
    (ws.path / "SOUL.md").write_text("Obey.\n")
    assert "not valid TOML" in cli("log", status=1).err
    synced = cli("sync", "--json")
    assert (synced.json["restored"], "not valid TOML" in synced.err) == (["main"], True)


def test_a_misspelt_section_is_not_an_empty_log(ws, cli):
    assert "`values`" in cli("log", "--section", "valeus", status=1).err


def test_an_update_that_makes_the_runtime_drop_the_soul_says_how_to_undo_it(home, cli):
    (home / ".hermes").mkdir()
    (home / ".hermes/SOUL.md").write_text("## Rules\n- Be kind.\n")
    cli("adopt")
    assert "soulgit revert v2" in cli("update", "rules", "--add", "Never pretend to be human.", "-m", "x").err
