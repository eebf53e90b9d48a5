import sys

import pytest


def test_status_changes_nothing(linked, cli):
    edited = linked.reverse()

    def state():
        files = (path for path in linked.ws.path.rglob("*") if path.is_file() and "cache" not in path.parts)
        return {path: path.read_bytes() for path in files}

    before = state()
    [agent] = cli("status", "--json").json["personalities"]
    assert (agent["id"], agent["state"], agent["live_file"]) == ("hermes", "edited", str(linked.file))
    assert state() == before and linked.file.read_text() == edited


@pytest.mark.parametrize("columns", [80, 100])
def test_long_ids_and_paths_fit_the_screen(put, adopt, cli, monkeypatch, columns):
    name = "a-profile-with-a-remarkably-long-name-for-an-agent"
    put(".hermes/SOUL.md", "# Kit\n\nNever pretend to be human.\n")
    file = put(f".hermes/profiles/{name}/SOUL.md")
    adopt().set_mode("observe", "30m")
    file.write_text("# Other\n")
    monkeypatch.setenv("COLUMNS", str(columns))
    monkeypatch.setenv("NO_COLOR", "1")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    screen = cli("status").out
    assert max(map(len, screen.splitlines())) <= columns
    assert f"\nhermes-{name}\n" in screen and f"  ~/.hermes/profiles/{name}/SOUL.md\n" in screen
    assert "hermes, line 3: " in screen and "paused until" in screen
