"""The watcher: a sync after every change, and a heartbeat for as long as it can still make one."""

import math
import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, suppress
from datetime import UTC, datetime
from pathlib import Path
from queue import SimpleQueue

from soulgit.errors import SoulgitError
from soulgit.machine import health
from soulgit.machine.health import Trouble
from soulgit.machine.messages import News
from soulgit.machine.questions import questions_folder
from soulgit.quick import change_time_ns
from soulgit.results import explained
from soulgit.workspace.core.approved import approved
from soulgit.workspace.core.context import Context
from soulgit.workspace.core.folder import Folder
from soulgit.workspace.core.guarded_file import soul_places
from soulgit.workspace.core.trust import files_in_force
from soulgit.workspace.guard import hazards
from soulgit.workspace.guard.run import Sync
from soulgit.workspace.guard.sync import sync, unguarded
from soulgit.workspace.watch import chores
from soulgit.workspace.watch.follower import Follower
from soulgit.workspace.watch.listener import Listener, Watched
from soulgit.workspace.watch.lookout import Lookout
from soulgit.workspace.watch.notices import Report, notice

_GIT_PATIENCE_SECONDS = 5
_LONGEST_RETRY_SECONDS = 60
_LONGEST_RESEND_SECONDS = 300
_LONGEST_PAUSE_STEP_SECONDS = 60
_LONGEST_REMINDER_STEP_SECONDS = 3600
_OPEN_FILE_SECONDS = 1


def watch(
    ctx: Context, reflect: float | None, remote: float | None, stop: threading.Event | None, model: str | None = None
) -> Iterator[Report]:
    chores.check_model(model, reflect)
    stop = stop or threading.Event()
    reports: SimpleQueue[Report] = SimpleQueue()
    only = ctx.personality if ctx.chosen else ""
    # The watcher lets go of its lock first, so that it never claims to guard while it waits for a chore to end.
    with ExitStack() as slow, ctx.machine.health.watching(only), closing(_Watcher(ctx)) as watcher:
        intervals: dict[chores.Chore, float | None] = {chores.reflecting(model): reflect, chores.pull_and_push: remote}
        slow.enter_context(chores.repeating(ctx, intervals, reports.put))
        while not stop.is_set():
            yield from watcher.sync()
            while not reports.empty():
                yield reports.get()
            watcher.wait(lambda: stop.is_set() or not reports.empty())
    while not reports.empty():
        yield reports.get()


