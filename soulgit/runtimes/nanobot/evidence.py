"""Reading what a nanobot agent did from its session files."""

import re
from pathlib import Path

from soulgit.runtimes.config import several
from soulgit.runtimes.lines import Lines, records, transcripts
from soulgit.runtimes.recent import Recent, json_in, text_of, utc
from soulgit.runtimes.runtime import Record, dig, sender_id
from soulgit.runtimes.shell import command_failed
from soulgit.soul.evidence import CLI, Evidence

# Channels whose "user" is nanobot itself, and channels whose chat id identifies nobody.
_UNATTENDED = ("cron", "heartbeat", "system", "subagent")
_ANONYMOUS = ("", "api", "sdk", "unified", "websocket")
# A user's line with one of these keys is a schedule's prompt, a subagent's answer or a slash command.
_NOT_SPEECH = ("_hidden_history", "_automation_turn", "_cron_turn", "injected_event", "_command")

DIRECT_CHATS = {
    "telegram": r"(\d+)(?::topic:\d+)?",
    "napcat": r"private:(\d+)",
    "whatsapp": r"(\d+@(?:s\.whatsapp\.net|lid))",
    "signal": r"(\+\d+|[0-9a-f-]{36})",
    "feishu": r"(ou_\w+)",
    "email": r"(.+)",
}
"""nanobot records only the chat. On these channels a direct chat's id holds its sender's, and any other is a group."""

_EXIT_CODE = re.compile(r"^Exit code: (-?\d{1,9})$", re.MULTILINE)
_QUOTED_REPLY = re.compile(r"\[Reply to[^\n:]{0,80}: .*\](?:\n|\Z)", re.DOTALL)
_RUNTIME_CONTEXT = re.compile(r"\[Runtime Context.*?(?:\[/Runtime Context\]|\Z)", re.DOTALL)


def read(files: list[Path]) -> Evidence:
    recent = Recent("nanobot")
    for lines in transcripts(files, recent):
        key = str(dig(next(lines.head(), None), "key") or "")
        if not key.startswith("dream:"):
            _read_session(lines, key, recent)
    return recent.evidence()


def _read_session(lines: Lines, key: str, recent: Recent) -> None:
    attended = key.partition(":")[0] not in _UNATTENDED
    sender, direct = speaker_of(key)
    results: dict[str, str] = {}
    for record in records(lines, recent):
        role = record.get("role")
        if "_type" in record:
            continue
        if role == "tool":
            result = text_of(record.get("content"))
            results[str(record.get("tool_call_id"))] = f"{result[:20]}\n{result[-300:]}"
        elif role == "assistant":
            time = utc(record.get("timestamp"), local=True)
            for call in reversed(several(record.get("tool_calls"))):
                result = results.pop(str(dig(call, "id")), "")
                recent.call(dig(call, "function", "name"), time, _failed(dig(call, "function"), result))
        elif role == "user" and attended and not any(record.get(mark) not in (None, False) for mark in _NOT_SPEECH):
            recent.said(own_words(record), sender, utc(record.get("timestamp"), local=True), direct)


def speaker_of(key: str) -> tuple[str, bool | None]:
    channel, _, chat = key.partition(":")
    if channel == "cli":
        return CLI, True
    if channel in _ANONYMOUS:
        return "", None
    if channel not in DIRECT_CHATS:
        return key, None
    if person := re.fullmatch(DIRECT_CHATS[channel], chat):
        return sender_id(channel, person[1]), True
    return key, False


def _failed(function: object, result: str) -> bool:
    codes = _EXIT_CODE.findall(result)
    if codes and dig(function, "name") == "exec":
        arguments = json_in(dig(function, "arguments"))
        return command_failed(dig(arguments, "command") or dig(arguments, "cmd"), int(codes[-1]))
    return result.startswith("Error")


def own_words(record: Record) -> str:
    """Without the message that they answer, and the context that nanobot adds."""
    words = text_of(record.get("content"))
    added = dig(record, "_runtime_context", "suffix") or text_of(dig(record, "_runtime_context", "blocks"))
    words = _RUNTIME_CONTEXT.sub("", words.removesuffix(str(added)))
    if quoted := _QUOTED_REPLY.match(words):
        return words[quoted.end() :]
    return words
