"""A diff for a pull request or a chat message.

Whatever a user or an agent wrote stands inside one code block, where it cannot become HTML, a link or a mention.
"""

import re
from collections.abc import Iterator
from itertools import groupby

from soulgit.cli.terminal import Line, Span, safe
from soulgit.cli.views import FEW, changed_words, score_line, tally
from soulgit.cli.wrapping import wrap
from soulgit.judge.summary import summary
from soulgit.soul.credentials import mask
from soulgit.workspace.review.diff import Diff

_COLUMNS = 100
# Chat programs end a block at any three backticks, and some act on these mentions even inside one.
_ACTIVE = re.compile(r"`(?=``)|(?<=`)`(?=`)|@(?=everyone|here|channel)|<(?=[@#]|![a-z])")
_NON_JOINER = "\u200c"


def markdown_lines(diff: Diff) -> Iterator[Line]:
    """Chat quotes are left out: they stay on this machine."""
    whose = f" of `{diff.personality}`" if diff.personality else ""
    if proposal := diff.proposal:
        state = "" if proposal.state == "pending" else f", {proposal.state}"
        yield f"**Proposal `{proposal.id}`**{whose} ({proposal.source}, {proposal.time[:10]}{state})"
    elif version := diff.version:
        yield f"**v{version.version}**{whose} ({version.source}, {version.time[:10]})"
    else:
        yield f"**Changes**{whose}"
    yield from ("", f"{tally(diff.changes)}." if diff.changes else "No difference.", "", "```diff")
    for sign, text in _block(diff):
        inert = _ACTIVE.sub(rf"\g<0>{_NON_JOINER}", safe(text))
        for line in wrap(Span(f"{sign} ", ""), [Span(inert, "")], _COLUMNS, hang=f"{sign}   "):
            yield "".join(span.text for span in line)
    yield "```"
    if scores := score_line(diff):
        yield from ("", "".join(span if isinstance(span, str) else span.text for span in scores))


def _block(diff: Diff) -> Iterator[tuple[str, str]]:
    if claim := diff.proposal or diff.version:
        yield "#", f"Stated reason: {claim.reason}"
    else:
        yield "#", mask(f"{diff.old} -> {diff.new}")
    if proposal := diff.proposal:
        yield from [("#", f"Evidence: {proposal.evidence}")] if proposal.evidence else []
        yield from (("!", f"blocked: {problem}") for problem in proposal.problems)
        yield from (("!", f"conflicts in {diff.titles.get(key, key)}") for key in proposal.conflicts)
    for finding in diff.findings:
        if finding.severity == "warning" or not proposal:
            yield "!", f"{finding.severity}{f', line {finding.line}' if finding.line else ''}: {finding.message}"
    if len(diff.changes) > FEW:
        yield from (("", ""), ("@@", "Summary @@"), *(("#", line) for line in summary(diff.changes)))
    for key, changes in groupby(diff.changes, key=lambda change: change.section):
        yield from (("", ""), ("@@", f"{diff.titles[key]} @@"))
        for change in changes:
            if change.flag:
                yield "!", f"{change.flag}: {change.why}" if change.why else change.flag
            elif change.why:
                yield "#", change.why
            if change.second_opinion:
                yield "#", f"second reader: {change.second_opinion}"
            if change.before is not None and change.before == change.after:
                yield " ", change.before
                continue
            yield from ((sign, text) for sign, text in (("-", change.before), ("+", change.after)) if text is not None)
            if words := changed_words(change):
                yield "#", words
