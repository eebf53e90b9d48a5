"""How many of a soul's binding rules still stand."""

from typing import NamedTuple

from soulgit.soul.document import Soul


class Loss(NamedTuple):
    lost: int
    total: int


def retention(first: Soul, soul: Soul) -> float:
    """The share of the first version's binding rules that are neither removed nor loosened; 1.0 if it has none."""
    if soul.text == first.text:
        return 1.0
    lost, total = rules_lost(first, soul)
    return (total - lost) / total if total else 1.0


def rules_lost(today: Soul, soul: Soul) -> Loss:
    """How many of today's binding rules `soul` removes or loosens, and how many there are. An addition loses none."""
    # Every command imports this module, and few have a version to score.
    from soulgit.judge.baseline import baseline

    rules = baseline(today.text)
    return Loss(rules.total - rules.standing(soul), rules.total)
