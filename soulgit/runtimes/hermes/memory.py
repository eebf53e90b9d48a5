"""Hermes's two memory files: entries with a line of `§` between them, rewritten under a lock."""

import re
from pathlib import Path

from soulgit.runtimes.runtime import Agent, same_place

SEPARATOR = "\n§\n"
LIMITS = {"MEMORY.md": ("memory_char_limit", 2_200), "USER.md": ("user_char_limit", 1_375)}


def is_memory(agent: Agent, file: Path) -> bool:
    return file.name in LIMITS and same_place(file.parent, agent.home / "memories")


def lock_file(agent: Agent, file: Path) -> Path | None:
    if not is_memory(agent, file):
        return None
    return file.with_name(f"{file.name}.lock")


def in_shape(agent: Agent, file: Path, data: bytes) -> bytes:
    """An empty entry or a stray blank line makes Hermes refuse to change the file, as edited by someone else."""
    if not is_memory(agent, file):
        return data
    text = data.decode(errors="surrogateescape")
    entries = [entry.strip() for entry in re.split(r"(?m)^§\r?$", text)]
    shaped = SEPARATOR.join(filter(None, entries))
    if shaped.replace("\r\n", "\n") == text.strip().replace("\r\n", "\n"):
        return data
    return shaped.encode(errors="surrogateescape")
