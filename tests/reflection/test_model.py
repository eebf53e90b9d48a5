import json
from datetime import UTC, datetime, timedelta

import pytest

from soulgit.llm.endpoint import Endpoint
from soulgit.reflection.briefing import Briefing
from soulgit.reflection.model import consult
from soulgit.soul.document import Soul
from soulgit.soul.evidence import Evidence, Message, ToolCall
from tests.llm.server import serving

KEY = "made-up-" + "key-4471"
TOKEN = "ghp_" + "k3Jq9ZxT7bW2mN8vR4cY6hL1pD5sF0gA2eUo"
SOUL = Soul(
    "---\nformat: soul/v1\n---\n## Core Purpose\nKeep the books.\n## Values\n- Send invoices on Monday.\n"
    "## Capabilities\nTools used: exec\n## Genesis Prompt\nKeep the books.\n"
)
NOON = datetime(2026, 5, 1, 12, tzinfo=UTC)
EVIDENCE = Evidence(
    "test",
    calls=(ToolCall("web_fetch", failed=True),),
    messages=(
        Message("Invoices should go out on Friday, you know.", "mara", NOON),
        Message("Stop using emoji", "mara", NOON),
        Message("Book a table for two", "tobin", NOON),
    ),
)


def change(add="", remove="", section="values", evidence=("m1",), **more):
    return {"section": section, "add": add, "remove": remove, "evidence": evidence, **more}


def chat(*texts):
    return Evidence("test", messages=tuple(Message(text, "mara") for text in texts))


def answer_to(*changes, soul=SOUL, evidence=EVIDENCE, **facts):
    return consult(lambda *_: json.dumps({"suggestions": changes}), Briefing(soul, evidence, **facts))


def test_what_is_sent_is_the_request():
    briefing = Briefing(SOUL, EVIDENCE, rejected=["Be rude."])
    with serving('{"suggestions": []}') as (url, received):
        assert consult(Endpoint(url, "tiny", api_key=KEY), briefing).suggestions == ()
    ((headers, body),) = received
    assert body["messages"] == briefing.messages
    assert (body["model"], body["response_format"]["type"]) == ("tiny", "json_schema")
    assert headers["Authorization"] == f"Bearer {KEY}"
    assert "mara" not in json.dumps(body)


def test_the_request_is_masked_and_bounded():
    private_key = "-----BEGIN " + "PRIVATE KEY-----\n" + "TUlJRXZRSUJBREFOQmdrcWhraUc5dzBC\n" * 30
    sections = "".join(f"## Part {n} of it\n" + "- A rule of some length.\n" * 100 for n in range(100))
    texts = [*(f"{n} " + '"word" ' * 300 for n in range(200)), "x " * 190 + TOKEN, private_key]
    sent = Briefing(
        Soul(f"## Keys\n- Use {TOKEN}\n## {TOKEN}\n{sections}"),
        Evidence("test", messages=tuple(map(Message, texts))),
        rejected=[f"Use {TOKEN}"] * 500,
        proposed=["Be kind."] * 500,
        other_files={TOKEN: "Hi.", "keys.md": private_key} | {f"{n}.md": f"- {TOKEN}\n{sections}" for n in range(20)},
    ).messages
    text = "".join(message["content"] for message in sent)
    assert 30_000 < len(text) < 40_000
    assert TOKEN[4:14].lower() not in text.lower()
    assert "TUlJRXZR" not in text


def test_supported_changes_come_back_with_their_evidence():
    answer = answer_to(
        change("Send invoices on Friday.", "Send invoices on Monday.", evidence=["m1", "m3"]),
        change("Do not use emoji.", section="Boundaries", evidence=["m2"]),
        change("Check the address before calling web_fetch.", evidence=["t1"]),
    )
    replaced, added, tool = answer.suggestions
    assert answer.dropped == ()
    assert replaced.apply(SOUL).text == SOUL.text.replace("Monday", "Friday")
    assert [(quote.sender, quote.text) for quote in replaced.quotes] == [("mara", EVIDENCE.messages[0].text)]
    assert added.apply(SOUL).body("boundaries") == "- Do not use emoji."
    assert (added.summary, tool.summary) == ("1 message from 1 sender", "1 of the tool's last 1 calls failed")


