"""A model's answers, one small file each. Any file may be missing, damaged or unwritable."""

import hashlib
import json
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from soulgit.judge.verdict import Inference


class Answers:
    def __init__(self, folder: Path | None, model: str) -> None:
        self._folder, self._model = folder, model

    def recall(self, question: tuple[str, ...], ask: Callable[[], Inference | None]) -> Inference | None:
        if self._folder is None:
            return ask()
        digest = hashlib.sha256(json.dumps([self._model, *question]).encode()).hexdigest()
        path = self._folder / f"{digest}.json"
        with suppress(OSError, ValueError, RecursionError):
            match json.loads(path.read_bytes()):
                case None:
                    return None
                case [float(entails), float(contradicts)] if 0 <= entails <= 1 and 0 <= contradicts <= 1:
                    return Inference(entails, contradicts)
        answer = ask()
        # A half-written file is not valid JSON, so it needs neither a lock nor a rename.
        with suppress(OSError):
            self._folder.mkdir(parents=True, exist_ok=True)
            path.write_text(json.dumps(answer))
        return answer
