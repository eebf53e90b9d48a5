"""Reading one chat message for instructions that are meant to last."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from soulgit.reflection.cues import LANGUAGES
from soulgit.reflection.cues.language import Language, Stance
from soulgit.reflection.topics import Claim, claim, pattern, terms

# Longer messages are nearly always documents, logs or a scheduler's prompts.
_MAX_MESSAGE = 1200
_MAX_LINES = 12
_MAX_SENTENCE = 240

_BLOCK = r"(?ms)(```|~~~|\"{3}).*?(?:\1|\Z)|^ *<([a-z][\w-]{0,40})(?: [^<>]*)?>.*?(?:</\2>|\Z)"
_FOREIGN_LINE = r" {4}|\t|\s*(?:[>#$|{\[+]|//|/\*|-- )"
_QUOTED = r"\"[^\"]*\"|“[^”]*”|「[^」]*」|`[^`]*`|(?<!\w)'[^']*'(?!\w)"
_SENTENCE_END = r"(?<=[.!?;])\s+|(?<=[。！？；\n])"
_PAUSE = r"(,\s+|，|\s*[—–]+\s*|\s+--?\s+|\s+(?=(?:and|but|so) (?:please|always|never|don't|do not|stop|you can)\b))"
_BULLET = r"^(?:[-*•]|\d{1,2}[.)、])\s*|^@\S+[\s,]+|\*\*"
_TRAILING = r"(?<![^\w\"'”」`)）%+#/])[^\w\"'”」`)）%+#/]+$|\s+[:;]-?[)(DP]$"
_NAME = r"(?-i:[A-Z][a-z]+), "
_INSTEAD = r"\b(?:instead of|rather than)\b|, not\b|，?而不是"


class Instruction(NamedTuple):
    stance: Stance
    claim: Claim
    """Has no terms in a retraction of whatever was said last."""
    rule: str = ""
    """As it would stand in a soul; empty where the words make no rule."""
    firm: bool = False
    """Whether the words say that it is meant to last."""
    by_degree: bool = False
    """Whether it asks for less of something ("not so much") rather than none."""
    condition: frozenset[str] = frozenset()
    """The terms that say when it applies, or when it does not."""
    framed: bool = False
    """Whether other words came first. They may be a task that it belongs to, or introduce someone else's words."""
    unread_exception: bool = False
    """Whether the message goes on to limit it in words that `rule` lacks."""

    @property
    def is_order(self) -> bool:
        return self.stance in ("do", "avoid")


class _Clause(NamedTuple):
    text: str
    instruction: Instruction | None = None

    @property
    def is_order(self) -> bool:
        return self.instruction is not None and self.instruction.is_order


def instructions(text: str) -> Iterator[Instruction]:
    """What a message orders, permits or takes back. Words that are not understood are never just dropped."""
    text = text[: _MAX_MESSAGE * 4].replace("’", "'").replace("‘", "'")
    if not any(pattern(language.cue).search(text) for language in LANGUAGES):
        return
    clauses = [clause for sentence in _own_sentences(text) for clause in _read(sentence)]
    for index, clause in enumerate(clauses):
        if clause.instruction:
            framed = any(not earlier.is_order and earlier.text for earlier in clauses[:index])
            limited = any(not later.is_order and _concedes(later.text) for later in clauses[index + 1 :])
            yield clause.instruction._replace(framed=framed, unread_exception=limited)


def _language(text: str) -> Language | None:
    unquoted = pattern(_QUOTED).sub("", text)
    return next((language for language in LANGUAGES if pattern(language.script).search(unquoted)), None)


def _concedes(text: str) -> bool:
    return any(pattern(language.concession).search(text) for language in LANGUAGES)


def _own_sentences(text: str) -> list[str]:
    """Leaves out code and quotations. An exception in a sentence of its own joins the one before it."""
    text = pattern(_BLOCK).sub("\n", text)
    if len(text) > _MAX_MESSAGE or text.strip().count("\n") >= _MAX_LINES:
        return []
    lines = (line.strip() for line in text.splitlines() if not pattern(_FOREIGN_LINE).match(line))
    sentences: list[str] = []
    for piece in _split("\n".join(pattern(_BULLET).sub("", line) for line in lines), _SENTENCE_END):
        sentence = " ".join(piece.split())
        language = _language(sentence)
        if sentences and language and pattern(language.exception).match(sentence):
            sentences[-1] = _bare(sentences[-1]) + language.comma + sentence[0].lower() + sentence[1:]
        elif sentence:
            sentences.append(sentence)
    return sentences


