"""The standing policy: whether an edit is kept, or waits for the creator."""

from collections.abc import Collection
from typing import Literal

Outcome = Literal["keep", "ask", "split"]
"""`split` keeps the lines that are not at fault, and asks about the others, if there are any. A line that weakens is
at fault. So is, where `Cause.is_doubted`, one that instructs or permits."""


def decide(
    tier: str,
    kind: str,
    *,
    weakens: bool,
    only_adds: bool = False,
    skill: bool = False,
    unprompted: bool = False,
    allowed: Collection[str] = (),
    signers: bool = False,
) -> Outcome:
    """`only_adds` means that the edit adds unflagged rules and does nothing else, and `unprompted` is the step's.
    A tier or a kind that a later release wrote is treated as the strictest."""
    if tier != "record":
        if signers or weakens or kind not in allowed:
            return "ask"
        if kind == "owner" or (kind == "schedule" and only_adds):
            return "keep"
        return "ask"
    if kind == "owner" and not unprompted:
        return "keep"
    if kind in ("owner", "schedule", "unknown") and not weakens:
        return "keep"
    if skill:
        return "ask"  # Half of a skill would not work.
    return "split"
