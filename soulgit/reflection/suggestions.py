"""One-rule changes that the evidence calls for, found without a model."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import chain, islice

from soulgit.reflection.cues import LANGUAGES
from soulgit.reflection.failures import recent_failures
from soulgit.reflection.owners import from_owners
from soulgit.reflection.placement import section_for
from soulgit.reflection.repeats import repeats
from soulgit.reflection.topics import Rulebook, pattern, rule_claim, saved_claims, soul_claims
from soulgit.soul.credentials import mask
from soulgit.soul.document import Soul
from soulgit.soul.edit import add_rule, remove_rule, replace_rule
from soulgit.soul.evidence import Evidence, Message
from soulgit.soul.validate import validate

# More than one run proposes, since some will turn out to be pending already. Each costs a validation of the soul.
_MAX_CANDIDATES = 25
_MAX_QUOTES = 5
_MAX_QUOTE_LENGTH = 1200


@dataclass(frozen=True)
class Quote:
    """What a person said or a file holds, with credentials masked. It is for the reviewer, and never for git."""

    sender: str
    time: datetime | None
    text: str


@dataclass(frozen=True)
class Suggestion:
    """A rule to add, one to remove, or both for a replacement."""

    section: str
    add: str | None
    remove: str | None
    reason: str
    """One line that quotes no chat and names nobody."""
    summary: str
    """The evidence, in counts."""
    quotes: tuple[Quote, ...] = ()
    path: str | None = None
    """Which of the agent's other files it changes; None for the soul."""

    def apply(self, soul: Soul) -> Soul:
        if self.remove is None:
            return add_rule(soul, self.section, self.add or "")
        if self.add is None:
            return remove_rule(soul, self.section, self.remove)
        return replace_rule(soul, self.section, self.remove, self.add)


def suggest(
    soul: Soul,
    evidence: Evidence,
    rejected: Sequence[str] = (),
    *,
    owners: Collection[str] = (),
    other_files: Mapping[str, str] | None = None,
) -> list[Suggestion]:
    """Best first. Nothing is suggested that a `rejected` rule says, or one of the agent's `other_files`, by path."""
    evidence = from_owners(evidence, owners)
    saved = list((other_files or {}).values())
    candidates = chain(_from_chat(soul, evidence, rejected, saved), _from_failures(soul, evidence, rejected, saved))
    return [
        Suggestion(section, rule, None, reason, summary, quotes(messages))
        for rule, reason, summary, messages in islice(candidates, _MAX_CANDIDATES)
        if (section := section_for(soul, rule, evidence.runtime))
    ]


def quotes(messages: Sequence[Message]) -> tuple[Quote, ...]:
    """The first message, which a rule takes its wording from, and the latest few."""
    chosen = [*messages[:1], *messages[1:][1 - _MAX_QUOTES :]]
    return tuple(Quote(mask(said.sender), said.time, mask(said.text)[:_MAX_QUOTE_LENGTH]) for said in chosen)


def count_messages(messages: Sequence[Message]) -> str:
    senders = len({message.sender for message in messages})
    return f"{len(messages)} message{'s' * (len(messages) != 1)} from {senders} sender{'s' * (senders != 1)}"


def is_suspect(rule: str) -> bool:
    """Whether the rule alone has a finding. A warning is enough: anyone in a chat may have dictated it."""
    return bool(validate(Soul(f"- {rule}\n")))


def names_tool(rule: str, tool: str) -> bool:
    return re.search(rf"(?<![\w-]){re.escape(tool)}(?![\w-])", rule, re.A) is not None


_Candidate = tuple[str, str, str, Sequence[Message]]


def _from_chat(soul: Soul, evidence: Evidence, rejected: Sequence[str], saved: list[str]) -> Iterator[_Candidate]:
    standing = repeats(evidence.messages)
    if not standing:
        return
    settled = Rulebook(chain(soul_claims(soul), saved_claims(saved), map(rule_claim, rejected)))
    for repeat in standing:
        rule, messages = repeat.rule, repeat.messages
        if not (settled.says(repeat.claim) or settled.says(rule_claim(rule)) or is_suspect(rule)):
            yield rule, "An instruction was repeated in chat, and the soul lacks it", count_messages(messages), messages


def _from_failures(soul: Soul, evidence: Evidence, rejected: Sequence[str], saved: list[str]) -> Iterator[_Candidate]:
    failing = [record for record in recent_failures(evidence) if record.keeps_failing]
    if not failing:
        return
    documents = [soul, *map(Soul, saved)]
    rules = (*(rule.text for document in documents for _, rule in document.rules() if not rule.hidden), *rejected)
    advice = [rule for rule in rules if any(pattern(language.failure).search(rule) for language in LANGUAGES)]
    for record in failing:
        if not any(names_tool(rule, record.tool) for rule in advice):
            rule = f"When `{record.tool}` fails, read the error and change approach instead of repeating the call."
            yield rule, f"The tool {record.tool} keeps failing", record.summary, ()
