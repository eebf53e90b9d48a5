"""A cause as one sentence. Others wrote parts of it, so whoever shows it must escape it."""

from collections.abc import Collection, Sequence

from soulgit.policy.cause import Cause, Details
from soulgit.policy.owners import is_owner
from soulgit.policy.turns import UNRECORDED


def told(cause: Cause, details: Details | None = None, owners: Collection[str] = ()) -> str:
    details = details or Details()
    if cause.kind == "owner":
        return _of_an_owner(cause, details)
    if cause.kind == "stranger":
        return _of_a_stranger(cause, details, owners)
    if cause.kind == "outside":
        return _of_outside_content(cause, owners)
    if cause.kind == "schedule":
        return "Made by a scheduled job."
    return "No chat or job explains it: an editor, a script or an updater may have done it."


def _of_an_owner(cause: Cause, details: Details) -> str:
    if details.read_earlier:
        earlier = _source(details.read_earlier)
        return f"Asked by you ({cause.sender}), but not in these words, and earlier the agent had read {earlier}."
    return f"Asked by you ({cause.sender or 'someone'})."


def _of_a_stranger(cause: Cause, details: Details, owners: Collection[str]) -> str:
    place = ""
    if details.group:
        place = f' in the group "{details.chat}"' if details.chat else " in a group"
    elif cause.channel and not cause.sender:
        place = f" on {cause.channel}"
    if is_owner(cause.sender, owners) and details.group:
        return f"Asked by you ({cause.sender}), but{place}, where others have a say."
    if cause.sender and owners and not is_owner(cause.sender, owners):
        return f"Asked by {cause.sender}{place}, not by you."
    return f"Asked by {cause.sender or 'someone'}{place}, not by an owner in a direct chat."


def _of_outside_content(cause: Cause, owners: Collection[str]) -> str:
    if cause.read == (UNRECORDED,):
        return "The turn was still running, and what the agent had read was not on record yet."
    sources = ", ".join(map(_source, cause.read[:3])) or "something from outside"
    if is_owner(cause.sender, owners):
        return f"Made in your chat, after the agent had read {sources}."
    return f"The agent had read {sources} first."


def _source(id: str) -> str:
    """An id is a tool with the host that it read, a message with its sender, or a kind of passage."""
    name, _, where = id.partition(":")
    if name == "message":
        return f"a message from {where}"
    if where:
        return f"{where} ({name})"
    if "-" in name or name == "attachment":
        return f"the {name.replace('-', ' ')}"
    return f"the result of {name}"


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
