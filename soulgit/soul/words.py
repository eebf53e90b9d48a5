"""The difference between two texts, word by word."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import groupby
from typing import Literal

Mark = Literal["same", "removed", "added"]

UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
"""Scripts that are written without spaces, as the ranges of a character class."""

# difflib is quadratic or worse, so it only sees stretches up to this many tokens a side.
_SMALL = 200


def word_diff(before: str, after: str) -> list[tuple[Mark, str]]:
    """Runs of text. `same` and `removed` join to `before`; `same` and `added` join to `after`."""
    token = _token(UNSPACED if has_syllables(before + after) else "")
    old, new = token.findall(before), token.findall(after)
    runs: list[tuple[Mark, str]] = []
    i = j = 0
    for start, other, size in [*matching_runs(old, new), (len(old), len(new), 0)]:
        same = "".join(old[start : start + size])
        # A lone space between two changed words would chop one replacement into many.
        if same.isspace() and (start > i or other > j) and (start + size < len(old) or other + size < len(new)):
            continue
        runs += [("removed", "".join(old[i:start])), ("added", "".join(new[j:other])), ("same", same)]
        i, j = start + size, other + size
    filled = (run for run in runs if run[1])
    return [(mark, "".join(text for _, text in group)) for mark, group in groupby(filled, lambda run: run[0])]


def matching_runs(old: Sequence[str], new: Sequence[str]) -> list[tuple[int, int, int]]:
    """Stretches that the two share, in order, as (start in old, start in new, length). Takes near-linear time."""
    runs: list[tuple[int, int, int]] = []
    for i, j, size in _runs(old, new, 0, 0, anchor=True):
        if runs and (runs[-1][0] + runs[-1][2], runs[-1][1] + runs[-1][2]) == (i, j):
            runs[-1] = (runs[-1][0], runs[-1][1], runs[-1][2] + size)
        elif size:
            runs.append((i, j, size))
    return runs


def has_syllables(text: str) -> bool:
    """Whether a text has Chinese, Japanese or Korean. Patterns that know them take milliseconds to compile."""
    return not text.isascii() and any("\u3040" <= char <= "\ud7a3" for char in set(text))


def longest_rising(values: Sequence[int]) -> list[int]:
    """The positions of a longest rising subsequence."""
    tails: list[int] = []
    ends: list[int] = []
    previous: list[int] = []
    for position, value in enumerate(values):
        length = bisect_left(tails, value)
        previous.append(ends[length - 1] if length else -1)
        tails[length : length + 1] = [value]
        ends[length : length + 1] = [position]
    found = []
    position = ends[-1] if ends else -1
    while position >= 0:
        found.append(position)
        position = previous[position]
    return found[::-1]


def _runs(old: Sequence[str], new: Sequence[str], i: int, j: int, anchor: bool) -> Iterator[tuple[int, int, int]]:
    head = _shared_start(old, new)
    old, new = old[head:], new[head:]
    tail = _shared_start(old[::-1], new[::-1])
    old, new = old[: len(old) - tail], new[: len(new) - tail]
    yield i, j, head
    i, j = i + head, j + head
    if old and new and max(len(old), len(new)) <= _SMALL:
        from difflib import SequenceMatcher

        for block in SequenceMatcher(lambda token: token == " ", old, new, autojunk=False).get_matching_blocks():
            yield i + block.a, j + block.b, block.size
    elif anchor:
        a = b = 0
        for x, y in _anchors(old, new):
            yield from _runs(old[a:x], new[b:y], i + a, j + b, anchor=False)
            yield i + x, j + y, 1
            a, b = x + 1, y + 1
        yield from _runs(old[a:], new[b:], i + a, j + b, anchor=False)
    yield i + len(old), j + len(new), tail


def _anchors(old: Sequence[str], new: Sequence[str]) -> list[tuple[int, int]]:
    """Tokens that occur once on each side and keep their order, as in a patience diff."""
    in_old, in_new = Counter(old), Counter(new)
    where = {token: position for position, token in enumerate(new) if in_new[token] == in_old[token] == 1}
    pairs = [(position, where[token]) for position, token in enumerate(old) if token in where]
    return [pairs[index] for index in longest_rising([y for _, y in pairs])]


def _shared_start(old: Sequence[str], new: Sequence[str]) -> int:
    return next((at for at, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), min(len(old), len(new)))


@cache
def _token(unspaced: str) -> re.Pattern[str]:
    letter = rf"[^\W{unspaced}]"
    return re.compile(rf"\s+|{letter}+(?:(?:['’]|(?<=\d)[.,](?=\d)){letter}+)*|.", re.S)
