"""Whether a sender is one of the owners, however each of them is spelled."""

from collections.abc import Iterable
from functools import lru_cache


def is_owner(sender: str | None, owners: Iterable[str]) -> bool:
    return bool(sender) and _comparable(sender or "") in map(_comparable, owners)


@lru_cache(maxsize=1024)
def _comparable(id: str) -> str:
    channel, colon, person = (part.strip() for part in id.partition(":"))
    if colon or channel.lower().startswith(("0x", "cli")):
        channel = channel.lower()  # In an Ethereum address the case is only a checksum. In a Solana address it matters.
    if channel == "whatsapp":
        person = person.removeprefix("+")  # OpenClaw records a number with it, and Hermes without.
    return f"{channel}{colon}{person}"
