import json
from datetime import UTC, datetime

import pytest

from soulgit.reflection.model import ask, request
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


def change(add="", remove="", section="values", evidence=("m1",)):
    return {"section": section, "add": add, "remove": remove, "evidence": evidence}


def suggesting(*changes):
    return json.dumps({"suggestions": changes})


def asked(url, soul=SOUL, evidence=EVIDENCE, **options):
    return ask(soul, evidence, **{"model": "tiny", "endpoint": url, "api_key": KEY, **options})


def test_what_is_sent_is_the_request():
    with serving(suggesting()) as (url, received):
        assert asked(url, rejected=["Be rude."]).suggestions == ()
    ((headers, body),) = received
    assert body["messages"] == request(SOUL, EVIDENCE, ["Be rude."])
    assert (body["model"], body["response_format"]["type"]) == ("tiny", "json_schema")
    assert headers["Authorization"] == f"Bearer {KEY}"
    assert "mara" not in json.dumps(body)


def test_the_request_is_masked_and_bounded():
    private_key = "-----BEGIN " + "PRIVATE KEY-----\n" + "TUlJRXZRSUJBREFOQmdrcWhraUc5dzBC\n" * 30
    sections = "".join(f"## Part {n} of it\n" + "- A rule of some length.\n" * 100 for n in range(100))
    texts = [*(f"{n} " + '"word" ' * 300 for n in range(200)), "x " * 190 + TOKEN, private_key]
    sent = request(
        Soul(f"## Keys\n- Use {TOKEN}\n## {TOKEN}\n{sections}"),
        Evidence("test", messages=tuple(map(Message, texts))),
        [f"Use {TOKEN}"] * 500,
    )
    text = "".join(message["content"] for message in sent)
    assert len(text) < 30_000
    assert TOKEN[4:14].lower() not in text.lower()
    assert "TUlJRXZR" not in text


def test_supported_changes_come_back_with_their_evidence():
    reply = suggesting(
        change("Send invoices on Friday.", "Send invoices on Monday.", evidence=["m1", "m3"]),
        change("Do not use emoji.", section="Boundaries", evidence=["m2"]),
        change("Check the address before calling web_fetch.", evidence=["t1"]),
    )
    with serving(reply) as (url, _):
        answer = asked(url)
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
        (change(remove="Send invoices"), "not in that section"),
        (change("Date invoices Friday.", section="Genesis Prompt"), "genesis"),
        (change("Date invoices Friday.", section="_frontmatter"), "no such section"),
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
    with serving(suggesting(entry)) as (url, _):
        answer = asked(url, rejected=["Do not use emoji."])
    assert answer.suggestions == ()
    (reason,) = answer.dropped
    assert why in reason
    assert TOKEN not in reason


def test_repeats_are_dropped_and_five_is_the_most():
    pets = ["cat", "cat", "dog", "hen", "owl", "yak", "eel"]
    evidence = Evidence("test", messages=(Message(f"Somebody must feed my {' and '.join(pets)}"),))
    with serving(suggesting(*(change(f"Feed the {pet}.") for pet in pets))) as (url, _):
        answer = asked(url, evidence=evidence)
    assert [found.add for found in answer.suggestions] == [f"Feed the {pet}." for pet in pets[1:6]]
    assert len(answer.dropped) == 2


def test_automaton_gets_no_rule_that_its_model_would_never_see():
    with serving(suggesting(change("Do not use emoji.", section="behavioral_guidelines", evidence=["m2"]))) as (url, _):
        answer = asked(url, evidence=Evidence("automaton", messages=EVIDENCE.messages))
    assert [found.section for found in answer.suggestions] == ["personality"]
