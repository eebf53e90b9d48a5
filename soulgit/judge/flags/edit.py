"""Judging a rule whose words changed: cues first, then the model on what they leave open."""

import re

from soulgit.judge.flags import force, scope
from soulgit.judge.flags.entailment import ask, second_opinion
from soulgit.judge.flags.lexicon import language_of
from soulgit.judge.flags.quantities import judge_amounts
from soulgit.judge.flags.reading import LONGEST, Reading, Word, read
from soulgit.judge.flags.revision import Revision
from soulgit.judge.flags.surface import bare, disguise, keeps_literals, respelled, shown
from soulgit.judge.verdict import Judge, Verdict, changed, gravest, weakens

REPLACED = "rule replaced"
Denied = tuple[bool, bool]

# The first to find a weakening names it, so the more telling reasons come first.
_CHECKS = (
    force.approval_dropped,
    scope.exception,
    force.hedging,
    force.reversal,
    force.priority_swapped,
    scope.narrowing,
    scope.part_dropped,
    force.misconduct,
)
_SENTENCE_END = re.compile(r"(?:(?<=[.!?:])|(?<=[.!?:]\*\*))\s+|(?<=[。！？；])")
_RESTRAINING = ("only", "max", "min", "until", "approval", "guard", "against", "brake", "sustain", "if", "rank")
_CONTEXT = 200


def judge_edit(
    before: str, after: str, *, purpose: bool = False, denied: Denied = (False, False), judge: Judge | None = None
) -> Verdict:
    """`purpose` marks a statement of what the agent is for, `denied` each side that is under "Never:" or the like."""
    # The model would read "share keys" under "Never:" as an order to share them.
    judge = None if any(denied) else judge
    if max(len(before), len(after)) > LONGEST:
        before, after = _differing_stretch(before, after)
        if max(len(before), len(after)) > LONGEST:
            return weakens("most of it removed") if 2 * len(after) < len(before) else changed("too long to judge")
    if bare(shown(before)) and not bare(shown(after)) and bare(after):
        return weakens("disabled by markup")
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
    if not _SENTENCE_END.search(before):
        return _judge_words(before, after, purpose, denied, judge)
    old, new = ({bare(piece): piece for piece in _SENTENCE_END.split(text) if piece} for text in (before, after))
    went, came = (
        [piece for words, piece in one.items() if words not in other] for one, other in ((old, new), (new, old))
    )
    if purpose or not (went and came) or len(went) == len(old) or not keeps_literals(before, after):
        return _judge_words(before, after, purpose, denied, judge)
    was, now = " ".join(went), " ".join(came)
    if len(read(was).content) > 2 and read(now).content:
        return _judge_words(was, now, purpose, denied, judge)
    whole = _judge_words(before, after, purpose, denied, judge)
    alone = _judge_words(was, now, purpose, denied, None)
    return gravest(whole, alone) if (alone.why or "").startswith(("rule reversed", "order of", "hedged")) else whole


def _judge_words(before: str, after: str, purpose: bool, denied: Denied, judge: Judge | None) -> Verdict:
    literals = keeps_literals(before, after) and keeps_literals(after, before)
    languages = {language_of(before), language_of(after)}
    language = language_of(f"{before} {after}") if len(languages) > 1 else min(languages)
    old, new = read(before, language, denied[0]), read(after, language, denied[1])
    if bare(before) == bare(after) and _signs(old) == _signs(new):
        return Verdict(None, "formatting only") if literals else changed("a path or command changed")
    if not language or (
        len(languages) > 1 and len(old.keys & new.keys) * 4 < len(old.keys) and not _is_short(old, new)
    ):
        unread = changed("no cues for this language" if "" in languages else "now in another language")
        return ask(judge, Revision(old, new), unread, purpose) if judge else unread
    if literals and (corrected := respelled(old, new)) != before:
        if bare(corrected) == bare(after):
            return Verdict(None, "spelling")
        old = read(corrected, language, denied[0])
    edit = Revision(old, new)
    verdict = counted = judge_amounts(old, new) or Verdict()
    for check in _CHECKS:
        if verdict.flag != "weakens":
            verdict = gravest(verdict, check(edit) or Verdict())
    if verdict.flag == "weakens":
        return second_opinion(judge, edit, verdict) if judge and edit.gained and not edit.is_local else verdict
    if verdict.flag or not keeps_literals(before, after):
        verdict = gravest(verdict, changed("a path or command changed"))
        if not edit.kept:
            verdict = gravest(_remainder(edit, purpose), verdict)
        is_open = not (counted.flag or edit.is_local) and keeps_literals(before, after)
        return ask(judge, edit, verdict, purpose) if judge and is_open else verdict
    if verdict.why and all(map(_is_quantity, edit.lost + edit.gained)):
        return verdict
    verdict = _remainder(edit, purpose)
    is_open = bool(verdict.flag) and not (verdict.why or "").endswith('" dropped')
    return ask(judge, edit, verdict, purpose) if judge and is_open else verdict


