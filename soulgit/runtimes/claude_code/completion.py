"""One completion from Claude Code, in print mode, with the user's own login and settings for the model."""

from pathlib import Path

from soulgit.llm.replies import finished_text
from soulgit.runtimes.asking import ask_program, failure
from soulgit.runtimes.claude_code.homes import config_folder
from soulgit.runtimes.programs import find_program, node_folders
from soulgit.runtimes.runtime import Question, same_place

_OPTIONS = (
    *("--print", "--output-format", "json"),
    *("--tools", ""),
    "--strict-mcp-config",
    # No CLAUDE.md, skills, plugins or hooks.
    "--safe-mode",
    # A saved session would come back as evidence of what the user said.
    "--no-session-persistence",
)
_VARIABLES: dict[str, str | None] = {
    "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",
    # Otherwise an `@path` in a quoted message attaches that file.
    "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",
}


def complete(question: Question) -> str:
    program = find_program("claude", ["~/.claude/local", *node_folders()])
    command = [str(program), *_OPTIONS, f"--system-prompt={question.system}"]
    printed = ask_program(
        "Claude Code", command, question.user, question, _VARIABLES | _selecting(question.home), "is_error"
    )
    if printed["is_error"]:
        explanation = printed.get("result") or printed.get("subtype")
        raise failure("Claude Code", explanation, printed.get("api_error_status"))
    return finished_text(printed.get("result"), printed.get("stop_reason"))


def _selecting(home: Path | None) -> dict[str, str | None]:
    """The variable that selects the agent's config folder. Even naming the default one would change the login."""
    if home is None:
        return {}
    if home.parent.name == "projects":
        home = home.parent.parent
    if same_place(home, config_folder()):
        return {}
    if same_place(home, Path.home() / ".claude"):
        return {"CLAUDE_CONFIG_DIR": None}
    return {"CLAUDE_CONFIG_DIR": str(home)}
