"""Reading what a Hermes agent did from `state.db`."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from soulgit.policy.turns import STOPPED
from soulgit.runtimes.config import several
from soulgit.runtimes.database import Database, open_database
from soulgit.runtimes.recent import Recent, json_in, text_of, utc
from soulgit.runtimes.runtime import dig, sender_id
from soulgit.runtimes.shell import command_failed
from soulgit.soul.evidence import CLI, Evidence

# In these sessions the "user" is a schedule, an event or another agent.
_MACHINES = frozenset(
    {"cron", "subagent", "tool", "curator", "kanban", "batch", "webhook", "msgraph_webhook", "homeassistant", "raft"}
)
_TERMINALS = ("cli", "tui", "acp", "desktop", "local")
# Hermes writes these into a person's session as if the person had said them.
_INJECTED = (
    *("[CONTEXT COMPACTION", "[CONTEXT SUMMARY]", "[IMPORTANT:", "[System:", "[SYSTEM:", "[ASYNC DELEGATION"),
    *("[Continuing toward ", "[Your active task list"),
)
# It puts these before a person's words: the time, the message that they answer, and what an attachment shows.
_PREAMBLE = re.compile(
    r"\[(?:[A-Z][a-z]{2} )?\d{4}-\d\d-\d\d[T ][^\]]{0,40}\]\s*"
    r'|\[Replying to(?: your previous message)?: ".{0,500}"\]\n\n'
    r"|\[The user sent (?!a voice).*\]\n\n"
    r"|\[(?:System note:|Triggering message id:).*?\](?:\n\n|\Z)",
    re.DOTALL,
)
_AFTER_BACKFILL = "\n\n[New message]\n"
# There is no error column. Inside a JSON string these quotes would be escaped, so a tool's output cannot match.
_ERROR = re.compile(r'\AError\b|"success": ?false|"error": ?(?:"[^"]|\{|true)')
_EXIT_CODE = re.compile(r'"exit_code": ?(-?\d{1,9})')
_HARMLESS_EXIT = re.compile(r'"exit_code_meaning": ?"[^"]*not an error')


class SessionUser(NamedTuple):
    sender: str
    direct: bool | None


def read(files: list[Path]) -> Evidence:
    recent = Recent("hermes")
    # A result comes before its call when reading backwards, so an exit code waits here for its command.
    exits: dict[tuple[str, str], tuple[int, int]] = {}
    with open_database(files[0]) as database:
        speakers = _speakers(database)
        for session, role, tool, stamp, call_id, active, compacted, text in _rows(database):
            if not recent.wants_more(database.path):
                break
            if active == 0 and not compacted:
                continue  # The user undid this turn.
            if role == "tool" and tool and recent.is_new(session, call_id or (tool, stamp)):
                result = str(text or "")
                erred, code = bool(_ERROR.search(result)) and STOPPED not in result, _exit_code(result)
                if code and not erred:
                    exits[session, call_id] = len(recent.calls), code
                recent.call(str(tool), utc(stamp), erred or bool(code and not _HARMLESS_EXIT.search(result)))
            elif role == "assistant" and text and exits:
                for call in several(json_in(text)):
                    if waiting := exits.pop((session, str(dig(call, "id"))), None):
                        index, code = waiting
                        recent.calls[index] = replace(recent.calls[index], failed=command_failed(_command(call), code))
            elif role == "user" and recent.is_new(session, stamp, hash(text)):
                speaker = speakers.get(session, SessionUser("", None))
                words = own_words(text)
                if speaker and words is not None:
                    recent.said(words, speaker.sender, utc(stamp), speaker.direct)
    return recent.evidence()


def _rows(database: Database) -> Any:
    columns = database.select(
        "messages", "session_id", "role", "tool_name", "timestamp", tool_call_id="NULL", active="1", compacted="0"
    )
    content = database.select("messages", "content")
    calls = database.select("messages", tool_calls="NULL")
    return database.query(
        f"""SELECT {columns}, CASE
                WHEN role = 'user' THEN {content}
                WHEN role = 'tool' THEN substr({content}, 1, 300) || ' ' || substr({content}, -300)
                WHEN instr({calls}, '"terminal"') THEN {calls} END
            FROM messages ORDER BY rowid DESC"""
    )


def _exit_code(result: str) -> int:
    found = _EXIT_CODE.search(result)
    if found is None:
        return 0
    return int(found[1])


def _command(call: object) -> object:
    arguments = dig(call, "function", "arguments") or dig(call, "arguments")
    return dig(json_in(arguments), "command")


def _speakers(database: Database) -> dict[str, SessionUser | None]:
    """Who the user of each session is; None for a machine."""
    optional = dict.fromkeys(("source", "user_id", "session_key", "chat_id", "chat_type", "origin_json"), "NULL")
    rows = database.query(f"SELECT {database.select('sessions', 'id', **optional)} FROM sessions")
    return {session: speaker_of(*(str(value or "") for value in values)) for session, *values in rows}


def speaker_of(source: str, user: str, key: str, chat: str, chat_type: str, origin: str) -> SessionUser | None:
    if source in _MACHINES or chat_type == "webhook":
        return None
    if source in _TERMINALS:
        return SessionUser(CLI, True)
    # A key is `agent:PROFILE:SOURCE:CHAT_TYPE:CHAT[:THREAD][:USER]`.
    chat_type = chat_type or "".join(key.split(":")[3:4])
    direct = None
    if chat_type:
        direct = chat_type == "dm"
    if not user:
        return SessionUser("", direct)
    own_endings = tuple(f":{name}" for name in (user, user.partition("@")[0], dig(json_in(origin), "user_id_alt")))
    if direct is False and not key.endswith(own_endings):
        # Everyone in the chat shares this session, whose user is only the one who spoke first.
        return SessionUser(f"{source}:group:{chat}", False)
    return SessionUser(sender_id(source, user), direct)


def own_words(content: object) -> str | None:
    """What the person wrote themselves; None if no person wrote this."""
    if isinstance(content, str) and content.startswith("\0json:"):
        content = json_in(content.removeprefix("\0json:"))
    words = text_of(content)
    while preamble := _PREAMBLE.match(words):
        words = words[preamble.end() :]
    if words.startswith(_INJECTED):
        return None
    words = words.rpartition(_AFTER_BACKFILL)[2]
    if words.startswith("[Content of "):
        return ""  # An attached file, with nothing to show where its caption begins.
    return words
