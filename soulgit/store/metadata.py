"""`personality.json`, of which soulgit knows `id` and `name`. Every other key belongs to someone else, and stays."""

import json
from typing import Any

ID_KEYS = ("id", "personalityId")


def new_metadata(personality: str, name: str) -> bytes:
    return dump({"id": personality, "name": name or personality})


def renamed(data: bytes, old: str, new: str) -> bytes:
    """The file with the new id wherever it stated the old one. A damaged file stays as it is."""
    values = parse(data) or {}
    changes = {key: new for key in (*ID_KEYS, "name") if values.get(key) == old}
    return dump(values | changes) if changes else data


def parse(data: bytes | None) -> dict[str, Any] | None:
    try:
        values = json.loads(data or b"")
        dump(values)  # Python also reads NaN, which no other reader of our JSON would
    except (ValueError, RecursionError):
        return None
    return values if isinstance(values, dict) else None


def dump(values: object) -> bytes:
    return (json.dumps(values, indent=2, ensure_ascii=False, allow_nan=False) + "\n").encode(errors="backslashreplace")
