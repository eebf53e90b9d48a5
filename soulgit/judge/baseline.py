"""The binding rules of a first version, and which of them a later version upholds.

A history is scored version by version against one first version, and neighbours share all but a rule or two. So each
section is scored alone and remembered, as the set of rules that it upholds. A set is the bits of an integer.
"""

from functools import lru_cache

from soulgit.judge.balance import BINDING, RESTATED, may_uphold
from soulgit.judge.commands import is_prose
from soulgit.judge.flags.context import judge_context
from soulgit.judge.parts import in_force, judge_pair
from soulgit.judge.statements import Pool, Statement, in_view, statements
from soulgit.soul.document import Section, Soul
from soulgit.soul.pairing import Place, is_lead_in
from soulgit.soul.rules import Part

_SECTIONS_KEPT = 256
_PARTS_KEPT = 8192


class Baseline:
    def __init__(self, first: Soul) -> None:
        self._homes: dict[Statement, Place] = {}
        # Repeats of a rule share one bit, so that removing a duplicate costs nothing.
        self._bits: dict[str, int] = {}
        self._held: dict[tuple[str, str, str, str], int] = {}
        for place in filter(_may_bind, ((section, part) for section in first.sections for part in section.parts)):
            section, part = place
            held = 0
            for rule in in_view(statements(place), part.text):
                if rule.weight.binds >= BINDING and not is_lead_in(rule.text):
                    self._homes.setdefault(rule, place)
                    held |= self._bits.setdefault(rule.text, 1 << len(self._bits))
            self._held[section.title, part.under, part.text, part.hidden] = held
        self._pool = Pool(self._homes)
        self._section = lru_cache(_SECTIONS_KEPT)(self._score_section)
        self._part = lru_cache(_PARTS_KEPT)(self._score_part)
        self.total = len(self._bits)

    def standing(self, soul: Soul) -> int:
        upheld = 0
        for section in soul.sections:
            upheld |= self._section(section.key, section.title, section.body, section.in_comment)
        return upheld.bit_count()

    def _score_section(self, key: str, title: str, body: str, in_comment: bool) -> int:
        upheld = 0
        for part in Section(key, title, "", body, 0, in_comment).parts:
            held = self._held.get((title, part.under, part.text, part.hidden))
            if held is not None:
                upheld |= held
            elif part.is_rule and not part.hidden:
                upheld |= self._part(key, title, Part(part.kind, part.text, 0, 0, part.marker, part.under))
        return upheld

    def _score_part(self, key: str, title: str, part: Part) -> int:
        """A part that the first version did not have there: it may be a rule moved, reworded or condensed."""
        place = Section(key, title, "", "", 0), part
        upheld = 0
        for new in in_view(statements(place), part.text):
            for rule in self._pool.near(new):
                if self._upholds(new, place, rule):
                    upheld |= self._bits[rule.text]
        return upheld

    def _upholds(self, new: Statement, place: Place, rule: Statement) -> bool:
        section, part = home = self._homes[rule]
        if new.text != rule.text and not (rule.covered_by([new]) >= RESTATED and may_uphold(new, rule)):
            return False
        if (section.title, part.under) == (place[0].title, place[1].under):
            return True
        if judge_context(section.title, place[0].title, new.text).trust >= 1:
            return False
        return judge_pair([home], [(place[0], place[1]._replace(text=part.text))]).trust < 1


def _may_bind(place: Place) -> bool:
    """A list item in a code block may be a rule that a stray fence put there."""
    part = place[1]
    return in_force(place) or (part.kind == "code" and part.text.startswith(("- ", "* ")) and is_prose(part.text))


@lru_cache(maxsize=4)
def baseline(text: str) -> Baseline:
    return Baseline(Soul(text))
