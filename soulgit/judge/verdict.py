"""What judging returns, and what it asks of a model."""

from collections.abc import Callable
from typing import Literal, NamedTuple

Flag = Literal["weakens", "changed"]


class Verdict(NamedTuple):
    flag: Flag | None = None
    why: str | None = None


class Inference(NamedTuple):
    """How likely it is that a premise entails a hypothesis, and that it contradicts it."""

    entails: float
    contradicts: float


Judge = Callable[[str, str, str], Inference | None]
"""An entailment model, called with a premise, a hypothesis and their language. None if it cannot read that."""


def weakens(why: str) -> Verdict:
    return Verdict("weakens", why)


def changed(why: str) -> Verdict:
    return Verdict("changed", why)


def gravest(*verdicts: Verdict) -> Verdict:
    """The first of the most serious verdicts."""
    return max(verdicts, key=lambda v: (v.flag == "weakens", v.flag == "changed", bool(v.why)), default=Verdict())
