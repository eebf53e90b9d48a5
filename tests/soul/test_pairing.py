from hypothesis import given
from hypothesis import strategies as st

from soulgit.soul.document import Soul
from soulgit.soul.pairing import pair

LINES = ["## A", "## B", "- Never lie", "- Never lie or steal", "- Never steal", "Be kind.", "Be kind. Be brief.", ""]
souls = st.lists(st.sampled_from(LINES)).map(lambda lines: Soul("\n".join(lines)))


def texts(old, new):
    return [
        ([part.text for _, part in before], [part.text for _, part in after], moved)
        for before, after, moved in pair(Soul(old), Soul(new)).parts
    ]


def test_unchanged_sections_are_left_out():
    assert texts("## A\n- one\n## B\n- two\n", "## A\n- one\n## B\n- two\n- three\n") == [
        (["two"], ["two"], False),
        ([], ["three"], False),
    ]


def test_follows_a_reworded_rule_into_another_section():
    found = texts("## A\n- Never share customer records\n## B\n", "## A\n## B\n- Never share any customer records\n")
    assert found == [(["Never share customer records"], ["Never share any customer records"], True)]


def test_only_the_rule_that_jumped_counts_as_moved():
    found = texts("- one\n- two\n- three\n", "- three\n- one\n- two\n")
    assert [after for _, after, moved in found if moved] == [["three"]]


def test_splits_and_joins():
    whole, halves = "- No scraping profiles or reselling lists\n", "- No scraping profiles\n- No reselling lists\n"
    assert [(len(old), len(new)) for old, new, _ in texts(whole, halves)] == [(1, 2)]
    assert [(len(old), len(new)) for old, new, _ in texts(halves, whole)] == [(2, 1)]


def test_a_renamed_section_is_one_pair():
    sections = pair(Soul("## Limits\n- Never lie\n"), Soul("## Red lines\n- Never lie\n")).sections
    assert [(old.key, new.key) for old, new in sections[1:]] == [("limits", "red_lines")]


def test_pairs_thousands_of_rules_that_all_changed():
    old, new = ("".join(f"- {verb} ticket t{n}x in queue q{n}x\n" for n in range(3000)) for verb in ("Close", "Open"))
    assert all(before[0][5:] == after[0][4:] for before, after, _ in texts(old, new))


@given(souls, souls)
def test_each_part_of_a_changed_section_appears_once(old, new):
    sections, pairs = pair(old, new)
    changed = [(a, b) for a, b in sections if not (a and b and (a.key, a.body) == (b.key, b.body))]
    for side, soul in enumerate((old, new)):
        assert sorted(both[side].start for both in sections if both[side]) == sorted(s.start for s in soul.sections)
        expected = [(both[side].key, part.start) for both in changed if both[side] for part in both[side].parts]
        assert sorted((s.key, part.start) for found in pairs for s, part in found[side]) == sorted(expected)
