import shlex

import pytest

from soulgit import SoulgitError, Workspace, validate
from soulgit.soul.schema import STANDARD_SECTIONS

CUSTOM = b"\xef\xbb\xbf# Mine\r\n\r\n## Style\r\n* Be brief"


def test_case_9_the_starter_has_every_heading_and_no_finding(ws, git):
    soul = ws.soul()
    assert list(soul.by_key)[1:] == list(STANDARD_SECTIONS)
    assert all(soul.fields.values())
    assert validate(soul) == []
    assert git("status", "--porcelain") == ""
    assert git("log", "--format=%(trailers:key=Soul-Source,valueonly)") == "genesis"


def test_case_11_an_existing_soul_is_untouched_and_init_says_when_it_is_done(home, cli):
    (home / "SOUL.md").write_bytes(CUSTOM)
    assert cli("init", "--json").json["created"]
    assert "already" in cli("init").out
    assert (home / "SOUL.md").read_bytes() == cli("show").data == CUSTOM


def test_case_12_joining_a_repository_counts_its_past_and_leaves_its_work(home, git):
    git("init", "-b", "trunk")
    for name, text in (("SOUL.md", "- one\n"), ("code.py", "x\n"), ("SOUL.md", "- one\n- two\n")):
        (home / name).write_text(text)
        git("add", name)
        git("commit", "-m", f"write {name}")
    (home / "staged.txt").write_text("mine")
    git("add", "staged.txt")
    ws = Workspace.init(home)
    ws.update("values", add="Be kind", reason="why not")
    assert [(v.version, v.source, v.reason) for v in ws.log()] == [
        (3, "human", "why not"), (2, "external", "write SOUL.md"), (1, "external", "write SOUL.md")
    ]  # fmt: skip
    assert git("status", "--porcelain") == "A  staged.txt"
    assert git("log", "--oneline", "--", "staged.txt") == ""
    assert not ws.has_hooks()


def test_a_soul_that_an_enclosing_repository_tracks_is_not_shadowed(home, git):
    (home / "agent").mkdir()
    (home / "agent/SOUL.md").write_text("- one\n")
    git("init")
    git("add", ".")
    with pytest.raises(SoulgitError) as refusal:
        Workspace.init(home / "agent")
    assert "adopt" in refusal.value.hint
    assert not (home / "agent/.git").exists()


def test_a_runtimes_folder_gets_no_repository(home):
    (home / ".hermes").mkdir()
    (home / ".hermes/SOUL.md").write_text("I am Hermes.\n")
    with pytest.raises(SoulgitError, match="belongs to hermes"):
        Workspace.init(home / ".hermes")
    assert [file.name for file in (home / ".hermes").iterdir()] == ["SOUL.md"]


def test_a_workspace_in_the_home_folder_may_not_hide_the_adopted_agents(home):
    (home / "agent.md").write_text("- Be kind\n")
    Workspace.adopt_into(path=home / "agent.md")
    with pytest.raises(SoulgitError, match="would hide"):
        Workspace.init(home)


def test_a_given_genesis_goes_beside_a_soul_that_has_no_place_for_it(home):
    (home / "SOUL.md").write_text("## Mission\nSell hats.\n")
    ws = Workspace.init(home, genesis="Sell shoes.")
    assert (home / "GENESIS.md").read_text() == "Sell shoes.\n"
    assert ws.log()[0].alignment == pytest.approx((1 / 3 + 1 / 2) / 2)


def test_a_soul_with_a_credential_leaves_no_repository(home, secret):
    (home / "SOUL.md").write_text(f"- key {secret}\n")
    with pytest.raises(SoulgitError, match=r"SOUL\.md:1"):
        Workspace.init(home)
    assert not (home / ".git").exists()


def test_every_sample_initialises_shows_and_takes_a_rule(samples, home, cli):
    for number, sample in enumerate(sorted((samples / "souls").iterdir())):
        folder, data = home / str(number), sample.read_bytes()
        folder.mkdir()
        (folder / "SOUL.md").write_bytes(data)
        ws = Workspace.init(folder)
        assert cli("-C", folder, "show").data == data
        ws.update("boundaries", add="Ask before acting.", reason="test")
        after = (folder / "SOUL.md").read_bytes()
        same = next((index for index in range(len(data)) if data[index] != after[index]), len(data))
        assert after.endswith(data[same:]) and b"Ask before acting." in after, sample.name


def test_every_sample_history_replays(samples, home):
    for series in (samples / "histories").iterdir():
        first, *later = sorted(series.iterdir())
        (home / series.name).mkdir()
        (home / series.name / "SOUL.md").write_bytes(first.read_bytes())
        ws = Workspace.init(home / series.name)
        for step in later:
            (ws.path / "SOUL.md").write_bytes(step.read_bytes())
            assert ws.commit(step.name).changes
        assert [version.reason for version in ws.log()[:-1]] == [step.name for step in reversed(later)]
        assert ws.soul("v2").to_bytes() == later[0].read_bytes()


def test_the_command_in_a_hint_can_be_pasted_whatever_the_path(home):
    file = home / "Pat's agent $1.md"
    file.write_text("- Be kind\n")
    with pytest.raises(SoulgitError) as refusal:
        Workspace.init(file)
    assert shlex.split(refusal.value.hint.split("`")[1]) == ["soulgit", "adopt", str(file)]
