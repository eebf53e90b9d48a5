"""The interactive pass through the inbox."""

from collections import Counter, deque
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import PurePosixPath
from typing import Any

from soulgit.cli.editor import edited
from soulgit.cli.terminal import Span, has_colour, out, render, report, warn
from soulgit.cli.views import change_lines, diff_lines, doubts_of, finding_line, outcome_lines
from soulgit.cli.wrapping import fitted, room
from soulgit.errors import SoulgitError
from soulgit.results import Proposal
from soulgit.workspace.api import Workspace
from soulgit.workspace.review.diff import Diff

_CHOICES = {
    "a": "approve",
    "r": "reject",
    "g": "group: reject all alike",
    "p": "pick rules",
    "e": "edit",
    "u": "undo last",
    "s": "skip",
    "q": "quit",
}
_ALIKE_SHOWN = 3


class Interview:
    """Every answer ends with Enter and none is the default, so a stray key decides nothing."""

    def __init__(
        self, ws: Workspace, meaning: bool | str, sign: bool | None, read_again: Callable[[Diff], Diff]
    ) -> None:
        self._ws, self._meaning, self._sign, self._read_again = ws, meaning, sign, read_again
        self._waiting: deque[str] = deque()
        self._done: Counter[str] = Counter()
        self._drafts: dict[tuple[str, str | None], bytes] = {}
        self._last: tuple[str, list[str]] | None = None
        """The latest decision: how it was counted, and its proposals."""
        self._named: set[str] = set()
        self._shown = 0

    def run(self, ids: list[str], are_named: bool = False) -> None:
        """One that the user named is shown even if it was rejected."""
        self._waiting.extend(ids)
        self._named.update(ids if are_named else ())
        with suppress(EOFError):
            while self._waiting:
                name = self._waiting.popleft()
                self._shown += 1
                title = f"── {self._shown} of {self._shown + len(self._waiting)} "
                out(["", [Span(title.ljust(room() or 0, "─"), "dim")]])
                self._review(name)
        counts = {**self._done, "still waiting": len(self._ws.proposals())}
        told = (f"{count} {what}" for what, count in counts.items() if count or what == "still waiting")
        out(["", f"{', '.join(told)}."])
        if self._last and len(self._last[1]) == 1:
            outcome, [id] = self._last
            verb = "reject" if outcome == "rejected" else "approve"
            out([[Span(f"To undo the last decision: soulgit {verb} --undo {id}", "dim")]])

    def _review(self, name: str) -> None:
        """Ask until this proposal is decided or skipped. After a refusal it is shown again only if it has changed."""
        diff = None
        while True:
            latest = self._read(name)
            if not latest or not latest.proposal:
                out([f"Proposal {name} was decided or amended meanwhile."])
                return
            if not diff or (diff.changes, diff.proposal) != (latest.changes, latest.proposal):
                out([*diff_lines(self._read_again(latest)), ""], page=True)
            diff = latest
            try:
                if self._decide(diff, latest.proposal):
                    return
            except SoulgitError as error:
                report(error)

    def _read(self, name: str) -> Diff | None:
        try:
            diff = self._ws.diff(name, meaning=self._meaning)
        except SoulgitError as error:
            if error.code != "no_revision":
                raise
            return None
        states = ("pending", "blocked", "rejected") if name in self._named else ("pending", "blocked")
        return diff if diff.proposal and diff.proposal.state in states else None

    def _decide(self, diff: Diff, proposal: Proposal) -> bool:
        group = next((group for group in self._ws.inbox() if any(one.id == proposal.id for one in group)), [])
        alike = [one for one in group if one.id != proposal.id]
        for one in alike[:_ALIKE_SHOWN]:
            out(fitted(f"Alike, {one.id}: ", "".join(one.summary[:1]), "dim"))
        if len(alike) > _ALIKE_SHOWN:
            out([[Span(f"and {len(alike) - _ALIKE_SHOWN:,} more alike", "dim")]])
        unfit = {
            "a": proposal.problems or proposal.conflicts,
            "g": not alike,
            "p": len(diff.decisions()) < 2 and not diff.conflicts,
            "u": not self._last,
        }
        match _ask({key: word for key, word in _CHOICES.items() if not unfit.get(key)}):
            case "a":
                return self._approve(diff, proposal, "approved")
            case "r":
                self._reject([proposal.id])
            case "g":
                self._reject([proposal.id, *(one.id for one in alike)])
            case "p":
                return self._pick(diff, proposal)
            case "e":
                return self._edit(diff, proposal)
            case "u":
                self._undo(proposal.id)
            case "q":
                self._waiting.clear()
        return True

    def _reject(self, ids: list[str]) -> None:
        self._ws.reject(*ids, reason=_line("Why? (Enter for no reason) "))
        out([f"Rejected {ids[0]}{f' and {len(ids) - 1:,} more' if ids[1:] else ''}."])
        self._waiting = deque(id for id in self._waiting if id not in ids)
        self._done["rejected"] += len(ids)
        self._last = "rejected", ids

    def _undo(self, current: str) -> None:
        assert self._last
        outcome, ids = self._last
        again = [proposal.id for proposal in self._ws.reopen(*ids)]
        self._done[outcome] -= len(ids)
        self._last = None
        self._shown -= 2  # that one and the present one come again
        out(["Undone. It is waiting again." if len(ids) == 1 else f"Undone. Those {len(ids):,} are waiting again."])
        waiting = {proposal.id for proposal in self._ws.proposals()}
        self._waiting = deque(id for id in dict.fromkeys([*again, current, *self._waiting]) if id in waiting)

    def _pick(self, diff: Diff, proposal: Proposal) -> bool:
        decisions, doubts = diff.decisions(), doubts_of(diff)
        conflicting = {conflict.change for conflict in diff.conflicts}
        chosen, answers = [], set()
        for number, together in enumerate(decisions, 1):
            changes = [diff.changes[index] for index in together]
            own_doubts = {at: doubts.get(index, []) for at, index in enumerate(together)}
            out(["", *change_lines(changes, diff.titles, own_doubts)])
            count = f"({number}/{len(decisions)})  "
            if conflicting.isdisjoint(together):
                what = "it" if len(together) == 1 else "this whole skill"
                answer = _ask({"y": "yes", "n": "no", "c": "cancel"}, f"Take {what}? {count}")
            else:
                answer = _ask({"k": "keep mine", "t": "take theirs", "c": "cancel"}, f"Which text? {count}")
            if answer == "c":
                return False
            if answer in ("y", "t"):
                chosen += together
            answers.add(answer)
        if not chosen:
            out(["", "Nothing was taken."])
            return False
        outcome = "approved" if len(chosen) == len(diff.changes) else "approved in part"
        # If all that is left gave way to today's text, it is decided, and must not be asked about again.
        reject_rest = None if "n" in answers or proposal.state == "rejected" else "today's text was kept"
        return self._approve(diff, proposal, outcome, changes=sorted(chosen), settle="theirs", reject_rest=reject_rest)

    def _edit(self, diff: Diff, proposal: Proposal) -> bool:
        """An edit that was refused or not confirmed is where the next one starts."""
        key = proposal.id, diff.base
        path = diff.changes[diff.conflicts[0].change].path if diff.conflicts else proposal.path
        start = self._drafts.get(key) or self._ws.draft(proposal.id, path=path).to_bytes()
        with edited(start, PurePosixPath(path).name) as text:
            self._drafts[key] = text
            preview = self._ws.review_edit(proposal.id, text, path=path)
            out(["", *diff_lines(preview), ""], page=True)
            if _ask({"y": "yes", "n": "no"}, "Approve this text?  ") == "n":
                return False
            seen = replace(diff, rejections=preview.rejections)
            return self._approve(seen, proposal, "approved as edited", text=text, paths=[path])

    def _approve(self, diff: Diff, proposal: Proposal, outcome: str, **choice: Any) -> bool:
        rejections = [found.proposal for found in diff.rejections]
        result = self._ws.approve(proposal.id, base=diff.base, rejections=rejections, sign=self._sign, **choice)
        out([*outcome_lines(result), *map(finding_line, result.findings)])
        warn(result.notes)
        if result.version is None:
            return False
        rest = result.proposal
        if rest and rest.state in ("pending", "blocked") and rest.id not in self._waiting:
            self._waiting.appendleft(rest.id)
        self._done[outcome] += 1
        self._last = outcome, [proposal.id]
        return True


def _ask(choices: Mapping[str, str], question: str = "") -> str:
    """The key of the choice. Its word, or the start of it, will do as well."""
    menu = [piece for key, word in choices.items() for piece in (Span(f"[{key}]", "cyan bold"), f"{word[1:]}  ")]
    while True:
        answer = _line(render([question, *menu, ">"], has_colour()) + " ").strip().lower()
        if answer and choices.get(answer[0], "").startswith(answer):
            return answer[0]
        out([f"Type one of {', '.join(choices)}, then Enter."])


def _line(prompt: str) -> str:
    print(prompt, end="", flush=True)
    return input()
