"""Every agent at a glance. Nothing here changes anything."""

from collections import Counter
from dataclasses import dataclass
from datetime import timedelta
from typing import Literal

from soulgit.errors import SoulgitError
from soulgit.machine.outbox import last_failure
from soulgit.soul.finding import Finding
from soulgit.soul.stamps import rfc3339
from soulgit.store import layout
from soulgit.workspace.core import live
from soulgit.workspace.core.approved import approved, runtime_findings
from soulgit.workspace.core.context import Base
from soulgit.workspace.core.proposals import standings
from soulgit.workspace.core.trust import trusted
from soulgit.workspace.guard.sync import orphans
from soulgit.workspace.history.scores import retentions

GUARDED_FOR = timedelta(hours=1)
_TROUBLE = {
    "edited": "{} holds an edit that is not approved; `soulgit diff{}` shows it, `commit` keeps it, `sync` undoes it",
    "retouched": "{} differs from the approved text in no rule; `soulgit sync` resets it",
    "outdated": "{} is not the version in force; `soulgit sync` updates it",
    "missing": "{} is missing; `soulgit sync` restores it",
    "broken": "the folder of {} is gone; `soulgit adopt` it where it is now, or `soulgit unlink` it",
    "captured": "{} holds an edit that is kept as a proposal; `soulgit review` decides it",
}


@dataclass(frozen=True)
class AgentStatus:
    id: str
    version: int
    """The one in force."""
    alignment: float
    retention: float
    state: str
    """Of the live file: `approved`, `outdated`, `retouched`, `edited`, `missing`, `broken` or `unreadable`."""
    live_file: str
    runtime: str | None
    mode: str
    mode_until: str | None
    pending: int
    findings: list[Finding]
    """What the linked runtime would block, cut or never show."""
    notes: list[str]
    held_back: int | None = None
    """The newest version, if it is not the one in force."""


@dataclass(frozen=True)
class Status:
    workspace: str
    branch: str
    clean: bool
    """Every live file is its approved text, and no newest version is held back."""
    guarded: bool
    """A watcher runs, or a sync ran within the last hour."""
    watching: bool
    last_checked: str | None
    backup: Literal["none", "behind", "current"]
    personalities: list[AgentStatus]
    notes: list[str]


class Reporting(Base):
    def status(self) -> Status:
        store, machine = self._store, self._machine
        pending = Counter(entry.branch.personality for entry in standings(self, self._chosen) if entry.is_open)
        agents = [self._agent_status(name, pending[name]) for name in self.covered()]
        checked = machine.last_check()
        watching = machine.is_watched([agent.id for agent in agents])
        guarded = watching or bool(checked and self._clock() - checked < GUARDED_FOR)
        tip = store.tip()
        remote = [oid for ref, oid in store.git.refs("refs/remotes/").items() if ref.endswith(f"/{store.branch}")]
        backup: Literal["none", "behind", "current"] = "behind" if remote else "none"
        if any(oid == tip or store.git.merge_base(oid, tip) == tip for oid in remote):
            backup = "current"

        notes = [failure] if (failure := last_failure(machine)) else []
        if obstacle := store.writer.obstacle():
            notes.append(f"{obstacle.message}; {obstacle.hint}")
        elif store.writer.read_work_tree(layout.CONFIG) != store.git.read(tip, layout.CONFIG):
            notes.append(f"{layout.CONFIG} has changes, which apply after `git commit {layout.CONFIG}`")
        if quarantined := sorted((machine.folder / "quarantine").glob("*.md")):
            notes.append(f"{len(quarantined)} in quarantine; read and delete them in {quarantined[0].parent}")
        clean = all(agent.state == "approved" and agent.held_back is None for agent in agents)
        last = rfc3339(checked) if checked else None
        return Status(str(self.path), store.branch, clean, guarded, watching, last, backup, agents, notes)

    def _agent_status(self, personality: str, pending: int) -> AgentStatus:
        head = wanted = approved(self._store, personality)
        link = self._machine.link(personality)
        notes = []
        mode, until = self._machine.mode(personality, self._clock())
        option = "" if personality == layout.MAIN else f" -p {personality}"
        state: str
        try:
            wanted, warning = trusted(self, head)
            notes += [warning] if warning else []
            copies = live.copies(self, head, wanted)
            state = copies[-1].state
            if personality in orphans(self) and (renamed := _renamed(self, personality)):
                state, copies = "outdated", []
                notes.append(renamed)
            for copy in copies:
                observed = copy.state == "edited" and mode == "observe" and pending and live.held_proposal(self, copy)
                if copy.state != "approved":
                    notes.append(_TROUBLE["captured" if observed else copy.state].format(copy.file, option))
        except SoulgitError as error:
            state = "unreadable"
            notes.append(f"{error.message}; {error.hint}")
        held_back = None if wanted.node.commit == head.node.commit else head.node.number
        if held_back is not None:
            notes.insert(0, f"the newest version, v{held_back}, is not live")
        return AgentStatus(
            id=personality,
            version=wanted.node.number,
            alignment=wanted.node.alignment,
            retention=retentions(self._store, [wanted.node])[0],
            state=state,
            live_file=str(link.file if link else self.path / head.path),
            runtime=link.runtime if link else None,
            mode=mode,
            mode_until=until,
            pending=pending,
            findings=runtime_findings(self, personality, wanted.soul),
            notes=notes,
            held_back=held_back,
        )


def _renamed(ws: Base, old: str) -> str | None:
    from soulgit.workspace.guard.renames import obstacle, renamed_to

    found = renamed_to(ws, old)
    if found is None:
        return None
    return obstacle(ws, old, found[0]) or f"it was renamed to {found[0]}; `soulgit sync` moves the link there"
