"""Run a snippet inside a real runtime, as installed by install-runtimes.sh, with the test's throwaway home.

Call a fixture with code and arguments to get what the code printed, or use it as the path of its interpreter.
"""

import os
import socket
import subprocess
import time
from pathlib import Path

import httpx
import pytest

REAL = Path(__file__).parents[2] / os.environ.get("SOULGIT_REAL", ".real")


class Interpreter:
    def __init__(self, *command, cwd=None):
        self.command = command
        self.cwd = cwd

    def __fspath__(self):
        return str(self.command[0])

    def __call__(self, code, *arguments, input=None, cwd=None, env=None):
        done = subprocess.run(
            [*self.command, code, *map(str, arguments)],
            input=input or "",
            cwd=cwd or self.cwd,
            env=os.environ | {name: str(value) for name, value in (env or {}).items()},
            capture_output=True,
            encoding="utf-8",
            timeout=300,
            check=False,
        )
        assert done.returncode == 0, done.stderr
        return done.stdout


def python_of(runtime):
    if not (REAL / runtime / ".installed").exists():
        pytest.fail(f"{runtime} is not installed in {REAL}: run tests/real/install-runtimes.sh", pytrace=False)
    return Interpreter(REAL / runtime / "bin/python", "-I", "-X", "utf8", "-c")


@pytest.fixture
def hermes_python():
    """Python with hermes-agent. Its home is `~/.hermes` unless HERMES_HOME is set."""
    return python_of("hermes")


@pytest.fixture
def nanobot_python():
    return python_of("nanobot")


@pytest.fixture
def openclaw():
    """Node, running an ES module that can import `openclaw/...`. Arguments start at `process.argv[1]`."""
    folder = REAL / "openclaw"
    if not (folder / ".installed").exists():
        pytest.skip("OpenClaw is opt-in: run tests/real/install-runtimes.sh openclaw")
    return Interpreter(folder / "node/bin/node", "--input-type=module", "--eval", cwd=folder)


@pytest.fixture(scope="session")
def llama_key():
    return "made-up-" + "key-4471"


@pytest.fixture(scope="session")
def endpoint(tmp_path_factory, llama_key):
    if not (REAL / "llama/model.gguf").exists():
        pytest.fail("llama.cpp is not installed: run tests/real/install-llama.sh")
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    command = [REAL / "llama/programs/bin/llama-server", "--model", REAL / "llama/model.gguf", "--api-key", llama_key]
    command += f"--host 127.0.0.1 --port {port} --ctx-size 2048 --parallel 1 --threads 1 --temp 0".split()
    log = tmp_path_factory.mktemp("llama") / "server.log"
    with log.open("wb") as output, subprocess.Popen(command, stdout=output, stderr=output) as server:
        try:
            deadline = time.monotonic() + 120
            while not is_ready(port):
                assert server.poll() is None and time.monotonic() < deadline, log.read_text()
                time.sleep(0.2)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.kill()


def is_ready(port):
    try:
        return httpx.get(f"http://127.0.0.1:{port}/health", trust_env=False).is_success
    except httpx.TransportError:
        return False
