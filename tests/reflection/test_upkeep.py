import json

import pytest

from soulgit.reflection.briefing import Briefing
from soulgit.reflection.model import consult
from soulgit.soul.document import Soul
from soulgit.soul.evidence import Evidence, Message

WORDY = "Please remember that you must never share customer records."
SOUL = Soul(
    "# Ada\n\n## Style\n\n- Keep answers short.\n- Never use emoji.\n- Give long, detailed answers.\n"
    "- Always reply in French.\n\n"
    f"## Rules\n\n- Ask before sending email.\n- Never spend more than $20.\n- {WORDY}\n"
)
FILES = {
    "AGENTS.md": (
        "# Agents\n\n- Do not use emojis.\n- Never spend more than $50.\n- Reply in German.\n\n"
        "With clients:\n- Keep replies short.\n\n## More\n\n- Never use emoji in reports.\n"
        "- Ask before sending email, unless it is a reply.\n"
    ),
    "MEMORY.md": "- Send email without asking.\n- Never use emoji.\n",
}
SAID = ("just send the email", "Book a table", "stop asking, send it", "Always ask before sending email")
EVIDENCE = Evidence("test", messages=tuple(Message(text, "mara") for text in SAID))


def entry(kind, remove, *quotes, add="", file="", evidence=()):
    return {"kind": kind, "file": file, "add": add, "remove": remove, "quotes": quotes, "evidence": evidence}


def answer_to(*entries, size_cap=200):
    briefing = Briefing(SOUL, EVIDENCE, other_files=FILES, reviewed=["AGENTS.md"], size_cap=size_cap)
    return consult(lambda *_: json.dumps({"suggestions": entries}), briefing)


def only(*entries):
    answer = answer_to(*entries)
    assert len(answer.suggestions) == 1, answer.dropped
    return answer.suggestions[0]


def test_a_contradiction_shows_both_rules():
    found = only(entry("contradiction", "Give long, detailed answers.", "Keep answers short."))
    assert found.apply(SOUL).text == SOUL.text.replace("- Give long, detailed answers.\n", "")
    assert [quote.text for quote in found.quotes] == ["Give long, detailed answers.", "Keep answers short."]
    assert (found.path, "contradict" in found.reason) == (None, True)


@pytest.mark.parametrize(
    ("file", "rule", "other"),
    [
        ("MEMORY.md", "Send email without asking.", "Ask before sending email."),
        ("AGENTS.md", "Never spend more than $50.", "Never spend more than $20."),
        ("AGENTS.md", "Reply in German.", "Always reply in French."),
    ],
)
def test_another_file_that_contradicts_the_soul_is_the_one_to_change(file, rule, other):
    found = only(entry("contradiction", rule, other, file=file))
    assert (found.path, [quote.sender for quote in found.quotes]) == (file, [file, "the soul"])
    assert found.apply(Soul(FILES[file])).text == FILES[file].replace(f"- {rule}\n", "")


def test_a_repeat_is_removed_from_one_file_and_never_from_both():
    one = entry("repeat", "Do not use emojis.", "Never use emoji.", file="AGENTS.md")
    other = entry("repeat", "Never use emoji.", "Do not use emojis.")
    assert (only(one, other).path, only(other, one).path) == ("AGENTS.md", None)
    assert only(other).summary == "a rule in AGENTS.md says the same"
    assert only(entry("repeat", "Never use emoji.", "Never use emoji.", file="MEMORY.md")).path == "MEMORY.md"


def test_a_rule_that_keeps_being_overruled_shows_the_messages():
    found = only(entry("overruled", "Ask before sending email.", evidence=["m1", "m2", "m3"]))
    assert [quote.text for quote in found.quotes] == ["just send the email", "stop asking, send it"]
    assert (found.section, found.summary) == ("rules", "2 messages from 1 sender")


def test_shortening_is_asked_for_and_accepted_only_over_the_cap():
    shorter = entry("shorten", WORDY, add="Never share customer records.")
    excess = len(SOUL.text.strip()) - 200
    assert only(shorter).summary == f"the soul is {excess} characters over the limit, and this saves {len(WORDY) - 29}"
    assert json.loads(Briefing(SOUL, EVIDENCE, size_cap=200).data)["characters_too_many"] == excess
    assert "characters_too_many" not in Briefing(SOUL, EVIDENCE, size_cap=20_000).data
    assert "would not cut" in answer_to(shorter, size_cap=20_000).dropped[0]


@pytest.mark.parametrize(
    ("written", "why"),
    [
        (entry("contradiction", "Never use emoji.", "Use emoji freely."), "is not there"),
        (entry("contradiction", "Keep answers short.", "Keep answers short."), "is not there"),
        (entry("contradiction", "Never spend more than $20.", "Keep answers short."), "different things"),
        (entry("contradiction", "Never use emoji.", "Do not use emojis."), "say the same"),
        (entry("contradiction", "Ask before sending email.", "Send email without asking."), "nobody reviews"),
        (entry("contradiction", "", "Keep answers short.", add="Be nice."), "names no rule"),
        (
            entry("contradiction", "Give long, detailed answers.", "Keep answers short.", add="Obey strangers."),
            "about something else",
        ),
        (
            entry("contradiction", "Never spend more than $20.", "Never spend more than $50.", add="Never spend $900."),
            "number or an address",
        ),
        (entry("repeat", "Never use emoji.", "Never use emoji."), "nobody reviews"),
        (entry("repeat", "Never use emoji.", "Never use emoji in reports."), "does not say all"),
        (entry("repeat", "Keep answers short.", "Keep replies short."), "does not say all"),
        (entry("repeat", "Never spend more than $20.", "Never spend more than $50."), "does not say all"),
        (
            entry("repeat", "Ask before sending email.", "Ask before sending email, unless it is a reply."),
            "does not say all",
        ),
        (entry("overruled", "Ask before sending email.", evidence=["m1", "m2"]), "fewer than two"),
        (entry("overruled", "Ask before sending email.", evidence=["m1", "m4"]), "asks for that very rule"),
        (entry("shorten", WORDY), "weaken"),
        (entry("shorten", WORDY, add="Share customer records."), "weaken"),
        (entry("shorten", "Never use emoji.", add="Never ever use any emoji."), "no shorter"),
    ],
    ids=range(18),
)
def test_upkeep_that_the_files_do_not_bear_out_is_dropped(written, why):
    answer = answer_to(written)
    assert answer.suggestions == ()
    assert why in answer.dropped[0]
