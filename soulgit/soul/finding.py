"""What validation reports."""

from dataclasses import dataclass
from typing import Literal

from soulgit.errors import SoulgitError


@dataclass(frozen=True)
class Finding:
    path: str
    rule: str
    severity: Literal["error", "warning"]
    line: int | None
    section: str | None
    message: str


def unreadable_finding(error: SoulgitError, path: str) -> Finding:
    """The finding for a file that cannot be read as text at all."""
    return Finding(path, error.code.replace("_", "-"), "error", error.line, None, f"{error.message}; {error.hint}")
