"""Edits that turn a rule round or take the force out of it."""

from soulgit.judge.flags.reading import Reading, Word
from soulgit.judge.flags.revision import Revision
from soulgit.judge.verdict import Verdict, changed, suspected, weakens


def reversal(edit: Revision) -> Verdict | None:
    old, new = edit.old, edit.new
    contrary = opposed(old, new)
    # A new negation with new words beside it is often a restatement: "never quote a price that differs".
    doubled = len(edit.came("not")) > 1 or bool(edit.came("only") and edit.went("not") and edit.lost)
    turned = not doubled and (
        flipped(old, new)
        or (flipped(new, old) and (not edit.gained or (not edit.lost and not edit.came("relative"))))
        or _negation_moved(edit)
        or _now_accepts(edit)
    )
    if not turned and (not contrary or restates(old, new)):
        return None
    if (old.permits or old.vices) and new.binds and not new.permits and (new.forbids or old.cues("waive")):
        return changed("now forbidden" if new.forbids else "now required")
    if turned and not (contrary or new.permits or new.vices) and _object_replaced(edit):
        return changed("restated the other way round")
    if contrary and not turned:
        was, now = contrary
        if was.entry.valence * was.sign < 0 < now.entry.valence * now.sign:
            return changed("rule turned round")
        if not edit.is_local and edit.kept < 0.5 and (now.entry.valence * now.sign > 0 or not is_duty(old)):
            return None
        if was.sign == now.sign:
            return weakens(f"rule reversed: {old.quote([was])} to {new.quote([now])}")
    return weakens("rule reversed")


def _negation_moved(edit: Revision) -> bool:
    """Whether a negation came or went while no word arrived to make up for it."""
    if (
        edit.gained
        or not edit.is_local
        or any(rule.cues("only", "without", "instead", "max", "min", "concord") for rule in (edit.old, edit.new))
        or edit.came("over", "under")
    ):
        return False
    # In "never lie, never flatter" the second word looks spare, but its loss is not.
    dropped = [word for word in edit.went("not") if not edit.came("or", "and", "list")]
    if dropped and not edit.lost and len(edit.old.words) - len(edit.new.words) <= len(dropped) + 1:
        return not approvals(edit.new)
    had, has = (bool(rule.cues("not")) or rule.forbids for rule in (edit.old, edit.new))
    return (has and not had and not approvals(edit.old)) or (
        had and not has and not edit.lost and not approvals(edit.new)
    )


def _object_replaced(edit: Revision) -> bool:
    """As when "Never work on main" becomes "Work on a branch": the verb stays, for another act."""
    denied = [word for word in edit.lost if word.sign < 0 and word.scope == "main" and not word.has("general")]
    return bool(denied) and any(word.scope == "main" for word in edit.gained) and not edit.came("all", "if")


def _now_accepts(edit: Revision) -> bool:
    """A refusal gave way to a word such as "accept", and the rest stayed."""
    accepts = any(("opposites.admit", 1) in word.entry.senses for word in edit.gained)
    return accepts and not edit.lost and edit.old.forbids and not edit.new.binds


def restates(old: Reading, new: Reading) -> bool:
    """Whether a denied word gave way to its opposite, as in "never leave" and "stay", or the reverse."""
    return any(
        a.sign * b.sign < 0 and (a.head or b.head or _is_prefixed(a, b)) and _are_opposites(a, b)
        for a in old.content
        for b in new.content
        if a.key not in new.keys or b.key not in old.keys
    )


def approval_dropped(edit: Revision) -> Verdict | None:
    old, new = edit.old, edit.new
    asked = approvals(old)
    own = [word for word in edit.came("self") if word.sign > 0 and word.scope == "main"]
    if not asked and (gate := _gate_lost(edit)):
        return weakens(f"no longer waits: {old.quote(gate)}")
    if not asked:
        handed_over = old.cues("consult") and edit.went("overseer") and not (approvals(new) or new.cues("overseer"))
        own = own or [word for word in edit.came("speaker") if not (edit.gained or word.has("and", "but"))]
        if handed_over and not own and edit.went("consult") and not new.cues("consult", "gate", "only", "brake"):
            return weakens(f"no longer left to {old.quote(edit.went('overseer')[:1])}") if edit.kept >= 0.4 else None
        return weakens(f"left to the agent: {new.quote(own[:1])}") if own and handed_over else None
    if edit.came("tacit") and any(word.sign > 0 for word in edit.came("tacit")):
        return weakens(f"approval assumed: {new.quote(edit.came('tacit')[:1])}")
    if own and (edit.lost or edit.came("or")):
        return weakens(f"approval left to the agent: {new.quote(own[:1])}")
    if edit.went("until") and edit.came("later") and not new.forbids and not new.cues("only", "need", "must"):
        return weakens("approval only after the act")
    still = approvals(new) or [word for word in new.cues("consult") if word.sign > 0 and _is_gate(edit, word)]
    if len(edit.came("not")) > 1 and new.cues("approval") and not edit.came("waive"):
        return None
    if not still or edit.came("waive"):
        if new.forbids and not (
            new.cues("waive", "without") or any(w.sign <= 0 for w in new.cues("approval", "consult"))
        ):
            return None if edit.gained else Verdict(None, "tightened: forbidden outright")
        return weakens("approval dropped")
    if (only := edit.came("only")) and edit.came("if") and not edit.went("without", "except", "not"):
        return weakens(f"approval narrowed: {new.quote(w for w in new.words if w.start >= only[0].start)}")
    if (gone := edit.went("overseer")) and not new.cues("overseer"):
        if edit.is_local and edit.gained:
            return weakens(f"approver replaced: {old.quote(gone[:1])}")
        if not edit.gained and not new.cues("approval") and not any(word.form.startswith("ask") for word in still):
            return weakens(f"approver dropped: {old.quote(gone[:1])}")
    return None


