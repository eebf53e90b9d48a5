from hypothesis import given
from hypothesis import strategies as st

from soulgit.soul.document import Soul
from soulgit.soul.edit import add_rule, remove_rule, replace_rule
from soulgit.soul.merge import changed_sections, merge

RULES = {"values": ["Be v1.", "Be v2.", "Be v3."], "strategy": ["Do s1.", "Do s2.", "Do s3."], "boundaries": []}
BASE = Soul.parse("# T\n\n## Values\n- Be v1.\n- Be v2.\n- Be v3.\n\n## Strategy\nDo s1. Do s2.\nDo s3.\n")
targets = [(key, rule) for key, rules in RULES.items() for rule in rules]


def merged(base, ours, theirs):
    result = merge(Soul.parse(base), Soul.parse(ours), Soul.parse(theirs))
    return result.conflicts or result.soul.text


def test_two_additions_to_one_list_both_stay():
    assert merged("## A\n- a\n", "## A\n- a\n- b\n", "## A\n- a\n- c\n") == "## A\n- a\n- b\n- c\n"
    assert merged("## A\n\n## B\n", "## A\n- b\n\n## B\n", "## A\n- c\n\n## B\n") == "## A\n- b\n- c\n\n## B\n"


def test_one_section_added_on_both_sides_is_one_section():
    assert merged("## A\na\n", "## S\n- x\n\n## A\na\n", "## A\na\n\n## S\n- y\n").count("## S") == 1


def test_conflicts_name_their_section():
    assert merged("## A\n- a\n", "## A\n- b\n", "## A\n- c\n") == ("a",)
    assert merged("## A\n- a\n## B\n", "## A\n- b\n## B\n", "## B\n") == ("a",)
    assert merged("---\nname: a\n---\n", "---\nname: b\n---\n", "---\nname: c\n---\n") == ("_frontmatter",)


def test_stamps_and_reflection_lines_never_conflict():
    soul = "---\nformat: soul/v1\nversion: {}\n---\n## Capabilities\n{}Tools used: {}\n"
    result = merged(soul.format(1, "", "a"), soul.format(5, "", "b"), soul.format(2, "- Code\n", "c"))
    assert result == soul.format(5, "- Code\n", "b")


def test_changed_sections_ignore_the_gap_before_a_new_section():
    assert changed_sections(BASE, add_rule(BASE, "boundaries", "No")) == ("boundaries",)
    assert changed_sections(BASE, Soul.parse(BASE.text.replace("\n", "\r\n"))) == ("_file",)


@given(
    st.lists(
        st.sampled_from(["keep", "keep", "our edit", "our cut", "their edit", "their cut"]), min_size=6, max_size=6
    ),
    st.lists(st.tuples(st.sampled_from(["our", "their"]), st.sampled_from(list(RULES))), max_size=4),
)
def test_edits_of_different_rules_merge_and_lose_nothing(actions, additions):
    sides = {"our": BASE, "their": BASE}
    expected = set()
    for (key, rule), action in zip(targets, actions, strict=True):
        side, _, verb = action.partition(" ")
        if verb == "cut":
            sides[side] = remove_rule(sides[side], key, rule)
        elif verb == "edit":
            sides[side] = replace_rule(sides[side], key, rule, f"Always {rule}")
        expected |= set() if verb == "cut" else {(key, f"Always {rule}" if verb else rule)}
    for number, (side, key) in enumerate(additions):
        sides[side] = add_rule(sides[side], key, f"Added {number}.")
        expected.add((key, f"Added {number}."))
    result = merge(BASE, sides["our"], sides["their"])
    assert result.conflicts == ()
    assert sorted((section.key, rule.text) for section, rule in result.soul.rules()) == sorted(expected)
