"""soulgit's own evidence format, which any agent can write: see docs/evidence.md."""

import re
from collections import Counter
from contextlib import suppress
from datetime import datetime
from decimal import ROUND_HALF_UP, Decimal
from functools import lru_cache
from pathlib import Path
from typing import Literal

from soulgit.errors import SoulgitError
from soulgit.runtimes.lines import Lines, transcripts
from soulgit.runtimes.recent import Recent, encodable, utc
from soulgit.runtimes.runtime import Record, Runtime
from soulgit.soul.evidence import Evidence, Totals, Transaction

_TYPES = ("tool", "contact", "transaction", "message")
_DIRECTIONS: dict[str, Literal["in", "out", "none"]] = {"in": "in", "out": "out", "none": "none"}
_TRUTH = dict.fromkeys(("true", "yes", "y", "1"), True) | dict.fromkeys(("false", "no", "n", "0"), False)
_AMOUNT = r"(\d{1,3}(?:,\d{3})+|\d{0,15})(\.\d{1,20})?"
_DATES = ("%Y/%m/%d", "%Y-%m-%d", "%Y.%m.%d", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%d-%b-%Y", "%a %d %b %Y")


class _Invalid(ValueError):
    """Why a record cannot be used."""


@lru_cache(maxsize=256)
def _key(name: str) -> str:
    return re.sub(r"[\s_-]", "", name.lower())


def _fields(record: Record) -> Record:
    return {_key(name): value for name, value in record.items() if value is not None}


def _word(fields: Record, name: str) -> str:
    value = fields.get(name, "")
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, dict | list):
        raise _Invalid(f'"{name}" is not a single value')
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def _required(fields: Record, name: str) -> str:
    if word := _word(fields, name):
        return word
    raise _Invalid(f'it has no "{name}"')


def _truth(fields: Record, name: str) -> bool | None:
    word = _word(fields, name).lower()
    if word and word not in _TRUTH:
        raise _Invalid(f'"{name}" is {fields[name]!r:.40}, not true or false')
    return _TRUTH.get(word)


def _recognises(record: Record) -> bool:
    fields = _fields(record)
    # OpenClaw's events also have the type "message", with the message nested inside.
    return str(fields.get("type")).strip().lower() in _TYPES and not isinstance(fields.get("message"), dict)


def _read(files: list[Path]) -> Evidence:
    recent = Recent("jsonl")
    cents: Counter[str] = Counter()
    # Totals cover everything, so the files are opened by a reader that is never full.
    opened = Recent("jsonl", notes=recent.notes)
    for lines in transcripts(files, opened):
        for record in lines.newest_first():
            if not recent.wants_more(lines.path):
                lines.only = b"transaction"
            try:
                _add(_fields(record), recent, cents, lines)
            except _Invalid as cause:
                lines.skip(str(cause))
    if not (recent.calls or recent.contacts or recent.messages or recent.transactions):
        first = recent.notes[0] if recent.notes else files[0]
        raise SoulgitError(
            "unreadable_evidence", f"no record is usable: {first}", "see docs/evidence.md for the fields"
        )
    return recent.evidence(Totals(cents["in"], cents["out"]) if cents else None)


def _add(fields: Record, recent: Recent, cents: Counter[str], lines: Lines) -> None:
    kind = _required(fields, "type").lower()
    if kind == "transaction":
        transaction = _transaction(fields, lines)
        cents[transaction.direction] += transaction.cents
        recent.paid(transaction)
    elif recent.full:
        return
    elif kind == "tool":
        failed = bool(_truth(fields, "failed"))
        recent.call(_required(fields, "name"), _time(fields, lines), failed)
    elif kind == "contact":
        recent.contact(_required(fields, "id"), _time(fields, lines), _truth(fields, "direct"))
    elif kind == "message":
        recent.said(_required(fields, "text"), _word(fields, "sender"), _time(fields, lines), _truth(fields, "direct"))
    else:
        raise _Invalid(f"its type {kind!r:.40} is not one of {', '.join(_TYPES)}")


def _transaction(fields: Record, lines: Lines) -> Transaction:
    if _word(fields, "currency").upper() not in ("", "USD", "USDC", "$"):
        raise _Invalid(f"its currency {fields['currency']!r:.40} is not USD")
    name = next((name for name in ("amountcents", "cents") if name in fields), "amount")
    amount = _amount(_required(fields, name), fields[name]) * (100 if name == "amount" else 1)
    direction = _DIRECTIONS.get(_word(fields, "direction").lower() or ("out" if amount < 0 else ""))
    if direction is None or (direction == "in" and amount < 0):
        raise _Invalid('it needs a "direction" of "in", "out" or "none", and only money going out may be negative')
    return Transaction(
        encodable(_word(fields, "kind")) or {"in": "income", "out": "expense", "none": "other"}[direction],
        int(abs(amount).to_integral_value(ROUND_HALF_UP)),
        direction,
        _time(fields, lines),
        encodable(_word(fields, "description")),
    )


def _amount(text: str, value: object) -> Decimal:
    if isinstance(value, float) and abs(value) < 1e15:
        return Decimal(text)
    bare = re.sub(r"(?i)US\$|USD|[$\s]", "", text[:80]).replace("−", "-")
    digits = bare[1:-1] if bare[:1] + bare[-1:] == "()" else bare.removeprefix("-")
    sign = 1 if digits == bare else -1
    digits = digits.removeprefix("+")
    if not digits or digits.startswith("0,") or not re.fullmatch(_AMOUNT, digits):
        raise _Invalid(f"its amount {text!r:.40} is not a number of dollars like 1234.50")
    return sign * Decimal(digits.replace(",", ""))


def _time(fields: Record, lines: Lines) -> datetime | None:
    value = fields.get("time", fields.get("timestamp", ""))
    if value == "":
        return None
    time = utc(value) or _spelled_time(str(value)[:80].strip().upper())
    if time is None:
        lines.remark(f"is counted without a time: {value!r:.40} is not a date like 2026-03-01T12:00:00Z")
    return time


def _spelled_time(text: str) -> datetime | None:
    """Any spelling that can mean only one day. 01/02/2026 could be either of two."""
    if re.fullmatch(r"\d{9,19}(\.\d+)?", text):
        return utc(float(text))
    text = re.sub(r"\s*\b(UTC|GMT)$", "Z", text)
    if time := utc(text):
        return time
    found = re.fullmatch(r"(.+?)(?:[T\s]+(\d\d?)(:\d\d(?::\d\d(?:\.\d+)?)?)\s*([AP]M)?\s*(Z|[+-][\d:]+)?)?", text)
    if not found:
        return None
    day, hour = " ".join(found[1].replace(",", " ").split()), int(found[2] or 0)
    if found[4]:
        hour = hour % 12 + 12 * (found[4] == "PM")
    dates = set()
    for spelling in (*_DATES, "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y", "%m-%d-%Y"):
        with suppress(ValueError):
            dates.add(datetime.strptime(day, spelling).date())
    return utc(f"{dates.pop()}T{hour:02}{found[3] or ':00'}{found[5] or ''}") if len(dates) == 1 else None


RUNTIME = Runtime(files=lambda folder: [folder / "evidence.jsonl"], recognises=_recognises, read=_read)
