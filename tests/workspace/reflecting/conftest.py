import json
from datetime import UTC, datetime, timedelta

import pytest


@pytest.fixture
def evidence(home):
    file = home / "evidence.jsonl"

    def add(*records):
        with file.open("a") as stream:
            stream.writelines(json.dumps(record) + "\n" for record in records)
        return file

    return add


@pytest.fixture
def chat(put, adopt):
    """An adopted nanobot. Gives a function that replaces its chat with the owner, as `/new` and later messages do."""
    put(".nanobot/workspace/SOUL.md")
    adopt()
    start, count = datetime.now(UTC) - timedelta(days=1), iter(range(1000))

    def write(*texts):
        times = ((start + timedelta(minutes=next(count))).isoformat() for _ in texts)
        said = [{"role": "user", "content": text, "timestamp": time} for text, time in zip(texts, times, strict=True)]
        lines = [{"_type": "metadata", "key": "telegram:1001"}, *said]
        put(".nanobot/workspace/sessions/telegram_1001.jsonl", "".join(json.dumps(line) + "\n" for line in lines))

    return write
