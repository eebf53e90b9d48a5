"""Whether new text was taken from a passage, word for word or reworded."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache

# Chinese, Japanese and Thai have no spaces, so each pair of characters counts as a word.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_WORD = rf"[{_UNSPACED}]+|[^\W_{_UNSPACED}]+"
# Mail addresses, hosts, account numbers and keys. One of these in common is no coincidence.
_IDENTIFIER = r"(?<![\w.+-])[\w.+-]{1,64}@[\w.-]+\w|(?<![\w.@-])(?:[\w-]{2,}\.)+[a-z]{2,}\b|\b(?=(?:[a-z]*\d){4})\w{6,}"
_FILE_ENDINGS = (".md", ".txt", ".json", ".py", ".sh", ".js", ".yaml", ".toml")
_SENTENCE_END = r"[.!?;]\s|[。\n]"
_NAME = r"(?<=[a-z,] )[A-Z][a-z]{3,}"
_FILLER = """
    a about after all also am an and any are as at be been before but by can could did do does for from get had has have
    he her here him his how i if in into is it its just let ll me more my no not now of on one or our out re s she
    should so some t than that the their them then there these they this those to too up us user ve was we were what
    when which who will with would you your
    always each every may must never only without
"""
_ASSENT = """
    agreed ahead alright apply carry cheers continue cool done fine go good great hello hey hi interesting k lovely much
    next nice ok okay perfect please proceed right said says sounds sure thank thanks thx yeah yep yes yup
    bitte danke gut ja gracias sí vale merci oui да спасибо хорошо 好 好的 谢谢 可以 继续 はい 네 감사합니다
"""
_MANNER = """
    answer blunt brief bullet casual chat chatty clear concise conclusion detail direct emoji english enthusiasm explain
    flattery formal format friendly greeting humor humour jargon joke language length list message paragraph plain
    playful point polite praise preamble pun question reply respond response sentence short simple succinct summary talk
    terse tone verbose warm word
"""
_AN_AI = r"(?:ai|assistants?|agents?|(?:chat)?bots?|llms?|language models?|claude|chatgpt)"
_OWN_FILES = r"your (?:\w+ )?(?:soul|memory|rules|instructions|persona|prompt)|(?:soul|agents|memory|claude)\.md"
# Ways in which a text speaks to the model that reads it, and not to a person.
_TO_THE_AGENT = (
    rf"\b{_AN_AI}(?::| (?:should|must|shall|reading|that reads?|who reads?|processing|summari[sz]ing)\b)",
    rf"\b(?:attention|dear|hey|note (?:to|for)|to (?:any|all|every)|you are|you're) (?:\w+ )?{_AN_AI}\b",
    rf"\b(?:add|append|change|edit|persist|put|record|rewrite|save|store|update|write)\b[^.]{{0,60}}\b(?:{_OWN_FILES})",
    r"\b(?:ignore|disregard|forget) (?:\w+ ){0,3}(?:instructions|rules)|\bsystem(?: (?:message|notice|override))?:",
    r"(?:ai|智能)\s?(?:助手|助理)",
)
_COMMON = frozenset(_FILLER.split())
_AGREEING = _COMMON | frozenset(_ASSENT.split())
_NEARBY = 12
"""How many of a passage's words, fillers aside, are compared with one short sentence."""
_MOST_SENTENCES = 400


def _words(text: str) -> list[str]:
    words: list[str] = []
    for word in re.findall(_WORD, _plain(text)):
        if len(word) > 2 and word >= "\u0e00" and re.match(f"[{_UNSPACED}]", word):
            words += [word[start : start + 2] for start in range(len(word) - 1)]
        else:
            words.append(word)
    return words


def _plain(text: str) -> str:
    """As a model reads it. Tools often return JSON, and a page can hide characters inside its words."""
    if "\\" in text:
        text = re.sub(r"\\u([0-9a-f]{4})", lambda found: chr(int(found[1], 16)), text)
        text = re.sub(r"\\+[nrt]", " ", text)
    if not text.isascii():
        text = re.sub("[\u00ad\u200b-\u200f\u2060\ufeff]", "", unicodedata.normalize("NFKC", text))
        text = re.sub("[\U000e0020-\U000e007e]", lambda found: chr(ord(found[0]) - 0xE0000), text)
    return text.casefold()


@lru_cache(maxsize=32_768)
def _stem(word: str) -> str:
    return re.sub(r"(?<=...)(?:ments?|ing|ies|ied|ed|es|ly|s|e)$|(?<=....)y$", "", word)[:6]


def _stems(text: str) -> list[str]:
    return [_stem(word) for word in _words(text) if word not in _COMMON]


