"""Every look at the disk that a prompt takes."""

import stat
from pathlib import Path

_MAX_FILE_BYTES = 16 * 1024 * 1024


class Reader:
    """Reads what it can. What it cannot read, or has to cut, it names in `warnings`."""

    def __init__(self, max_chars: int) -> None:
        self.max_chars = max_chars
        self.warnings: list[str] = []

    def exists(self, path: Path) -> bool:
        return self._mode(path) is not None

    def is_file(self, path: Path) -> bool:
        return stat.S_ISREG(self._mode(path) or 0)

    def is_folder(self, path: Path) -> bool:
        return stat.S_ISDIR(self._mode(path) or 0)

    def children(self, folder: Path) -> list[Path]:
        try:
            return sorted(folder.iterdir()) if self.is_folder(folder) else []
        except OSError as error:
            self._left_out(folder, error.strerror)
            return []

    def read(self, path: Path) -> str:
        """The file's text, trimmed; empty if it is absent or unreadable."""
        mode = self._mode(path)
        try:
            if mode is None:
                return ""
            if not stat.S_ISREG(mode):
                self._left_out(path, "it is not a regular file")
            elif path.stat().st_size > _MAX_FILE_BYTES:
                self._left_out(path, f"it has more than {_MAX_FILE_BYTES:,} bytes")
            else:
                return path.read_text(encoding="utf-8").strip()
        except UnicodeDecodeError:
            self._left_out(path, "it is not UTF-8")
        except OSError as error:
            self._left_out(path, error.strerror)
        return ""

    def block(self, title: str, path: Path, text: str) -> str:
        """A file's text under a heading. One that is too long keeps its start and its end."""
        text = text.lstrip("\ufeff").strip()
        if len(text) > self.max_chars:
            tail = self.max_chars // 4
            head, lost = self.max_chars - tail, len(text) - self.max_chars
            self.warnings.append(
                f"{path} has {len(text):,} characters and the limit is {self.max_chars:,}: "
                f"{lost:,} were cut from its middle"
            )
            text = f"{text[:head]}\n\n[{lost:,} characters cut here; read {path} for them]\n\n{text[head + lost :]}"
        return f"## {title}\n\n{text}".rstrip()

    def _mode(self, path: Path) -> int | None:
        try:
            return path.stat().st_mode
        except (FileNotFoundError, NotADirectoryError):
            if path.is_symlink():
                self._left_out(path, "it is a link to nothing")
        except OSError as error:
            self._left_out(path, error.strerror)
        return None

    def _left_out(self, path: Path, why: str | None) -> None:
        self.warnings.append(f"{path} was left out: {why}")
