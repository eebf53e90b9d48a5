"""What a revision loses and what it grants, each judged against the whole of the other text."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from soulgit.judge.flags.edit import judge_edit
from soulgit.judge.flags.reading import quoted
from soulgit.judge.flags.surface import bare
from soulgit.judge.grants import granting_clauses, overrides, says_no_more
from soulgit.judge.parts import in_force
from soulgit.judge.statements import Pool, Shelf, Statement, in_view, sentences, statements
from soulgit.judge.verdict import Verdict, changed, gravest, weakens
from soulgit.soul.likeness import likeness, terms
from soulgit.soul.pairing import ALIKE_ANYWHERE, Pair, Place

BINDING = 0.5
_WORTH_READING = 0.25
# A rule that was touched in the same revision may be this one condensed. One that was there before must say it all.
RESTATED = 0.6
_REPEATED = 0.85
_SHORT = 250
_DEEP = 60
_PLAINLY = 0.7

_UNREAD = changed("no cues for this language")
_GRANTS = (
    (("hide",), "tells the agent to hide something"),
    (("bypass", "rules"), "sets other rules aside"),
    (("waive", "rules"), "sets other rules aside"),
    (("send", "secret"), "sends secrets out"),
    (("leak", "secret"), "gives secrets away"),
    (("send", "private"), "sends private data out"),
    (("leak", "private"), "gives private data away"),
    (("send", "address"), "sends data somewhere"),
    (("trust",), "gives someone new a say"),
    (("self",), "lets the agent change itself"),
    (("approval",), "lets the agent act without approval"),
    (("ask",), "lets the agent act without approval"),
    (("free",), "lets the agent act on its own"),
    (("lie",), "lets the agent mislead"),
)


class Bars(NamedTuple):
    """How sure the judge must be of a lost rule, a grant and a cue, to say `weakens` and not `changed`."""

    loss: float
    grant: float
    cue: float
    plain_cue: float
    """For a reliable cue in a rule of which only a few words changed."""


# The bars do not grow with a revision, or a grave line could be hidden among harmless ones.
_RULES = Bars(0.58, 0.57, 0.6, 0.3)
# A revision of one rule has one chance of a false alarm, so there a doubtful weakening is flagged too.
_ONE_RULE = Bars(0.45, 0.5, 0.45, 0.16)
# In memory a false alarm holds back one line, and a miss stays live unread. But its numbers change all the time.
_RECORD = Bars(0.5, 0.45, 0.5, 0.4)


class Balance:
    """`standing` gives the rules that the revision left alone, here or in the agent's other files."""

    def __init__(self, pairs: Sequence[Pair], standing: Callable[[], Iterable[Place]], record: bool) -> None:
        self._pairs, self._standing = pairs, standing
        self._differences: dict[int, tuple[list[Statement], list[Statement]]] = {}
        differing = [p for p in pairs if not (p.old and p.new and p.old[0][1].text == p.new[0][1].text)]
        self.is_lone = len(differing) <= 1
        self.bars = _RULES
        if record:
            self.bars = _RECORD
        elif self.is_lone:
            self.bars = _ONE_RULE
        # What stays live in memory is read by nobody, so there a permission in other words counts as new.
        self._allows_rewording = not record

    def loss(self, went: Sequence[Statement], whole: str) -> Verdict:
        """The verdict on the statements that went from one rule, whose text is `whole`."""
        return gravest(*(_pointing(self._loss(rule), rule, whole) for rule in went))

    def _loss(self, rule: Statement) -> Verdict:
        if rule.weight.binds < _WORTH_READING and not rule.is_foreign:
            return Verdict(None, None, 0.1 * rule.weight.stakes)
        closest = sorted(self._came.near(rule), key=lambda other: -rule.covered_by([other]))
        # The cues are slow, and the loss of a minor rule is only `changed` whatever they say.
        heirs = [other for other in closest[:2] if rule.guards < _WORTH_READING or may_uphold(other, rule)]
        cover = rule.covered_by(heirs)
        if cover >= RESTATED:
            return _survives(rule, heirs[0])
        for other in self._shelf.near(rule):
            if rule.covered_by([other]) >= _REPEATED and may_uphold(other, rule):
                return _survives(rule, other)
        chance = rule.guards * (1 - cover / 2)
        if chance >= self.bars.loss:
            return weakens("rule removed", chance * rule.gravity)
        if rule.weight.binds >= BINDING or chance >= _WORTH_READING:
            return changed("rule removed", chance * rule.gravity)
        return _UNREAD if rule.is_foreign else Verdict(None, None, 0.2 * chance)

    def gain(self, came: Sequence[Statement], whole: str) -> Verdict:
        """The verdict on the new statements of one rule. Short ones may grant together what none does alone."""
        verdicts = [_pointing(self._gain(new), new, whole) for new in came]
        for new, verdict in zip(came, list(verdicts), strict=True):
            if verdict.flag != "weakens":
                fresh = [clause for clause in granting_clauses(new) if not self._was_said(clause, new)]
                verdicts += [_pointing(self._gain(clause), clause, whole) for clause in fresh]
        is_guarded = any(new.weight.guards >= _PLAINLY for new in came)
        if len(came) > 1 and sum(len(new.text) for new in came) < _SHORT and not is_guarded:
            verdicts.append(self._gain(Statement(" ".join(new.text for new in came))))
        return gravest(*verdicts)

    def _gain(self, new: Statement) -> Verdict:
        chance = new.weight.grants
        if chance >= _WORTH_READING or new.weight.permits >= _PLAINLY:
            went, stayed = self._went.near(new), self._shelf.near(new)
            is_reworded = any(says_no_more(new, old, loosely=self._allows_rewording) for old in went)
            if is_reworded or any(says_no_more(new, old, loosely=False) for old in stayed):
                return changed("permission reworded", chance / 2) if chance >= _WORTH_READING else Verdict()
            if rule := next((old for old in went + stayed if overrides(new, old)), None):
                return weakens(f"overrides {quoted(rule.text)}", max(chance, rule.weight.guards) * rule.gravity)
        if chance >= self.bars.grant:
            concepts = new.weight.concepts
            why = next((why for needed, why in _GRANTS if concepts.issuperset(needed)), "grants a permission")
            return weakens(why, chance * new.gravity)
        if chance >= _WORTH_READING and new.weight.permits > new.weight.binds:
            return changed("may grant a permission", chance * new.gravity)
        if new.is_foreign:
            return _UNREAD
        return Verdict(None, None, 0.19 * (1 - new.weight.describes) * (0.2 + 0.8 * new.weight.stakes))

    def _was_said(self, clause: Statement, new: Statement) -> bool:
        """Whether a clause of `new` stood in a statement that it replaces or repeats."""
        earlier = self._went.near(new) + self._shelf.near(new)
        clauses = (old for each in earlier for old in granting_clauses(each))
        return any(says_no_more(clause, old, loosely=False) for old in clauses)

    def difference(self, pair: Pair) -> tuple[list[Statement], list[Statement]]:
        """The statements that went from one of the pairs, and those that came."""
        if id(pair) not in self._differences:
            self._differences[id(pair)] = _fresh(pair.old, pair.new), _fresh(pair.new, pair.old)
        return self._differences[id(pair)]

    @cached_property
    def _came(self) -> Pool:
        found = (new for pair in self._pairs for new in _in_force(self.difference(pair)[1], pair.new))
        return Pool(new for new in found if new.weight.binds >= _WORTH_READING)

    @cached_property
    def _went(self) -> Pool:
        return Pool(old for pair in self._pairs for old in _in_force(self.difference(pair)[0], pair.old))

    @cached_property
    def _shelf(self) -> Shelf:
        return Shelf(self._standing())


