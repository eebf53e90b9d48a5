"""Bringing every live file back to its approved text: once, or whenever one changes."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from typing import TYPE_CHECKING

from soulgit.errors import SoulgitError
from soulgit.machine.outbox import last_failure
from soulgit.results import Event, Proposal
from soulgit.store import layout
from soulgit.workspace.core import live
from soulgit.workspace.core.approved import Approved, approved
from soulgit.workspace.core.context import Base, require_creator, writes
from soulgit.workspace.core.trust import trusted
from soulgit.workspace.guard.settings import Duration, seconds_in

if TYPE_CHECKING:
    from threading import Event as Flag

    from soulgit.machine.service import Service
    from soulgit.workspace.watch.watcher import Notice

_ATTEMPTS = 3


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
        result = writes(sync_all)(self)
        if result.events and (failure := last_failure(self._machine)):
            result.notes.append(failure)
        return result

    def watch(
        self, *, reflect: Duration | None = None, remote: Duration | None = None, stop: "Flag | None" = None
    ) -> "Iterator[Event | Notice]":
        """Sync whenever a file changes, and yield what happens. It guards only while it is being iterated.

        `reflect` and `remote` (pull, then push) are intervals. Setting `stop` ends it, from any thread.
        """
        from soulgit.workspace.watch.watcher import watch

        return watch(self, seconds_in(reflect), seconds_in(remote), stop)

    def install_watch(self, *, reflect: Duration | None = None, remote: Duration | None = None) -> "Service":
        """Write the systemd user unit or launchd agent that runs `watch`. Nothing is started."""
        from soulgit.machine import service

        require_creator(self._role, "install the watcher")
        arguments = ["-p", self.personality] if self._chosen else []
        for option, interval in (("--reflect", reflect), ("--remote", remote)):
            if seconds := seconds_in(interval):
                arguments += [option, "".join(interval.split()) if isinstance(interval, str) else f"{seconds:f}s"]
        return service.install(self.path, arguments)

    def uninstall_watch(self) -> "Service":
        """Remove what `install_watch` wrote. A watcher that is running is not stopped."""
        from soulgit.machine import service

        require_creator(self._role, "uninstall the watcher")
        return service.uninstall(self.path)


def sync_all(ws: Base, watched: bool = False, work_tree: bool = True) -> SyncResult:
    """The caller holds the lock. `watched` says that an edit can be no older than its file's last change."""
    result = SyncResult()
    events = ws._events if ws._events is not None else []
    start = len(events)
    follow_renames(ws, result)
    covered = ws.covered()
    for personality in covered:
        try:
            sync_one(ws, personality, result, None, watched=watched, work_tree=work_tree)
        except SoulgitError as error:
            result.problems.append(f"{personality}: {error.message}; {error.hint}")
    if not ws._chosen or covered == ws._ids():
        ws._machine.mark_checked()
    result.events.extend(events[start:])
    result.proposals.extend(event.proposal for event in result.events if event.event == "proposal" and event.proposal)
    return result


def orphans(ws: Base) -> list[str]:
    """The linked souls whose file has left the approved branch."""
    git, tip = ws._store.git, ws._store.tip()
    return [name for name in ws._machine.linked() if not git.blob_id(tip, layout.path_of(name))]


def follow_renames(ws: Base, result: SyncResult) -> None:
    """A rename that plain git brought in has moved no link yet. The caller holds the lock."""
    for old in orphans(ws):
        from soulgit.workspace.guard.renames import carry, renamed_to

        try:
            if found := renamed_to(ws, old):
                result.notes.extend(filter(None, [carry(ws, old, *found)]))
        except SoulgitError as error:
            result.problems.append(f"{old}: {error.message}; {error.hint}")


def sync_one(
    ws: Base,
    personality: str,
    result: SyncResult,
    checked: datetime | None,
    after_merge: bool = False,
    *,
    watched: bool = False,
    work_tree: bool = True,
) -> None:
    head = approved(ws._store, personality)
    wanted, warning = trusted(ws, head)
    result.notes.extend([warning] if warning else [])
    for place, copy in enumerate(live.copies(ws, head, wanted)):
        if copy.state == "approved":
            live.confirm(ws, wanted, copy)
            continue
        if not (copy.link or work_tree):
            continue
        if watched and not live.is_held(ws, copy):
            copy = copy._replace(since=live.changed_at(copy))
        try:
            for _ in range(_ATTEMPTS):
                if not _restore(ws, head, wanted, copy, result, checked, after_merge):
                    break
                copy = live.copies(ws, head, wanted)[place]
                if copy.state == "approved":
                    break
            else:
                raise SoulgitError("busy", f"{copy.file} is still being written", "run `soulgit sync` again")
        except SoulgitError as error:
            live.hold(ws, copy)
            result.problems.append(f"{personality}: {error.message}; {error.hint}")


def _restore(
    ws: Base,
    head: Approved,
    wanted: Approved,
    copy: live.Copy,
    result: SyncResult,
    checked: datetime | None,
    after_merge: bool,
) -> bool:
    """Keep the edit and write the approved text, unless the file changes meanwhile. False if it is to be left."""
    name = head.personality
    if copy.state == "broken":
        hint = f"run `soulgit adopt PATH --as {name}` if it moved, or `soulgit unlink {name}`"
        raise SoulgitError("broken_link", f"the folder of {copy.file} is gone", hint)
    if not copy.link and (obstacle := ws._store.writer.obstacle(after_merge)):
        raise SoulgitError(obstacle.code, f"{copy.file} is left as it is: {obstacle.message}", obstacle.hint)
    since = checked or live.changed_at(copy)
    kept = live.capture(ws, head, copy) if copy.state == "edited" else None
    if kept and kept.leave:
        quarantined = kept.proposal is None and copy.data is not None  # its event has said why
        what = f"an edit of {copy.file} is in quarantine" if quarantined else kept.note
        result.notes.append(f"{name}: {what}, and stays live in observe mode")
        return False
    if live.put_back(ws, wanted, copy):
        live.mark_placed(ws, copy, wanted.commit, kept.proposal.id if kept and kept.proposal else None)
        listed = result.updated if copy.state == "outdated" else result.restored
        listed.extend({name} - set(listed))
        if copy.state != "outdated":
            live.report_restore(ws, wanted, copy, kept, since)
    return True


def release_held(ws: Base, personality: str, proposal: str) -> None:
    """After a decision, put the approved text into a file that was left holding that proposal."""
    placed = ws._machine.placed.read()
    entries = (placed.get(f"{kind}:{personality}", {}) for kind in ("tree", "link"))
    if any(entry.get("captured") == proposal and "held_since" in entry for entry in entries):
        sync_one(ws, personality, SyncResult(), None)
