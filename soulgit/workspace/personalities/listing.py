"""The named souls of a workspace: listing and choosing them, and which ids are free."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from soulgit.errors import SoulgitError
from soulgit.soul.names import name_in_title, soul_title
from soulgit.store import layout
from soulgit.store.metadata import parse
from soulgit.workspace.core.context import Context, require_creator
from soulgit.workspace.core.transaction import Transaction, transaction

_RESERVED = ("hermes", "default", "test", "tmp", "root", "sudo")


@dataclass(frozen=True)
class Personality:
    id: str
    name: str
    active: bool
    """It is the one meant when none is named."""
    live_file: str
    metadata: dict[str, Any]
    """The committed `personality.json`."""


def personalities(ctx: Context) -> list[Personality]:
    ids = sorted(ctx.ids(), key=lambda id: (id != layout.MAIN, id))
    active = next((id for id in (ctx.machine.active(), layout.MAIN) if id in ids), None)
    return [_personality(ctx, id, id == active or len(ids) == 1) for id in ids]


@transaction
def use(tx: Transaction, id: str) -> Personality:
    ctx = tx.context
    require_creator(ctx.role, "choose the active personality")
    id = ctx.using(id).personality
    with ctx.machine.state.edit() as state:
        state["active"] = id
    ctx.active.cache_clear()
    return listed(ctx, id)


def listed(ctx: Context, id: str) -> Personality:
    return next(personality for personality in personalities(ctx) if personality.id == id)


def _personality(ctx: Context, id: str, active: bool) -> Personality:
    values, link = committed_metadata(ctx, id), ctx.machine.link(id)
    file = link.file if link else ctx.path / layout.path_of(id)
    return Personality(id, _name(ctx, id, name_in(values)) or id, active, str(file), values)


def _name(ctx: Context, id: str, stored: str) -> str:
    """Release 0.1 stored a soul's whole title, such as `SOUL.md - Who You Are`, as its name."""
    if "soul.md" in stored.casefold() or name_in_title(stored) == stored:
        return name_in_title(stored)
    history = ctx.store.history
    latest = history.latest(id, ctx.store.tip())
    if latest and soul_title(history.blobs.soul(latest.blob)) == stored:
        return name_in_title(stored)
    return stored


def new_id_for(ctx: Context, id: str) -> str:
    """An id that a new personality may take. A reserved one that `adopt` once gave out stays usable."""
    id = layout.checked_id(id)
    require_free(ctx, id)
    if id in _RESERVED and not ctx.store.history.latest(id, ctx.store.tip()):
        raise SoulgitError("bad_id", f"{id!r} is reserved", f"choose an id other than {', '.join(_RESERVED)}")
    return id


def require_free(ctx: Context, id: str) -> None:
    if ctx.has(id):
        hint = "choose another id, or move that one away with `soulgit personality rename`"
        raise SoulgitError("personality_exists", f"there is already a personality {id!r}", hint)


def committed_metadata(ctx: Context, personality: str) -> dict[str, Any]:
    """Empty if the file is absent or damaged, which must not hide the soul."""
    return parse(ctx.store.git.read(ctx.store.tip(), layout.path_of(personality, layout.METADATA))) or {}


def name_in(values: Mapping[str, Any]) -> str:
    return name if isinstance(name := values.get("name"), str) else ""
