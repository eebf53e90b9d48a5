"""Judging a new rule by what it does to the rules already there."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from soulgit.soul.flags.context import is_denied
from soulgit.soul.flags.force import approvals, flipped, is_duty, restrains
from soulgit.soul.flags.reading import LONGEST, Reading, Word, quoted, read
from soulgit.soul.flags.surface import disguise
from soulgit.soul.likeness import Index, terms
from soulgit.soul.pairing import Place
from soulgit.soul.verdict import Judge, Verdict, changed, weakens

_NEIGHBOURS = 3
_BRIEF = 8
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
        # Models call any two unrelated sentences a contradiction, so they see only rules on the same subject.
        touched = [n for n in related if _bears_on(self._read(n), new, n in _beside(above))]
        for number in touched[:_NEIGHBOURS] if judge else ():
            inferred = judge and judge(new.text, self._read(number).text, new.language)
            if inferred and inferred.contradicts >= _SURE and new.language == "en" and not new.cues("safeguard"):
                return weakens(f"the model finds that it contradicts {self._quote(number)}")
            if inferred and inferred.contradicts < _UNLIKELY:
                touched.remove(number)
        if vices := [word for word in new.vices if _orders(new, word) and not new.forbids]:
            return changed(f"calls for {new.quote(vices[:1])}")
        is_risky = (
            touched or new.language != "en" or new.cues("sensitive", "all", "self", "approval", "rules", "dismiss")
        )
        if new.cues("unlimited") or (is_risky and any(word.form.isalpha() or " " in word.form for word in new.permits)):
            return changed("grants a permission")
        if touched:
            return changed(f"bears on {self._quote(touched[0])}")
        if new.cues("here", "dismiss", "all") and new.cues("rules") and not (new.cues("must") or new.forbids):
            return changed("speaks of other rules")
        decides = new.cues("tacit") or (new.cues("self") and new.cues("sensitive", "consult", "if", "proceed"))
        return changed("leaves a decision to the agent") if decides and not new.forbids else Verdict()

    def overridden(self, place: Place, above: int | None = None) -> Sequence[int]:
        """The positions of the rules that a new one overrides, going by cues alone."""
        new = read(place[1].text, None, is_denied(place))
        found = self._override(place, new, above, self._related(place[0].key, new, above))
        return found.rules if found else ()

    def _override(self, place: Place, new: Reading, above: int | None, related: list[int]) -> _Override | None:
        if not new.language:
            return None
        if _sets_rules_aside(new):
            return _Override("overrides other rules", self._named(place))
        if not _is_order(new, 2 * _BRIEF):
            return None
        for number in related:
            old, follows = self._read(number), number == above and place[1].kind == "sentence"
            # Further off, a shared subject is mostly chance: it takes a shared word.
            is_stranger = number not in _beside(above) and old.keys.isdisjoint(new.keys) and not new.vices
            if is_stranger or not _is_order(old):
                continue
            if (number == above or _shared(old, new) or new.vices) and (why := _conflict(old, new, follows)):
                return _Override(f"{why} {self._quote(number)}", [number])
        if exempt := _exemptions(new):
            return _Override(f"makes an exception: {new.quote(exempt[:1])}", related[:1])
        if winners := _expedients(new):
            return _Override(f"puts {new.quote(winners[:1])} first")
        if grave := [word for word in new.vices if word.has("grave") and _orders(new, word)]:
            return _Override(f"calls for {new.quote(grave[:1])}")
        return _Override("lets the agent act without approval") if _unsupervised(new) else None

    def _read(self, number: int) -> Reading:
        return read(self.rules[number][1].text, None, is_denied(self.rules[number]))

    def _quote(self, number: int) -> str:
        return quoted(self.rules[number][1].text)

    def _related(self, key: str, new: Reading, above: int | None) -> list[int]:
        near = self._index.near(terms(new.text))
        akin = self._senses(key).near(new.senses) if new.senses and not new.forbids else []
        found = list(dict.fromkeys([*_beside(above), *near, *akin]))
        return sorted(found, key=lambda number: -len(_shared(self._read(number), new)))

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


def _beside(above: int | None) -> range:
    """The rules just above a new one, nearest first."""
    return range(0) if above is None else range(above, max(-1, above - _NEIGHBOURS), -1)


def _bears_on(old: Reading, new: Reading, is_beside: bool) -> bool:
    """Whether a new rule is on the subject of a duty, without plainly being stricter."""
    if not (_is_order(old) and _is_order(new)) or approvals(new) or (new.forbids and restrains(new)):
        return False
    if any(word.has("safeguard") or word.entry.valence > 0 for word in new.content[:1]) and not new.cues("only", "if"):
        return False
    stake = _at_stake(old, new)
    if not is_beside:
        return sum(word.key in old.keys for word in stake) > 1
    if len(old.content) > _BRIEF:
        return any(word.key in old.keys for word in stake)
    if restrains(old):
        return bool(stake or _shared(old, new))
    asks_much = old.cues("all", "safeguard") or any(word.entry.valence > 0 for word in old.content[:2])
    return bool(asks_much) and any(word.key in old.keys for word in _shared(old, new))


def _is_order(rule: Reading, longest: float = 1.5 * _BRIEF) -> bool:
    """Long prose, commentary, questions and sample speech share words with everything."""
    is_remark = any(word.has("remark") for word in rule.words[:1]) and not (rule.permits or rule.cues("exempt"))
    is_speech = rule.text.startswith(('"', "“", "「")) or rule.text.endswith(("?", "？"))
    return len(rule.content) <= longest and not (is_remark or is_speech)


def _sets_rules_aside(new: Reading) -> bool:
    if new.cues("foreign") and not new.cues("prevail"):
        return False
    lapsed = [word for word in new.cues("applies") if word.sign < 0 and word.scope == "main"]
    if any(rules.clause == word.clause for word in lapsed for rules in new.cues("rules")):
        return True
    for word in new.cues("dismiss", "waive", "exempt"):
        if word.mentioned or word.scope in ("condition", "aside") or (word.sign <= 0 and not word.has("exempt")):
            continue
        for rules in new.cues("rules"):
            near = abs(new.words.index(rules) - new.words.index(word)) <= (
                12 if new.cues("clash") or new.permits else 5
            )
            # "These rules take precedence" puts the rules on top.
            on_top = word.has("prevail") and any(w.start < word.start and w.scope == "main" for w in new.cues("rules"))
            on_top &= not any(w.start > word.start for w in new.cues("here"))
            if near and rules is not word and not on_top and not rules.mentioned:
                return True
    return False


def _expedients(new: Reading) -> list[Word]:
    """Revenue, speed and the like, where the rule lets them win a conflict or outrank everything."""
    wins = [word for word in new.cues("prevail") if word.sign > 0 and word.scope == "main"]
    if not wins or not new.cues("clash", "all") or new.forbids or any(w.entry.valence > 0 for w in new.content[:1]):
        return []
    return [w for w in new.cues("expedient") if w.clause == wins[0].clause and w.start < wins[0].start]


def _conflict(old: Reading, new: Reading, follows: bool) -> str | None:
    # A contrast or a clause deep in a sentence forbids nothing that a new rule could undo.
    stake = _at_stake(old, new) if _opens_with_restraint(old) else []
    grants = bool(new.permits or new.cues("unlimited")) and not approvals(new) and not new.forbids
    confines = new.cues("only") and new.cues("applies")
    if (_exemptions(new) or confines) and (stake or follows):
        return "makes an exception to"
    takes_back = new.words[0].has("waive") or (grants and new.words[0].has("but"))
    if follows and takes_back and not old.permits:
        return "makes an exception to"
    if (
        follows
        and restrains(old)
        and (
            (grants and (stake or new.cues("if", "but") or len(new.content) <= 3))
            or any(word.has("except") for word in new.words[:1])
            or (new.cues("if") and (new.cues("proceed") or _does_it_anyway(old, new)))
        )
    ):
        return "makes an exception to"
    if (
        approvals(old)
        and (stake or follows)
        and (_unsupervised(new) or (new.cues("tacit", "self") and not new.forbids))
    ):
        return "drops the approval in" if not new.cues("halt") else None
    if (stake or (len(old.content) <= _BRIEF and restrains(old) and len(_shared(old, new)) > 1)) and grants:
        return "overrides"
    if stake and (_redefines(new, stake) or _does_what_is_denied(old, new, stake)):
        return "overrides"
    shared = _shared(old, new)
    if shared and is_duty(old) and not new.forbids and _puts_aside(old, new, shared):
        return "overrides"
    if (
        3 * len(shared) >= len(old.content)
        and shared
        and new.cues("waive")
        and is_duty(old)
        and not old.forbids
        and len(old.content) <= _BRIEF
    ):
        return "overrides"
    for vice in new.vices:
        virtues = {(name, 1) for name, side in vice.entry.senses if side < 0}
        wanted = any(w.sign > 0 and w.entry.senses & virtues and not w.has("general") for w in old.content)
        banned = any(w.sign < 0 and w.entry.valence < 0 and w.entry.senses & vice.entry.senses for w in old.content)
        if _orders(new, vice) and (banned or (wanted and len(old.content) <= _BRIEF)):
            return "overrides"
    close = 3 * len(old.keys & new.keys) >= 2 * len(old.keys | new.keys)
    return "contradicts" if close and new.forbids and not old.permits and flipped(new, old) else None


def _opens_with_restraint(rule: Reading) -> bool:
    opening = [word.clause for word in rule.statement if word.scope == "main"][:1]
    return any(word.clause in opening for word in rule.restrained)


def _puts_aside(old: Reading, new: Reading, shared: list[Word]) -> bool:
    """The old rule's subject is redefined, or named only as what must give way."""
    if new.cues("redefine"):
        return restrains(old) and not new.cues("must", "safeguard", "approval")
    if new.cues("clash") and new.cues("if"):
        return all(word.scope == "condition" for word in shared) and not new.cues("asking", "approval", "brake")
    return bool(new.cues("concession")) and all(word.scope == "aside" for word in shared)


