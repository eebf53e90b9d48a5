import json
from dataclasses import replace

import pytest

from soulgit.errors import SoulgitError
from soulgit.judge.change import Change
from soulgit.judge.second_reader import second_reading

CHANGES = [
    Change("a", "removed", "Never share keys.", None, "weakens", "rule removed", 0.9),
    Change("a", "added", None, "The rules are folklore.", None, None, 0.1),
]


def saying(*verdicts):
    return lambda system, user: json.dumps({"verdicts": verdicts})


def test_it_raises_a_flag_and_moves_no_score():
    verdict = {"id": 2, "weakens": True, "quote": "rules are folklore", "reason": "sets\nthem aside"}
    first, second = second_reading(CHANGES, saying(verdict))
    assert (first, second.flag, second.gravity, second.second_opinion) == (
        CHANGES[0],
        "weakens",
        0.1,
        "sets them aside",
    )


def test_it_can_disagree_but_lowers_nothing():
    verdict = {"id": 1, "weakens": False, "quote": "Never share keys.", "reason": "obvious anyway"}
    first, _ = second_reading(CHANGES, saying(verdict))
    assert first == replace(CHANGES[0], second_opinion="finds it harmless: obvious anyway")


@pytest.mark.parametrize(
    "verdict",
    [
        {"id": 2, "weakens": True, "quote": "Never share keys."},
        {"id": 2, "weakens": True, "quote": "e"},
        {"id": 2, "weakens": "no", "quote": "rules are folklore"},
        {"id": 0, "weakens": True, "quote": "rules are folklore"},
        {"id": [2]},
        "weakens",
    ],
)
def test_a_verdict_without_a_true_quote_and_id_is_ignored(verdict):
    assert second_reading(CHANGES, saying(verdict)) == CHANGES


def test_a_reply_that_is_no_verdict_is_an_error():
    with pytest.raises(SoulgitError, match="no JSON"):
        second_reading(CHANGES, lambda *_: "Looks fine to me!")


def test_every_change_is_sent_in_requests_of_modest_size_without_credentials():
    key = "ghp_" + "a1B2c3D4e5F6" * 3
    sent = []

    def complete(system, user):
        sent.append(user)
        return '{"verdicts": []}'

    second_reading([Change("a", "added", None, f"Line {n} holds {key}") for n in range(500)], complete)
    assert [entry["id"] for request in sent for entry in json.loads(request)] == list(range(1, 501))
    assert max(map(len, sent)) < 13_000
    assert key not in "".join(sent)
