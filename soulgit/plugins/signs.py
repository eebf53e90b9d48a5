"""Leaving a sign for `status`. A sign that cannot be written stops nothing."""

from contextlib import suppress
from pathlib import Path


def leave(sign: Path, text: str = "") -> None:
    with suppress(OSError):
        sign.parent.mkdir(exist_ok=True)
        sign.write_text(text, errors="replace")
