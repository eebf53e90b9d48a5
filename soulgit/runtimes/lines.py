"""Reading JSON Lines from the end, so that the cost depends on what is wanted and not on the file's size."""

import io
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from soulgit.errors import SoulgitError
from soulgit.runtimes.recent import Recent
from soulgit.runtimes.runtime import Record

# A transcript line can carry a whole image or file.
MAX_LINE_BYTES = 32 * 1024 * 1024
_BLOCK = 256 * 1024
_NOTES_PER_FILE = 5
_LINES_SNIFFED = 50
_decode = json.JSONDecoder(strict=False).decode


class Lines:
    """One open file. It ends where it ended when it was opened, whatever is appended meanwhile."""

    def __init__(self, path: Path, file: BinaryIO) -> None:
        self.path = path
        self.only: bytes | None = None
        """Once set to a lower-case word, lines without it are passed over unparsed."""
        self.has_damage = False
        """Whether a line was passed over, other than a last one that is still being written."""
        self._file = file
        self._size = file.seek(0, io.SEEK_END)
        self._offset = 0
        self._problems: list[tuple[int, str]] = []
        self._more_problems = 0

    def head(self) -> Iterator[Record]:
        """The records among the first few lines."""
        self._file.seek(0)
        for _ in range(_LINES_SNIFFED):
            if isinstance(record := _parse(self._file.readline(MAX_LINE_BYTES)), dict):
                yield record

    def newest_first(self) -> Iterator[Record]:
        for start, block in self._blocks():
            if self.only and self.only not in block.lower():
                continue
            end = start + len(block)
            for line in reversed(block.split(b"\n")):
                self._offset = end - len(line)
                last, end = end == self._size, self._offset - 1
                if (self.only and self.only not in line.lower()) or not line.strip(b" \t\r\x1a\xef\xbb\xbf"):
                    continue
                record = _parse(line)
                if isinstance(record, dict):
                    yield record
                else:
                    cut = last and line.lstrip().startswith(b"{") and not line.rstrip().endswith(b"}")
                    self.has_damage |= not last
                    self.skip("it is the last, and is cut off" if cut else record)

    def skip(self, cause: str) -> None:
        self.remark(f"was skipped: {cause}")

    def remark(self, remark: str) -> None:
        """Say something about the line that was read last."""
        if len(self._problems) < _NOTES_PER_FILE:
            self._problems.append((self._offset, remark))
        else:
            self._more_problems += 1

    def notes(self) -> list[str]:
        notes = []
        line, position = 1, self._file.seek(0)
        for offset, remark in sorted(self._problems):
            while position < offset and (block := self._file.read(min(_BLOCK, offset - position))):
                line += block.count(b"\n")
                position += len(block)
            notes.append(f"{self.path}: line {line} {remark}")
        if self._more_problems:
            notes.append(f"{self.path}: earlier lines have {self._more_problems:,} more problems")
        return notes

    def _blocks(self) -> Iterator[tuple[int, bytes]]:
        """Runs of whole lines with their offsets, from the end."""
        position = line_end = self._size
        while line_end > 0:
            start = max(0, position - _BLOCK)
            self._file.seek(start)
            block = self._file.read(position - start)
            position = start
            if start and b"\n" not in block:
                continue
            last = start + block.rfind(b"\n") + 1
            if line_end - last > MAX_LINE_BYTES:
                self._offset = last
                self.has_damage = True
                self.skip(f"it is longer than {MAX_LINE_BYTES // 2**20} MiB")
                line_end = last - 1
            first = start + block.find(b"\n") + 1 if start else 0
            if line_end > first:
                self._file.seek(first)
                yield first, self._file.read(line_end - first)
            position = line_end = first - 1


def _parse(line: bytes) -> Record | str:
    """The record on a line, or why there is none."""
    try:
        record = _decode(line.decode().strip("\ufeff\x1a"))
    except UnicodeDecodeError as error:
        return f"byte 0x{line[error.start]:02X} is not UTF-8"
    except json.JSONDecodeError as error:
        return f"it is not valid JSON (column {error.colno})"
    except (ValueError, RecursionError):
        return "it holds a number or a nesting too large to read"
    return record if isinstance(record, dict) else "it is not a JSON object"


@contextmanager
def open_lines(path: Path) -> Iterator[Lines]:
    with path.open("rb") as file:
        start = file.read(4096)
        codec = json.detect_encoding(start)
        if codec.startswith("utf-8") and (b"\n" in start or b"\r" not in start[:-1]):
            yield Lines(path, file)
        else:
            # Only a file saved by hand is in UTF-16 or ends its lines with CR alone, so it is small enough to convert.
            text = (start + file.read()).decode(codec, errors="replace")
            yield Lines(path, io.BytesIO(text.replace("\r\n", "\n").replace("\r", "\n").encode()))


def transcripts(files: list[Path], recent: Recent) -> Iterator[Lines]:
    """Open each file in turn until `recent` is full. One bad file among several is a note."""
    failures = []
    for path in files:
        if recent.full:
            return
        try:
            with open_lines(path) as lines:
                yield lines
                recent.notes += lines.notes()
        except OSError as error:
            failures.append(f"cannot read {path}: {error.strerror}")
            recent.notes.append(failures[-1])
    if len(failures) == len(files):
        raise SoulgitError("unreadable_evidence", failures[0], "check its permissions")


def records(lines: Lines, recent: Recent) -> Iterator[Record]:
    """A file's records, newest first, until `recent` is full."""
    for record in lines.newest_first():
        if not recent.wants_more(lines.path):
            return
        yield record
