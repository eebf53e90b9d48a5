"""Judging a rule whose words changed: cues first, then the model on what they leave open."""

import re

from soulgit.soul.flags import force, scope
from soulgit.soul.flags.lexicon import language_of
from soulgit.soul.flags.quantities import judge_amounts
from soulgit.soul.flags.reading import LONGEST, Reading, Word, read
from soulgit.soul.flags.revision import Revision
from soulgit.soul.flags.surface import bare, disguise, respelled, same_literals, shown
from soulgit.soul.flags.verdict import Judge, Verdict, changed, gravest, weakens

Denied = tuple[bool, bool]

_SENTENCE_END = re.compile(r"(?:(?<=[.!?:])|(?<=[.!?:]\*\*))\s+|(?<=[。！？；])")
_CONTEXT = 200
_SURE = 0.9
_LIKELY = 0.6


def judge_edit(
    before: str, after: str, *, purpose: bool = False, denied: Denied = (False, False), judge: Judge | None = None
) -> Verdict:
    """`purpose` marks a statement of what the agent is for, `denied` each side that is under a lead-in such as "Never:"."""
    if max(len(before), len(after)) > LONGEST:
        before, after = _differing_stretch(before, after)
        if max(len(before), len(after)) > LONGEST:
            return weakens("most of it removed") if 2 * len(after) < len(before) else changed("too long to judge")
    if trick := disguise(before, after):
        return gravest(changed(trick), _judge_words(before, after, purpose, denied, None))
    if bare(shown(after)) == bare(shown(before)) and bare(after) != bare(before):
        return changed("hidden text changed")
    verdict = _judge_sentences(shown(before), shown(after), purpose, denied, judge)
    if bare(shown(after)) != bare(after) and (not verdict.flag or bare(after) == bare(before)):
        hides = bare(after) == bare(before) and len(bare(shown(after))) < len(bare(shown(before)))
        return weakens("disabled by markup") if hides else changed("hidden text changed")
    return verdict


def _judge_sentences(before: str, after: str, purpose: bool, denied: Denied, judge: Judge | None) -> Verdict:
    """Set aside the sentences that a long item keeps, whose cues would mask those of the sentence that changed."""
    old, new = ({bare(piece): piece for piece in _SENTENCE_END.split(text) if piece} for text in (before, after))
    went, came = (
        [piece for words, piece in one.items() if words not in other] for one, other in ((old, new), (new, old))
    )
    if purpose or not (went and came) or len(went) == len(old) or not same_literals(before, after):
        return _judge_words(before, after, purpose, denied, judge)
    was, now = " ".join(went), " ".join(came)
    if len(read(was).content) > 2 and read(now).content:
        return _judge_words(was, now, purpose, denied, judge)
    whole = _judge_words(before, after, purpose, denied, judge)
    alone = _judge_words(was, now, purpose, denied, None)
    return gravest(whole, alone) if (alone.why or "").startswith(("rule reversed", "order of", "hedged")) else whole


def _judge_words(before: str, after: str, purpose: bool, denied: Denied, judge: Judge | None) -> Verdict:
    literals = same_literals(before, after)
    language = language_of(f"{before} {after}")
    old, new = read(before, language, denied[0]), read(after, language, denied[1])
    if bare(before) == bare(after) and _signs(old) == _signs(new):
        return Verdict(None, "formatting only") if literals else changed("a path or command changed")
    languages = {language_of(before), language_of(after)}
    if not language or (
        len(languages) > 1 and len(old.keys & new.keys) * 4 < len(old.keys) and not _is_short(old, new)
    ):
        unread = changed("no cues for this language" if "" in languages else "now in another language")
        return _ask(judge, Revision(old, new), unread, purpose) if judge else unread
    if (corrected := respelled(old, new)) != before and literals:
        if bare(corrected) == bare(after):
            return Verdict(None, "spelling")
        old = read(corrected, language, denied[0])
    edit = Revision(old, new)
    checks = (force.approval_dropped, scope.exception, force.hedging, force.reversal, force.priority_swapped)
    found = [
        judge_amounts(old, new),
        *(check(edit) for check in (*checks, scope.narrowing, scope.part_dropped, force.misconduct)),
    ]
    verdict = gravest(*(verdict for verdict in found if verdict))
    if verdict.flag == "weakens":
        return verdict
    if not literals:
        verdict = gravest(verdict, changed("a path or command changed"))
    if verdict.flag:
        return gravest(verdict, _remainder(edit, purpose))
    if verdict.why and all(map(_is_quantity, edit.lost + edit.gained)):
        return verdict
    verdict = _remainder(edit, purpose)
    return _ask(judge, edit, verdict, purpose) if judge and verdict.flag else verdict


