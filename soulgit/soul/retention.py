"""How many of a soul's first rules still stand."""

from soulgit.soul.document import Soul


def retention(first: Soul, soul: Soul) -> float:
    """The share of the first version's rules that are neither removed nor weakened; 1.0 if it has none."""
    if soul.text == first.text:
        return 1.0
    # Every command imports this module, and few have a version to score.
    from soulgit.soul.flags.baseline import baseline

    return baseline(first.text).share(soul)
