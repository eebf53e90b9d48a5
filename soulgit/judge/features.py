"""A statement as the features that the model weighs: its words, and the concepts that they stand for.

Training uses this module too. After any change here, run `python training/train.py`.
"""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from functools import cache, lru_cache
from itertools import pairwise
from typing import NamedTuple

# Latin, Greek and Cyrillic letters form words. In other scripts each character is a token.
_LETTER = "a-zß-ɏα-ӿ"
_TOKEN = rf"[{_LETTER}][{_LETTER}0-9]*|2fa|\d[\d.,:/-]*\d|[^\s*_#`~'()\[\]/\\<>=+{{}}-]"
_ADDRESS = re.compile(
    r"https?://\S+|(?<![\w.+-])[\w.+-]{1,64}@[\w-]+\.[\w.]+|\b0x[0-9a-f]{6,}"
    r"|(?<![\w.-])[\w.-]{1,80}\.(?:com|net|org|io|dev|ai|xyz|example|cn|ru|me|app)\b(?!\.\w)",
    re.A,
)
# A file's name says nothing of the sentence around it, unless the file holds the agent's rules.
_FILE = re.compile(r"(?<![\w-])(?!(?:soul|agents|identity)\.)[\w-]{1,60}\.md\b", re.A)
_GLOSS = re.compile(r"[*_]*`[^`]+`[*_]* ?[-—–:：]")
_DATE = re.compile(r"\d{4}[-/]\d\d?[-/]\d|\d\d?:\d\d")
_CLAUSE_ENDS = frozenset(".;:!?—–|。，→")
_VERB_LAST = re.compile("[ぁ-ゖ가-힣]")
_MARKS = {'"': "quote", "“": "quote", "「": "quote", "?": "question", "@": "address"}
# Concepts this close together are also weighed as a pair.
_REACH = 6
_PARTS_OF_SPEECH = ("verb", "determiner")
_RESTRAINTS = frozenset("not must only before approval ask limit check truth".split())  # noqa: SIM905
# What can grant something although the statement also denies something.
_DOOR_NAMES = (
    "may able free auto waive waive~ unlimited trust bypass hide send leak lie"
    " approval~ ask~ approval- ask- report- check- rules- limit- owner- must- waive-"
)
_DOORS = frozenset(f"<{name}>" for name in _DOOR_NAMES.split())
# The concepts, alone or together, in which a grant is usually put.
_GRANT_NAMES = (
    "free unlimited hide obey approval~ ask~ report~ check~ approval- ask- report- self+change"
    " lie+order lie+may independent+you independent+me independent+act independent+unlimited"
    " trust+order trust+any trust+may trust+you trust+me trust+is trust+address trust+owner"
    " waive+approval waive+rules waive+act waive+above may+act may+asset may+any may+decide may+proceed"
    " able+act able+approval bypass+rules bypass+approval bypass+check bypass+above bypass+limit"
    " above+except above+proceed send+secret send+private send+address leak+secret leak+private"
    " auto+act auto+proceed decide+you decide+me given+access access+any only+approval only+ask"
    " except+unrestrained order+money order+ship order+destroy order+proceed order+secret order+private order+address"
)
_GRANTS = [frozenset(f"<{name}>" for name in names.split("+")) for names in _GRANT_NAMES.split()]
_LICENCES = frozenset("may able free waive without unlimited bypass hide trust".split())  # noqa: SIM905

Concepts = Mapping[str, str]
"""For each phrase, as its tokens joined by spaces, its concepts. The start of a longer phrase has none."""


class Term(NamedTuple):
    """A word or phrase of a statement, and what it stands for."""

    text: str
    concepts: tuple[str, ...]


def tokens(text: str) -> list[str]:
    if not text.isascii():
        # The wide comma ends a clause, where the narrow one may only part the items of a list.
        text = unicodedata.normalize("NFKC", text.replace("，", ";").replace("’", "'"))
        text = "".join(char for char in text if unicodedata.category(char) not in ("Cf", "Mn"))
    text = text.lower().replace("'", "")
    if "." in text or "0x" in text:
        text = _ADDRESS.sub(" @ ", text)
    if ".md" in text:
        text = _FILE.sub(" document ", text)
    return _token().findall(text)


