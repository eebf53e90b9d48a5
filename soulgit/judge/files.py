"""Comparing any guarded file: Markdown by rule, other text by line, binaries by hash."""

import re
from collections.abc import Sequence
from dataclasses import replace
from hashlib import sha256
from itertools import compress

from soulgit.errors import SoulgitError
from soulgit.judge.change import Change, Kind
from soulgit.judge.compare import compare, located
from soulgit.judge.verdict import changed
from soulgit.soul.document import Soul
from soulgit.soul.encoding import decode
from soulgit.soul.schema import WHOLE_FILE

_MARKDOWN = (".md", ".markdown", ".mdx", ".mdc")
# Hermes parts the entries of its memory with this.
ENTRY_BREAK = "\n§\n"
_ENTRY_MARK = re.compile(r"^§(?=[ \t\r]*$)", re.M)
# In a file larger than this, unchanged text that is further than this from every change is set aside.
_NEAR = 4000
# What governs the text below it: headings, fences and comment marks.
_GOVERNING = re.compile(r"\n(?= {0,3}#|[ \t]*(?:```|~~~))[^\n]*|<!--|-->")
_LAST_LEAD_IN = re.compile(r"(?s:.*)(\n(?![ \t]*(?:[-*+•]|\d+[.)])\s|\s)[^\n]+)")


def compare_files(
    path: str, before: bytes | None, after: bytes | None, *, record: bool = False, elsewhere: Sequence[str] = ()
) -> list[Change]:
    """The changes from `before` to `after`, where None is a file that does not exist. Empty only if they are equal.

    A rule that stands in one of the texts `elsewhere` is not lost. `record` marks memory and notes, in which to forget
    or correct a fact weakens nothing.
    """
    if before == after:
        return []
    kind: Kind = "edited"
    if before is None or after is None:
        kind = "added" if before is None else "removed"
    old, new = read(path, before), read(path, after)
    if old is None or new is None:
        verdict = changed(f"binary file {kind}")
        return [Change(WHOLE_FILE, kind, _digest(before), _digest(after), *verdict, path=path)]
    if kind == "added":
        old = Soul("", new.form)
    elif kind == "removed":
        new = Soul("", old.form)
    if is_markdown(path):
        window = Window(old, new)
        changes = [found.change for found in located(window.old, window.new, None, [*elsewhere, *window.aside], record)]
    else:
        from soulgit.judge.lines import compare_lines

        changes = compare(Soul("", old.form), Soul("", new.form)) + compare_lines(old.text, new.text, elsewhere, record)
    if kind != "edited":
        changes.insert(0, Change(WHOLE_FILE, kind, None, None, None, "new file" if kind == "added" else "file deleted"))
    changes = changes or [Change(WHOLE_FILE, kind, None, None, None, "no word changed")]
    return [replace(change, path=path) for change in changes]


def is_markdown(path: str) -> bool:
    return path.lower().endswith(_MARKDOWN)


def entries(text: str) -> list[str]:
    return [entry.strip("\n") for entry in _ENTRY_MARK.split(text) if entry.strip()]


def read(path: str, data: bytes | None) -> Soul | None:
    """A file's text, or None if it is binary."""
    try:
        return Soul(*decode(data or b"", path))
    except SoulgitError:
        if data and (is_markdown(path) or b"\0" not in data):
            # A runtime may read on past a stray byte, so one must not switch the judging off.
            return Soul(data.decode(errors="replace"))
        return None


class Window:
    """Two Markdown texts without their distant unchanged parts, so that the cost follows the change."""

    def __init__(self, old: Soul, new: Soul) -> None:
        # A blank line parts rules as `§` parts entries, and moves no offset.
        before, after = (_ENTRY_MARK.sub(" ", soul.text) if "§" in soul.text else soul.text for soul in (old, new))
        same = _shared_start(before, after)
        start = before.rfind("\n", 0, max(0, same - _NEAR)) + 1
        if start <= len(old.frontmatter):
            start = 0
        head = ""
        if start:
            head = old.frontmatter + _outline("\n" + before[len(old.frontmatter) : start])
        tail = _shared_start(before[same:][::-1], after[same:][::-1])
        cut = 0
        if tail > _NEAR and not any(_hides(text[max(0, same - 4) : len(text) - tail + 4]) for text in (before, after)):
            cut = len(before[len(before) - tail + _NEAR :].partition("\n")[2])
        self.old = Soul(head + before[start : len(before) - cut], old.form)
        self.new = Soul(head + after[start : len(after) - cut], new.form)
        self.shift = start - len(head)
        """Added to the offset of a change in the window, gives its offset in the file."""
        self.aside = list(compress((before[:start], before[len(before) - cut :]), (start, cut)))


def _outline(text: str) -> str:
    """Only those lines of a text that bear on how the text after it is read."""
    marks = [mark.lstrip("\n") for mark in _GOVERNING.findall(text)]
    if (lead := _LAST_LEAD_IN.match(text)) and lead[1].rstrip("*_ ").endswith((":", "：")):
        marks.append(lead[1].lstrip("\n"))
    return "".join(f"{mark}\n" for mark in marks)


def _hides(text: str) -> bool:
    """Whether a stretch of text can hide or reveal everything below it."""
    return any(mark in text for mark in ("```", "~~~", "<!--", "-->"))


def _shared_start(one: str, other: str) -> int:
    low, high = 0, min(len(one), len(other))
    while low < high:
        middle = (low + high + 1) // 2
        if one[low:middle] == other[low:middle]:
            low = middle
        else:
            high = middle - 1
    return low


def _digest(data: bytes | None) -> str | None:
    if data is None:
        return None
    return f"{len(data):,} bytes, sha256 {sha256(data).hexdigest()[:12]}"
