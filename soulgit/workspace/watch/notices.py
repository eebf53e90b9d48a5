"""What a watcher reports."""

from dataclasses import dataclass
from typing import Literal

from soulgit.results import Event
from soulgit.soul.stamps import rfc3339
from soulgit.workspace.core.context import Context

Kind = Literal["watching", "update", "record", "reflect", "pull", "note", "problem"]


@dataclass(frozen=True)
class Notice:
    """What a watcher reports besides the events that the notify command receives."""

    event: Kind
    personality: str | None
    time: str
    message: str


Report = Event | Notice


def notice(ctx: Context, kind: Kind, message: str, personality: str | None = None) -> Notice:
    return Notice(kind, personality, rfc3339(ctx.now()), message)
