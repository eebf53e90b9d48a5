"""Editing a private copy of a soul in the user's editor."""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from soulgit.errors import SoulgitError


@contextmanager
def edited(data: bytes, name: str = "SOUL.md") -> Iterator[bytes]:
    """What the user saved. If the block refuses it, the copy is kept and the refusal says where."""
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR")
    if not editor and not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise SoulgitError("no_terminal", "there is no terminal to edit in", "set EDITOR, or use `commit --file`")
    editor = editor or ("notepad" if os.name == "nt" else "vi")
    folder = Path(tempfile.mkdtemp(prefix="soulgit-"))
    copy = folder / name
    copy.write_bytes(data)
    try:
        # As in git, the variable is a shell command, and the file is its last argument.
        quoted = f'"{copy}"' if os.name == "nt" else shlex.quote(str(copy))
        if status := subprocess.run(f"{editor} {quoted}", shell=True, check=False).returncode:
            raise SoulgitError(
                "editor_failed", f"the editor `{editor}` exited with status {status}", "set EDITOR to yours"
            )
        yield copy.read_bytes()
    except SoulgitError as error:
        if copy.exists() and copy.read_bytes() != data:
            raise SoulgitError(error.code, error.message, f"{error.hint}; your text is kept in {copy}") from None
        shutil.rmtree(folder)
        raise
    shutil.rmtree(folder)
