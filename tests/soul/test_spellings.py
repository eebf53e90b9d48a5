"""Souls as editors, keyboards and YAML tools leave them."""

import pytest

from soulgit.soul.document import Soul
from soulgit.soul.edit import add_rule, set_section
from soulgit.soul.policy import broken_locks, locked_parts
from soulgit.soul.scores import genesis_of

PLAIN = "# Ada\n\n## Values\n- Be kind\n- Be brief\n\n## House style\nWrite plainly.\n"
V1 = "---\nformat: soul/v1\nversion: 3\naddress: 0xAbC1\nborn_at: 2026-03-03T10:30:00Z\n---\n## Core Purpose\nHelp.\n"


def rules(text):
    return [(section.key, rule.text) for section, rule in Soul.parse(text).rules() if section.title]


@pytest.mark.parametrize(
    "text",
    [
        PLAIN.replace("# ", "#\u00a0").replace("- ", "-\u00a0"),
        PLAIN.replace("# ", "#\u3000").replace("- ", "-\u3000"),
        "Ada\n===\n\nValues\n---\n- Be kind\n- Be brief\n\nHouse style\n-----------\nWrite plainly.\n",
        "Values\n======\n- Be kind\n- Be brief\n\nHouse style\n===========\nWrite plainly.\n",
    ],
)
def test_other_spellings_of_headings_and_items_give_the_same_rules(text):
    assert rules(text) == rules(PLAIN)
    soul = set_section(add_rule(Soul.parse(text), "values", "Ask"), "house style", "Be plain.")
    assert rules(soul.text)[2:] == [("values", "Ask"), ("house_style", "Be plain.")]


@pytest.mark.parametrize(
    "line", ["Never lie.\n-----", "Stay curious\n---", "- an item\n-----", "one\ntwo\n-----", "name: Ada\n-----"]
)
def test_a_divider_straight_below_text_makes_no_heading(line):
    assert list(Soul.parse(f"## A\n\n{line}\nmore\n").by_key) == ["_preamble", "a"]


def test_the_keys_of_soul_v1_have_no_case():
    soul = Soul.parse(V1.replace("format", "Format").replace("born_at", "Born-At").replace("version", "VERSION"))
    assert soul.is_v1
    assert soul.fields == Soul.parse(V1).fields


@pytest.mark.parametrize(
    ("old", "new", "broken"),
    [
        ("T10:30:00Z", " 10:30:00+00:00", []),
        ("T10:30:00Z", "T12:30:00.000+02:00", []),
        ("0xAbC1", "0xabc1", []),
        ("T10:30:00Z", "T10:30:01Z", ["born_at"]),
        ("T10:30:00Z", "T10:30:00", ["born_at"]),
        ("0xAbC1", "0xAbC2", ["address"]),
        ("0xAbC1", "0xAbC1\nAddress: 0xbad", ["address"]),
    ],
)
def test_a_lock_holds_the_value_and_not_its_spelling(old, new, broken):
    soul = Soul.parse(V1)
    assert broken_locks(locked_parts(soul), locked_parts(Soul.parse(V1.replace(old, new))), genesis_of(soul)) == broken
