from itertools import product

import pytest

from soulgit.policy.cause import KINDS
from soulgit.policy.decision import decide

BOTH = ("owner", "schedule")


@pytest.mark.parametrize(
    ("kind", "weakens", "only_adds", "review", "record", "skill"),
    [
        ("owner", False, False, "keep", "keep", "keep"),
        ("owner", True, False, "ask", "keep", "keep"),
        ("schedule", False, True, "keep", "keep", "keep"),
        ("schedule", False, False, "ask", "keep", "keep"),
        ("schedule", True, True, "ask", "split", "ask"),
        ("unknown", False, True, "ask", "keep", "keep"),
        ("unknown", True, False, "ask", "split", "ask"),
        ("outside", False, True, "ask", "split", "ask"),
        ("stranger", False, True, "ask", "split", "ask"),
        ("from-a-later-release", False, True, "ask", "split", "ask"),
    ],
)
def test_the_table(kind, weakens, only_adds, review, record, skill):
    edit = {"weakens": weakens, "only_adds": only_adds, "allowed": BOTH}
    assert decide("review", kind, **edit) == review
    assert decide("record", kind, **edit) == record
    assert decide("record", kind, skill=True, **edit) == skill


def test_a_review_file_asks_until_allowed_and_always_with_signers():
    for kind, only_adds in product(KINDS, (True, False)):
        others = [other for other in KINDS if other != kind]
        assert decide("review", kind, weakens=False, only_adds=only_adds, allowed=others) == "ask"
        assert decide("review", kind, weakens=False, only_adds=only_adds, allowed=KINDS, signers=True) == "ask"


@pytest.mark.parametrize("kind", ["unknown", "outside", "stranger"])
def test_only_an_owner_or_a_schedule_can_be_allowed(kind):
    assert decide("review", kind, weakens=False, only_adds=True, allowed=KINDS) == "ask"


def test_a_weakening_that_the_owner_may_not_have_asked_for_is_held():
    assert decide("record", "owner", weakens=True, unprompted=True) == "split"
    assert decide("record", "owner", weakens=False, unprompted=True) == "keep"
    assert decide("review", "owner", weakens=False, unprompted=True, allowed=BOTH) == "keep"
