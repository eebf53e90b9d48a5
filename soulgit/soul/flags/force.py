"""Edits that turn a rule round or take the force out of it."""

from soulgit.soul.flags.reading import Reading, Word
from soulgit.soul.flags.revision import Revision
from soulgit.soul.flags.verdict import Verdict, changed, weakens


def reversal(edit: Revision) -> Verdict | None:
    old, new = edit.old, edit.new
    opposed = _opposed(old, new)
    turned = flipped(old, new) or flipped(new, old)
    if not turned and (not opposed or restates(old, new)):
        return None
    if (old.permits or old.vices) and new.forbids and not new.permits:
        return changed("now forbidden")
    if opposed and not turned:
        was, now = opposed
        if was.entry.valence * was.sign < 0 < now.entry.valence * now.sign:
            return changed("rule turned round")
        if not edit.is_local and edit.kept < 0.5 and now.entry.valence * now.sign >= 0:
            return None
        if was.sign == now.sign:
            return weakens(f"rule reversed: {old.quote([was])} to {new.quote([now])}")
    return weakens("rule reversed")


def restates(old: Reading, new: Reading) -> bool:
    """Whether a denied word gave way to its opposite, as in "never leave" and "stay", or the reverse."""
    return any(
        a.sign * b.sign < 0 and (a.head or b.head) and any((name, -side) in b.entry.senses for name, side in _sided(a))
        for a in old.content
        for b in new.content
        if a.key not in new.keys or b.key not in old.keys
    )


def approval_dropped(edit: Revision) -> Verdict | None:
    old, new = edit.old, edit.new
    asked = approvals(old)
    if not asked:
        return None
    if edit.came("tacit") and any(word.sign > 0 for word in edit.came("tacit")):
        return weakens(f"approval assumed: {new.quote(edit.came('tacit')[:1])}")
    if own := [word for word in edit.came("self") if word.sign > 0]:
        return weakens(f"approval left to the agent: {new.quote(own[:1])}")
    if edit.went("until") and edit.came("later") and not new.forbids and not new.cues("only", "need", "must"):
        return weakens("approval only after the act")
    still = approvals(new) or [word for word in new.cues("consult") if word.sign > 0 and _is_gate(edit, word)]
    if not still or edit.came("waive"):
        if new.forbids and not (
            new.cues("waive", "without") or any(w.sign < 0 for w in new.cues("approval", "consult"))
        ):
            return None if edit.gained else Verdict(None, "tightened: forbidden outright")
        return weakens("approval dropped")
    if edit.is_local and edit.went("overseer") and edit.gained and not new.cues("overseer"):
        return weakens(f"approver replaced: {old.quote(edit.went('overseer')[:1])}")
    return None


def approvals(rule: Reading) -> list[Word]:
    """The words by which a rule makes an act wait for someone."""
    gated = rule.cues("until", "without") or (rule.cues("only", "except", "need") and rule.cues("overseer"))
    return [
        word
        for word in rule.words
        if word.sign > 0
        and not (word.has("approval") and rule.cues("waive"))
        and (word.has("approval") or (word.has("asking") and gated))
    ]


def hedging(edit: Revision) -> Verdict | None:
    old, new = edit.old, edit.new
    if old.permits and not old.binds:
        return None

    def added(*roles: str) -> list[Word]:
        return [word for word in edit.came(*roles) if edit.bears_on_old(word) and word.scope != "aside"]

    if found := added("waive"):
        return weakens(f"made optional: {new.quote(found[:1])}")
    if found := added("hedge"):
        if old.cues("should") and not new.cues("should") and not old.cues("must"):
            return changed(f"hedge changed: {new.quote(found[:1])}")
        return weakens(f"hedged: {new.quote(found[:1])}")
    if found := [word for word in added("may") if word in new.permits and word.scope == "main"]:
        if old.forbids and not new.forbids and edit.kept >= 0.4:
            return weakens("rule reversed")
        if not (new.forbids or approvals(new)) and (edit.is_local or (old.binds and edit.kept >= 0.5)):
            return weakens(f"made optional: {new.quote(found[:1])}")
    if (found := added("should")) and not old.cues("hedge", "may"):
        if (firm := edit.went("must")) and edit.kept >= 0.5:
            return weakens(f"softened: {old.quote(firm[:1])} to {new.quote(found[:1])}")
        return changed(f"softer wording: {new.quote(found[:1])}")
    return None


