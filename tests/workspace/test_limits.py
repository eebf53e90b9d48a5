import pytest

from soulgit import SoulgitError
from soulgit.soul.schema import MAX_NESTING, MAX_REASON_LENGTH, MAX_SOUL_BYTES

TOO_MUCH = "a " * (MAX_SOUL_BYTES // 2 + 1)


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        (lambda ws: ws.update("strategy", add=TOO_MUCH, reason="test"), "1 MiB"),
        (lambda ws: ws.update("strategy", set="a" * (MAX_SOUL_BYTES - 9), reason="test"), "1 MiB"),
        (lambda ws: ws.propose(text=TOO_MUCH, reason="test"), "1 MiB"),
        (lambda ws: ws.set_genesis(TOO_MUCH, reason="test"), "1 MiB"),
        (lambda ws: ws.set_genesis("# One\udcff", reason="test"), "not valid Unicode"),
        (lambda ws: ws.set_genesis("# One\0", reason="test"), "NUL"),
        (lambda ws: ws.update("strategy", set="> " * (MAX_NESTING + 1) + "Deep.", reason="test"), "nested"),
        (lambda ws: ws.update("strategy", set="Go.", reason="x" * (MAX_REASON_LENGTH + 1)), "2,000"),
    ],
)
def test_past_a_limit_nothing_is_written(ws, git, command, cause):
    before = git("count-objects")
    with pytest.raises(SoulgitError, match=cause):
        command(ws)
    assert git("count-objects") == before


def test_stamps_cannot_push_a_soul_past_the_limit(ws):
    for number in range(8):
        ws.update("personality", set=f"Mood {number}.", reason="test")
    room = MAX_SOUL_BYTES - len(ws.soul().to_bytes()) - 1
    with pytest.raises(SoulgitError, match="1 MiB"):
        ws.update("strategy", set="a" * room, reason="v10 is one digit longer")


def test_a_missing_live_file_is_a_finding(ws):
    (ws.path / "SOUL.md").unlink()
    assert [finding.rule for finding in ws.validate().findings] == ["no-file"]
