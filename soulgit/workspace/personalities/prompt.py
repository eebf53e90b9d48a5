"""The system prompt of a personality, built on its approved soul."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from soulgit import runtimes
from soulgit.errors import SoulgitError
from soulgit.machine.folders import StrPath
from soulgit.store.layout import checked_id, path_of
from soulgit.workspace.core.approved import approved
from soulgit.workspace.core.context import Context
from soulgit.workspace.core.trust import trusted

if TYPE_CHECKING:
    from soulgit.prompt import Layout, Prompt
    from soulgit.soul.document import Soul


def prompt(
    ctx: Context,
    *,
    project: StrPath | None = None,
    layout: "Layout" = "hermes",
    identity: str = "",
    message: str = "",
    overlay: str = "",
    raw: bool = False,
    session: str | None = None,
    max_chars: int | None = None,
) -> "Prompt":
    from soulgit.prompt.layers import MAX_CHARS, assemble, resolve_overlay

    personality = _personality(ctx, session)
    shared, own = _folders(ctx, personality)
    named = ctx.store.config(ctx.store.tip()).overlays
    notes = []
    if named and overlay not in named and overlay.replace("-", "_").isidentifier():
        notes.append(f"no overlay is named {overlay!r}, so the word itself is used; there are {', '.join(named)}")

    def build(soul: "Soul | None") -> "Prompt":
        return assemble(
            soul,
            shared=shared,
            own=own,
            project=_path(project),
            layout=layout,
            identity=identity,
            message=message,
            overlay=resolve_overlay(overlay, named),
            raw=raw,
            now=ctx.now(),
            max_chars=MAX_CHARS if max_chars is None else max_chars,
        )

    if personality and not ctx.has(personality):
        build(None)  # a bad argument is refused before anything is created
        notes += _create_missing(ctx, personality)
    soul = None
    if personality and ctx.has(personality):
        wanted, note = trusted(ctx, approved(ctx.store, personality))
        soul = wanted.soul
        notes += [note] if note else []
    built = build(soul)
    return replace(built, warnings=[*notes, *built.warnings])


def _personality(ctx: Context, session: str | None) -> str | None:
    """None in a workspace that has no soul yet."""
    if session is None:
        return ctx.personality if ctx.chosen or ctx.ids() else None
    from soulgit.prompt.sessions import personality_of

    personality = checked_id(personality_of(session))
    if ctx.chosen not in (None, personality):
        cause = f"the session belongs to {personality}, but {ctx.chosen} was asked for"
        raise SoulgitError("usage", cause, "give either `--session` or `-p`")
    return personality


def _folders(ctx: Context, personality: str | None) -> tuple[Path, Path | None]:
    """Where the shared files and its own skills are. A linked agent keeps its memory and skills to itself."""
    if personality is None:
        return ctx.path, None
    link = ctx.machine.link(personality)
    shared = link.file.parent if link and link.runtime in runtimes.RUNTIMES else ctx.path
    return shared, (ctx.path / path_of(personality)).parent


def _create_missing(ctx: Context, personality: str) -> list[str]:
    from soulgit.workspace.personalities.create import heal

    try:
        return heal(ctx, personality)
    except SoulgitError as error:
        if error.code == "bad_id":
            raise
        # The agent still needs a prompt where it may only read, or while git is busy.
        return [f"{personality} has no soul, so the built-in identity stands in; creating one failed: {error.message}"]


def _path(path: StrPath | None) -> Path | None:
    return None if path is None else Path(path).expanduser()
