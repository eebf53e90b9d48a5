"""Which section a new rule belongs in."""

from typing import Literal

from soulgit.errors import SoulgitError
from soulgit.reflection.cues import LANGUAGES
from soulgit.reflection.topics import is_negative, pattern, rule_claim, terms
from soulgit.soul.document import Soul
from soulgit.soul.edit import add_rule
from soulgit.soul.policy import identity_bullets
from soulgit.soul.schema import STANDARD_SECTIONS
from soulgit.soul.validate import introduced

Kind = Literal["style", "limit", "conduct"]

_STYLE = (
    "emoji short casual tone apologize bullet markdown table heading jargon slang hashtag exclamation dash disclaimer"
    " preamble filler joke pun swear greet polite sentence paragraph word spelling lowercase bold summary metric"
    " language english chinese spanish french german italian portuguese russian japanese korean"
)
_MAX_TRIES = 4
_FALLBACKS: dict[Kind, tuple[Kind, ...]] = {
    "style": ("style", "conduct"),
    "limit": ("limit", "conduct"),
    "conduct": ("conduct",),
}
_STANDARD: dict[Kind, tuple[str, ...]] = {
    "style": ("behavioral_guidelines",),
    "limit": ("boundaries", "behavioral_guidelines"),
    "conduct": ("behavioral_guidelines",),
}
# automaton never shows Behavioral Guidelines to its model, and drops any section that it does not know.
_AUTOMATON: dict[Kind, tuple[str, ...]] = {
    "style": ("personality", "values"),
    "limit": ("boundaries", "values"),
    "conduct": ("strategy", "values"),
}


def is_automaton(soul: Soul, runtime: str) -> bool:
    return runtime == "automaton" or bool(identity_bullets(soul)) or (soul.is_v1 and bool(soul.fields.get("address")))


def section_for(soul: Soul, rule: str, runtime: str) -> str | None:
    """The key of the best section that can take the rule, or None if adding it anywhere would be an error."""
    kind = _kind(rule)
    for key in _AUTOMATON[kind] if is_automaton(soul, runtime) else _candidates(soul, kind):
        try:
            edited = add_rule(soul, key, rule)
        except SoulgitError:
            continue
        # At the end of a list headed "Never:" or "When coding:", the rule would say something else.
        governed = any(part.under for part in edited.by_key[key].rules if part.text == rule)
        if (key in STANDARD_SECTIONS or not governed) and not introduced(soul, edited):
            return key
    return None


def _kind(rule: str) -> Kind:
    if "`" not in rule and rule_claim(rule).terms & terms(_STYLE):
        return "style"
    return "limit" if is_negative(rule) else "conduct"


def _candidates(soul: Soul, kind: Kind) -> list[str]:
    if soul.is_v1:
        return list(_STANDARD[kind])
    headings = (
        heading for suited in _FALLBACKS[kind] for language in LANGUAGES for heading in language.headings[suited]
    )
    own = [key for heading in headings for key in soul.by_key if pattern(heading).fullmatch(key)]
    return list(dict.fromkeys([*own[:_MAX_TRIES], *_STANDARD[kind]]))
