"""Checking a model's suggestion against the files and the evidence, since nothing it says can be taken on trust."""

from dataclasses import replace
from itertools import chain

from soulgit.errors import SoulgitError
from soulgit.reflection import support, upkeep
from soulgit.reflection.briefing import Briefing
from soulgit.reflection.entries import Entry, Unfit, read_entry
from soulgit.reflection.placement import is_automaton, section_for
from soulgit.reflection.suggestions import Suggestion
from soulgit.reflection.support import Support
from soulgit.reflection.task import REASONS
from soulgit.reflection.topics import Rulebook, rule_claim, saved_claims, soul_claims
from soulgit.reflection.upkeep import Place
from soulgit.soul.document import Soul
from soulgit.soul.policy import locked_parts
from soulgit.soul.schema import STANDARD_SECTIONS, section_key
from soulgit.soul.validate import introduced


class Vetting:
    """Vets the suggestions of one reply in turn, and remembers those it has passed."""

    def __init__(self, briefing: Briefing) -> None:
        self._briefing = briefing
        self._soul = briefing.soul
        self._present = Rulebook(soul_claims(briefing.soul))
        self._saved = Rulebook(saved_claims(briefing.other_files.values()))
        self._rejected = Rulebook(map(rule_claim, briefing.rejected))
        self._added: list[str] = []
        self._changed: list[Place] = []
        self._relied_on: list[Place] = []

    def vet(self, written: object) -> Suggestion:
        entry = read_entry(written)
        changed = self._changed_rule(entry)
        section = self._section(entry, changed)
        if section == "genesis_prompt":
            raise Unfit("it touches the genesis")
        suggestion = Suggestion(section, entry.add, entry.remove, REASONS[entry.kind], "", path=entry.path)
        edited = self._applied(suggestion)
        other = None
        if changed and entry.kind in ("contradiction", "repeat"):
            other = upkeep.counterpart(entry, changed, self._briefing)
        found = self._support(entry, changed, other, edited)
        self._check_news(entry)
        # Two suggestions that each leave the other's rule standing would together remove both.
        if changed in (*self._changed, *self._relied_on) or other in self._changed:
            raise Unfit("it repeats or undoes an earlier suggestion")
        self._added += filter(None, [entry.add])
        self._changed += filter(None, [changed])
        self._relied_on += filter(None, [other])
        return replace(suggestion, summary=found.summary, quotes=found.quotes)

    def _changed_rule(self, entry: Entry) -> Place | None:
        if entry.path not in self._briefing.documents:
            raise Unfit("the agent has no such file")
        if not entry.remove:
            if entry.kind != "preference":
                raise Unfit("it names no rule to change")
            return None
        found = [place for place in upkeep.places(self._briefing, entry.remove) if place.path == entry.path]
        if not found:
            raise Unfit("the rule to remove is not there")
        named = self._briefing.documents[entry.path].section(entry.section)
        return next((place for place in found if place.section == named), found[0])

    def _section(self, entry: Entry, changed: Place | None) -> str:
        """For a new rule, the model's choice, if the soul may have that section and the runtime would show it."""
        if changed:
            return changed.section.key
        if entry.path:
            raise Unfit("only the soul gets new rules")
        runtime = self._briefing.evidence.runtime
        key = section_key(entry.section)
        section = self._soul.section(entry.section)
        if section:
            key = section.key
        is_hidden = key == "behavioral_guidelines" and is_automaton(self._soul, runtime)
        if entry.section and (section or key in STANDARD_SECTIONS) and not is_hidden:
            return key
        fitting = section_for(self._soul, entry.add or "", runtime)
        if not fitting:
            raise Unfit("the soul has no section that can take it")
        return fitting

    def _applied(self, suggestion: Suggestion) -> Soul:
        try:
            edited = suggestion.apply(self._briefing.documents[suggestion.path])
        except SoulgitError as error:
            raise Unfit(f"it cannot be applied ({error.code})") from None
        if suggestion.path:
            return edited
        if locked_parts(edited) != locked_parts(self._soul):
            raise Unfit("it touches a locked part")
        if findings := introduced(self._soul, edited):
            raise Unfit(f"it fails validation ({findings[0].rule})")
        if edited.text == self._soul.text:
            raise Unfit("the soul already says this")
        return edited

    def _support(self, entry: Entry, changed: Place | None, other: Place | None, edited: Soul) -> Support:
        if changed and other and entry.kind == "contradiction":
            return upkeep.for_contradiction(entry, changed, other)
        if changed and other:
            return upkeep.for_repeat(entry, changed, other)
        if entry.kind == "shorten":
            return upkeep.for_shortening(entry, self._briefing, edited)
        if entry.kind == "overruled":
            return support.for_overruling(entry, self._briefing)
        return support.for_preference(entry, self._briefing)

    def _check_news(self, entry: Entry) -> None:
        if not entry.add:
            return
        claim = rule_claim(entry.add)
        if entry.add == entry.remove or (not entry.remove and self._present.says(claim)):
            raise Unfit("the soul already says this")
        if not entry.remove and self._saved.says(claim):
            raise Unfit("another of the agent's files already says this")
        if self._rejected.says(claim):
            raise Unfit("it was rejected before")
        earlier = [rule_claim(rule) for rule in chain(self._briefing.proposed, self._added)]
        if Rulebook(earlier).says(claim) or any(claim.wanted == c.wanted and claim.same_topic(c) for c in earlier):
            raise Unfit("it repeats an earlier suggestion")
