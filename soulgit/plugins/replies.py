"""The answers to `/soul`, in the words that soulgit's own messages use."""

import textwrap
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from soulgit.judge.change import Change
from soulgit.judge.summary import gravest_first
from soulgit.machine.defusing import defused
from soulgit.machine.messages import CAUTION, News, message_of
from soulgit.machine.news import Reporter, answers, change_lines
from soulgit.results import Event, Proposal, Result, Version
from soulgit.soul.stamps import rfc3339
from soulgit.workspace.core.context import Context
from soulgit.workspace.core.conversations import how_to_apply
from soulgit.workspace.guard.status import Status
from soulgit.workspace.review.diff import Diff

_PAGE = 1300
"""With what stands around it, a page fits Discord's 2,000 characters."""
_MOST_LISTED = 5
_MOST_QUOTES = 3


class Replies:
    def __init__(self, ctx: Context) -> None:
        self._ctx = ctx
        self._reporter = Reporter(ctx.machine, ctx.path, ctx.short_id, ctx.now())

    def waiting(self, proposals: Sequence[Proposal]) -> str:
        if not proposals:
            return "Nothing waits for you."
        parts = []
        for proposal in proposals[:_MOST_LISTED]:
            news = self._of_proposal(proposal)
            parts.append("\n".join([news.heading, *news.lines, self._answers(proposal)]))
        while len(parts) > 1 and sum(map(len, parts)) > _PAGE:
            parts.pop()
        if rest := proposals[len(parts) :]:
            ids = " ".join(self._ctx.short_id(proposal.id) for proposal in rest[:30])
            parts.append(f"{len(rest)} more, the gravest first: {ids}")
        return "\n\n".join([*parts, CAUTION])

    def status(self, status: Status) -> str:
        lines = [f"Not guarded: {defused(reason)}." for reason in status.unguarded] or ["The guard is up."]
        for agent in status.personalities:
            paused = ", and edits stay live in observe mode" if agent.mode == "observe" else ""
            lines.append(f"{agent.id}: v{agent.version}, {agent.pending or 'nothing'} waiting{paused}")
            lines += [f"! {defused(note, 200)}" for note in agent.notes[:1]]
        return "\n".join(lines)[:_PAGE]

    def change(self, diff: Diff, name: str, page: int) -> str:
        """Every word of it, over as many pages as that takes: what is approved must be there to read."""
        pages = _pages(_lines(diff))
        page = min(max(page, 1), len(pages))
        heading, cause, footer = f"{diff.personality}: {name}", [], ""
        if diff.proposal:
            cause = self._of_proposal(replace(diff.proposal, summary=[])).lines
            heading = f"{diff.proposal.personality}: proposal {name}, {diff.proposal.state}"
            footer = self._answers(diff.proposal, show=False)
        elif diff.version:
            if diff.version.cause:
                cause = self._of_version("kept", replace(diff.version, summary=[])).lines
            heading, footer = f"{diff.version.personality}: version {name}", f"/soul undo {name}"
        if diff.details and diff.details.words:
            cause.append(f'The request: "{defused(diff.details.words, 200)}"')
        cause += [f'Said in chat: "{defused(quote.text, 100)}"' for quote in diff.quotes[:_MOST_QUOTES]]
        if page < len(pages):
            footer = f"Page {page} of {len(pages)}. Next: /soul show {name} {page + 1}"
        return "\n".join(filter(None, [heading, pages[page - 1], *cause, CAUTION, footer]))

    def approved(self, results: Sequence[Result]) -> str:
        parts = []
        for result in results:
            if result.version and result.version.proposal:
                version = result.version
                # With what changed, so that a mistyped id does not go unnoticed.
                lines = [self._did("approved", version)]
                lines += change_lines(version.summary, version.paths)
                to_do = self._to_apply(version)  # It is soulgit's own, and may name a command.
                lines += [*(defused(note) for note in result.notes if note not in to_do), *to_do]
                parts.append("\n".join([*lines, f"/soul undo {self._ctx.short_id(result.version.proposal)}"]))
            else:
                parts.append(" ".join(map(defused, result.notes)) or "That was approved already.")
        return "\n\n".join(parts)

    def rejected(self, proposals: Sequence[Proposal]) -> str:
        return "\n\n".join(f"{self._did('rejected', each)}\n{self._answers(each)}" for each in proposals)

    def undone(self, result: Result) -> str:
        version = result.version
        if version is None:
            return "That is undone already."
        lines = [self._did("undid", version)]
        to_do = self._to_apply(version)
        lines += [*(defused(note) for note in result.notes if note not in to_do), *to_do]
        return "\n".join([*lines, f"To bring it back: /soul undo {self._ctx.short_id(version.commit)}"])

    def reopened(self, proposals: Sequence[Proposal], was_live: bool) -> str:
        parts = []
        for each in proposals:
            files = self._reporter.files_of(each)
            lines = [f"{each.personality}: the change to {files} is not live, and waits for you again."]
            if was_live:
                lines += self._to_apply(each)
            parts.append("\n".join([*lines, self._answers(each)]))
        return "\n\n".join(parts)

    def recent(self, versions: Sequence[Version]) -> str:
        """`versions` are oldest first."""
        if not versions:
            return "Nothing was kept or approved lately."
        stories = []
        for version in versions[-_MOST_LISTED:]:
            news = self._of_version("approved" if version.proposal else "kept", version)
            stories.append(replace(news, answer=f"/soul undo {self._ctx.short_id(version.commit)}"))
        return message_of(stories)

    def _answers(self, proposal: Proposal, show: bool = True) -> str:
        if proposal.state in ("approved", "rejected"):
            return f"/soul undo {self._ctx.short_id(proposal.id)}"
        can_approve = proposal.state == "pending" and not proposal.conflicts
        return answers(self._ctx.short_id(proposal.id), show=show, approve=can_approve)

    def _did(self, verb: str, change: Proposal | Version) -> str:
        return f"{change.personality}: {verb} the change to {self._reporter.files_of(change)}."

    def _to_apply(self, change: Proposal | Version) -> list[str]:
        return how_to_apply(self._ctx, change.personality, change.paths)

    def _of_proposal(self, proposal: Proposal) -> News:
        now = rfc3339(self._ctx.now())
        return self._news(Event("proposal", proposal.personality, now, "", proposal=proposal, cause=proposal.cause))

    def _of_version(self, kind: Literal["kept", "approved"], version: Version) -> News:
        return self._news(Event(kind, version.personality, version.time, "", version=version))

    def _news(self, event: Event) -> News:
        news = self._reporter.news(event, [])
        assert news
        return news


