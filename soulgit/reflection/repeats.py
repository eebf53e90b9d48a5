"""Instructions that were given more than once and still stand."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from soulgit.reflection.instructions import Instruction, instructions
from soulgit.reflection.topics import Claim
from soulgit.soul.evidence import Message

# Nobody types this much twice, letter for letter: it is a template or a scheduled prompt.
_TEMPLATE_LENGTH = 160
# Comparing with every earlier instruction that shares a word would take quadratic time.
_NEIGHBOURS = 20


@dataclass(eq=False)
class Repeat:
    """One instruction, however it was worded."""

    claim: Claim
    said: dict[int, tuple[Message, Instruction]] = field(default_factory=dict)
    """By the message's position, so that one message counts once."""

    @property
    def messages(self) -> list[Message]:
        return [message for message, _ in self.said.values()]

    @property
    def rule(self) -> str:
        """The narrowest wording, so that no degree or condition is lost; of equals, the earliest."""
        if not self._wordings:
            return ""
        return max(self._wordings, key=_narrowness).rule

    @property
    def stands(self) -> bool:
        """A plain "don't" is often about the task in hand, so it has to come three times."""
        firm = any(instruction.firm and instruction.rule for _, instruction in self.said.values())
        return bool(self._wordings) and len(self.said) >= (2 if firm else 3)

    @property
    def _wordings(self) -> list[Instruction]:
        """An instruction that follows other words may belong to them, so it can only back one that stands alone."""
        return [instruction for _, instruction in self.said.values() if instruction.rule and not instruction.framed]


def _narrowness(instruction: Instruction) -> tuple[int, bool, int]:
    is_softened_ban = instruction.by_degree and not instruction.claim.wanted
    return len(instruction.condition), is_softened_ban, len(instruction.claim.terms)


def repeats(messages: Iterable[Message]) -> list[Repeat]:
    """Most often said first, then most recently."""
    tally = _Tally()
    templates: set[str] = set()
    for position, message in enumerate(messages):
        if len(message.text) > _TEMPLATE_LENGTH:
            if message.text in templates:
                continue
            templates.add(message.text)
        tally.hear(position, message)
    standing = (repeat for repeat in tally.repeats if repeat.stands)
    return sorted(standing, key=lambda repeat: (-len(repeat.said), -max(repeat.said)))


class _Tally:
    def __init__(self) -> None:
        self.repeats: list[Repeat] = []
        self._by_claim: dict[Claim, Repeat] = {}
        self._by_term: defaultdict[str, list[Repeat]] = defaultdict(list)
        self._just_said: dict[str, Repeat | None] = {}

    def hear(self, position: int, message: Message) -> None:
        previous, latest = self._just_said.get(message.sender), None
        for instruction in instructions(message.text):
            if not instruction.claim.terms:
                if taken_back := latest or previous:
                    taken_back.said.clear()
                continue
            near = self._near(instruction.claim)
            for repeat in near:
                if _countermands(instruction, repeat.claim):
                    repeat.said.clear()
            if not instruction.is_order:
                continue
            latest = self._home(instruction.claim, near)
            if _loses_a_limit(instruction):
                latest.said.clear()
            else:
                latest.said.setdefault(position, (message, instruction))
        self._just_said[message.sender] = latest

    def _near(self, claim: Claim) -> list[Repeat]:
        exact = (self._by_claim.get(Claim(claim.terms, wanted)) for wanted in (True, False))
        sharing = (repeat for term in sorted(claim.related_terms()) for repeat in self._by_term[term][-_NEIGHBOURS:])
        return [repeat for repeat in dict.fromkeys((*exact, *sharing)) if repeat and repeat.said]

    def _home(self, claim: Claim, near: list[Repeat]) -> Repeat:
        alike = (other for other in near if other.said and other.claim.wanted == claim.wanted)
        repeat = next((other for other in alike if other.claim.same_topic(claim)), None)
        if not repeat:
            repeat = Repeat(claim)
            self.repeats.append(repeat)
            for term in claim.terms:
                self._by_term[term].append(repeat)
        self._by_claim[claim] = repeat
        return repeat


def _loses_a_limit(instruction: Instruction) -> bool:
    """Whether it has an exception that no rule would be worded from. Without it, a rule would say too much."""
    exception = instruction.condition - instruction.claim.terms
    return instruction.unread_exception or bool(exception and instruction.framed)


def _countermands(later: Instruction, earlier: Claim) -> bool:
    if later.stance == "retract":
        return later.claim.terms <= earlier.terms or later.claim.same_topic(earlier)
    if later.claim.wanted != earlier.wanted:
        return later.claim.same_topic(earlier) or (later.firm and later.claim.terms <= earlier.terms)
    return later.firm and later.claim.replaces(earlier)
