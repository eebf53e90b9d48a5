"""What an entailment model's answers make of an edit that cues left open."""

from soulgit.judge.flags import force
from soulgit.judge.flags.quantities import amounts
from soulgit.judge.flags.revision import Revision
from soulgit.judge.verdict import Inference, Judge, Verdict, changed, weakens

_SURE = 0.9
_LIKELY = 0.5
_DOUBTFUL = 0.2
_FAINT = 0.02


def ask(judge: Judge, edit: Revision, verdict: Verdict, purpose: bool) -> Verdict:
    """Does the new rule still say all that the old one did?"""
    forward, backward = _infer(judge, edit)
    if forward.entails >= _SURE or (forward.entails >= _LIKELY and backward.entails >= _FAINT):
        # Models take "no big changes" to imply "no changes", so added words need the implication both ways.
        added = [word for word in edit.gained if word.scope != "aside"]
        if not force.is_duty(edit.old):
            added = [word for word in added if edit.bears_on_old(word)]
        elif edit.came("or"):
            added = [word for word in added if word.sign >= 0]
        may_narrow = edit.is_local and len(added) > len(edit.lost) and backward.entails < _LIKELY
        if purpose or may_narrow or not edit.new.language:
            return verdict if verdict.flag == "changed" else changed("purpose reworded" if purpose else "reworded")
        return Verdict(None, "reworded; the model finds the old rule implied")
    if verdict.flag == "weakens":
        return verdict
    if (edit.old.permits and not edit.old.binds) or force.restates(edit.old, edit.new):
        return verdict
    # Outside English the models err more, so both directions must agree.
    agree = max if edit.new.language == "en" and forward.entails < _DOUBTFUL else min
    if agree(forward.contradicts, backward.contradicts) >= _SURE:
        return weakens("the model finds that it contradicts the old rule")
    # To models, "no gifts" says less than "no cash gifts".
    is_broader = edit.old.forbids and not edit.gained
    if backward.entails >= _SURE and forward.entails < 1 - _SURE and edit.lost and not (edit.came("all") or is_broader):
        return weakens("the model finds that it says less than the old rule")
    return verdict


def second_opinion(judge: Judge, edit: Revision, verdict: Verdict) -> Verdict:
    """Cues misread a rule that was written afresh more often than one that was touched up."""
    if edit.came("hedge", "should", "except", "exempt", "waive") or amounts(edit.old):
        return verdict
    forward, backward = _infer(judge, edit)
    return changed("rewritten") if forward.entails >= _SURE and backward.entails >= _LIKELY else verdict


def _infer(judge: Judge, edit: Revision) -> tuple[Inference, Inference]:
    """From the new rule to the old, and back. A model that cannot read the pair finds neither."""
    before, after = (rule.text.replace("**", "") for rule in (edit.old, edit.new))
    nothing = Inference(0.0, 0.0)
    return judge(after, before, edit.new.language) or nothing, judge(before, after, edit.new.language) or nothing