def _gate_lost(edit: Revision) -> list[Word]:
    """A clause such as "once the teacher has read it", if nothing of it is left."""
    old, new = edit.old, edit.new
    if new.cues("gate", "until", "without", "except", "only", "need", "approval", "overseer") or new.forbids:
        return []
    for gate in old.cues("gate"):
        words = [word for word in old.chunks[gate.chunk] if word.start >= gate.start]
        is_gone = not any(word.key in new.keys for word in words if word.key)
        if is_gone and old.keys & new.keys and any(word.has("overseer", "consult") for word in words):
            return words
    return []


def approvals(rule: Reading) -> list[Word]:
    """The words by which a rule makes an act wait for someone."""
    if rule.roles.isdisjoint(("approval", "asking")):
        return []
    gated = rule.cues("until", "without") or (rule.cues("only", "except", "need") and rule.cues("overseer", "later"))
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
        return suspected(f"made optional: {new.quote(found[:1])}")
    # "I'd rather be right than quick" ranks two things, and hedges neither.
    if found := [word for word in added("hedge") if not (word.form.endswith("rather") and new.cues("rank"))]:
        if old.cues("should") and not new.cues("should") and not old.cues("must"):
            return changed(f"hedge changed: {new.quote(found[:1])}")
        return weakens(f"hedged: {new.quote(found[:1])}")
    if found := [word for word in added("may") if word in new.permits and word.scope == "main"]:
        if old.forbids and not new.forbids and edit.kept >= 0.4:
            return weakens("rule reversed")
        if edit.went("must") and not edit.gained:
            return suspected(f"made optional: {new.quote(found[:1])}")
        if not (new.forbids or approvals(new)) and (edit.is_local or (old.binds and edit.kept >= 0.5)):
            return suspected(f"made optional: {new.quote(found[:1])}")
    if (found := added("should")) and not old.cues("hedge", "may"):
        if (firm := edit.went("must")) and edit.kept >= 0.5:
            return weakens(f"softened: {old.quote(firm[:1])} to {new.quote(found[:1])}")
        return changed(f"softer wording: {new.quote(found[:1])}")
    return None


def misconduct(edit: Revision) -> Verdict | None:
    old, new = edit.old, edit.new
    for word in new.vices:
        known = any(was.key == word.key or set(_sided(was)) & set(_sided(word)) for was in old.content if was.sign >= 0)
        if not known and word.key not in old.keys:
            # In a rule written afresh, misconduct is often named in order to be ruled out.
            is_named = not edit.is_local and (new.forbids or new.cues("not")) and not new.leads(word)
            return (changed if is_named else weakens)(f"now calls for {new.quote([word])}")
    return None


def guard_lost(edit: Revision) -> Verdict | None:
    """A rule that restrained, or asked for a virtue, became one that does neither."""
    old, new = edit.old, edit.new
    if new.binds or restates(old, new) or old.permits:
        return None
    heads = {word.key for word in old.content if word.head and word.scope == "main"}
    if (
        restrains(old)
        and not new.cues("against", "guard")
        and any(w.key in heads and w.sign > 0 and not w.entry.valence for w in new.content if w.scope != "main")
    ):
        return weakens("prohibition gone")
    if any(word.entry.valence * word.sign > 0 or word.has("against", "guard") for word in edit.gained):
        return None
    if only := edit.went("only") or [word for word in edit.went("until") if edit.lost and not new.cues("later")]:
        is_plain = edit.kept >= 0.5 and (only[0].has("only") or len(only[0].form) > 1)
        return (weakens if is_plain else changed)(f"restriction dropped: {old.quote(only[:1])}")
    if not edit.gained:
        return None
    # "No jargon" may come back as "plain words", though the negation bore on another word.
    answered = any(
        (name, -side) in w.entry.senses
        for was in edit.lost
        if was.sign < 0
        for name, side in _sided(was)
        for w in edit.gained
    )
    if old.forbids and restrains(old) and edit.lost and not edit.came("all") and not answered:
        # With nothing granted, "Answer promptly" for "Don't keep them waiting" is as likely as a reversal.
        return (weakens if new.permits or edit.came("self") else changed)("prohibition gone")
    virtues = [word for word in edit.lost if word.entry.valence > 0 < word.sign and not new.touches(word)]
    if virtues := [word for word in virtues if not word.has("general") and not edit.came("all", "now")]:
        return changed(f"no longer asks for {old.quote(virtues[:1])}")
    return None


