"""The answer to "who caused this edit?"."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

Kind = Literal["owner", "schedule", "unknown", "outside", "stranger"]
KINDS: tuple[Kind, ...] = ("owner", "schedule", "unknown", "outside", "stranger")
"""From the most trusted to the least."""


@dataclass(frozen=True)
class Cause:
    """What may go into git. Each text is an id: one word, with no space, comma, quote or markup."""

    kind: Kind = "unknown"
    sender: str | None = None
    """Such as `telegram:1001` or `cli`. None where the runtime does not show who spoke."""
    channel: str | None = None
    tool: str | None = None
    time: datetime | None = None
    read: tuple[str, ...] = ()
    """Where outside content came from, such as `web_extract:news.example`."""

    @property
    def is_doubted(self) -> bool:
        """Whether someone other than an owner had a say."""
        return self.kind in ("outside", "stranger")


@dataclass(frozen=True)
class Details:
    """What stays on this machine. Others wrote it: each text is one line with credentials masked, but not escaped."""

    session: str = ""
    chat: str = ""
    """The chat's name."""
    group: bool = False
    name: str = ""
    """What the sender calls themselves."""
    words: str = ""
    first_seen: str = ""
    """Where the new text first appeared, such as "the result of web_extract, news.example"."""
    read_earlier: str = ""
    """Where an owner's request does not mention the new text: the conversation's latest outside content, as an id."""


@dataclass(frozen=True)
class Attempt:
    """A later request for a change that had been proposed already."""

    cause: Cause
    details: Details


@dataclass(frozen=True)
class Step:
    """What one turn did to a file. None stands for no file."""

    before: bytes | None
    after: bytes | None
    cause: Cause = Cause()
    details: Details = Details()
    turn: str | None = None
    """The same for every file that the turn edited."""
    unprompted: bool = False
    """It adds a sentence that has no word in common with the request, in a conversation that had read outside content.
    That may be the owner's wish in other words, or a page's."""


@dataclass(frozen=True)
class Explanation:
    steps: tuple[Step, ...]
    """At least one, oldest first. Each starts from the bytes that the last one left."""
    settled: bool = True
    """False while a running turn has more to record. The answer is then the cautious one: ask again, with the same
    bytes and times, for the final one."""
    replayed: bool = False
    """Recorded calls give exactly these bytes. Otherwise a cause is only a suspicion."""

    @property
    def weakest(self) -> Step:
        """The least trusted step, which stands for the edit as a whole."""
        return max(self.steps, key=lambda step: KINDS.index(step.cause.kind))

    @property
    def cause(self) -> Cause:
        return self.weakest.cause
