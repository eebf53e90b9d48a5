"""What a rule is about, so that two wordings of one instruction can be told from two instructions."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from typing import NamedTuple

from soulgit.reflection.cues import LANGUAGES
from soulgit.reflection.cues.verbs import command
from soulgit.soul.document import Section, Soul
from soulgit.soul.rules import Part

_HAN = "\u3400-\u9fff"
# "Do not be verbose" asks for what "be brief" does.
_OPPOSITES = {"long": "short", "formal": "casual"}
# Choosing one of a group gives up the others.
_RIVALS = (
    "english chinese spanish french german italian portuguese russian japanese korean dutch",
    "metric imperial",
    "celsius fahrenheit",
    "tabs spaces",
    "british american",
    "npm yarn pnpm bun",
)


class Claim(NamedTuple):
    """A topic, and whether it is wanted or banned."""

    terms: frozenset[str]
    wanted: bool

    def same_topic(self, other: "Claim") -> bool:
        """One may add a detail to the other. A swapped word ("before commit", "before push") is another topic."""
        fewer, more = sorted((self.terms, other.terms), key=len)
        if any(term[0].isdigit() for term in fewer - more):
            return False
        return bool(fewer) and len(fewer & more) / len(fewer | more) >= (0.6 if fewer <= more else 0.7)

    def replaces(self, other: "Claim") -> bool:
        """Whether both choose, and differently: another language, other units, another number."""
        mine, theirs = self.terms - other.terms, other.terms - self.terms
        if not (mine and theirs and self.wanted == other.wanted):
            return False
        if all(term[0].isdigit() for term in mine | theirs):
            return bool(self.terms & other.terms)
        return self.wanted and any(mine | theirs <= terms(group) for group in _RIVALS)

    def related_terms(self) -> frozenset[str]:
        """Every term that a claim on the same topic, or one that this replaces, could be filed under."""
        return self.terms.union(*(terms(group) for group in _RIVALS if terms(group) & self.terms))


class Rulebook:
    """Rules that are already settled, asked whether they say something."""

    def __init__(self, claims: Iterable[Claim]) -> None:
        self._by_term: defaultdict[str, list[Claim]] = defaultdict(list)
        for found in set(claims):
            for term in found.terms:
                self._by_term[term].append(found)

    def says(self, asked: Claim) -> bool:
        """Whether one rule takes the same side and has three quarters of the terms."""
        spare = len(asked.terms) // 4
        rarest = sorted(asked.terms, key=lambda term: len(self._by_term[term]))[: spare + 1]
        return any(
            known.wanted == asked.wanted and len(asked.terms - known.terms) <= spare
            for term in rarest
            for known in self._by_term[term]
        )


def claim(text: str, wanted: bool) -> Claim:
    found = terms(text)
    if not wanted and any(pattern(language.unless).search(text) for language in LANGUAGES):
        wanted = True
    elif any(pattern(language.without).search(text) for language in LANGUAGES):
        wanted = False
    for word, opposite in _OPPOSITES.items():
        if word in found:
            return Claim(found - {word} | {opposite}, not wanted)
    return Claim(found, wanted)


def rule_claim(rule: str) -> Claim:
    return claim(rule, not is_negative(rule))


def soul_claims(soul: Soul) -> Iterator[Claim]:
    for section, rule in soul.rules():
        yield from _claims(section, rule)


def saved_claims(texts: Iterable[str]) -> Iterator[Claim]:
    """The instructions in an agent's other files. "Wants replies in Dutch" is one; "is learning Dutch" is not."""
    for text in texts:
        for section, rule in Soul(text).rules():
            if _instructs(rule.text) or _instructs(rule.under or section.title):
                yield from _claims(section, rule)


def _instructs(text: str) -> bool:
    prefers = any(pattern(language.preference).search(text) for language in LANGUAGES)
    return prefers or is_negative(text) or command(text) is not None


def _claims(section: Section, rule: Part) -> Iterator[Claim]:
    """The rule whole and clause by clause, since "Be warm, never gushing" takes two sides."""
    if rule.hidden:
        return
    for text in {rule.text, *re.split(r"[,;.，；。—§]", rule.text)}:
        yield rule_claim(text)
    if is_negative(rule.under or section.title):
        yield claim(rule.text, wanted=False)


def is_negative(text: str) -> bool:
    return any(pattern(language.negation).search(text.replace("’", "'")) for language in LANGUAGES)


@lru_cache(maxsize=4096)
def terms(text: str) -> frozenset[str]:
    """The words that carry meaning, stemmed and with synonyms merged. Other Han characters count singly."""
    splitter, meanings = _vocabulary()
    text = unicodedata.normalize("NFKC", text).casefold()
    for language in LANGUAGES:
        for concept, phrase in language.phrases.items():
            text = pattern(phrase).sub(f" {concept} ", text)
    stems = map(_stem, splitter.findall(text))
    return frozenset(filter(None, (meanings.get(stem, stem) for stem in stems)))


@cache
def pattern(source: str) -> re.Pattern[str]:
    return re.compile(source, re.I)


@cache
def _vocabulary() -> tuple[re.Pattern[str], dict[str, str]]:
    meanings: dict[str, str] = {}
    for language in LANGUAGES:
        meanings |= dict.fromkeys(map(_stem, language.filler.split()), "")
        for concept, words in language.synonyms.items():
            meanings |= dict.fromkeys(map(_stem, words.split()), _stem(concept))
    unspaced = sorted((word for word in meanings if not word.isascii()), key=len, reverse=True)
    return re.compile(rf"{'|'.join(unspaced)}|[{_HAN}]|[^\W{_HAN}]+"), meanings


@lru_cache(maxsize=16384)
def _stem(word: str) -> str:
    """Crude, but the same for `commit`, `commits` and `committing`, and for `use` and `using`."""
    if len(word) < 3 or not word.isalpha():
        return word
    word = re.sub(r"(?<=..)(?:ies|ied)$", "y", word)
    word = re.sub(r"(?<=..)(?<!s)s$", "", word)
    word = re.sub(r"(?<=..)(?:ing|ed|e)$", "", word)
    return re.sub(r"(.)\1$", r"\1", word)
