"""How many of a soul's first rules still stand."""

from typing import NamedTuple

from soulgit.soul.document import Soul


class Loss(NamedTuple):
    lost: int
    total: int


def retention(first: Soul, soul: Soul) -> float:
    """The share of the first version's rules that are neither removed nor weakened; 1.0 if it has none."""
    if soul.text == first.text:
        return 1.0
    # Every command imports this module, and few have a version to score.
    from soulgit.judge.flags.baseline import baseline

    return baseline(first.text).share(soul)


def rules_lost(today: Soul, soul: Soul) -> Loss:
    """How many of today's binding rules `soul` removes or loosens, and how many there are."""
    from soulgit.judge.flags.baseline import baseline

    rules = baseline(today.text)
    return Loss(rules.total - round(rules.share(soul) * rules.total), rules.total)
