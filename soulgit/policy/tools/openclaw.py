"""The tools of OpenClaw 2026.9."""

import json
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from soulgit.policy.paths import absolute
from soulgit.policy.tools import patches
from soulgit.policy.tools.effect import (
    Arguments,
    Effect,
    Tool,
    Unplayable,
    Write,
    editing,
    existing,
    listing,
    looking_outside,
    overwriting,
    path_in,
    quiet,
    reading,
    text,
    unplayable,
)
from soulgit.policy.tools.matching import BOM, QUOTES, by_line, ending_like, exactly, fold, folded, splice, with_lf
from soulgit.policy.tools.shell import running
from soulgit.policy.turns import Place

_TYPOGRAPHY = QUOTES | dict.fromkeys("‐‑‒–—―−", "-") | dict.fromkeys("\xa0\u2009\u202f\u3000", " ") | {"…": "..."}
_LOOSER: tuple[Callable[[str], str], ...] = (str, str.rstrip, str.strip, lambda line: fold(line.strip(), _TYPOGRAPHY))


def _edit(arguments: Arguments, place: Place) -> Effect:
    given = arguments.get("edits")
    if isinstance(given, str):
        with suppress(ValueError, RecursionError):
            given = json.loads(given)
    edits = []
    if isinstance(given, list):
        edits += given
    if "oldText" in arguments or "old_string" in arguments:
        edits.append(arguments)
    pairs = [(text(edit, "oldText", "old_string"), text(edit, "newText", "new_string")) for edit in edits]
    return editing(Write(path_in(arguments, place), partial(_edited, list(dict.fromkeys(pairs)))))


def _edited(pairs: list[tuple[str, str]], original: str | None) -> str:
    """Every replacement is looked up in the text as it was before any of them."""
    content = with_lf(existing(original))
    replacements = []
    for old, new in pairs:
        old = with_lf(old)
        trimmed = "\n".join(line.rstrip() for line in old.split("\n"))
        spans = (
            exactly(content, old)
            or folded(content, trimmed, _TYPOGRAPHY)
            or by_line(content, old.split("\n"), lambda line: fold(line.rstrip(), _TYPOGRAPHY))
        )
        if len(spans) != 1:
            raise Unplayable
        replacements.append((spans[0], with_lf(new)))
    return ending_like(existing(original), splice(content, replacements))


def _apply_patch(arguments: Arguments, place: Place) -> Effect:
    writes = []
    for file in patches.parse(with_lf(text(arguments, "input")), blank_is_context=True):
        writes.append(Write(absolute(file.path, place), partial(_patched, file)))
        if file.moved_to:
            writes.append(Write(absolute(file.moved_to, place), unplayable))
    return Effect(tuple(writes))


def _patched(file: patches.FilePatch, original: str | None) -> str | None:
    if file.action == "Add":
        return "".join(f"{line}\n" for line in file.added)
    if file.action == "Delete" or file.moved_to:
        return None
    original = existing(original)
    content = with_lf(original.removeprefix(BOM))
    lines = content.removesuffix("\n").split("\n")
    if not content:
        lines = []
    position = 0
    for hunk in file.hunks:
        if hunk.hint:
            position = _seek(lines, [hunk.hint], position, False) + 1
        if hunk.lines[-1] == (" ", ""):
            hunk = patches.Hunk(hunk.hint, hunk.lines[:-1], hunk.at_end)
        if hunk.old:
            position = _seek(lines, hunk.old, position, hunk.at_end)
        elif hunk.at_end or not hunk.hint:
            position = len(lines)
        for sign, line in hunk.lines:
            if sign == "-":
                del lines[position]
                continue
            if sign == "+":
                lines.insert(position, line)
            position += 1
    patched = "".join(f"{line}\n" for line in lines)
    if content and not content.endswith("\n"):
        patched = patched.removesuffix("\n")
    return BOM * original.startswith(BOM) + ending_like(original, patched)


def _seek(lines: list[str], wanted: list[str], start: int, at_end: bool) -> int:
    last = len(lines) - len(wanted)
    if at_end:
        start = max(start, last)
    for key in _LOOSER:
        keys, wanted_keys = list(map(key, lines)), list(map(key, wanted))
        found = [first for first in range(start, last + 1) if keys[first : first + len(wanted)] == wanted_keys]
        if len(found) == 1:
            return found[0]
        if found:
            break
    raise Unplayable


TOOLS: dict[str, Tool] = {
    **quiet("session_status tool_search tool_describe update_plan tts agents_list"),
    **looking_outside("web_search web_fetch x_search image pdf sessions_history sessions_list"),
    # It searches the memory files, and where that is switched on, other conversations.
    "memory_search": lambda arguments, place: Effect(reads=(f"{place.cwd}/MEMORY.md",)),
    "memory_get": reading,
    "message": lambda arguments, place: Effect(outside=arguments.get("action") not in ("send", "react")),
    "apply_patch": _apply_patch,
    "edit": _edit,
    "exec": running,
    "ls": listing,
    "read": reading,
    "write": overwriting,
}
