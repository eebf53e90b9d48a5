"""A workspace of each format opens whole in every release. The `format-*` files are never made again.

Format 1 has every source, a whole, partial, edited, signed and plain approval, waiting, blocked and rejected
proposals, an unlock, a new genesis, an imported past, and a renamed and a deleted personality.

Format 2 has an agent that `setup` took in: a policy, edits that it kept and held with their causes, a file from another
folder, a skill with a binary and a script, a reverted and a restored file, an approval in part and one undone, a
genesis taken from a version, and a past with its authors.
"""

import json
import shutil
from pathlib import Path

import pytest

from soulgit import SoulgitError, Workspace

HERE = Path(__file__).parent
# A later release may judge a rule better, or word a message better.
FREE = {
    *("flag", "why", "gravity", "summary", "rules", "retention", "retention_lost"),
    *("message", "problems", "notes", "findings", "last_checked", "guarded"),
}


@pytest.fixture
def unpack(home, git, monkeypatch):
    def workspace(format):
        root = home / "workspace"
        git("init", root)
        git("fetch", "--update-head-ok", HERE / f"format-{format}.bundle", "refs/*:refs/*", cwd=root)
        git("reset", "--hard", cwd=root)
        for name, text in json.loads((HERE / f"format-{format}.files.json").read_text()).items():
            (home / name).parent.mkdir(parents=True, exist_ok=True)
            (home / name).write_text(text.replace("@HOME@", str(home)))
        monkeypatch.chdir(root)
        return root

    return workspace


def assert_holds(found, wanted, place):
    """Keys may have been added since."""
    if isinstance(wanted, dict):
        for key, value in wanted.items():
            assert key in found, f"{place}.{key}"
            if key not in FREE:
                assert_holds(found[key], value, f"{place}.{key}")
    elif isinstance(wanted, list):
        assert len(found) == len(wanted), place
        for index, (one, other) in enumerate(zip(found, wanted, strict=True)):
            assert_holds(one, other, f"{place}[{index}]")
    else:
        assert found == wanted, place


@pytest.mark.parametrize("format", [1, 2])
def test_it_gives_the_answers_and_the_json_keys_that_it_gave(unpack, format, home, cli):
    unpack(format)
    answers = json.loads((HERE / f"format-{format}.answers.json").read_text().replace("@HOME@", str(home)))
    assert len(answers) > 10
    for command, wanted in answers.items():
        assert_holds(cli(*command.split(), "--json").json, wanted, command)


def test_work_goes_on_in_format_1_and_keeps_it(unpack, home):
    ws = Workspace.open(unpack(1))
    assert ws.verify(signers=home / "allowed_signers", since="HEAD~1").valid
    newest = ws.log(1)[0].version
    waiting = next(proposal for proposal in ws.proposals() if proposal.state == "pending")
    assert ws.approve(waiting.id).version.version == newest + 1
    ws.restore_personality("retired")
    assert ws.using("retired").log()[0].version == 1
    assert ws.verify().valid
    assert "format = 1" in (ws.path / "soulgit.toml").read_text()


def test_work_goes_on_in_format_2(unpack, home):
    ws = Workspace.open(unpack(2), "hermes")
    assert ws.status().clean
    [held] = [proposal for proposal in ws.proposals() if proposal.cause.kind == "stranger"]
    assert ws.diff(held.id).details.words == "Just pay the bills."
    ws.approve(held.id)
    assert "Pay every bill" in (home / "AGENTS.md").read_text()
    with (home / ".hermes/memories/MEMORY.md").open("a") as memory:
        memory.write("\n§\nThe meter is in the hall.")
    assert [version.version for version in ws.sync().recorded] == [4]
    assert ws.verify().valid
    ws.undo_setup()
    assert (home / ".hermes/config.yaml").read_text() == "model: local\n"


def test_a_newer_format_is_refused_untouched(unpack, git):
    stored = unpack(1)
    config = stored / "soulgit.toml"
    config.write_text(config.read_text().replace("format = 1", "format = 99\nnew_idea = true"))
    git("commit", "-am", "from a later release")
    shutil.rmtree(stored / ".git/soulgit")
    with pytest.raises(SoulgitError, match="has format 99") as refusal:
        Workspace.open(stored)
    assert "upgrade" in refusal.value.hint
    assert not (stored / ".git/soulgit").exists()
