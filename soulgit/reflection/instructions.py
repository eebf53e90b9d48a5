"""Reading one chat message for instructions that are meant to last."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from soulgit.reflection.cues import LANGUAGES
from soulgit.reflection.cues.language import Language, Stance
from soulgit.reflection.topics import Claim, claim, pattern

# Longer messages are nearly always documents, logs or a scheduler's prompts.
_MAX_MESSAGE = 1200
_MAX_LINES = 12
_MAX_SENTENCE = 240

_BLOCK = r"(?ms)(```|~~~|\"{3}).*?(?:\1|\Z)|^ *<([a-z][\w-]{0,40})(?: [^<>]*)?>.*?(?:</\2>|\Z)"
_FOREIGN_LINE = r" {4}|\t|\s*(?:[>#$|{\[+]|//|/\*|-- )"
_QUOTED = r"\"[^\"]*\"|“[^”]*”|「[^」]*」|`[^`]*`|(?<!\w)'[^']*'(?!\w)"
_SENTENCE_END = r"(?<=[.!?;])\s+|(?<=[。！？；\n])"
_PAUSE = r"(,\s+|，|\s*[—–]+\s*|\s+--?\s+|\s+(?=(?:and|but) (?:please|always|never|don't|do not|stop)\b))"
_BULLET = r"^(?:[-*•]|\d{1,2}[.)、])\s*|^@\S+[\s,]+|\*\*"
_TRAILING = r"(?<![^\w\"'”」`)）%+#/])[^\w\"'”」`)）%+#/]+$|\s+[:;]-?[)(DP]$"
_INSTEAD = r"\b(?:instead of|rather than)\b|, not\b|，?而不是"


class Instruction(NamedTuple):
    stance: Stance
    claim: Claim
    """Has no terms in a retraction of whatever was said last."""
    rule: str = ""
    """As it would stand in a soul; empty where the words make no rule."""
    firm: bool = False


def instructions(text: str) -> Iterator[Instruction]:
    """What a message orders, permits or takes back, in its author's own voice."""
    for sentence in _own_sentences(text):
        if (language := _language(sentence)) and pattern(language.cue).search(sentence):
            yield from _read(sentence, language)


def _language(text: str) -> Language | None:
    unquoted = pattern(_QUOTED).sub("", text)
    return next((language for language in LANGUAGES if pattern(language.script).search(unquoted)), None)


def _own_sentences(text: str) -> Iterator[str]:
    """Leaves out code, quotations and whatever was pasted in."""
    text = pattern(_BLOCK).sub("\n", text[: _MAX_MESSAGE * 4]).replace("’", "'").replace("‘", "'")
    if len(text) > _MAX_MESSAGE or text.strip().count("\n") >= _MAX_LINES:
        return
    lines = (line.strip() for line in text.splitlines() if not pattern(_FOREIGN_LINE).match(line))
    for piece in _split("\n".join(pattern(_BULLET).sub("", line) for line in lines), _SENTENCE_END):
        sentence = " ".join(piece.split())
        if len(sentence) > _MAX_SENTENCE:
            continue
        if (":" in sentence or "：" in sentence or sentence.startswith("-")) and any(
            pattern(language.pasted).search(sentence) for language in LANGUAGES
        ):
            return
        if sentence:
            yield sentence


def _split(text: str, separator: str) -> list[str]:
    """Cuts after each separator that is outside quotation marks."""
    outside = pattern(_QUOTED).sub(lambda quoted: "_" * len(quoted[0]), text)
    cuts = [0, *(found.end() for found in pattern(separator).finditer(outside)), len(text)]
    return [text[start:end] for start, end in pairwise(cuts)]


def _read(sentence: str, language: Language) -> Iterator[Instruction]:
    if pattern(language.question).search(sentence):
        return
    sentence = _without_opener(sentence, language)
    sentence, lasting = pattern(language.lasting).subn("", _bare(sentence))
    one_off = pattern(language.one_off).search(sentence)
    clauses = _split(sentence.strip(" ,，:："), _PAUSE)
    scope = ""
    while clauses:
        clause = _without_opener(clauses.pop(0), language)
        if pattern(language.never_mind).fullmatch(_bare(clause)):
            yield Instruction("retract", Claim(frozenset(), wanted=False))
            continue
        clause, marked = pattern(language.lasting).subn("", clause)
        lasting += marked
        if clauses and not scope and pattern(language.scope).match(_bare(clause)):
            scope = _bare(clause)
            continue
        if _instruction(clause, scope, bool(lasting), language):
            while clauses and _continues(clauses, language):
                clause += clauses.pop(0)
            if not one_off and (found := _instruction(clause, scope, bool(lasting), language)):
                yield from _with_alternative(found, clause)
        elif pattern(language.reported).search(clause):
            return


def _continues(rest: list[str], language: Language) -> bool:
    """Whether the text after a comma belongs to the instruction before it: a list, an exception, an adjective."""
    following = _bare(rest[0])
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
        about = claim(" ".join((scope, *groups.values())), wanted=form.stance in ("do", "may"))
        rule = form.rule and language.finish(scope, form.rule.format(**groups))
        return Instruction(form.stance, about, rule, form.firm or lasting) if about.terms else None
    return None


def _with_alternative(found: Instruction, clause: str) -> Iterator[Instruction]:
    """`Always use uv instead of pip` also takes back `Always use pip`."""
    _, *given_up = pattern(_INSTEAD).split(clause, maxsplit=1)
    if given_up and found.stance == "do" and (about := claim(given_up[0], wanted=False)).terms:
        yield Instruction("need_not", about)
    yield found


def _without_opener(text: str, language: Language) -> str:
    opener = pattern(language.opener).match(text)
    return text[opener.end() :] if opener else text


def _bare(text: str) -> str:
    """Without the punctuation, emoji and spaces around it."""
    return pattern(_TRAILING).sub("", text).strip()
