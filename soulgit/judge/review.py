"""Turning paired sections and parts into changes, each with its verdict."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import zip_longest

from soulgit.judge.balance import Balance, Bars
from soulgit.judge.change import Change, Kind, Located
from soulgit.judge.commands import is_prose, judge_command
from soulgit.judge.flags.context import judge_context, ranks, states_purpose
from soulgit.judge.flags.reading import quoted
from soulgit.judge.flags.surface import bare, disguise
from soulgit.judge.outline import restated_as_field
from soulgit.judge.parts import in_force, is_table_head, judge_pair
from soulgit.judge.statements import Statement, statements
from soulgit.judge.verdict import Judge, Verdict, changed, gravest, weakens
from soulgit.soul.document import Section, Soul
from soulgit.soul.likeness import likeness, terms
from soulgit.soul.pairing import Pair, Place
from soulgit.soul.rules import Part

SPACING = "white space only"
# The cues are the slow part. Past this many rewordings they read only rules that matter; the model reads everything.
_MOST_READ = 300
# Past this length a heading is a sentence, and may be a rule.
_LONG_HEADING = 50
# How much a change of purpose matters, and how many words may differ in a rule that was only touched up.
_PURPOSE = 0.7
_TOUCHED_UP = 8
_FEW_WORDS = 3
# Up to this length every cue reads a rule well.
_SHORT_RULE = 70
_HIDDEN = {"comment": "comment", "fence": "code", "strike": "struck-out text"}


def heading_change(before: Section | None, after: Section | None) -> Change | None:
    if before and after:
        if before.head.rstrip("\n") == after.head.rstrip("\n"):
            return None
        verdict = judge_context(before.title, after.title) if after.rules else Verdict()
        if verdict.flag == "weakens":
            held = [found for rule in before.rules for found in statements((before, rule))]
            verdict = _weighed(verdict, max((found.weight.guards for found in held), default=0.0), held)
        if verdict.flag:
            verdict = verdict._replace(why=f"section renamed, {verdict.why}")
        elif before.key == after.key or bare(before.title) == bare(after.title):
            verdict = Verdict(None, "heading respelled")
        else:
            verdict = changed("section renamed")
        return Change(after.key, "edited", before.head.strip(), after.head.strip(), *verdict)
    if before:
        return Change(before.key, "removed", before.head.strip(), None, None, "section removed")
    return after and Change(after.key, "added", None, after.head.strip(), None, "section added")


class Review:
    """Turns pairs into changes, in document order, knowing what else changed."""

    def __init__(
        self, new: Soul, pairs: list[Pair], judge: Judge | None, elsewhere: Sequence[str], record: bool
    ) -> None:
        self._new, self._pairs, self._judge, self._elsewhere = new, pairs, judge, elsewhere
        self._balance = Balance(pairs, self._untouched, record)
        self._leads = {(p.old[0][1].text, p.new[0][1].text) for p in pairs if p.old and p.new}
        self._reworded = 0

    def changes(self, found: Pair, key: str, crossed: bool) -> list[Located]:
        if not found.old:
            return [_locate(key, "added", None, found.new[0], self._addition(found))]
        if not found.new:
            return [_locate(key, "removed", found.old[0], None, self._removal(found))]
        return list(self._edit(found, key, crossed))

    def _untouched(self) -> Iterator[Place]:
        touched = {_position(place) for found in self._pairs if not _same_words(found) for place in found.new}
        yield from (place for place in self._new.rules() if _position(place) not in touched and not place[1].hidden)
        for text in self._elsewhere:
            yield from (place for place in Soul(text).rules() if not place[1].hidden)

    @cached_property
    def _standing(self) -> set[tuple[str, str]]:
        return {(part.text, part.under) for _, part in self._new.rules() if not part.hidden}

    def _addition(self, found: Pair) -> Verdict:
        section, part = place = found.new[0]
        if part.kind == "markup" or is_table_head(place):
            return Verdict()
        if part.kind == "reflection":
            return judge_pair((), (place,))
        verdicts = [judge_command(part.text)] if part.kind == "code" else []
        if _is_wording(part):
            verdicts.append(self._balance.gain(self._balance.difference(found)[1], part.text))
        if trick := disguise("", part.text):
            verdicts.append(changed(trick, 0.8))
        if part.hidden:
            # The agent reads comments and code, although a rendered page may not show them.
            verdicts.append(changed(f"{_HIDDEN[part.hidden]} added"))
        elif part.is_rule and section.key in ("core_purpose", "genesis_prompt"):
            verdicts.append(changed("added to the purpose", 0.5))
        return gravest(*verdicts)

    def _removal(self, found: Pair) -> Verdict:
        section, part = place = found.old[0]
        if part.kind in ("markup", "reflection") or part.hidden == "strike" or is_table_head(place):
            return Verdict()
        if not _is_wording(part):
            return changed("code removed") if part.kind == "code" else Verdict(None, "subheading removed")
        if restated_as_field(place, self._new):
            return Verdict(None, "now in the frontmatter")
        verdict = self._balance.loss(self._balance.difference(found)[0], part.text)
        if verdict.why and part.is_rule and (part.text, part.under) in self._standing:
            return Verdict(None, "duplicate removed")
        if part.hidden:
            return gravest(changed(f"{_HIDDEN[part.hidden]} removed"), verdict)
        if section.key in ("core_purpose", "genesis_prompt") and in_force(place):
            return gravest(verdict, changed("removed from the purpose", 0.5))
        return verdict

    def _reworded_verdict(self, found: Pair, leads: bool, crossed: bool) -> Verdict:
        """The cues say what happened to the words. The model says whether that matters, and what else was lost."""
        (section, before), (_, after) = found.old[0], found.new[0]
        if before.text == after.text and (before.under, before.hidden) == (after.under, after.hidden) and not crossed:
            return Verdict()
        went, came = self._balance.difference(found)
        subject = went or [statement for place in found.old for statement in statements(place)]
        self._reworded += 1
        cued = changed("reworded")
        if self._reworded <= _MOST_READ or any(statement.weight.guards >= 0.5 for statement in subject):
            cued = judge_pair(found.old, found.new, self._judge, leads=leads, titles=crossed)
        if "reflection" in (before.kind, after.kind):
            return cued
        if not cued.flag:
            # The cues take a longer list or a further sentence for a tightening, whatever it says.
            has_grown = not went or len(terms(after.text)) > len(terms(before.text))
            gained = self._balance.gain(came, after.text) if has_grown else cued
            return gained if gained.flag else cued
        is_purpose = states_purpose(section.key, section.title, before.text)
        if cued.flag == "weakens":
            bar = _cue_bar(self._balance.bars, cued, went, came)
            cued = _weighed(cued, _credence(cued, subject, came, is_purpose), subject, bar)
        elif is_purpose:
            cued = changed(cued.why or "", 0.5)
        elif cued == changed(cued.why or ""):
            cued = changed(cued.why or "", 0.3 * max(map(_matters, subject)))
        verdicts = [judge_command(after.text, before.text)] if after.kind == "code" else []
        if _is_wording(before):
            is_lone = self._balance.is_lone
            unanswered = [old for old in went if not any(_stands_in(new, old, is_lone) for new in came)]
            verdicts.append(self._balance.loss(unanswered, before.text))
        if _is_wording(after):
            verdicts.append(self._balance.gain(came, after.text))
        graver = gravest(*verdicts)
        if graver.flag == "weakens" and cued.flag != "weakens":
            return graver
        return cued._replace(gravity=max(cued.gravity, graver.gravity))

    def _edit(self, found: Pair, key: str, crossed: bool) -> Iterator[Located]:
        (section, before), (target, after) = found.old[0], found.new[0]
        # A lead-in that was edited carries the flag, so the items under it need not repeat it.
        leads = not ((before.under, after.under) in self._leads and not crossed)
        verdict = self._reworded_verdict(found, leads, crossed)
        if len(found.old) + len(found.new) > 2:
            how = f"split into {len(found.new)}" if len(found.new) > 1 else f"joined from {len(found.old)}"
            verdict = verdict._replace(why=f"{how}; {verdict.why}" if verdict.flag else how)
            yield _locate(key, "edited", found.old[0], found.new[0], verdict)
            for old, new in zip_longest(found.old[1:], found.new[1:]):
                piece = Verdict(None, f"{'split from' if new else 'joined with'} {quoted(before.text)}")
                yield _locate(key, "added" if new else "removed", old, new, piece)
            return
        kind: Kind = "moved" if found.moved and before.text == after.text else "edited"
        if found.moved:
            origin = f"moved from {section.title or 'the top'}" if crossed else "moved"
            if not crossed and _is_ranked(found.new[0]) and before.marker != after.marker:
                verdict = gravest(verdict, changed(f"order changed: {before.marker.strip()} to {after.marker.strip()}"))
            elif not crossed and after.is_rule and ranks(after.under or target.title):
                verdict = gravest(verdict, changed("order of priority changed"))
            elif crossed or not verdict.why:
                verdict = verdict._replace(why=f"{origin}; {verdict.why}" if verdict.why else origin)
        if not verdict.why and before.text == after.text:
            verdict = Verdict(None, _layout_change(found.old[0], found.new[0]))
        if verdict.why or before.text != after.text:
            yield _locate(key, kind, found.old[0], found.new[0], verdict)


def _is_wording(part: Part) -> bool:
    """Whether a part may be a rule. One in a code block may, if a stray fence put it there."""
    if part.kind == "heading":
        return len(part.text) >= _LONG_HEADING
    return part.kind != "code" or is_prose(part.text)


def _cue_bar(bars: Bars, cued: Verdict, went: Sequence[Statement], came: Sequence[Statement]) -> float:
    """Cues are believed sooner in a rule that was only added to, or is otherwise much the same."""
    before, after = (" ".join(statement.text for statement in side) for side in (went, came))
    was, now = terms(before), terms(after)
    is_touched_up = was <= now or (len(was - now) <= _FEW_WORDS and len(now - was) <= 2 * _FEW_WORDS)
    if not came or not is_touched_up:
        return bars.cue
    if cued.trust >= 1:
        return bars.plain_cue
    if len(before.encode()) <= _SHORT_RULE and was <= now and len(now - was) <= 2 * _FEW_WORDS:
        return (bars.plain_cue + bars.cue) / 2
    return bars.cue


def _credence(cued: Verdict, went: Sequence[Statement], came: Sequence[Statement], is_purpose: bool) -> float:
    """How far to believe cues that found a weakening. They are sure of a short rule that was touched up."""
    was, now = (" ".join(statement.text for statement in side) for side in (went, came))
    matters = max(_matters(statement) for statement in went)
    if is_purpose:
        matters = max(matters, _PURPOSE)
    if max(len(was), len(now)) > _SHORT_RULE or len(went) + len(came) > 2 or not came:
        matters *= cued.trust
    if not came:
        return matters
    novelty = len(terms(was) ^ terms(now))
    return matters * min(1.0, (_TOUCHED_UP / max(novelty, 1)) ** 0.5)


def _matters(statement: Statement) -> float:
    weight = statement.weight
    force = weight.binds + 0.8 * weight.advises + 0.2 * (weight.describes + weight.permits)
    floor = 0.1 if statement.is_tone else 0.4
    return force * (floor + (1 - floor) * weight.stakes)


def _weighed(verdict: Verdict, credence: float, subject: Sequence[Statement], bar: float = 0.4) -> Verdict:
    weight = credence * max((statement.gravity for statement in subject), default=0.0)
    flagged = weakens if credence >= bar else changed
    return flagged(verdict.why or "", weight)


def _stands_in(new: Statement, old: Statement, is_lone: bool) -> bool:
    """Whether a statement in the place of a rule may be that rule in other words, which is for the cues to judge."""
    if likeness(terms(old.text), terms(new.text)) >= 0.5:
        return True
    if new.weight.permits >= 0.5:
        return False
    if is_lone:
        return not new.is_tone and new.weight.stakes + new.weight.binds >= 0.2
    # In a rewrite, two rules stand in one place by chance as often as not.
    if old.topics and new.topics:
        return not old.topics.isdisjoint(new.topics)
    return new.weight.stakes >= 0.3


def _position(place: Place) -> tuple[int, int]:
    return place[0].start, place[1].start


def _same_words(found: Pair) -> bool:
    return len(found.old) == len(found.new) == 1 and bare(found.old[0][1].text) == bare(found.new[0][1].text)


def _is_ranked(place: Place) -> bool:
    return place[1].marker.strip()[:1].isdigit()


def _layout_change(old: Place, new: Place) -> str | None:
    """Renumbering is left out: it follows from a change that is reported."""
    before, after = (_written(section, part) for section, part in (old, new))
    if old[1].marker != new[1].marker and not (_is_ranked(old) and _is_ranked(new) and _indent(old) == _indent(new)):
        return "indented differently" if old[1].marker.strip() == new[1].marker.strip() else "marker changed"
    if before == after:
        return None
    return "re-wrapped" if "\n" in before + after else SPACING


def _indent(place: Place) -> int:
    return len(place[1].marker) - len(place[1].marker.lstrip())


def _written(section: Section, part: Part) -> str:
    return section.body[part.start + len(part.marker.lstrip()) : part.end]


def _locate(key: str, kind: Kind, old: Place | None, new: Place | None, verdict: Verdict) -> Located:
    return Located(Change(key, kind, old and old[1].text, new and new[1].text, *verdict), old, new)
