"""The system prompt in layers, ordered by how seldom they change, so that a provider can cache its start."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from soulgit.errors import SoulgitError
from soulgit.prompt.identity import BUILT_IN_IDENTITY, lasting_text
from soulgit.prompt.project import Layout, project_blocks
from soulgit.prompt.reader import Reader
from soulgit.prompt.skills import skills_index
from soulgit.soul.document import Soul
from soulgit.soul.stamps import reflection_lines

MAX_CHARS = 20_000

# Where Veles and nanobot, OpenClaw, and Hermes keep them.
_MEMORY = ("memory/MEMORY.md", "MEMORY.md", "memories/MEMORY.md")
_USER = ("USER.md", "memories/USER.md")


@dataclass(frozen=True)
class Prompt:
    stable: str
    context: str
    volatile: str
    overlay: str
    warnings: list[str] = field(default_factory=list)
    """Whatever was cut or could not be read."""

    @property
    def text(self) -> str:
        return _join(self.stable, self.context, self.volatile, self.overlay)

    @property
    def sizes(self) -> dict[str, int]:
        """Each layer's length in characters, in prompt order."""
        return {layer: len(getattr(self, layer)) for layer in ("stable", "context", "volatile", "overlay")}


def assemble(
    soul: Soul | None,
    *,
    shared: Path,
    own: Path | None,
    project: Path | None = None,
    layout: Layout = "hermes",
    identity: str = "",
    message: str = "",
    overlay: str = "",
    raw: bool = False,
    now: datetime,
    max_chars: int = MAX_CHARS,
) -> Prompt:
    """Build the prompt. `max_chars` bounds each file and the skills index, never the soul or the caller's texts."""
    if max_chars < 1:
        raise SoulgitError("bad_limit", f"a limit of {max_chars} characters leaves nothing", "give a limit above 0")
    reader = Reader(max_chars)
    text = "" if soul is None else soul.text if raw else lasting_text(soul)
    if not text.strip():
        text = BUILT_IN_IDENTITY.rstrip()
        if soul is not None:
            reader.warnings.append("the soul has no text under any heading, so the built-in identity stands in")
    activity = "" if soul is None or raw else "\n".join(reflection_lines(soul))
    files = _read_files(reader, shared, own, project, layout)
    return Prompt(
        stable=_join(identity.strip(), text, files.skills),
        context=_join(message.strip(), _titled("Project context", files.project)),
        volatile=_join(
            _titled("Memory", files.memory),
            _titled("User profile", files.user),
            _titled("Recent activity", activity),
            time_line(now),
        ),
        overlay=overlay.strip(),
        warnings=list(dict.fromkeys(reader.warnings)),
    )


def time_line(now: datetime) -> str:
    """The last line of the volatile layer. It counts in minutes, so that calls close together give the same bytes."""
    return f"Current time: {now.astimezone(UTC):%Y-%m-%d %H:%M} UTC"


def resolve_overlay(name_or_text: str, named: Mapping[str, object]) -> str:
    """The overlay of that name, or else the words themselves."""
    value = named.get(name_or_text, name_or_text)
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, Mapping):
        prefixes = {"system_prompt": "", "tone": "Tone: ", "style": "Style: "}
        given = {key: value[key] for key in prefixes if value.get(key)}
        if given and all(isinstance(text, str) for text in given.values()):
            return "\n".join(prefixes[key] + text.strip() for key, text in given.items())
    raise SoulgitError(
        "bad_overlay",
        f"the overlay {name_or_text!r} is neither text nor a table of texts",
        "make it a string, or a table with `system_prompt`, `tone` or `style`",
    )


class _Files(NamedTuple):
    skills: str
    project: str
    memory: str
    user: str


def _read_files(reader: Reader, shared: Path, own: Path | None, project: Path | None, layout: Layout) -> _Files:
    shared = shared.absolute()
    return _Files(
        skills_index(reader, shared, own and own.absolute()),
        _join(*project_blocks(reader, shared, project and project.absolute(), layout)),
        _notes(reader, shared, _MEMORY),
        _notes(reader, shared, _USER),
    )


def _notes(reader: Reader, shared: Path, names: tuple[str, ...]) -> str:
    """Each of these files that exists. One that is a copy of another, or a link to it, counts once."""
    found: dict[str, str] = {}
    for name in names:
        found.setdefault(reader.read(shared / name), name)
    return _join(*(reader.block(name, shared / name, text) for text, name in found.items() if text))


def _titled(title: str, text: str) -> str:
    return f"# {title}\n\n{text}" if text else ""


def _join(*pieces: str) -> str:
    return "\n\n".join(filter(None, pieces))
