"""The ways in which editing tools find the text to replace, when a model does not quote it exactly."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate

from soulgit.policy.tools.effect import Unplayable

Span = tuple[int, int]
BOM = "\ufeff"
QUOTES = {"‘": "'", "’": "'", "“": '"', "”": '"'}


def exactly(text: str, wanted: str) -> list[Span]:
    if not wanted:
        raise Unplayable
    return [found.span() for found in re.finditer(re.escape(wanted), text)]


def windows(text: str, size: int) -> Iterator[tuple[Span, list[str]]]:
    """Every run of `size` lines, without its last line break."""
    lines = text.split("\n")
    starts = list(accumulate((len(line) + 1 for line in lines), initial=0))
    for first in range(len(lines) - size + 1):
        yield (starts[first], starts[first + size] - 1), lines[first : first + size]


def by_line(text: str, wanted: list[str], key: Callable[[str], str]) -> list[Span]:
    keys = [key(line) for line in wanted]
    return [span for span, lines in windows(text, len(keys)) if all(map(str.__eq__, map(key, lines), keys))]


def fold(text: str, table: dict[str, str]) -> str:
    return text.translate(str.maketrans(table))


def origins(text: str, table: dict[str, str]) -> list[int]:
    """For each position in the folded text, and its end, the position in `text`."""
    return [*(index for index, each in enumerate(text) for _ in table.get(each, each)), len(text)]


def folded(text: str, wanted: str, table: dict[str, str]) -> list[Span]:
    spans = exactly(fold(text, table), fold(wanted, table))
    if not spans:
        return []
    back = origins(text, table)
    return [(back[start], back[end - 1] + 1) for start, end in spans]


def splice(text: str, replacements: Iterable[tuple[Span, str]]) -> str:
    for (start, end), new in sorted(replacements, reverse=True):
        text = text[:start] + new + text[end:]
    return text


def indent_of(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t"))]


def with_lf(text: str) -> str:
    return text.replace("\r\n", "\n")


def ending_like(original: str, text: str) -> str:
    """Text with LF endings, given the endings of the original."""
    if "\r\n" in original:
        return text.replace("\n", "\r\n")
    return text


def curl_quotes(found: str, new: str) -> str:
    """Give the new text the curly quotes that the replaced text had."""
    if "“" in found or "”" in found:
        new = re.sub(r'"([^"]*)"', r"“\1”", new).replace('"', "“")
    if "‘" in found or "’" in found:
        new = re.sub(r"(?<=[^\W_])'(?=[^\W_])", "’", new)
        new = re.sub(r"'([^']*)'", r"‘\1’", new).replace("'", "‘")
    return new
