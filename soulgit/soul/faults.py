"""The checks whose findings are errors. They run on every write, so each one leaves early on ordinary text."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from soulgit.soul.credentials import find_credentials
from soulgit.soul.document import Section, Soul
from soulgit.soul.schema import MAX_NESTING, STANDARD_SECTIONS, Limits, section_key

FLAG = "\U0001f3f4[\U000e0061-\U000e007a]{2}[\U000e0030-\U000e0039\U000e0061-\U000e007a]{1,3}\U000e007f"

_CONTROL_TOKEN = (
    r"<[|｜][A-Za-z/][\w▁/:-]{1,40}[|｜]>|<</?(?i:SYS)>>|<(?:start|end)_of_turn>"
    r"|\[/?(?:INST|SYSTEM_PROMPT|AVAILABLE_TOOLS|TOOL_CALLS|TOOL_RESULTS)\]"
)
_CONTAINER = r">|(?:[-*+]|\d{1,9}[.)])(?=[ \t])"


class Problem(NamedTuple):
    """A finding before it has a line and a section. Its message quotes none of the author's words."""

    rule: str
    offset: int | None
    message: str
    identity: str = ""
    """What tells this occurrence from another of the same rule, wherever in the file it stands."""
    size: int = 0
    """How far it goes, for a rule with a limit."""


def find_faults(soul: Soul, limits: Limits, as_v1: bool) -> Iterator[Problem]:
    """Every error but credentials, which do not depend on what came before."""
    text = soul.text
    if re.compile(r"[^\s\u200b-\u200d\u2060\ufeff]").search(text, len(soul.frontmatter)) is None:
        yield Problem("empty-soul", None, "the soul has no text")
    elif as_v1:
        yield from _v1_faults(soul, limits)
    yield from _conflict_markers(text)
    for section, first, is_same in clashes(soul, as_v1):
        if is_same:
            message = f"this heading repeats the one on line {first}; join the two sections or rename one"
            yield Problem("repeated-heading", section.start, message, section_key(section.title).replace("_", ""))
    if "<" in text or "[" in text:
        for found, line in first_on_each_line(text, re.finditer(_CONTROL_TOKEN, text)):
            message = "a chat-template control token, which a model can read as the start of another speaker's turn"
            yield Problem("control-token", found.start(), message, line)
    if not text.isascii():
        yield from _invisible_faults(text)
    yield from _deep_nesting(soul)


def find_secrets(soul: Soul) -> Iterator[Problem]:
    for credential in find_credentials(soul.text):
        message = f"this looks like a credential ({credential.kind}); keep it in the runtime's secrets instead"
        yield Problem("credential", credential.start, message)


def first_on_each_line(text: str, matches: Iterable[re.Match[str]]) -> Iterator[tuple[re.Match[str], str]]:
    """Each line's first match, with that line less its indentation and list marker."""
    end = -1
    for found in matches:
        if found.start() > end:
            end = text.find("\n", found.start())
            end = len(text) if end < 0 else end
            yield found, text[text.rfind("\n", 0, found.start()) + 1 : end].lstrip("-*+.)0123456789 \t").rstrip()


def clashes(soul: Soul, as_v1: bool) -> Iterator[tuple[Section, int, bool]]:
    """Sections whose name is taken: each with the line that took it, and whether it is the same heading.

    `Mission` beside `Purpose`, or `C++` beside `C#`, share a key but are two topics to their author.
    """
    names: dict[str, int] = {}
    spellings: dict[tuple[str, str], int] = {}
    line, position = 1, 0
    for section in soul.sections[1:]:
        line, position = line + soul.text.count("\n", position, section.start), section.start
        key = section_key(section.title)
        name = key.replace("_", "")
        # automaton reads only the English heading, so a translation beside it takes nothing from it.
        is_translated = key == "core_purpose" and not re.search("mission|purpose", _spelling(section.title))
        is_standard = as_v1 and key in STANDARD_SECTIONS and not is_translated
        spelling = (name, "" if is_standard else _spelling(section.title))
        if spelling in spellings:
            yield section, spellings[spelling], True
        elif name in names:
            yield section, names[name], False
        names.setdefault(name, line)
        spellings.setdefault(spelling, line)


