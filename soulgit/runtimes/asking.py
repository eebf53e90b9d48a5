"""Putting a question to a runtime's model. The runtime's own process loads the keys, so soulgit never sees them."""

import json
import os
import signal
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from soulgit.errors import SoulgitError
from soulgit.llm.replies import finished_text, printable, timed_out
from soulgit.runtimes.runtime import Question, Record

# Follows a script that defines `ask(question)`. A runtime may print as it loads, so the answer starts a line.
_MAIN = """
import json, sys
try:
    answer = ask(json.load(sys.stdin))
except Exception as error:
    answer = {"error": f"{type(error).__name__}: {error}", "status": getattr(error, "status_code", None)}
print("\\n" + json.dumps({"soulgit_answer": answer}, default=vars), flush=True)
"""


def ask_python(runtime: str, python: Path, script: str, question: Question, variables: Mapping[str, str]) -> str:
    """`script` defines `ask(question)`, which returns `content` and `finish_reason`, or `error` and `status`."""
    messages = [{"role": "system", "content": question.system}, {"role": "user", "content": question.user}]
    sent = json.dumps({"messages": messages, "timeout": question.timeout})
    command = [str(python), "-c", script + _MAIN]
    answer = ask_program(runtime, command, sent, question, variables, "soulgit_answer")["soulgit_answer"]
    if answer.get("error"):
        raise failure(runtime, answer["error"], answer.get("status"))
    return finished_text(answer.get("content"), answer.get("finish_reason"), answer.get("refusal"))


def ask_program(
    runtime: str, command: Sequence[str], sent: str, question: Question, variables: Mapping[str, str | None], key: str
) -> Record:
    """The JSON object with `key` that the command prints. A variable that is None is unset."""
    output, errors = _run(runtime, command, sent, question.timeout, variables)
    for start in reversed(f"\n{output}".split("\n{")[1:]):
        with suppress(ValueError):
            printed: Record = json.JSONDecoder().raw_decode("{" + start)[0]
            if key in printed:
                return printed
    last_lines = (errors.strip() or output.strip()).splitlines()[-2:]
    raise failure(runtime, " ".join(last_lines) or "it ended without a word")


def failure(runtime: str, explanation: object, status: object = None) -> SoulgitError:
    hint = f"check that {runtime} itself can answer a message, started from this shell"
    if status in (401, 403):
        # The provider's own words are left out: they often quote part of the key.
        return SoulgitError("model_auth", f"{runtime}'s model provider refused access (HTTP {status})", hint)
    if status == 429:
        cause = f"{runtime}'s model provider is limiting requests (HTTP 429)"
        return SoulgitError("model_rate_limited", cause, "try again later, or check your quota")
    return SoulgitError("model_failed", f"{runtime} could not ask its model: {printable(str(explanation))}", hint)


def _run(
    runtime: str, command: Sequence[str], sent: str, timeout: float, variables: Mapping[str, str | None]
) -> tuple[str, str]:
    """In an empty folder, so that no project's instructions or modules are loaded."""
    # A Node program looks for `node` on PATH, and version managers keep the right one beside the program.
    path = os.pathsep.join([str(Path(command[0]).parent), *os.get_exec_path()])
    wanted = {**os.environ, "PATH": path, "SOULGIT_API_KEY": None, **variables}
    environment = {name: value for name, value in wanted.items() if value is not None}
    with tempfile.TemporaryDirectory(prefix="soulgit-", ignore_cleanup_errors=True) as folder:
        try:
            process = subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                cwd=folder,
                env=environment,
                encoding="utf-8",
                errors="replace",
                start_new_session=True,
            )
        except OSError as error:
            raise failure(runtime, f"cannot run {command[0]}: {error.strerror}") from None
        with process:
            try:
                return process.communicate(sent, timeout)
            except subprocess.TimeoutExpired:
                raise timed_out(runtime, timeout) from None
            finally:
                # A launcher's children would otherwise go on with the request, at the user's expense.
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(process.pid, signal.SIGKILL)