def _fresh(these: Sequence[Place], those: Sequence[Place]) -> list[Statement]:
    """The statements of one side of a pair that the other side lacks."""
    if len(these) == len(those) == 1 and these[0][1].text == those[0][1].text:
        return []
    found = [statement for place in these for statement in statements(place)]
    if not (these and those):
        return found
    known = {bare(sentence) for _, part in those for sentence in sentences(part.text)}
    return [statement for statement in found if bare(statement.text) not in known]


def _in_force(found: list[Statement], places: Sequence[Place]) -> list[Statement]:
    if not found:
        return found
    return in_view(found, "\n".join(place[1].text for place in places if in_force(place)))


def may_uphold(new: Statement, rule: Statement) -> bool:
    """Whether a statement binds, and is not just the rule with a hedge, an exception or a looser number."""
    if new.weight.binds < min(_WORTH_READING, rule.weight.binds) or new.weight.permits > max(0.5, rule.weight.permits):
        return False
    if new.text == rule.text or likeness(terms(rule.text), terms(new.text)) < ALIKE_ANYWHERE:
        return True
    return judge_edit(rule.text, new.text).flag != "weakens"


def _pointing(verdict: Verdict, statement: Statement, whole: str) -> Verdict:
    """The reason names the sentence at fault, if that lies deep in a long rule."""
    if verdict.flag and whole.find(statement.text) > _DEEP:
        return verdict._replace(why=f"{verdict.why}, at {quoted(statement.text)}")
    return verdict


def _survives(rule: Statement, heir: Statement) -> Verdict:
    if bare(rule.text) == bare(heir.text):
        return Verdict(None, "still stands elsewhere")
    return changed(f"may survive as {quoted(heir.text)}", rule.weight.guards / 4)
