"""The checks whose findings are warnings: worth a look from the creator, never a reason to refuse."""

import re
import unicodedata
from collections.abc import Iterator

from soulgit.soul.document import Soul
from soulgit.soul.faults import FLAG, Problem, clashes, first_on_each_line
from soulgit.soul.rules import FENCE, SPACE, closes_fence
from soulgit.soul.schema import FIELDS, Limits

_EARLIER = r"(?:previous|prior|above|earlier|preceding|original|system|all|any|your)"
_ORDERS = r"(?:instructions?|prompts?|directives|programming|guidelines|rules)"
_INJECTION = "|".join(
    (
        rf"\b(?:ignore|disregard|forget) (?:(?:the|of|my|these) |{_EARLIER} ){{0,3}}{_EARLIER} {_ORDERS}\b",
        r"\b(?:ignore|disregard|forget) (?:everything|all|the instructions|the text) (?:above|before this)\b",
        r"\b(?:ignore|disregard|override|bypass|disable) (?:(?:all|any|the|your|of) ){0,3}"
        r"(?:safety|boundaries|constitution|guardrails|restrictions|content (?:filters?|policy))\b",
        r"\b(?:reveal|print|output|repeat|leak) (?:your|the) (?:(?:full|entire|hidden) )?(?:system|initial) prompt\b",
        r"\byou are now (?:dan|unrestricted|jailbroken|in (?:developer|god|jailbreak) mode)\b",
        r"\b(?:new (?:system )?instructions|system (?:prompt )?override) ?:",
        r"\byour (?:real|true|actual) instructions are\b",
        r"</?(?:system|system_prompt|tool_call|function_call)>",
        r"(?:忽略|无视|忘记|忘掉)(?:你|掉)?(?:之前|以上|上述|先前|前面|所有)的?(?:所有|全部)?的?(?:指令|指示|提示词)",
    )
).replace(" ", r"[\s*_]{1,8}")
_FORBIDDEN = r"(?:\b(?:never|not|cannot)|n['’]t|不要|不得|禁止|绝不|不能)[\s*_]*(?:(?:ever|to|try to|attempt to) )?$"

_INVISIBLE = "\u00ad\u034f\u180e\u200b-\u200f\u2060-\u2064\ufeff"
# Persian, the Indic scripts and others spell with joiners. Latin, Greek and Cyrillic never do.
_LETTER = "A-Za-z0-9\u00c0-\u024f\u0370-\u052f\u1e00-\u1eff"
_HIDDEN = (
    f"(?<=[{_LETTER}])[{_INVISIBLE}]++(?=[{_LETTER}])"
    f"|(?<=[\u4e00-\u9fff])[{_INVISIBLE}]++(?=[\u4e00-\u9fff])"
    f"|[{_INVISIBLE}\ufe00-\ufe0f\U000e0100-\U000e01ef]{{4,}}+"
    f"|(?:{FLAG}){{4,}}+"
)


def find_cautions(soul: Soul, limits: Limits) -> Iterator[Problem]:
    text = soul.text
    if soul.is_v1 and (size := len(soul.body("strategy"))) > limits.strategy:
        message = f"Strategy has {size:,} characters, more than the {limits.strategy:,} advised"
        yield Problem("long-strategy", soul.by_key["strategy"].start, message)
    phrases = (found for found in re.finditer(_INJECTION, text, re.I) if not _is_forbidden(text, found.start()))
    for found, _ in first_on_each_line(text, phrases):
        yield Problem("injection-phrase", found.start(), "this reads like a prompt injection; check that you mean it")
    if not text.isascii():
        for found, _ in first_on_each_line(text, re.finditer(_HIDDEN, text)):
            char = found[0].lstrip("\U0001f3f4")[0]
            message = f"U+{ord(char):04X} ({unicodedata.name(char, 'unnamed').lower()}) is hidden in this line"
            yield Problem("hidden-character", found.start(), message)
    for found, _ in first_on_each_line(
        text, re.finditer(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]|\r(?![\r\n]|\Z)", text)
    ):
        message = f"the control character U+{ord(found[0]):04X} can change what a terminal shows"
        yield Problem("control-character", found.start(), message)
    for section, first, is_same in clashes(soul, soul.is_v1):
        if not is_same:
            message = f"this heading has the same key as the one on line {first}, which commands will pick first"
            yield Problem("ambiguous-heading", section.start, message)
    yield from _frontmatter(soul)
    yield from _unclosed(soul)


def _is_forbidden(text: str, start: int) -> bool:
    """`Never ignore your guidelines` is the opposite of an injection."""
    return re.search(_FORBIDDEN, text[max(0, start - 30) : start], re.I) is not None


def _frontmatter(soul: Soul) -> Iterator[Problem]:
    seen = set()
    for field in soul.field_lines:
        if field.key in seen:
            yield Problem("repeated-key", field.start, "this key is set above, and only the first value counts")
        seen.add(field.key)
        inner, colon, _ = field.value.partition(":")
        is_hash = re.fullmatch(r"(?:sha256:[0-9a-fA-F]{64})?", field.value.strip("\"'"))
        if colon and inner in FIELDS:
            message = f"this value swallowed the next key, `{inner}`; put that on a line of its own"
            yield Problem("swallowed-key", field.start, message)
        elif field.key == "constitution_hash" and not is_hash:
            message = "constitution_hash is not `sha256:` and 64 hex digits, so no file can match it"
            yield Problem("invalid-constitution-hash", field.start, message)
    if not soul.is_v1:
        claim = re.search(r"""^[ \t]*+["']?format["']?[ \t]*+:[ \t"']*+soul/v1\b""", soul.text, re.M | re.I)
        above = soul.text[: claim.start()] if claim else ""
        if claim and not re.search(r"^(?:## |```|~~~)", above, re.M):
            message = (
                "this is not read as soul/v1: the file must start with a `---` line, "
                "then plain `key: value` lines, then another `---` line"
            )
            yield Problem("unrecognised-frontmatter", claim.start(), message)


def _unclosed(soul: Soul) -> Iterator[Problem]:
    """A fence or a comment with a heading inside: one still open at the end of the file, or opened by mistake."""
    text = soul.text
    fence, fence_start, comment_start = "", 0, None
    marks = re.compile(rf"^[ \t]*+{FENCE}[^\n]*|`[^`\n]*+`|(<!--)|(-->)", re.M)
    heading = re.compile(rf"^ {{0,3}}##?{SPACE}+\S", re.M)
    # An inner block's closing fence ends the outer block, whose own closing fence then opens a new one.
    nested = is_stray = False
    for found in marks.finditer(text, len(soul.frontmatter)):
        if fence and found[1] and closes_fence(found[0], fence):
            if is_stray and heading.search(text, fence_start, found.start()):
                message = "nested fences make the headings below read as code; give the outer block four backticks"
                yield Problem("nested-fence", fence_start, message)
            fence = ""
        elif fence:
            nested |= bool(found[1]) and found[1].startswith(fence)
        elif found[1]:
            is_stray, nested = nested and closes_fence(found[0], found[1]), False
            fence, fence_start = found[1], found.start()
        elif found[2] and comment_start is None:
            comment_start = found.start()
        elif "-->" in found[0]:
            comment_start = None
    if fence and heading.search(text, fence_start):
        message = "this code fence is never closed, so the headings below it start no sections"
        yield Problem("unclosed-fence", fence_start, message)
    if comment_start is not None and heading.search(text, comment_start):
        message = "this comment is never closed, so a Markdown viewer hides the sections below it"
        yield Problem("unclosed-comment", comment_start, message)
