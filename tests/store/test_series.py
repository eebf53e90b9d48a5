from datetime import UTC, datetime, timedelta

import pytest

from soulgit.store.git import Git
from soulgit.store.series import Draft, write_series

AUTHORS = [None, ("Zoë <x>", ""), ("a\nM 100644 inline b", "a@example.org"), ("...", "<>")]
DRAFTS = [
    Draft(
        {"personalities/ada/SOUL.md": b"data 3\r\n\xff%d" % day} if day % 7 else {},
        f"día {day}\n\ndone\nreset refs/heads/main\n",
        datetime(2026, 1, 1, tzinfo=UTC) + timedelta(days=day),
        AUTHORS[day % len(AUTHORS)],
    )
    for day in range(25)
]


@pytest.fixture
def tip(ws, git):
    return git("rev-parse", "HEAD")


def test_a_long_series_is_one_pack_of_the_commits_that_are_written_one_by_one(ws, git, tip):
    refs, loose = git("for-each-ref"), git("count-objects")
    last = write_series(Git(ws.path), tip, DRAFTS)
    assert (git("for-each-ref"), git("count-objects")) == (refs, loose)
    assert len([*ws.path.glob(".git/objects/pack/*.pack")]) == 1
    assert git("fsck", "--no-dangling") == ""
    for draft in DRAFTS:
        tip = write_series(Git(ws.path), tip, [draft])
    assert last == tip


def test_it_needs_no_git_program(ws, git, tip, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("PATH", "")
        last = write_series(Git(ws.path), tip, DRAFTS)
    assert git("rev-list", "--count", f"{tip}..{last}") == "25"
