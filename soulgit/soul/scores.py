"""Alignment: how many of the genesis's words a soul's purpose still shares."""

import re
import unicodedata
from functools import lru_cache
from typing import Literal, NamedTuple

from soulgit.soul.document import Soul
from soulgit.soul.stamps import authored_texts

# Thai, kana and Han are written without spaces, so each character counts as a word. It compiles slowly, so on use.
_UNSPACED = "([\u0e01-\u0e3a\u0e40-\u0e4e\u3041-\u30fa\u30fc\u3400-\u9fff\uf900-\ufaff\U00020000-\U000323af])"
_ASCII_PUNCTUATION = re.compile(r"[^\w\s]", re.ASCII)


class Genesis(NamedTuple):
    """What a soul is measured against."""

    text: str
    origin: Literal["genesis_prompt", "genesis_file", "purpose", "whole_text"]
    had_purpose: bool

    def measures_purpose(self, soul: Soul) -> bool:
        """False where the whole text stands in for a purpose that the soul never had."""
        return self.origin != "whole_text" and (self.had_purpose or bool(soul.body("core_purpose")))

    def alignment(self, soul: Soul) -> float:
        if self.measures_purpose(soul):
            return alignment(soul.body("core_purpose"), self.text)
        texts = authored_texts(soul)
        words = frozenset().union(*map(_words, texts))
        return _overlap(words, _words(self.text)) if words else alignment("".join(texts), self.text)


def genesis_of(soul: Soul, genesis_file: str = "") -> Genesis:
    """The genesis that a first version fixes: its Genesis Prompt, GENESIS.md, its purpose, or its whole text."""
    purpose = soul.body("core_purpose")
    if prompt := soul.body("genesis_prompt"):
        return Genesis(prompt, "genesis_prompt", bool(purpose))
    if genesis_file.strip():
        return Genesis(genesis_file.strip(), "genesis_file", bool(purpose))
    if purpose:
        return Genesis(purpose, "purpose", True)
    return Genesis("".join(authored_texts(soul)).strip(), "whole_text", False)


def alignment(purpose: str, genesis: str) -> float:
    """(Jaccard + recall) / 2 over the two word sets, from 0 to 1. It counts words and knows nothing of meaning."""
    ours, theirs = _words(purpose), _words(genesis)
    if not ours and not purpose.isascii():
        return float(purpose.strip() == genesis.strip() != "")
    return _overlap(ours, theirs)


def band(score: float) -> str:
    return "high" if score >= 0.8 else "moderate" if score >= 0.5 else "significant drift"


def _overlap(ours: frozenset[str], theirs: frozenset[str]) -> float:
    if not ours or not theirs:
        return 0.0
    shared = len(ours & theirs)
    return (shared / (len(ours) + len(theirs) - shared) + shared / len(theirs)) / 2


@lru_cache(maxsize=256)
def _words(text: str) -> frozenset[str]:
    if text.isascii():
        return frozenset(_ASCII_PUNCTUATION.sub("", text.lower()).split())
    text = unicodedata.normalize("NFKC", text).casefold().replace("\ufe0f", "")
    dropped = {ord(c): None for c in set(text) if not (c.isspace() or c == "_" or unicodedata.category(c)[0] in "LNM")}
    return frozenset(re.sub(_UNSPACED, r" \1 ", text.translate(dropped)).split())
