"""A cause as one sentence. Others wrote parts of it, so whoever shows it must escape it."""

from collections.abc import Collection, Sequence

from soulgit.policy.cause import Cause, Details
from soulgit.policy.turns import UNRECORDED


def told(cause: Cause, details: Details | None = None, owners: Collection[str] = ()) -> str:
    who = cause.sender or "someone"
    if cause.kind == "outside" and cause.read == (UNRECORDED,):
        return "The turn was still running, and what the agent had read was not on record yet."
    place = ""
    if details and details.group:
        place = f' in the group "{details.chat}"' if details.chat else " in a group"
    elif cause.channel and not cause.sender:
        place = f" on {cause.channel}"
    doubt = "not by an owner in a direct chat"
    if cause.sender and owners and cause.sender not in owners:
        doubt = "not by you"
    sources = ", ".join(cause.read[:3]) or "something from outside"
    return {
        "owner": f"Asked by you ({who}).",
        "stranger": f"Asked by {who}{place}, {doubt}.",
        "outside": f"The agent had read {sources} first.",
        "schedule": "Made by a scheduled job.",
    }.get(cause.kind, "No record of the runtime explains it.")


def reason_for(cause: Cause, names: Sequence[str]) -> str:
    """What a commit says of an edit that nobody gave a reason for."""
    edited = f"{named(names)} {'was' if len(names) == 1 else 'were'} edited"
    who = cause.sender or "someone"
    return {
        "owner": f"{edited} as its owner {who} asked",
        "stranger": f"{edited} at the request of {who}",
        "outside": f"{edited} after outside content was read",
        "schedule": f"{edited} by a scheduled job",
    }.get(cause.kind, f"{edited} outside soulgit")


def named(names: Sequence[str]) -> str:
    if len(names) <= 2:
        return " and ".join(name[-200:] for name in names)
    return f"{names[0][-200:]} and {len(names) - 1} more files"
