"""Reading what Claude Code did from its transcripts: one JSON Lines file per session and subagent."""

from pathlib import Path

from soulgit.policy.turns import STOPPED
from soulgit.runtimes.lines import records, transcripts
from soulgit.runtimes.recent import Recent, blocks, text_of, utc
from soulgit.runtimes.runtime import Record, dig
from soulgit.soul.evidence import CLI, Evidence

_NOT_A_PERSON = ("isMeta", "isCompactSummary", "isSidechain")
ECHOES = ("<command-", "<local-command-", "<bash-", "<task-notification>", "<channel ", "[Request interrupted")


def files(folder: Path) -> list[Path]:
    """`folder` is the config folder, its `projects`, or one project."""
    if folder.name == "projects":
        projects = list(folder.iterdir())
    elif folder.parent.name == "projects" and folder.name.startswith("-"):
        projects = [folder]
    else:
        projects = list(folder.glob("projects/*"))
    patterns = ("*.jsonl", "*/subagents/**/agent-*.jsonl")
    return [path for project in projects for pattern in patterns for path in project.glob(pattern)]


def read(files: list[Path]) -> Evidence:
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
                failed.update(str(result.get("tool_use_id")) for result in results if _is_failure(result))
            elif kind == "user" and is_typed(record):
                text, stamp = text_of(content), record.get("timestamp")
                if not text.startswith(ECHOES) and recent.is_new(str(stamp), hash(text)):
                    recent.said(text, CLI, utc(stamp), direct=True)
    return recent.evidence()


def _is_failure(result: Record) -> bool:
    return bool(result.get("is_error")) and STOPPED not in text_of(result.get("content"))


def is_typed(record: Record) -> bool:
    """A task's report, another agent's message and a bridged chat all arrive as the user's lines."""
    return not any(map(record.get, _NOT_A_PERSON)) and dig(record, "origin", "kind") in (None, "human")
