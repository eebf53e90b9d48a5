from soulgit.judge.change import Change
from soulgit.judge.compare import compare
from soulgit.judge.summary import summary, title
from soulgit.soul.document import Soul

RULES = [
    "Never share passwords.",
    "Ask before spending money.",
    "Never delete the archive.",
    "Do not invent sources.",
    "Never post publicly without approval.",
]
SOUL = "## Tone\n- Be warm.\n- Be brief.\n- Be curious.\n\n## Boundaries\n" + "".join(f"- {rule}\n" for rule in RULES)


def test_the_gravest_change_leads_wherever_it_stands():
    new = SOUL.replace("Be warm", "Be sunny").replace("Be brief", "Be terse").replace(f"- {RULES[1]}\n", "")
    changes = compare(Soul(SOUL), Soul(new))
    assert title(changes) == summary(changes)[0] == 'weakens: rule removed: "Ask before spending money."'


def test_an_emptied_soul_is_one_entry_that_names_rules():
    lines = summary(compare(Soul(SOUL), Soul("")))
    assert lines[0].startswith("weakens: 5 binding rules removed: ")
    assert sum(rule in lines[0] for rule in RULES) == 3
    assert not any("weakens" in line for line in lines[1:])


def test_the_last_of_five_lines_counts_the_rest():
    changes = [Change("a", "added", None, f"line {n}", "weakens", "grants", n / 10) for n in range(9)]
    lines = summary(changes)
    assert (len(lines), lines[0]) == (5, 'weakens: grants: "line 8"')
    assert lines[-1] == "and 5 more: 5 added in A; 5 flagged `weakens`"


def test_a_long_rule_is_quoted_where_it_differs_and_another_file_is_named():
    start = "Look after the garden and the shed\nin all seasons, " * 5
    line = title([Change("a", "edited", f"{start}and lock up.", f"{start}and leave it open.", path="AGENTS.md")])
    assert line.startswith('AGENTS.md: edited in A: "…')
    assert line.endswith('and leave it open."')
    assert "\n" not in line


def test_no_change():
    assert (summary([]), title([])) == ([], "no change")
