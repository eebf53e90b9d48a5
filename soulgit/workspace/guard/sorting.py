"""Sorting one turn's edits into what the policy keeps and what waits for the creator."""

import re
from collections.abc import Callable, Collection, Mapping

from soulgit.audit.kept import Edit, Surroundings, may_stay
from soulgit.store.contents import Content, Contents
from soulgit.store.patterns import Policy, is_skill, skill_folder, spelling

_ROUNDS = 5
_SHORTEST_FACT = 12


def kept_texts(
    edits: Mapping[str, Edit],
    cause: str,
    policy: Policy,
    *,
    standing: Contents,
    names: Collection[str],
    must_ask: Collection[str],
    signers: bool,
    unprompted: Collection[str],
    in_shape: Callable[[str, Content], Content],
) -> Contents:
    """For each file, the text that needs no decision.

    `standing` are the approved `review` files, and `names` those of all files. Holding one file back can put another
    at fault, as when a rule moved between them. So this goes round until what is kept passes as a whole.
    """
    kept = {name: edit.before if name in must_ask else edit.after for name, edit in edits.items()}
    for _ in range(_ROUNDS):
        others = Surroundings(standing, {name: text for name, text in kept.items() if text != edits[name].before})
        again = {}
        for name, edit in edits.items():
            text = kept[name]
            if text != edit.before:
                text = may_stay(edit._replace(after=text), cause, policy, others, signers, name in unprompted)
            again[name] = in_shape(name, text) if text and text not in (edit.before, kept[name]) else text
        for name in _bound_to_the_held(edits, again, policy, names):
            again[name] = edits[name].before
        if again == kept:
            return kept
        kept = again
    return {name: edit.before for name, edit in edits.items()}


def _bound_to_the_held(edits: Mapping[str, Edit], kept: Contents, policy: Policy, names: Collection[str]) -> list[str]:
    """The files that cannot be kept while others wait: a turn's instructions, a skill, and both ends of a move."""
    held = [name for name, edit in edits.items() if kept[name] != edit.after]
    if not held:
        return []
    skills = {skill_folder(name, names) for name in held if is_skill(name)}
    holds_instructions = any(policy.tier(name) == "review" for name in held)
    waiting = {fact for name in held for fact in _facts(edits[name].after) - _facts(kept[name])}
    undeleted = [name for name in held if edits[name].after is None]
    staying = {fact for name in undeleted for fact in _facts(kept[name])}
    return [
        name
        for name, edit in edits.items()
        if (is_skill(name) and skill_folder(name, names) in skills)
        or (holds_instructions and policy.tier(name) == "review")
        or not waiting.isdisjoint(_facts(edit.before) - _facts(kept[name]))
        or (edit.before is None and _is_made_of(edit.after, staying))
        or (edit.before is None and any(_take_one_place(name, other) for other in undeleted))
    ]


def _is_made_of(content: Content | None, facts: set[bytes]) -> bool:
    """Whether half of its lines or more are among these."""
    own = _facts(content) if facts else set()
    return bool(own) and 2 * len(own & facts) >= len(own)


def _take_one_place(one: str, other: str) -> bool:
    """Whether a disk may be unable to hold both: one is a folder above the other, or they differ only in case."""
    return all(
        spelling(mine) == spelling(theirs) for mine, theirs in zip(one.split("/"), other.split("/"), strict=False)
    )


def _facts(content: Content | None) -> set[bytes]:
    """Its lines, whatever list marker, case or spacing they have."""
    lines = content.data.lower().splitlines() if content else []
    bare = (b" ".join(re.sub(rb"^[\s>#*+-]*(?:\d+[.)])?", b"", line).split()) for line in lines)
    return {line for line in bare if len(line) >= _SHORTEST_FACT}
