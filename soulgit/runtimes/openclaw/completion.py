"""One completion from an OpenClaw agent's model, by `openclaw infer`, which needs no gateway and loads no tools."""

import re
from pathlib import Path

from soulgit.llm.replies import finished_text
from soulgit.runtimes.asking import ask_program, failure
from soulgit.runtimes.openclaw.config import OF_ONE_ROOT, active_root
from soulgit.runtimes.programs import find_program, node_folders
from soulgit.runtimes.runtime import Question, dig, same_place


def complete(question: Question) -> str:
    program = find_program("openclaw", ["~/.openclaw/bin", *node_folders()])
    # The command takes one prompt, and only as an argument.
    command = [str(program), "infer", "model", "run", "--local", "--json"]
    command.append(f"--prompt={question.system}\n\n{question.user}")
    variables: dict[str, str | None] = {}
    if question.home:
        command.append(f"--agent={question.home.name}")
        variables = _selecting(question.home.parent.parent)
    printed = ask_program("OpenClaw", command, "", question, variables, "ok")
    if not printed["ok"]:
        explanation = str(dig(printed, "error", "message") or printed.get("error"))
        raise failure("OpenClaw", explanation, _status(explanation))
    return finished_text("".join(dig(output, "text") or "" for output in printed.get("outputs") or ()))


def _selecting(root: Path) -> dict[str, str | None]:
    """The variables that make OpenClaw use this root. Those that soulgit was started with may be about another."""
    if same_place(root, active_root()):
        return {}
    return {**dict.fromkeys(OF_ONE_ROOT), "OPENCLAW_STATE_DIR": str(root)}


def _status(explanation: str) -> int | None:
    """OpenClaw has no field for the provider's HTTP status, but puts it before the provider's words."""
    found = re.search(r": (?:HTTP )?([45]\d\d)\b", explanation)
    if not found:
        return None
    return int(found[1])
