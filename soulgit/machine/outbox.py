"""What the creator is to hear waits here, on disk and in order, until each channel has taken it.

Every channel has a folder of its own, so none waits for another. A runtime's plugin empties its chat's. Each of the
others has a process of its own, a courier, so one that hangs holds up neither the guard nor its stop.
"""

import json
import os
import sys
import time
import zlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from soulgit.errors import SoulgitError
from soulgit.machine.message_queue import MessageQueue
from soulgit.machine.messages import News, message_of
from soulgit.machine.spool import Spool
from soulgit.machine.urls import load_urls
from soulgit.results import Event, to_json

if TYPE_CHECKING:
    from subprocess import Popen

TIMEOUT_SECONDS = 20.0
"""How long the notify command may take for one event."""
PATIENCE_SECONDS = 5.0
"""How long a command that has done its work stays, to be able to say whether the notify command took its events."""
_COURIER_WAIT_SECONDS = 60
_OVERDUE_SECONDS = 60


@dataclass(frozen=True)
class ChannelStatus:
    name: str
    waiting: int
    problem: str | None


@dataclass
class _Channel:
    spool: Spool
    name: str = ""
    command: str | None = None
    url: str | None = None
    chat_of: tuple[str, ...] = ()
    """The personalities whose gateway takes these messages."""
    courier: "Popen[bytes] | None" = None
    handed: int = 0
    """How many unsaved items the courier has."""

    def is_sending(self) -> bool:
        if self.courier is None:
            return False
        if self.courier.poll() is None:
            return True
        if self.courier.returncode == 0:
            del self.spool.unsaved[: self.handed]
        self.courier = None
        return False

    def add(self, item: str) -> None:
        # While a courier has unsaved items in hand, saving them too would send them twice.
        are_in_hand = self.is_sending() and bool(self.spool.unsaved)
        self.spool.unsaved.append(item)
        if not are_in_hand:
            self.spool.save()

    def is_due(self, within: float) -> bool:
        if self.spool.unsaved or not isinstance(self.spool, MessageQueue):
            return self.spool.count() > 0
        wait = self.spool.due_in()
        return wait is not None and wait <= within

    def problem(self) -> str | None:
        """A message that is only settling is no problem."""
        if not self.spool.count():
            return None
        if failure := self.spool.failure():
            return f"{self.name}: {failure}" if self.chat_of else failure
        if not self.is_due(-_OVERDUE_SECONDS):
            return None
        if self.chat_of:
            return f"{self.name} has not taken it; is its gateway running, with the plugin?"
        return f"{self.name} has not finished yet"


