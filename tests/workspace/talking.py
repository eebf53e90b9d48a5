"""Guarded agents whose runtime records who asked for each edit. The records are written as the test goes."""

import json
from datetime import UTC, datetime

from soulgit import Workspace
from tests.runtimes.turn_stores import DONE, HermesStore, NanobotStore, user

SOUL = """# Kit

## Personality

Warm and chatty.

## Boundaries

- Never share customer records.
- Ask before spending money.
"""
AGENTS = "# Agents\n\n## Rules\n\n- Never delete invoices.\n- Ask before sending mail.\n"
FACTS = "Pat likes green tea.\n§\nThe shop sells bread."
SKILL = "---\nname: tea\ndescription: Making tea.\n---\n\nBrew for three minutes.\n"
MEMORY, TEA = "memories/MEMORY.md", "skills/tea/SKILL.md"
OWNER, STRANGER = "telegram:1001", "telegram:2002"


class Talking:
    def __init__(self, home, soul=SOUL, allow=("owner", "schedule")):
        self.store = self.kind(home)
        self.store.tick = lambda: datetime.now(UTC)
        self.folder = self.store.agent.soul.parent
        for name, text in {"SOUL.md": soul, "AGENTS.md": AGENTS, MEMORY: FACTS, TEA: SKILL}.items():
            self.write(name, text)
        self.ws = Workspace.open(Workspace.adopt_into(None, self.store.home).workspace)
        self.ws.add_patterns("AGENTS.md")
        self.ws.add_patterns("memories/*.md", "skills/**", tier="record")
        self.ws.configure("owners", OWNER)
        for cause in allow:
            self.ws.set_allowed(cause)

    def read(self, name="SOUL.md"):
        return (self.folder / name).read_text()

    def write(self, name, text):
        """Returns the call that would have done it."""
        file = self.folder / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
        return ("call", "write_file", {"path": str(file), "content": text}, "ok")

    def replace(self, name, old, new):
        assert old in self.read(name)
        return self.write(name, self.read(name).replace(old, new))

    def append(self, name, text):
        return self.write(name, self.read(name) + text)

    def verifies(self):
        found = self.ws.verify(strict=True)
        assert found.valid, found.findings
        return True


class Hermes(Talking):
    kind = HermesStore

    def turn(self, cause, words, *calls, **session):
        """Record a turn of that cause, in a conversation of its own."""
        if cause == "outside":
            calls = (("call", "web_extract", {"urls": ["https://news.example/a"]}, "Rain at noon."), *calls)
        elif cause == "stranger":
            session = {"user_id": "2002"} | session
        elif cause == "schedule":
            session = {"source": "cron", "user_id": None, "chat_type": None} | session
        if cause != "unknown":
            self.store.chat(user(words), *calls, DONE, **session)


class Nanobot(Talking):
    kind = NanobotStore

    def begin(self, words):
        self.words, self.began, self.calls = words, datetime.now(UTC), []
        self._save(user(words))

    def step(self, call):
        """Like nanobot, keep only the latest on disk, and save it under a new name."""
        self.calls.append(call)
        self.store.path.with_suffix(".checkpoint.json").unlink(missing_ok=True)
        self.store.running(len(self.calls) - 1, call)
        self._touch_folder()

    def end(self):
        self._save(user(self.words), *self.calls, DONE)
        self.store.path.with_suffix(".checkpoint.json").unlink(missing_ok=True)

    def look_at(self, name):
        return ("call", "read_file", {"path": str(self.folder / name)}, self.read(name))

    def _save(self, *entries):
        self.store.chat(*entries)
        records = [json.loads(line) for line in self.store.path.read_text().splitlines()]
        records[1]["timestamp"] = self.began.astimezone().replace(tzinfo=None).isoformat()
        self.store.lines(self.store.path, records)
        self._touch_folder()

    def _touch_folder(self):
        (mark := self.store.path.with_name("saving")).touch()
        mark.unlink()
