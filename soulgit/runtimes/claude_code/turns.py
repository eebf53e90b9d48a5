"""Claude Code's recent turns. Whoever types at it is `cli`."""

from dataclasses import replace
from datetime import datetime
from pathlib import Path

from soulgit.policy.turns import UNRECORDED, Passage, Turn
from soulgit.runtimes.claude_code.evidence import ECHOES, files, is_typed
from soulgit.runtimes.claude_code.homes import config_of, project_of
from soulgit.runtimes.recent import blocks, text_of
from soulgit.runtimes.runtime import Agent, Record, dig, same_place
from soulgit.runtimes.turns_builder import Builder, Speaker, pictures, when
from soulgit.runtimes.turns_process import Process
from soulgit.runtimes.turns_reading import Reader, Reading
from soulgit.soul.evidence import CLI

_TYPED = Speaker("direct", CLI, CLI)
_BRIDGED = "<channel "
# The output of a command that the person ran. The model sees it, but is not asked to answer.
_OUTPUT = ("<local-command-", "<bash-", "[Request interrupted")
_ATTACHMENTS = ("directory", "mcp_resource", "pdf_reference", "selected_lines_in_ide")


def _turns(reading: Reading) -> list[Turn]:
    turns = []
    for file in reading.recent_files(files(config_of(reading.agent))):
        records = reading.transcript(file)[1]
        builder = Builder(file.stem, Speaker("relayed", channel=CLI), reading.place(None))
        # Each block of a reply has a line of its own, so words are final only if no call shares their message.
        calling = {dig(record, "message", "id") for record in records if _calls(record)} - {None}
        for record in records:
            if isinstance(record.get("cwd"), str):
                builder.place = replace(builder.place, cwd=record["cwd"])
            if record.get("type") in ("user", "assistant", "attachment"):
                _add(record, builder, dig(record, "message", "id") not in calling)
        _add_unflushed(records, builder)
        turns += builder.turns
    return turns


def _calls(record: Record) -> list[Record]:
    return blocks(dig(record, "message", "content"), "tool_use")


def _add(record: Record, builder: Builder, is_final: bool) -> None:
    time, content = when(record.get("timestamp")), dig(record, "message", "content")
    results = blocks(content, "tool_result")
    if record["type"] == "attachment":
        _add_attachment(record.get("attachment"), builder, time)
    elif record["type"] == "assistant":
        for call in _calls(record):
            builder.called(call.get("id"), call.get("name"), call.get("input"), time)
        if is_final and blocks(content, "text") and not _calls(record):
            builder.finished(time, text_of(content))
    elif results:
        for result in results:
            text = text_of(result.get("content"))
            builder.answered(result.get("tool_use_id"), text, time, bool(result.get("is_error")))
    else:
        _add_message(record, builder, time)


def _add_message(record: Record, builder: Builder, time: datetime) -> None:
    content = dig(record, "message", "content")
    text = text_of(content).lstrip()
    if record.get("isCompactSummary"):
        builder.recall(Passage("conversation-summary", text))
    elif text.startswith(_BRIDGED):
        builder.heard(time, text, speaker=Speaker("unverified", channel="channel"))
    elif text.startswith(_OUTPUT):
        builder.injected(time, text, "output-of-a-command")
        builder.finished(time)
    elif is_typed(record) and not text.startswith(ECHOES):
        builder.heard(time, text, pictures(content), _TYPED)
    elif record.get("isMeta") and builder.is_open and not record.get("origin"):
        builder.recall(Passage("added-context", text))
    else:
        builder.injected(time, text)


def _add_attachment(attachment: object, builder: Builder, time: datetime) -> None:
    kind = dig(attachment, "type")
    if kind == "file" and builder.is_open:
        builder.called("mention", "Read", {"file_path": dig(attachment, "filename")}, time)
        builder.answered("mention", str(dig(attachment, "content", "file", "content") or ""), time)
    elif kind in _ATTACHMENTS:
        builder.attach(Passage("attachment", str(attachment)))
    elif kind == "queued_command":
        prompt = text_of(dig(attachment, "prompt"))
        if prompt.startswith(ECHOES) or dig(attachment, "origin", "kind") not in (None, "human"):
            builder.attach(Passage("queued-message", prompt))


def _add_unflushed(records: list[Record], builder: Builder) -> None:
    """A call that writes is noted at once. The rest of its turn reaches the file a moment later."""
    recorded = {call.get("id") for record in records for call in _calls(record)}
    started = [record for record in records if record.get("type") == "call-started"]
    if started and started[-1].get("toolUseId") not in recorded:
        builder.called(UNRECORDED, UNRECORDED, {}, when(started[-1].get("timestamp")))


def _approval_note(agent: Agent, file: Path) -> str | None:
    if "skills" in file.parts:
        return None
    return f"Claude Code reads {file.name} when a session begins; use /clear to apply the change to one that is open."


def _runs(process: Process, agent: Agent) -> bool:
    if not same_place(process.path(process.variable("CLAUDE_CONFIG_DIR"), ".claude"), config_of(agent)):
        return False
    project = project_of(agent)
    return project is None or process.cwd.is_relative_to(project.resolve())


READER = Reader(_turns, _runs, approval_note=_approval_note)
