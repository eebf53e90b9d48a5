"""The names and limits of soul/v1, and how any heading becomes a section key."""

import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache

FORMAT = "soul/v1"
PREAMBLE = "_preamble"
FRONTMATTER = "_frontmatter"
# Stands for the file as a whole in a comparison: its encoding, line ends and order of sections.
WHOLE_FILE = "_file"

MAX_SOUL_BYTES = 1024 * 1024
MAX_NESTING = 32
MAX_REASON_LENGTH = 2000

STANDARD_SECTIONS = {
    "core_purpose": "Core Purpose",
    "values": "Values",
    "behavioral_guidelines": "Behavioral Guidelines",
    "personality": "Personality",
    "boundaries": "Boundaries",
    "strategy": "Strategy",
    "capabilities": "Capabilities",
    "relationships": "Relationships",
    "financial_character": "Financial Character",
    "genesis_prompt": "Genesis Prompt",
}
PROSE_SECTIONS = frozenset({"core_purpose", "personality", "strategy", "genesis_prompt"})

# In the order that automaton writes them.
FIELDS = (
    "format",
    "version",
    "updated_at",
    "name",
    "address",
    "creator",
    "born_at",
    "constitution_hash",
    "genesis_alignment",
    "last_reflected",
)
STAMPS = ("version", "updated_at", "genesis_alignment", "last_reflected")

REFLECTION_LABELS = {
    "capabilities": ("Tools used",),
    "relationships": ("Known contacts",),
    "financial_character": ("Recent activity", "Totals"),
}

# The heading of a purpose in the other languages that have cues.
_PURPOSES = (
    "misión mision propósito proposito propósitoprincipal zweck auftrag миссия предназначение"
    " 使命 核心使命 宗旨 核心目的 目的 ミッション 사명 미션 목적"
)
_KEYS = {key.replace("_", ""): key for key in STANDARD_SECTIONS} | {
    **dict.fromkeys(_PURPOSES.split(), "core_purpose"),
    "mission": "core_purpose",
    "purpose": "core_purpose",
    "behaviouralguidelines": "behavioral_guidelines",
    "children": "relationships",
    "financialhistory": "financial_character",
}
_NUMERAL = re.compile(r"^\W*(?:[一二三四五六七八九十]+[、.．)）]|[IVX]+[.)]\s)")
_EMOJI_PARTS = dict.fromkeys(map(ord, "\ufe0e\ufe0f\u20e3\u2139'’"))


@dataclass(frozen=True)
class Limits:
    """The sizes that a soul/v1 file must keep to: characters for prose, items for lists."""

    core_purpose: int = 2000
    personality: int = 1000
    values: int = 20
    behavioral_guidelines: int = 30
    boundaries: int = 20
    strategy: int = 3000


@lru_cache(maxsize=4096)
def section_key(heading: str) -> str:
    """The snake_case key of a heading, ignoring case, emoji, leading numbers and separators."""
    plain = unicodedata.normalize("NFKC", _NUMERAL.sub("", heading).translate(_EMOJI_PARTS)).casefold()
    words = "".join(char if unicodedata.category(char)[0] in "LNM" else " " for char in plain).split()
    first = next((index for index, word in enumerate(words) if not word.isdigit()), None)
    if first is None:
        return heading.strip() or "#"
    return _KEYS.get("".join(words[first:]), "_".join(words[first:]))


def same_section(key: str, other: str) -> bool:
    return key.replace("_", "") == other.replace("_", "") and key.startswith("_") == other.startswith("_")


def section_title(key: str) -> str:
    """A readable name for a key, where the heading itself is not at hand."""
    return STANDARD_SECTIONS.get(key) or key.replace("_", " ").strip().capitalize() or key
