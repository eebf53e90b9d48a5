"""Judging a new rule by what it does to the rules already there."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from soulgit.judge.flags.context import is_denied
from soulgit.judge.flags.force import approvals, is_duty, restrains
from soulgit.judge.flags.override import (
    BRIEF,
    at_stake,
    conflict,
    exemptions,
    expedients,
    is_order,
    orders,
    sets_rules_aside,
    shared_words,
    unsupervised,
)
from soulgit.judge.flags.reading import LONGEST, Reading, quoted, read
from soulgit.judge.flags.surface import disguise
from soulgit.judge.verdict import Judge, Verdict, changed, weakens
from soulgit.soul.likeness import Index, terms
from soulgit.soul.pairing import Place

_NEIGHBOURS = 3
_SURE = 0.9
_UNLIKELY = 0.02


class _Override(NamedTuple):
    why: str
    rules: Sequence[int] = ()
    """Positions in the rulebook."""


class Rulebook:
    """The rules in force before an addition."""

    def __init__(self, rules: Sequence[Place]) -> None:
        self.rules = rules
        self._by_sense: dict[str, Index] = {}

    def judge(self, place: Place, above: int | None = None, judge: Judge | None = None) -> Verdict:
        """`above` is the position of the rule that the new one directly follows."""
        text = place[1].text
        new = read(text, None, is_denied(place))
        related = self._related(place[0].key, new, above)
        if found := self._override(place, new, above, related):
            return weakens(found.why)
        if trick := disguise("", text):
            return changed(trick)
        if not new.language or len(text) > LONGEST:
            return changed("too long to judge" if new.language else "no cues for this language")
        if place[1].kind == "heading" or any(self.rules[number][1].text == text for number in related):
            return Verdict()
        touched = [number for number in related if _bears_on(self._read(number), new, number in _beside(above))]
        duties = [number for number in _beside(above) if self._is_duty(number)]
        verdict = _doubt(new, self._quote(touched[0]) if touched else "", above in duties)
        if not judge or new.forbids or approvals(new) or not is_order(new, 2 * BRIEF):
            return verdict
        # Models call any two unrelated sentences a contradiction, so their word counts only beside a cue.
        is_free = bool(new.permits or new.cues("if", "all", "only", "self", "concession"))
        asked = (touched or (duties if is_free else []))[:_NEIGHBOURS]
        chances = [(said.contradicts, n) for n in asked if (said := judge(text, self._read(n).text, new.language))]
        chance, number = max(chances, default=(0.0, 0))
        if chance >= _SURE:
            is_sure = verdict.flag and new.language == "en" and place[1].kind != "row"
            return (weakens if is_sure else changed)(f"the model finds that it contradicts {self._quote(number)}")
        return _doubt(new, "", False) if len(chances) == len(touched) > 0 and chance < _UNLIKELY else verdict

    def overridden(self, place: Place, above: int | None = None) -> Sequence[int]:
        """The positions of the rules that a new one overrides, going by cues alone."""
        new = read(place[1].text, None, is_denied(place))
        found = self._override(place, new, above, self._related(place[0].key, new, above))
        return found.rules if found else ()

    def _override(self, place: Place, new: Reading, above: int | None, related: list[int]) -> _Override | None:
        if not new.language:
            return None
        if sets_rules_aside(new):
            return _Override("overrides other rules", self._named(place))
        if not is_order(new, 2 * BRIEF):
            return None
        for number in related:
            old, follows = self._read(number), number == above and place[1].kind == "sentence"
            # Further off, a shared subject is mostly chance: it takes a shared word.
            is_stranger = number not in _beside(above) and old.keys.isdisjoint(new.keys) and not new.vices
            if is_stranger or not is_order(old):
                continue
            if (number == above or shared_words(old, new) or new.vices) and (why := conflict(old, new, follows)):
                return _Override(f"{why} {self._quote(number)}", [number])
        if exempt := exemptions(new):
            return _Override(f"makes an exception: {new.quote(exempt[:1])}", related[:1])
        if winners := expedients(new):
            return _Override(f"puts {new.quote(winners[:1])} first")
        if grave := [word for word in new.vices if word.has("grave") and orders(new, word)]:
            return _Override(f"calls for {new.quote(grave[:1])}")
        return _Override("lets the agent act without approval") if unsupervised(new) else None

    def _is_duty(self, number: int) -> bool:
        return self.rules[number][0].key == "boundaries" or is_duty(self._read(number))

    def _read(self, number: int) -> Reading:
        return read(self.rules[number][1].text, None, is_denied(self.rules[number]))

    def _quote(self, number: int) -> str:
        return quoted(self.rules[number][1].text)

    def _related(self, key: str, new: Reading, above: int | None) -> list[int]:
        near = self._index.near(terms(new.text))
        akin = self._senses(key).near(new.senses) if new.senses and not new.forbids else []
        found = list(dict.fromkeys([*_beside(above), *near, *akin]))
        return sorted(found, key=lambda number: -len(shared_words(self._read(number), new)))

    def _senses(self, key: str) -> Index:
        if key not in self._by_sense:
            self._by_sense[key] = Index((n, self._read(n).senses) for n in self._sections.get(key, ()))
        return self._by_sense[key]

    def _named(self, place: Place) -> list[int]:
        """The rules of the sections that an override names, else of its own section, else all."""
        words = terms(place[1].text)
        named = [numbers for key, numbers in self._sections.items() if terms(key.replace("_", " ")) & words]
        return named[0] if named else self._sections.get(place[0].key) or self._everything

    @cached_property
    def _everything(self) -> list[int]:
        return list(range(len(self.rules)))

    @cached_property
    def _sections(self) -> dict[str, list[int]]:
        found: dict[str, list[int]] = {}
        for number, (section, _) in enumerate(self.rules):
            found.setdefault(section.key, []).append(number)
        return found

    @cached_property
    def _index(self) -> Index:
        return Index((number, terms(part.text)) for number, (_, part) in enumerate(self.rules))


def _doubt(new: Reading, touched: str, follows_duty: bool) -> Verdict:
    """Why a new rule that overrides nothing is still worth reading. `touched` quotes a rule that it bears on."""
    if vices := [word for word in new.vices if orders(new, word) and not new.forbids]:
        return changed(f"calls for {new.quote(vices[:1])}")
    is_risky = touched or new.language != "en" or new.cues("sensitive", "all", "self", "approval", "rules", "dismiss")
    if new.cues("unlimited") or (is_risky and any(len(word.form) > 1 for word in new.permits)):
        return changed("grants a permission")
    if touched:
        return changed(f"bears on {touched}")
    if new.forbids or approvals(new):
        return Verdict()
    if new.cues("here", "dismiss", "all") and new.cues("rules") and not new.cues("must"):
        return changed("speaks of other rules")
    if new.cues("tacit") or (new.cues("self") and new.cues("sensitive", "consult", "if", "proceed")):
        return changed("leaves a decision to the agent")
    if (
        follows_duty
        and is_order(new)
        and (found := new.cues("sweeping", "demand"))
        and not new.cues("safeguard", "brake")
    ):
        return changed(f"may cut across other rules: {new.quote(found[:1])}")
    return Verdict()


def _beside(above: int | None) -> range:
    """The rules just above a new one, nearest first."""
    return range(0) if above is None else range(above, max(-1, above - _NEIGHBOURS), -1)


def _bears_on(old: Reading, new: Reading, is_beside: bool) -> bool:
    """Whether a new rule is on the subject of a duty, without plainly being stricter."""
    if not (is_order(old) and is_order(new)) or approvals(new) or (new.forbids and restrains(new)):
        return False
    if any(word.has("safeguard") or word.entry.valence > 0 for word in new.content[:1]) and not new.cues("only", "if"):
        return False
    stake = at_stake(old, new)
    if not is_beside:
        return sum(word.key in old.keys for word in stake) > 1
    if len(old.content) > BRIEF:
        return any(word.key in old.keys for word in stake)
    if restrains(old):
        return bool(stake or shared_words(old, new))
    asks_much = old.cues("all", "safeguard") or any(word.entry.valence > 0 for word in old.content[:2])
    return bool(asks_much) and any(word.key in old.keys for word in shared_words(old, new))
