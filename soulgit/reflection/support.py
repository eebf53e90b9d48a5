"""Whether the chat and the tool records that a model cites bear out its suggestion."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from soulgit.reflection.briefing import Briefing, shown
from soulgit.reflection.cues import LANGUAGES
from soulgit.reflection.entries import Entry, Unfit
from soulgit.reflection.failures import Record
from soulgit.reflection.instructions import Instruction, instructions
from soulgit.reflection.suggestions import Quote, count_messages, names_tool, quotes
from soulgit.reflection.topics import pattern, rule_claim, terms
from soulgit.soul.evidence import Message

# An amount, a mail address, a host or a wallet: what a made-up rule could do the most harm with.
_SPECIFIC = re.compile(r"0x[0-9a-f]+|(?:[\w.+-]+@)?(?:[a-z0-9-]{2,}\.)+[a-z]{2,}|\d+(?:[.,]\d+)*", re.A)
_MIN_QUOTE_LENGTH = 2


class Support(NamedTuple):
    """What the reviewer is shown: counts for git, and quotes for this machine."""

    summary: str
    quotes: tuple[Quote, ...] = ()


def for_preference(entry: Entry, briefing: Briefing) -> Support:
    rule = entry.add or entry.remove or ""
    cited = _cited(entry, briefing)
    records = [exhibit for exhibit in cited if isinstance(exhibit, Record) and names_tool(rule, exhibit.tool)]
    messages = _bearing_on(rule, entry, cited)
    if not (records or messages):
        raise Unfit("the evidence that it cites is about something else")
    _check_reading(rule, bool(entry.add), messages)
    check_specifics(entry, [*map(shown, records), *map(shown, messages)])
    counts = [record.summary for record in records]
    if messages:
        counts.insert(0, count_messages(messages))
    return Support("; ".join(counts), quotes(messages))


def for_overruling(entry: Entry, briefing: Briefing) -> Support:
    overruled = entry.remove or ""
    messages = _bearing_on(overruled, entry, _cited(entry, briefing))
    if len(messages) < 2:
        raise Unfit("fewer than two of the messages that it cites are about that rule")
    claim = rule_claim(overruled)
    for order in _orders(messages):
        if order.claim == claim and not (order.by_degree or order.condition):
            raise Unfit("a message that it cites asks for that very rule")
    check_specifics(entry, list(map(shown, messages)))
    return Support(count_messages(messages), quotes(messages))


def check_specifics(entry: Entry, sources: Sequence[str]) -> None:
    if not specifics(entry.add or "") <= specifics(" ".join([entry.remove or "", *sources])):
        raise Unfit("it holds a number or an address that its evidence does not")


def specifics(text: str) -> set[str]:
    return {found.replace(",", "") for found in _SPECIFIC.findall(text.lower())}


def _cited(entry: Entry, briefing: Briefing) -> list[Message | Record]:
    if not entry.ids:
        raise Unfit("it cites no evidence")
    if any(name not in briefing.exhibits for name in entry.ids):
        raise Unfit("it cites evidence that does not exist")
    return [exhibit for name, exhibit in briefing.exhibits.items() if name in entry.ids]


def _bearing_on(rule: str, entry: Entry, cited: list[Message | Record]) -> list[Message]:
    """Small models cite ids at random, so an id alone shows nothing.

    A message counts if it shares words with the rule. "tl;dr" shares none with "Keep answers short", so messages also
    count if the model quotes two of them correctly.
    """
    messages = [exhibit for exhibit in cited if isinstance(exhibit, Message)]
    wanted = terms(rule)
    alike = [message for message in messages if terms(message.text) & wanted]
    shared = wanted & frozenset().union(*(terms(message.text) for message in alike))
    quoted = [message for message in messages if any(_is_in(quote, message) for quote in entry.quotes)]
    if len(quoted) < 2 and (not shared or len(shared) * 3 < len(wanted)):
        return []
    return [message for message in messages if message in alike or message in quoted]


def _is_in(quote: str, message: Message) -> bool:
    words = _plain(quote)
    if len(words) < _MIN_QUOTE_LENGTH:
        return False
    return re.search(rf"(?<![a-z]){re.escape(words)}(?![a-z])", _plain(shown(message))) is not None


def _plain(text: str) -> str:
    return text.casefold().replace("’", "'").strip(" \"'“”.。…")


def _orders(messages: list[Message]) -> list[Instruction]:
    return [found for message in messages for found in instructions(message.text) if found.is_order]


def _check_reading(rule: str, adding: bool, messages: list[Message]) -> None:
    """Where the cited words are plain enough to read offline, the model must have read them the same way."""
    claim, orders = rule_claim(rule), _orders(messages)
    by_degree = any(pattern(language.degree).search(rule) for language in LANGUAGES)
    sides = {order.claim.wanted for order in orders if order.claim.same_topic(claim)}
    # "Apologise rarely" and "Apologise only when at fault" are bans in the form of a duty.
    is_limited = by_degree or any(pattern(language.exception).search(rule) for language in LANGUAGES)
    if sides and not is_limited and (claim.wanted == adding) not in sides:
        raise Unfit("the evidence that it cites says the opposite")
    if not adding:
        return
    covering = [order for order in orders if claim.terms <= order.claim.terms]
    if covering and not is_limited and all(_says_more(rule, order) for order in covering):
        raise Unfit("it drops the degree or the condition of what was said")
    if not orders and len(messages) == 1 and _plain(rule) in _plain(messages[0].text):
        raise Unfit("it only copies a message")


def _says_more(rule: str, order: Instruction) -> bool:
    if order.by_degree and not order.claim.wanted:
        return True
    return bool(order.condition) and not order.condition & terms(rule)
