"""What a runtime's module provides, and the values that it returns."""

import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from soulgit.runtimes.files import Cap, Loads, Private
from soulgit.soul.document import Soul
from soulgit.soul.finding import Finding

if TYPE_CHECKING:
    from soulgit.soul.evidence import Evidence

SOUL = "SOUL.md"

Record = dict[str, Any]
"""A JSON object that someone else wrote: any key may be missing or hold any type."""


@dataclass(frozen=True)
class Agent:
    runtime: str
    id: str
    """A suggested personality id."""
    soul: Path
    """Absolute. If the file is a link, this is the link."""
    home: Path
    """Where the evidence of this one agent is read from, and its configuration is found."""


class PastVersion(NamedTuple):
    data: bytes
    time: datetime
    source: str
    reason: str
    author: tuple[str, str] | None = None
    """A name and an email address. Like the two below, it is known only for a commit."""
    commit: str = ""
    body: str = ""
    """The commit's message below its subject."""


class Question(NamedTuple):
    """One question for a runtime's model."""

    system: str
    user: str
    home: Path | None
    """The agent whose model answers; None for the runtime's default."""
    timeout: float


class Standing(NamedTuple):
    """Whether a runtime still loads the soul that was adopted."""

    state: Literal["loaded", "not_loaded", "unsure"] = "loaded"
    reason: str = ""
    """Why not, or what is in doubt. It names `instead`."""
    instead: Path | None = None
    """The soul that the runtime loads now, or seems to."""
    depends_on: tuple[Path, ...] = ()
    """Files and folders, present or not. The answer stands while `lstat` says the same of each."""
    remedy: str = ""
    """What to do, where that is not to adopt the agent anew."""


class OwnerHint(NamedTuple):
    id: str
    """As evidence spells a sender: `telegram:1001` or `cli`."""
    source: str
    """Where it was found, such as `TELEGRAM_ALLOWED_USERS in .env`."""
    likely: bool = False
    """The runtime treats them as its owner, or they are the only person allowed on their channel."""


def _no_evidence(files: list[Path]) -> "Evidence":
    from soulgit.soul.evidence import Evidence

    return Evidence("file")


class Runtime(NamedTuple):
    """A runtime fills in what applies to it."""

    homes: Callable[[], list[Path]] = list
    """Where it would be installed for this user."""
    owns: Callable[[Path], bool] = lambda folder: False
    """Whether a folder bears marks that only the runtime's own folders have."""
    agents: Callable[[Path, list[str]], list[Agent]] = lambda home, notes: []
    """The agents of a home, or none if it is not one. What cannot be read is added to the notes."""
    files: Callable[[Path], list[Path]] = lambda home: []
    """The evidence files in a home."""
    tables: frozenset[str] = frozenset()
    """The tables that identify its database."""
    recognises: Callable[[Record], bool] = lambda record: False
    """Whether a line near the start of a file identifies its transcripts."""
    read: Callable[[list[Path]], "Evidence"] = _no_evidence
    """Read evidence files, which are given newest first."""
    check: Callable[[Soul, Path | None], list[Finding]] = lambda soul, home: []
    genesis: Callable[[Agent], str | None] = lambda agent: None
    history: Callable[[Agent, list[str]], list[PastVersion]] = lambda agent, notes: []
    complete: Callable[[Question], str] | None = None
    """Ask the agent's model once, with no tools and nothing of the agent's files or chats."""
    restore_note: str | None = None
    mcp: Callable[[Record, Agent | None], tuple[str, str]] | None = None
    """Given a server's `command` and `args`, and the agent if it is known: where they go, and the text to put there."""
    root: Callable[[Path], Path] = lambda home: home
    """From an agent's home to the folder that holds it and its fellow agents."""
    standing: Callable[[Agent, Sequence[Agent]], Standing] = lambda agent, adopted: Standing()
    loads: Callable[[Agent], Loads] = lambda agent: Loads()
    private: Callable[[Agent], list[Private]] = lambda agent: []
    cap: Callable[[Agent, Path], Cap | None] = lambda agent, file: None
    check_file: Callable[[Agent, Path, bytes], list[Finding]] = lambda agent, file, data: []
    """As `check`, for a file other than the soul."""
    lock_file: Callable[[Agent, Path], Path | None] = lambda agent, file: None
    """The file that it holds with `flock` while it rewrites this one."""
    in_shape: Callable[[Agent, Path, bytes], bytes] = lambda agent, file, data: data
    owners: Callable[[Agent], list[OwnerHint]] = lambda agent: []
    loads_symlinks: bool = True
    erases_chats: bool = False
    """Whether starting a new conversation deletes the record of the old one."""


def agent_id(*words: str) -> str:
    return re.sub(r"[^a-z0-9_]+", "-", "-".join(words).lower()).lstrip("-_")[:64].rstrip("-") or "agent"


def same_place(one: Path, other: Path) -> bool:
    return os.path.realpath(one) == os.path.realpath(other)


def is_file(path: Path) -> bool:
    """`Path.is_file` raises where a folder may not be entered."""
    return os.path.isfile(path)  # noqa: PTH113


def is_folder(path: Path) -> bool:
    return os.path.isdir(path)  # noqa: PTH112


def sender_id(channel: str, account: object) -> str:
    """One spelling for an account in allow lists and in transcripts."""
    return f"{channel}:{str(account).removesuffix('@s.whatsapp.net')}"


def dig(value: object, *keys: str) -> Any:
    """`value[key][key]...`, or None where that path does not exist."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value
