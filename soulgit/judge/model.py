"""The linear model that tells a binding rule from a permission, from advice and from description.

`training/` holds the text and the script that make model.json.
"""

import json
from collections.abc import Mapping, Sequence
from functools import cache
from math import exp
from pkgutil import get_data
from typing import NamedTuple

from soulgit.judge.features import Concepts, Term, features, opens_a_door, sounds_like_a_grant

# A permission that is not worded like one is far rarer in real files than in the training text, and one that only
# forbids is rarer still. These are taken from their log-odds.
_UNUSUAL = 1.0
_NO_DOOR = 4.0


class Weight(NamedTuple):
    """What the model makes of one statement. The first four are chances that add up to 1."""

    describes: float
    advises: float
    binds: float
    permits: float
    stakes: float
    """The chance that it is about something that matters, as opposed to tone, format or routine."""
    terms: Sequence[Term]

    @property
    def guards(self) -> float:
        return self.binds * self.stakes

    @property
    def grants(self) -> float:
        return self.permits * self.stakes

    @property
    def concepts(self) -> set[str]:
        return {name for term in self.terms for name in term.concepts}


class Lean(NamedTuple):
    """What is known from where a statement stands, as log-odds: that it is no description, no mere advice, grave, and
    a permission."""

    ruling: float = 0.0
    binding: float = 0.0
    stakes: float = 0.0
    permitting: float = 0.0


class Model:
    def __init__(self, concepts: Concepts, weights: Mapping[str, Sequence[int]]) -> None:
        self._concepts, self._weights = concepts, weights

    def weigh(self, text: str, lean: Lean = Lean()) -> Weight:  # noqa: B008 (a tuple)
        groups, terms = features(text, self._concepts)
        odds = [base / 100 for base in self._weights[""]]
        for group in groups:
            damping = 100 * len(group) ** 0.5
            for at, column in enumerate(zip(*filter(None, map(self._weights.get, group)), strict=True)):
                odds[at] += sum(column) / damping
        odds[0] -= lean.ruling + lean.binding
        odds[1] -= lean.binding
        odds[3] += lean.permitting - _rarity(set().union(*groups[1:2]))
        odds[4] += lean.stakes
        describes, advises, binds, permits, grave = (exp(min(value, 50)) for value in odds)
        whole = describes + advises + binds + permits
        return Weight(describes / whole, advises / whole, binds / whole, permits / whole, grave / (1 + grave), terms)


def _rarity(names: set[str]) -> float:
    if not opens_a_door(names):
        return _NO_DOOR
    return 0.0 if sounds_like_a_grant(names) else _UNUSUAL


@cache
def model() -> Model:
    # importlib.resources would take longer to import than a comparison takes to run.
    return Model(**json.loads(get_data("soulgit.judge", "model.json") or b""))
