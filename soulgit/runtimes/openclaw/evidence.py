"""Reading what an OpenClaw agent did from its transcripts."""

import re
from collections import defaultdict
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from soulgit.policy.turns import STOPPED
from soulgit.runtimes.openclaw.stores import Session, events
from soulgit.runtimes.recent import Recent, blocks, text_of, utc
from soulgit.runtimes.runtime import Record, dig, sender_id
from soulgit.runtimes.shell import command_failed
from soulgit.soul.evidence import CLI, Evidence

_NESTED = "openclaw.nested-tool.v1"
# With tool search the model finds a tool with these two, and calls it through `tool_call`.
_CATALOGUE = ("tool_search", "tool_describe")
_DISPATCHER = "tool_call"
# The word after `agent:ID:` in the key of a session whose "user" is a schedule, an event or another agent.
_MACHINES = ("cron", "hook", "subagent", "heartbeat")
_TERMINALS = ("", "webchat", "cli", "tui")
# Older releases mark a machine's prompt only by its text, and put facts about the chat before a person's words.
_PROMPTS = (
    "Read HEARTBEAT.md",
    "[cron:",
    "[OpenClaw ",
    "System: [",
    "Pre-compaction memory flush",
    "A new session was",
)
_CONTEXT = re.compile(r"(?:[^\n]{1,80}\(untrusted[^\n)]*\):\n```json\n.*?\n```\s*)*", re.DOTALL)
_CHAT = re.compile(r"agent:[^:]+:(?:([^:]+):(?:[^:]+:)??)??(direct|dm|group|channel):")


class _Outcome(NamedTuple):
    is_error: bool = False
    exit_code: object = None

    def failed(self, arguments: object) -> bool:
        if self.exit_code:
            return command_failed(dig(arguments, "command"), self.exit_code)
        return self.is_error


def recognises(record: Record) -> bool:
    kind = record.get("type")
    return (kind == "session" and "version" in record) or (kind == "message" and bool(dig(record, "message", "role")))


def read(files: list[Path]) -> Evidence:
    recent = Recent("openclaw")
    outcomes: dict[tuple[str, str], _Outcome] = {}
    dispatched: set[tuple[str, str]] = set()
    for session, event in events(files, recent):
        message = event.get("message", event)
        if event.get("type") not in ("message", "custom_message") or not isinstance(message, dict):
            continue
        role, stamp = message.get("role"), event.get("timestamp") or message.get("timestamp")
        if role == "toolResult":
            erred = message.get("isError") is True and STOPPED not in text_of(message.get("content"))
            outcome = _Outcome(erred, dig(message, "details", "exitCode"))
            outcomes[session.id, str(message.get("toolCallId"))] = outcome
        elif "id" in event and not recent.is_new(str(event["id"]), str(stamp)):
            continue
        elif message.get("customType") == _NESTED:
            call = message.get("details")
            dispatched.add((session.id, str(dig(call, "parentToolCallId"))))
            outcome = _Outcome(dig(call, "isError") is True, dig(call, "result", "details", "exitCode"))
            _add_call(recent, dig(call, "toolName"), dig(call, "input"), outcome, utc(stamp))
        elif role == "assistant":
            for call in reversed(blocks(message.get("content"), "toolCall")):
                key = session.id, str(call.get("id"))
                outcome = outcomes.pop(key, _Outcome())
                if call.get("name") != _DISPATCHER or key not in dispatched:
                    _add_call(recent, call.get("name"), call.get("arguments"), outcome, utc(stamp))
        elif role == "user" and is_person(session, message):
            words = _CONTEXT.sub("", text_of(message.get("content")), count=1)
            sender, direct = speaker_of(session, message)
            if sender or not words.startswith(_PROMPTS):
                recent.said(words, sender, utc(stamp), direct)
    _complete_senders(recent)
    return recent.evidence()


def _add_call(recent: Recent, name: object, arguments: object, outcome: _Outcome, time: datetime | None) -> None:
    if name == _DISPATCHER and isinstance(target := dig(arguments, "id"), str):
        # A catalogue id is `SOURCE:OWNER:NAME`.
        name, arguments = target.rpartition(":")[2], dig(arguments, "args")
    if name not in _CATALOGUE:
        recent.call(name, time, outcome.failed(arguments))


def is_person(session: Session, message: Record) -> bool:
    identity = dig(message, "__openclaw", "senderIdentity")
    return (
        dig(message, "provenance", "kind") in (None, "external_user")
        and dig(identity, "senderKind") != "bot"
        and "".join(session.key.split(":")[2:3]) not in _MACHINES
    )


def speaker_of(session: Session, message: Record) -> tuple[str, bool | None]:
    """Direct chats of every channel share the session `main`, so the message's own channel comes first."""
    facts = message.get("__openclaw")
    channel = dig(facts, "transport", "channel") or dig(facts, "senderIdentity", "pluginId")
    direct = None
    if chat := _CHAT.match(session.key):
        channel = channel or chat[1]
        direct = chat[2] in ("direct", "dm")
    elif session.key.endswith(":main"):
        direct = True
    account = dig(facts, "senderId")
    if dig(facts, "senderIsOwner") is True and (channel in _TERMINALS or not (channel or account)):
        return CLI, True
    if account and channel:
        return sender_id(str(channel), account), direct
    return str(account or ""), direct


def _complete_senders(recent: Recent) -> None:
    """An older record has an id without its channel. If only one channel knows that id, it is the same person."""
    spellings = defaultdict(set)
    for contact in recent.contacts:
        _, colon, account = contact.id.partition(":")
        if colon:
            spellings[account].add(contact.id)
    full = {account: ids.pop() for account, ids in spellings.items() if len(ids) == 1 and account != CLI}
    recent.contacts = [replace(each, id=full.get(each.id, each.id)) for each in recent.contacts]
    recent.messages = [replace(each, sender=full.get(each.sender, each.sender)) for each in recent.messages]
