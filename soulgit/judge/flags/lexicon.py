"""The cue files: which languages a text needs, and the cues that it holds."""

import re
import tomllib
import unicodedata
from collections import defaultdict
from collections.abc import Mapping
from functools import cache, lru_cache
from pkgutil import get_data
from threading import Lock
from typing import Any, NamedTuple

from soulgit.soul.words import UNSPACED, has_syllables

_SYLLABIC = f"{UNSPACED}\uac00-\ud7a3"
_SHORTEST_STEM = 3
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


class Entry(NamedTuple):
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


class _Node:
    __slots__ = ("entry", "following")

    def __init__(self) -> None:
        self.following: dict[str, _Node] = {}
        self.entry: Entry | None = None


class Lexicon:
    """One language's cues, as a tree of words. A word that may inflect is stored by its stem, after a `~`.

    Most commands read a few rules, so a phrase joins the tree only when a word that could begin it turns up.
    """

    def __init__(self, data: Mapping[str, Any]) -> None:
        self.verb_last: bool = data.get("verb_last", False)
        self._suffixes = frozenset(data.get("suffixes", "").replace(",", " ").split())
        self.stem = lru_cache(maxsize=16384)(self._stem)
        self._root = _Node()
        self._waiting: defaultdict[str, list[tuple[str, Entry]]] = defaultdict(list)
        self._growing = Lock()
        for role, phrases in data["cues"].items():
            self._list(phrases, Entry(roles=frozenset({role})))
        for value, phrases in data["numbers"].items():
            self._list(phrases, Entry(number=float(value)))
        for name, phrases in data["units"].items():
            dimension, scale = name.split()
            self._list(phrases, Entry(unit=(dimension, float(scale))))
        for phrases in data["synonyms"]:
            self._list(phrases, Entry(synonym=f"={phrases.partition(',')[0]}"))
        for phrases in data["families"]:
            self._list(phrases, Entry(senses=frozenset({(phrases.partition(",")[0], 0)})))
        for table in ("morals", "opposites"):
            for name, sides in data[table].items():
                for side, phrases in zip((1, -1), sides, strict=True):
                    valence = side if table == "morals" else 0
                    self._list(phrases, Entry(senses=frozenset({(f"{table}.{name}", side)}), valence=valence))

    def longest(self, forms: list[str], stems: list[str], start: int) -> tuple[int, Entry | None]:
        """Where the longest phrase that begins at `start` ends, and its entry."""
        if (opening := _opening(forms[start])) in self._waiting:
            self._grow(opening)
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

    def _stem(self, word: str) -> str:
        for cut in range(max(_SHORTEST_STEM, len(word) - 7), len(word)):
            if word[cut:] in self._suffixes:
                word = word[:cut]
                break
        return word[:-1] if len(word) > _SHORTEST_STEM and word[-1] == word[-2] else word

    def _list(self, phrases: str, entry: Entry) -> None:
        for phrase in map(str.strip, phrases.split(",")):
            opening = phrase[:_SHORTEST_STEM]
            if not (opening.isascii() and opening.isalpha()):
                opening = _opening(opening.partition(" ")[0].removesuffix("~"))
            self._waiting[opening].append((phrase, entry))

    def _grow(self, opening: str) -> None:
        with self._growing:
            for phrase, entry in self._waiting.get(opening, ()):
                node = self._root
                for word in phrase.split():
                    inflects = self._suffixes and (entry.synonym or entry.senses or word[-1] == "~")
                    plain = word.removesuffix("~")
                    for form in [plain] if plain.isascii() and plain.isalpha() else _forms(plain):
                        key = f"~{self.stem(form)}" if inflects else form
                        node = node.following.get(key) or node.following.setdefault(key, _Node())
                node.entry = node.entry | entry if node.entry else entry
            self._waiting.pop(opening, None)


def _opening(word: str) -> str:
    """What all forms of a word begin with. A symbol or a syllable is a word by itself."""
    opening = word[:_SHORTEST_STEM]
    return opening if opening.isalpha() and opening < "\u3000" else word[:1]


@cache
def lexicon(language: str) -> Lexicon:
    # importlib.resources would take longer to import than a comparison takes to run.
    data = get_data("soulgit.judge.flags", f"cues/{language}.toml") or b""
    return Lexicon(tomllib.loads(data.decode()))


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
    if text.isascii() and words.isdisjoint(_foreign()):
        return "en"
    votes = {language: len(words & everyday) for language, everyday in _everyday().items()}
    for language, own in _LETTERS.items():
        votes[language] += not own.isdisjoint(text)
    return max(votes, key=lambda language: votes[language])


@lru_cache(maxsize=1024)
def split_words(text: str) -> tuple[tuple[str, int, int], ...]:
    """Each word, number, symbol or syllable in its plain form, with where it stands."""
    if text.isascii():
        return tuple([(found[0].lower().replace("'", ""), *found.span()) for found in _word("").finditer(text)])
    text = text.replace("\u2010", "-").replace("\u2011", "-")
    words = _word(_SYLLABIC if has_syllables(text) else "").finditer(text)
    return tuple([(_plain(found[0]), *found.span()) for found in words])


def _plain(word: str) -> str:
    return unicodedata.normalize("NFKC", word).lower().replace("'", "").replace("’", "").replace("ё", "е")


def _forms(text: str) -> list[str]:
    return [form for form, _, _ in split_words(text)]


@cache
def _everyday() -> dict[str, frozenset[str]]:
    return {language: frozenset(words.split()) for language, words in _EVERYDAY.items()}


@cache
def _foreign() -> frozenset[str]:
    return frozenset().union(*(words for language, words in _everyday().items() if language != "en"))


@cache
def _word(syllables: str) -> re.Pattern[str]:
    return re.compile(
        r"https?://[!-(*-~]*[\w/]|0x[0-9A-Za-z]+"
        r"|\d{1,2}:\d\d|\d+(?:[.,]\d+)*"
        rf"|(?=[^\W\d])(?:[^\W_{syllables}]+(?:['’](?=[^\W\d_])|[_@](?=[^\W_])|(?<=\w\w)\.(?=[a-z]{{2,4}}\b))?)++"
        r"|[<>]=|(?<=\s)-{1,2}(?=\s)|[^\s*_`~#\ufe0f'’＇-]"
    )
