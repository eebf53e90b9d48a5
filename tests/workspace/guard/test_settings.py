from datetime import UTC, datetime, timedelta

import pytest

from soulgit import SoulgitError, Workspace
from soulgit.workspace.guard.settings import seconds_in


@pytest.fixture
def pair(put, adopt):
    put(".hermes/SOUL.md"), put(".hermes/profiles/work/SOUL.md")
    return adopt()


def modes(ws):
    return [entry.mode for entry in sorted(ws.modes(), key=lambda entry: entry.personality)]


@pytest.mark.parametrize(("given", "seconds"), [("30m", 1800), ("1H 30m", 5400), ("0.5s", 0.5), (timedelta(1), 86400)])
def test_durations(given, seconds):
    assert seconds_in(given) == seconds


@pytest.mark.parametrize("given", ["", "30", "0s", "-5m", "soon", "5 months", "999999999d", float("nan")])
def test_what_is_no_duration(given):
    with pytest.raises(SoulgitError, match="not a length of time"):
        seconds_in(given)


def test_a_mode_is_for_one_or_for_all(pair, cli):
    assert cli("mode", "observe", "-p", "hermes-work", "--json").json == {
        "modes": [{"personality": "hermes-work", "mode": "observe", "until": None}]
    }
    assert modes(pair) == ["guard", "observe"]
    assert "until" in cli("mode", "observe", "--for", "30m").out and modes(pair) == ["observe", "observe"]
    pair._context.now = lambda: datetime.now(UTC) + timedelta(minutes=31)
    assert modes(pair) == ["guard", "observe"]
    cli("mode", "guard")
    assert modes(pair) == ["guard", "guard"]
    for arguments in (["watchful"], ["guard", "--for", "1h"], ["--for", "1h"], ["observe", "--for", "x"]):
        cli("mode", *arguments, status=2)


def test_settings_are_stored_whole_and_never_committed(ws, cli, put, git):
    key = put("keys/id", "x")
    first = git("rev-parse", "HEAD")
    ws.update("values", add="Be brief.", reason="style")
    for name, value in {
        "owners": "telegram:1001,cli",
        "notify": "cat",
        "sign": "yes",
        "signing-key": "../keys/id",
        "signers": "~/keys/id",
    }.items():
        cli("config", name, value)
    assert ws.settings()["signers-since"] == git("rev-parse", "HEAD")
    cli("config", "signers-since", "v1"), cli("config", "trusted-remote", "origin")
    assert cli("config", "--json").json["settings"] == {
        "notify": "cat",
        **dict.fromkeys(["notify-format", "notify-url", "serve-url"]),
        "owners": "telegram:1001,cli",
        "sign": True,
        "signing-key": str(key),
        "signers": str(key),
        "signers-since": first,
        "trusted-remote": "origin",
    }
    assert ws.configure("signers-since", "HEAD~1") == first and cli("config", "sign").out == "true\n"
    cli("config", "notify", "--unset")
    assert cli("config", "notify").out == "" and git("status", "--porcelain") == ""


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        (["colour", "red"], 2),
        (["sign", "maybe"], 2),
        (["notify", " "], 2),
        (["--unset"], 2),
        (["signers", "missing"], 1),
        (["signers-since", "v9"], 1),
        (["signers-since", "nowhere"], 1),
    ],
)
def test_bad_settings_are_refused(ws, cli, arguments, status):
    cli("config", *arguments, status=status)
    assert not any(ws.settings().values())


@pytest.mark.parametrize(
    "command", ["config", "config notify x", "mode observe", "unlink", "adopt", "watch --install", "watch --uninstall"]
)
def test_an_agent_cannot_loosen_its_guard(linked, cli, monkeypatch, command):
    monkeypatch.setenv("SOULGIT_ROLE", "agent")
    assert cli(*command.split(), "--json", status=1).json["error"]["code"] == "forbidden"
    assert modes(Workspace.open()) == ["guard"]
