"""What a comparison reports."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from soulgit.soul.flags.verdict import Flag
from soulgit.soul.pairing import Place

Kind = Literal["added", "removed", "edited", "moved"]


@dataclass(frozen=True)
class Change:
    """One difference. No flag means that no cue was found, never that the change is safe."""

    section: str
    kind: Kind
    before: str | None
    after: str | None
    flag: Flag | None = None
    why: str | None = None


class Located(NamedTuple):
    """A change and its parts. Both are None for a section's heading, white space, the frontmatter and the file."""

    change: Change
    old: Place | None = None
    new: Place | None = None
