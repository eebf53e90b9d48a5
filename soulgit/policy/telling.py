"""A cause as one sentence. Others wrote parts of it, so whoever shows it must escape it."""

from collections.abc import Collection

from soulgit.policy.cause import Cause, Details


def told(cause: Cause, details: Details | None = None, owners: Collection[str] = ()) -> str:
    who = cause.sender or "someone"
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
