"""Clock readings in a text, such as the `Last seen: 14:03:27` that an agent writes at every heartbeat."""

import re

_DAY = r"(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? +"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DATE = rf"(?:{_DAY})?(?:\d{{1,4}}[-/.]\d\d?[-/.]\d{{1,4}}|{_MONTH} +\d\d?,?(?: \d{{4}})?|\d\d? {_MONTH} \d{{4}})"
_READING = (
    rf"\b(?:(?P<date>{_DATE})[T ,]+)?\d\d?:(?P<minute>\d\d)(?P<second>:\d\d(?:[.,]\d+)?)?(?: ?[ap]m)?"
    r"|\b(?P<epoch>\d{10})(?:\.?\d{3,9})?\b"
)
_HINT = re.compile(r"\d:\d\d|\d{10}")
_DAY_SECONDS = 86400


def without_clocks(text: str, written: float) -> str:
    """`text` with `<time>` for each reading. `written` is when it was written, in seconds since 1970.

    A time that someone chose, such as `22:00`, stays. A reading has seconds, or a date and the minute of `written`.
    """
    if not _HINT.search(text):
        return text

    def blanked(found: re.Match[str]) -> str:
        if found["epoch"]:
            is_reading = abs(int(found["epoch"]) - written) < _DAY_SECONDS
        elif found["second"]:
            is_reading = found["second"] != ":00" or _is_that_minute(found["minute"], written)
        else:
            is_reading = bool(found["date"]) and _is_that_minute(found["minute"], written)
        return "<time>" if is_reading else found[0]

    return re.sub(_READING, blanked, text, flags=re.I)


def _is_that_minute(minute: str, written: float) -> bool:
    """Or the one before. Some time zones are half an hour off the others."""
    return (int(written // 60) - int(minute)) % 30 <= 1