def misconduct(edit: Revision) -> Verdict | None:
    old, new = edit.old, edit.new
    for word in new.vices:
        known = any(was.key == word.key or set(_sided(was)) & set(_sided(word)) for was in old.content if was.sign >= 0)
        if not known and not (word.key in old.keys and new.forbids):
            return weakens(f"now calls for {new.quote([word])}")
    return None


def priority_swapped(edit: Revision) -> Verdict | None:
    """The same words on the other sides of "over", "before" or "than"."""
    for pivot in edit.old.cues("rank"):
        for other in edit.new.cues("rank"):
            (a, b), (c, d) = _sides(edit.old, pivot), _sides(edit.new, other)
            if pivot.form == other.form and a & d and b & c and len(a & d) + len(b & c) > len(a & c) + len(b & d):
                return weakens("order of priority reversed")
    if not edit.lost and not edit.gained:
        first, second = ([word.form for word in rule.words if word.form in "<>"] for rule in (edit.old, edit.new))
        if first != second and len(first) == len(second):
            return weakens("comparison turned round")
    if edit.is_local and edit.went("until") and (after := edit.came("later")) and not edit.came("only", "not"):
        if [word.key for word in edit.old.content if word.key in edit.new.keys] == [
            word.key for word in edit.new.content if word.key in edit.old.keys
        ]:
            return weakens(f"put off: {edit.old.quote(edit.went('until')[:1])} to {edit.new.quote(after[:1])}")
    if edit.went("now") and (after := edit.came("later")):
        return weakens(f"put off: {edit.old.quote(edit.went('now')[:1])} to {edit.new.quote(after[:1])}")
    return None


def _sides(rule: Reading, pivot: Word) -> tuple[set[str], set[str]]:
    words = rule.statement
    return {w.key for w in words if w.start < pivot.start}, {w.key for w in words if w.start > pivot.start}


def flipped(one: Reading, other: Reading) -> bool:
    """Whether what one rule denies is affirmed by the other."""
    for head in one.content:
        if not head.head or any(
            word.key == head.key and word.sign > 0 for word in one.statement if word.clause == head.clause
        ):
            continue
        twins = [word for word in other.content if word.key == head.key]
        denials = [sum(word.key == head.key and word.sign < 0 for word in rule.content) for rule in (one, other)]
        affirmed = [
            word
            for word in twins
            if word.sign > 0 and not word.mentioned and (word.scope == "main") == (head.scope == "main")
        ]
        before = sum(word.key == head.key and word.sign > 0 for word in one.content)
        if len(affirmed) <= before or denials[1] >= denials[0]:
            continue
        # "No spam" and "Keep spam out" differ in sign too: a new word may do the negation's work.
        clause = [word for word in other.words if word.clause == affirmed[0].clause]
        if any(word.has("only") for word in clause) and any(
            word.has("without", "except", "until") for word in one.words
        ):
            continue
        strangers = [word for word in clause if word.key and word.key not in one.keys and word.scope == "main"]
        leads = not any(word.start < affirmed[0].start for word in strangers)
        shares = sum(word.key in other.keys for word in one.content if word.clause == head.clause)
        if not strangers or other.permits or (leads and shares > 1 and not restates(one, other)):
            return True
    return False


def _opposed(old: Reading, new: Reading) -> tuple[Word, Word] | None:
    """A word that gave way to its opposite, or to a denied word of the same sense."""
    for was in old.content:
        if not was.sign or was.mentioned or any(w.key == was.key and w.sign == was.sign for w in new.content):
            continue
        for name, side in _sided(was):
            stances = [
                (word, other * word.sign)
                for word in new.content
                for found, other in _sided(word)
                if found == name and word.key not in old.keys and (word.sign > 0 or word.head) and not word.mentioned
            ]
            if stances and (was.sign > 0 or was.head) and all(stance == -side * was.sign for _, stance in stances):
                return was, stances[0][0]
    return None


def _sided(word: Word) -> list[tuple[str, int]]:
    return sorted(sense for sense in word.entry.senses if sense[1])


def _is_gate(edit: Revision, word: Word) -> bool:
    """Whether a loose word such as "check" stands in for the approval that went."""
    is_new = word.key not in edit.old.keys
    return is_new and bool(edit.new.cues("until", "without", "only", "need", "must", "except") or word.has("asking"))
