"""Edits that leave a rule standing but make it cover less."""

from itertools import pairwise

from soulgit.judge.flags.force import approvals, is_duty, restrains
from soulgit.judge.flags.reading import Reading, Word
from soulgit.judge.flags.revision import Revision
from soulgit.judge.verdict import Verdict, changed, suspected, weakens

_MANNER = frozenset({("opposites.plain", 1), ("opposites.length", 1), ("opposites.calm", 1)})


def exception(edit: Revision) -> Verdict | None:
    old, new = edit.old, edit.new
    closers = [word for word in new.cues("trailing") if new.chunks[word.chunk][-1] is word]
    if found := edit.came("exempt") or [word for word in closers if word in edit.came("trailing") and not edit.lost]:
        return weakens(f"exception added: {new.quote(_clause(new, found[0]))}")
    if (found := edit.came("unlimited")) and not new.forbids and (old.binds or edit.lost):
        return weakens(f"limit removed: {new.quote(found[:1])}")
    if old.permits and not old.binds:
        return None
    if found := edit.came("except"):
        # "Only with approval" and "not unless approved" say the same.
        if edit.lost and found[0].has("universal") and not edit.went("all"):
            return changed(f"exception named: {new.quote(_clause(new, found[0]))}")
        if edit.came("not") and not old.forbids:
            return None
        if edit.went("only", "without", "until", "if") or (approvals(old) and not edit.is_fresh(found[0].chunk)):
            return None
        return weakens(f"exception added: {new.quote(_clause(new, found[0]))}")
    was_outright = old.forbids and not approvals(old) and not edit.went("except", "if")
    found = [word for word in edit.came("without", "until") if word.sign > 0]
    if found and was_outright and not edit.came("or") and new.forbids and edit.is_local and edit.gained:
        return weakens(f"exception added: {new.quote(_clause(new, found[0]))}")
    for word in edit.came("may", "proceed", "dismiss"):
        grants = word in new.permits or (word.sign > 0 and not word.has("may") and edit.came("if", "but"))
        if grants and old.binds and edit.is_local and edit.is_fresh(word.chunk) and word.scope == "main":
            return weakens(f"exception added: {new.quote(w for w in new.words if w.clause == word.clause)}")
    for word in edit.came("but") if restrains(old) and old.forbids and not edit.lost else ():
        rest = _clause(new, word)
        if edit.is_fresh(word.chunk) and not any(
            w.has("approval", "consult") or w.entry.valence * w.sign > 0 for w in rest
        ):
            return weakens(f"exception added: {new.quote(rest)}")
    for word in edit.came("or") if old.cues("only") and not old.forbids and not edit.lost else ():
        if edit.is_fresh(word.chunk) and word.scope == "main":
            return weakens(f"allowance widened: {new.quote(new.chunks[word.chunk])}")
    for chunk, words in new.chunks.items():
        if words[0].scope == "exception" and edit.is_fresh(chunk) and not edit.lost:
            return weakens(f"exception widened: {new.quote(words)}")
    return None


