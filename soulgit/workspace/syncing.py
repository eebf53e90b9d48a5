"""Bringing every live file back to its approved text."""

from dataclasses import dataclass, field
from datetime import datetime

from soulgit.errors import SoulgitError
from soulgit.workspace import live
from soulgit.workspace.approved import approved
from soulgit.workspace.base import Base, writes
from soulgit.workspace.results import Event, Proposal
from soulgit.workspace.trust import trusted


@dataclass(frozen=True)
class SyncResult:
    proposals: list[Proposal] = field(default_factory=list)
    """Those that this run opened."""
    restored: list[str] = field(default_factory=list)
    updated: list[str] = field(default_factory=list)
    """Personalities whose file was only behind the approved branch."""
    events: list[Event] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    """Why a file is not guarded. One agent's problem never stops the others."""


class Syncing(Base):
    def sync(self) -> SyncResult:
        """Keep each unapproved edit as a proposal; then, in `guard` mode, put the approved text back."""
        return sync(self)


@writes
def sync(ws: Base, watched: bool = False) -> SyncResult:
    """`watched` says that a file event caused this run, so that an edit is no older than the file's last change."""
    result = SyncResult()
    events = ws._events if ws._events is not None else []
    start, checked = len(events), ws._machine.last_check()
    for personality in ws.covered():
        try:
            sync_one(ws, personality, result, None if watched else checked)
        except SoulgitError as error:
            result.problems.append(f"{personality}: {error.message}; {error.hint}")
    ws._machine.mark_checked()
    result.events.extend(events[start:])
    result.proposals.extend(event.proposal for event in result.events if event.event == "proposal" and event.proposal)
    return result


def sync_one(
    ws: Base, personality: str, result: SyncResult, checked: datetime | None, after_merge: bool = False
) -> None:
    head = approved(ws._store, personality)
    wanted, warning = trusted(ws, head)
    result.notes.extend([warning] if warning else [])
    for copy in live.copies(ws, head, wanted):
        if copy.state == "approved":
            placed = ws._machine.placed.read().get(copy.key, {}).get("commit")
            git = ws._store.git
            if (placed and git.revision(placed) and git.blob_id(placed, head.path)) != (
                copy.link and git.blob_id(wanted.commit, head.path)
            ):
                live.mark_placed(ws, copy, wanted.commit)
            continue
        if copy.state == "broken":
            result.problems.append(f"{personality}: the folder of {copy.file} is gone; `soulgit adopt` or `unlink` it")
            continue
        if not copy.link and (obstacle := ws._store.writer.obstacle(after_merge)):
            result.problems.append(f"{personality}: {copy.file} is left as it is: {obstacle.message}; {obstacle.hint}")
            continue
        since = checked or live.changed_at(copy)
        kept = live.capture(ws, head, copy) if copy.state == "edited" else None
        if kept and kept.leave:
            result.notes.append(f"{personality}: {kept.note}, and stays live in observe mode")
        elif not live.put_back(ws, wanted, copy):
            result.problems.append(f"{personality}: {copy.file} is still being written; run `soulgit sync` again")
        else:
            live.mark_placed(ws, copy, wanted.commit, kept.proposal.id if kept and kept.proposal else None)
            listed = result.updated if copy.state == "outdated" else result.restored
            listed.extend({personality} - set(listed))
            if copy.state != "outdated":
                live.report_restore(ws, wanted, copy, kept, since)


def release_held(ws: Base, personality: str, proposal: str) -> None:
    """After a decision, put the approved text into a file that `observe` mode left holding that proposal."""
    placed = ws._machine.placed.read()
    if any(placed.get(f"{kind}:{personality}", {}).get("captured") == proposal for kind in ("tree", "link")):
        sync_one(ws, personality, SyncResult(), ws._machine.last_check())
