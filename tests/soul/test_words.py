from hypothesis import given
from hypothesis import strategies as st

from soulgit.soul.words import word_diff


def test_marks_the_words_that_changed():
    assert word_diff("Never share customer records.", "Always share customer records.") == [
        ("removed", "Never"),
        ("added", "Always"),
        ("same", " share customer records."),
    ]


def test_neighbouring_words_change_as_one_run():
    assert word_diff("Be kind and calm.", "Be very rude indeed.")[1:3] == [
        ("removed", "kind and calm"),
        ("added", "very rude indeed"),
    ]


def test_chinese_differs_by_character():
    assert word_diff("必须核实事实", "尽量核实事实") == [("removed", "必须"), ("added", "尽量"), ("same", "核实事实")]


def test_a_number_is_one_word():
    assert ("added", "1,500") in word_diff("at most $1,000", "at most $1,500")


def test_finds_two_changes_far_apart_in_a_huge_text():
    words = [f"w{number}" for number in range(50_000)]
    after = ["first", *words[1:-1], "last"]
    changed = [text for mark, text in word_diff(" ".join(words), " ".join(after)) if mark != "same"]
    assert changed == ["w0", "first", "w49999", "last"]


@given(st.text("ab ,1\n好"), st.text("ab ,1\n好"), st.sampled_from([1, 60]))
def test_the_runs_rebuild_both_texts(before, after, times):
    runs = word_diff(before * times, after * times)
    assert "".join(text for mark, text in runs if mark != "added") == before * times
    assert "".join(text for mark, text in runs if mark != "removed") == after * times
