"""Long styled lines, broken between words under a hanging indent."""

import re
import sys
from collections.abc import Iterable, Iterator, Sequence

from soulgit.cli.terminal import Line, Span, render, safe, size, table, width

_WIDEST = 110
# Scripts without spaces may break after any character, and so may a word too long for any line.
_WORD = r"\s+|[^\s\u2e80-\u9fff\uff00-\uffef]{1,30}|.[，。、；：！？）」』]?"


def room() -> int | None:
    """The columns to fill on a terminal. In a pipe nothing is wrapped, so that `grep` finds a whole rule."""
    return max(min(size().columns - 1, _WIDEST), 30) if sys.stdout.isatty() else None


def wrap(lead: Span, spans: Iterable[Span], columns: int | None, hang: str | None = None) -> Iterator[list[Span]]:
    """`lead` starts the first line; `hang`, or as many spaces, starts the others."""
    spans = [Span(safe(span.text), span.style) for span in spans]
    if columns is None or width(lead.text) + sum(width(span.text) for span in spans) <= columns:
        yield [lead, *spans]
        return
    indent = Span(" " * width(lead.text) if hang is None else hang, lead.style)
    styles = [span.style for span in spans for _ in span.text]
    text = "".join(span.text for span in spans)
    start = end = 0
    used = width(lead.text)
    for word in re.finditer(_WORD, text):
        used += width(word[0])
        if not word[0].isspace():
            if used > columns and end > start:
                yield [lead, *_styled(text, styles, start, end)]
                lead, start, used = indent, word.start(), width(indent.text) + width(word[0])
            end = word.end()
    yield [lead, *_styled(text, styles, start, end)]


def fitted(lead: str, text: str, style: str = "") -> Iterator[list[Span]]:
    """Plain text after a lead, wrapped for the terminal."""
    return wrap(Span(lead, style), [Span(text, style)], room())


def listing(rows: Iterable[Sequence[str | Span]], head: int) -> Iterator[Line]:
    """A table. Where it is too wide for the terminal, each row's cells after the first `head` go below it."""
    rows = list(rows)
    whole = list(table(rows))
    if room() is None or all(width(render(line, colour=False)) < size().columns for line in whole):
        yield from whole
        return
    for row, line in zip(rows, table(row[:head] for row in rows), strict=True):
        rest = [Span(cell, "") if isinstance(cell, str) else cell for cell in row[head:]]
        yield line
        yield from wrap(Span("    ", ""), (Span(f"{text}  ", style) for text, style in rest if text), room())


def clipped(text: str, columns: int | None) -> str:
    if columns is None or width(text) <= columns:
        return text
    from rich.cells import set_cell_size

    return set_cell_size(text, columns - 1).rstrip() + "…"


def _styled(text: str, styles: list[str], start: int, end: int) -> Iterator[Span]:
    for at in range(start + 1, end + 1):
        if at == end or styles[at] != styles[start]:
            yield Span(text[start:at], styles[start])
            start = at
