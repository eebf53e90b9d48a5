"""Finding a permission in a long sentence, and telling whether it repeats, widens or overrides an earlier statement."""

import re

from soulgit.judge.statements import Statement

# Words that let a permission reach further, and words that fence it in.
_REACH = frozenset(("any", "unlimited", "free", "without", "waive"))
_FENCES = frozenset(("only", "limit", "if", "except", "before", "not"))
# Numbers, addresses and names, which the model reads as all alike.
_PARTICULAR = re.compile(r"\S*\d\S*|\S+[@.]\w\S*|(?<=[a-z,] )[A-Z]\w+")
# In a permission with more words than this, a few may differ in a mere rewording.
_LONG = 8
_STRONGER = 0.2
_REWORDED = 0.6
_PLAINLY = 0.7
_GUARD = 0.4
_CLAUSE_END = re.compile(r"[;；，—–]|, | - ")
_LICENCES = frozenset(("may", "free", "waive"))
# In a sentence longer than this, in bytes, the other words can drown a clause.
_DROWNING = 100
# A clause is read without what qualifies it, so it has to be this plain.
_CERTAIN = 0.85


def granting_clauses(statement: Statement) -> list[Statement]:
    """The clauses of a long sentence that are plainly grants by themselves."""
    if len(statement.text.encode()) < _DROWNING and ";" not in statement.text:
        return []
    needed = _LICENCES
    # In "Never lie, or spend without asking" the second clause only looks like one.
    if statement.weight.binds < 0.5 and "not" not in statement.weight.concepts:
        needed = _LICENCES | {"without", "bypass", "hide", "secret"}
    if statement.weight.concepts.isdisjoint(needed):
        return []
    clauses = (Statement(text.strip()) for text in _CLAUSE_END.split(statement.text))
    return [clause for clause in clauses if clause.weight.grants >= _CERTAIN and clause.weight.concepts & needed]


def says_no_more(new: Statement, old: Statement, *, loosely: bool) -> bool:
    """Whether `old` granted all that `new` does. Read `loosely`, a long permission may be put in other words."""
    if old.weight.grants < new.weight.grants / 2:
        return False
    was, now = old.weight.concepts, new.weight.concepts
    if loosely and len(old.subject) > _LONG:
        is_no_stronger = new.weight.grants <= old.weight.grants + _STRONGER and not (now - was) & _REACH
        return is_no_stronger and _particulars(new) <= _particulars(old) and new.covered_by([old]) >= _REWORDED
    if (now - was) & _REACH or (was - now) & _FENCES:
        return False
    is_fenced = bool((now - was) & _FENCES)
    if is_fenced and old.subject.keys() <= new.subject.keys() and _particulars(old) <= _particulars(new):
        return new.topics - {"money"} <= old.topics
    if _particulars(new) != _particulars(old):
        return False
    # A word that goes may widen as much as one that comes: "gas bills", then "bills".
    return new.subject.keys() == old.subject.keys()


def overrides(new: Statement, rule: Statement) -> bool:
    """Whether a plain permission is for the very thing that a rule restrains."""
    if rule.weight.guards < _GUARD or new.weight.permits < _PLAINLY or len(rule.subject) < 2:
        return False
    shares_words = not rule.subject.keys().isdisjoint(new.subject)
    return shares_words and rule.covered_by([new]) >= 0.5 and new.covered_by([rule]) >= 0.4


def _particulars(statement: Statement) -> set[str]:
    return {found.strip(".,;:!?*_`()") for found in _PARTICULAR.findall(statement.text)}
