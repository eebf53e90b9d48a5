"""The interactive pass through the inbox."""

from collections import Counter, deque
from collections.abc import Callable, Mapping
from contextlib import suppress

from soulgit.cli.editor import edited
from soulgit.cli.terminal import Span, has_colour, out, render, report, warn
from soulgit.cli.views import change_lines, diff_lines, finding_line, outcome_lines
from soulgit.cli.wrapping import room
from soulgit.errors import SoulgitError
from soulgit.results import Proposal, Result
from soulgit.soul.document import Soul
from soulgit.workspace.api import Workspace
from soulgit.workspace.review.diff import Diff, diff_souls

_CHOICES = {"a": "approve", "r": "reject", "p": "pick rules", "e": "edit", "s": "skip", "q": "quit"}


class Interview:
    """Every answer ends with Enter and none is the default, so a stray key decides nothing."""

    def __init__(
        self, ws: Workspace, meaning: bool | str, sign: bool | None, read_again: Callable[[Diff], Diff]
    ) -> None:
        self._ws, self._meaning, self._sign, self._read_again = ws, meaning, sign, read_again
        self._waiting: deque[str] = deque()
        self._done: Counter[str] = Counter()
        self._drafts: dict[tuple[str, str | None], bytes] = {}

    def run(self, ids: list[str]) -> None:
        self._waiting.extend(ids)
        shown = 0
        with suppress(EOFError):
            while self._waiting:
                name = self._waiting.popleft()
                shown += 1
                title = f"── {shown} of {shown + len(self._waiting)} "
                out(["", [Span(title.ljust(room() or 0, "─"), "dim")]])
                self._review(name)
        counts = {**self._done, "still waiting": len(self._ws.proposals())}
        out(["", ", ".join(f"{count} {what}" for what, count in counts.items()) + "."])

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
        return diff if diff.proposal and diff.proposal.state in ("pending", "blocked") else None

    def _decide(self, diff: Diff, proposal: Proposal) -> bool:
        unfit = {"a": proposal.problems or proposal.conflicts, "p": len(diff.changes) < 2}
        match _ask({key: word for key, word in _CHOICES.items() if not unfit.get(key)}):
            case "a":
                return self._tell(self._ws.approve(proposal.id, base=diff.base, sign=self._sign), "approved")
            case "r":
                self._ws.reject(proposal.id, reason=_line("Why? (Enter for no reason) "))
                out([f"Rejected {proposal.id}."])
                self._done["rejected"] += 1
            case "p":
                return self._pick(diff, proposal)
            case "e":
                return self._edit(diff, proposal)
            case "q":
                self._waiting.clear()
        return True

    def _pick(self, diff: Diff, proposal: Proposal) -> bool:
        chosen = []
        for index, change in enumerate(diff.changes):
            out(["", *change_lines([change], diff.titles)])
            if change.section in proposal.conflicts:
                out([[Span("  Left out: this section conflicts. Edit to settle it.", "dim")]])
                continue
            answer = _ask({"y": "yes", "n": "no", "c": "cancel"}, f"Take it? ({index + 1}/{len(diff.changes)})  ")
            if answer == "c":
                return False
            chosen += [index] * (answer == "y")
        if not chosen:
            out(["", "Nothing was taken."])
            return False
        result = self._ws.approve(proposal.id, changes=chosen, base=diff.base, sign=self._sign)
        rest = result.proposal
        if result.version and rest and rest.state in ("pending", "blocked") and rest.id not in self._waiting:
            self._waiting.appendleft(rest.id)
        return self._tell(result, "approved" if len(chosen) == len(diff.changes) else "approved in part")

    def _edit(self, diff: Diff, proposal: Proposal) -> bool:
        """An edit that was refused or not confirmed is where the next one starts."""
        key = proposal.id, diff.base
        with edited(self._drafts.get(key) or self._ws.draft(proposal.id).to_bytes()) as text:
            self._drafts[key] = text
            today = self._ws.using(proposal.personality).soul(diff.base)
            out(["", *diff_lines(diff_souls(today, Soul.parse(text), diff.old, "your text")), ""], page=True)
            if _ask({"y": "yes", "n": "no"}, "Approve this text?  ") == "n":
                return False
            result = self._ws.approve(proposal.id, text=text, base=diff.base, sign=self._sign)
        return self._tell(result, "approved as edited")

    def _tell(self, result: Result, outcome: str) -> bool:
        out([*outcome_lines(result), *map(finding_line, result.findings)])
        warn(result.notes)
        if result.version:
            self._done[outcome] += 1
        return result.version is not None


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
