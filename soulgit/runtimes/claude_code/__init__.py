"""Claude Code: evidence only, since it reads no SOUL.md. One JSON Lines transcript per session and subagent."""

import json
from pathlib import Path

from soulgit.runtimes.claude_code.completion import complete
from soulgit.runtimes.lines import records, transcripts
from soulgit.runtimes.recent import Recent, blocks, text_of, utc
from soulgit.runtimes.runtime import Record, Runtime, dig
from soulgit.soul.evidence import Evidence

_NOT_A_PERSON = ("isMeta", "isCompactSummary", "isSidechain")
_ECHOES = ("<command-", "<local-command-", "<bash-", "<task-notification>", "[Request interrupted")


def _files(folder: Path) -> list[Path]:
    """`folder` is the config folder, its `projects`, or one project."""
    if folder.name == "projects":
        projects = list(folder.iterdir())
    elif folder.parent.name == "projects" and folder.name.startswith("-"):
        projects = [folder]
    else:
        projects = list(folder.glob("projects/*"))
    patterns = ("*.jsonl", "*/subagents/**/agent-*.jsonl")
    return [path for project in projects for pattern in patterns for path in project.glob(pattern)]


def _read(files: list[Path]) -> Evidence:
    recent = Recent("claude-code")
    failed: set[str] = set()
    for lines in transcripts(files, recent):
        for record in records(lines, recent):
            kind, content = record.get("type"), dig(record, "message", "content")
            if kind == "assistant":
                for call in reversed(blocks(content, "tool_use")):
                    if "id" not in call or recent.is_new(str(call["id"])):
                        recent.call(call.get("name"), utc(record.get("timestamp")), str(call.get("id")) in failed)
            elif results := blocks(content, "tool_result"):
                failed.update(str(result.get("tool_use_id")) for result in results if result.get("is_error"))
            elif kind == "user" and not any(map(record.get, _NOT_A_PERSON)):
                text, stamp = text_of(content), record.get("timestamp")
                if not text.startswith(_ECHOES) and recent.is_new(str(stamp), hash(text)):
                    recent.said(text, "", utc(stamp))
    return recent.evidence()


def _mcp(server: Record) -> tuple[str, str]:
    return ".mcp.json in the project's folder", json.dumps({"mcpServers": {"soulgit": server}}, indent=2) + "\n"


RUNTIME = Runtime(
    files=_files,
    recognises=lambda record: (
        record.get("type") in ("user", "assistant") and dig(record, "message", "role") is not None
    ),
    read=_read,
    complete=complete,
    mcp=_mcp,
)
