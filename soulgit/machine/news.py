"""An event in the words that the creator reads on a phone: what happened, who caused it, and how to answer."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from soulgit.errors import SoulgitError
from soulgit.machine.defusing import defused
from soulgit.machine.details import load_attempts, load_details
from soulgit.machine.folders import program_for
from soulgit.machine.messages import News
from soulgit.machine.phone import pages_url
from soulgit.machine.state import Machine
from soulgit.policy.cause import Cause, Details
from soulgit.policy.telling import told
from soulgit.policy.turns import UNRECORDED
from soulgit.results import Event, Proposal, Version, duration
from soulgit.store import layout

_CHANGES_SHOWN = 3


class Reporter:
    def __init__(self, machine: Machine, workspace: Path, short_id: Callable[[str], str], now: datetime) -> None:
        self._machine, self._workspace, self._short_id, self._now = machine, workspace, short_id, now

    def news(self, event: Event, earlier: Sequence[Event]) -> News | None:
        """`earlier` are the events of the same transaction. None if they have said it all."""
        if event.event == "restore" and any(_is_same_edit(other, event) for other in earlier):
            if event.proposal and event.advice:
                return News(event.proposal.id, "", event.advice)
            return None
        with suppress(SoulgitError):  # the settings may be spoilt, and that may be the news
            if event.version:
                return self._of_version(event, event.version)
            if event.proposal:
                return self._of_proposal(event, event.proposal)
        heading, *lines = event.lines or [event.message]
        heading = defused(heading.replace(f"{self._workspace}: ", f"{self._workspace.name}: ", 1))
        lines = [defused(line) for line in lines]
        is_restore = event.event == "restore"
        key = f"{event.personality} {event.file}" if is_restore else event.message
        is_grave = event.event in ("unguarded", "quarantine")
        answer = self._listing(event.personality) if event.event == "account" and event.count else ""
        return News(key, heading, lines, answer, is_grave=is_grave, is_repeat=is_restore)

    def files_of(self, change: Proposal | Version) -> str:
        soul = self._machine.soul_name(change.personality)
        names = [_name(soul if path == layout.SOUL else path) for path in change.paths or [change.path]]
        if len(names) > 2:
            return f"{names[0]} and {len(names) - 1} more files"
        return " and ".join(names)

    def _of_proposal(self, event: Event, proposal: Proposal) -> News:
        change = f"a change to {self.files_of(proposal)}"
        is_edit = proposal.source == "external"
        is_open = proposal.state in ("pending", "blocked")
        if event.event == "reminder":
            waited = (self._now - datetime.fromisoformat(proposal.time)).total_seconds()
            what = f"{change} has waited {duration(waited)} for you"
        elif event.event == "restore":
            what = f"held back {change} again" if is_open else f"undid {change} that was {proposal.state} before"
            what += f" ({event.count} times now)" if (event.count or 0) > 1 else ""
        elif not is_edit:
            what = f"{'reflection ' if proposal.source == 'reflection' else ''}proposes {change}"
        elif self._machine.mode(event.personality, self._now)[0] == "observe":
            what = f"{change} is live, in observe mode, and waits for you"
        else:
            what = f"held back {change}"
        lines = change_lines(proposal.summary, proposal.paths)
        is_cut = len(proposal.summary) > _CHANGES_SHOWN or any("…" in line for line in lines)
        cause = event.cause or Cause()
        if is_edit or cause.kind != "unknown":
            lines += self._cause_lines(cause, self._details_of(cause, proposal))
        if proposal.reason and not is_edit:
            lines.append(f'Stated reason: "{defused(proposal.reason, 120)}"')
        if proposal.repeats and is_open:
            lines.append("You rejected some of this before.")
        if proposal.state == "blocked":
            lines.append(f"It cannot be approved as it is: {defused(proposal.problems[0], 160)}")
        elif proposal.conflicts and is_open:
            lines.append("It clashes with a later change. Ask the agent again, or settle it in soulgit review.")
        return News(
            proposal.id,
            f"{event.personality}: {what}",
            lines + event.advice,
            self._decision(proposal, is_cut) if is_open else "",
            self._listing(event.personality),
            kind="waiting" if is_open else "other",
            is_grave=is_open and proposal.flag == "weakens",
            is_repeat=(event.count or 0) > 1,
            quotes_held_text=True,
            may_be_withdrawn=event.cause is not None and UNRECORDED in event.cause.read,
        )

    def _of_version(self, event: Event, version: Version) -> News:
        change = f"a change to {self.files_of(version)}"
        lines = change_lines(version.summary, version.paths)
        if event.event == "kept":
            what = f"kept {change}"
            lines += self._cause_lines(version.cause or Cause(), load_details(self._machine, version.commit))
        else:
            what = f"{change} was approved by {defused(version.approved_by or 'someone', 60)}"
        return News(
            version.proposal or version.commit,
            f"{event.personality}: {what}",
            lines + event.advice,
            self._undo(version),
            self._listing(event.personality),
            kind="kept",
            is_grave=any(line.startswith("!") for line in lines),
        )

    def _details_of(self, cause: Cause, proposal: Proposal) -> Details | None:
        """Someone else may have tried the same change again."""
        for attempt in reversed(load_attempts(self._machine, proposal.id)):
            if (attempt.cause.kind, attempt.cause.sender) == (cause.kind, cause.sender):
                return attempt.details
        if proposal.cause and (proposal.cause.kind, proposal.cause.sender) == (cause.kind, cause.sender):
            return load_details(self._machine, proposal.id)
        return None

    def _cause_lines(self, cause: Cause, details: Details | None) -> list[str]:
        details = details or Details()
        details = replace(details, chat=defused(details.chat, 40), read_earlier=defused(details.read_earlier, 60))
        safe = replace(
            cause,
            sender=cause.sender and defused(cause.sender, 60),
            channel=cause.channel and defused(cause.channel, 30),
            read=tuple(defused(source, 60) for source in cause.read),
        )
        lines = [told(safe, details, [defused(owner, 60) for owner in self._machine.owners()])]
        if cause.kind == "outside" and details.first_seen:
            lines.append(f'The new text first appeared in "{defused(details.first_seen, 100)}".')
        return lines

    def _decision(self, proposal: Proposal, is_cut: bool) -> str:
        """Where the message `is_cut`, it offers the whole change before its approval."""
        short = self._short_id(proposal.id)
        can_approve = proposal.state == "pending" and not proposal.conflicts
        show = is_cut or not can_approve
        if self._machine.outbox.chat(proposal.personality):
            return answers(short, show=show, approve=can_approve)
        if pages := pages_url(self._machine):
            return f"Decide: {pages}/proposals/{proposal.id}"
        program = program_for(self._workspace)
        verbs = ["diff"] * show + ["approve"] * can_approve + ["reject"]
        return "   ".join(f"{program} {verb} {short}" for verb in verbs)

    def _undo(self, version: Version) -> str:
        if self._machine.outbox.chat(version.personality):
            return f"/soul undo {self._short_id(version.commit)}"
        return f"Undo: {program_for(self._workspace)} revert {version.commit[:12]}"

    def _listing(self, personality: str) -> str:
        if self._machine.outbox.chat(personality):
            return "/soul list"
        pages = pages_url(self._machine)
        return f"{pages}/" if pages else f"{program_for(self._workspace)} proposals"


def _is_same_edit(earlier: Event, restore: Event) -> bool:
    if restore.proposal is None:
        return earlier.event == "quarantine" and earlier.personality == restore.personality
    return earlier.event == "proposal" and earlier.proposal is not None and earlier.proposal.id == restore.proposal.id


def answers(short_id: str, *, show: bool, approve: bool) -> str:
    verbs = ["show"] * show + ["approve"] * approve + ["reject"]
    return "   ".join(f"/soul {verb} {short_id}" for verb in verbs)


def _name(path: str) -> str:
    """An agent can choose a file's name, so one that could be a sentence is quoted."""
    name = defused(path, 60)
    return f'"{name}"' if " " in name else name


