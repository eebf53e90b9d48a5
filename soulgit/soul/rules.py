"""A section's text, cut into rules and the other parts that a reader sees."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import lru_cache
from typing import Literal, NamedTuple

from soulgit.soul.schema import REFLECTION_LABELS

Kind = Literal["item", "row", "sentence", "heading", "code", "markup", "reflection"]
Hidden = Literal["", "comment", "fence", "strike"]
_Block = tuple[Kind, int, int, str]
"""A part's kind, start, end and marker."""

# Editors and keyboards put no-break and wide spaces after `#` and `-`. A model reads them as spaces, and so do we.
SPACE = "[ \t\u00a0\u2007\u202f\u3000]"
FENCE = r"(`{3,}(?=[^`\n]*$)|~{3,})"
_FENCE = re.compile(rf"[ \t]*{FENCE}")
_ITEM = re.compile(rf"{SPACE}*+(?:>{SPACE}*+)*+(?:(?:[-*+•]|\d{{1,9}}[.)])(?:{SPACE}+|$)|(?:・|\d{{1,9}}、){SPACE}*)")
_HEADING = re.compile(rf"[ \t]{{0,3}}(#{{1,6}})(?:{SPACE}+|$)")
_RULER = re.compile(r"[-=*_|:>\s]+|<!--|-->")
_LABELLED = re.compile(
    r"(?:\*\*|__)[^*_]{1,60}(?:[:：](?:\*\*|__)|(?:\*\*|__)[:：])|[A-Z][\w-]{0,24}: |\w{1,12}：|<!--"
)
_STOP = re.compile(r"""[.!?…][)\]"'”’*_`~]{0,8}(?=\s)|[。！？][）」』”’*_]{0,8}(?![。！？])""")
_ABBREVIATION = re.compile(r"(?:\b(?:e\.g|i\.e|vs|cf|approx|incl|mrs?|ms|dr|prof|st|z\.b|bzw|т\.е)|\.\.)\.$", re.I)
_WIDE = "\u2e80-\u30ff\u3400-\u9fff\uff00-\uffef"
_WIDE_BREAK = f"(?<=[{_WIDE}])\n(?=[{_WIDE}])"  # slow to compile, and seldom needed
_VISIBLE = re.compile(r"\S")


class Part(NamedTuple):
    """A piece of a section. Together the parts cover every character that is not white space."""

    kind: Kind
    text: str
    """The words on one line, without the list or heading marker."""
    start: int
    end: int
    """`body[start:end]` is the part as written, marker included."""
    marker: str = ""
    """What precedes the text, indentation included: `- `, `  2. `, `### `."""
    under: str = ""
    """The text that governs this part: its parent item, else a lead-in ending in a colon, else a subheading."""
    hidden: Hidden = ""
    """The markup that encloses the whole part, if any."""

    @property
    def is_rule(self) -> bool:
        return self.kind in ("item", "row", "sentence")


@lru_cache(maxsize=2048)
def split_parts(body: str, key: str = "", in_comment: bool = False) -> tuple[Part, ...]:
    """Cut a section's body. `in_comment` says that an HTML comment was left open above it."""
    labels = tuple(f"{label}:".casefold() for label in REFLECTION_LABELS.get(key, ()))
    pieces: list[_Block] = []
    for kind, start, end, marker in _blocks(body, labels):
        if kind == "sentence":
            pieces += [(kind, first, last, marker) for first, last in _sentences(body, start, end)]
        else:
            pieces.append((kind, start, end, marker))
    return tuple(_with_context(body, pieces, comment_spans(body, in_comment)))


def comment_spans(text: str, in_comment: bool = False) -> list[tuple[int, int]]:
    """The HTML comments in a text. One that is never closed ends just past it."""
    spans = []
    start = 0 if in_comment else text.find("<!--")
    while start >= 0:
        close = text.find("-->", start)
        end = close + 3 if close >= 0 else len(text) + 1
        spans.append((start, end))
        start = text.find("<!--", end)
    return spans


def closes_fence(line: str, fence: str) -> bool:
    mark = line.strip()
    return mark.startswith(fence) and not mark.strip(fence[0])


