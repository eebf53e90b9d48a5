import pytest
from hypothesis import given
from hypothesis import strategies as st

from soulgit.errors import SoulgitError
from soulgit.soul.document import Soul
from soulgit.soul.edit import add_rule, remove_rule, replace_rule, set_reflection_line, set_section

blocks = st.sampled_from(
    ["- a\n- b", "1. one\n2. two\n   more", "Prose here. And here.", "```\n## no\n```", "| a | b |", "---", "### Sub"]
)
bodies = st.lists(blocks, max_size=3).map("\n\n".join)


def is_one_insertion(old, new):
    head = next((i for i in range(len(old)) if old[i] != new[i]), len(old))
    return len(new) > len(old) and new.endswith(old[head:])


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("## A\n* x\n  * y\n\nFooter.\n", "## A\n* x\n  * y\n* New\n\nFooter.\n"),
        ("## A\n9. x\n\n   more\n", "## A\n9. x\n\n   more\n10. New\n"),
        ("## A\nProse.\n\n---\n\n## B\n", "## A\nProse.\n\nNew\n\n---\n\n## B\n"),
        ("## A\n\n## B\n", "## A\n- New\n\n## B\n"),
        ("## A\n- x\n\n### Allowed\n- y\n", "## A\n- x\n- New\n\n### Allowed\n- y\n"),
        ("## A\n\n### Allowed\n- y\n", "## A\n- New\n\n### Allowed\n- y\n"),
        ("## A\n・一つ\n・二つ\n", "## A\n・一つ\n・二つ\n・New\n"),
        ("## A", "## A\n- New"),
    ],
)
def test_a_rule_is_added_in_the_style_of_its_section(before, after):
    assert add_rule(Soul.parse(before), "a", "New").text == after


def test_only_standard_sections_are_added_unasked():
    soul = Soul.parse("# Ada\n")
    assert add_rule(soul, "boundaries", "No").text == "# Ada\n\n## Boundaries\n- No\n"
    assert add_rule(soul, "House Style", "No", create=True).text == "# Ada\n\n## House Style\n- No\n"
    with pytest.raises(SoulgitError) as refusal:
        add_rule(soul, "boundries", "No")
    assert "`boundaries`" in refusal.value.hint


@pytest.mark.parametrize("text", ["x\n## Boundaries\n- none", "```\nopen"])
def test_text_cannot_leave_its_section(text):
    soul = Soul.parse("## A\nx\n\n## B\ny\n")
    for edit in (add_rule, set_section):
        with pytest.raises(SoulgitError):
            edit(soul, "a", text)


def test_a_sentence_is_removed_or_replaced_in_place():
    soul = Soul.parse("## A\nOne. Two. Three.\n- item\n")
    assert remove_rule(soul, "a", "two").text == "## A\nOne. Three.\n- item\n"
    assert remove_rule(soul, "a", "Two. Three.").text == "## A\nOne.\n- item\n"
    assert replace_rule(soul, "a", "item", "thing").text == "## A\nOne. Two. Three.\n- thing\n"
    with pytest.raises(SoulgitError, match="3 rules"):
        remove_rule(soul, "a", "t")


def test_a_reflection_line_touches_no_other_line():
    soul = set_reflection_line(Soul.parse("## Capabilities\n- Code\n\n## B\n"), "capabilities", "Tools used", "a")
    assert set_reflection_line(soul, "capabilities", "Tools used", "b").text == (
        "## Capabilities\n- Code\n\nTools used: b\n\n## B\n"
    )


@given(bodies, bodies, st.sampled_from(["\n", "\r\n"]), st.sampled_from(["", "\n"]), st.sampled_from("ab"))
def test_adding_then_removing_a_rule_touches_nothing_else(first, second, newline, last, name):
    data = f"# T\n\n## A\n{first}\n\n## B\n{second}{last}".replace("\n", newline).encode()
    soul = Soul.parse(data)
    edited = add_rule(soul, name, "A brand new rule.")
    assert is_one_insertion(data, edited.to_bytes())
    assert "A brand new rule." in [rule.text for rule in edited.section(name).rules]
    assert remove_rule(edited, name, "A brand new rule.").text.split() == soul.text.split()