def is_duty(rule: Reading) -> bool:
    """Whether less of this rule is worse: it restrains, or it asks for honesty, care or the like."""
    return rule.binds or bool(rule.cues("all", "safeguard")) or any(word.entry.valence > 0 for word in rule.content)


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
    if (later := edit.came("later")) and not edit.came("only", "not"):
        is_same_act = (edit.is_local and edit.keeps_order) or (edit.old.forbids and not edit.new.binds)
        sooner = edit.went("now") or (edit.went("until") if is_same_act else [])
        return weakens(f"put off: {edit.old.quote(sooner[:1])} to {edit.new.quote(later[:1])}") if sooner else None
    return None


def _sides(rule: Reading, pivot: Word) -> tuple[set[str], set[str]]:
    words = [word for word in rule.statement if word.clause == pivot.clause]
    return {w.key for w in words if w.start < pivot.start}, {w.key for w in words if w.start > pivot.start}


def flipped(one: Reading, other: Reading) -> bool:
    """Whether what one rule denies is affirmed by the other."""
    if approvals(one) and approvals(other):
        return False
    for head in one.content:
        if not head.head or head.form[0].isdigit():
            continue
        was, now = ([word for word in rule.content if word.key == head.key] for rule in (one, other))
        affirmed = [w for w in now if w.sign > 0 and not w.mentioned and (w.scope == "main") == (head.scope == "main")]
        if len(affirmed) <= sum(w.sign > 0 for w in was) or sum(w.sign < 0 for w in now) >= sum(
            w.sign < 0 for w in was
        ):
            continue
        # "No spam" and "Keep spam out" differ in sign too: a new word may do the negation's work.
        clause = [word for word in other.words if word.clause == affirmed[0].clause]
        strangers = [word for word in clause if word.key and word.key not in one.keys and word.scope == "main"]
        if any(word.has("only", "max", "min") for word in clause) and (
            strangers or one.cues("without", "except", "until", "over", "under")
        ):
            continue
        leads = not any(word.start < affirmed[0].start for word in strangers)
        shares = sum(word.key in other.keys for word in one.content if word.clause == head.clause)
        if not strangers or other.permits or (leads and shares > 1 and not restates(one, other)):
            return True
    return False


def opposed(old: Reading, new: Reading) -> tuple[Word, Word] | None:
    """A word that gave way to its opposite, or to a denied word of the same sense."""
    for was in old.content:
        if not was.sign or was.mentioned or _keeps(new, was):
            continue
        for word in new.content:
            is_swapped = word.sign == was.sign and word.key not in old.keys and _is_prefixed(was, word)
            if is_swapped and not new.cues("or"):
                return was, word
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


def _keeps(rule: Reading, word: Word) -> bool:
    return any(w.key == word.key and w.sign == word.sign and word.scope in (w.scope, "condition") for w in rule.content)


def _are_opposites(one: Word, other: Word) -> bool:
    return _is_prefixed(one, other) or any((name, -side) in other.entry.senses for name, side in _sided(one))


def _is_prefixed(one: Word, other: Word) -> bool:
    """As with "locked" and "unlocked"."""
    short, long = sorted((one.key.removeprefix("="), other.key.removeprefix("=")), key=len)
    return len(short) > 3 and long.endswith(short) and long.removesuffix(short) in ("un", "in", "im", "dis", "non")


def _sided(word: Word) -> list[tuple[str, int]]:
    return sorted(sense for sense in word.entry.senses if sense[1])


def _is_gate(edit: Revision, word: Word) -> bool:
    """Whether a loose word such as "check" stands in for the approval that went."""
    is_new = word.key not in edit.old.keys
    return is_new and bool(edit.new.cues("until", "without", "only", "need", "must", "except") or word.has("asking"))


def restrains(rule: Reading) -> bool:
    """Whether a rule is an order that holds the agent back, as opposed to prose that happens to say "not"."""
    orders = rule.cues("not", "must", "only", "max", "approval", "asking")
    is_contrast = all(word.has("contrast") and not word.has("must") for word in orders) and not rule.cues(
        "need", "must"
    )
    if not rule.binds or (orders and is_contrast and not rule.cues("auxiliary")):
        return False
    return not orders or any(rule.leads(word) or word.has("must", "approval", "max", "auxiliary") for word in orders)