class Outbox:
    def __init__(self, local: Path, workspace: Path, state: Callable[[], dict[str, Any]]) -> None:
        self._local, self._workspace, self._state = local, workspace, state
        self._known: dict[str, _Channel] = {}
        self.patience = PATIENCE_SECONDS
        self.is_answering_chat = False
        """A chat command is at work, whose reply tells the chat of what it approves."""

    @property
    def has_channel(self) -> bool:
        return bool(self._channels())

    def chat(self, personality: str) -> MessageQueue | None:
        """For the runtime's plugin to empty. Agents of one gateway share it."""
        for channel in self._channels():
            if personality in channel.chat_of and isinstance(channel.spool, MessageQueue):
                return channel.spool
        return None

    def add(self, event: Event, news: News | None) -> None:
        for channel in self._channels():
            if not isinstance(channel.spool, MessageQueue):
                text = message_of([news]) if news else ""
                keys = {"workspace": str(self._workspace), **to_json(event), "text": text or None}
                channel.add(json.dumps(keys) + "\n")
        if news:
            self.tell(news, event.personality, in_chat=not (self.is_answering_chat and event.event == "approved"))

    def tell(self, news: News, personality: str, *, in_chat: bool = True) -> None:
        """For the channels that take messages. An empty `personality` concerns every chat."""
        for channel in self._channels():
            is_concerned = not channel.chat_of or (in_chat and personality in ("", *channel.chat_of))
            if isinstance(channel.spool, MessageQueue) and is_concerned:
                channel.add(json.dumps(asdict(news)))

    def withdraw(self, proposal: str) -> None:
        """It waits no longer, so a message that has not gone yet would only mislead. Events stay."""
        for channel in self._channels():
            if isinstance(channel.spool, MessageQueue):
                channel.spool.withdraw(proposal)

    def waiting(self) -> int:
        return sum(channel.spool.count() for channel in self._channels())

    def has_failed(self) -> bool:
        """It opens no file."""
        return any(channel.spool.failure_file.exists() for channel in self._known.values())

    def is_sending(self) -> bool:
        """Whether all that waits is in a courier's hands."""
        waiting = [channel for channel in self._channels() if channel.spool.count()]
        return bool(waiting) and all(channel.is_sending() for channel in waiting)

    def has_courier(self) -> bool:
        """Whether one that this process started is still at work."""
        return any(channel.is_sending() for channel in self._channels())

    def failures_since(self, moment: float) -> list[str]:
        """Of the channels that couriers serve."""
        spools = [channel.spool for channel in self._channels() if not channel.chat_of]
        return list(filter(None, (spool.failure(moment) for spool in spools)))

    def send(self) -> None:
        """Start a courier for each channel that needs one, and give the notify command `patience` seconds."""
        started = [channel for channel in self._channels() if self._start_courier(channel)]
        end = time.monotonic() + self.patience
        for channel in started:
            # Nobody stays for a message, which takes seconds to settle.
            while type(channel.spool) is Spool and channel.is_sending() and time.monotonic() < end:
                time.sleep(0.005)

    def failure(self) -> str | None:
        """Why the last try failed, while anything still waits."""
        return next((channel.problem() for channel in self._channels() if channel.spool.failure()), None)

    def statuses(self) -> list[ChannelStatus]:
        return [ChannelStatus(channel.name, channel.spool.count(), channel.problem()) for channel in self._channels()]

    def reports(self) -> list[str]:
        """A line for each channel that is behind."""
        lines = []
        for status in self.statuses():
            waits = "1 notification waits" if status.waiting == 1 else f"{status.waiting} notifications wait"
            if status.problem:
                lines.append(f"{waits} to be sent: {status.problem}")
        return lines

    def tidy(self) -> None:
        """Drop what waited for a channel that is no longer there."""
        root = self._local / "outbox"
        used = {channel.spool.folder for channel in self._channels()}
        for folder in {root, *root.glob("*/")} - used:
            Spool(folder).clear()

    def _start_courier(self, channel: _Channel) -> bool:
        if channel.is_sending():
            return False
        channel.spool.save()
        if not (channel.command or channel.url) or not channel.is_due(_COURIER_WAIT_SECONDS):
            return False
        import subprocess

        job = {
            "name": channel.name,
            "folder": str(channel.spool.folder),
            "workspace": str(self._workspace),
            "takes_messages": isinstance(channel.spool, MessageQueue),
            "command": channel.command,
            "url": channel.url,
            "timeout": TIMEOUT_SECONDS,
            "longest_wait": _COURIER_WAIT_SECONDS,
            "unsaved": channel.spool.unsaved,
        }
        program = [sys.executable, "-P", "-m", "soulgit.machine.courier"]
        quiet = subprocess.DEVNULL
        with suppress(OSError):  # everything stays where it is
            process = subprocess.Popen(
                program, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, cwd="/", start_new_session=True
            )
            channel.courier, channel.handed = process, len(channel.spool.unsaved)
            assert process.stdin
            with process.stdin:
                process.stdin.write(json.dumps(job).encode())
        return True

    def _channels(self) -> list[_Channel]:
        """If the settings are gone or spoilt, the channels that were last known can still say so."""
        with suppress(SoulgitError):
            if self._local.is_dir():
                self._known = self._configured(self._state())
        return list(self._known.values())

    def _configured(self, state: dict[str, Any]) -> dict[str, _Channel]:
        settings, found = state.get("settings", {}), {}

        def channel(folder: str) -> _Channel:
            kind = MessageQueue if folder else Spool
            found[folder] = self._known.get(folder) or _Channel(kind(self._local / "outbox" / folder))
            return found[folder]

        if settings.get("notify"):
            own = channel("command" if settings.get("notify-format") == "text" else "")
            own.name, own.command = "the notify command", settings["notify"]
        urls: list[str] = []
        if settings.get("notify-url"):
            with suppress(SoulgitError):  # another account cannot read them, and leaves the sending to the watcher
                urls = load_urls(self._local)
        for index, shown in enumerate(settings.get("notify-url", "").split()):
            own = channel(f"url-{index + 1}")
            own.name, own.url = f"notify-url {shown}", urls[index] if index < len(urls) else None
        gateways: dict[tuple[str, str], list[str]] = {}
        for name, link in state.get("links", {}).items():
            if gateway := state.get("chats", {}).get(name):
                home = gateway if isinstance(gateway, str) else link["home"]
                gateways.setdefault((link["runtime"], home), []).append(name)
        for (runtime, home), names in gateways.items():
            own = channel(f"chat-{runtime}-{zlib.crc32(os.fsencode(home)):08x}")
            own.name, own.chat_of = f"the chat of {', '.join(names)}", tuple(names)
        return found