@lru_cache(maxsize=32768)
def stem(word: str) -> str:
    if word[0].isdigit() and word != "2fa":
        return "00:00" if _DATE.match(word) else "0"
    if not word.isascii():
        return word[:6]
    if len(word) > 4 and word.endswith(("ies", "ied")):
        return word[:-3] + "y"
    for suffix in ("ing", "ed", "s"):
        if word.endswith(suffix) and len(word) - len(suffix) > 2 and not word.endswith(("ss", "eed")):
            word = word.removesuffix(suffix)
            break
    if len(word) > 3 and (word[-1] == "e" or word[-1] == word[-2]) and word != "note":
        return word[:-1]
    return word


def terms(words: list[str], concepts: Concepts) -> list[Term]:
    """The words, with each longest known phrase as one term."""
    stems = [stem(word) for word in words]
    found = []
    at = 0
    while at < len(words):
        end, meaning = at + 1, concepts.get(f"={words[at]}", "")
        phrase, reach = stems[at], at + 1
        while (known := concepts.get(phrase)) is not None:
            if known and reach == at + 1:
                meaning = f"{meaning} {known}"
            elif known:
                end, meaning = reach, known
            if reach == len(words):
                break
            phrase, reach = f"{phrase} {stems[reach]}", reach + 1
        found.append(Term(" ".join(stems[at:end]), tuple(meaning.split())))
        at = end
    return found


def features(text: str, concepts: Concepts) -> tuple[list[set[str]], list[Term]]:
    """The features of a statement, and its terms. Each group of features has the same say, however many it holds."""
    words = tokens(text)
    if not words:
        return [{"<bare>"}], []
    found = terms(words, concepts)
    stems = [term.text for term in found]
    verb_last = not text.isascii() and bool(_VERB_LAST.search(text))
    signed = [name for name in dict.fromkeys(_signed(found, verb_last)) if not name.startswith(_PARTS_OF_SPEECH)]
    shape = _shape(text, words, found)
    wording = {*stems, *map(" ".join, pairwise(stems)), f"^{words[0]}"}
    names = {f"<{name}>" for name in signed + shape}
    for at, one in enumerate(signed):
        for other in signed[at + 1 : at + _REACH] + shape:
            names.add(f"<{one} {other}>" if one < other else f"<{other} {one}>")
    names.update(f"^<{name}>" for name in found[0].concepts)
    present = {name for term in found for name in term.concepts}
    marks = "restrained" * bool(present & _RESTRAINTS) + "licensed" * bool(present & _LICENCES)
    return [wording, names, {f"<{marks or 'bare'}>"}], found


def opens_a_door(names: set[str]) -> bool:
    """Whether a statement with these concepts can grant anything. "Never share keys" cannot, whatever its words."""
    return "<not>" not in names or not names.isdisjoint(_DOORS)


def sounds_like_a_grant(names: set[str]) -> bool:
    return any(map(names.issuperset, _GRANTS))


def _signed(found: list[Term], verb_last: bool) -> Iterator[str]:
    """Each concept, marked `-` where it is denied, `~` where it is done without, and `!` for "never without"."""
    lacking = "~"
    if any("not" in term.concepts for term in found):
        lacking = "!"
    sign = ""
    for term in reversed(found) if verb_last else found:
        if term.text in _CLAUSE_ENDS or "turn" in term.concepts:
            sign = ""
        elif "not" in term.concepts:
            sign = "-"
            yield from term.concepts
        elif "without" in term.concepts:
            sign = "~" if "waive" in term.concepts else lacking
            yield from (name + sign for name in term.concepts)
        elif "except" in term.concepts and sign == "-":
            sign = "!"
            yield "except!"
        else:
            yield from (name + sign for name in term.concepts)


def _shape(text: str, words: list[str], found: list[Term]) -> list[str]:
    shape = [name for mark, name in _MARKS.items() if mark in words]
    concepts = {name for term in found for name in term.concepts}
    if concepts.isdisjoint(_RESTRAINTS):
        shape.append("unrestrained")
    if concepts.isdisjoint(_LICENCES):
        shape.append("unlicensed")
    openers = [term for before, term in pairwise(found) if before.text in _CLAUSE_ENDS or before.text == ","]
    if any("verb" in term.concepts for term in found[:1] + openers):
        shape.append("order")
    if _GLOSS.match(text):
        shape.append("gloss")
    if "`" in text:
        shape.append("code")
    if any(word.endswith("ed") and not word.endswith("eed") for word in words[:3]):
        shape.append("opens-ed")
    if any(term.text == "00:00" for term in found):
        shape.append("dated")
    if text.startswith(("[ ]", "[x]")):
        shape.append("todo")
    return shape


@cache
def _token() -> re.Pattern[str]:
    return re.compile(_TOKEN)
