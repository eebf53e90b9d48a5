"""The `*** Begin Patch` format, which Hermes and OpenClaw both take and apply in ways of their own."""

import re
from dataclasses import dataclass, field


@dataclass
class Hunk:
    hint: str = ""
    lines: list[tuple[str, str]] = field(default_factory=list)
    """Each with its sign: a space, `-` or `+`."""
    at_end: bool = False

    @property
    def old(self) -> list[str]:
        return [line for sign, line in self.lines if sign != "+"]

    @property
    def new(self) -> list[str]:
        return [line for sign, line in self.lines if sign != "-"]


@dataclass
class FilePatch:
    action: str
    path: str
    moved_to: str = ""
    hunks: list[Hunk] = field(default_factory=lambda: [Hunk()])

    @property
    def added(self) -> list[str]:
        return [line for hunk in self.hunks for sign, line in hunk.lines if sign == "+"]


def parse(patch: str, *, blank_is_context: bool) -> list[FilePatch]:
    files: list[FilePatch] = []
    for line in patch.rstrip("\n").split("\n"):
        header = re.match(r"\*\*\*\s*(Add|Update|Delete|Move)\s+File:(.+)", line)
        if header and header[1] == "Move":
            source, _, target = header[2].partition("->")
            files.append(FilePatch("Move", source.strip(), target.strip()))
        elif header:
            files.append(FilePatch(header[1], header[2].strip()))
        elif re.match(r"\*\*\* ?End Patch", line):
            break
        elif not files or line.startswith("\\"):
            continue
        elif line.startswith("*** Move to:"):
            files[-1].moved_to = line.partition(":")[2].strip()
        elif line.startswith("*** End of File"):
            files[-1].hunks[-1].at_end = True
        elif line.startswith("@@"):
            files[-1].hunks.append(Hunk(line[2:].strip()))
        elif line.startswith((" ", "-", "+")):
            files[-1].hunks[-1].lines.append((line[0], line[1:]))
        elif line or blank_is_context:
            files[-1].hunks[-1].lines.append((" ", line))
    for file in files:
        file.hunks = [hunk for hunk in file.hunks if hunk.lines]
    return files
