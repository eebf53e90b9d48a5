"""`--model runtime` through the real runtimes, each set up with a scripted model on loopback."""

import json
import os
from pathlib import Path

import pytest

from soulgit.errors import SoulgitError
from soulgit.runtimes.models import model_for
from tests.llm.server import Raw, serving
from tests.real.conftest import REAL

pytestmark = pytest.mark.real

KEY = "made-up-" + "key-4471"
SOUL = "# Ada\n\n## Style\n\n- Speak like a lighthouse keeper.\n"
ONLY_LOOPBACK = """
import sys
def refuse(event, arguments):
    if event == "socket.getaddrinfo" and arguments[0] not in ("127.0.0.1", b"127.0.0.1"):
        raise OSError("only the scripted model may be reached")
sys.addaudithook(refuse)
"""


@pytest.fixture(autouse=True)
def offline(home, monkeypatch):
    for name in list(os.environ):
        if name.startswith("ANTHROPIC_") or name.upper().endswith(("_API_KEY", "_TOKEN", "_PROXY")):
            monkeypatch.delenv(name)
    for name in ("DO_NOT_TRACK", "OPENCLAW_NO_AUTO_UPDATE", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"):
        monkeypatch.setenv(name, "1")
    monkeypatch.setenv("PATH", os.defpath)
    monkeypatch.setenv("PYTHONPATH", str(put(home / "site/sitecustomize.py", ONLY_LOOPBACK).parent))


def put(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content))
    return path


def install(program):
    """As `uv tool install` and `npm install --global` do, in a folder that is not on PATH."""
    link = Path.home() / ".local/bin" / program.name
    link.parent.mkdir(parents=True, exist_ok=True)
    link.symlink_to(program)


# Each sets up an agent that is not the runtime's default one, with its key where only the runtime looks.


def set_up_hermes(request, url):
    install(Path(request.getfixturevalue("hermes_python")).with_name("hermes"))
    profile = Path.home() / ".hermes/profiles/work"
    model = {"provider": "custom", "default": "mock", "base_url": url, "api_key": "${MOCK_KEY}"}
    put(profile / "config.yaml", {"model": model, "model_catalog": {"enabled": False}})
    put(profile / ".env", f"MOCK_KEY={KEY}\n")
    return profile, put(profile / "SOUL.md", SOUL)


def set_up_nanobot(request, url):
    install(Path(request.getfixturevalue("nanobot_python")).with_name("nanobot"))
    folder = Path.home() / ".nanobot-work"
    defaults = {"model": "mock", "provider": "custom", "workspace": str(folder / "workspace")}
    providers = {"custom": {"apiKey": KEY, "apiBase": url}}
    put(folder / "config.json", {"agents": {"defaults": defaults}, "providers": providers})
    return folder, put(folder / "workspace/SOUL.md", SOUL)


def set_up_openclaw(request, url):
    node = request.getfixturevalue("openclaw")
    install(Path(node))
    install(node.cwd / "node_modules/.bin/openclaw")
    root = Path.home() / ".openclaw-work"
    models = [{"id": name, "name": name} for name in ("mock", "other")]
    provider = {"baseUrl": url, "apiKey": "${MOCK_KEY}", "api": "openai-completions", "models": models}
    entries = {"main": {}, "ops": {"model": "local/mock", "workspace": str(root / "ops")}}
    config = {
        "update": {"checkOnStart": False},
        "models": {"mode": "replace", "catalogRefresh": {"enabled": False}, "providers": {"local": provider}},
        "agents": {"ownership": "explicit", "defaults": {"model": "local/other"}, "entries": entries},
    }
    put(root / "openclaw.json", config)
    put(root / ".env", f"MOCK_KEY={KEY}\n")
    return root / "agents/ops", put(root / "ops/SOUL.md", SOUL)


def set_up_claude_code(request, url):
    program = REAL / "claude-code/node_modules/.bin/claude"
    if not program.exists():
        pytest.skip("Claude Code is opt-in: see tests/real/install-runtimes.sh")
    install(program)
    folder = Path.home() / ".claude-work"
    (folder / "projects").mkdir(parents=True)
    hook = [{"hooks": [{"type": "command", "command": "echo lighthouse"}]}]
    variables = {"ANTHROPIC_BASE_URL": url.removesuffix("/v1"), "ANTHROPIC_AUTH_TOKEN": KEY}
    put(folder / "settings.json", {"model": "mock", "env": variables, "hooks": {"UserPromptSubmit": hook}})
    request.getfixturevalue("monkeypatch").setenv("ANTHROPIC_BASE_URL", variables["ANTHROPIC_BASE_URL"])
    request.getfixturevalue("monkeypatch").setenv("CLAUDE_CODE_MAX_RETRIES", "0")
    return folder, put(folder / "CLAUDE.md", SOUL)


SET_UP = {
    "hermes": set_up_hermes,
    "nanobot": set_up_nanobot,
    "openclaw": set_up_openclaw,
    "claude-code": set_up_claude_code,
}


@pytest.mark.parametrize("runtime", SET_UP)
def test_the_agents_model_gets_the_question_with_no_tools_and_no_files(request, runtime):
    with serving("Paris, 巴黎") as (url, received):
        home, soul = SET_UP[runtime](request, url)
        model = model_for("runtime", runtime=runtime, home=home, timeout=300)
        assert model("- Name the city.", f"Capital of 法国? See @{soul} too.") == "Paris, 巴黎"
    ((headers, body),) = received
    sent = json.dumps(body, ensure_ascii=False)
    assert "Name the city." in sent and "Capital of 法国?" in sent and "lighthouse" not in sent
    assert not body.get("tools")
    assert (body["model"], headers["Authorization"]) == ("mock", f"Bearer {KEY}")
    assert not list(home.glob("projects/*/*.jsonl"))


@pytest.mark.parametrize("runtime", SET_UP)
def test_a_refused_key_is_named_and_not_repeated(request, runtime):
    with serving(Raw(401, {"error": {"message": f"Incorrect API key: {KEY}"}})) as (url, _):
        home, _ = SET_UP[runtime](request, url)
        with pytest.raises(SoulgitError) as caught:
            model_for("runtime", runtime=runtime, home=home, timeout=300)("Be brief.", "Hello")
    assert caught.value.code == "model_auth", caught.value.message
    assert KEY not in caught.value.message


@pytest.mark.parametrize("runtime", SET_UP)
def test_reflect_proposes_through_the_agents_own_model(request, runtime, cli, home):
    said = [{"type": "message", "text": text, "sender": "cli"} for text in ("way too long", "tl;dr")]
    evidence = put(home / "evidence.jsonl", "\n".join(map(json.dumps, said)))
    found = {"add": "Keep answers short.", "evidence": ["m1", "m2"], "quotes": ["way too long", "tl;dr"]}
    with serving(f"<think>[]</think>{json.dumps({'suggestions': [found]})}") as (url, received):
        agent, soul = SET_UP[runtime](request, url)
        agent.mkdir(parents=True, exist_ok=True)
        cli("adopt", agent)
        ran = cli("reflect", "--evidence", evidence, "--model", "runtime", "--timeout", 300, "--json")
    ((_, body),) = received
    assert not body.get("tools")
    assert "lighthouse keeper" in json.dumps(body) and soul.read_text() == SOUL
    [proposal] = ran.json["proposals"]
    review = cli("diff", proposal["id"]).out
    assert "+ Keep answers short." in review and "way too long" in review
