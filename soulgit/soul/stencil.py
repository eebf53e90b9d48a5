"""Recognising, without parsing, a text that differs from a known soul in stamps and reflection values alone.

Most of a long history is reflections, so this is what a walk does most.
"""

import re
from typing import NamedTuple

from soulgit.soul.document import Soul, is_stamp
from soulgit.soul.schema import REFLECTION_LABELS

# Narrower than what a stamp or a reflection line may hold: nothing that could open a comment or end a line.
_STAMP = re.compile(r" [0-9.:+TZ-]{1,40}")
_VALUE = re.compile(r" [\w$][\w$.,:;@ -]*(?<! )", re.ASCII)


class Filled(NamedTuple):
    unstamped: str
    sections: tuple[str, ...]
    """Those whose reflection lines differ from the last text that fitted."""


class Stencil:
    """A soul's text with a hole for the value of each stamp and reflection line."""

    def __init__(self, soul: Soul) -> None:
        text = soul.text
        stamps = {field.key: field for field in reversed(soul.field_lines) if soul.is_v1 and is_stamp(field)}
        lines = [(field.start, "") for field in stamps.values()]
        for key in REFLECTION_LABELS:
            if section := soul.by_key.get(key):
                lines += [(section.body_start + part.start, key) for part in section.parts if part.kind == "reflection"]
        self._holes: list[tuple[str, str, str]] = []
        self._values: list[str] = []
        end = 0
        for start, key in sorted(lines):
            colon, stop = text.find(":", start) + 1, text.find("\n", start)
            value = text[colon:stop]
            if not 0 < colon <= stop or not (_VALUE if key else _STAMP).fullmatch(value):
                self._holes = []
                break
            # A stamp's whole line is left out of the unstamped text.
            self._holes.append((text[end:colon], text[end : colon if key else start], key))
            self._values.append(value)
            end = stop + 1
        self._tail = text[end:]

    def fill(self, text: str) -> Filled | None:
        if not self._holes:
            return None
        kept, values = [], []
        sections: dict[str, None] = {}
        end = 0
        for (fixed, unstamped, key), old in zip(self._holes, self._values, strict=True):
            start = end + len(fixed)
            stop = text.find("\n", start)
            value = text[start:stop]
            if stop < 0 or not text.startswith(fixed, end):
                return None
            if value != old:
                if not (_VALUE if key else _STAMP).fullmatch(value):
                    return None
                sections[key] = None
            kept.append(f"{unstamped}{value}\n" if key else unstamped)
            values.append(value)
            end = stop + 1
        if text[end:] != self._tail:
            return None
        self._values = values
        return Filled("".join(kept) + self._tail, tuple(filter(None, sections)))
