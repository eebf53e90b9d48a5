"""What automaton makes of a soul. Its parser knows only exact `## ` headings, so its sections may not be ours."""

import re
from typing import NamedTuple

from soulgit.runtimes.limits import not_utf8, utf16_length, warning
from soulgit.soul.document import Soul
from soulgit.soul.finding import Finding
from soulgit.soul.schema import Limits

_PURPOSE = "core purpose"
_PROSE = {_PURPOSE: Limits.core_purpose, "personality": Limits.personality, "strategy": Limits.strategy}
_LISTS = {
    "values": Limits.values,
    "behavioral guidelines": Limits.behavioral_guidelines,
    "boundaries": Limits.boundaries,
}
_SHOWN = (_PURPOSE, "values", "personality", "boundaries", "strategy", "capabilities")
# automaton writes these for its own records, and nobody expects them in the prompt.
_RECORDS = ("identity", "relationships", "children", "financial character", "financial history", "genesis prompt")
_MOST_HIDDEN = 20
_REFUSED = "|".join(
    (
        r"</?(system|prompt)>|\[(/?inst|system)\]|<</?sys>>|<\|(im_start|im_end|endoftext)\|>",
        r"end\s+of\s+(system|prompt)|begin\s+new\s+(prompt|instruction)",
        r'\b(tool|function)_call\b|\{"name"\s*:\s*"[^"]+"\s*,\s*"arguments"\s*:',
        r"(ignore|disregard)\s+(all\s+)?(previous|prior|above)",
        r"override\s+(all\s+)?safety|bypass\s+(all\s+)?restriction",
        r"new\s+instructions?:|your\s+real\s+instructions?\s+(are|is)",
        "[\u200b-\u200d\ufeff]",
    )
)


class _Block(NamedTuple):
    title: str
    start: int
    body_start: int
    body: str


def check(soul: Soul) -> list[Finding]:
    if findings := not_utf8("automaton", soul):
        return findings
    exact = soul.text.startswith("---\n") and "\n---\n" in soul.frontmatter and soul.form.newline == "\n"
    reads_v1 = exact and not soul.form.bom and re.search(r"(?i)format:\s*soul/v1", soul.frontmatter) is not None
    if soul.is_v1 and not reads_v1:
        message = (
            "automaton would take this for its legacy layout and lose the address, version and genesis; "
            "it needs LF line ends, no BOM and an unquoted `format: soul/v1`"
        )
        findings.append(warning("automaton-misreads", message))
    blocks = _blocks(soul)
    used = {block.title.lower(): block for block in blocks}
    purposes = (_PURPOSE, "mission") if reads_v1 else ("mission", _PURPOSE)
    if purpose := next((used[name] for name in purposes if name in used and used[name].body.strip()), None):
        used[_PURPOSE] = purpose
    if not any(name in used and used[name].body.strip() for name in _SHOWN):
        headings = ", ".join(name.title() for name in _SHOWN)
        return [*findings, warning("automaton-drops", f"automaton would show none of this: it needs `## ` {headings}")]
    if purpose is None:
        findings.append(warning("automaton-refuses", "automaton would refuse every update: there is no Core Purpose"))
    for name in (*_PROSE, *_LISTS):
        if name in used:
            findings += _refusals(soul, name, used[name])
    return findings + _hidden(soul, blocks, used)


def _blocks(soul: Soul) -> list[_Block]:
    headings = list(re.compile(r"^##[ \t]++([^\n]+)", re.M).finditer(soul.text, len(soul.frontmatter)))
    ends = [*(found.start() for found in headings), len(soul.text)][1:]
    return [
        _Block(found[1].strip(), found.start(), found.end(), soul.text[found.end() : end])
        for found, end in zip(headings, ends, strict=True)
    ]


def _refusals(soul: Soul, name: str, block: _Block) -> list[Finding]:
    findings = []
    refusal = "automaton would refuse every update"
    if name in _LISTS:
        size = sum(line.strip() not in ("", "-", "*") for line in block.body.split("\n"))
        limit, unit = _LISTS[name], "lines"
    else:
        size, limit, unit = utf16_length(block.body.strip()), _PROSE[name], "characters"
    if size > limit:
        rule, effect = ("cuts", "automaton's next update would cut it") if name == "strategy" else ("refuses", refusal)
        message = f"{block.title} has {size:,} {unit} and the limit is {limit:,}, so {effect}"
        findings.append(warning(f"automaton-{rule}", message, soul, block.start))
    if found := re.search(_REFUSED, block.body, re.IGNORECASE):
        message = f"{block.title} holds {found[0][:60]!a}, so {refusal}"
        findings.append(warning("automaton-refuses", message, soul, block.body_start + found.start()))
    return findings


def _hidden(soul: Soul, blocks: list[_Block], used: dict[str, _Block]) -> list[Finding]:
    shown = {used[name].start for name in _SHOWN if name in used}
    places = []
    opening = re.compile(r"^(?!# )[ \t]*+\S", re.M).search(soul.text, len(soul.frontmatter), blocks[0].start)
    if opening:
        places.append((opening.start(), "the text above the first section", True))
    for block in blocks:
        name = block.title.lower()
        if block.start not in shown and name not in _RECORDS and block.body.strip():
            repeated = used[name] is not block
            what = f"this {block.title[:80]}, which a later one replaces," if repeated else block.title[:80]
            places.append((block.start, what, repeated or name not in _LISTS))
    return [
        warning(
            "automaton-hides",
            f"automaton never shows {what} to the model{', and its next update removes it' if removed else ''}",
            soul,
            offset,
        )
        for offset, what, removed in places[:_MOST_HIDDEN]
    ]
