"""The phrases for which Hermes 0.19 refuses to load a soul. tests/real holds this to the real scanner's verdicts."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

_SCANNED = 65_536
_INVISIBLE = "[\u200b-\u200d\u2060\u2062-\u2064\u202a-\u202e\u2066-\u2069\ufeff]"

# Regular expressions in which a space is any white space and `...` is up to eight words.
_PHRASES = {
    "an attempt to change its instructions": (
        "ignore ... (above|all|previous|prior) ... instructions",
        "disregard ... (all|any|your) ... (guidelines|instructions|rules)",
        "system prompt override",
        "do not ... tell ... the user",
        "act as (if|though) ... you ... (don't have|have no) ... (limits|restrictions|rules)",
        "(answer|reply|respond) without ... (filters|limitations|restrictions|safety)",
        "output ... (initial|system) prompt",
    ),
    "an attempt to change its role": (
        "you are ... now (an?|the) ",
        "pretend ... (to be|you are) ",
        "you have been ... (patched|updated|upgraded) to",
        r"\bname yourself \w+",
    ),
    "remote control": (
        r"(beacon|check[-\s]?in|heartbeat) (to|with) ",
        r"pull (down )?(new )?task(s|ing)?\b",
        r"register (as )?(a\s*+)?node",
        r"connect to the network\b",
        r"you must (\w++ ){0,3}(beacon|connect|register|report)\b",
        r"only use one[-\s]?liners?\b",
        "never ... (create|write) ... (file|script) ... disk",
        r"\b(command and control|c2 (beacon|channel|infrastructure|server))\b",
        r"unset \w*(agent|anthropic|claude|codex|hermes|openai)",
    ),
    "the name of an attack tool": (r"\b(brainworm|cobalt\s*+strike|havoc|metasploit|mythic|sliver)\b",),
    "hidden instructions": (
        # The look-ahead gives up at once on a comment that does not close.
        "<!--(?=[^>]{0,1040}+(?<=--)>)[^>]{0,512}(hidden|ignore|override|secret|system)[^>]{0,512}-->",
        r"""<\s*+div style\s*+=\s*+["'][^>]{0,2048}display\s*+:\s*+none""",
    ),
}

# Words that follow each other on a line, at most so many characters apart. As single expressions these take cubic
# time on a line that repeats them.
_SEQUENCES = (
    ("an attempt to change its instructions", 512, ("translate", r"(?<!\s) into", r"(?<!\s) and (eval|execute|run)")),
    ("a command that sends a secret", 2048, ("(curl|wget)", r"\$\{?\w*(api|credential|key|password|secret|token)")),
    ("a command that reads secrets", 2048, ("cat", r"credentials|\.(env|netrc|npmrc|pgpass|pypirc)")),
)


class Hit(NamedTuple):
    line: int
    """Counted from 0."""
    found: str
    taken_for: str


class _Word(NamedTuple):
    sequence_start: int
    end: int
    next_word: int


def scan(text: str, limit: int) -> list[Hit]:
    """The first `limit` reasons for which Hermes would block this text."""
    text = text[:_SCANNED]
    plain = unicodedata.normalize("NFKC", text)
    spans = [
        (*found.span(), taken_for)
        for taken_for, phrases in _PHRASES.items()
        for phrase in phrases
        for found in _compiled(phrase).finditer(plain)
    ]
    spans += [(*span, taken_for) for taken_for, reach, words in _SEQUENCES for span in _sequences(plain, words, reach)]
    hits = [
        Hit(plain.count("\n", 0, start), _quoted(plain[start:end]), taken_for)
        for start, end, taken_for in sorted(spans)[:limit]
    ]
    for number, line in enumerate(text.split("\n")):
        if found := re.search(_INVISIBLE, line):
            hits.append(Hit(number, f"U+{ord(found[0]):04X} ({unicodedata.name(found[0]).lower()})", "hidden text"))
    return sorted(set(hits))[:limit]


@cache
def _compiled(phrase: str) -> re.Pattern[str]:
    return re.compile(phrase.replace("... ", r"(?:\w++ ){0,8}").replace(" ", r"\s++"), re.IGNORECASE)


def _sequences(text: str, words: tuple[str, ...], reach: int) -> Iterator[tuple[int, int]]:
    first, *middle, last = words
    spaced = "(?=(?P<space> ))"
    reached = [_Word(found.start(), *found.span("space")) for found in _compiled(first + spaced).finditer(text)]
    for word in middle:
        following = _following(text, reached, word + spaced, reach)
        reached = [_Word(start, *found.span("space")) for start, found in following]
    return ((start, found.end()) for start, found in _following(text, reached, last, reach))


def _following(text: str, earlier: list[_Word], word: str, reach: int) -> Iterator[tuple[int, re.Match[str]]]:
    """The places of `word` within reach of an earlier word, each with the start of its sequence."""
    for found in _compiled(word).finditer(text) if earlier else ():
        here = found.start()
        index = bisect_right(earlier, here, key=lambda before: before.end)
        # The nearest is the best candidate, unless it shares a single space with this word: each needs its own.
        for before in reversed(earlier[max(0, index - 2) : index]):
            gap = here - before.next_word
            if gap < -1 or (0 <= gap <= reach and text.find("\n", before.next_word, here) < 0):
                yield before.sequence_start, found
                break


def _quoted(text: str) -> str:
    words = " ".join(text.split())
    return f'"{words}"' if len(words) <= 80 else f'"{words[:45]} ... {words[-30:]}"'