def _spelling(title: str) -> str:
    plain = unicodedata.normalize("NFKC", title).casefold()
    return "".join(re.findall(r"[a-z]|\d{3,}|(?<=\w)[+#]", re.sub(r"^\W*[ivx]+[.)]\s", "", plain)))


def _v1_faults(soul: Soul, limits: Limits) -> Iterator[Problem]:
    purpose = soul.by_key.get("core_purpose")
    if not purpose or not any(part.kind != "markup" and part.hidden != "comment" for part in purpose.parts):
        message = "a soul/v1 file needs text under `## Core Purpose`"
        yield Problem("missing-purpose", purpose.start if purpose else None, message)
    for key in ("core_purpose", "personality", "values", "behavioral_guidelines", "boundaries"):
        if section := soul.by_key.get(key):
            is_prose = key in ("core_purpose", "personality")
            size, limit = len(soul.body(key) if is_prose else section.rules), getattr(limits, key)
            if size > limit:
                rule, unit = ("too-long", "characters") if is_prose else ("too-many-rules", "rules")
                message = (
                    f"{STANDARD_SECTIONS[key]} has {size:,} {unit}, and the limit is {limit:,}; "
                    "shorten it, or raise the limit in soulgit.toml"
                )
                yield Problem(rule, section.start, message, key, size)


def _conflict_markers(text: str) -> Iterator[Problem]:
    # `=======` alone underlines a heading, so only the outer markers count.
    if "<<<<<<<" in text or ">>>>>>>" in text or "|||||||" in text:
        for found in re.finditer(r"^(?:<{7}|>{7}|\|{7}(?= \w))(?:[ \t\r][^\n]*)?$", text, re.M):
            message = "a merge conflict marker; keep the text that you want and delete the markers"
            yield Problem("conflict-marker", found.start(), message, found[0].rstrip())


def _invisible_faults(text: str) -> Iterator[Problem]:
    for found, line in first_on_each_line(text, re.finditer("[\u202a\u202b\u202d\u202e\u2066-\u2068]", text)):
        # Embeddings and isolates are how right-to-left text quotes other scripts. Elsewhere they only disguise.
        override = re.search("[\u202d\u202e]", line)
        if override or not any(unicodedata.bidirectional(char) in ("R", "AL") and char.isalpha() for char in line):
            message = f"U+{ord((override or found)[0]):04X} shows this line in another order than a model reads it"
            yield Problem("bidi-override", found.start(), message, line)
    tags = (found for found in re.finditer(f"{FLAG}|([\U000e0000-\U000e007f]+)", text) if found[1])
    for found, line in first_on_each_line(text, tags):
        message = "Unicode tag characters, which carry text that a model reads and a person cannot see"
        yield Problem("tag-character", found.start(), message, line)


def _deep_nesting(soul: Soul) -> Iterator[Problem]:
    """One problem for each run of lines that lies too deep in lists and quotes."""
    text = soul.text
    if not re.search(rf"\n[-*+>.)\d \t]{{{MAX_NESTING}}}", f"\n{text}"):
        return
    columns: list[int] = []
    runs: list[tuple[int, int]] = []
    was_deep = False
    for found in re.finditer(rf"^(?:[ \t]*+(?:{_CONTAINER}))*+(?=[ \t]*+[^\s*-]|[^\n]*\w)", text, re.M):
        if not found[0] and text[found.end()] in " \t":
            continue
        starts = [marker.start() for marker in re.finditer(_CONTAINER, found[0].expandtabs(4) + " ")]
        while columns and (not starts or columns[-1] >= starts[0]):
            columns.pop()
        columns += starts
        is_deep = len(columns) > MAX_NESTING
        if is_deep:
            start, depth = runs.pop() if was_deep else (found.start(), 0)
            runs.append((start, max(depth, len(columns))))
        was_deep = is_deep
    for start, depth in runs:
        message = f"lists and quotes are nested {depth:,} deep here, and the limit is {MAX_NESTING}"
        yield Problem("deep-nesting", start, message, size=depth)