class _Watcher:
    """One sync after another. A note or a problem that persists is reported once."""

    def __init__(self, ctx: Context) -> None:
        self._ctx = ctx
        self._listener = Listener()
        self._follower = Follower(ctx)
        self._lookout = Lookout(ctx.path)
        self._home = ctx.store.local.stat()
        self._patience, ctx.machine.outbox.patience = ctx.machine.outbox.patience, 0
        self._watched = Watched([], [], [])
        self._announced: list[str] | None = None
        self._standing: list[str] = []
        self._last = Sync()
        self._began = ctx.now()
        self._failures = 0
        self._beaten = 0.0
        self._resends, self._resend_at = 0, math.inf
        self._send_failure: str | None = None

    def close(self) -> None:
        self._listener.close()
        self._follower.close()
        self._lookout.leave()
        self._ctx.machine.outbox.patience = self._patience

    def sync(self) -> list[Report]:
        ctx = self._ctx
        self._require_workspace()
        self._began = ctx.now()
        run = self._last = Sync(by_watcher=True, work_tree=not _git_is_at_work(ctx))
        if self._announced is not None and not self._failures:
            run.unchanged_until = datetime.fromtimestamp(self._listener.unchanged_until, UTC)
        if self._announced is None:
            self._listen()  # before the first sync, so that nothing falls between the two
        self._listener.start_round()
        troubles = ctx.machine.health.troubles()
        result = sync(ctx, run)
        if troubles and not ctx.machine.health.troubles():
            self._say_all_is_well(troubles)
        covered = self._listen()
        self._failures = self._failures + 1 if result.problems else 0
        self._beat()
        if self._resend_at == math.inf and ctx.machine.outbox.waiting():
            self._resend_at = time.monotonic()
        if ctx.machine.outbox.has_channel:
            self._lookout.post()

        notes, problems = result.notes, result.problems + list(filter(None, [self._send_failure]))
        notes += self._follower.failures.copy().values()
        if self._listener.failure:
            notes.append(f"file events are not available, so files are polled: {self._listener.failure}")
        reports: list[Report] = []
        if covered is not None and covered != self._announced:
            reports.append(notice(ctx, "watching", f"watching {', '.join(covered) or 'no soul yet'} in {ctx.path}"))
        reports += result.events
        for version in result.recorded:
            if not any(event.version == version for event in result.events):
                message = f"{version.personality}: recorded {version.path} v{version.version}"
                reports.append(notice(ctx, "record", message, version.personality))
        reports += [notice(ctx, "update", f"{name}: the approved text is live", name) for name in result.updated]
        reports += [notice(ctx, "note", text) for text in notes if text not in self._standing]
        reports += [notice(ctx, "problem", text) for text in problems if text not in self._standing]
        self._announced, self._standing = covered, notes + problems
        return reports

    def _say_all_is_well(self, over: list[Trouble]) -> None:
        """This takes the place of a warning that has not been sent yet."""
        for trouble in over:
            key, name = unguarded(self._ctx, trouble).message, trouble.personality
            self._ctx.machine.outbox.tell(News(key, f"{name or 'soulgit'}: guarded again"), name)

    def _listen(self) -> list[str] | None:
        """Take in new links, patterns and files. Returns the personalities that are watched."""
        ctx, covered = self._ctx, self._announced
        with suppress(Exception):  # the sync fails in the same way, and reports it
            covered = ctx.covered()
            self._watched = _watched(ctx, covered)
            self._follower.follow(covered)
        own = map(str, [*_git_state(ctx), ctx.machine.state.path, questions_folder(ctx.machine)])
        self._listener.listen(self._watched._replace(files=[*self._watched.files, *own]))
        return covered

    def wait(self, interrupted: Callable[[], bool]) -> None:
        self._listener.wait(self._next_sync(), lambda: interrupted() or self._needs_attention())

    def _needs_attention(self) -> bool:
        """The work between syncs, which opens no file while all is well. True if a sync should look into something."""
        ctx = self._ctx
        if self._resend():
            return True
        if time.monotonic() - self._beaten < health.BEAT_SECONDS:
            return False
        self._beat()
        if self._resend_at == math.inf and ctx.machine.outbox.has_failed():
            self._resend_at = time.monotonic()  # another command could not deliver its news
        return not self._is_at_home() or (not self._failures and hazards.is_full(ctx.store.local))

    def _beat(self) -> None:
        self._ctx.machine.health.beat()
        self._beaten = time.monotonic()

    def _resend(self) -> bool:
        """Try again, at doubling intervals, to deliver what waits. True if there is a new failure to report."""
        outbox = self._ctx.machine.outbox
        if time.monotonic() < self._resend_at or outbox.is_sending():
            return False
        if not outbox.waiting():
            self._resends, self._resend_at, self._send_failure = 0, math.inf, None
            return False
        self._resends += 1
        self._resend_at = time.monotonic() + _backoff(self._resends, _LONGEST_RESEND_SECONDS)
        failure = outbox.failure()
        outbox.send()
        if failure and not self._send_failure:
            self._send_failure = f"{failure}; it is tried again until it works"
            return True
        return False

    def _next_sync(self) -> float | None:
        """In how many seconds to sync even if no file changes. None while all is well."""
        ctx = self._ctx
        waits = []
        if not self._last.work_tree:
            waits.append(0.2)
        if self._last.is_waiting:
            waits.append(_OPEN_FILE_SECONDS)
        if self._last.look_again_in:
            waits.append(self._last.look_again_in)
        if self._failures:
            waits.append(_backoff(self._failures, _LONGEST_RETRY_SECONDS))
        for due in ctx.machine.reminders.times().values():
            waits.append(min(max(due - time.time(), _LONGEST_RETRY_SECONDS), _LONGEST_REMINDER_STEP_SECONDS))
        with suppress(SoulgitError):
            for name in self._announced or ():
                if until := ctx.machine.mode(name, self._began)[1]:
                    # Timers stand still while a laptop sleeps, and the end of a pause does not.
                    left = (datetime.fromisoformat(until) - ctx.now()).total_seconds()
                    waits.append(min(max(left, 0), _LONGEST_PAUSE_STEP_SECONDS))
        return min(waits, default=None)

    def _is_at_home(self) -> bool:
        try:
            return os.path.samestat(self._ctx.store.local.stat(), self._home)
        except OSError:
            return False

    def _require_workspace(self) -> None:
        """Without its workspace a watcher can do nothing but keep a new one out, so it says so and stops."""
        if self._is_at_home():
            return
        ctx = self._ctx
        hint = "start `soulgit watch` where it is now; a service needs `soulgit watch --install` again"
        error = SoulgitError("workspace_moved", "the workspace was moved, replaced or deleted", hint)
        ctx.emit(unguarded(ctx, Trouble("", error.code, explained(error))))
        ctx.machine.outbox.send()
        raise error


def _watched(ctx: Context, personalities: list[str]) -> Watched:
    watched = Watched([], [], [])
    for name in personalities:
        watched.urgent.extend(str(path) for place in soul_places(ctx, name) for path in (place.file, place.target))
        with suppress(SoulgitError):  # one agent's trouble must not leave the next unwatched
            watched.files.extend(str(path) for path in hazards.deciding_files(ctx, name) if not path.is_dir())
            folder = Folder(ctx, name, files_in_force(ctx, approved(ctx.store, name)))
            listing, policy = folder.listing(), folder.in_force.policy
            watched.files.extend(listing.watched.values())
            watched.folders.extend(listing.folders)
            watched.urgent.extend(listing.watched[file] for file in policy.reviewed(listing.files))
    return watched


def _git_state(ctx: Context) -> list[Path]:
    git = ctx.store.git
    return [
        _branch_file(ctx),
        git.common_dir / "packed-refs",
        git.git_dir / "HEAD",
        *ctx.store.writer.operation_marks(),
    ]


def _branch_file(ctx: Context) -> Path:
    return ctx.store.git.common_dir / "refs" / "heads" / ctx.store.branch


def _backoff(failures: int, longest: float) -> float:
    return min(2.0 ** min(failures - 1, 16), longest)


def _git_is_at_work(ctx: Context) -> bool:
    """Git changes the work tree before it moves the branch, and a merge holds no lock while its hooks run.

    An old sign is a leftover, which must not switch the guard off.
    """

    def written(path: Path) -> float:
        try:
            return change_time_ns(path.stat()) / 1e9
        except OSError:
            return -math.inf

    folder, branch = ctx.store.git.git_dir, _branch_file(ctx)
    signs = [written(lock) for lock in (folder / "index.lock", folder / "HEAD.lock", Path(f"{branch}.lock"))]
    merge = written(folder / "ORIG_HEAD")
    if merge > written(branch):
        signs.append(merge)
    return any(abs(time.time() - sign) < _GIT_PATIENCE_SECONDS for sign in signs)
