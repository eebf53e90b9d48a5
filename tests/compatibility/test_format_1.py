"""A format-1 workspace opens whole in every release. The three `format-1.*` files are never made again.

The bundle has every source, a whole, partial, edited, signed and plain approval, waiting, blocked and rejected
proposals, an unlock, a new genesis, an imported past, and a renamed and a deleted personality.
"""

import json
import shutil
from pathlib import Path

import pytest

from soulgit import SoulgitError, Workspace

HERE = Path(__file__).parent
# A later release may judge a rule better, or word a message better.
FREE = {
    "flag",
    "why",
    "retention",
    "retention_lost",
    "message",
    "problems",
    "notes",
    "findings",
    "last_checked",
    "guarded",
}


@pytest.fixture
def stored(home, git, monkeypatch):
    root = home / "workspace"
    git("init", root)
    git("fetch", "--update-head-ok", HERE / "format-1.bundle", "refs/*:refs/*", cwd=root)
    git("reset", "--hard", cwd=root)
    for name, text in json.loads((HERE / "format-1.files.json").read_text()).items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(text.replace("@HOME@", str(home)))
    monkeypatch.chdir(root)
    return root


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


def test_it_gives_the_answers_and_the_json_keys_that_it_gave(stored, home, cli):
    answers = json.loads((HERE / "format-1.answers.json").read_text().replace("@HOME@", str(home)))
    assert len(answers) > 10
    for command, wanted in answers.items():
        assert_holds(cli(*command.split(), "--json").json, wanted, command)


def test_work_goes_on_in_it(stored, home):
    ws = Workspace.open(stored)
    assert ws.verify(signers=home / "allowed_signers", since="HEAD~1").valid
    newest = ws.log(1)[0].version
    waiting = next(proposal for proposal in ws.proposals() if proposal.state == "pending")
    assert ws.approve(waiting.id).version.version == newest + 1
    ws.restore_personality("retired")
    assert ws.using("retired").log()[0].version == 1
    assert ws.verify().valid


def test_a_newer_format_is_refused_untouched(stored, git):
    config = stored / "soulgit.toml"
    config.write_text(config.read_text().replace("format = 1", "format = 99\nnew_idea = true"))
    git("commit", "-am", "from a later release")
    shutil.rmtree(stored / ".git/soulgit")
    with pytest.raises(SoulgitError, match="has format 99") as refusal:
        Workspace.open(stored)
    assert "upgrade" in refusal.value.hint
    assert not (stored / ".git/soulgit").exists()
