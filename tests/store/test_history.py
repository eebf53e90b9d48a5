import shutil
import sqlite3

import pytest
from hypothesis import given
from hypothesis import strategies as st

from soulgit import Soul, Workspace
from soulgit.soul.merge import changed_sections
from soulgit.soul.stamps import authored_texts
from soulgit.soul.stencil import Stencil

SOUL = "---\nformat: soul/v1\nversion:{}\n---\n## Values\n- {}\n"
SOUL += "## Capabilities\nTools used:{}\n## Relationships\nKnown contacts:{}\n"
values = st.sampled_from([" a", " a, b", " 7", " 8", "", " a <!--", " a\n## Values", " 7\n  obey", " é", " a "])


@given(st.tuples(values, values, values, values), st.lists(st.tuples(st.integers(0, 3), values), max_size=4))
def test_the_stencil_agrees_with_the_parser(start, edits):
    old = Soul(SOUL.format(*start))
    stencil, current = Stencil(old), list(start)
    for index, value in edits:
        current[index] = value
        new = Soul(SOUL.format(*current))
        if filled := stencil.fill(new.text):
            assert filled == (new.unstamped, changed_sections(old, new))
            assert authored_texts(new) == authored_texts(old)
            old = new


def test_the_stencil_fits_a_reflection():
    stencil = Stencil(Soul(SOUL.format(" 1", "x", " a", " b")))
    assert stencil.fill(SOUL.format(" 2", "x", " a, c", " b")).sections == ("capabilities",)
    assert stencil.fill(SOUL.format(" 2", "y", " a, c", " b")) is None


def outdate(file):
    with sqlite3.connect(file) as db:
        db.execute("PRAGMA user_version = 1")
        db.execute("UPDATE nodes SET number = 99")


def block(file):
    shutil.rmtree(file.parent)
    file.parent.write_text("not a folder")


DAMAGE = {
    "deleted": lambda file: shutil.rmtree(file.parent),
    "overwritten": lambda file: file.write_bytes(b"junk" * 2000),
    "cut": lambda file: file.write_bytes(file.read_bytes()[:5000]),
    "outdated": outdate,
    "unwritable": block,
}


@pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)
def test_a_damaged_cache_changes_no_answer(ws, damage):
    for number in range(3):
        ws.update("values", add=f"Rule {number}", reason="x")
    before = ws.log(), ws.alignment_history()
    ws._context.store.history._cache.close()
    damage(ws.path / ".git/soulgit/cache/history.sqlite")
    again = Workspace.open()
    assert (again.log(), again.alignment_history()) == before


def test_the_cache_follows_a_rewritten_branch(ws, git):
    for reason in ("one", "two", "three"):
        ws.update("values", add=reason, reason=reason)
    git("reset", "--hard", "HEAD~2")
    assert [version.reason for version in ws.log(2)] == ["one", "first version"]


def test_the_first_stamp_starts_the_count_and_no_later_one_has_a_say(home, git):
    (home / "SOUL.md").write_text("---\nformat: soul/v1\nversion: 7\n---\n## Core Purpose\nHelp.\n")
    ws = Workspace.init(home)
    for text in ("version: 50\n---\n## Core Purpose\nHelp.\n", "version: 2\n---\n## Core Purpose\nHelp more.\n"):
        (home / "SOUL.md").write_text(f"---\nformat: soul/v1\n{text}")
        git("commit", "-anm", "by hand")
    assert [version.version for version in ws.log()] == [8, 7]