def _lines(diff: Diff) -> list[str]:
    lines, place = [], ""
    for change in gravest_first(diff.changes):
        if _place(diff, change) != place:
            place = _place(diff, change)
            lines.append(f"\n{place}")
        if change.flag:
            lines.append(f"{'!' if change.flag == 'weakens' else '•'} {defused(change.why or change.flag, 100)}")
        for label, text in (("Was", change.before), ("Now", change.after)):
            if text is not None:
                lines += _quoted(label, text)
    return lines or ["It changes nothing."]


def _place(diff: Diff, change: Change) -> str:
    title = "" if change.section.startswith("_") else diff.titles.get(change.section, change.section)
    return ", ".join(dict.fromkeys(defused(name, 80) for name in (change.path, title) if name))


def _quoted(label: str, text: str) -> list[str]:
    """It is defused whole, so that no cut hides a credential from the mask."""
    safe = defused(text, len(text) * 4 + 100)
    pieces = textwrap.wrap(safe, _PAGE // 2, break_on_hyphens=False) or [""]
    rest = [piece.replace("/", "∕") for piece in pieces[1:]]  # A cut can leave one at the start of a word.
    return [f'{label}: "{pieces[0]}"', *(f'… "{piece}"' for piece in rest)]


def _pages(lines: list[str]) -> list[str]:
    pages = [""]
    for line in lines:
        if pages[-1] and len(pages[-1]) + len(line) > _PAGE:
            pages.append("")
        pages[-1] += f"{line}\n"
    return pages
