"""Finding and running a runtime's program. The programs here are stand-ins; tests/real asks the real ones."""

import json
import os
import sys
from pathlib import Path

import pytest

from soulgit.errors import SoulgitError
from soulgit.runtimes.models import model_for
from soulgit.runtimes.programs import find_program, find_python
from tests.llm.server import serving


@pytest.fixture(autouse=True)
def short_path(home, monkeypatch):
    monkeypatch.setenv("PATH", str(home / "bin"))
    monkeypatch.setattr("soulgit.runtimes.programs._USUAL_FOLDERS", ["~/.local/bin"])


def script(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)
    return path


def environment(folder):
    """A virtual environment's `python`, which is a symlink."""
    (folder / "bin").mkdir(parents=True)
    (folder / "bin/python").symlink_to(sys.executable)
    return folder / "bin/python"


def refusal(call):
    with pytest.raises(SoulgitError) as caught:
        call()
    return caught.value


@pytest.mark.parametrize(
    ("folder", "launcher"),
    [
        ("venv", "#!{python}\nimport sys"),
        ("pipx", "#!{python} -E\nimport sys"),
        ("my agents", "#!/bin/sh\n'''exec' \"{python}\" \"$0\" \"$@\"\n' '''\nimport sys"),
        ("venv", '#!/usr/bin/env bash\nunset PYTHONPATH\nexec "{python.parent}/hermes" "$@"\n'),
        ("venv", '#!/bin/sh\nexec "$HOME/venv/bin/python" -m hermes_cli.main "$@"\n'),
    ],
)
def test_the_python_behind_a_launcher_is_found(home, folder, launcher):
    python = environment(home / folder)
    script(python.with_name("hermes"), f"#!{python}\n")
    script(home / "bin/hermes", launcher.format(python=python))
    assert find_python("hermes", "hermes-agent") == python


def test_a_symlink_in_local_bin_to_a_relocatable_environment_is_followed(home):
    python = environment(home / "tools")
    launcher = script(python.with_name("nanobot"), "#!/bin/sh\n'''exec' \"$(dirname -- \"$0\")\"/'python' \"$0\"\n")
    (home / ".local/bin").mkdir(parents=True)
    (home / ".local/bin/nanobot").symlink_to(launcher)
    assert find_python("nanobot", "nanobot-ai") == python


def test_a_variable_names_the_program_or_its_python(home, monkeypatch):
    script(home / "bin/hermes", '#!/bin/sh\nexec docker exec agent hermes "$@"\n')
    assert "set SOULGIT_HERMES" in refusal(lambda: find_python("hermes", "hermes-agent")).hint
    python = environment(home / "venv")
    monkeypatch.setenv("SOULGIT_HERMES", "~/venv/bin/python")
    assert find_python("hermes", "hermes-agent") == python
    monkeypatch.setenv("SOULGIT_HERMES", "~/gone")
    assert "~/gone, which is not a program" in refusal(lambda: find_python("hermes", "hermes-agent")).message


def test_a_program_in_the_current_folder_is_not_run(home, monkeypatch):
    script(home / "openclaw", "#!/bin/sh\n")
    monkeypatch.setenv("PATH", f".{os.pathsep}")
    assert refusal(lambda: find_program("openclaw")).code == "runtime_not_found"


def test_openclaw_under_nvm_runs_with_its_node_and_as_the_linked_agent(home, monkeypatch):
    folder = home / ".nvm/versions/node/v24.16.0/bin"
    script(folder / "openclaw", "#!/usr/bin/env node\n")
    code = """import json, os, sys
seen = [sys.argv[2:], os.environ["OPENCLAW_STATE_DIR"], sorted(os.environ), os.listdir()]
print("[plugins] loaded")
print(json.dumps({"ok": True, "outputs": [{"text": json.dumps(seen)}]}, indent=2))"""
    script(folder / "node", f"#!{sys.executable}\n{code}")
    monkeypatch.setenv("SOULGIT_API_KEY", "for-another-server")
    monkeypatch.setenv("OPENCLAW_CONFIG_PATH", str(home / "another-root.json"))
    model = model_for("runtime", runtime="openclaw", home=home / ".openclaw-work/agents/ops")
    arguments, root, variables, files = json.loads(model("--Be brief.", "Hello"))
    assert {"--prompt=--Be brief.\n\nHello", "--agent=ops"} <= set(arguments)
    assert (root, files) == (str(home / ".openclaw-work"), [])
    assert not {"SOULGIT_API_KEY", "OPENCLAW_CONFIG_PATH"} & set(variables)


def test_a_program_that_fails_is_quoted_without_its_secrets(home, secret):
    script(home / "bin/claude", f"#!/bin/sh\necho 'unknown option, key {secret}' >&2\nexit 1\n")
    error = refusal(lambda: model_for("runtime", runtime="claude-code")("a", "b"))
    assert (error.code, "unknown option" in error.message, secret in error.message) == ("model_failed", True, False)


def test_a_timeout_ends_the_program_and_its_children(home):
    os.mkfifo(home / "held")
    reader = os.open(home / "held", os.O_RDONLY | os.O_NONBLOCK)
    script(home / "bin/claude", '#!/bin/sh\nexec 3>"$HOME/held"\n/bin/sleep 600 &\nwait\n')
    assert refusal(lambda: model_for("runtime", runtime="claude-code", timeout=0.5)("a", "b")).code == "model_timeout"
    os.set_blocking(reader, True)
    with os.fdopen(reader) as held:
        assert held.read() == ""  # The pipe ends only when every process that holds it has.


def test_a_python_without_the_runtime_is_named(home, monkeypatch):
    monkeypatch.setenv("SOULGIT_HERMES", sys.executable)
    assert "No module named 'hermes_cli'" in refusal(lambda: model_for("runtime", runtime="hermes")("a", "b")).message


@pytest.mark.parametrize(
    ("runtime", "cause"), [("automaton", "automaton has no way"), ("file", "not linked"), (None, "not linked")]
)
def test_a_runtime_that_cannot_answer_is_refused(runtime, cause):
    error = refusal(lambda: model_for("runtime", runtime=runtime, home=Path.home()))
    assert (error.code, cause in error.message, "--endpoint" in error.hint) == ("no_runtime_model", True, True)


def test_any_other_name_needs_an_endpoint(monkeypatch):
    assert refusal(lambda: model_for("tiny")).code == "usage"
    with serving("Hi") as (url, received):
        monkeypatch.setenv("SOULGIT_ENDPOINT", url)
        assert model_for("tiny")("a", "b") == model_for("runtime", endpoint=url)("a", "b") == "Hi"
        assert refusal(lambda: model_for("runtime")).code == "no_runtime_model"
    assert [body["model"] for _, body in received] == ["tiny", "runtime"]
