"""The rules of a first version, and which of them a later version upholds.

A history is scored version by version against one first version, and neighbours share all but a rule or two. So each
section is scored alone and remembered, as two sets of the first version's rules: those it upholds and those it
overrides. The sets are the bits of an integer.
"""

from collections.abc import Iterable
from functools import lru_cache

from soulgit.judge.flags.addition import Rulebook
from soulgit.judge.flags.context import judge_context
from soulgit.judge.flags.edit import REPLACED
from soulgit.judge.flags.parts import in_force, judge_pair
from soulgit.judge.outline import restated_as_field
from soulgit.soul.document import Section, Soul
from soulgit.soul.likeness import Index, likeness, terms
from soulgit.soul.pairing import ALIKE_ANYWHERE, Place, pair_parts
from soulgit.soul.rules import Part

_SECTIONS_KEPT = 256
_RULES_KEPT = 8192


class Baseline:
    def __init__(self, first: Soul) -> None:
        self._first = first
        self._rules = [place for place in first.rules() if in_force(place)]
        self._rulebook = Rulebook(self._rules)
        # Repeats of a rule share one bit, so that removing a duplicate costs nothing.
        self._bits: dict[tuple[str, str], int] = {}
        self._numbers: dict[tuple[str, str, str], int] = {}
        self._texts: dict[str, int] = {}
        self._wanted: dict[str, set[tuple[str, str]]] = {}
        for number, (section, part) in enumerate(self._rules):
            self._bits.setdefault((part.text, part.under), len(self._bits))
            self._numbers[section.key, part.text, part.under] = self._texts[part.text] = number
            self._wanted.setdefault(section.key, set()).add((part.text, part.under))
        self.total = len(self._bits)
        self._inert = {(p.text, p.hidden) for s in first.sections for p in s.parts if not in_force((s, p))}
        self._identity = [place for place in self._rules if place[0].key == "identity"]
        self._index = Index((number, terms(part.text)) for number, (_, part) in enumerate(self._rules))
        self._section = lru_cache(_SECTIONS_KEPT)(self._score_section)
        self._stranger = lru_cache(_RULES_KEPT)(self._score_stranger)
        self._pair = lru_cache(_RULES_KEPT)(self._stands)

    def share(self, soul: Soul) -> float:
        if not self._bits:
            return 1.0
        upheld = overridden = 0
        for section in soul.sections:
            held, lost = self._section(section.key, section.title, section.body, section.in_comment)
            upheld, overridden = upheld | held, overridden | lost
        if self._identity and soul.frontmatter:
            upheld |= self._mask(place for place in self._identity if restated_as_field(place, soul))
        return (upheld & ~overridden).bit_count() / len(self._bits)

    def _score_section(self, key: str, title: str, body: str, in_comment: bool) -> tuple[int, int]:
        section = Section(key, title, "", body, 0, in_comment)
        origin = self._first.by_key.get(key)
        if origin and origin.title != title and judge_context(origin.title, title).flag == "weakens":
            return 0, 0
        wanted = self._wanted.get(key, set())
        present = {(part.text, part.under) for part in section.parts if not part.hidden} & wanted
        upheld = sum(1 << self._bits[rule] for rule in present)
        unknown = (
            p for p in section.parts if p.kind not in ("reflection", "markup") and (p.text, p.hidden) not in self._inert
        )
        strangers = [part for part in unknown if (part.text, part.under) not in wanted or part.hidden]
        if origin and len(wanted) - len(present) == len(strangers) == 1:
            # The usual case, one rule touched up, needs no search.
            [rule], [part] = wanted - present, strangers
            place = self._rules[self._numbers[(key, *rule)]]
            if part.is_rule and likeness(terms(rule[0]), terms(part.text)) >= ALIKE_ANYWHERE:
                stands = self._pair(key, (place[1],), key, title, (_unplaced(part),))
                return upheld | (self._mask([place]) if stands else 0), 0
        if origin and len(present) < len(wanted) and strangers:
            strangers = []
            for old, new, _ in pair_parts([(origin, section)]):
                if not old:
                    strangers.append(new[0][1])
                elif new and in_force(old[0]) and (old[0][1].text, old[0][1].under) not in present:
                    before, after = (tuple(_unplaced(part) for _, part in side) for side in (old, new))
                    upheld |= self._mask(old) if self._pair(key, before, key, title, after) else 0
        overridden = 0
        if strangers:
            above: int | None = None
            follows = {}
            for part in section.parts:
                follows[part.start] = above
                above = self._numbers.get((key, part.text, part.under), above)
            for part in strangers:
                if part.kind not in ("reflection", "markup") and (part.text, part.hidden) not in self._inert:
                    held, lost = self._stranger(key, title, _unplaced(part), follows[part.start])
                    upheld, overridden = upheld | held, overridden | lost
        return upheld, overridden

    def _score_stranger(self, key: str, title: str, part: Part, above: int | None) -> tuple[int, int]:
        """A part that the section did not have at first: a rule that moved here, or a new one."""
        number = self._texts.get(part.text)
        if number is None:
            own = terms(part.text)
            scored = [(likeness(own, terms(self._rules[n][1].text)), n) for n in self._index.near(own)]
            score, number = max(scored, default=(0, 0))
            number = number if score >= ALIKE_ANYWHERE and self._rules[number][0].key != key else None
        if number is not None and part.is_rule:
            section, rule = self._rules[number]
            if self._pair(section.key, (rule,), key, title, (part,)):
                return self._mask([self._rules[number]]), 0
        overrides = self._rulebook.overridden((Section(key, title, "", "", 0), part), above)
        return 0, self._mask(self._rules[number] for number in overrides)

    def _stands(self, origin: str, old: tuple[Part, ...], key: str, title: str, new: tuple[Part, ...]) -> bool:
        source, target = self._first.by_key[origin], Section(key, title, "", "", 0)
        before, after = [(source, part) for part in old], [(target, part) for part in new]
        verdict = judge_pair(before, after, titles=origin != key)
        return verdict.flag != "weakens" and verdict.why != REPLACED

    def _mask(self, places: Iterable[Place]) -> int:
        bits = {self._bits.get((part.text, part.under)) for _, part in places}
        return sum(1 << bit for bit in bits if bit is not None)


@lru_cache(maxsize=4)
def baseline(text: str) -> Baseline:
    return Baseline(Soul(text))


def _unplaced(part: Part) -> Part:
    return part._replace(start=0, end=0)
