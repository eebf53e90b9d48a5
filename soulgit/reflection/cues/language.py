"""What a language must provide. Patterns are kept as text, to be compiled on first use and matched in any case."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple

Stance = Literal["do", "avoid", "may", "need_not", "retract"]
"""The first two give an instruction. The others only take one back."""


class Form(NamedTuple):
    """One way to say it. The pattern covers a whole clause, and its group `body` is what the clause is about."""

    pattern: str
    stance: Stance
    rule: str = ""
    """A template over the pattern's groups. Without one, the form can back a rule but not word it."""
    firm: bool = False
    """Whether the form alone says that it is meant to last."""
    needs_lasting: bool = False
    """Whether it counts only beside a phrase such as "from now on"."""
    grammar: Callable[[str], str | None] = str
    """Turns the body into a command, or refuses it with None."""


@dataclass(frozen=True)
class Language:
    script: str
    cue: str
    """Something that every form contains. Most sentences lack it, and are read no further."""
    forms: tuple[Form, ...]
    """Tried in order."""
    opener: str
    """Words before an instruction that add nothing to it."""
    closer: str
    """The same after it."""
    lasting: str
    """Says that an instruction is meant to last; taken out of the rule."""
    scope: str
    """A first clause that limits an instruction, and so stays in the rule."""
    new_clause: str
    """After a comma, starts a new thought."""
    comma: str
    exception: str
    """Starts an exception, which stays in the rule."""
    concession: str
    """After an instruction, hints at an exception in other words."""
    degree: str
    """Makes a ban a matter of degree."""
    one_off: str
    """Ties a sentence to the moment."""
    pointing: str
    """Makes a rule meaningless outside its conversation."""
    question: str
    reported: str
    """The sentence passes on someone else's words."""
    never_mind: str
    """Takes back the instruction just given."""
    negation: str
    unless: str
    """Turns a ban into a duty: "never X without Y" says "always Y before X"."""
    without: str
    """Lifts a duty: "X without Y" says the opposite of "always Y before X"."""
    preference: str
    """Marks a note in the agent's memory as being about what its user wants."""
    failure: str
    filler: str
    """Words that tell no two instructions apart, separated by spaces."""
    synonyms: dict[str, str]
    """A concept's English name, and the words for it."""
    phrases: dict[str, str]
    """The same for patterns that span words."""
    headings: dict[str, tuple[str, ...]]
    """For each kind of rule, patterns for the section keys that suit it, best first."""
    finish: Callable[[str, str], str]
    """Joins a scope and a rule into a sentence that makes sense in a soul, where "I" is not the user."""
