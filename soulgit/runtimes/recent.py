"""Gathering the most recent records of any runtime into `Evidence`."""

import json
from collections.abc import Hashable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import TypeVar

from soulgit.soul.evidence import CLI, MAX_CALLS, Contact, Evidence, Message, ToolCall, Totals, Transaction

# Keeps the cost bounded for an agent that talks much and calls few tools.
MAX_RECORDS = 20 * MAX_CALLS
MAX_MESSAGE_LENGTH = 10_000

_Timed = TypeVar("_Timed", ToolCall, Contact, Message, Transaction)


@dataclass
class Recent:
    """Readers add records newest first, for as long as `wants_more`."""

    runtime: str
    calls: list[ToolCall] = field(default_factory=list)
    contacts: list[Contact] = field(default_factory=list)
    transactions: list[Transaction] = field(default_factory=list)
    messages: list[Message] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    full: bool = False
    _records: int = 0
    _seen: set[Hashable] = field(default_factory=set)

    def wants_more(self, source: object) -> bool:
        """Ask before each record. The first refusal leaves a note that names `source`."""
        self._records += 1
        if not self.full and (len(self.calls) >= MAX_CALLS or self._records > MAX_RECORDS):
            self.full = True
            read = f"{MAX_CALLS:,} tool calls" if len(self.calls) >= MAX_CALLS else f"{MAX_RECORDS:,} records"
            self.notes.append(f"{source}: reading stopped after the most recent {read}")
        return not self.full

    def is_new(self, *key: Hashable) -> bool:
        """False for a record that was met before: compaction and forks copy them."""
        new = key not in self._seen
        self._seen.add(key)
        return new

    def call(self, name: object, time: datetime | None, failed: bool) -> None:
        if isinstance(name, str) and name:
            self.calls.append(ToolCall(encodable(name), time, failed))

    def contact(self, contact: str, time: datetime | None, direct: bool | None = None) -> None:
        if contact not in ("", CLI):
            self.contacts.append(Contact(encodable(contact), time, direct))

    def said(self, text: str, sender: str, time: datetime | None, direct: bool | None = None) -> None:
        """A person's message, which is also an exchange with its sender."""
        self.contact(sender, time, direct)
        if text := text.strip():
            self.messages.append(Message(encodable(text[:MAX_MESSAGE_LENGTH]), encodable(sender), time, direct))

    def paid(self, transaction: Transaction) -> None:
        if len(self.transactions) < MAX_CALLS:
            self.transactions.append(transaction)

    def evidence(self, totals: Totals | None = None) -> Evidence:
        return Evidence(
            self.runtime,
            _oldest_first(self.calls),
            _oldest_first(self.contacts),
            _oldest_first(self.transactions),
            _oldest_first(self.messages),
            totals,
            tuple(self.notes),
        )


def _oldest_first(records: list[_Timed]) -> tuple[_Timed, ...]:
    """A record without a time stays behind the one that was written before it."""
    time = datetime.min.replace(tzinfo=UTC)
    timed = [(time := record.time or time, record) for record in reversed(records)]
    timed.sort(key=lambda pair: pair[0])
    return tuple(record for _, record in timed[-MAX_CALLS:])


def encodable(text: str) -> str:
    """JSON can spell half of a surrogate pair, which nothing downstream could save or print."""
    return text if text.isascii() else text.encode(errors="replace").decode()


def utc(value: object, *, local: bool = False) -> datetime | None:
    """An ISO 8601 time or an epoch number. A time without a zone is in UTC unless `local`."""
    try:
        if isinstance(value, str):
            time = datetime.fromisoformat(value)
            return time.astimezone(UTC) if time.tzinfo or local else time.replace(tzinfo=UTC)
        if isinstance(value, int | float) and not isinstance(value, bool):
            # Beyond the year 5000 in seconds, the unit is milli-, micro- or nanoseconds.
            scale = next((scale for scale in (1, 10**3, 10**6) if abs(value) < 10**11 * scale), 10**9)
            return datetime.fromtimestamp(value / scale, UTC)
    except (ValueError, OverflowError, OSError):
        pass
    return None


def json_in(value: object) -> object:
    """What a column or an argument holds as JSON text; None if that is damaged. Anything but text stays as it is."""
    if not isinstance(value, str):
        return value
    try:
        return json.loads(value)
    except (ValueError, RecursionError):
        return None


def blocks(content: object, kind: str) -> list[dict[str, object]]:
    """The blocks of one type in a chat message's content."""
    if not isinstance(content, list):
        return []
    return [block for block in content if isinstance(block, dict) and block.get("type") == kind]


def text_of(content: object) -> str:
    """The words of a chat message, whose content is a string or a list of blocks."""
    if isinstance(content, str):
        return content
    return "\n".join(text for block in blocks(content, "text") if isinstance(text := block.get("text"), str))