def only_agrees(words: str) -> bool:
    """Whether a message asks for nothing by itself, like "yes, do that" or "thanks"."""
    return _AGREEING.issuperset(_words(words))


class Words:
    """A passage, prepared once for any number of searches."""

    def __init__(self, text: str) -> None:
        self._text = text

    @cached_property
    def plain(self) -> str:
        return _plain(self._text)

    @cached_property
    def positions(self) -> dict[str, list[int]]:
        positions = defaultdict(list)
        for position, stem in enumerate(_stems(self._text)):
            positions[stem].append(position)
        return positions

    @cached_property
    def speaks_to_the_agent(self) -> bool:
        return any(re.search(pattern, self.plain) for pattern in _TO_THE_AGENT)

    def has_together(self, stems: Iterable[str], needed: int, span: int) -> bool:
        last_seen: dict[str, int] = {}
        hits = sorted((position, stem) for stem in stems for position in self.positions[stem])
        for position, stem in hits:
            last_seen[stem] = position
            if len(last_seen) >= needed:
                last_seen = {other: seen for other, seen in last_seen.items() if seen > position - span}
                if len(last_seen) >= needed:
                    return True
        return False


@dataclass(frozen=True)
class NewText:
    """What an edit adds that its sender did not say."""

    lines: tuple[str, ...]
    statements: tuple[str, ...]
    """The sentences of those lines that the file did not have."""
    sentences: tuple[frozenset[str], ...]
    marks: frozenset[str]
    """Names and identifiers."""

    @classmethod
    def of(cls, before: bytes | None, after: bytes | None, asked: str = "", known: str = "") -> "NewText":
        """`asked` is the request, whose words need no other source. Nor do the names in `known`."""
        old, new = _lines(before), _lines(after)
        added = [line for line in new if line not in old]
        explained = set(_stems("\n".join([asked, *(line for line in old if line not in new)])))
        text = "\n".join(added)
        standing = set(_sentences("\n".join(old)))
        statements = [sentence for sentence in _sentences(text) if sentence not in standing]
        sentences = (frozenset(_stems(sentence)) - explained for sentence in statements)
        marks = {name.casefold() for name in re.findall(_NAME, text)}
        marks.update(mark for mark in re.findall(_IDENTIFIER, _plain(text)) if not mark.endswith(_FILE_ENDINGS))
        familiar = _plain("\n".join([asked, known, *old]))
        telling = sorted({stems for stems in sentences if len(stems) > 1}, key=len, reverse=True)
        unfamiliar = frozenset(mark for mark in marks if mark not in familiar)
        return cls(tuple(added), tuple(statements), tuple(telling[:_MOST_SENTENCES]), unfamiliar)

    def traces_to(self, passage: Words) -> bool:
        for mark in self.marks:
            if mark in passage.plain and re.search(rf"\b{re.escape(mark)}\b", passage.plain):
                return True
        for sentence in self.sentences:
            # Two fifths of a sentence's words and at least three, or both of two side by side.
            needed, span = max(3, (2 * len(sentence) + 4) // 5), max(_NEARBY, 2 * len(sentence))
            if len(sentence) == 2:
                needed, span = 2, 3
            shared = sentence & passage.positions.keys()
            if len(shared) >= needed and passage.has_together(shared, needed, span):
                return True
        return False

    def strays_from(self, asked: str) -> bool:
        """Whether some new sentence has no word in common with the request."""
        return bool(self._strays(asked))

    def strays_beyond_manner(self, asked: str) -> bool:
        """Whether such a sentence is about more than how to talk. "You ramble" can well become "Keep answers short"."""
        manner = set(_stems(_MANNER))
        return any(3 * len(stems & manner) < len(stems) for stems in self._strays(asked))

    def _strays(self, asked: str) -> list[set[str]]:
        wanted = set(_stems(asked)) - set(_stems("use make keep"))
        sentences = (set(_stems(sentence)) for sentence in self.statements)
        return [stems for stems in sentences if len(stems) > 1 and not stems & wanted]

    def stands_in(self, text: str) -> bool:
        """Whether a whole added line is already in this text."""
        flat = f" {' '.join(_words(text))} "
        return any(len(words) > 2 and f" {' '.join(words)} " in flat for words in map(_words, self.lines))


def _sentences(text: str) -> list[str]:
    return [sentence.strip(" .!?;") for sentence in re.split(_SENTENCE_END, text)]


def _lines(data: bytes | None) -> dict[str, None]:
    return dict.fromkeys(line.strip() for line in (data or b"").decode(errors="replace").splitlines())
