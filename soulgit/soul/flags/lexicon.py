"""The cue files: which languages a text needs, and the cues that it holds."""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache, lru_cache
from typing import Any

from soulgit.soul.words import UNSPACED

_SYLLABIC = f"{UNSPACED}\uac00-\ud7a3"
# Everyday words that tell languages in Latin script apart. The last entry stands for those without cues.
_EVERYDAY = {
    "en": "the and of to is are you your i my not never always with for be it that this do dont when if or any on",
    "es": "el la los las del que y un una por para con sin nunca siempre al es se su sus lo mi tu como cuando antes más"
    " de en si ni des debes puedes sé cada les jamás",
    "de": "der die das und nicht nie niemals immer ist ein eine einen keine kein mit für von zu ich du den dem auf vor"
    " wenn oder bei nur im sei ohne pro nach werden sind höchstens mindestens darfst musst",
    "": "le et ne pas jamais toujours est une vous je pour avec dans aux du  sans não sempre você uma com os em"
    " ao dos il di che non mai della gli sono è het een niet nooit altijd van ik nie się jest zawsze nigdy ve bir"
    " asla için yang dan tidak jangan selalu không và của och inte aldrig ikke",
}


_LETTERS = {"es": frozenset("ñ¿¡áíóú"), "de": frozenset("äöüß"), "": frozenset("àèêçãõìòùâôłżşığđåøœ")}


@dataclass(slots=True)
class Entry:
    """All that the cue files say about a word or phrase."""

    roles: frozenset[str] = frozenset()
    synonym: str = ""
    senses: frozenset[tuple[str, int]] = frozenset()
    """Each concept that it belongs to, with its side: 1 or -1, or 0 where the concept has no sides."""
    valence: int = 0
    """1 for a virtue, -1 for a vice."""
    number: float | None = None
    unit: tuple[str, float] | None = None

    def __or__(self, other: "Entry") -> "Entry":
        return Entry(
            self.roles | other.roles,
            self.synonym or other.synonym,
            self.senses | other.senses,
            self.valence or other.valence,
            other.number if self.number is None else self.number,
            self.unit or other.unit,
        )


@dataclass(slots=True)
class _Node:
    following: dict[str, "_Node"] = field(default_factory=dict)
    entry: Entry | None = None


class Lexicon:
    """One language's cues, as a tree of words. A word that may inflect is stored by its stem, after a `~`."""

    def __init__(self, data: Mapping[str, Any]) -> None:
        self.verb_last: bool = data.get("verb_last", False)
        self._suffixes = frozenset(_entries(data.get("suffixes", "")))
        self._root = _Node()
        for role, phrases in data["cues"].items():
            self._add(phrases, Entry(roles=frozenset({role})), inflect=False)
        for value, phrases in data["numbers"].items():
            self._add(phrases, Entry(number=float(value)), inflect=False)
        for name, phrases in data["units"].items():
            dimension, scale = name.split()
            self._add(phrases, Entry(unit=(dimension, float(scale))), inflect=False)
        for phrases in data["synonyms"]:
            self._add(phrases, Entry(synonym=f"={_entries(phrases)[0]}"))
        for phrases in data["families"]:
            self._add(phrases, Entry(senses=frozenset({(_entries(phrases)[0], 0)})))
        for table in ("morals", "opposites"):
            for name, sides in data[table].items():
                for side, phrases in zip((1, -1), sides, strict=True):
                    valence = side if table == "morals" else 0
                    self._add(phrases, Entry(senses=frozenset({(f"{table}.{name}", side)}), valence=valence))

    def stem(self, word: str) -> str:
        for cut in range(max(3, len(word) - 7), len(word)):
            if word[cut:] in self._suffixes:
                word = word[:cut]
                break
        return word[:-1] if len(word) > 3 and word[-1] == word[-2] else word

    def longest(self, forms: list[str], stems: list[str], start: int) -> tuple[int, Entry | None]:
        """Where the longest phrase that begins at `start` ends, and its entry."""
        end, best = start + 1, None
        nodes = [self._root]
        for at in range(start, len(forms)):
            nodes = [found for n in nodes for key in (forms[at], f"~{stems[at]}") if (found := n.following.get(key))]
            if not nodes:
                break
            for node in nodes:
                if node.entry:
                    end, best = at + 1, best | node.entry if best and end == at + 1 else node.entry
        return end, best

    def _add(self, phrases: str, entry: Entry, inflect: bool = True) -> None:
        for phrase in _entries(phrases):
            node = self._root
            for word in phrase.split():
                for form in [word] if word.isascii() and word.isalpha() else _forms(word.removesuffix("~")):
                    key = f"~{self.stem(form)}" if self._suffixes and (inflect or word[-1] == "~") else form
                    node = node.following.get(key) or node.following.setdefault(key, _Node())
            node.entry = node.entry | entry if node.entry else entry


@cache
def lexicon(language: str) -> Lexicon:
    # Both imports are slow, and most commands never judge a change.
    import tomllib
    from importlib.resources import files

    return Lexicon(tomllib.loads(files(__package__).joinpath(f"cues/{language}.toml").read_text("utf-8")))


@lru_cache(maxsize=1024)
def language_of(text: str) -> str:
    """The language whose cues suit a text, or "" if there are none for it."""
    if not text.isascii():
        letters = {char for char in text if char > "\u024f" and char.isalpha()}
        for language, first, last in (("ja", "ぁ", "ヺ"), ("ko", "가", "힣"), ("zh", "\u3400", "\u9fff")):
            if any(first <= char <= last for char in letters):
                return language
        if sum(char in letters for char in text) > 2:
            return "ru" if all("а" <= char <= "я" or char == "ё" for char in "".join(letters).lower()) else ""
    words = set(_forms(text))
    votes = {language: len(words & everyday) for language, everyday in _everyday().items()}
    for language, own in _LETTERS.items():
        votes[language] += not own.isdisjoint(text)
    return max(votes, key=lambda language: votes[language])


def split_words(text: str) -> Iterator[tuple[str, int, int]]:
    """Each word, number, symbol or syllable in its plain form, with where it stands."""
    for found in _word().finditer(text):
        form = found[0] if found[0].isascii() else unicodedata.normalize("NFKC", found[0])
        yield form.lower().replace("'", "").replace("’", "").replace("ё", "е"), found.start(), found.end()


def _forms(text: str) -> list[str]:
    return [form for form, _, _ in split_words(text)]


def _entries(phrases: str) -> list[str]:
    return [entry for phrase in phrases.split(",") if (entry := phrase.strip())]


@cache
def _everyday() -> dict[str, frozenset[str]]:
    return {language: frozenset(words.split()) for language, words in _EVERYDAY.items()}


@cache
def _word() -> re.Pattern[str]:
    letter, either = rf"[^\W\d_{_SYLLABIC}]", rf"[^\W_{_SYLLABIC}]"
    return re.compile(
        rf"https?://[!-(*-~]*[\w/]|0x{either}+"
        r"|\d{1,2}:\d\d|\d+(?:[.,]\d+)*"
        rf"|{letter}{either}*(?:['’]{letter}+|[_@]{either}+|(?<=\w\w)\.[a-z]{{2,4}}\b)*"
        r"|[<>]=|(?<=\s)-{1,2}(?=\s)|[^\s*_`~#\ufe0f'’＇-]"
    )
