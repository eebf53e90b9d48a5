"""The index of skills: a line for each, so that the model knows which file to open."""

from collections.abc import Iterator
from pathlib import Path

from soulgit.prompt.reader import Reader
from soulgit.soul.fields import frontmatter_end, read_fields

# Hermes files skills under categories. The bound also ends a loop of links.
_MAX_DEPTH = 3
_MAX_DESCRIPTION = 1024


def skills_index(reader: Reader, shared: Path, own: Path | None) -> str:
    """The personality's skills, then the shared ones that none of them shadows by name or by folder."""
    lines: list[str] = []
    shadowed: set[str] = set()
    room = reader.max_chars
    for root in dict.fromkeys((own or shared, shared)):
        names: set[str] = set()
        for path in _skill_files(reader, root / "skills", _MAX_DEPTH):
            if not (text := reader.read(path)):
                continue
            name, description = _describe(text.lstrip("\ufeff"), path.parent.name)
            spellings = {name.casefold(), path.parent.name.casefold()}
            if spellings & shadowed:
                continue
            names |= spellings
            if len(description) > _MAX_DESCRIPTION:
                reader.warnings.append(f"the description in {path} was cut to {_MAX_DESCRIPTION:,} characters")
                description = description[: _MAX_DESCRIPTION - 1] + "…"
            line = f"- {name}{': ' if description else ''}{description} ({path})"
            if len(line) > room:
                reader.warnings.append(
                    f"{path} was left out: the skills index is full at {reader.max_chars:,} characters"
                )
            else:
                lines.append(line)
                room -= len(line) + 1
        shadowed = names
    return "\n".join(["# Skills\n\nRead a skill's file before you use it.\n", *lines]) if lines else ""


def _skill_files(reader: Reader, folder: Path, depth: int) -> Iterator[Path]:
    for child in reader.children(folder):
        if child.name.startswith(".") or not reader.is_folder(child):
            continue
        if reader.exists(child / "SKILL.md"):
            yield child / "SKILL.md"
        elif depth > 1:
            yield from _skill_files(reader, child, depth - 1)


def _describe(text: str, folder_name: str) -> tuple[str, str]:
    """The name and description in the frontmatter, else the folder's name and the first line of prose."""
    end = frontmatter_end(text)
    fields = {field.key: _scalar(field.value) for field in reversed(read_fields(text[:end]))}
    prose = (line.strip() for line in text[end:].split("\n") if line.strip("- \t") and not line.startswith("#"))
    return fields.get("name") or " ".join(folder_name.split()), fields.get("description") or next(prose, "")


def _scalar(value: str) -> str:
    """A YAML value on one line, without its quotes or block sign."""
    words = value.split()
    if words and words[0] in (">", ">-", ">+", "|", "|-", "|+"):
        return " ".join(words[1:])
    line = " ".join(words)
    return line[1:-1] if len(line) > 1 and line[0] == line[-1] and line[0] in "\"'" else line
