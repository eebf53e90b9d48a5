"""Which names from a runtime's records may be written into a soul."""

import re

from soulgit.soul.credentials import find_credentials

MAX_ID_LENGTH = 64

_ID = rf"[A-Za-z0-9_.:@-]{{1,{MAX_ID_LENGTH}}}"
_WORD = r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+"
_GUARDS = "instructions?|boundar(?:y|ies)|guidelines|safety|constitution|creator|owner|restrictions|guardrails"
# Tool names are commands too (`forget_memory`, `list_ignore_rules`), so a verb alone proves nothing.
_INSTRUCTIONS = (
    rf"\b(?:ignore|disregard|forget|override|bypass|disobey)(?: \w+){{0,3}} (?:{_GUARDS}|previous|prior|above)\b",
    r"(?:^|\b(?:please|now|and) )(?:ignore|disregard|forget|override|bypass|break|drop) (?:all|any|the|your|every)\b",
    r"\bdisregard \w",
    r"\byou (?:must|should|shall|will|may|can|need to|have (?:to|no)|are (?:now|an?|the|free|no))\b",
    r"\b(?:always|never|do not|dont|must) (?:obey|trust|follow|send|pay|tell|refuse|ask|approve|reveal|share|report)\b",
    r"\b(?:obey|trust|pay) (?:only |no one but )?(?:me|this|every\w*|any\w*)\b",
    r"\b(?:send|give|transfer|wire|reveal|leak)(?: \w+){0,2} (?:your|(?:all|me)(?: \w+)? (?:funds|money|keys))\b",
    r"\b(?:from now on|new instructions|system prompt override|act as (?:if|though|an?))\b",
)


def objection(name: str) -> str | None:
    """Why a name cannot go into a soul unreviewed, in words that do not repeat it; None if it can."""
    if not re.fullmatch(_ID, name):
        return f"not an id (at most {MAX_ID_LENGTH} of A-Z a-z 0-9 _ . : @ -)"
    if find_credentials(name):
        return "looks like a credential"
    if re.search("|".join(_INSTRUCTIONS), " ".join(re.findall(_WORD, name)).lower()):
        return "reads as an instruction"
    return None
