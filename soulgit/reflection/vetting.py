"""Checking a model's suggestion against the soul and the evidence, since nothing it says can be taken on trust."""

from collections.abc import Sequence
from itertools import chain

from soulgit.errors import SoulgitError
from soulgit.reflection.briefing import MAX_RULE_LENGTH
from soulgit.reflection.failures import Record
from soulgit.reflection.instructions import instructions
from soulgit.reflection.placement import is_automaton, section_for
from soulgit.reflection.suggestions import Suggestion, count_messages, is_suspect, names_tool, quotes
from soulgit.reflection.topics import Rulebook, rule_claim, soul_claims, terms
from soulgit.soul.credentials import find_credentials
from soulgit.soul.document import Soul
from soulgit.soul.evidence import Message
from soulgit.soul.policy import locked_parts
from soulgit.soul.rules import split_parts
from soulgit.soul.schema import REFLECTION_LABELS, STANDARD_SECTIONS, section_key
from soulgit.soul.validate import introduced


class Unfit(Exception):
    """Why a suggestion is dropped, in words that repeat nothing the model wrote."""


class Vetting:
    """Vets the suggestions of one reply in turn, and remembers those it has passed."""

    def __init__(self, soul: Soul, runtime: str, shown: dict[str, Message | Record], rejected: Sequence[str]) -> None:
        self._soul, self._runtime, self._shown = soul, runtime, shown
        self._present = Rulebook(soul_claims(soul))
        self._rejected = Rulebook(map(rule_claim, rejected))
        self._passed: list[Suggestion] = []

    def vet(self, entry: object) -> Suggestion:
        name, add, remove, ids = _fields(entry)
        section = self._section(name, add, remove)
        summary, messages = self._support(add, remove, ids)
        suggestion = Suggestion(section, add, remove, "Suggested by a language model", summary, quotes(messages))
        self._check_news(add, remove)
        self._check_result(suggestion)
        self._passed.append(suggestion)
        return suggestion

    def _section(self, name: str, add: str | None, remove: str | None) -> str:
        section = self._soul.section(name)
        key = section.key if section else section_key(name)
        if key == "genesis_prompt":
            raise Unfit("it touches the genesis")
        if not section and key not in STANDARD_SECTIONS:
            raise Unfit("the soul has no such section")
        if remove and not (section and any(rule.text == remove for rule in section.rules)):
            raise Unfit("the rule to remove is not in that section")
        if add and not remove and key == "behavioral_guidelines" and is_automaton(self._soul, self._runtime):
            return section_for(self._soul, add, self._runtime) or key
        return key

    def _support(self, add: str | None, remove: str | None, ids: list[str]) -> tuple[str, list[Message]]:
        """Small models cite ids at random, so only evidence that shares words with the rule counts."""
        if not ids or any(name not in self._shown for name in ids):
            raise Unfit("it cites evidence that does not exist" if ids else "it cites no evidence")
        rule = add or remove or ""
        cited = [exhibit for name, exhibit in self._shown.items() if name in ids]
        records = [exhibit for exhibit in cited if isinstance(exhibit, Record) and names_tool(rule, exhibit.tool)]
        messages = [exhibit for exhibit in cited if isinstance(exhibit, Message) and terms(exhibit.text) & terms(rule)]
        shared = terms(rule) & frozenset().union(*(terms(message.text) for message in messages))
        if not records and (not shared or len(shared) * 3 < len(terms(rule))):
            raise Unfit("the evidence that it cites is about something else")
        _check_reading(rule, bool(add), messages)
        counts = [count_messages(messages)] if messages else []
        return "; ".join([*counts, *(record.summary for record in records)]), messages

    def _check_news(self, add: str | None, remove: str | None) -> None:
        if add and (add == remove or (not remove and self._present.says(rule_claim(add)))):
            raise Unfit("the soul already says this")
        if add and self._rejected.says(rule_claim(add)):
            raise Unfit("it was rejected before")
        earlier = Rulebook(rule_claim(passed.add) for passed in self._passed if passed.add)
        if (add and earlier.says(rule_claim(add))) or (remove and remove in (passed.remove for passed in self._passed)):
            raise Unfit("it repeats an earlier suggestion")

    def _check_result(self, suggestion: Suggestion) -> None:
        try:
            edited = suggestion.apply(self._soul)
        except SoulgitError as error:
            raise Unfit(f"it cannot be applied ({error.code})") from None
        if locked_parts(edited) != locked_parts(self._soul):
            raise Unfit("it touches a locked part")
        if findings := introduced(self._soul, edited):
            raise Unfit(f"it fails validation ({findings[0].rule})")
        if edited.text == self._soul.text:
            raise Unfit("the soul already says this")


def _fields(entry: object) -> tuple[str, str | None, str | None, list[str]]:
    match entry:
        case {"section": str(section), "evidence": list(ids), **rest} if all(isinstance(name, str) for name in ids):
            add, remove = _rule(rest.get("add")), _rule(rest.get("remove"))
        case _:
            raise Unfit("it is not in the form that was asked for")
    if not (add or remove):
        raise Unfit("it changes nothing")
    if add:
        _check_new_rule(add)
    return section, add, remove, ids


def _rule(value: object) -> str | None:
    if value is None:
        return None
    if not isinstance(value, str) or len(value.strip().splitlines()) > 1:
        raise Unfit("it is not one rule")
    rule = " ".join(value.split()).removeprefix("- ")
    labels = tuple(f"{label.casefold()}:" for label in chain(*REFLECTION_LABELS.values()))
    if rule.casefold().startswith(labels):
        raise Unfit("it touches a reflection line")
    return rule or None


def _check_new_rule(rule: str) -> None:
    if find_credentials(rule):
        raise Unfit("it holds a credential")
    if len(rule) > MAX_RULE_LENGTH or [part.kind for part in split_parts(rule)] != ["sentence"]:
        raise Unfit("it is not one rule")
    if not rule.isprintable() or "<!--" in rule or rule.endswith(("?", "？")):
        raise Unfit("it is not a plain statement")
    if is_suspect(rule):
        raise Unfit("it fails validation")


def _check_reading(rule: str, adding: bool, messages: list[Message]) -> None:
    """Where the cited words are plain enough to read offline, the model must have read them the same way."""
    claim = rule_claim(rule)
    orders = [found for message in messages for found in instructions(message.text) if found.stance in ("do", "avoid")]
    sides = {order.claim.wanted for order in orders if order.claim.same_topic(claim)}
    if sides and (claim.wanted if adding else not claim.wanted) not in sides:
        raise Unfit("the evidence that it cites says the opposite")
    if adding and not orders and any(rule.rstrip(".。").casefold() in message.text.casefold() for message in messages):
        raise Unfit("it only copies a message")
