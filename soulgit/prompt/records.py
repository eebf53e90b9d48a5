"""Session keys inside JSON records and file names."""

import base64
import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

_ID = r"[A-Za-z0-9][\w.-]*"
_TOKEN = r'("(?:[^"\\]++|\\.)*+")([ \t\r\n]*+:)?|[{}\[\]]'
# What people, models and tools said. All that lies under the first kind is left alone; of the second, only a string.
_SAID = frozenset({"content", "tool_calls", "toolCalls", "arguments", "thinking_blocks"})
_SAID_AS_TEXT = frozenset(
    {"text", "message", "messages", "body", "prompt", "summary", "preview", "title", "description", "thinking"}
    | {"reasoning", "reasoning_content", "input", "output", "result", "error", "lastMessage"}
)


def is_record_file(name: str) -> bool:
    """JSON or JSON Lines, also with an archive's suffix (`a.jsonl.reset.17`), unless it is compressed."""
    return bool(re.search(r"\.(?:jsonl?|ndjson)(?:\.|$)", name, re.I)) and not is_opaque(name)


def is_opaque(name: str) -> bool:
    """A database or a compressed file: it may hold session keys that cannot be seen."""
    return name.lower().endswith((".gz", ".zst", ".bz2", ".xz", ".zip", ".db", ".sqlite", ".sqlite3"))


def split_records(name: str, text: str) -> list[str]:
    """The file's records as written, which `"\\n".join` puts together again."""
    return [text] if re.search(r"\.json(?:\.|$)", name, re.I) and parse(text) is not None else text.split("\n")


def parse(record: str) -> object:
    """The record's value, or None if it is not JSON."""
    try:
        return json.loads(record, parse_int=str)
    except (ValueError, RecursionError):
        return None


def key_in_name(name: str) -> str:
    """The session key that a file name spells out, plainly, URL-quoted or in nanobot's base64; else empty."""
    stem = name.partition(".")[0]
    key = re.sub("(?i)%3A", ":", stem)
    if ":" not in key:
        try:
            key = base64.urlsafe_b64decode(stem + "==").decode()
        except ValueError:
            return ""
    return key if re.match(rf"(?:agent|personality):{_ID}:.", key) else ""


def converted_name(path: Path, is_session: bool) -> str:
    """The name that a file takes. `agent_a_b` is an ordinary name too, so it changes only for a known session."""
    name = path.name
    key = key_in_name(name)
    if name.startswith("agent") and (key or (is_session and re.match(r"agent_[^_]+_[^_.]", name))):
        return _converted(name)
    if key.startswith("agent:"):
        stem = name.partition(".")[0]
        encoded = base64.urlsafe_b64encode(_converted(key).encode()).decode()
        return (encoded if stem.endswith("=") else encoded.rstrip("=")) + name.removeprefix(stem)
    return name


def converted_path(path: str, renamed: Mapping[str, str]) -> str:
    return "".join(renamed.get(part, part) for part in re.split(r"([/\\])", path))


class KeyClashError(ValueError):
    """An object holds a key in both its old and its new spelling."""


@dataclass
class _Level:
    is_said: bool
    key: str
    """The key whose value is being read. An array goes by the key that holds it."""
    written: dict[str, str] = field(default_factory=dict)


def convert_record(record: str, renamed: Mapping[str, str]) -> tuple[str, int]:
    """Valid JSON with its keys converted, and their number.

    Only those strings are replaced: loading and dumping would also respell numbers, escapes and spacing.
    """
    pieces, position = [], 0
    for start, end, text in _replacements(record, renamed):
        pieces += [record[position:start], json.dumps(text, ensure_ascii=record[start:end].isascii())]
        position = end
    return "".join(pieces) + record[position:], len(pieces) // 2


def _replacements(record: str, renamed: Mapping[str, str]) -> Iterator[tuple[int, int, str]]:
    levels = [_Level(False, "")]
    for token in re.finditer(_TOKEN, record):
        level = levels[-1]
        if token[0] in "{[":
            levels.append(_Level(level.is_said or level.key in _SAID, level.key))
        elif token[0] in "}]":
            levels.pop()
        elif not level.is_said:
            new = old = json.loads(token[1])
            if token[2]:
                level.key = old
                new = "personalityId" if old == "agentId" else _converted_string(old, "key", renamed)
                if level.written.setdefault(new, old) != old:
                    raise KeyClashError(f"both {level.written[new]!r} and {old!r}")
            elif level.key not in _SAID and level.key not in _SAID_AS_TEXT:
                new = _converted_string(old, level.key, renamed)
            if new != old:
                yield *token.span(1), new


def _converted_string(text: str, holder: str, renamed: Mapping[str, str]) -> str:
    # Under a name such as `sessionKey` anything after the id belongs to the key. Elsewhere a space marks a sentence.
    rest = r"(?::.+)?" if holder.lower().endswith(("key", "keys")) else r":\S+"
    if text.startswith("agent:") and re.fullmatch(f"agent:{_ID}{rest}", text):
        return _converted(text)
    return converted_path(text, renamed) if renamed else text


def _converted(key: str) -> str:
    return "personality" + key.removeprefix("agent")
