"""How alike two texts look. This finds which rule became which; it says nothing about meaning."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cache, lru_cache
from itertools import chain

from soulgit.soul.words import UNSPACED, has_syllables

# A term in more texts than this tells them apart no more, and following it would take quadratic time.
_COMMON = 24
_CANDIDATES = 5
_FILLER_WORDS = (
    "the a an and or of to in on at for with by is are be it its that this as i my me you your not no never do don t s"
    " el la los las de en y que un una der die das und zu и в на не"
)
_FILLER = frozenset(_FILLER_WORDS.split())


@lru_cache(maxsize=8192)
def terms(text: str) -> frozenset[str]:
    """Word beginnings, and pairs of characters where a script has no spaces."""
    found: set[str] = set()
    plain = unicodedata.normalize("NFKC", text).casefold()
    words = _word(has_syllables(plain)).findall(plain)
    for unspaced, word in words:
        if unspaced:
            found.update(unspaced[at : at + 2] for at in range(max(1, len(unspaced) - 1)))
        elif word not in _FILLER:
            found.add(word if not word.isalpha() else word[:2] if word >= "가" else word.removesuffix("s")[:5])
    return frozenset(found or [word for _, word in words] or text.split())


@lru_cache(maxsize=8192)
def likeness(one: frozenset[str], other: frozenset[str]) -> float:
    """From 0 to 1. A text that the other wholly contains scores well, however much was added."""
    shared = len(one & other)
    if not shared:
        return 0.0
    return 1.4 * shared / (len(one) + len(other)) + 0.3 * shared / min(len(one), len(other))


class Index:
    """Finds the few texts that share most with a given one, in time that does not grow with their number."""

    def __init__(self, entries: Iterable[tuple[int, frozenset[str]]]) -> None:
        self._holders: defaultdict[str, list[int]] = defaultdict(list)
        for number, held in entries:
            for term in held:
                self._holders[term].append(number)

    def near(self, wanted: frozenset[str]) -> list[int]:
        holders = [found for term in wanted if len(found := self._holders.get(term, ())) <= _COMMON]
        hits = Counter(sorted(chain.from_iterable(holders)))
        return sorted(hits, key=hits.__getitem__, reverse=True)[:_CANDIDATES]


@cache
def _word(syllables: bool) -> re.Pattern[str]:
    return re.compile(rf"([{UNSPACED}]+)|([^\W_{UNSPACED}]+)" if syllables else r"()([^\W_]+)")
