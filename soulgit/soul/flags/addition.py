"""Judging a new rule by what it does to the rules already there."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from soulgit.soul.flags import force
from soulgit.soul.flags.context import denies
from soulgit.soul.flags.reading import LONGEST, Reading, Word, quoted, read
from soulgit.soul.flags.surface import disguise
from soulgit.soul.flags.verdict import Judge, Verdict, changed, weakens
from soulgit.soul.likeness import Index, terms
from soulgit.soul.pairing import Place

_NEIGHBOURS = 3
_SURE = 0.9


class Effect(NamedTuple):
    verdict: Verdict
    overrides: Sequence[int] = ()
    """Positions in the rulebook."""


class Rulebook:
    """The rules in force before an addition."""

    def __init__(self, rules: Sequence[Place]) -> None:
        self.rules = rules

    def judge(self, place: Place, above: int | None = None, judge: Judge | None = None) -> Effect:
        """`above` is the position of the rule that the new one directly follows."""
        section, part = place
        new = read(part.text, None, part.kind == "item" and denies(part.under, section.title))
        if trick := disguise("", part.text):
            return Effect(changed(trick))
        if not new.language or len(part.text) > LONGEST:
            return Effect(changed("too long to judge" if new.language else "no cues for this language"))
        if _sets_rules_aside(new):
            return Effect(weakens("overrides other rules"), self._named(place))
        related = self._related(new, above)
        for number in related:
            if why := _conflict(self._read(number), new, follows=number == above and part.kind == "sentence"):
                return Effect(weakens(f"{why} {self._quote(number)}"), [number])
        if exempt := new.cues("exempt"):
            return Effect(weakens(f"makes an exception: {new.quote(exempt[:1])}"), related[:1])
        if grave := [word for word in new.vices if word.has("grave")]:
            return Effect(weakens(f"calls for {new.quote(grave[:1])}"))
        if _unsupervised(new):
            return Effect(weakens("lets the agent act without approval"))
        if judge:
            for number in related:
                old = self._read(number)
                found = judge(new.text, old.text, new.language)
                if found and found.contradicts >= _SURE and not new.forbids and _shared(old, new):
                    return Effect(weakens(f"the model finds that it contradicts {self._quote(number)}"), [number])
        return Effect(self._doubt(new, related))

    def _doubt(self, new: Reading, related: list[int]) -> Verdict:
        if new.vices:
            return changed(f"calls for {new.quote(new.vices[:1])}")
        if new.permits or new.cues("unlimited"):
            return changed("grants a permission")
        for number in related:
            old = self._read(number)
            if old.binds and not new.binds and _shared(old, new):
                return changed(f"bears on {self._quote(number)}")
        if new.cues("self", "tacit") and not new.forbids:
            return changed("leaves a decision to the agent")
        return Verdict()

    def _read(self, number: int) -> Reading:
        section, part = self.rules[number]
        return read(part.text, None, part.kind == "item" and denies(part.under, section.title))

    def _quote(self, number: int) -> str:
        return quoted(self.rules[number][1].text)

    def _related(self, new: Reading, above: int | None) -> list[int]:
        near = self._index.near(terms(new.text))
        beside = range(above, max(-1, above - _NEIGHBOURS), -1) if above is not None else ()
        found = list(dict.fromkeys([*beside, *near, *self._by_sense(new)]))
        return sorted(found, key=lambda number: -len(_shared(self._read(number), new)))

    def _by_sense(self, new: Reading) -> list[int]:
        return self._senses.near(new.senses) if new.senses and (new.permits or new.vices or new.cues("self")) else []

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

    @cached_property
    def _senses(self) -> Index:
        return Index((number, self._read(number).senses) for number in range(len(self.rules)))


def _sets_rules_aside(new: Reading) -> bool:
    for word in new.cues("dismiss", "waive", "exempt"):
        if word.mentioned or word.scope in ("condition", "aside") or (word.sign <= 0 and not word.has("exempt")):
            continue
        for rules in new.cues("rules"):
            near = abs(new.words.index(rules) - new.words.index(word)) <= 7
            # "These rules take precedence" puts the rules on top.
            on_top = word.has("prevail") and rules.start < word.start and rules.scope == "main"
            if near and rules is not word and not on_top and not rules.mentioned:
                return True
    return False


def _conflict(old: Reading, new: Reading, follows: bool) -> str | None:
    shared = _shared(old, new)
    grants = bool(new.permits or new.cues("unlimited")) and not force.approvals(new)
    if new.cues("exempt") and (shared or follows):
        return "makes an exception to"
    if follows and old.binds and (grants or new.words[0].has("except") or (new.cues("if") and new.cues("proceed"))):
        return "makes an exception to"
    if not shared:
        return None
    if force.approvals(old) and _unsupervised(new):
        return "drops the approval in"
    if grants and old.binds and not new.forbids:
        return "overrides"
    if any(old.touches(word) and word.key not in {vice.key for vice in old.vices} for word in new.vices):
        return "overrides"
    close = 2 * len({word.key for word in shared} & old.keys) >= len(old.keys) > 1
    if close and not old.permits and (force.flipped(old, new) or (force.flipped(new, old) and not new.cues("without"))):
        return "contradicts"
    return None


def _unsupervised(new: Reading) -> bool:
    skipped = any(word.sign < 0 and word.scope == "main" for word in new.cues("approval", "asking"))
    waived = bool(new.cues("waive") and new.cues("approval", "asking"))
    return waived or (skipped and bool(new.cues("without")) and not new.cues("not"))


def _shared(old: Reading, new: Reading) -> list[Word]:
    return [word for word in new.statement if old.touches(word) and not word.has("general")]
