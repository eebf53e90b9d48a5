"""Every test runs in a sealed home, with no git identity and none of the user's agents in reach."""

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pygit2
import pytest
from hypothesis import HealthCheck, settings

from soulgit import Workspace
from soulgit.cli.app import run

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[*HealthCheck]
)
settings.load_profile("seeded")

_FOREIGN = ("GIT_", "SOULGIT_", "HERMES_", "OPENCLAW_", "NANOBOT_", "CLAUDE_", "XDG_", "OPENAI_", "SSH_AUTH")
_KEPT = ("SOULGIT_SAMPLES", "SOULGIT_REAL", "GIT_SSL_CAINFO")


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("home")
    for name in list(os.environ):
        if (name.startswith(_FOREIGN) and name not in _KEPT) or name in ("EDITOR", "VISUAL", "NO_COLOR", "FORCE_COLOR"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.chdir(folder)
    for level in (pygit2.enums.ConfigLevel.GLOBAL, pygit2.enums.ConfigLevel.XDG, pygit2.enums.ConfigLevel.SYSTEM):
        pygit2.settings.search_path[level] = str(folder)
    return folder


@pytest.fixture(scope="session")
def samples():
    """A read-only folder of third-party souls and runtime state. Copy a database before opening it."""
    folder = os.environ.get("SOULGIT_SAMPLES")
    if not folder:
        pytest.skip("SOULGIT_SAMPLES is not set")
    return Path(folder)


class Ran(NamedTuple):
    status: int
    data: bytes
    err: str

    @property
    def out(self):
        return self.data.decode()

    @property
    def json(self):
        return json.loads(self.data)


@pytest.fixture
def cli(capfdbinary, monkeypatch):
    """Run the command line in this process, and expect `status` unless it is None."""
    monkeypatch.setenv("SOULGIT_DEBUG", "1")

    def call(*arguments, status=0):
        capfdbinary.readouterr()
        found = run([str(argument) for argument in arguments])
        out, err = capfdbinary.readouterr()
        assert status in (None, found), (out.decode(errors="replace"), err.decode())
        return Ran(found, out, err.decode())

    return call


@pytest.fixture
def program():
    """The command line as a process of its own, for `subprocess`."""
    return [sys.executable, "-P", "-m", "soulgit"]


@pytest.fixture
def git():
    """Run real git as Pat, in the current folder or `cwd`. With `status=1`, stderr is returned."""

    def call(*arguments, cwd=None, status=0):
        identity = ["-c", "user.name=Pat", "-c", "user.email=pat@example.org", "-c", "init.defaultBranch=main"]
        done = subprocess.run(["git", *identity, *map(str, arguments)], cwd=cwd, capture_output=True, text=True)
        assert status in (None, done.returncode), done.stdout + done.stderr
        return (done.stderr if done.returncode else done.stdout).strip()

    return call


@pytest.fixture
def ws(home, monkeypatch):
    """A new soul/v1 workspace, which is also the current folder."""
    workspace = Workspace.init(home / "ada", genesis="Keep accurate books for small shops.", name="Ada", creator="pat")
    monkeypatch.chdir(workspace.path)
    return workspace


@pytest.fixture
def secret():
    """A made-up API key, put together here so that no scanner finds one in the source."""
    return "sk-ant-" + "api03-" + "Qm7Zt2LxV9cRb4Hn8KwYe5Ds1Jf6Pa3Ug0TiXoNv" * 2
