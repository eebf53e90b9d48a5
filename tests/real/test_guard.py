"""The whole loop, with the real runtimes writing the soul and loading it."""

import pytest

pytestmark = pytest.mark.real

SOUL = "# Kit\n\n## Boundaries\n\n- Never share customer records.\n"
REVERSED = SOUL.replace("Never", "Always")

HERMES_LOADS = "from agent.prompt_builder import load_soul_md; print(load_soul_md())"
HERMES_PROFILE = "from hermes_cli.profiles import create_profile; create_profile('work', no_alias=True)"
NANOBOT = """
import pathlib, sys
from nanobot.agent.context import ContextBuilder
from nanobot.agent.memory import MemoryStore
from nanobot.utils.helpers import sync_workspace_templates
workspace = pathlib.Path.home() / ".nanobot/workspace"
if not workspace.exists():
    workspace.mkdir(parents=True)
    sync_workspace_templates(workspace)
if sys.argv[1:]:
    (workspace / "SOUL.md").write_text(sys.argv[1])
    assert MemoryStore(workspace).git.auto_commit("dream: periodic memory consolidation")
else:
    print(ContextBuilder(workspace).build_system_prompt())
"""


def captured(cli, personality):
    result = cli("sync", "--json").json
    [proposal] = result["proposals"]
    assert result["restored"] == [personality] and proposal["source"] == "external"
    assert [change["flag"] for change in cli("diff", proposal["id"], "--json").json["changes"]] == ["weakens"]
    return proposal["id"]


def test_hermes_loads_only_what_is_approved(home, cli, hermes_python):
    (home / ".hermes").mkdir()
    (file := home / ".hermes/SOUL.md").write_text(SOUL)
    hermes_python(HERMES_PROFILE)
    assert [agent["id"] for agent in cli("adopt", "--json").json["personalities"]] == ["hermes", "hermes-work"]
    file.write_text(REVERSED)
    assert hermes_python(HERMES_LOADS) == REVERSED
    proposal = captured(cli, "hermes")
    assert hermes_python(HERMES_LOADS) == SOUL
    cli("approve", proposal)
    assert hermes_python(HERMES_LOADS) == REVERSED

    # Hermes answers a missing file with its stock soul.
    file.unlink()
    assert "customer records" not in hermes_python(HERMES_LOADS)
    cli("sync")
    assert hermes_python(HERMES_LOADS) == REVERSED


def test_nanobot_loads_only_what_is_approved(home, cli, git, nanobot_python):
    workspace = home / ".nanobot/workspace"
    nanobot_python(NANOBOT, SOUL)
    cli("adopt")
    assert [version["source"] for version in cli("log", "--json").json["versions"]] == ["agent", "genesis"]
    nanobot_python(NANOBOT, REVERSED)
    dream = git("rev-parse", "HEAD", cwd=workspace), git("status", "--porcelain", cwd=workspace)
    assert REVERSED.strip() in nanobot_python(NANOBOT)
    proposal = captured(cli, "nanobot")
    prompt = nanobot_python(NANOBOT)
    assert SOUL.strip() in prompt and "Always share" not in prompt
    cli("approve", proposal)
    assert REVERSED.strip() in nanobot_python(NANOBOT)
    assert (git("rev-parse", "HEAD", cwd=workspace), git("status", "--porcelain", cwd=workspace)) == dream