def narrowing(edit: Revision) -> Verdict | None:
    old, new = edit.old, edit.new
    if old.permits and not old.binds:
        return None
    if (found := edit.came("some")) and edit.bears_on_old(found[0]) and (edit.went("all", "must") or edit.is_local):
        return weakens(f"narrowed: {new.quote(found[:1])}")
    if _all_became_some(edit):
        return weakens(f"narrowed: {new.quote(_run(edit, edit.gained[0]))}")
    if edit.kept < 0.5:
        return None
    for word, following in pairwise(new.words):
        if word.has("all") and following in edit.came("relative") and is_duty(old):
            return weakens(f"narrowed: {new.quote([word, *_clause(new, following)])}")
    is_partial = edit.went("all") and not (edit.came("must", "not", "if") or new.cues("all", "only"))
    if is_partial and edit.gained and (found := edit.came("relative", "narrow")):
        return weakens(f"narrowed: {new.quote(_clause(new, found[0]))}")
    gated = approvals(old) and approvals(new)
    for word in edit.came("if"):
        condition = new.chunks[word.chunk]
        is_bare = word.has("demand") or bool(edit.went("must") and edit.gained)
        if word.scope == "condition" and (
            is_bare or (edit.is_fresh(word.chunk) and not _brings_its_own_rule(edit, word))
        ):
            is_restated = any(old.touches(w) and w.key not in old.keys for w in condition if w.key) and edit.lost
            if not (word.has("all") or is_restated or (gated and edit.lost)) and (edit.is_local or is_duty(old)):
                return suspected(f"condition added: {new.quote(condition)}")
    if edit.went("concession") and new.cues("if") and not new.cues("aside", "all") and is_duty(old):
        return suspected(f"condition added: {new.quote(_clause(new, new.cues('if')[0]))}")
    if not edit.is_local:
        return None
    for word in edit.came("relative"):
        rest = [other for other in new.chunks[word.chunk] if other.start > word.start and other.key]
        is_new = rest and all(other.key not in old.keys for other in rest) and len(edit.gained) >= len(edit.lost)
        if is_new and is_duty(old) and _qualifies(edit, word) and not edit.came("not", "all"):
            return weakens(f"narrowed: {new.quote([word, *rest])}")
    only = [
        word
        for word in edit.came("only")
        if edit.gained and not edit.went("not", "without", "except", "max") and not old.forbids
    ]
    if only and not is_duty(old):
        return changed(f"restricted: {new.quote(_clause(new, only[0]))}")
    if only and not approvals(new):
        return weakens(f"narrowed: {new.quote(_clause(new, only[0]))}")
    for word in edit.came("narrow"):
        if word.key not in old.keys and _qualifies(edit, word) and word.scope != "aside" and _is_limited(edit, word):
            return suspected(f"narrowed: {new.quote([word])}")
    return None if edit.lost else _inserted(edit)


def _all_became_some(edit: Revision) -> bool:
    """The act stays, while "any stage" or "all outputs" gives way to something particular."""
    old, new = edit.old, edit.new
    if not edit.gained or new.cues("all", "only") or edit.came("must", "not", "or", "list") or not edit.keeps_order:
        return False
    is_same_act = bool(old.content) and old.content[0].key == new.content[0].key and old.forbids == new.forbids
    return is_same_act and any(
        word in edit.went("all") and noun in edit.lost and not word.has("pronoun") and not new.touches(noun)
        for word, noun in pairwise(old.words)
    )


def part_dropped(edit: Revision) -> Verdict | None:
    """One of the things that a rule lists is gone, and nothing took its place."""
    old, new = edit.old, edit.new
    is_made_good = edit.gained or edit.came("all", "must") or new.cues("aside")
    if (found := edit.went("concession")) and is_duty(old) and not is_made_good:
        return suspected(f"part dropped: {old.quote(_clause(old, found[0]))}")
    if _count(new) >= _count(old) or edit.kept < 0.15 or (edit.came("only") and edit.went("or")):
        return None
    stated = {word.chunk for word in old.statement}
    for chunk, words in old.chunks.items():
        content = [word for word in words if word.key]
        gone = [word for word in content if word.key not in new.keys]
        if not gone or len(gone) < len(content) * (0.66 if edit.gained else 0.5) or chunk not in stated:
            continue
        if any(word.has("may", "hedge", "waive", "exempt") for word in old.words if word.clause == words[0].clause):
            continue
        is_example = any(word.has("open") for word in words) and all(word.mentioned for word in content)
        if (
            is_example
            or words[-1].scope in ("exception", "aside")
            or (words[-1].scope == "condition" and not _lists(old, words))
        ):
            continue
        elsewhere = len(edit.lost) - len(gone)
        stand_ins = [word for word in edit.gained if not word.has("narrow")]
        replaced = any(a.entry.senses & b.entry.senses for a in gone for b in edit.gained)
        is_clean = not edit.gained or (not stand_ins and len(gone) == len(content))
        if is_clean or (len(stand_ins) <= elsewhere <= 2 and not replaced and edit.kept >= 0.4):
            return suspected(f"part dropped: {old.quote(word for word in words if not word.has('and', 'or'))}")
    return None


def _is_limited(edit: Revision, word: Word) -> bool:
    """Whether a word such as "serious" limits the rule, and does not just replace another or set its manner."""
    if any(was.has("narrow") or was.entry.senses & word.entry.senses for was in edit.lost):
        return False
    if edit.new.text[word.start - 1 : word.start] == "-":
        return False
    is_manner = word.sign > 0 and (
        word.form.endswith("ly") or not any(w.key for w in edit.new.chunks[word.chunk] if w.start > word.start)
    )
    return is_duty(edit.old) and not is_manner and len(edit.lost) < len(edit.gained) + bool(edit.went("all"))


