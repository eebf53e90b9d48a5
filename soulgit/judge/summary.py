"""The substance of a list of changes, in a few lines."""

from collections.abc import Sequence

from soulgit.judge.change import Change

_LINES = 5
_WIDTH = 100


def gravest_first(changes: Sequence[Change]) -> list[Change]:
    """Changes of equal weight keep their order."""
    return sorted(changes, key=lambda change: (("weakens", "changed", None).index(change.flag), -change.gravity))


def summary(changes: Sequence[Change]) -> list[str]:
    """At most five lines of plain text, gravest first."""
    return [_line(change) for change in gravest_first(changes)[:_LINES]]


def title(changes: Sequence[Change]) -> str:
    """The gravest change, in one line."""
    return summary(changes)[0] if changes else "no change"


def _line(change: Change) -> str:
    text = " ".join((change.after or change.before or "").split())[:_WIDTH]
    return f"{change.why or change.kind}: {text}".removesuffix(": ")
