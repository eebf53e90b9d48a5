"""What an agent did, in the terms that every runtime's records are read into."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

MAX_CALLS = 10_000
"""Readers stop after this many of the most recent tool calls, and as many of each other kind of record."""

CLI = "cli"
"""The sender who types at this machine's own terminal."""


@dataclass(frozen=True, slots=True)
class ToolCall:
    name: str
    time: datetime | None = None
    failed: bool = False


@dataclass(frozen=True, slots=True)
class Contact:
    """One exchange with someone. `id` is the runtime's identifier, never a name that they chose."""

    id: str
    time: datetime | None = None
    direct: bool | None = None
    """As for a message."""


@dataclass(frozen=True, slots=True)
class Transaction:
    type: str
    cents: int
    """Never negative; `direction` gives the sign."""
    direction: Literal["in", "out", "none"]
    """`none` for money that is counted elsewhere or did not move."""
    time: datetime | None = None
    description: str = ""


@dataclass(frozen=True, slots=True)
class Message:
    """Something that a person said to the agent."""

    text: str
    sender: str = ""
    """`channel:id`, `cli` or a wallet's address. Where the runtime records only the chat, the chat stands in, and where
    it records neither this is empty. A person's id is never given to words that someone else may have written."""
    time: datetime | None = None
    direct: bool | None = None
    """Whether only the sender could write in that chat. None where the record does not say."""


@dataclass(frozen=True)
class Totals:
    """All the money on record, not only that of the transactions listed."""

    cents_in: int
    cents_out: int


@dataclass(frozen=True)
class Evidence:
    """Records are oldest first, and times are in UTC."""

    runtime: str
    calls: tuple[ToolCall, ...] = ()
    contacts: tuple[Contact, ...] = ()
    transactions: tuple[Transaction, ...] = ()
    messages: tuple[Message, ...] = ()
    totals: Totals | None = None
    """None where the runtime records no money."""
    notes: tuple[str, ...] = ()
    """What was skipped or cut short, each as a sentence that names the file."""
