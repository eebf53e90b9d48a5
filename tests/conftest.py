"""Every test runs in a sealed home, with no git identity and none of the user's agents in reach."""

import os
from pathlib import Path

import pygit2
import pytest
from hypothesis import HealthCheck, settings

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
