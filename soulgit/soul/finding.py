"""What validation reports."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Finding:
    path: str
    rule: str
    severity: Literal["error", "warning"]
    line: int | None
    section: str | None
    message: str
