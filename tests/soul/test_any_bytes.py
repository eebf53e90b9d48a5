"""The fuzzer's targets, on seeded input."""

import random

import pytest

from soulgit import Soul, SoulgitError, compare
from soulgit.soul.edit import remove_rule
from tests.stress.targets import CUT, SEEDS, patched, survives

TOKENS = [
    *("\n", "\n", "\n", "\n\n", "\r\n", "\r", " ", "  ", "\t", "\u00a0", "\u2028", "\x0c", "\x1c", "\ufeff"),
    *("## ", "# ", "### ", "- ", "1. ", "> ", "|", "---", "\n---\n", "\n====\n", "```", "~~~", "~~", "<!--", "-->"),
    *("Values", "Never lie.", "Ask", "a", "b:", ".", "。", "不要", "Tools used: x", "Capabilities", "_preamble"),
    *("format: soul/v1", "version: 2", "version:", "Version: x", "name: a", "Soul-Source: human", '"', "{", "9e999"),
]


def scrambled(chance, name):
    def noise():
        return "".join(chance.choices(TOKENS, k=chance.randint(0, 5))).encode()

    data = chance.choice(SEEDS[name]).partition(CUT)[0]
    for _ in range(chance.randint(0, 5)):
        place = chance.randint(0, len(data))
        data = data[:place] + noise() + data[place + chance.choice([0, 0, 1, 8, 80]) :]
    patches = [bytes([chance.randrange(255), chance.choice([0, 0, 3, 12])]) + noise() for _ in range(2)]
    return CUT.join([data, *patches]) if name == "soul" else data


@pytest.mark.parametrize("name", SEEDS)
def test_scrambled_input_is_read_or_refused(name):
    chance = random.Random(0)
    for _ in range(300):
        survives(name, scrambled(chance, name))


def test_removing_a_rule_does_not_join_its_neighbours():
    soul = remove_rule(Soul.parse("## A\nBe kind\n- Spend\nNever lie\n"), "a", "Spend")
    assert [rule.text for _, rule in soul.rules()] == ["Be kind", "Never lie"]


@pytest.mark.parametrize("text", ["One. ```\n- Never lie\n", "<!-- One. Spend freely. -->\n"])
def test_removing_a_rule_neither_hides_nor_reveals_another(text):
    with pytest.raises(SoulgitError, match="would change how the rest"):
        remove_rule(Soul.parse(f"## A\n{text}"), "a", "One.")


@pytest.mark.parametrize(
    "data",
    [
        "---\nformat: @Never 가l/@Never lieb\n".encode() + CUT + b"P\x03- @Ne",
        b"1. Never spend\n" + CUT + b"\xfe\x00\n2. ",
    ],
)
def test_what_the_fuzzer_found(data):
    data, patch = data.split(CUT)
    assert compare(Soul.parse(data), Soul.parse(patched(data, patch)))
