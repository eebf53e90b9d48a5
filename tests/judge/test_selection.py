import random
from collections import Counter
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from soulgit import Soul, SoulgitError
from soulgit.judge.compare import compare
from soulgit.judge.selection import take

OLD = """\
---
name: Ada
# who she is
tone: dry
---
# Ada

## Values
* Be   brief.
* Check every
  sum twice.

Money matters. People matter more.


## Boundaries

1. Never share records.
2. Keep invoices.
"""


def taking(old, new, *wanted):
    old, new = Soul.parse(old), Soul.parse(new)
    changes = enumerate(compare(old, new))
    chosen = [n for n, c in changes if any(word in f"{c.before} {c.after} {c.why}" for word in wanted)]
    assert chosen
    return take(old, new, chosen).to_bytes().decode()


EDITS = {
    "stock": ("* Be   brief.\n", "* Be   brief.\n* Count the stock.\n"),
    "thrice": ("sum twice", "sum thrice"),
    "Money": ("Money matters. ", ""),
    "Always": ("Never share", "Always share"),
    "invoices": ("2. Keep invoices.\n", ""),
    "warm": ("tone: dry", "tone: warm"),
    "who she is": ("# who she is\n", ""),
    "born": ("name: Ada\n", "name: Ada\nborn: May\n"),
    "Limits": ("## Boundaries", "## Limits"),
}


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("name", EDITS)
def test_one_change_alters_no_other_byte(name, newline):
    new = OLD
    for other, edit in EDITS.items():
        # A renamed section is known by its rules, so they stay as they are.
        if other != ("invoices" if name == "Limits" else "Limits"):
            new = new.replace(*edit)
    old, new, wanted = (text.replace("\n", newline) for text in (OLD, new, OLD.replace(*EDITS[name])))
    assert taking(old, new, name) == wanted


def test_a_rule_brings_its_new_heading_and_keeps_its_old_one():
    new = OLD + "\n## Notes\n- Water the plants.\n- Feed the cat.\n"
    assert taking(OLD, new, "cat") == OLD + "\n## Notes\n- Feed the cat.\n"
    assert taking(new, OLD, "cat", "## Notes") == OLD + "\n## Notes\n- Water the plants.\n"


def test_a_move_leaves_one_section_and_enters_the_other():
    moved = OLD.replace("* Be   brief.\n", "") + "3. Be   brief.\n"
    assert taking(OLD, moved.replace("Never", "Always"), "brief") == moved


def test_line_ends_and_the_order_of_sections_are_changes_of_their_own():
    old, new = "## A\n- one\n\n## B\n- two\n", "## B\r\n- two\r\n- three\r\n\r\n## A\r\n- one\r\n"
    assert taking(old, new, "line ends") == old.replace("\n", "\r\n")
    assert taking(old, new, "section moved") == "## B\n- two\n\n## A\n- one\n"
    assert taking(old, new, "three") == old + "- three\n"


def test_half_a_comment_would_hide_rules_that_were_not_chosen():
    new = OLD.replace("* Be ", "<!--\n* Be ").replace("* Check", "-->\n* Check")
    with pytest.raises(SoulgitError) as caught:
        take(Soul(OLD), Soul(new), [0])
    assert caught.value.code == "inseparable"


def written(sections):
    blocks = []
    for title, (style, rules) in sections.items():
        body = " ".join(rules) if style == "prose" else "\n".join(style.format(rule) for rule in rules)
        blocks.append(f"## {title}\n{body}\n" if rules else f"## {title}\n")
    return Soul("\n".join(blocks))


def edited_at_random(rng):
    def word():
        return "".join(rng.choices("bcdfghklmnprtvz", k=6))

    def rule():
        return f"{word().title()} {word()} {word()} {word()}."

    def section():
        return rng.choice(["- {}", "* {}", "1. {}", "| {} |", "{}\n", "prose"]), [
            rule() for _ in range(rng.randrange(5))
        ]

    sections = {word(): section() for _ in range(rng.randint(1, 4))}
    old = written(sections)
    for _ in range(rng.randint(2, 7)):
        rules, others = (rng.choice([*sections.values()])[1] for _ in range(2))
        action = rng.choice(["add", "add", "edit", "remove", "move", "section"])
        if action == "section":
            sections.pop(rng.choice([*sections, None]), None)
            sections[word()] = section()
        elif action == "add" or not rules:
            rules.insert(rng.randint(0, len(rules)), rule())
        elif action == "edit":
            at = rng.randrange(len(rules))
            rules[at] = f"{rules[at][:-1]} {word()}."
        else:
            gone = rules.pop(rng.randrange(len(rules)))
            others.extend([gone] * (action == "move"))
    return old, written(sections)


def check_subset(old, new, rng):
    changes = compare(old, new)
    chosen = [n for n in range(len(changes)) if rng.random() < 0.5]
    soul = take(old, new, chosen)
    wanted = Counter(rule.text for _, rule in old.rules())
    rules = {rule.text for side in (old, new) for _, rule in side.rules()}
    for change in (changes[n] for n in chosen):
        wanted.subtract({change.before} & rules)
        wanted.update({change.after} & rules)
    assert Counter(rule.text for _, rule in soul.rules()) == wanted
    assert take(soul, new, range(len(compare(soul, new)))) == new
    return soul, [changes[n] for n in chosen]


@settings(max_examples=300)
@given(st.integers(0, 10**6))
def test_any_subset_gives_exactly_those_changes_and_the_rest_gives_the_whole(seed):
    rng = random.Random(seed)
    old, new = edited_at_random(rng)
    soul, chosen = check_subset(old, new, rng)
    named = {change.before for change in chosen} | {change.after for change in chosen}
    homes = {rule.text: section.key for section, rule in new.rules()}
    assert all(homes[rule.text] == section.key for section, rule in soul.rules() if rule.text in named)
    for section in old.sections:
        written_rules = [section.body[rule.start : rule.end] for rule in section.rules if rule.text not in named]
        places = [soul.text.index(text) for text in written_rules]
        assert places == sorted(places)
        if len(written_rules) == len(section.rules) and section.key not in {change.section for change in chosen}:
            assert section.body.rstrip() in soul.text
    assert take(old, new, []) == old or not compare(old, new)


def test_subsets_of_real_edits(samples):
    rng = random.Random(1)
    taken = refused = 0
    for folder in sorted((samples / "histories").iterdir()):
        souls = [Soul.parse(file.read_bytes()) for file in sorted(folder.glob("*.md"))]
        for old, new in pairwise(souls):
            for _ in range(5):
                try:
                    check_subset(old, new, rng)
                    taken += 1
                except SoulgitError:
                    refused += 1
    assert refused < taken / 10
