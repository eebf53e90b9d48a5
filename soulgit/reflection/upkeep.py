"""Whether the agent's files bear out a model's claim that a rule clashes with another, repeats it or is too long."""

from typing import NamedTuple

from soulgit.judge.compare import compare
from soulgit.reflection.briefing import Briefing
from soulgit.reflection.cues import LANGUAGES
from soulgit.reflection.entries import Entry, Unfit
from soulgit.reflection.suggestions import Quote
from soulgit.reflection.support import Support, check_specifics, specifics
from soulgit.reflection.topics import Claim, Rulebook, is_negative, pattern, rule_claim, terms
from soulgit.soul.credentials import mask
from soulgit.soul.document import Section, Soul
from soulgit.soul.rules import Part


class Place(NamedTuple):
    """A rule, where it stands."""

    path: str | None
    section: Section
    rule: Part

    @property
    def file(self) -> str:
        return self.path or "the soul"

    @property
    def claim(self) -> Claim:
        """An item of a list headed "Never:" is a ban, though its own words do not say so."""
        if is_negative(self.rule.under or self.section.title) and not is_negative(self.rule.text):
            return rule_claim(f"never {self.rule.text}")
        return rule_claim(self.rule.text)

    @property
    def limits(self) -> set[str]:
        """The words that narrow the rule, such as "unless" and "when", in it and in what it stands under."""
        texts = (self.rule.text, self.rule.under, self.section.title)
        cues = [cue for language in LANGUAGES for cue in (language.exception, language.degree, language.scope)]
        return {
            found[0].casefold() for text in texts for cue in cues for found in pattern(rf"\b(?:{cue})").finditer(text)
        }


def places(briefing: Briefing, text: str) -> list[Place]:
    """Everywhere that the rule stands, the soul first."""
    return [
        Place(path, section, rule)
        for path, document in briefing.documents.items()
        for section, rule in document.rules()
        if rule.text == text and not rule.hidden
    ]


def counterpart(entry: Entry, changed: Place, briefing: Briefing) -> Place:
    """The other rule, which stays. It must be one that the creator has had at least as much say in."""
    quoted = [place for quote in entry.quotes for place in places(briefing, quote.removeprefix("- "))]
    others = [place for place in quoted if place != changed]
    if not others:
        raise Unfit("the other rule that it quotes is not there")
    trusted = (None, *briefing.reviewed)
    if changed.path in trusted:
        others = [place for place in others if place.path in trusted]
    if not others:
        raise Unfit("it would let a file that nobody reviews outweigh a reviewed one")
    # A model that quotes both rules may thereby quote a third copy of the one that it changes.
    return min(others, key=lambda place: place.rule.text == changed.rule.text)


def for_contradiction(entry: Entry, changed: Place, other: Place) -> Support:
    mine, theirs = changed.claim, other.claim
    if mine == theirs:
        raise Unfit("the two rules say the same")
    if not mine.related_terms() & theirs.terms:
        raise Unfit("the two rules are about different things")
    if entry.add:
        new = terms(entry.add)
        if len(new - terms(changed.rule.text) - terms(other.rule.text)) * 2 > len(new):
            raise Unfit("the new rule is about something else")
        check_specifics(entry, [other.rule.text])
    return Support(f"a rule in {other.file} contradicts it", _quoted(changed, other))


def for_repeat(entry: Entry, changed: Place, other: Place) -> Support:
    mine, theirs = changed.rule.text, other.rule.text
    if entry.add:
        raise Unfit("a repeated rule is removed, not replaced")
    says_it = Rulebook([other.claim]).says(changed.claim) and specifics(mine) == specifics(theirs)
    # A rule that adds words may add a condition: "Never use emoji with clients" does not cover "Never use emoji".
    adds_little = other.claim.same_topic(changed.claim) and other.limits <= changed.limits
    if not (says_it and adds_little):
        raise Unfit("the other rule does not say all that this one does")
    return Support(f"a rule in {other.file} says the same", _quoted(changed, other))


def for_shortening(entry: Entry, briefing: Briefing, edited: Soul) -> Support:
    soul = briefing.soul
    if entry.path or not briefing.excess:
        raise Unfit("the runtime would not cut that file")
    saved = len(soul.text) - len(edited.text)
    if saved <= 0:
        raise Unfit("it is no shorter")
    new = terms(entry.add or "")
    if len(new - terms(entry.remove or "")) * 2 > len(new):
        raise Unfit("the new rule is about something else")
    check_specifics(entry, [])
    if any(change.flag == "weakens" for change in compare(soul, edited)):
        raise Unfit("it would weaken a rule")
    return Support(f"the soul is {briefing.excess:,} characters over the limit, and this saves {saved:,}")


def _quoted(*rules: Place) -> tuple[Quote, ...]:
    return tuple(Quote(place.file, None, mask(place.rule.text)) for place in rules)