def _blocks(body: str, labels: tuple[str, ...]) -> list[_Block]:
    blocks: list[_Block] = []
    fence = previous = ""
    following = 0
    for written in body.split("\n"):
        start, following = following, following + len(written) + 1
        line = written.rstrip()
        above, previous = previous, written
        if not line:
            continue
        end = start + len(line)
        kind: Kind = "code"
        marker = ""
        if not fence:
            kind, marker, fence = _opening(line, labels)
        elif closes_fence(line, fence):
            kind, fence = "markup", ""
        if kind == "sentence" and above.strip() and _runs_on(blocks[-1][0], above.rstrip("\r"), line):
            blocks[-1] = (blocks[-1][0], blocks[-1][1], end, blocks[-1][3])
        else:
            blocks.append((kind, end - len(line.lstrip()), end, marker))
    return blocks


@lru_cache(maxsize=1024)
def _opening(line: str, labels: tuple[str, ...]) -> tuple[Kind, str, str]:
    """A line's kind, its marker, and the fence that it opens. One version shares most of its lines with the next."""
    if fence := _FENCE.match(line):
        return "markup", "", fence[1]
    if labels and line[:20].casefold().startswith(labels):
        return "reflection", "", ""
    if _RULER.fullmatch(line.lstrip()):
        return "markup", "", ""
    if heading := _HEADING.match(line):
        return "heading", heading[0], ""
    if item := _ITEM.match(line):
        return "item", item[0], ""
    if line.lstrip().startswith("|"):
        return "row", "", ""
    return "sentence", "", ""


def _runs_on(kind: Kind, above: str, line: str) -> bool:
    """Whether a plain line is the wrapped rest of the line above, and not a statement of its own."""
    if kind == "item":
        return line[0] in " \t" or line[0].islower()
    if kind != "sentence" or above.endswith(("  ", "-->")):
        return False
    bare = line.lstrip("> \t")
    return bare[:1].islower() or not (above.rstrip("*_ ").endswith((":", "：")) or _LABELLED.match(bare))


def _sentences(body: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    for stop in _STOP.finditer(body, start, end):
        following = _VISIBLE.search(body, stop.end(), end)
        if not following or _ABBREVIATION.search(body[max(start, stop.start() - 8) : stop.start() + 1]):
            continue
        mid_sentence = (following[0].islower() or following[0] in "—–(") and stop[0][-1] not in ".!?。！？*_"
        if mid_sentence or body.startswith("-->", following.start()):
            continue
        yield start, stop.end()
        start = following.start()
    yield start, end


def _one_line(raw: str, quoted: bool) -> str:
    if "\n" not in raw and ">" not in raw:
        return " ".join(raw.split())
    lines = (
        line.strip().lstrip("> ") if quoted and line.lstrip().startswith("> ") else line for line in raw.split("\n")
    )
    text = "\n".join(line.strip() for line in lines)
    return " ".join((re.sub(_WIDE_BREAK, "", text) if "\n" in text and not text.isascii() else text).split())


def _with_context(body: str, pieces: list[_Block], comments: list[tuple[int, int]]) -> Iterator[Part]:
    heading = lead_in = ""
    parents: list[tuple[int, str]] = []
    for kind, start, end, marker in pieces:
        sign = len(marker.lstrip())
        text = _one_line(body[start + sign : end], kind in ("sentence", "item"))
        under = heading
        if kind == "item":
            depth = len(marker) - sign
            while parents and parents[-1][0] >= depth:
                parents.pop()
            under = parents[-1][1] if parents else lead_in or heading
            parents.append((depth, text))
        elif kind == "heading":
            heading, under, lead_in, parents = text, "", "", []
        elif kind == "sentence":
            lead_in = text if text.rstrip("*_").endswith((":", "：")) else ""
            parents = []
        hidden: Hidden = ""
        if kind == "code":
            hidden = "fence"
        elif comments and _lies_in(comments, start + sign, end):
            hidden = "comment"
        elif text.startswith("~~") and text.rstrip(".。").endswith("~~") and text.count("~~") == 2:
            hidden = "strike"
        yield Part(kind, text, start, end, marker, under, hidden)


def _lies_in(spans: list[tuple[int, int]], start: int, end: int) -> bool:
    index = bisect_right(spans, (start, float("inf"))) - 1
    return index >= 0 and spans[index][1] >= end
