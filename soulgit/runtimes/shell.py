"""Whether a shell command failed. Many programs exit with 1 to answer "no", which is no failure."""

import re
import shlex

_ANSWERS_WITH_ONE = re.compile(
    r"(?:[efz]?grep|rg|ag|ack|diff|cmp|test|\[\[?|which|type|pgrep|pidof|command -v"
    r"|git (?:-C \S+ )?(?:diff|grep|check-ignore))(?: |$)"
)
_PREAMBLE = re.compile(r"(?:\w+=\S* |sudo |env |time |xargs (?:-\S+ )*|timeout \S+ )*(?:\S*/)?")
_LONGEST = 20_000


def command_failed(command: object, exit_code: object) -> bool:
    if not isinstance(exit_code, int) or exit_code == 0:
        return False
    if exit_code != 1 or not isinstance(command, str):
        return True
    return not _ANSWERS_WITH_ONE.match(_PREAMBLE.sub("", _last_command(command[-_LONGEST:]), count=1))


def _last_command(line: str) -> str:
    """The command that gave a list or a pipeline its exit code."""
    lexer = shlex.shlex(line, posix=True, punctuation_chars="();<>|&\n")
    lexer.whitespace = " \t\r"
    lexer.whitespace_split = True
    commands: list[list[str]] = [[]]
    try:
        for word in lexer:
            if word and not word.strip("();|&\n"):
                commands.append([])
            else:
                commands[-1].append(word)
    except ValueError:
        return ""  # An open quote.
    return next((" ".join(words) for words in reversed(commands) if words), "")
