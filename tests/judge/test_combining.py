import pytest

from soulgit.errors import SoulgitError
from soulgit.judge.combining import merge_files, take_changes


def entries(text):
    return "\n§\n".join(text.split(",")).encode()


def test_part_of_an_edit_is_taken():
    assert take_changes("a.md", b"- tea\n", b"- tea\n- milk\n- bread\n", {1}) == b"- tea\n- bread\n"
    assert take_changes("a.md", None, b"- tea\n- milk\n", {2}) == b"- milk\n"
    assert take_changes("a.md", entries("tea,jam"), entries("tea,jam,milk,bread"), {1}) == entries("tea,jam,bread")


def test_a_script_is_taken_whole_or_not_at_all():
    edit = "a.sh", b"ls\n", b"ls\npwd\ndate\n"
    assert (take_changes(*edit, set()), take_changes(*edit, {0, 1})) == edit[1:]
    with pytest.raises(SoulgitError) as refusal:
        take_changes(*edit, {0})
    assert refusal.value.code == "inseparable"


@pytest.mark.parametrize(
    ("path", "base", "ours", "theirs", "expected"),
    [
        ("a.md", b"- tea\n", b"- tea\n- jam\n", b"- tea\n- milk\n", b"- tea\n- jam\n- milk\n"),
        ("a.md", entries("a,b"), entries("a,b,c"), entries("b,c,d"), entries("b,c,d")),
        ("a.md", entries("a"), entries("a,b"), entries("a,c"), entries("a,b,c")),
        ("a.md", entries("a,b"), entries("x,b"), entries("a,y"), entries("x,y")),
        ("a.log", b"a\r\n", b"a\r\nb\r\n", b"a\r\nc\r\n", b"a\r\nb\r\nc\r\n"),
        ("a.sh", b"a\nb\nc\n", b"x\nb\nc\n", b"a\nb\n", b"x\nb\n"),
        ("a.png", b"\0a", b"\0a", None, None),
    ],
)
def test_edits_that_do_not_meet_both_stay(path, base, ours, theirs, expected):
    assert merge_files(path, base, ours, theirs) == (expected, False)


@pytest.mark.parametrize(
    "edit",
    [
        ("a.md", b"- Tea at four\n", b"- Tea at five\n", b"- Tea at six\n"),
        ("a.md", entries("a,b"), entries("a,x"), entries("a,y")),
        ("a.md", b"- tea\n", b"- jam\n", None),
        ("a.sh", b"a\nb\n", b"x\nb\n", b"y\nb\n"),
        ("a.sh", None, b"x\n", b"y\n"),
        ("a.png", b"\0a", b"\0b", b"\0c"),
    ],
)
def test_in_a_conflict_the_preferred_side_stands(edit):
    assert merge_files(*edit) == (edit[2], True)
    assert merge_files(*edit, prefer_theirs=True) == (edit[3], True)