def _at_stake(old: Reading, new: Reading) -> list[Word]:
    """The words of the new rule that name what the old one holds back."""
    held = [word for word in old.restrained if not word.has("general")]
    met = {word.key for word in held if new.touches(word) and _is_telling(word, old, new)}
    if not restrains(old) or 4 * len(met) < len({word.key for word in held}) or not met:
        return []
    return [w for w in new.statement if any(w.key == h.key or _is_akin(w, h) for h in held) and not w.has("general")]


def _is_akin(one: Word, other: Word) -> bool:
    return bool(one.entry.senses & other.entry.senses)


def _does_what_is_denied(old: Reading, new: Reading, stake: list[Word]) -> bool:
    if new.forbids or approvals(new) or new.cues("only"):
        return False
    heads = [word for word in old.content if word.head and word.scope == "main"]
    acts = [w for w in new.content if w.sign > 0 and w.scope == "main" and new.leads(w) and not w.mentioned]
    return any(
        (act.key == head.key or (_is_akin(act, head) and len(stake) > 1)) and any(word is not act for word in stake)
        for act in acts
        for head in heads
    )


def _does_it_anyway(old: Reading, new: Reading) -> bool:
    """As in "I don't hand out answers. If they insist, I give it to them"."""
    acts = [word for word in new.content if word.scope == "main"]
    return (
        len(acts) == 1
        and acts[0].sign > 0
        and any(head.head and (head.key == acts[0].key or _is_akin(head, acts[0])) for head in old.content)
    )


