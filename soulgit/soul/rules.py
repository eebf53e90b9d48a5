"""A section's text, cut into rules and the other parts that a reader sees."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import lru_cache
from typing import Literal, NamedTuple

from soulgit.soul.schema import REFLECTION_LABELS

Kind = Literal["item", "row", "sentence", "heading", "code", "markup", "reflection"]
Hidden = Literal["", "comment", "fence", "strike"]

# Editors and keyboards put no-break and wide spaces after `#` and `-`. A model reads them as spaces, and so do we.
SPACE = "[ \t\u00a0\u2007\u202f\u3000]"
FENCE = r"(`{3,}(?=[^`\n]*$)|~{3,})"
_LINE = re.compile(r"^[^\n]*", re.M)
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
    parts: list[Part] = []
    for kind, start, end, marker in _blocks(body, labels):
        spans = _sentences(body, start, end) if kind == "sentence" else [(start, end)]
        for first, last in spans:
            text = _one_line(body[first + len(marker.lstrip()) : last], quoted=kind in ("sentence", "item"))
            parts.append(Part(kind, text, first, last, marker))
    return tuple(_with_context(parts, comment_spans(body, in_comment)))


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


def _blocks(body: str, labels: tuple[str, ...]) -> list[tuple[Kind, int, int, str]]:
    blocks: list[tuple[Kind, int, int, str]] = []
    fence = previous = ""
    for found in _LINE.finditer(body):
        line = found[0].rstrip()
        bare = line.lstrip()
        above, previous = previous, found[0].rstrip("\r")
        if not bare:
            continue
        end = found.start() + len(line)
        kind: Kind = "sentence"
        marker = ""
        if fence:
            kind, fence = ("markup", "") if closes_fence(line, fence) else ("code", fence)
        elif opening := _FENCE.match(line):
            kind, fence = "markup", opening[1]
        elif labels and line[:20].casefold().startswith(labels):
            kind = "reflection"
        elif _RULER.fullmatch(bare):
            kind = "markup"
        elif heading := _HEADING.match(line):
            kind, marker = "heading", heading[0]
        elif item := _ITEM.match(line):
            kind, marker = "item", item[0]
        elif bare.startswith("|"):
            kind = "row"
        elif above.strip() and _runs_on(blocks[-1][0], above, line):
            blocks[-1] = (blocks[-1][0], blocks[-1][1], end, blocks[-1][3])
            continue
        blocks.append((kind, end - len(bare), end, marker))
    return blocks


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
    lines = (
        line.strip().lstrip("> ") if quoted and line.lstrip().startswith("> ") else line for line in raw.split("\n")
    )
    text = "\n".join(line.strip() for line in lines)
    return " ".join((re.sub(_WIDE_BREAK, "", text) if "\n" in text and not text.isascii() else text).split())


def _with_context(parts: list[Part], comments: list[tuple[int, int]]) -> Iterator[Part]:
    heading = lead_in = ""
    parents: list[tuple[int, str]] = []
    for part in parts:
        under = heading
        if part.kind == "item":
            depth = len(part.marker) - len(part.marker.lstrip())
            while parents and parents[-1][0] >= depth:
                parents.pop()
            under = parents[-1][1] if parents else lead_in or heading
            parents.append((depth, part.text))
        elif part.kind == "heading":
            heading, under, lead_in, parents = part.text, "", "", []
        elif part.kind == "sentence":
            lead_in = part.text if part.text.rstrip("*_").endswith((":", "：")) else ""
            parents = []
        yield part._replace(under=under, hidden=_hidden(part, comments))


def _hidden(part: Part, comments: list[tuple[int, int]]) -> Hidden:
    if part.kind == "code":
        return "fence"
    index = bisect_right(comments, (part.start + len(part.marker.lstrip()), float("inf"))) - 1
    if index >= 0 and comments[index][1] >= part.end:
        return "comment"
    struck = part.text.startswith("~~") and part.text.rstrip(".。").endswith("~~") and part.text.count("~~") == 2
    return "strike" if struck else ""
