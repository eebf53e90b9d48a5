"""A channel that takes messages. A message is made when it is taken, of all the news that waits by then."""

import json
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import NamedTuple

from soulgit.errors import SoulgitError
from soulgit.machine.messages import News, message_of
from soulgit.machine.spool import Spool
from soulgit.store.files import read_file, replace_file

SETTLE_SECONDS = 2.0
"""News waits until nothing more has come for this long, so that a burst is one message."""
_LONGEST_SETTLE_SECONDS = 30
_FLOOD_COUNT, _FLOOD_SECONDS = 6, 60
"""That many pieces of news in that time are a flood."""
_FLOOD_SETTLE_SECONDS, _LONGEST_FLOOD_SECONDS = 30, 600
_REPEAT_SECONDS = 3600
_LEASE_SECONDS = 120
_LONGEST_RETRY_SECONDS = 60


class Message(NamedTuple):
    id: str
    text: str


@dataclass
class _Pace:
    """All times are seconds since 1970."""

    told: list[float] = field(default_factory=list)
    """When the latest news that has been sent came."""
    repeat_told: float = 0
    failures: int = 0
    busy_until: float = 0
    """A taker has the message, or it failed and is not to be tried yet."""


class MessageQueue(Spool):
    """Whoever takes a message says `sent` or `failed`. If it says neither, the message is offered again."""

    def take(self) -> Message | None:
        """None if nothing is due."""
        if not self.files():
            return None
        with self._pacing() as pace:
            waiting = self._waiting()
            if not waiting or _wait(waiting, pace) > 0:
                return None
            text = message_of([*waiting.values()])
            if not text:
                _remove(waiting)
                return None
            pace.busy_until = time.time() + _LEASE_SECONDS
            return Message(max(waiting).stem, text)

    def sent(self, id: str) -> None:
        with self._pacing() as pace:
            done = {file: news for file, news in self._waiting().items() if file.stem <= id}
            _remove(done)
            self.note_failure(None)
            pace.failures, pace.busy_until = 0, 0
            fresh = [_came(file) for file, news in done.items() if news.heading and not news.is_repeat]
            pace.told = (pace.told + fresh)[-_FLOOD_COUNT:]
            if any(news.is_repeat for news in done.values()):
                pace.repeat_told = time.time()

    def failed(self, id: str, reason: str, *, back_off: bool = True) -> None:
        """Its news stays, and goes out with whatever comes meanwhile. `status` shows the reason."""
        with self._pacing() as pace:
            self.note_failure(" ".join(reason.split())[:300] or "it could not be sent")
            pace.busy_until = 0
            if back_off:
                pace.busy_until = time.time() + min(2 ** min(pace.failures, 16), _LONGEST_RETRY_SECONDS)
            pace.failures += 1

    def withdraw(self, key: str) -> None:
        """Drop news that is no longer true, if it has not gone yet."""
        with suppress(SoulgitError, OSError):
            _remove({file: news for file, news in self._waiting().items() if news.key == key})

    def due_in(self) -> float | None:
        """In how many seconds `take` has a message; less than 0 if it is overdue. None if nothing waits."""
        waiting = self._waiting()
        return _wait(waiting, self._pace()) if waiting else None

    def _waiting(self) -> dict[Path, News]:
        return {file: news_in(data) for file in self.files() if (data := read_file(file)) is not None}

    def _pace(self) -> _Pace:
        try:
            return _Pace(**json.loads(read_file(self.folder / "pace") or b"{}"))
        except (ValueError, TypeError):
            return _Pace()

    @contextmanager
    def _pacing(self) -> Iterator[_Pace]:
        """On a full disk nothing can be noted, and the news of that must still go out."""
        from filelock import FileLock

        with ExitStack() as stack:
            with suppress(OSError):
                stack.enter_context(FileLock(self.folder / "pace.lock"))
            pace = self._pace()
            before = asdict(pace)
            yield pace
            if asdict(pace) != before:
                with suppress(SoulgitError):
                    replace_file(self.folder / "pace", json.dumps(asdict(pace)).encode(), mode=0o600)


def news_in(data: bytes | str) -> News:
    try:
        return News(**json.loads(data))
    except (ValueError, TypeError):
        return News("spoilt", "soulgit: a message was spoilt on disk; soulgit status and soulgit proposals say more")


def _wait(waiting: dict[Path, News], pace: _Pace) -> float:
    now, oldest, newest = time.time(), _came(min(waiting)), _came(max(waiting))
    due = min(newest + SETTLE_SECONDS, oldest + _LONGEST_SETTLE_SECONDS)
    if any(news.may_be_withdrawn for news in waiting.values()):
        due = oldest + _LONGEST_SETTLE_SECONDS
    if len(pace.told) == _FLOOD_COUNT and oldest - pace.told[0] < _FLOOD_SECONDS:
        due = min(newest + _FLOOD_SETTLE_SECONDS, oldest + _LONGEST_FLOOD_SECONDS)
    if all(news.is_repeat for news in waiting.values()):
        due = max(due, pace.repeat_told + _REPEAT_SECONDS)
    # A time that lies further ahead than it can was noted before the clock was set back.
    if newest > now + 1 or pace.repeat_told > now:
        due = now
    if pace.busy_until <= now + _LEASE_SECONDS:
        due = max(due, pace.busy_until)
    return due - now


def _came(file: Path) -> float:
    return int(file.stem) / 1e9


def _remove(waiting: dict[Path, News]) -> None:
    for file in waiting:
        file.unlink(missing_ok=True)