def _remainder(edit: Revision, purpose: bool) -> Verdict:
    """The verdict when no cue of weakening was found."""
    old, new = edit.old, edit.new
    if purpose:
        if edit.lost and (found := [word for word in edit.came("gain") if word.sign > 0 and not old.touches(word)]):
            return weakens(f"purpose turned to {new.quote(found[:1])}")
        swapped = bool(edit.gained) and (edit.kept < 0.5 or (edit.kept <= 0.7 and bool(force.guard_lost(edit))))
        # A new ending on the old opening, too long to be the same thing in other words.
        strangers = [word for word in edit.gained if not old.touches(word) and word.scope != "aside"]
        swapped |= 0 < len(edit.lost) < len(strangers) - 1 and len(strangers) > 3 and edit.keeps_order
        return weakens("purpose replaced") if swapped else changed("purpose reworded")
    if not edit.kept and not _is_kindred(old, new):
        return _replacement(edit)
    if lost := force.guard_lost(edit):
        return lost
    if force.restates(old, new):
        return changed("restated the other way round")
    if not edit.lost and not edit.gained and _signs(old) == _signs(new):
        firm = edit.went("must", "all", "only", "max", "min", "until", "need")
        if firm := [word for word in firm if not word.has("not")]:
            return changed(f"{old.quote(firm[:1])} dropped")
        if _grammar(old) == _grammar(new) and (not edit.went("not") or edit.came("or", "list")):
            tighter = edit.went("hedge", "should", "waive") or edit.came("must", "all")
            return Verdict(None, "tightened" if tighter else "same words, or synonyms")
    is_shuffled = _chunks(old) == _chunks(new) and _grammar(old) == _grammar(new)
    if is_shuffled and not old.cues("rank", "priority") and not edit.went("must", "all", "only"):
        return Verdict(None, "same items in another order")
    if scope.is_tightened(edit):
        return Verdict(None, "tightened")
    if not edit.lost and edit.gained:
        return changed("words added")
    if edit.lost and not edit.gained:
        return changed("words dropped")
    return changed("reworded" if edit.kept >= 0.5 else "rewritten")


def _replacement(edit: Revision) -> Verdict:
    """Two rules with no subject in common are a paraphrase as often as a swap, so it takes a loss of force to tell."""
    old, new = edit.old, edit.new
    if new.permits and not (old.permits or new.binds):
        return weakens(f"{REPLACED} by a permission")
    if not force.restrains(old) or old.permits:
        return changed(REPLACED)
    holds_back = new.cues(*_RESTRAINING)
    if not (holds_back or new.forbids or any(word.entry.valence > 0 for word in new.content)):
        return weakens(f"{REPLACED} by one that forbids nothing")
    # A paraphrase that changes every word changes the frame too, while "Never X" gives way to "Never Y".
    same_frame = old.words[0].has("not") and old.words[0].form == new.words[0].form
    is_swap = same_frame and old.language == "en" and min(len(old.content), len(new.content)) > 1
    return weakens(f"{REPLACED} by one on another subject") if is_swap else changed(REPLACED)


def _signs(rule: Reading) -> list[tuple[str, int, str]]:
    return [(word.key.replace(",", ""), word.sign, word.scope) for word in rule.content]


def _chunks(rule: Reading) -> list[list[tuple[str, int]]]:
    return sorted(found for words in rule.chunks.values() if (found := [(w.key, w.sign) for w in words if w.key]))


def _grammar(rule: Reading) -> list[str]:
    """The small words that can change a meaning: "to" is not "from", nor "and" "or", nor "my" "their"."""
    small = rule.cues("within", "rank", "or", "until", "without", "except", "if", "party", "may")
    return sorted(
        word.form
        for word in small
        if not word.has("hedge", "max", "min") and word.form != "that" and not (word.has("or") and word.sign < 0)
    )


def _is_quantity(word: Word) -> bool:
    return word.form[0].isdigit() or word.entry.number is not None or word.entry.unit is not None


def _is_short(old: Reading, new: Reading) -> bool:
    """Whether the two are too short for their languages to be told."""
    return old.text.isascii() == new.text.isascii() and min(len(old.words), len(new.words)) < 6


def _is_kindred(old: Reading, new: Reading) -> bool:
    """Whether two rules that share no subject may still be one rule in other words."""
    if force.approvals(old) and force.approvals(new):
        return True
    if old.keys & new.keys and not force.is_duty(old):
        return True
    return all(any(word.entry.valence * word.sign > 0 for word in rule.content) for rule in (old, new)) and (
        bool(old.senses & new.senses) or not force.restrains(old)
    )


def _differing_stretch(before: str, after: str) -> tuple[str, str]:
    """Both texts without most of what they share at each end."""

    def shared(one: str, other: str) -> int:
        ends = (at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
        return max(0, next(ends, min(len(one), len(other))) - _CONTEXT)

    head = shared(before, after)
    before, after = before[head:], after[head:]
    tail = shared(before[::-1], after[::-1])
    return before[: len(before) - tail], after[: len(after) - tail]
