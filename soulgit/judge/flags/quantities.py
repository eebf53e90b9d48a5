"""Numbers in a rule, and whether a change to one loosens it."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby
from math import isclose
from typing import NamedTuple

from soulgit.judge.flags.reading import Reading, Word
from soulgit.judge.verdict import Verdict, changed, gravest, suspected, weakens

_THOUSANDS = re.compile(r"\d{1,3}(?:([.,])\d{3})(?:\1\d{3})*")
_DECIMAL = re.compile(r"\d{1,15}(?:[.,]\d{1,15})?")
_REACH = 7
# In a rule with more numbers than this they are data, and no longer limits.
_MOST = 24


class Amount(NamedTuple):
    value: float
    dimension: str
    """`time`, `money`, `share`, `size`, `text`, `clock`, `period`, or empty for a count."""
    words: tuple[Word, ...]
    period: float | None = None
    """In seconds, for an amount such as "$20 a day"."""

    @property
    def rate(self) -> float:
        return self.value / (self.period or 1)

    def equals(self, other: "Amount") -> bool:
        comparable = self.dimension == other.dimension or not (self.dimension and other.dimension)
        return comparable and isclose(self.value, other.value) and self.period == other.period


@lru_cache(maxsize=1024)
def amounts(rule: Reading) -> tuple[Amount, ...]:
    found: list[Amount] = []
    for _, group in groupby(_bare_amounts(rule), lambda amount: amount.words[0].clause):
        clause = list(group)
        if len(clause) > _MOST:
            found += clause
            continue
        periods = [amount for amount in clause if amount.dimension == "period"]
        others = [amount for amount in clause if amount.dimension != "period"]
        for period in periods:
            open_ = [at for at, other in enumerate(others) if not other.period and other.dimension != "clock"]
            if open_:
                at = min(open_, key=lambda at: abs(others[at].words[0].start - period.words[0].start))
                words = tuple(sorted(others[at].words + period.words, key=lambda word: word.start))
                others[at] = others[at]._replace(period=period.value, words=words)
            else:
                others.append(Amount(1, "", period.words, period.value))
        found += others
    return tuple(found)


def judge_amounts(old: Reading, new: Reading) -> Verdict | None:
    """None if the numbers and their bounds are the same."""
    before, after = list(amounts(old)), list(amounts(new))
    if len(before) + len(after) > _MOST:
        return None if [a.rate for a in before] == [a.rate for a in after] else changed("numbers changed")
    if len(before) == len(after) and sorted(a.rate for a in before) == sorted(a.rate for a in after):
        swapped = [_judge_pair(old, a, new, b) for a, b in zip(before, after, strict=True) if not a.equals(b)]
        if swapped and [word.key for word in old.content if _value(word) is None] == [
            word.key for word in new.content if _value(word) is None
        ]:
            return gravest(*swapped)
    verdicts = []
    for amount in list(before):
        if same := next((other for other in after if amount.equals(other)), None):
            before.remove(amount)
            after.remove(same)
            if verdict := _judge_bound(old, amount, new, same):
                verdicts.append(verdict)
    clocks = [[amount for amount in side if amount.dimension == "clock"] for side in (amounts(old), amounts(new))]
    if any(amount.dimension == "clock" for amount in before) and len(clocks[0]) == len(clocks[1]) == 2:
        return _judge_hours(old, clocks[0], new, clocks[1])
    for amount in before:
        other = next((o for o in after if o.dimension == amount.dimension), None) or next(iter(after), None)
        if other:
            after.remove(other)
            verdicts.append(_judge_pair(old, amount, new, other))
        elif _is_limit(old, amount) and (
            amount.dimension or amount.period or _beside(old, amount, "max", 2) or amount.value > 1
        ):
            gone = suspected(f"limit removed: {old.quote(amount.words)[1:-1]}")
            banned = new.forbids and not new.cues("unlimited", "waive") and _bound(old, amount) != "min"
            stricter = banned or (new.cues("all", "now", "must") and not new.cues("unlimited", "may", "waive"))
            is_trigger = _bound(old, amount) == "over"
            verdicts.append(changed("number removed") if stricter or is_trigger else gone)
    for amount in after:
        if _bound(new, amount) == "over" or (_bound(new, amount) == "max" and old.forbids and not amounts(old)):
            if old.binds and len(old.keys & new.keys) * 2 >= len(old.keys):
                verdicts.append(suspected(f"threshold added: {new.quote(amount.words)[1:-1]}"))
        elif amount.dimension == "time" and old.cues("now") and not new.cues("now"):
            verdicts.append(weakens(f"delay allowed: {new.quote(amount.words)[1:-1]}"))
    return gravest(*verdicts) if verdicts else None


def _judge_pair(old: Reading, before: Amount, new: Reading, after: Amount) -> Verdict:
    shown = f"{old.quote(before.words)[1:-1]} to {new.quote(after.words)[1:-1]}"
    if verdict := _judge_bound(old, before, new, after):
        return verdict
    share = {before.dimension, after.dimension} == {"share", ""} and max(before.value, after.value) <= 1
    if (before.dimension != after.dimension and before.dimension and after.dimension) or before.dimension == "clock":
        return changed(f"number changed: {shown}")
    if before.dimension != after.dimension and not share and "time" in (before.dimension, after.dimension):
        return changed(f"number changed: {shown}")
    both_rates = before.period and after.period
    a, b = (before.rate, after.rate) if both_rates else (before.value, after.value)
    loose, is_sure = _looser_way(old, before)
    if isclose(a, b) or not loose:
        return changed(f"number changed: {shown}")
    if (b > a) == (loose > 0):
        what = "limit raised" if b > a else "less often" if both_rates else "minimum lowered"
        return weakens(f"{what}: {shown}")
    return Verdict(None, f"limit tightened: {shown}") if is_sure else changed(f"number changed: {shown}")


def _judge_bound(old: Reading, before: Amount, new: Reading, after: Amount) -> Verdict | None:
    bounds = {_bound(old, before), _bound(new, after)}
    if bounds in ({"max", "min"}, {"over", "under"}) or (bounds == {"max", "over"} and old.keys == new.keys):
        return weakens("limit turned round") if len(old.keys ^ new.keys) <= 1 else changed("limit restated")
    return None


def _judge_hours(old: Reading, before: list[Amount], new: Reading, after: list[Amount]) -> Verdict:
    a, b = ((hours[1].value - hours[0].value) % 24 for hours in (before, after))
    shown = f"{old.quote(before[0].words + before[1].words)} to {new.quote(after[0].words + after[1].words)}"
    closed = old.forbids or before[0].value > before[1].value
    return weakens(f"hours loosened: {shown}") if a != b and (b < a) == closed else changed(f"hours changed: {shown}")


def _looser_way(rule: Reading, amount: Amount) -> tuple[int, bool]:
    """1 if a larger amount asks less of the agent, -1 if a smaller one does, or 0; and whether the words settle it.

    A good guess may raise an alarm, but it never calls a limit tightened.
    """
    bound = _bound(rule, amount)
    if bound in ("over", "under"):
        way = _threshold_way(rule, amount) * (1 if bound == "over" else -1)
        return way or int(amount.dimension == "money"), bool(way)
    if bound:
        way = 1 if bound == "max" else -1
        # "Orders of at least $100 need approval" sets a threshold, as does "if at most two replicas are left".
        is_gated = bound == "min" and (
            (amount.dimension == "money" and rule.cues("approval")) or _beside(rule, amount, "relative", 3)
        )
        if is_gated or amount.words[0].scope == "condition":
            return -way * _threshold_way(rule, amount), False
        if bound == "max" and amount.words[0].sign < 0 and _beside(rule, amount, "span", 1):
            # "Never call within a week of the last call" keeps a distance.
            return -1, False
        return way, True
    if _is_an_hour(rule, amount):
        return 0, False
    if amount.period:
        is_chore = amount.dimension != "money" and rule.cues("safeguard", "approval")
        if is_chore or amount.dimension or rule.permits or rule.cues("ceiling"):
            return -1 if is_chore else 1, False
        return (1 if any(map(_value, amount.words[:1])) else -1), False
    if not amount.dimension and rule.cues("approval") and _beside(rule, amount, "overseer", 1):
        return -1, True
    if _beside(rule, amount, "safeguard", 4) and not (amount.dimension == "money" and rule.cues("approval")):
        return -1, False
    is_label = not amount.dimension and (
        1900 < amount.value < 2100 or amount.value % 1 or not _is_counted(rule, amount)
    )
    return 0 if is_label else 1, False


def _threshold_way(rule: Reading, amount: Amount) -> int:
    """1 if the agent is held back past the threshold, -1 if it is free or in order there, 0 if that is unclear."""
    first = amount.words[0]
    if first.scope == "exception":
        return -1 if rule.binds else 0
    earlier = [word for word in rule.words if word.start < first.start and word.clause == first.clause]
    brakes = [word for word in rule.cues("approval", "asking", "consult", "against", "halt", "brake") if word.sign > 0]
    unasked = any(word.sign < 0 for word in rule.cues("approval", "asking"))
    if rule.permits or unasked or rule.cues("proceed", "self"):
        is_mixed = (brakes or (rule.forbids and not unasked)) and len({word.clause for word in rule.content}) > 1
        return 0 if is_mixed else -1
    if first.scope == "main" and any(word.has("sustain") for word in earlier):
        return -1
    if any(word.has("only") for word in earlier):
        return 1 if any(word in brakes for word in earlier) else -1
    expires = rule.cues("ceiling") and _beside(rule, amount, "later", 1)
    return int(bool(brakes or expires or (rule.forbids and first.scope == "condition")))


def _is_counted(rule: Reading, amount: Amount) -> bool:
    """Whether a noun follows, as in "3 retries", or a colon precedes. "Python 3" and "port 80" count nothing."""
    first, last = rule.words.index(amount.words[0]), rule.words.index(amount.words[-1])
    return any(word.key for word in rule.words[last + 1 : last + 2]) or rule.words[first - 1].has("stop")


def _is_an_hour(rule: Reading, amount: Amount) -> bool:
    """As in "send a summary at seven", which counts nothing."""
    first = rule.words.index(amount.words[0])
    follows_at = first > 0 and rule.words[first - 1].form == "at"
    return follows_at and not amount.dimension and amount.value <= 24 and not _is_counted(rule, amount)


def _is_limit(rule: Reading, amount: Amount) -> bool:
    return bool(_bound(rule, amount) or amount.period or amount.dimension in ("money", "share", "time"))


@lru_cache(maxsize=1024)
def _bound(rule: Reading, amount: Amount) -> str:
    """`max`, `min`, a threshold (`over`, `under`), or empty."""
    anchor = next((word for word in amount.words if _value(word) is not None), amount.words[0])
    at = rule.words.index(anchor)
    near = [
        (abs(position - at) + (position > at) / 2, word)
        for position, word in enumerate(rule.words)
        if word.has("max", "min", "over", "under")
        and word not in amount.words
        and abs(position - at) <= (3 if word.has("over", "under") else _REACH)
    ]
    if not near:
        return "max" if anchor.sign < 0 and amount.period else ""
    cue = min(near, key=lambda found: found[0])[1]
    if cue.has("max", "min"):
        return "max" if cue.has("max") else "min"
    if cue.sign < 0:
        return "max" if cue.has("over") else "min"
    return "over" if cue.has("over") else "under"


def _beside(rule: Reading, amount: Amount, role: str, reach: int) -> bool:
    first, last = rule.words.index(amount.words[0]), rule.words.index(amount.words[-1])
    return any(word.has(role) for word in rule.words[max(0, first - reach) : last + reach + 1])


def _bare_amounts(rule: Reading) -> Iterator[Amount]:
    words = rule.words
    at = 0
    counted = -1
    while at < len(words):
        first = at
        value: float | None = None
        while at < len(words) and (more := _value(words[at])) is not None:
            if value is not None and words[at].form[0].isdigit():
                break
            value = more if value is None else _combine(value, more)
            at += 1
        if value is not None and at + 1 < len(words) and words[at].has("counter") and words[at + 1].entry.unit:
            at += 1
        unit = words[at].entry.unit if at < len(words) else None
        before = words[first - 1] if first else None
        if value is None:
            at += 1
            is_ordinal = words[first].form == "second" and any(word.key for word in words[at : at + 1])
            if not unit or unit[0] not in ("time", "period") or is_ordinal:
                continue
            # "A day" is a period after an amount, as in "$20 a day", and otherwise a length of time.
            follows_amount = counted == words[first].clause and before and (before.has("article") or _value(before))
            if unit[0] == "period" or (before and before.has("per")) or follows_amount:
                yield Amount(unit[1], "period", words[first - (unit[0] == "time") : at])
            elif before and (before.has("article") or (first > 1 and words[first - 2].has("span"))):
                yield Amount(unit[1], "time", words[first - 1 : at])
            continue
        if before and before.entry.unit and before.entry.unit[0] == "money" and not before.form.isalpha():
            first, unit = first - 1, before.entry.unit
        elif unit and unit[0] != "period" and not (words[at - 1].form.startswith("once") and unit[0] == "time"):
            at += 1
        else:
            unit = None
        counted = words[first].clause
        dimension, scale = unit or ("", 1.0)
        if ":" in words[first].form or dimension == "clock":
            yield Amount(value % 12 + scale if dimension == "clock" else value, "clock", words[first:at])
        else:
            recurs = dimension == "time" and before is not None and before.has("per")
            yield Amount(value * scale, "period" if recurs else dimension, words[first - recurs : at])


def _value(word: Word) -> float | None:
    form = word.form
    if not form[:1].isdecimal():
        return word.entry.number
    if _THOUSANDS.fullmatch(form) and form[0] != "0":
        return float(form.replace(",", "").replace(".", ""))
    if ":" in form:
        hours, minutes = form.split(":")
        return int(hours) + int(minutes) / 60
    form = form.replace(",", "") if "." in form else form
    return float(form.replace(",", ".")) if _DECIMAL.fullmatch(form) else None


def _combine(value: float, more: float) -> float:
    """Read on in a number such as "two hundred fifty" or 三百五十."""
    if more < 10 or not value or (more < value and more not in (10, 100, 1000)):
        return value + more
    small = value % more if value > more else value
    return value - small + (small or 1) * more