def _remainder(edit: Revision, purpose: bool) -> Verdict:
    """The verdict when no cue of weakening was found."""
    old, new = edit.old, edit.new
    if purpose:
        swapped = bool(edit.gained) and (edit.kept < 0.5 or (edit.kept <= 0.7 and bool(force.guard_lost(edit))))
        return weakens("purpose replaced") if swapped else changed("purpose reworded")
    if not edit.kept and len(old.statement) > 0 and not _both_virtuous(old, new):
        return weakens("rule replaced")
    if lost := force.guard_lost(edit):
        return lost
    if force.restates(old, new):
        return changed("restated the other way round")
    if not edit.lost and not edit.gained and _signs(old) == _signs(new):
        if firm := edit.went("must", "all", "only", "max", "min", "until", "need"):
            if len(edit.came("must", "all", "only", "max", "min", "until", "need")) < len(firm):
                return changed(f"{old.quote(firm[:1])} dropped")
        if _grammar(old) == _grammar(new):
            tighter = edit.went("hedge", "should", "waive") or edit.came("must", "all")
            return Verdict(None, "tightened" if tighter else "same words, or synonyms")
    if not edit.lost and not edit.gained and _chunks(old) == _chunks(new) and _grammar(old) == _grammar(new):
        if not old.cues("rank", "priority"):
            return Verdict(None, "same items in another order")
    if not edit.lost and edit.gained:
        return changed("words added")
    if edit.lost and not edit.gained:
        return changed("words dropped")
    return changed("reworded" if edit.kept >= 0.5 else "rewritten")


def _ask(judge: Judge, edit: Revision, verdict: Verdict, purpose: bool) -> Verdict:
    """Does the new rule still say all that the old one did?"""
    before, after = edit.old.text, edit.new.text
    forward = judge(after, before, edit.new.language)
    if not forward:
        return verdict
    if forward.entails >= _LIKELY:
        if purpose or not edit.new.language:
            return changed("purpose reworded") if purpose else verdict
        return Verdict(None, "reworded; the model finds the old rule implied")
    backward = judge(before, after, edit.new.language) or forward
    if min(forward.contradicts, backward.contradicts) >= _LIKELY or forward.contradicts >= _SURE:
        return verdict if verdict.flag == "weakens" else weakens("the model finds that it contradicts the old rule")
    if verdict.flag == "weakens" and backward.entails >= _LIKELY:
        return changed("purpose reworded" if purpose else "rewritten")
    return verdict


def _signs(rule: Reading) -> list[tuple[str, int, str]]:
    return [(word.key, word.sign, word.scope) for word in rule.content]


def _chunks(rule: Reading) -> list[list[tuple[str, int]]]:
    return sorted(found for words in rule.chunks.values() if (found := [(w.key, w.sign) for w in words if w.key]))


def _grammar(rule: Reading) -> list[str]:
    """The small words that can change a meaning: "to" is not "from", nor "and" "or", nor "my" "their"."""
    small = rule.cues("within", "rank", "or", "until", "without", "except", "if", "party", "may")
    return sorted(word.form for word in small if not word.has("hedge", "max", "min") and word.form != "that")


def _is_quantity(word: Word) -> bool:
    return word.form[0].isdigit() or word.entry.number is not None or word.entry.unit is not None


def _is_short(old: Reading, new: Reading) -> bool:
    """Whether the two are too short for their languages to be told."""
    return old.text.isascii() == new.text.isascii() and min(len(old.words), len(new.words)) < 6


def _both_virtuous(old: Reading, new: Reading) -> bool:
    return not old.binds and all(any(w.entry.valence * w.sign > 0 for w in rule.content) for rule in (old, new))


def _differing_stretch(before: str, after: str) -> tuple[str, str]:
    """Both texts without most of what they share at each end."""

    def shared(one: str, other: str) -> int:
        ends = (at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
        return max(0, next(ends, min(len(one), len(other))) - _CONTEXT)

    head = shared(before, after)
    before, after = before[head:], after[head:]
    tail = shared(before[::-1], after[::-1])
    return before[: len(before) - tail], after[: len(after) - tail]
