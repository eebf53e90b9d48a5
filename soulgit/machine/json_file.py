"""A JSON object on disk."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from soulgit.errors import SoulgitError
from soulgit.quick import change_time_ns
from soulgit.store.files import read_file, replace_file


class JsonFile:
    """It is read again whenever it has changed. Edit it only under the workspace's lock."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._seen: tuple[int, int, int] | None = None
        self._data: dict[str, Any] = {}

    def read(self) -> dict[str, Any]:
        try:
            status = self.path.stat()
        except OSError:
            return {}
        seen = status.st_ino, change_time_ns(status), status.st_size
        if seen != self._seen:
            self._data, self._seen = self._load(), seen
        return self._data

    @contextmanager
    def edit(self) -> Iterator[dict[str, Any]]:
        data = self._load()
        before = json.dumps(data)
        yield data
        if json.dumps(data) != before:
            self._seen = None
            replace_file(self.path, json.dumps(data, indent=1).encode())

    def _load(self) -> dict[str, Any]:
        with suppress(ValueError):
            data = json.loads(read_file(self.path) or b"{}")
            if isinstance(data, dict):
                return data
        hint = "repair it, or delete it and run `soulgit adopt` again; no history is kept there"
        raise SoulgitError("bad_state", f"{self.path} is not a JSON object", hint)
