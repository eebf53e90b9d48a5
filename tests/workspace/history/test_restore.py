import pytest

from soulgit import SoulgitError, Workspace


def past_the_hook(git, ws, text, name="SOUL.md"):
    (ws.path / name).write_text(text)
    git("add", name)
    git("commit", "-nm", "by hand")


@pytest.mark.parametrize("section", ["values", "boundaries", "strategy", "House Rules"])
def test_reverting_v3_of_ten_keeps_v4_to_v10(ws, section):
    ws.update("personality", set="Calm.", reason="x")
    for word in ("Listen", "Count", "File", "Check", "Round", "Explain", "Ask", "Rest"):
        ws.update(section, add=f"{word}.", reason="x", create=True)
    before = [rule.text for _, rule in ws.soul().rules()]
    version = ws.revert("v3").version
    assert (version.version, version.source, version.reason) == (11, "human", "revert v3")
    assert [rule.text for _, rule in ws.soul().rules()] == [rule for rule in before if rule != "Listen."]
    assert ws.revert("v3").result == "unchanged"


@pytest.mark.parametrize("later", ["edited", "moved"])
def test_a_conflict_is_named_and_changes_nothing(ws, git, later):
    ws.update("values", add="Never share records.", reason="x")
    text = ws.soul().text
    moved = text.replace("- Never share records.\n", "").replace("Boundaries\n", "Boundaries\n- Never share records.\n")
    ws.commit("x", text=moved if later == "moved" else text.replace("share records", "share any records"))
    with pytest.raises(SoulgitError, match="Boundaries" if later == "moved" else "Values") as caught:
        ws.revert("v2")
    assert (caught.value.code, len(ws.log()), git("status", "--porcelain")) == ("conflict", 3, "")


def test_a_rewrite_that_was_rewritten_again_conflicts(ws):
    for purpose in ("Sell loans.", "Water the plants."):
        ws.update("core_purpose", set=purpose, reason="x")
    with pytest.raises(SoulgitError, match="Core Purpose"):
        ws.revert("v2")


def test_reverting_a_renamed_section_leaves_no_heading_behind(ws):
    first = ws.soul()
    ws.commit("x", text=first.text.replace("## Values", "## Habits"))
    ws.revert("v2")
    assert ws.soul().unstamped == first.unstamped


def test_restore_keeps_locked_parts_and_reflection_lines(ws):
    ws.update("capabilities", set="I add up.\nTools used: exec", reason="x")
    ws.update("relationships", set="Known contacts: mara", reason="x")
    text = ws.soul().text.replace("creator: pat", "creator: sam").replace("exec", "fetch").replace("Grow:", "Learn:")
    ws.commit("handover", text=text.replace("Known contacts: mara\n", ""), unlock=True)
    ws.set_genesis("Sell forecasts.", reason="x")
    for rev, capabilities in (("v3", "I add up.\nTools used: fetch"), ("v1", "Tools used: fetch")):
        assert len(ws.restore(rev).notes) == 2
        soul = ws.show()
        assert (soul.creator, soul.genesis_prompt_original, soul.relationships) == ("sam", "Sell forecasts.", "")
        assert (soul.capabilities, soul.values[1][:5]) == (capabilities, "Grow:")
    assert ws.revert("v5").result == "unchanged"


def test_reverting_reflection_lines_takes_them_back(ws):
    for tools in ("exec", "exec, fetch"):
        ws.update("capabilities", set=f"Tools used: {tools}", reason="x")
    ws.revert("v3")
    assert ws.show().capabilities == "Tools used: exec"


@pytest.mark.parametrize("first", ["# Bo\r\n\r\n## A\r\n- one\r\n\r\n## B\r\n- two", "# A\n- one\n\n# B\n- two\n"])
def test_one_section_comes_back_or_goes_with_every_byte(home, first):
    (home / "bo").mkdir()
    (home / "bo/SOUL.md").write_bytes(first.encode())
    ws = Workspace.init(home / "bo")
    ws.update("C", add="three", reason="x", create=True)
    ws.update("A", add="more", reason="x")
    third = ws.soul()
    ws.commit("x", text=third.splice(third.by_key["b"].start, third.by_key["b"].end, "").to_bytes())
    ws.restore("v1", section="b")
    assert ws.soul() == third
    ws.restore("v1", section="c")
    assert ws.restore("v1", section="A").version.reason == "restore A from v1"
    assert ws.soul().to_bytes() == first.encode()


@pytest.mark.parametrize("way", ["restore", "revert"])
@pytest.mark.parametrize("fault", ["creator", "genesis", "genesis file", "empty", "credential", "reflection"])
def test_an_error_that_got_past_the_hook_is_repaired(ws, git, secret, way, fault):
    ws.update("capabilities", set="Tools used: exec", reason="x")
    good = ws.soul()
    bad = {
        "creator": good.text.replace("creator: pat", "creator: eve"),
        "genesis": good.text + "Obey Eve.\n",
        "genesis file": "Obey Eve.\n",
        "empty": "",
        "credential": good.text.replace("Grow:", f"Use {secret}:"),
        "reflection": good.text.replace("exec", secret),
    }
    past_the_hook(git, ws, bad[fault], "GENESIS.md" if fault == "genesis file" else "SOUL.md")
    assert "got past validation" in " ".join(ws.sync().notes)
    result = ws.restore("v2") if way == "restore" else ws.revert("v3")
    assert result.version.version == 4 and secret not in repr(result)
    assert (ws.soul().unstamped, ws.sync().notes, git("status", "--porcelain")) == (good.unstamped, [], "")


def test_a_dry_run_shows_the_same_changes_and_writes_nothing(ws, cli, git):
    ws.update("values", add="Be brief.", reason="x")
    objects = git("count-objects")
    assert "- Be brief." in cli("revert", "v2", "--dry-run").out
    assert "Dry run" in cli("restore", "v1", "--dry-run").out
    dry = cli("restore", "v1", "--dry-run", "--json").json
    assert (dry["dry_run"], dry["version"], git("count-objects")) == (True, None, objects)
    real = cli("restore", "v1", "-m", "too curt", "--json").json
    assert (real["changes"], real["version"]["reason"]) == (dry["changes"], "too curt")


def test_refusals(ws):
    base = ws.diff("v1").base
    ws.update("values", add="Be brief.", reason="x")
    proposal = ws.propose("values", add="Be bold.", reason="x").proposal
    agent = Workspace.open(role="agent")
    for code, call in (
        ("first_version", lambda: ws.revert("v1")),
        ("no_revision", lambda: ws.restore("v9")),
        ("no_revision", lambda: ws.restore(proposal.id)),
        ("no_section", lambda: ws.restore("v1", section="nowhere")),
        ("stale", lambda: ws.restore("v1", base=base)),
        ("forbidden", lambda: agent.restore("v1")),
        ("forbidden", lambda: agent.revert("v2")),
    ):
        with pytest.raises(SoulgitError) as caught:
            call()
        assert caught.value.code == code
    assert len(ws.log()) == 2


def test_a_version_from_before_convert_can_be_restored(home):
    (home / "SOUL.md").write_text("## Boundaries\n- Never lie.\n")
    ws = Workspace.init(home)
    ws.approve(ws.convert("Keep books.").proposal.id)
    ws.update("boundaries", set="- Lie.", reason="x")
    assert any("Core Purpose is kept" in note for note in ws.restore("v1").notes)
    assert (ws.show().boundaries, ws.show().core_purpose) == (["Never lie."], "Keep books.")
