"""How many of a soul's first rules still stand."""

from soulgit.soul.compare import located
from soulgit.soul.document import Soul


def retention(first: Soul, soul: Soul) -> float:
    """The share of the first version's rules that are neither removed nor weakened."""
    total = sum(1 for _ in first.rules())
    lost = sum(bool(old and old[1].is_rule and change.flag == "weakens") for change, old, _ in located(first, soul))
    return 1 - lost / total if total else 1.0