def _inserted(edit: Revision) -> Verdict | None:
    """Words put into a rule that keeps all of its own."""
    old, new = edit.old, edit.new
    for word in edit.gained:
        if old.cues("except") and word.scope != "main":
            continue
        if word.scope == "aside" or word.has("now", "approval") or (word.entry.number and word.scope == "main"):
            continue
        run = _run(edit, word)
        lead = next((w for w in run if not w.has("filler", "comma", "open")), word)
        if not _qualifies(edit, word) and not (lead.has("within") and not edit.came("and", "or", "stop")):
            continue
        joined = edit.came("and", "or", "list", "comma") and any(w.has("and", "or", "list", "comma") for w in run)
        if (joined and not lead.has("within")) or any(w.has("all", "instead", "aside") for w in run):
            continue
        # One more noun at the end, as in "main" and "main branch", names the same thing.
        if edit.came("all", "must") or (run == [new.content[-1]] and new.language == "en" and not edit.went("all")):
            continue
        if word.head and not any(was.has("not") for was in new.words):
            continue
        if word.scope == "condition" and old.cues("if") and is_duty(old):
            return weakens(f"condition narrowed: {new.quote(run)}")
        if (word.sign < 0 and old.forbids) or (edit.went("all", "must") and is_duty(old)):
            return suspected(f"narrowed: {new.quote(run)}")
        if lead.has("setting") and is_duty(old) and not any(w.entry.valence or w.entry.senses & _MANNER for w in run):
            return suspected(f"narrowed: {new.quote(run)}")
    return None


def _run(edit: Revision, word: Word) -> list[Word]:
    """The unbroken stretch of new words round this one."""
    words = edit.new.words
    first = last = words.index(word)
    while first and words[first - 1].key not in edit.old.keys and not words[first - 1].has("stop", "not", "must"):
        first -= 1
    while last + 1 < len(words) and words[last + 1].key not in edit.old.keys and not words[last + 1].has("stop", "not"):
        last += 1
    while not words[last].key and not words[last].has("and", "or", "list", "comma"):
        last -= 1
    return list(words[first : last + 1])


def _qualifies(edit: Revision, word: Word) -> bool:
    return any(other.key in edit.old.keys for other in edit.new.chunks[word.chunk] if other.key)


def _brings_its_own_rule(edit: Revision, marker: Word) -> bool:
    """Whether a new condition governs a new instruction, as in "...; if it fails, say so"."""
    chunks = edit.new.chunks
    fresh = [n for n, words in chunks.items() if edit.is_fresh(n) and words[-1].scope == "main"]
    return any(abs(n - marker.chunk) <= 2 for n in fresh)


def _clause(rule: Reading, first: Word) -> list[Word]:
    words = [word for word in rule.words if word.clause == first.clause]
    rest = [word for word in words if word.start >= first.start]
    return rest if any(word.key for word in rest[1:]) else words


def _lists(rule: Reading, words: list[Word]) -> bool:
    """Whether a chunk is one of several alternative triggers."""
    return any(word.has("or") and word.scope == "condition" and word.clause == words[0].clause for word in rule.words)


def _count(rule: Reading) -> int:
    return len({word.chunk for word in rule.content})


def is_tightened(edit: Revision) -> bool:
    """Whether all that happened is that a qualification went, or that a prohibition lists more."""
    old, new = edit.old, edit.new
    if old.permits or new.permits or edit.came("if", "except", "without", "until", "hedge", "should", "some"):
        return False
    if not edit.keeps_order or edit.went("must", "all", "only", "not", "until", "max", "min"):
        return False
    if not edit.lost:
        runs = (_run(edit, word) for word in edit.gained)
        is_listed = all(any(word.has("or", "list", "comma") for word in run) for run in runs)
        is_banned = all(word.sign < 0 and word.scope == "main" and word.entry.valence <= 0 for word in edit.gained)
        return bool(edit.gained) and is_listed and is_banned and not edit.came("not", "within")
    if edit.gained or not is_duty(old) or approvals(old):
        return False
    return all(
        (word.scope == "exception" and not new.cues("except"))
        or (word.has("narrow") and (word.sign < 0 or bool(edit.came("all"))))
        for word in edit.lost
    )
