"""What a page says about the decision that led to it. It waits on the server, so no link can put words on a page."""

import secrets
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from threading import Lock

_KEPT = 50
_DOUBLE_CLICK_SECONDS = 5


@dataclass(frozen=True)
class Undo:
    """The form that takes a decision back."""

    action: str
    fields: list[tuple[str, str]]


@dataclass(frozen=True)
class Notice:
    headline: str
    link: str = ""
    label: str = ""
    notes: list[str] = field(default_factory=list)
    undo: Undo | None = None


class Notices:
    def __init__(self) -> None:
        self._notices: dict[str, Notice] = {}
        self._lock = Lock()
        self._last: tuple[object, float, str] = (None, 0, "")

    def get(self, key: str) -> Notice | None:
        return self._notices.get(key)

    def once(self, form: object, decide: Callable[[], tuple[str, Notice]]) -> str:
        """Decide, and return the address to go on to. A double click sends a form twice, and gets one answer twice."""
        with self._lock:
            last_form, when, address = self._last
            if form == last_form and time.monotonic() - when < _DOUBLE_CLICK_SECONDS:
                return address
            path, notice = decide()
            key = secrets.token_hex(8)
            self._notices = dict([*self._notices.items(), (key, notice)][-_KEPT:])
            address = f"{path}{'&' if '?' in path else '?'}notice={key}"
            self._last = form, time.monotonic(), address
            return address
