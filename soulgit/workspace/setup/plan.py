"""The steps of a setup. A dry run lists the same steps that a real one carries out."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from soulgit.errors import SoulgitError
from soulgit.machine.folders import program_for
from soulgit.machine.state import Machine
from soulgit.results import explained
from soulgit.workspace.core.context import Context
from soulgit.workspace.guard.policy import NEW_FORMAT
from soulgit.workspace.setup.installing import journal_of
from soulgit.workspace.setup.report import Kind, Setup, SetupStep, State

Action = Callable[[Context], State | None]
"""It returns a state only if that is not `done`."""


class Plan:
    def __init__(self, workspace: Path, ctx: Context | None, dry_run: bool) -> None:
        """`ctx` is None in a dry run for which there is no workspace yet."""
        self.workspace, self.ctx = workspace, ctx
        self.machine = ctx.machine if ctx else Machine(workspace / ".git/soulgit", workspace)
        self.report = Setup(str(workspace), dry_run)
        self.program = program_for(workspace)

    def note(self, kind: Kind, personality: str, state: State, what: str, details: Sequence[str] = ()) -> None:
        self.report.steps.append(SetupStep(kind, personality, state, what, list(details)))

    def do(self, kind: Kind, personality: str, what: str, action: Action, details: Sequence[str] = ()) -> State:
        state: State = "planned"
        if self.ctx and not self.report.dry_run:
            try:
                state = action(self.ctx.using(personality or None)) or "done"
            except SoulgitError as error:
                state = "failed"
                self.fail(personality, error)
        self.note(kind, personality, state, what, details)
        return state

    def do_once(self, kind: Kind, personality: str, what: str, action: Action, details: Sequence[str] = ()) -> None:
        """A later run must not overrule what the creator has chosen since, nor hide the drift since the first."""
        if self._mark(kind, personality) in journal_of(self.workspace).read().get("steps", ()):
            self.note(kind, personality, "unchanged", what)
        elif self.do(kind, personality, what, action, details) in ("done", "unchanged"):
            self.settle(kind, personality)

    def settle(self, kind: Kind, personality: str) -> None:
        """Note that a step which is done only once needs no doing."""
        if not self.ctx or self.report.dry_run:
            return
        with self.ctx.store.writer.locked(), journal_of(self.workspace).edit() as noted:
            noted["steps"] = sorted({*noted.get("steps", ()), self._mark(kind, personality)})

    def add_notes(self, personality: str, notes: Sequence[str]) -> None:
        """The new format is told of beforehand, and only where there was an older one."""
        self.report.notes.extend(f"{personality}: {note}" for note in notes if note != NEW_FORMAT)

    def fail(self, personality: str, error: SoulgitError) -> None:
        self.report.problems.append(": ".join(filter(None, [personality, explained(error)])))

    def then(self, task: str) -> None:
        if task not in self.report.next:
            self.report.next.append(task)

    def update(self, **facts: object) -> None:
        self.report = replace(self.report, **facts)  # type: ignore[arg-type]

    def _mark(self, kind: Kind, personality: str) -> str:
        """By the live file, since a personality can be renamed."""
        link = self.machine.link(personality)
        return f"{kind} {link.file if link else personality}"


def short(path: Path | str) -> str:
    home = f"{Path.home()}{os.sep}"
    return f"~/{str(path).removeprefix(home)}" if str(path).startswith(home) else str(path)
