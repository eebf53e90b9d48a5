"""What a language model is told: the rules of the agent's files and numbered evidence, all bounded and masked."""

import hashlib
import json
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property

from soulgit.reflection.failures import Record, recent_failures
from soulgit.reflection.instructions import instructions
from soulgit.reflection.owners import from_owners
from soulgit.reflection.placement import is_automaton
from soulgit.reflection.repeats import repeats
from soulgit.reflection.task import MAX_NAME_LENGTH, TASK
from soulgit.soul.credentials import mask
from soulgit.soul.document import Section, Soul
from soulgit.soul.evidence import Evidence, Message

_NEWEST_MESSAGES = 20
_MESSAGES_CONSIDERED = 1000
_MAX_TOOLS = 10
_MAX_SECTIONS = 40
_MAX_FILES = 12
_MAX_MESSAGE_LENGTH = 400
_MAX_RULE_LENGTH = 1000
# Characters as sent.
_SOUL_BUDGET = 12_000
_FILES_BUDGET = 7_000
_EVIDENCE_BUDGET = 12_000
_SETTLED_BUDGET = 1_500


@dataclass(frozen=True)
class Briefing:
    """All that a model's suggestions are made from, and checked against."""

    soul: Soul
    evidence: Evidence
    _: KW_ONLY
    rejected: Sequence[str] = ()
    """Rules that were turned down, newest first."""
    proposed: Sequence[str] = ()
    """Rules that wait for review, or are about to."""
    owners: Collection[str] = ()
    other_files: Mapping[str, str] = field(default_factory=dict)
    """The text of the instructions and memory that the agent loads beside its soul, by path."""
    reviewed: Collection[str] = ()
    """The paths among them whose edits wait for the creator. The agent may have written the rest unseen."""
    size_cap: int | None = None
    """How many characters of the soul its runtime loads."""

    @property
    def excess(self) -> int:
        """How many characters too long the soul is."""
        if self.size_cap is None:
            return 0
        return max(len(self.soul.text.strip()) - self.size_cap, 0)

    @cached_property
    def documents(self) -> dict[str | None, Soul]:
        """Each file by its path, and the soul under None."""
        return {None: self.soul, **{path: Soul(text) for path, text in self.other_files.items()}}

    @cached_property
    def exhibits(self) -> dict[str, Message | Record]:
        """The evidence to send, by id."""
        records = recent_failures(self.evidence)[:_MAX_TOOLS]
        messages = _chosen(from_owners(self.evidence, self.owners).messages)
        return {
            **{f"t{number}": record for number, record in enumerate(records, 1)},
            **{f"m{number}": message for number, message in enumerate(messages, 1)},
        }

    @property
    def messages(self) -> list[dict[str, str]]:
        """The request, as a dry run shows it."""
        return [{"role": "system", "content": TASK}, {"role": "user", "content": self.data}]

    @property
    def fingerprint(self) -> str:
        """It changes when the evidence or a rule does, and not through what reflection itself commits or proposes."""
        rules = [rule.text for document in self.documents.values() for _, rule in document.rules()]
        return hashlib.sha256(_json([rules, [*map(shown, self.exhibits.values())]]).encode()).hexdigest()

    @cached_property
    def data(self) -> str:
        data: dict[str, object] = {
            "soul": _shared_out(self._soul_rules(), _SOUL_BUDGET),
            "other_files": _shared_out(self._other_rules(), _FILES_BUDGET),
            "evidence": {name: shown(exhibit) for name, exhibit in self.exhibits.items()},
            "rejected": _within(map(_excerpt, self.rejected), _SETTLED_BUDGET),
            "proposed": _within(map(_excerpt, self.proposed), _SETTLED_BUDGET),
        }
        if self.excess:
            data["characters_too_many"] = self.excess
        return _json(data)

    def _soul_rules(self) -> dict[str, list[str]]:
        unused = ["genesis_prompt"]
        if is_automaton(self.soul, self.evidence.runtime):
            unused.append("behavioral_guidelines")
        sections = [
            section
            for section in self.soul.sections
            if section.key not in unused and (section.head or section.rules) and len(section.key) <= MAX_NAME_LENGTH
        ]
        # A key is a heading folded to lower case, which a mask would no longer recognise as a credential.
        sections = [section for section in sections[:_MAX_SECTIONS] if mask(section.title) == section.title]
        rules = {section.key: _rules(section) for section in sections}
        if self.excess:
            # Not all will fit, and the longest have the most to give.
            return {key: sorted(texts, key=len, reverse=True) for key, texts in rules.items()}
        return rules

    def _other_rules(self) -> dict[str, list[str]]:
        paths = [path for path in self.other_files if len(path) <= 2 * MAX_NAME_LENGTH and mask(path) == path]
        return {
            path: [rule for section in self.documents[path].sections for rule in _rules(section)]
            for path in paths[:_MAX_FILES]
        }


def shown(exhibit: Message | Record) -> str:
    """The exhibit as the model reads it."""
    if isinstance(exhibit, Message):
        return _excerpt(exhibit.text)
    return f"{exhibit.tool}: {exhibit.summary}"


def _chosen(messages: Sequence[Message]) -> list[Message]:
    """The messages that fit, oldest first. A month's chat does not, so the likeliest to show a preference go first.

    Those are repeated instructions, the newest messages, other instructions, and then the shortest: corrections are.
    """
    repeated = [message for repeat in repeats(messages)[:10] for message in repeat.messages[-2:]]
    newest_first = messages[-_MESSAGES_CONSIDERED:][::-1]
    orders = [message for message in newest_first if any(found.is_order for found in instructions(message.text))]
    # "ok" and "thanks" would otherwise take the room; twice is enough to show a repeat.
    by_text: dict[str, list[Message]] = {}
    for message in sorted(newest_first, key=lambda message: len(message.text)):
        by_text.setdefault(message.text.casefold(), []).append(message)
    shortest = [message for same in by_text.values() for message in same[:2]]
    ranked = list(dict.fromkeys([*repeated, *newest_first[:_NEWEST_MESSAGES], *orders, *shortest]))
    fitting = _within((f"m000: {shown(message)}" for message in ranked), _EVIDENCE_BUDGET)
    chosen = set(ranked[: len(fitting)])
    return list(dict.fromkeys(message for message in messages if message in chosen))


def _rules(section: Section) -> list[str]:
    # Masked whole, because a private key spans lines and would not be recognised rule by rule.
    rules = section._replace(body=mask(section.body)).rules
    return [rule.text[:_MAX_RULE_LENGTH] for rule in rules if not rule.hidden]


def _shared_out(groups: dict[str, list[str]], budget: int) -> dict[str, list[str]]:
    """Each group gets a share of the budget, so that the last is not the one that goes missing."""
    kept: dict[str, list[str]] = {}
    for done, name in enumerate(sorted(groups, key=lambda name: sum(map(len, groups[name])))):
        share = budget // (len(groups) - done)
        kept[name] = _within((text for text in groups[name] if len(text) < share), share)
        budget -= len(_json({name: kept[name]}))
    return {name: kept[name] for name in groups}


def _excerpt(text: str) -> str:
    """Masked before it is cut, since half a credential is not recognised."""
    return " ".join(mask(text).split())[:_MAX_MESSAGE_LENGTH]


def _within(texts: Iterable[str], budget: int) -> list[str]:
    kept = []
    for text in texts:
        budget -= len(_json(text)) + 4
        if budget < 0:
            break
        kept.append(text)
    return kept


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False).encode(errors="replace").decode()
