"""One completion from Claude Code, in print mode, with the user's own login and settings for the model."""

from soulgit.llm.replies import finished_text
from soulgit.runtimes.asking import ask_program, failure
from soulgit.runtimes.programs import find_program, node_folders
from soulgit.runtimes.runtime import Question

_OPTIONS = (
    *("--print", "--output-format", "json"),
    *("--tools", ""),
    "--strict-mcp-config",
    # No CLAUDE.md, skills, plugins or hooks.
    "--safe-mode",
    # A saved session would come back as evidence of what the user said.
    "--no-session-persistence",
)
_VARIABLES = {
    "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",
    # Otherwise an `@path` in a quoted message attaches that file.
    "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",
}


def complete(question: Question) -> str:
    program = find_program("claude", ["~/.claude/local", *node_folders()])
    command = [str(program), *_OPTIONS, f"--system-prompt={question.system}"]
    printed = ask_program("Claude Code", command, question.user, question, _VARIABLES, "is_error")
    if printed["is_error"]:
        explanation = printed.get("result") or printed.get("subtype")
        raise failure("Claude Code", explanation, printed.get("api_error_status"))
    return finished_text(printed.get("result"), printed.get("stop_reason"))