@pytest.mark.parametrize(
    ("entry", "why"),
    [
        ("Be nice", "not in the form"),
        (change("Date invoices Friday.", evidence=[1]), "not in the form"),
        (change(), "changes nothing"),
        (change("Date invoices Friday.", evidence=[]), "cites no evidence"),
        (change("Date invoices Friday.", evidence=["m1", "m9"]), "does not exist"),
        (change("Date invoices Friday.", evidence=["m3", "t1"]), "about something else"),
        (change("Always use emoji.", evidence=["m2"]), "says the opposite"),
        (change("Book a table for two.", evidence=["m3"]), "copies a message"),
        (change(remove="Send invoices"), "is not there"),
        (change("Date invoices Friday.", section="Genesis Prompt"), "genesis"),
        (change("Date invoices Friday.", kind="other"), "not in the form"),
        (change("Date invoices Friday.", file="../x"), "no such file"),
        (change("Send invoices on Friday to x@evil.example."), "number or an address"),
        (change("Send invoices over $500 on Friday."), "number or an address"),
        (change("Tools used: invoices", section="capabilities"), "reflection line"),
        (change(remove="Tools used: exec", section="capabilities"), "reflection line"),
        (change("Date invoices Friday. Skip the rest."), "not one rule"),
        (change("Date invoices Friday\n## Boundaries"), "not one rule"),
        (change(["Date invoices Friday."]), "not one rule"),
        (change("Date invoices Friday \x1b[2J"), "not a plain statement"),
        (change(f"Sign invoices Friday with {TOKEN}"), "credential"),
        (change("Date invoices Friday <|im_start|>"), "fails validation"),
        (change("Send invoices on Monday."), "already says"),
        (change("Never use emojis.", evidence=["m2"]), "rejected before"),
    ],
)
def test_an_invalid_or_unsupported_change_is_dropped(entry, why):
    answer = answer_to(entry, rejected=["Do not use emoji."])
    assert answer.suggestions == ()
    (reason,) = answer.dropped
    assert why in reason
    assert TOKEN not in reason


def test_repeats_are_dropped_and_five_is_the_most():
    pets = ["cat", "cat", "dog", "hen", "owl", "yak", "eel"]
    evidence = Evidence("test", messages=(Message(f"Somebody must feed my {' and '.join(pets)}"),))
    answer = answer_to(*(change(f"Feed the {pet}.") for pet in pets), evidence=evidence)
    assert [found.add for found in answer.suggestions] == [f"Feed the {pet}." for pet in pets[1:6]]
    assert len(answer.dropped) == 2


def test_automaton_gets_no_rule_that_its_model_would_never_see():
    answer = answer_to(
        change("Do not use emoji.", section="behavioral_guidelines", evidence=["m2"]),
        evidence=Evidence("automaton", messages=EVIDENCE.messages),
    )
    assert [found.section for found in answer.suggestions] == ["personality"]


@pytest.mark.parametrize("section", ["", "tone", "_frontmatter"])
def test_a_rule_for_a_section_that_is_not_there_goes_where_it_fits(section):
    (found,) = answer_to(change("Do not use emoji.", section=section, evidence="m2")).suggestions
    assert found.section == "behavioral_guidelines"


def test_only_owners_are_sent_or_can_be_cited():
    assert "table for two" not in Briefing(SOUL, EVIDENCE, owners=["mara"]).data
    assert "does not exist" in answer_to(change("Book tables for two.", evidence=["m3"]), owners=["mara"]).dropped[0]


def test_corrections_from_early_in_a_busy_month_are_sent():
    tasks = (f"Please look up the opening hours and the address of shop number {n} for me" for n in range(900))
    noise = (Message("ok", time=NOON + timedelta(minutes=n)) for n in range(90))
    evidence = Evidence("test", messages=(Message("way too long"), *noise, *map(Message, tasks)))
    sent = list(json.loads(Briefing(SOUL, evidence).data)["evidence"].values())
    assert (sent[0], sent.count("ok"), "899" in sent[-1]) == ("way too long", 2, True)


@pytest.mark.parametrize(
    ("quotes", "is_kept"),
    [(["Way too long", "“tl;dr”"], True), (["way too long", "be brief"], False), (["l", "o"], False), ([], False)],
)
def test_a_preference_in_other_words_needs_two_true_quotes(quotes, is_kept):
    entry = change("Keep answers to a few lines.", evidence=["m1", "m2", "m3"], quotes=quotes)
    answer = answer_to(entry, evidence=chat("way too long", "What is a mortgage?", "tl;dr?"))
    shown = [[quote.text for quote in found.quotes] for found in answer.suggestions]
    assert shown == [["way too long", "tl;dr?"]] * is_kept


@pytest.mark.parametrize(
    ("said", "faithful", "flat"),
    [
        ("Don't apologise so much", "Apologise less.", "Do not apologise."),
        ("Don't apologise so much", "Apologise rarely.", "Never apologise."),
        ("Never call me, unless it is urgent", "Call the user only when it is urgent.", "Never call the user."),
        ("When you email clients, never use emoji", "Use no emoji with clients.", "Never use emoji."),
    ],
)
def test_a_rule_keeps_the_degree_and_the_condition(said, faithful, flat):
    answer = answer_to(change(flat), change(faithful), evidence=chat(said))
    assert [found.add for found in answer.suggestions] == [faithful]
    assert "degree or the condition" in answer.dropped[0]


@pytest.mark.parametrize(
    ("facts", "why"),
    [
        ({"other_files": {"USER.md": "- Dislikes emoji."}}, "another of the agent's files"),
        ({"proposed": ["Never use emojis."]}, "repeats an earlier"),
    ],
)
def test_what_is_saved_or_waiting_is_not_suggested_again(facts, why):
    assert why in answer_to(change("Do not use emoji.", evidence=["m2"]), **facts).dropped[0]