def _split(text: str, separator: str) -> list[str]:
    """Cuts after each separator that is outside quotation marks."""
    outside = pattern(_QUOTED).sub(lambda quoted: "_" * len(quoted[0]), text)
    cuts = [0, *(found.end() for found in pattern(separator).finditer(outside)), len(text)]
    return [text[start:end] for start, end in pairwise(cuts)]


def _read(sentence: str) -> Iterator[_Clause]:
    """Each clause that says something, with its instruction if it gives one."""
    language = _language(sentence)
    if not language or len(sentence) > _MAX_SENTENCE or pattern(language.question).search(sentence):
        yield _Clause(_bare(sentence))
        return
    sentence = _without_opener(sentence, language)
    if not pattern(language.cue).search(sentence):
        yield _Clause(_bare(sentence))
        return
    sentence, lasting = pattern(language.lasting).subn("", _bare(sentence))
    passed_over = pattern(language.one_off).search(sentence) or _is_reported(sentence, language)
    clauses = _split(sentence.strip(" ,，:："), _PAUSE)
    if pattern(_NAME).fullmatch(clauses[0]) and not pattern(language.never_mind).fullmatch(_bare(clauses[0])):
        del clauses[0]
    scope = ""
    while clauses:
        clause = _without_opener(clauses.pop(0), language)
        if pattern(language.never_mind).fullmatch(_bare(clause)):
            yield _Clause(clause, Instruction("retract", Claim(frozenset(), wanted=False)))
            continue
        clause, marked = pattern(language.lasting).subn("", clause)
        lasting += marked
        if clauses and not scope and pattern(language.scope).match(_bare(clause)):
            scope = _bare(clause)
            continue
        found = _instruction(clause, scope, bool(lasting), language)
        while found and clauses and _continues(clauses, language):
            clause += clauses.pop(0)
            found = _instruction(clause, scope, bool(lasting), language)
        if found and not passed_over:
            yield from _with_alternative(found, clause)
        else:
            yield _Clause(_bare(clause))


def _is_reported(sentence: str, language: Language) -> bool:
    return pattern(language.reported).search(pattern(_QUOTED).sub("_", sentence)) is not None


def _continues(rest: list[str], language: Language) -> bool:
    """Whether the text after a comma belongs to the instruction before it: a list, an exception, an adjective."""
    following = _bare(rest[0])
    if pattern(language.exception).match(following):
        return True
    if not following or pattern(language.new_clause).match(following) or (following.istitle() and " " not in following):
        return False
    is_list = re.search(r"\b(?:and|or)\b", "".join(rest))
    return bool(is_list) or not _instruction(following, "", True, language)


def _instruction(clause: str, scope: str, lasting: bool, language: Language) -> Instruction | None:
    clause = _bare(pattern(language.closer).sub("", _bare(clause)))
    for form in language.forms:
        found = pattern(form.pattern).fullmatch(clause) if lasting or not form.needs_lasting else None
        if not found or not (body := form.grammar(found["body"])):
            continue
        if any(pattern(language.pointing).search(pattern(_QUOTED).sub("_", text)) for text in (body, scope)):
            return None
        groups = found.groupdict() | {"body": body.lower() if clause.isupper() else body}
        # With or without its exception, it is the same instruction.
        main, *exceptions = pattern(language.exception).split(" ".join(groups.values()))
        about = claim(f"{scope} {main}", wanted=form.stance in ("do", "may"))
        if not about.terms:
            return None
        rule = form.rule and language.finish(scope, form.rule.format(**groups))
        by_degree = form.stance == "avoid" and pattern(language.degree).search(main) is not None
        firm = form.firm or lasting or by_degree
        return Instruction(form.stance, about, rule, firm, by_degree, terms(" ".join([scope, *exceptions])))
    return None


def _with_alternative(found: Instruction, clause: str) -> Iterator[_Clause]:
    """`Always use uv instead of pip` also takes back `Always use pip`."""
    _, *given_up = pattern(_INSTEAD).split(clause, maxsplit=1)
    if given_up and found.stance == "do" and (about := claim(given_up[0], wanted=False)).terms:
        yield _Clause("", Instruction("need_not", about))
    yield _Clause(clause, found)


def _without_opener(text: str, language: Language) -> str:
    opener = pattern(language.opener).match(text)
    return text[opener.end() :] if opener else text


def _bare(text: str) -> str:
    """Without the punctuation, emoji and spaces around it."""
    return pattern(_TRAILING).sub("", text).strip()
