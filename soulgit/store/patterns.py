"""Which of a personality's files are guarded, and how. A file goes by its path from the folder of the live soul."""

import re
import unicodedata
from collections.abc import Collection, Iterable
from functools import lru_cache
from typing import Literal, NamedTuple

from soulgit.store import layout

Tier = Literal["review", "record"]
TIERS: tuple[Tier, ...] = ("review", "record")
ALLOWABLE = ("owner", "schedule")
"""The causes that a policy may let change a `review` file unasked."""

_RESERVED = "|".join(map(re.escape, (layout.SOUL, layout.GENESIS, layout.METADATA, layout.PERSONALITIES)))
# Controls and line breaks, what turns the direction of text, and what macOS drops from a name (as in `.g\u200cit`).
_UNPORTABLE = re.compile(
    "[\\\\\x00-\x1f\x7f-\x9f\u200e\u200f\u2028-\u202e\u2066-\u206f\ud800-\udfff\ufeff\U000e0000-\U000e007f]"
    "|[\x00-\x7f][\u200c\u200d]|^[\u200c\u200d]"
)
_LEAVES = re.compile(r"(?:^|/)\.{0,2}(?:/|$)")
_ACTED_ON = re.compile(rf"^(?:{_RESERVED})(?:/|$)|(?:^|/)(?:\.git|git~|{re.escape(layout.CONFIG)}(?:/|$))", re.I)
_WILDCARD = re.compile(r"(\*\*/?|\*|\?)")
_MEANINGS = {"**/": "(?:[^/]+/)*", "**": ".*", "*": "[^/]*", "?": "[^/]"}


class Policy(NamedTuple):
    """One personality's part of `soulgit.toml`."""

    files: tuple[tuple[str, Tier], ...] = ()
    allow: tuple[str, ...] = ()

    def tier(self, name: str) -> Tier | None:
        """That of the most exact pattern that matches, and on a tie `review`. None if the file is not guarded."""
        if name == layout.SOUL:
            return "review"
        for expression, tier in _by_exactness(self.files):
            if expression.fullmatch(name):
                return None if name_fault(name) else tier
        return None

    def reviewed(self, names: Iterable[str]) -> list[str]:
        """Those in the tier `review`. It is quick where they are few among many."""
        expressions = [_expression(pattern) for pattern, tier in self.files if tier == "review"]
        candidates = filter(re.compile("|".join(each.pattern for each in expressions), re.S).fullmatch, names)
        return [name for name in candidates if self.tier(name) == "review"]


def matches(pattern: str, name: str) -> bool:
    return _expression(pattern).fullmatch(name) is not None


def fixed_part(pattern: str) -> str:
    """The folder above a pattern's first wildcard, or all of a pattern that has none."""
    return re.sub(r"(^|/)[^/]*[*?].*", "", pattern)


def name_fault(name: str) -> str | None:
    """Why a file of this name cannot be kept in a workspace. It reads after "it"."""
    if _UNPORTABLE.search(name):
        return "has a backslash, a control character or bytes that are not UTF-8 in its name"
    if _LEAVES.search(name):
        return "leads out of the agent's folder"
    if _ACTED_ON.search(name):
        return "has a name that git or soulgit would act on"
    return None


def spelling(name: str) -> str:
    """Equal for two names that some disks take for one."""
    return name.lower() if name.isascii() else unicodedata.normalize("NFD", name).casefold()


def is_skill(name: str) -> bool:
    *folders, file = name.split("/")
    return file == "SKILL.md" or any(folder.endswith("skills") for folder in folders)


def skill_folder(name: str, names: Collection[str]) -> str:
    """The nearest folder above a skill's file that has a SKILL.md among `names`, or else the file's own folder."""
    folder = own = name.rpartition("/")[0]
    while folder:
        if f"{folder}/SKILL.md" in names:
            return folder
        folder = folder.rpartition("/")[0]
    return name if own.endswith("skills") else own


@lru_cache(maxsize=32)
def _by_exactness(files: tuple[tuple[str, Tier], ...]) -> list[tuple[re.Pattern[str], Tier]]:
    ordered = sorted(files, key=lambda entry: (-len(_WILDCARD.sub("", entry[0])), TIERS.index(entry[1])))
    return [(_expression(pattern), tier) for pattern, tier in ordered]


@lru_cache(maxsize=256)
def _expression(pattern: str) -> re.Pattern[str]:
    return re.compile("".join(_MEANINGS.get(part) or re.escape(part) for part in _WILDCARD.split(pattern)), re.S)
