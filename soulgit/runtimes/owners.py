"""From the entries of a runtime's allow lists to ids that could be its creator's."""

import re
from collections import Counter

from soulgit.runtimes.runtime import OwnerHint, sender_id
from soulgit.soul.credentials import find_credentials
from soulgit.soul.evidence import CLI

TERMINAL = OwnerHint(CLI, "this machine's terminal", True)

# On these channels anything but a number is a name, which its bearer chooses, or a group.
_NUMBERED = ("telegram", "discord", "napcat")
_ACCOUNT = r"[+@]?\w[\w.@+=-]{0,79}(?::[a-z0-9.-]+\.[a-z]+)?"
# Anyone can write from these under any address or nickname.
_FORGEABLE = ("email", "irc")


def hints(channel: str, entries: object, source: str, *, likely: bool = False) -> list[OwnerHint]:
    """`entries` is a list, one entry, or several with commas between. Wildcards, names and keys are left out."""
    if not isinstance(entries, list):
        entries = [entries]
    words = [word for entry in entries if type(entry) in (str, int) for word in str(entry).split(",")]
    found = []
    for word in words:
        # Runtimes also accept `tg:1001`, `user:1001`, `<@1001>` and `1001|name`.
        account = re.sub(rf"^(?:{re.escape(channel)}:|tg:)?(?:user:)?", "", word.strip(" \t[]'\""), flags=re.IGNORECASE)
        account = re.sub(r"^<@!?(\d+)>$", r"\1", account).partition("|")[0]
        shape = _ACCOUNT
        if channel in _NUMBERED:
            shape = "[0-9]{1,20}"
        if (
            re.fullmatch(r"[a-z][a-z0-9_-]*", channel)
            and re.fullmatch(shape, account)
            and not find_credentials(account)
        ):
            found.append(OwnerHint(sender_id(channel, account), source, likely))
    return found


def ranked(found: list[OwnerHint]) -> list[OwnerHint]:
    by_id: dict[str, OwnerHint] = {}
    for hint in sorted(found, key=lambda hint: not hint.likely):
        by_id.setdefault(hint.id, hint)
    people = Counter(id.partition(":")[0] for id in by_id)
    judged = []
    for hint in by_id.values():
        channel = hint.id.partition(":")[0]
        judged.append(hint._replace(likely=(hint.likely or people[channel] == 1) and channel not in _FORGEABLE))
    return sorted(judged, key=lambda hint: (not hint.likely, hint.id == CLI))
