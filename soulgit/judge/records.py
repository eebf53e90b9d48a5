"""What of an edit to memory or notes may stay live while the creator decides on the rest."""

from collections.abc import Sequence

from soulgit.judge.files import compare_files


def hold_back(
    path: str, before: bytes | None, after: bytes | None, *, distrusted: bool, elsewhere: Sequence[str] = ()
) -> bytes | None:
    """The text that may stay live. It equals `after` if nothing is at fault; None is a file that does not exist."""
    changes = compare_files(path, before, after, record=True, elsewhere=elsewhere)
    at_fault = ("weakens", "changed") if distrusted else ("weakens",)
    return before if any(change.flag in at_fault for change in changes) else after
