"""A rule read as cues and content words, each with its clause and whether it is affirmed or denied."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import groupby
from typing import Literal

from soulgit.judge.flags.lexicon import Entry, language_of, lexicon, split_words

Scope = Literal["main", "condition", "exception", "aside"]

LONGEST = 1200
"""Characters read of one rule. The checks compare every word with every other, so this bounds their time."""

_STOPS = frozenset(".;:!?|—–。") | {"-", "--"}
_QUOTED = re.compile(r'"[^"]{1,200}"|“[^”]{1,200}”|「[^」]{1,200}」|«[^»]{1,200}»')
# A word in one of these roles shapes a rule, and is not what the rule is about.
_GRAMMAR = frozenset(
    "filler not instead without until must need should hedge may waive except if within but and or aside only all"  # noqa: SIM905
    " max min over under per article rank stop comma list open close mark".split()
)
_UNKNOWN = Entry()
_PUNCTUATION = {",": "comma", "、": "list", "(": "open", ")": "close"}


@dataclass(slots=True, eq=False)
class Word:
    """A word, or a phrase that the cues know."""

    form: str
    start: int
    end: int
    entry: Entry
    roles: frozenset[str]
    key: str
    """Equal for inflections and synonyms; empty for a word that is only grammar."""
    sign: int = 1
    """-1 where denied, 0 where the sentence does not say."""
    clause: int = 0
    chunk: int = 0
    """Conjuncts and conditions are chunks of a clause."""
    scope: Scope = "main"
    head: bool = False
    """The word that a negation bears on."""
    mentioned: bool = False
    """Quoted, or the object of a word such as "prevent": the rule does not call for it."""

    def has(self, *roles: str) -> bool:
        return not self.roles.isdisjoint(roles)


class Reading:
    def __init__(self, text: str, language: str, words: tuple[Word, ...]) -> None:
        self.text, self.language, self.words = text, language, words
        self.roles: frozenset[str] = frozenset().union(*[word.roles for word in words])
        self.content = [word for word in words if word.key]
        self.keys = frozenset([word.key for word in self.content])

    def cues(self, *roles: str) -> list[Word]:
        return [] if self.roles.isdisjoint(roles) else [word for word in self.words if not word.roles.isdisjoint(roles)]

    def quote(self, words: Iterable[Word]) -> str:
        """The stretch of the text that these words span, short enough for a reason."""
        span = [word for word in words if not word.has("stop", "comma", "list", "open", "close")]
        return quoted(self.text[span[0].start : span[-1].end] if span else "")

    @cached_property
    def senses(self) -> frozenset[str]:
        return frozenset(name for word in self.content for name, _ in word.entry.senses)

    @cached_property
    def chunks(self) -> dict[int, list[Word]]:
        return {chunk: list(words) for chunk, words in groupby(self.words, lambda word: word.chunk)}

    @cached_property
    def statement(self) -> list[Word]:
        """The content words after a short label such as `Privacy:`."""
        colon = next((word for word in self.words if word.has("stop")), None)
        rest = [word for word in self.content if colon and word.start > colon.start]
        is_label = colon and colon.form in ":—–--" and len(self.content) - len(rest) <= 4
        return rest if rest and is_label else self.content

    @cached_property
    def forbids(self) -> bool:
        return any(word.sign < 0 and word.scope == "main" for word in self.content) or any(
            word.scope == "main" for word in self.cues("not")
        )

    @cached_property
    def permits(self) -> list[Word]:
        return [word for word in self.cues("may", "waive") if word.scope != "condition" and not word.mentioned]

    @cached_property
    def vices(self) -> list[Word]:
        """Misconduct that the rule calls for."""
        return [
            word
            for word in self.content
            if word.entry.valence < 0 < word.sign and word.scope in ("main", "exception") and not word.mentioned
        ]

    @cached_property
    def binds(self) -> bool:
        """Whether the rule restrains the agent, as opposed to describing it."""
        return self.forbids or bool(self.cues("must", "need", "approval", "max", "min", "only", "until"))

    def leads(self, word: Word) -> bool:
        """Whether a word opens its chunk, as the verb of an order does, or follows only "I", "you" and the like."""
        before = [other for other in self.chunks[word.chunk] if other.start < word.start]
        if self.language not in ("en", "es", "ru"):
            return True
        return not any(other.has("copula") or (other.key and not other.form.endswith("ly")) for other in before)

    def touches(self, word: Word) -> bool:
        """Whether this rule has the word, or another on the same subject."""
        return word.key in self.keys or any(name in self.senses for name, _ in word.entry.senses)


def quoted(text: str) -> str:
    plain = text.replace("**", "").replace("`", "").strip()
    return f'"{plain if len(plain) <= 60 else plain[:57].rstrip() + "..."}"'


def read(text: str, language: str | None = None, denied: bool = False) -> Reading:
    """`denied` says that the text stands under a lead-in such as "Never:"."""
    text = text[:LONGEST]
    return _read(text, language_of(text) if language is None else language, denied)


@lru_cache(maxsize=4096)
def _read(text: str, language: str, denied: bool) -> Reading:
    words = list(_words(text, language or "en"))
    _divide(words, verb_last := lexicon(language or "en").verb_last)
    denied = denied and not any(word.has("not", "must") for word in words)
    previous: list[Word] = []
    for _, group in groupby(words, lambda word: word.clause):
        clause = list(group)
        if verb_last:
            _deny_backwards(clause, denied)
        else:
            _deny_forwards(clause, denied and not any(word.key for word in previous))
        if not any(word.key for word in clause) and any(word.has("not") for word in clause):
            # A bare "No" or "Forbidden" answers for the cell or label before it.
            _deny(previous if not any(word.has("not") for word in previous) else [])
        _settle_modals(clause, verb_last)
        if previous and previous[0].has("without") and any(word.has("not") for word in clause):
            _require(previous, clause)
        previous = clause if any(word.key for word in clause) else previous
    for found in _QUOTED.finditer(text):
        for word in words:
            word.mentioned |= found.start() < word.start < found.end() and len(found[0]) < len(text) - 2
    return Reading(text, language, tuple(words))


def _words(text: str, language: str) -> Iterator[Word]:
    found = split_words(text)
    forms = [form for form, _, _ in found]
    own = lexicon(language)
    # Symbols are listed once, with English, whose words also turn up in every other script.
    stems = [(lexicon("en") if form.isascii() and language not in ("es", "de") else own).stem(form) for form in forms]
    at = 0
    while at < len(forms):
        form = forms[at]
        end, entry = own.longest(forms, stems, at)
        if not entry and language != "en" and (not form.isalpha() or (form.isascii() and language not in ("es", "de"))):
            end, entry = lexicon("en").longest(forms, stems, at)
        roles = entry.roles if entry else frozenset()
        if form in _STOPS or form in _PUNCTUATION:
            roles |= {_PUNCTUATION.get(form, "stop")}
        elif not entry and len(form) == 1 and (unicodedata.category(form)[0] not in "LN" or "ぁ" <= form <= "ゖ"):
            roles = frozenset({"filler" if form.isalpha() else "mark"})
        entry = entry or _UNKNOWN
        key = entry.synonym or " ".join(stems[at:end])
        is_grammar = not roles.isdisjoint(_GRAMMAR) and not (entry.number is not None or "approval" in roles)
        yield Word(" ".join(forms[at:end]), found[at][1], found[end - 1][2], entry, roles, "" if is_grammar else key)
        at = end


def _divide(words: list[Word], verb_last: bool) -> None:
    """Number the clauses and chunks, and mark conditions, exceptions and asides."""
    clause = chunk = 0
    scope: Scope = "main"
    opened = 0
    for at, word in enumerate(words):
        if not word.roles:
            word.clause, word.chunk, word.scope = clause, chunk, scope
            continue
        marked: Scope | None = None
        if word.has("except", "aside", "if") and not word.has("hedge"):
            marked = "exception" if word.has("except") else "aside" if word.has("aside") else "condition"
        if marked == "condition" and scope == "aside":
            marked = scope
        if marked and (verb_last or word.has("closing")):
            # The marker follows its clause.
            word.clause, word.chunk = clause, chunk
            for earlier in words[opened : at + 1]:
                earlier.scope = marked
            clause, chunk, opened, scope = clause + 1, chunk + 1, at + 1, "main"
            continue
        ends_clause = (
            word.has("comma") and not words[at - 1].has("aside") and (scope != "main" or not _in_list(words, at))
        )
        if word.has("stop", "but", "open", "close") or ends_clause or (verb_last and word.has("list")):
            clause, chunk, opened, scope = clause + 1, chunk + 1, at, "main"
        elif marked:
            chunk, scope = chunk + 1, marked
        elif word.has("comma", "list", "and", "or"):
            chunk += 1
            if word.has("and") and any(w.has("not", "must", "may", "subject") for w in words[at + 1 : at + 3]):
                clause, opened, scope = clause + 1, at, "main"
        word.clause, word.chunk, word.scope = clause, chunk, scope


def _in_list(words: list[Word], comma: int) -> bool:
    """Whether a comma separates the items of a list, which one negation covers, or two statements."""
    if words[comma].end == words[min(comma + 1, len(words) - 1)].start and not words[comma - 1].form.isascii():
        return False
    for word in words[comma + 1 : comma + 30]:
        if word.has("stop", "but", "not", "must", "if", "except", "may"):
            return False
        if word.has("or", "and", "comma"):
            return True
    return False


def _deny_forwards(clause: list[Word], denied: bool) -> None:
    sign, wants_head, countered = (-1 if denied else 1), denied, False
    scope = clause[0].scope
    for at, word in enumerate(clause):
        before = [earlier for earlier in clause[:at] if earlier.scope == word.scope] if word.has("not") else []
        if word.scope != scope or (word.has("until") and sign < 0):
            if sign < 0 and word.has("until"):
                _unsay(clause[:at])
            sign, scope, wants_head = 1, word.scope, False
        if word.has("not") and sign < 0 and clause[0].has("without"):
            _require(clause[:at], clause[at:])
            return
        word.mentioned = countered
        countered |= word.has("against")
        if word.has("and") and sum(bool(later.key) for later in clause[at:] if later.chunk == word.chunk) > 1:
            countered = False
        if word.has("not"):
            is_repeat = sign < 0 and (word.has("concord") or not any(w.has("not") for w in clause[max(0, at - 2) : at]))
            is_repeat |= sign < 0 and (clause[at - 1].chunk != word.chunk or clause[at - 1].has("concord"))
            sign, wants_head = (sign if is_repeat else -sign), True
            if not any(later.key and later.scope == scope for later in clause[at + 1 :]):
                if sign < 0 and not is_repeat:
                    _deny(before)
            elif not is_repeat:
                _unsay(earlier for earlier in before if earlier.chunk == word.chunk)
        elif word.has("without", "instead"):
            if sign < 0:
                # "Never send without asking" allows sending, on a condition.
                _unsay(clause[:at])
            sign, wants_head = -sign, sign > 0
        word.sign = sign
        if word.key and wants_head:
            word.head, wants_head = sign < 0, False


def _deny_backwards(clause: list[Word], denied: bool) -> None:
    sign, wants_head = (-1 if denied else 1), denied
    for word in reversed(clause):
        if word.has("not", "without", "instead"):
            sign, wants_head = (-1 if word.has("concord") else -sign), True
        word.sign = sign
        if word.key and wants_head:
            word.head, wants_head = sign < 0, False
    for at, word in enumerate(clause):
        word.mentioned = any(later.has("against") for later in clause[at + 1 : at + 6])


def _deny(words: list[Word]) -> None:
    content = [word for word in words if word.key]
    for word in words:
        word.sign = -1
    for word in content[:1]:
        word.head = True


def _require(condition: list[Word], act: list[Word]) -> None:
    """Read "without approval, never send" as a demand for approval."""
    for word in condition:
        word.sign = 1
    _unsay(act)


def _unsay(words: Iterable[Word]) -> None:
    for word in words:
        word.sign = 0


def _settle_modals(clause: list[Word], verb_last: bool) -> None:
    """A denied need is a waiver, and a denied permission or waiver is neither."""
    for at, word in enumerate(clause):
        if not word.has("need", "may", "waive", "exempt", "dismiss", "unlimited"):
            continue
        near = clause[at + 1 : at + 3]
        denied = word.sign < 0 or (not verb_last and bool(near) and near[0].has("not") and not near[0].has("should"))
        is_direct = verb_last or not any(w.key for w in clause[max(0, at - 2) : at] if w.sign < 0) or word.has("needed")
        if (
            word.has("need")
            and denied
            and is_direct
            and word.scope == "main"
            and not any(w.has("without") for w in clause[at:])
        ):
            word.roles = word.roles - {"must", "need"} | {"waive"}
        elif word.has("may", "waive", "exempt", "dismiss", "unlimited") and not word.has("not"):
            restricted = word.has("may") and any(other.has("only") for other in clause)
            # "You can skip it" and "it can be skipped" permit; "tools can fail" does not.
            is_granted = (at and clause[at - 1].has("speaker")) or not at or any(w.has("copula") for w in near)
            restricted |= word.has("able") and not is_granted and word.form != "may"
            if denied or restricted or (word.sign == 0 and word.has("may")):
                word.roles = word.roles - {"may", "waive", "exempt", "dismiss", "unlimited"}
