"""Who may change what: the locked parts, and which sources need approval."""

import re
from collections.abc import Mapping
from datetime import datetime
from typing import Literal, get_args

from soulgit.soul.document import Soul
from soulgit.soul.finding import Finding
from soulgit.soul.schema import FIELDS, FRONTMATTER
from soulgit.soul.scores import Genesis

Source = Literal["genesis", "human", "agent", "reflection", "system", "external"]
SOURCES: tuple[str, ...] = get_args(Source)

GENESIS = "genesis"
LOCKED_FIELDS = ("address", "creator", "born_at", "constitution_hash")
_GENESIS_PARTS = ("genesis_prompt", "genesis_file")
_BULLET = re.compile(r"(Name|Address|Creator|Born): *(.*)", re.I)
_HASH = re.compile(r"sha256:[0-9a-fA-F]{64}")
_HEX = re.compile(r"(?:0x|sha256:)[0-9a-fA-F]+")
_SWALLOWED = re.compile(rf"(?:{'|'.join(FIELDS)}):")


def needs_approval(source: str) -> bool:
    """Only the creator commits prose directly."""
    return source != "human"


def identity_bullets(soul: Soul) -> dict[str, str]:
    """The Identity section of automaton's first layout, under the names that soul/v1 gives its fields."""
    section = soul.by_key.get("identity")
    bullets: dict[str, list[str]] = {}
    for rule in section.rules if section else ():
        if found := _BULLET.fullmatch(rule.text):
            key = "born_at" if found[1].lower() == "born" else found[1].lower()
            bullets.setdefault(key, []).append(found[2])
    # Other souls have an Identity section too, in which "Address" says how to greet the user.
    is_automatons = {"address", "creator", "born_at"} <= set(bullets)
    return {key: "\n".join(values) for key, values in bullets.items()} if is_automatons else {}


def locked_parts(soul: Soul, genesis_file: str = "") -> dict[str, str]:
    """Each locked part that is validly set. A second, different value is kept too, since some readers take the last."""
    found: dict[str, dict[str, None]] = {}
    for key, value in (*((field.key, field.value) for field in soul.field_lines), *identity_bullets(soul).items()):
        if key in LOCKED_FIELDS and _is_set(key, bare := value.strip("\"'")):
            found.setdefault(key, {})[bare] = None
    parts = {key: "\n".join(values) for key, values in found.items()}
    for key, text in zip(_GENESIS_PARTS, (soul.body("genesis_prompt"), genesis_file), strict=True):
        if text.strip():
            parts[key] = " ".join(text.split())
    return parts


def broken_locks(locked: Mapping[str, str], now: Mapping[str, str], genesis: Genesis) -> list[str]:
    """The names of the locked parts that differ. Writing the genesis down where it was only implied changes nothing."""
    broken = [key for key in LOCKED_FIELDS if key in locked and not _same_value(key, locked[key], now.get(key))]
    for key in _GENESIS_PARTS:
        if now.get(key) != locked.get(key) and (key in locked or now[key] != " ".join(genesis.text.split())):
            return [*broken, GENESIS]
    return broken


def lock_findings(broken: list[str], soul: Soul, path: str) -> list[Finding]:
    findings = []
    for name in broken:
        places = [(field.start, FRONTMATTER) for field in soul.field_lines if field.key == name]
        if section := soul.by_key.get("genesis_prompt" if name == GENESIS else "identity"):
            places.append((section.start, section.key))
        offset, key = places[0] if places else (0, "genesis_prompt" if name == GENESIS else FRONTMATTER)
        what = "the genesis" if name == GENESIS else f"`{name}`"
        findings.append(
            Finding(path, "locked", "error", soul.line_at(offset), key, f"{what} is locked, and this changes it")
        )
    return findings


def _same_value(key: str, old: str, new: str | None) -> bool:
    """A YAML tool respells a time, and hex digits have no case."""
    if new is None or old == new:
        return old == new
    if key == "born_at":
        try:
            return datetime.fromisoformat(old.upper()) == datetime.fromisoformat(new.upper())
        except ValueError:
            return False
    return old.lower() == new.lower() and _HEX.fullmatch(old) is not None


def _is_set(key: str, value: str) -> bool:
    if key == "constitution_hash":
        return _HASH.fullmatch(value) is not None
    return bool(value) and not _SWALLOWED.match(value)
