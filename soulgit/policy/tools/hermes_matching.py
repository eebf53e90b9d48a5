"""Hermes's search and replace, which tries ever looser matches until one is found."""

import re
from difflib import SequenceMatcher

from soulgit.policy.tools.effect import Unplayable
from soulgit.policy.tools.matching import (
    QUOTES,
    Span,
    by_line,
    exactly,
    fold,
    folded,
    indent_of,
    origins,
    splice,
    windows,
)

_TYPOGRAPHY = QUOTES | {"—": "--", "–": "-", "…": "...", "\xa0": " "}
# Beyond this many pairs of lines, comparing them by likeness would delay a restore.
_MOST_PAIRS = 20_000


def replace(text: str, old: str, new: str, every: bool = False) -> str:
    spans = exactly(text, old)
    loose = not spans
    spans = spans or _by_spacing(text, old)
    typographic = []
    if not spans:
        typographic = folded(text, old, _TYPOGRAPHY) or by_line(text, old.split("\n"), _plain)
        spans = typographic or _by_first_and_last_line(text, old) or _by_likeness(text, old)
    if not spans or old == new or (len(spans) > 1 and not every):
        raise Unplayable
    found = "".join(text[start:end] for start, end in spans)
    for escape, character in (("\\t", "\t"), ("\\r", "\r")):
        if character in found:
            new = new.replace(escape, character)
    if typographic:
        new = _keep_typography(found, old, new)
    if loose:
        return splice(text, [((start, end), _reindent(text[start:end], old, new)) for start, end in spans])
    return splice(text, [(span, new) for span in spans])


def _plain(line: str) -> str:
    return fold(line, _TYPOGRAPHY).strip()


def _by_spacing(text: str, old: str) -> list[Span]:
    spaced = r"[ \t]+".join(map(re.escape, re.split(r"[ \t]+", old)))
    unescaped = old.replace("\\n", "\n").replace("\\t", "\t").replace("\\r", "\r")
    return (
        by_line(text, old.split("\n"), str.strip)
        or [found.span() for found in re.finditer(spaced, text)]
        or exactly(text, unescaped)
    )


def _alike(one: str, other: str, least: float) -> bool:
    matcher = SequenceMatcher(None, one, other)
    return matcher.real_quick_ratio() >= least and matcher.quick_ratio() >= least and matcher.ratio() >= least


def _by_first_and_last_line(text: str, old: str) -> list[Span]:
    wanted = fold(old, _TYPOGRAPHY).split("\n")
    if len(wanted) < 2:
        return []
    ends = (wanted[0].strip(), wanted[-1].strip())
    blocks = [block for block in windows(text, len(wanted)) if (_plain(block[1][0]), _plain(block[1][-1])) == ends]
    least = 0.7
    if len(blocks) == 1:
        least = 0.5
    middle = "\n".join(wanted[1:-1])
    return [span for span, lines in blocks if _alike(fold("\n".join(lines[1:-1]), _TYPOGRAPHY), middle, least)]


def _by_likeness(text: str, old: str) -> list[Span]:
    wanted = [line.strip() for line in old.split("\n")]
    if len(wanted) * text.count("\n") > _MOST_PAIRS:
        return []
    return [
        span
        for span, lines in windows(text, len(wanted))
        if 2 * sum(_alike(one, other.strip(), 0.8) for one, other in zip(wanted, lines, strict=True)) >= len(wanted)
    ]


def _keep_typography(found: str, old: str, new: str) -> str:
    """What the edit leaves alone keeps the file's own quotes and dashes."""
    plain = fold(old, _TYPOGRAPHY)
    if plain != fold(found, _TYPOGRAPHY):
        return new
    back = origins(found, _TYPOGRAPHY)
    parts = []
    for change, old_start, old_end, new_start, new_end in SequenceMatcher(None, plain, new).get_opcodes():
        if change == "equal":
            start = back[old_start]
            if old_start and back[old_start - 1] == start:
                start = 0  # From the middle of a dash or an ellipsis, Hermes copies all that came before.
            parts.append(found[start : back[old_end - 1] + 1])
        else:
            parts.append(new[new_start:new_end])
    return "".join(parts)


def _reindent(found: str, old: str, new: str) -> str:
    if not (found.strip() and old.strip()):
        return new
    actual, assumed = (indent_of(next(filter(str.strip, block.split("\n")))) for block in (found, old))
    if actual == assumed:
        return new
    lines = []
    for line in new.split("\n"):
        if not line.strip():
            lines.append(line)
        elif line.startswith(assumed):
            lines.append(actual + line.removeprefix(assumed))
        else:
            lines.append(actual + line.lstrip(" \t"))
    return "\n".join(lines)
