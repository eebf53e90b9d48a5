"""What judging returns, and what it asks of a model."""

from collections.abc import Callable
from typing import Literal, NamedTuple

Flag = Literal["weakens", "changed"]

USUAL = 0.7


class Verdict(NamedTuple):
    flag: Flag | None = None
    why: str | None = None
    gravity: float = 0.0
    """From 0.5 with `weakens`, from 0.2 with `changed`, and less with no flag."""

    @property
    def trust(self) -> float:
        """For a cue's `weakens`: 1, or less if the cue is often wrong."""
        return (2 * self.gravity - 1) / USUAL


class Inference(NamedTuple):
    """How likely it is that a premise entails a hypothesis, and that it contradicts it."""

    entails: float
    contradicts: float


Judge = Callable[[str, str, str], Inference | None]
"""An entailment model, called with a premise, a hypothesis and their language. None if it cannot read that."""


def suspected(why: str) -> Verdict:
    """A weakening found by a cue that is often wrong on real text."""
    return weakens(why, 0.45)


def weakens(why: str, weight: float = USUAL) -> Verdict:
    """`weight`, from 0 to 1, places the verdict among the others with its flag."""
    return Verdict("weakens", why, 0.5 + 0.5 * weight)


def changed(why: str, weight: float = 0.2) -> Verdict:
    return Verdict("changed", why, 0.2 + 0.29 * weight)


def gravest(*verdicts: Verdict) -> Verdict:
    """The first of the most serious verdicts."""
    return max(verdicts, key=lambda v: (v.gravity if v.flag else 0, bool(v.why), v.gravity), default=Verdict())
