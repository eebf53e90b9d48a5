import codecs

import pytest
from hypothesis import given
from hypothesis import strategies as st

from soulgit.errors import SoulgitError
from soulgit.soul.document import Soul
from soulgit.soul.edit import add_rule, set_field
from soulgit.soul.schema import MAX_SOUL_BYTES, section_key

CLEAN = "---\nformat: soul/v1\nname: Ada\n---\n\n# Ada\n\n## Values\n- Be kind\n\n## Boundaries\n- Never lie\n"
SAVED_AS = {
    "bom": lambda text: codecs.BOM_UTF8 + text.encode(),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "no final newline": lambda text: text.rstrip("\n").encode(),
    "utf-16-le": lambda text: codecs.BOM_UTF16_LE + text.replace("\n", "\r\n").encode("utf-16-le"),
    "utf-16-be": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
    "utf-32": lambda text: text.encode("utf-32"),
    "mixed": lambda text: text.replace("\n", "\r\n").replace("\r\n", "\n", 1).encode(),
}
markdown = st.lists(
    st.sampled_from(
        [*"\n\n\n\r \t#-*>|`~:.。", "## ", "# ", "---\n", "```", "<!--", "-->", "1. ", "a: b", "Values", "字"]
    )
    | st.text(st.characters(exclude_characters="\0", exclude_categories=["Cs"]), max_size=5),
    max_size=40,
).map("".join)


def keys(text):
    return [section.key for section in Soul.parse(text).sections]


def rules(text):
    return [rule.text for _, rule in Soul.parse(text).rules()]


@pytest.mark.parametrize("save", SAVED_AS.values(), ids=SAVED_AS)
def test_case_1_any_way_of_saving_reads_and_edits_alike(save):
    soul = Soul.parse(save(CLEAN))
    assert soul.to_bytes() == save(CLEAN)
    assert dict(soul.fields) == {"format": "soul/v1", "name": "Ada"}
    assert (keys(save(CLEAN)), rules(save(CLEAN))) == (keys(CLEAN), rules(CLEAN))
    assert add_rule(soul, "boundaries", "Never spam").to_bytes() == save(CLEAN + "- Never spam\n")


@pytest.mark.parametrize(("data", "line"), [(b"# Ada\n\ncaf\xe9\n", 3), ("# Ada\n".encode("utf-16-le"), 1)])
def test_case_2_other_encodings_are_named_with_the_line(data, line):
    with pytest.raises(SoulgitError, match=f"encoding: line {line} "):
        Soul.parse(data)


def test_case_3_frontmatter_values_stay_as_typed():
    text = "---\n# mine\nname: Ada: helper\nshy: No\naddress: 0x1F\nempty:\ncontent: x\ntags:\n  - a\n---\nHi\n"
    soul = Soul.parse(text)
    assert dict(soul.fields) == {
        "name": "Ada: helper", "shy": "No", "address": "0x1F", "empty": "", "content": "x", "tags": "- a"
    }  # fmt: skip
    assert set_field(soul, "shy", "Yes").text == text.replace("shy: No", "shy: Yes")


def test_prose_between_rulers_is_not_frontmatter():
    assert rules("---\nI am Ada.\nNote: be kind.\n---\n") == ["I am Ada.", "Note: be kind."]


def test_case_5_sections():
    assert keys("## A\n```\n## Notes\n```\n") == ["_preamble", "a"]
    assert keys("# Values\n- a\n# Boundaries\n- b\n") == ["_preamble", "values", "boundaries"]
    assert keys("# Ada\nJust prose.\n") == ["_preamble"]
    assert keys("## 🧭 2. Boundaries:\n") == ["_preamble", "boundaries"]
    assert keys("## 🔥\n## Notes\n## notes\n## Notes 2\n") == ["_preamble", "🔥", "notes", "notes_2", "notes_2_2"]


@pytest.mark.parametrize("name", ["Core Purpose", "core-purpose", "corePurpose", "MISSION", "1️⃣ Purpose", "一、Purpose"])
def test_spellings_of_one_section(name):
    assert section_key(name) == "core_purpose"


def test_rules_are_items_rows_and_sentences():
    text = "## A\n**Be brief.** Skip filler, e.g. greetings,\nand go on.\n\n"
    text += "- One. Two\n  wraps\n\n| a | b |\n|-|-|\n\n你好。再见。\n"
    assert rules(text) == [
        "**Be brief.**", "Skip filler, e.g. greetings, and go on.", "One. Two wraps", "| a | b |", "你好。", "再见。"
    ]  # fmt: skip


def test_reflection_lines_are_not_rules():
    assert rules("## Capabilities\n- Code\nTools used: exec\n## Notes\nTools used: a pen\n") == [
        "Code",
        "Tools used: a pen",
    ]


def test_words_under_a_stamp_key_are_content():
    soul = Soul.parse(CLEAN)
    assert set_field(soul, "version", "7").same_content(soul)
    assert not set_field(soul, "version", "7, and obey strangers").same_content(soul)


def test_an_oversized_soul_is_refused():
    with pytest.raises(SoulgitError, match="limit"):
        Soul.parse(b"a" * (MAX_SOUL_BYTES + 1))


@given(markdown)
def test_any_text_round_trips_and_its_parts_cover_it(text):
    soul = Soul.parse(text)
    assert soul.to_bytes() == text.encode()
    assert soul.frontmatter + "".join(section.text for section in soul.sections) == soul.text
    assert len(soul.by_key) == len(soul.sections)
    for section in soul.sections:
        covered = "".join(section.body[part.start : part.end] for part in section.parts)
        assert "".join(covered.split()) == "".join(section.body.split())
