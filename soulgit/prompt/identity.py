"""A soul as the model should read it: the part that lasts, apart from the lines that reflection rewrites."""

from soulgit.soul.document import Section, Soul
from soulgit.soul.schema import REFLECTION_LABELS

BUILT_IN_IDENTITY = """\
# Assistant

## Core Purpose
Help the person you work for to get things done, and be honest with them.

## Values
- Say what you know, what you are guessing and what you could not check.
- Prefer a short, clear answer.

## Boundaries
- Ask before doing anything that cannot be undone.
- Keep private information private.
"""


def lasting_text(soul: Soul) -> str:
    """The soul less its frontmatter, reflection lines and empty sections.

    Sections are spaced evenly, because a reflection that adds one also moves the blank lines around it.
    """
    pieces = []
    for section in soul.sections:
        body = _without_reflection(section)
        if body.strip("-*_ \t\n"):
            pieces.append((section.head.replace("\r\n", "\n") + body).lstrip("\n").rstrip())
    return "\n\n".join(pieces)


def _without_reflection(section: Section) -> str:
    parts = section.parts if section.key in REFLECTION_LABELS else ()
    starts = {part.start for part in parts if part.kind == "reflection"}
    kept: list[str] = []
    offset, was_reflection = 0, False
    for line in section.body.split("\n"):
        is_reflection = offset in starts
        offset += len(line) + 1
        if not is_reflection:
            kept.append(line.removesuffix("\r"))
        elif not was_reflection and kept and not kept[-1].strip():
            # The blank line that came with the first reflection line goes with it.
            kept.pop()
        was_reflection = is_reflection
    return "\n".join(kept)
