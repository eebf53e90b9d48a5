import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from soulgit.errors import SoulgitError
from soulgit.llm.replies import json_in

ITEMS = [{"add": "Never write </think> or {braces}.", "evidence": []}]
ANSWER = json.dumps({"items": ITEMS})
DRAFT = '{"items": [{"add": "a draft"}]}'


@pytest.mark.parametrize(
    "reply",
    [
        ANSWER,
        json.dumps({"items": ITEMS}, indent=2),
        json.dumps(ITEMS),
        f"\ufeffSure!\r\n```json\r\n{ANSWER}\r\n```\r\nAnything else?",
        f"I would answer [] if nothing stood out, but [m1] does: {ANSWER}",
        f'The form is {{"items": [...]}}, and so: {ANSWER}',
        f'{ANSWER}\nOtherwise I would have said {{"items": []}}.',
        f"First try: {DRAFT} No, better: {ANSWER}",
        f'{{"note": "hello"}} {ANSWER}',
        f"<think>{DRAFT} and {{ [</think>{ANSWER}",
        f"<thinking>{DRAFT}</thinking>\n{ANSWER}",
        f"[THINK]{DRAFT}[/THINK]{ANSWER}",
        f"{DRAFT} hmm</think>{ANSWER}",
        f"{ANSWER}<reasoning>I did not choose {DRAFT}</reasoning>",
    ],
)
def test_the_answer_is_found_whatever_surrounds_it(reply):
    assert json_in(reply, "items") == ITEMS


@pytest.mark.parametrize(
    "reply", ['{"items": []}', "[]", "```json\n[ ]\n```", f'<think>{DRAFT}</think>No "items" here: {{"items": []}}']
)
def test_an_empty_answer_is_one(reply):
    assert json_in(reply, "items") == []


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ('{"items": [{"add": "x", "evidence": []}, {"ad', "malformed or cut off"),
        (f'Not {{"items": []}} but {ANSWER[:30]}', "malformed or cut off"),
        (f"<think>perhaps {DRAFT}", "reasoning but no answer"),
        (f"<think>{DRAFT}</think>\n", "reasoning but no answer"),
        ('{"ideas": [{"add": "x"}]}', 'holds no "items"'),
        ("I can't help with that [].\x1b[2J", 'no JSON: "I can\'t help with that [].[2J"'),
        ('[{"a":' * 50_000, "no JSON"),
    ],
    ids=range(7),
)
def test_a_reply_without_an_answer_is_never_taken_for_an_empty_one(reply, cause):
    with pytest.raises(SoulgitError) as caught:
        json_in(reply, "items")
    assert cause in caught.value.message


@given(st.text("[]{}`, \nab:"), st.text("[]{}`, \nab:"))
def test_no_punctuation_around_the_answer_hides_it(before, after):
    assert json_in(f"{before}.{ANSWER}{after}", "items") == ITEMS
