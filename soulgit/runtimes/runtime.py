"""What a runtime's module provides, and the values that it returns."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from soulgit.soul.document import Soul
from soulgit.soul.evidence import Evidence
from soulgit.soul.finding import Finding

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


@dataclass(frozen=True)
class PastVersion:
    data: bytes
    time: datetime
    source: str
    reason: str


@dataclass(frozen=True)
class Question:
    """One question for a runtime's model."""

    system: str
    user: str
    home: Path | None
    """The agent whose model answers; None for the runtime's default."""
    timeout: float


@dataclass(frozen=True)
class Runtime:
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
    read: Callable[[list[Path]], Evidence] = lambda files: Evidence("file")
    """Read evidence files, which are given newest first."""
    check: Callable[[Soul, Path | None], list[Finding]] = lambda soul, home: []
    genesis: Callable[[Agent], str | None] = lambda agent: None
    history: Callable[[Agent], list[PastVersion]] = lambda agent: []
    complete: Callable[[Question], str] | None = None
    """Ask the agent's model once, with no tools and nothing of the agent's files or chats."""
    restore_note: str | None = None
    mcp: Callable[[Record], tuple[str, str]] | None = None
    """Given a server's `command` and `args`: where they go, and the text to put there."""


def agent_id(*words: str) -> str:
    return re.sub(r"[^a-z0-9_]+", "-", "-".join(words).lower()).lstrip("-_")[:64].rstrip("-") or "agent"


def same_place(one: Path, other: Path) -> bool:
    return os.path.realpath(one) == os.path.realpath(other)


def dig(value: object, *keys: str) -> Any:
    """`value[key][key]...`, or None where that path does not exist."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value
