import mmap
import os
import re
import subprocess
import sys
import time

import pytest

# Says on the last line of stderr whether the command line had to be loaded.
PROBE = "import atexit, sys; atexit.register(lambda: print('typer' in sys.modules, file=sys.stderr));"
PROBE += "from soulgit.__main__ import main; main()"


def ask(*arguments):
    done = subprocess.run([sys.executable, "-P", "-c", PROBE, *arguments], capture_output=True, text=True)
    return done.returncode, re.sub(r"\d\d:\d\d UTC", "", done.stdout), done.stderr.split()[-1] == "False"


def warm(*arguments):
    """The answer, once it comes from the quick path. A file that was only just written is not trusted yet."""
    first = ask(*arguments)
    for _ in range(4):
        if (again := ask(*arguments))[2]:
            assert again[:2] == first[:2]
            return again[1]
        time.sleep(1)
    pytest.fail("the quick path never answered")


def sly_edit(file, old, new):
    before = file.stat()
    with file.open("r+b") as stream:
        data = stream.read()
        stream.seek(data.index(old))
        stream.write(new)
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert file.stat().st_size == before.st_size


def test_a_same_size_edit_with_a_restored_mtime_is_noticed(ws):
    warm("status", "--check")
    warm("sync", "--json")
    sly_edit(ws.path / "SOUL.md", b"Grow", b"Glow")
    assert ask("status", "--check")[0] == 1
    assert '"restored": ["main"]' in ask("sync", "--json")[1]


def test_a_quick_sync_counts_as_a_check(ws):
    warm("sync")
    os.utime(ws.path / ".git/soulgit/checked", (0, 0))
    assert ws.status().last_checked.startswith("1970")
    assert ask("sync")[2] and not ws.status().last_checked.startswith("1970")


def test_a_write_through_a_memory_map_is_noticed(ws):
    with (ws.path / "SOUL.md").open("r+b") as file, mmap.mmap(file.fileno(), 0) as mapped:
        mapped[:1] = mapped[:1]
        warm("status", "--check")
        place = mapped.find(b"Grow")
        mapped[place : place + 4] = b"Glow"
        assert ask("status", "--check")[0] == 1


@pytest.mark.parametrize("change", ["branch", "merge", "variable", "outbox", "skill"])
def test_whatever_the_full_command_read_is_an_input(ws, git, monkeypatch, change):
    command = "prompt" if change == "skill" else "sync"
    ws.configure("notify", "false")
    warm(command)
    if change == "branch":
        git("commit", "--allow-empty", "--amend", "-m", "other words")
    elif change == "merge":
        (ws.path / ".git/MERGE_HEAD").write_text(git("rev-parse", "HEAD"))
    elif change == "variable":
        monkeypatch.setenv("SOULGIT_ROLE", "nobody")
    elif change == "outbox":
        ws.propose("values", add="Be brief", reason="x")
    else:
        (ws.path / "skills/a/b").mkdir(parents=True)
    assert not ask(command)[2]


def test_the_prompt_follows_the_soul_and_the_files_around_it(ws):
    assert "Current time: " in warm("prompt")
    ws.update("values", add="Be brief", reason="x")
    assert "Be brief" in warm("prompt")
    (ws.path / "MEMORY.md").write_text("The shop closes at six.\n")
    assert "closes at six" in ask("prompt")[1]


def test_a_damaged_answer_is_not_given(ws):
    answer = warm("status", "--check")
    [file] = (ws.path / ".git/soulgit/answers").iterdir()
    file.write_bytes(file.read_bytes().replace(b"Every", b"Never"))
    assert ask("status", "--check") == (0, answer, False)


def test_the_hooks_do_not_load_the_command_line(ws):
    assert ask("hook", "pre-commit") == (0, "", True)


def test_an_edit_that_waits_for_its_writer_is_not_forgotten(ws):
    with (ws.path / "SOUL.md").open("a") as file:
        file.write("\nOne more line.\n"), file.flush()
        for _ in range(3):
            assert not ask("sync")[2]
    assert "proposal" in ask("sync")[1]
