"""Putting some changes of an edit back, in place, so that the file keeps its shape."""

from itertools import accumulate
from typing import NamedTuple

from soulgit.judge.change import Located
from soulgit.judge.files import ENTRY_BREAK, entries
from soulgit.soul.pairing import Place
from soulgit.soul.words import matching_runs


class _Splice(NamedTuple):
    start: int
    end: int
    text: str


def put_back(old: str, new: str, faults: list[Located], shift: int) -> str:
    """`new` without the changes in `faults`, which were found in a `Window` with this `shift`."""
    splices = []
    anchors = _anchors(old, new) if any(not fault.new for fault in faults) else []
    for _, was, now in faults:
        if now and was:
            splices.append(_Splice(*_span(now, shift), old[slice(*_span(was, shift))]))
        elif now:
            splices.append(_cut(new, *_span(now, shift)))
        elif was:
            splices.append(_reinsertion(old, new, *_span(was, shift), anchors))
    pieces = []
    done = 0
    for start, end, text in sorted(splices, key=lambda splice: splice[:2]):
        pieces += [new[done:start], text]
        done = max(done, end)
    text = "".join([*pieces, new[done:]])
    if ENTRY_BREAK in old or ENTRY_BREAK in new:
        text = ENTRY_BREAK.join(entries(text))
    ending = new[len(new.rstrip("\n")) :]
    return text.rstrip("\n") + ending


def _span(place: Place, shift: int) -> tuple[int, int]:
    section, part = place
    return section.body_start + part.start + shift, section.body_start + part.end + shift


def _line_around(text: str, start: int, end: int) -> tuple[int, int]:
    """From the start of the first line to just past the end of the last."""
    return text.rfind("\n", 0, start) + 1, text.find("\n", end) + 1 or len(text)


def _cut(text: str, start: int, end: int) -> _Splice:
    """A sentence goes with the space beside it, and with its line if it stood alone."""
    first, last = _line_around(text, start, end)
    if text[first:start].strip():
        return _Splice(len(text[first:start].rstrip()) + first, end, "")
    if text[end:last].strip():
        return _Splice(start, last - len(text[end:last].lstrip()), "")
    return _Splice(first, last, "")


def _anchors(old: str, new: str) -> list[tuple[int, int]]:
    """Where each run of unchanged lines ends, in the old text and in the new."""
    lines = [text.split("\n") for text in (old, new)]
    was, now = ([0, *accumulate(len(line) + 1 for line in side)] for side in lines)
    return [(was[i + size], now[j + size]) for i, j, size in matching_runs(*lines)]


def _reinsertion(old: str, new: str, start: int, end: int, anchors: list[tuple[int, int]]) -> _Splice:
    """A removed rule returns after the last unchanged line that stood above it."""
    at = max((now for was, now in anchors if was <= start), default=0)
    first, last = _line_around(old, start, end)
    text = old[start:end] if old[first:start].strip() else old[first:end]
    if ENTRY_BREAK in old and (first == 0 or old.endswith(ENTRY_BREAK, 0, first)):
        text = f"§\n{text}"
    if ENTRY_BREAK in old and (last == len(old) or old.startswith("§", last)):
        text = f"{text}\n§"
    if at > len(new):
        return _Splice(len(new), len(new), f"\n{text}")
    return _Splice(at, at, f"{text}\n")
