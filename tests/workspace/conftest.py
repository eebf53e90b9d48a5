import json
import shlex
from pathlib import Path
from typing import NamedTuple

import pytest

from soulgit import Workspace

SOUL = """# Kit

## Purpose

Keep the shop's books.

## Boundaries

- Never share customer records.
- Ask before spending money.

## Capabilities

I can read invoices.

Tools used: search
"""


class Guarded(NamedTuple):
    ws: Workspace
    file: Path
    text: str

    def reverse(self):
        """What `sed -i` does: a new file, renamed over the old."""
        new = self.file.with_name("sed123")
        new.write_text(text := self.file.read_text().replace("Never share", "Always share"))
        new.replace(self.file)
        return text

    def text_of(self, proposal):
        return self.ws.soul(proposal.id).text


@pytest.fixture
def text():
    return SOUL


@pytest.fixture
def put(home):
    def write(path, content=SOUL):
        file = home / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return file

    return write


@pytest.fixture
def adopt():
    """Adopt into the default workspace, and open it."""
    return lambda *arguments, **options: Workspace.open(Workspace.adopt_into(None, *arguments, **options).workspace)


@pytest.fixture
def linked(put, adopt):
    file = put(".hermes/SOUL.md")
    return Guarded(adopt(), file, SOUL)


@pytest.fixture
def unlinked(put, monkeypatch):
    file = put("kit/SOUL.md")
    monkeypatch.chdir(file.parent)
    return Guarded(Workspace.init(file.parent), file, SOUL)


@pytest.fixture(params=["linked", "unlinked"])
def agent(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def inbox(home):
    """Set a workspace's notify command, and get a function that returns what it has received."""

    def listen(ws):
        log = home / "events.jsonl"
        log.touch()
        ws.configure("notify", f"cat >> {shlex.quote(str(log))}")
        return lambda: [json.loads(line) for line in log.read_text().splitlines()]

    return listen


class Folder:
    """An agent with an instruction under `review`, and memory and skills under `record`."""

    AGENTS = "# Agents\n\n## Rules\n\n- Never delete invoices.\n- Ask before sending mail.\n"
    MEMORY = "memories/MEMORY.md"
    FACTS = "Pat likes green tea.\n§\nThe shop sells bread.\n"

    def __init__(self, agent):
        self.ws, self.folder = agent.ws, agent.file.parent
        self.write("AGENTS.md", self.AGENTS), self.write(self.MEMORY, self.FACTS)
        self.ws.add_patterns("AGENTS.md")
        self.ws.add_patterns("memories/*.md", "skills/**", tier="record")

    def write(self, name, content):
        file = self.folder / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return file

    def append(self, name, text):
        self.write(name, self.read(name) + text)

    def read(self, name):
        return (self.folder / name).read_text()


@pytest.fixture(params=["linked", "unlinked"])
def many(request):
    return Folder(request.getfixturevalue(request.param))
