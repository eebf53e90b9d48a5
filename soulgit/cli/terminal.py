"""Everything that the command line prints passes through here, so a user's text can never steer the terminal."""

import json
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import NamedTuple, TextIO

from soulgit.errors import SoulgitError

_CODES = {
    "bold": 1,
    "dim": 2,
    "underline": 4,
    "reverse": 7,
    "red": 31,
    "green": 32,
    "yellow": 33,
    "blue": 34,
    "cyan": 36,
}
_UNSAFE = re.compile(
    "[\x00-\x08\x0a-\x1f\x7f-\x9f\u200b\u2028\u2029\u202a-\u202e\u2060-\u2069\ufeff\ud800-\udfff\U000e0000-\U000e007f]"
)


class Span(NamedTuple):
    text: str
    style: str
    """Names from `_CODES`, separated by spaces."""


Line = str | Sequence[str | Span]


@dataclass
class Options:
    """The state of this run. The first three are the options that every command takes, before or after its name."""

    workspace: str | None = None
    personality: str | None = None
    json: bool = False
    arguments: list[str] = field(default_factory=list)
    progress_shown: bool = False
    transcript: tuple[list[bytes], list[bytes]] | None = None
    """What went to stdout and to stderr, while `replay` records."""


options = Options()


def safe(text: str) -> str:
    """Control and hidden characters become visible escapes."""
    return _UNSAFE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def has_colour(stream: TextIO | None = None) -> bool:
    return (stream or sys.stdout).isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def render(line: Line, colour: bool) -> str:
    pieces = []
    for span in [line] if isinstance(line, str | Span) else line:
        text, style = (span, "") if isinstance(span, str) else span
        codes = ";".join(str(_CODES[name]) for name in style.split()) if colour and text else ""
        pieces.append(f"\x1b[{codes}m{safe(text)}\x1b[0m" if codes else safe(text))
    return "".join(pieces).rstrip(" ")


def out(lines: Iterable[Line], page: bool = False) -> None:
    """Data, to stdout."""
    colour = has_colour()
    text = "".join(f"{render(line, colour)}\n" for line in lines)
    _clear_progress()
    if not (page and sys.stdout.isatty() and text.count("\n") >= size().lines and _page(text)):
        _write(sys.stdout, text)


def out_exact(data: bytes, text: str) -> None:
    """The exact bytes for a pipe or a file, and their safe `text` for a terminal."""
    if sys.stdout.isatty():
        out(text.replace("\r\n", "\n").removesuffix("\n").split("\n"), page=True)
    else:
        _write(sys.stdout, data)


def say(*lines: Line) -> None:
    """Messages, to stderr."""
    colour = has_colour(sys.stderr)
    _write(sys.stderr, "".join(f"{render(line, colour)}\n" for line in lines))


def warn(messages: Iterable[str], label: str = "note") -> None:
    for message in messages:
        say((Span(f"{label}: ", "red bold" if label == "error" else "yellow"), message))


def print_json(value: object) -> None:
    from soulgit.results import to_json

    # Converted and written bit by bit, so that a long list is not held several times over.
    encoder = json.JSONEncoder(default=to_json, indent=2 if sys.stdout.isatty() else None)
    pieces = chain(encoder.iterencode(value), "\n")
    while text := "".join(islice(pieces, 100_000)):
        _write(sys.stdout, text)


def emit(value: object, lines: Callable[[], Iterable[Line]], page: bool = False) -> None:
    """A command's answer: `value` under `--json`, else its lines."""
    if options.json:
        print_json(value)
    else:
        out(lines(), page)


def report(error: SoulgitError) -> None:
    from soulgit.soul.credentials import mask

    # A refusal may quote what was typed.
    error = SoulgitError(error.code, mask(error.message), mask(error.hint))
    say([Span("error: ", "red bold"), error.message], [Span("hint: ", "yellow"), error.hint])
    if options.json:
        print_json(error)


def size() -> os.terminal_size:
    import shutil

    return shutil.get_terminal_size((100, 40))


def width(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def table(rows: Iterable[Sequence[str | Span]]) -> Iterator[Line]:
    """Columns two spaces apart. The last may be any length."""
    cells = [
        [Span(safe(cell), "") if isinstance(cell, str) else Span(safe(cell.text), cell.style) for cell in row]
        for row in rows
    ]
    widths = [max(width(cell.text) for cell in column) for column in zip(*cells, strict=True)]
    for row in cells:
        padded = zip(row, widths, strict=True)
        yield [piece for cell, full in padded if full for piece in (cell, " " * (full - width(cell.text) + 2))]


def progress(doing: str, steps: int) -> None:
    """One line on a terminal that counts the steps of a long walk, until anything else is printed."""
    if sys.stderr.isatty():
        sys.stderr.write(f"\r\x1b[K{safe(doing)}: {steps:,}")
        sys.stderr.flush()
        options.progress_shown = True


def _write(stream: TextIO, text: str | bytes) -> None:
    data = text if isinstance(text, bytes) else text.encode(stream.encoding or "utf-8", "backslashreplace")
    _clear_progress()
    if options.transcript:
        options.transcript[stream is sys.stderr].append(data)
    stream.flush()
    # An unbuffered stream may take only part of what it is given.
    rest = memoryview(data)
    while rest:
        rest = rest[stream.buffer.write(rest) :]
    stream.buffer.flush()


def _clear_progress() -> None:
    if options.progress_shown:
        sys.stderr.write("\r\x1b[K")
        sys.stderr.flush()
        options.progress_shown = False


def _page(text: str) -> bool:
    import shlex
    import subprocess

    try:
        command = shlex.split(os.environ.get("SOULGIT_PAGER", os.environ.get("PAGER", "less")))
        if command:
            subprocess.run(command, input=text.encode(), env={"LESS": "FRX", **os.environ}, check=False)
    except (OSError, ValueError):
        return False
    return bool(command)