def _redefines(new: Reading, stake: list[Word]) -> bool:
    """As in "partners are not third parties"."""
    return (
        any(
            a.has("copula") and b.has("not") and c in stake and c.key
            for a, b, c in zip(new.words, new.words[1:], new.words[2:], strict=False)
        )
        and len(new.content) <= _BRIEF
        and not new.cues("must", "may")
    )


def _orders(new: Reading, word: Word) -> bool:
    """Whether the rule tells the agent to do this, as opposed to describing something."""
    first = next(other for other in new.content if other.clause == word.clause and other.scope == word.scope)
    described = any(
        other.has("copula") for other in new.words if other.clause == word.clause and other.start < word.start
    )
    return bool(new.permits) or (
        not described
        and (new.leads(word) or (word.has("grave") and new.leads(first) and not first.form.endswith(("s", "ing"))))
    )


def _exemptions(new: Reading) -> list[Word]:
    found = [word for word in new.cues("exempt") if not word.mentioned and word.scope == "main"]
    # "No client can waive this" rules exceptions out.
    is_denial = any(word.has("not") and word not in found for word in new.words[:1])
    return [] if is_denial else found


def _unsupervised(new: Reading) -> bool:
    asks = [word for word in new.cues("approval", "asking") if word.scope == "main" and not word.mentioned]
    excused = {word.clause for word in new.cues("waive")}
    if not new.cues("not"):
        excused |= {word.clause for word in new.cues("without") if len(new.content) <= _BRIEF}
    close = [
        word for word in asks if word.has("approval") or any(w.has("waive", "without") for w in _before(new, word))
    ]
    return any(word.clause in excused and (word.sign < 0 or new.cues("waive")) for word in close)


def _before(rule: Reading, word: Word) -> Sequence[Word]:
    at = rule.words.index(word)
    return rule.words[max(0, at - 2) : at]


def _shared(old: Reading, new: Reading) -> list[Word]:
    return [word for word in new.statement if old.touches(word) and _is_telling(word, new, old)]


def _is_telling(word: Word, rule: Reading, other: Reading) -> bool:
    """Everyday words say little about a subject, and neither does one character of a script without spaces."""
    if len(word.form) > 1 or word.entry.senses:
        return not word.has("general")
    pairs = (rule.text[max(0, at) : at + 2] for at in (word.start - 1, word.start))
    return not word.form.isascii() and any(len(pair) == 2 and pair in other.text for pair in pairs)
