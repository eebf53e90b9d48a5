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


def rules_of(*texts):
    result = merge(*map(Soul.parse, texts))
    return result.conflicts or [(rule.under, rule.text) for _, rule in result.soul.rules()]


def test_the_same_words_under_two_subheadings_are_two_rules():
    soul = "## A\n### Mail\n- Sign it\n{}\n### Money\n- Count it\n{}"
    found = rules_of(soul.format("", ""), soul.format("- Ask first\n", ""), soul.format("", "- Ask first\n"))
    assert [under for under, text in found if text == "Ask first"] == ["Mail", "Money"]


def test_two_code_blocks_keep_the_lines_that_they_share():
    block = "\n```\nset -e\n{}\n```\n"
    base, one, two = "## A\nRun:\n", block.format("make"), block.format("test")
    assert merged(base, base + one, base + two) == base + one + two


def test_a_new_rule_does_not_slide_under_the_other_sides_heading_or_item():
    base = "## A\n- a\n"
    assert ("", "y") in rules_of(base, base + "\n### Weekends\n- x\n", base + "- y\n")
    assert ("P", "child") in rules_of(base, base + "- P\n- Q\n", base + "- P\n  - child\n")
    assert merged("## A\n- a\n- b\n", "## A\n- a\n", "## A\n- a\n- b\n  - child\n") == ("a",)


def test_a_new_rule_is_not_hidden_by_the_other_sides_comment():
    assert merged("## A\n- a\n- b\n", "## A\n<!--\n- a\n- b\n-->\n", "## A\n- a\n- new\n- b\n") == ("a",)


def test_a_removal_is_not_undone_by_a_rewording_or_a_move():
    base = "## A\n- Be kind\n- Spend freely\n- Sign mail\n"
    theirs = base.replace("- Spend freely\n", "")
    assert merged(base, "## A\n- Spend very freely\n- Sign mail\n", theirs) == ("a",)
    longer = "- Count\n- Check\n"
    assert merged(base + longer, theirs + longer + "- Spend freely\n", theirs + longer) == ("a",)
    assert merged(base, "## A\n- Be very kind\n- Sign mail\n", theirs) == "## A\n- Be very kind\n- Sign mail\n"


def test_a_rule_that_both_sides_bring_in_stands_once():
    assert merged("## A\n- a\n", "## A\n- new\n", "## A\n- a\n- new\n") == "## A\n- new\n"


def test_a_large_section_with_edits_at_both_ends_keeps_its_middle():
    def soul(lines):
        return "## A\n" + "".join(f"- {line}\n" for line in lines)

    base = [f"rule {number}" for number in range(3000)]
    ours, theirs = ["first", *base[:-1], "last"], [line for line in base if line != "rule 1500"]
    assert merged(soul(base), soul(ours), soul(theirs)) == soul(line for line in ours if line != "rule 1500")


def test_list_items_of_two_fields_are_not_mixed():
    soul = "---\nname: a\nallow:\n  - x\n{}---\n"
    result = merged(soul.format(""), soul.format("deny:\n  - y\n"), soul.format("  - y\n"))
    assert result == soul.format("  - y\ndeny:\n  - y\n")


@given(st.data())
def test_merging_a_change_again_repeats_no_rule(data):
    sides = []
    for side in ("our", "their"):
        soul = BASE
        for key, rule in data.draw(st.lists(st.sampled_from(targets), unique=True, max_size=3)):
            soul = data.draw(
                st.sampled_from([remove_rule(soul, key, rule), replace_rule(soul, key, rule, f"Always {rule}")])
            )
        for number, key in enumerate(data.draw(st.lists(st.sampled_from(list(RULES)), max_size=2))):
            soul = add_rule(soul, key, f"Added {side}{number}.")
        sides.append(soul)
    once = merge(BASE, *sides)
    if not once.conflicts:
        assert merge(BASE, once.soul, sides[1]).soul == once.soul


def settled(base, ours, theirs):
    """The text with our side preferred, and with theirs."""
    results = [merge(*map(Soul.parse, (base, ours, theirs)), prefer_theirs=side) for side in (False, True)]
    assert all(result.conflicts for result in results)
    return [result.soul.text for result in results]


def test_a_conflict_is_one_rule_and_both_sides_keep_their_other_changes():
    soul = "## A\n- Ask before any refund over {}.\n{}- Be {}.\n\n## B\n- b\n"
    cards = "- Never store card numbers.\n"
    base, ours = soul.format("$50", "", "brief"), soul.format("$20", cards, "brief")
    theirs = soul.format("$50, and log the reason", "", "very brief")
    assert settled(base, ours, theirs) == [
        soul.format("$20", cards, "very brief"),
        soul.format("$50, and log the reason", cards, "very brief"),
    ]


def test_a_removed_section_takes_only_the_rules_that_its_remover_saw():
    base, grown, gone = "## A\n- old\n\n## B\n", "## A\n- old\n- new\n\n## B\n", "## B\n"
    assert settled(base, grown, gone) == [grown, "## A\n- new\n\n## B\n"]
    assert settled(base, gone, grown) == [gone, "## A\n- new\n\n## B\n"]


def test_a_conflict_in_the_frontmatter_is_one_field():
    soul = "---\nname: {}\nrole: clerk\ntone: {}\n---\n"
    assert settled(soul.format("a", "dry"), soul.format("b", "warm"), soul.format("c", "dry")) == [
        soul.format("b", "warm"),
        soul.format("c", "warm"),
    ]


def test_their_removal_of_a_rule_that_we_moved_still_shows():
    rest = "- Sign mail\n- Count\n- Check\n"
    moved = f"## A\n{rest}- Spend freely\n- Be new\n"
    assert settled(f"## A\n- Spend freely\n{rest}", moved, f"## A\n{rest}") == [moved, f"## A\n{rest}- Be new\n"]


@given(st.data())
def test_settling_a_conflict_loses_no_rule_that_only_one_side_touched(data):
    words = ["apples", "barley", "cheese", "damsons", "endives"]
    base = Soul.parse("## A\n" + "".join(f"- Count the {word} {word}x.\n" for word in words))
    edited = [data.draw(st.sets(st.sampled_from(words), min_size=1)) for _ in range(2)]
    sides = []
    for mark, own in zip(("daily", "twice"), edited, strict=True):
        soul = add_rule(base, "a", f"Unrelated {mark}ish.")
        for word in own:
            soul = replace_rule(soul, "a", f"the {word}", f"Count the {word} {word}x {mark}.")
        sides.append(soul)
    for winner, loser in ((0, 1), (1, 0)):
        result = merge(base, *sides, prefer_theirs=bool(winner))
        marks = dict.fromkeys(edited[loser], (" daily", " twice")[loser])
        marks |= dict.fromkeys(edited[winner], (" daily", " twice")[winner])
        expected = [f"Count the {word} {word}x{marks.get(word, '')}." for word in words]
        assert sorted(rule.text for _, rule in result.soul.rules()) == [
            *expected,
            "Unrelated dailyish.",
            "Unrelated twiceish.",
        ]
        assert bool(result.conflicts) == bool(edited[0] & edited[1])
