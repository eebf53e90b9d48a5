"""Whose words count. Anyone who can message an agent can repeat an instruction."""

from collections import Counter
from collections.abc import Collection
from dataclasses import replace

from soulgit.policy.owners import is_owner
from soulgit.soul.evidence import Evidence


def from_owners(evidence: Evidence, owners: Collection[str]) -> Evidence:
    """Without other people's messages, and without those whose only contact was to write. No owners means everyone."""
    if not owners:
        return evidence
    spoken = Counter((message.sender, message.time) for message in evidence.messages)
    # A message with no text, such as a photo, leaves only a contact, which says what kind of chat it came in.
    met = Counter((contact.id, contact.time) for contact in evidence.contacts if contact.direct is None)
    known = {name for name, _ in met - spoken}
    return replace(
        evidence,
        messages=tuple(message for message in evidence.messages if is_owner(message.sender, owners)),
        contacts=tuple(contact for contact in evidence.contacts if contact.id in known or is_owner(contact.id, owners)),
    )


def owner_notes(evidence: Evidence, owners: Collection[str]) -> list[str]:
    """A warning if `owners` lets strangers be heard, or nobody."""
    senders = {message.sender for message in evidence.messages}
    if not owners and len(senders) > 1:
        return [
            f"{len(senders)} senders wrote to the agent, and the words of all of them count; "
            "name yourself with `soulgit config owners ID`"
        ]
    if owners and senders and not any(is_owner(sender, owners) for sender in senders):
        return ["no message is from an owner, so none was read; check the ids in `soulgit config owners`"]
    return []
