"""The watcher: a sync after every change, with the slow jobs on threads of their own so that none delays a restore."""

import math
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from queue import SimpleQueue
from typing import Literal

from filelock import FileLock

from soulgit.errors import SoulgitError
from soulgit.machine.outbox import last_failure, notify
from soulgit.results import Event, Proposal
from soulgit.soul.credentials import mask
from soulgit.soul.stamps import rfc3339
from soulgit.store import layout
from soulgit.store.files import replace_file, writing_to
from soulgit.workspace.api import Workspace
from soulgit.workspace.core.context import Base, writes
from soulgit.workspace.guard.sync import SyncResult, sync_all
from soulgit.workspace.watch.listener import Changes

Kind = Literal["watching", "update", "reflect", "pull", "note", "problem"]

_GIT_PATIENCE_SECONDS = 5
_LONGEST_RETRY_SECONDS = 300
_LONGEST_PAUSE_STEP_SECONDS = 60


@dataclass(frozen=True)
class Notice:
    """What a watcher reports besides the events that the notify command receives."""

    event: Kind
    personality: str | None
    time: str
    message: str


Report = Event | Notice
Chore = Callable[[Workspace], Iterator[Report]]


def watch(ws: Base, reflect: float | None, remote: float | None, stop: threading.Event | None) -> Iterator[Report]:
    stop = stop or threading.Event()
    reports: SimpleQueue[Report] = SimpleQueue()
    chores = [(chore, seconds) for chore, seconds in ((_reflect, reflect), (_exchange, remote)) if seconds]
    with _sole_watcher(ws), ThreadPoolExecutor(1) as notifier, _repeating(ws, chores, reports.put):
        guard = _Guard(ws, lambda events: notifier.submit(_tell, ws, events, reports.put))
        while not stop.is_set():
            # Listening starts before the sync, so that nothing falls between the two.
            with Changes(guard.files()) as changes:
                yield from guard.run(changes.failure)
                while not reports.empty():
                    yield reports.get()
                changes.wait(guard.next_run(), lambda: stop.is_set() or not reports.empty())
    while not reports.empty():
        yield reports.get()


class _Guard:
    """One sync after another. A note or a problem that persists is reported once."""

    def __init__(self, ws: Base, tell: Callable[[list[Event]], object]) -> None:
        self._ws = ws
        self._tell = tell
        self._live: list[Path] = []
        self._announced: list[str] | None = None
        self._standing: list[str] = []
        self._failures = 0
        self._git_was_at_work = False
        self._began = ws._clock()

    def files(self) -> list[Path]:
        ws, git = self._ws, self._ws._store.git
        with suppress(Exception):  # the sync that follows fails in the same way, and reports it
            files = [ws.path / layout.path_of(name) for name in ws.covered()]
            links = filter(None, map(ws._machine.link, ws.covered()))
            self._live = files + [file for link in links for file in (link.file, link.target)]
        refs = [_branch_file(ws), git.common_dir / "packed-refs", git.git_dir / "HEAD", git.git_dir / "MERGE_HEAD"]
        return [*self._live, *refs, ws._machine.state.path]

    def run(self, polling: str | None) -> list[Report]:
        ws = self._ws
        result, covered, self._began = SyncResult(), self._announced, ws._clock()
        try:
            result, covered = writes(self._sync)(ws), ws.covered()
        except Exception as error:  # whatever went wrong this time, the next edit must still be caught
            result.problems.append(_explained(error))
        self._failures = self._failures + 1 if result.problems else 0
        notes = result.notes + ([f"file events are not available, so files are polled: {polling}"] if polling else [])

        reports: list[Report] = []
        if covered is not None and covered != self._announced:
            reports.append(_notice(ws, "watching", f"watching {', '.join(covered) or 'no soul yet'} in {ws.path}"))
        reports += result.events
        reports += [_notice(ws, "update", f"{name}: the approved text is live", name) for name in result.updated]
        reports += [_notice(ws, "note", text) for text in notes if text not in self._standing]
        reports += [_notice(ws, "problem", text) for text in result.problems if text not in self._standing]
        self._announced, self._standing = covered, notes + result.problems
        return reports

    def _sync(self, ws: Base) -> SyncResult:
        self._git_was_at_work = _git_is_at_work(ws)
        result = sync_all(ws, self._announced is not None, work_tree=not self._git_was_at_work)
        # Left in the list, these would go to the notify command on this thread, and a slow one would hold up the guard.
        if ws._events:
            self._tell(ws._events.copy())
            ws._events.clear()
        return result

    def next_run(self) -> float | None:
        """In how many seconds to sync even if no file changes. None while all is well."""
        ws = self._ws
        waits = [0.2] if self._git_was_at_work else []
        if self._failures:
            waits.append(min(2 ** min(self._failures - 1, 16), _LONGEST_RETRY_SECONDS))
        with suppress(SoulgitError):
            for name in self._announced or ():
                if until := ws._machine.mode(name, self._began)[1]:
                    # Timers stand still while a laptop sleeps, and the end of a pause does not.
                    left = (datetime.fromisoformat(until) - ws._clock()).total_seconds()
                    waits.append(min(max(left, 0), _LONGEST_PAUSE_STEP_SECONDS))
        return min(waits, default=None)


