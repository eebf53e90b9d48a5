"""Where things are in a workspace."""

import re
import sys

from soulgit.errors import SoulgitError

CONFIG = "soulgit.toml"
MAIN = "main"
PERSONALITIES = "personalities"
SOUL = "SOUL.md"
GENESIS = "GENESIS.md"
METADATA = "personality.json"

PROPOSAL_REFS = "refs/heads/proposal/"
BLOCKED_REFS = "refs/soulgit/blocked/"
REJECTED_REFS = "refs/soulgit/rejected/"

_ID = re.compile(r"[a-z0-9][a-z0-9_-]{0,63}")


def is_id(name: str) -> bool:
    return _ID.fullmatch(name) is not None


def is_device_name(name: str) -> bool:
    """Whether this system keeps the name for a device, so that no folder or branch can have it."""
    return sys.platform == "win32" and re.fullmatch(r"con|prn|aux|nul|(com|lpt)\d", name) is not None


def checked_id(name: str) -> str:
    """A personality id, lower-cased as Hermes does. It is safe as a folder name and inside a ref."""
    if not is_id(name.strip().lower()):
        raise SoulgitError(
            "bad_id",
            f"{name!r} is not a personality id",
            "use 1 to 64 of a-z, 0-9, _ and -, starting with a letter or digit",
        )
    if is_device_name(name.strip().lower()):
        raise SoulgitError("bad_id", f"Windows keeps the name {name!r} for a device", "choose another id")
    return name.strip().lower()


def path_of(personality: str, name: str = SOUL) -> str:
    return name if personality == MAIN else f"{PERSONALITIES}/{personality}/{name}"


def owner_of(path: str, name: str = SOUL) -> str | None:
    """The personality whose `name` file is at this path."""
    match path.split("/"):
        case [file] if file == name:
            return MAIN
        case [folder, personality, file] if (folder, file) == (PERSONALITIES, name):
            return personality if is_id(personality) and personality != MAIN else None
    return None


def split(path: str) -> tuple[str, str]:
    """The personality in whose folder a path of the repository lies, and its name there."""
    match path.split("/", 2):
        case [folder, personality, name] if folder == PERSONALITIES and is_id(personality) and personality != MAIN:
            return personality, name
    return MAIN, path
