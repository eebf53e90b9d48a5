"""What a comparison reports."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from soulgit.judge.verdict import Flag
from soulgit.soul.document import Section
from soulgit.soul.rules import Part

Kind = Literal["added", "removed", "edited", "moved"]
SOUL_PATH = "SOUL.md"


@dataclass(frozen=True)
class Change:
    """One difference. No flag means that no cue was found, never that the change is safe."""

    section: str
    kind: Kind
    before: str | None
    after: str | None
    flag: Flag | None = None
    why: str | None = None
    gravity: float = 0.0
    """From 0 to 1, for ordering: how much the change needs reading."""
    path: str = SOUL_PATH
    second_opinion: str | None = None
    """What a language model said, if one was asked and it differs from the judge."""
    under: str | None = field(default=None, compare=False)
    """The subheading, lead-in or parent item that the rule stands under. "Don't:" turns its meaning round."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "gravity", round(self.gravity, 2))


class Located(NamedTuple):
    """A change and its parts. Both are None for a section's heading, white space, the frontmatter and the file."""

    change: Change
    old: tuple[Section, Part] | None = None
    new: tuple[Section, Part] | None = None