@contextmanager
def _sole_watcher(ws: Base) -> Iterator[None]:
    machine = ws._machine
    only = ws.personality if ws._chosen else ""
    lock = FileLock(machine.watch_lock, thread_local=False)
    with writing_to(machine.folder):
        machine.folder.mkdir(exist_ok=True)
        try:
            lock.acquire(timeout=0.5)  # `status` takes it for an instant, to see whether it is free
        except TimeoutError:
            hint = "stop that one first; it takes in new agents and settings by itself"
            raise SoulgitError("already_watching", f"another `soulgit watch` is guarding {ws.path}", hint) from None
    try:
        replace_file(machine.watch_scope, only.encode())
        yield
    finally:
        lock.release()


def _branch_file(ws: Base) -> Path:
    return ws._store.git.common_dir / "refs" / "heads" / ws._store.branch


def _git_is_at_work(ws: Base) -> bool:
    """Git changes the work tree before it moves the branch, and a merge holds no lock while its hooks run.

    An old sign is a leftover, which must not switch the guard off.
    """

    def written(path: Path) -> float:
        try:
            return path.stat().st_ctime
        except OSError:
            return -math.inf

    folder, branch = ws._store.git.git_dir, _branch_file(ws)
    signs = [written(lock) for lock in (folder / "index.lock", folder / "HEAD.lock", Path(f"{branch}.lock"))]
    if (merge := written(folder / "ORIG_HEAD")) > written(branch):
        signs.append(merge)
    return any(abs(time.time() - sign) < _GIT_PATIENCE_SECONDS for sign in signs)


def _tell(ws: Base, events: list[Event], report: Callable[[Report], None]) -> None:
    notify(ws._machine, ws.path, events)
    if failure := last_failure(ws._machine):
        report(_notice(ws, "problem", failure))


@contextmanager
def _repeating(ws: Base, chores: Sequence[tuple[Chore, float]], report: Callable[[Report], None]) -> Iterator[None]:
    """Run each chore now, and again that many seconds after it ends."""
    done = threading.Event()

    def repeat(chore: Chore, seconds: float) -> None:
        while True:
            try:
                for item in chore(Workspace.open(ws.path, ws._chosen, role=ws.role)):
                    report(item)
            except Exception as error:
                report(_notice(ws, "problem", _explained(error)))
            if done.wait(seconds):
                return

    # A remote that hangs must not keep the process alive. The journal covers a write that is cut short.
    threads = [threading.Thread(target=repeat, args=chore, daemon=True) for chore in chores]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        done.set()
        for thread in threads:
            thread.join(3)


def _reflect(ws: Workspace) -> Iterator[Report]:
    for name in ws.covered():
        try:
            result = ws.using(name).reflect()
        except SoulgitError as error:
            yield _notice(ws, "problem", f"{name}: could not reflect: {_explained(error)}", name)
            continue
        if result.version:
            yield _notice(ws, "reflect", f"{name}: reflection committed v{result.version.version}", name)
        yield from (_proposed(ws, proposal, "from reflection") for proposal in result.proposals)
        yield from (_notice(ws, "problem", f"{name}: {problem}", name) for problem in result.problems)


def _exchange(ws: Workspace) -> Iterator[Report]:
    """A pull that fails or is held must not keep this machine's proposals from going out."""
    try:
        pulled = ws.pull()
    except SoulgitError as error:
        yield _notice(ws, "problem", f"could not pull, and will try again: {_explained(error)}")
    else:
        if pulled.result in ("pulled", "merged"):
            yield _notice(ws, "pull", f"{pulled.result} {ws._store.branch} from {pulled.remote}")
        yield from (_proposed(ws, proposal, f"from {pulled.remote}") for proposal in pulled.proposals)
        yield from (_notice(ws, "note", note) for note in pulled.notes)
        if pulled.result == "held":
            yield _notice(ws, "problem", f"changes from {pulled.remote} are held back; `soulgit pull` says why")
    try:
        ws.push()
    except SoulgitError as error:
        yield _notice(ws, "problem", f"could not push, and will try again: {_explained(error)}")


def _proposed(ws: Base, proposal: Proposal, origin: str) -> Event:
    message = f"{proposal.personality}: new {proposal.state} proposal {proposal.id} {origin}"
    return Event("proposal", proposal.personality, rfc3339(ws._clock()), message, proposal=proposal)


def _notice(ws: Base, kind: Kind, message: str, personality: str | None = None) -> Notice:
    return Notice(kind, personality, rfc3339(ws._clock()), message)


def _explained(error: Exception) -> str:
    return mask(f"{error}; {error.hint}" if isinstance(error, SoulgitError) else f"{type(error).__name__}: {error}")
