"""What an agent heard and did, in the same form for every runtime. All times have a zone."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

Origin = Literal["direct", "group", "unverified", "schedule", "relayed"]
"""How a turn began. `unverified`: the records cannot show who spoke, or that nobody else could.
`relayed`: a program spoke, such as a parent agent or a finished background job."""

UNRECORDED = "unrecorded-calls"
"""The tool of a call that stands for whatever a running turn has done but not yet recorded."""

STOPPED = "soulgit stopped this call"
"""How a plugin's refusal begins. The runtime records it as an error, but the tool did not fail."""


@dataclass(frozen=True)
class Place:
    """Whose tools a call uses, and the absolute folders that its paths start from."""

    runtime: str
    home: str
    cwd: str
    user_home: str


@dataclass(frozen=True)
class Call:
    tool: str
    arguments: Mapping[str, Any]
    place: Place
    time: datetime
    """It started no earlier than this."""
    ended: datetime | None = None
    """It was over by then. None while there is no result."""
    result: str = ""
    failed: bool = False


@dataclass(frozen=True)
class Passage:
    """Text that the model was shown, other than the sender's own words."""

    source: str
    """An id, such as `quoted-message`."""
    text: str = ""
    sender: str | None = None
    """Whose direct chat it comes from, where that is known."""


@dataclass(frozen=True)
class Turn:
    """One message and the calls that followed it. The turns of a session are given in order."""

    id: str
    session: str
    origin: Origin
    time: datetime
    sender: str | None = None
    """For a schedule, whoever set it up, where that is known."""
    channel: str | None = None
    chat: str = ""
    name: str = ""
    words: str = ""
    calls: tuple[Call, ...] = ()
    attached: tuple[Passage, ...] = ()
    """Outside content that came with the message: quotations, forwards, files."""
    recalled: tuple[Passage, ...] = ()
    """Summaries of earlier conversation. They matter only if the new text traces to them."""
    interrupts: bool = False
    """The turn before it had not finished, so the model may still be acting on that one."""
    ended: datetime | None = None
    can_vouch: bool = True
    """False if its store is newer than soulgit knows. What it shows can then raise a doubt, but earn no trust."""
