"""The part of the shell's language whose meaning does not depend on anything but the command's own text."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from soulgit.policy.tools.effect import Unplayable

_HOME = r"\$HOME\b|\$\{HOME\}"
_PIECE = rf"""'[^']*'|"(?:[^"\\]|\\.)*"|\\.|{_HOME}|[^\s'"\\$`*?\[\]{{}}()<>|&;]+"""
_TOKEN = re.compile(
    rf"""(?:[ \t]|\\\n)*(?:(?P<ignored>2>&1|2>[ ]?/dev/null|\#[^\n]*)|(?P<operator>&&|>>|<<|\|(?!\|)|[>;\n]|\Z)
        |(?!\d+[<>])(?P<word>(?:{_PIECE})++)(?=[\s<>|&;]|\Z))""",
    re.DOTALL | re.VERBOSE,
)


@dataclass
class Command:
    words: list[str] = field(default_factory=list)
    input: str | None = None
    """A here-document."""
    output: str | None = None
    appends: bool = False
    piped: bool = False
    """Its output is the next command's input."""


def commands(script: str, home: str) -> Iterator[Command]:
    """Each command in turn. Raises `Unplayable` at the first variable, wildcard, condition or substitution."""
    line = [Command()]
    documents: list[tuple[Command, str]] = []
    position, redirection = 0, ""
    while True:
        token = _TOKEN.match(script, position)
        if not token or (redirection and not token["word"]):
            if not documents:
                yield from line[:-1]
            raise Unplayable
        position, command, operator = token.end(), line[-1], token["operator"]
        if token["word"] and redirection == "<<":
            documents.append((command, token["word"]))
        elif token["word"] and redirection:
            command.output, command.appends = _expand(token["word"], home), redirection == ">>"
        elif token["word"]:
            command.words.append(_expand(token["word"], home))
        redirection = ""
        if operator in (">", ">>", "<<"):
            redirection = operator
        elif operator in ("&&", ";", "|"):
            command.piped = operator == "|"
            line.append(Command())
        elif operator is not None:
            for reader, marker in documents:
                reader.input, position = _document(script, position, marker, home)
            yield from line
            if position >= len(script):
                return
            line, documents = [Command()], []


def _document(script: str, start: int, marker: str, home: str) -> tuple[str, int]:
    name = _expand(marker, home)
    end = re.compile(rf"^{re.escape(name)}(?:\n|\Z)", re.MULTILINE).search(script, start)
    if not end:
        raise Unplayable
    body = script[start : end.start()]
    if name == marker and re.search(r"[$`\\]", body):
        raise Unplayable
    return body, end.end()


def _expand(word: str, home: str) -> str:
    parts = []
    for piece in re.findall(_PIECE, word, re.DOTALL):
        if piece.startswith("'"):
            parts.append(piece[1:-1])
        elif piece.startswith('"'):
            parts.append(_double_quoted(piece[1:-1], home))
        elif piece.startswith("\\"):
            parts.append(piece[1:].strip("\n"))
        elif piece.startswith("$"):
            parts.append(home)
        elif not parts and (word == "~" or piece.startswith("~/")):
            parts.append(home + piece[1:])
        else:
            parts.append(piece)
    return "".join(parts)


def _double_quoted(inside: str, home: str) -> str:
    def expand(found: re.Match[str]) -> str:
        if found[0].startswith("\\"):
            return found[0][1:].strip("\n")
        if len(found[0]) == 1:
            raise Unplayable
        return home

    return re.sub(rf'\\[$`"\\\n]|{_HOME}|[$`]', expand, inside)