def change_lines(summary: Sequence[str], paths: Sequence[str]) -> list[str]:
    lines = []
    for line in summary[:_CHANGES_SHOWN]:
        path, flag, rest = _parts(line, paths)
        start, mark, quoted = rest.partition('"')
        quoted, _, end = quoted.rpartition('"')
        # Between two quotes stands only our own comma or colon, so held text never leaves the quotation marks.
        pieces = enumerate(re.split(r'"([,:] )"', quoted) if mark else ())
        quotes = "".join(piece if at % 2 else f'"{defused(piece, 100)}"' for at, piece in pieces)
        where = f"{_name(path)}:" if path and len(paths) > 1 else ""
        sign = "!" if flag == "weakens" else "•"
        lines.append(" ".join(filter(None, [sign, where, defused(start, 100), quotes, defused(end, 40)])))
    if len(summary) > _CHANGES_SHOWN:
        lines.append("• and more")
    return lines


def _parts(line: str, paths: Sequence[str]) -> tuple[str, str, str]:
    """A line of a summary is the path unless it is the soul's, the flag if there is one, and the rest."""
    path = next((path for path in paths if line.startswith(f"{' '.join(path.split())}: ")), "")
    line = line.removeprefix(f"{' '.join(path.split())}: ")
    flag, _, rest = line.partition(": ")
    if flag in ("weakens", "changed"):
        return path, flag, rest
    return path, "", line
