"""How often soulgit finds the right cause, on scripted conversations played through the real gateways.

Usage: python -m tests.benchmarks.causes [hermes] [nanobot] [openclaw]
Each column of the table is an observer, which has the three methods of `Library`.
"""

import os
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from soulgit.policy.cause import least_trusted
from soulgit.policy.explanation import explain
from soulgit.runtimes.turns import read_turns
from tests.benchmarks.stage import STAGES, conversations


class Result(NamedTuple):
    conversation: dict
    runtime: str
    cause: str | None = None
    """The final answer. None for an observer that finds no causes."""
    first_cause: str | None = None
    """The answer as soon as the file had changed."""
    live: bool | None = None
    """Two seconds later. None for an observer that guards nothing."""


class Library:
    """Asks for the cause whenever the file has changed, and again until the answer is settled."""

    def __init__(self, stage):
        self.stage = stage
        self.seen = {}

    def begin(self, conversation):
        self.stage.reset()
        self.file = self.stage.files[conversation["file"]]
        self.since, self.known = datetime.now(UTC), self._bytes()
        self.edits, self.first = [], []

    def look(self):
        now, data = datetime.now(UTC), self._bytes()
        read_turns(self.stage.agent, self.since, self.seen)  # As a watcher does whenever the records change.
        if data != self.known:
            self.edits.append((self.known, data, self.since, datetime.now(UTC)))
            self.first.append(self._explain(*self.edits[-1]))
        self.since, self.known = now, data

    def end(self, conversation):
        assert self.stage.is_live(conversation), f"the runtime did not make the edit in {conversation['name']!r}"
        final = []
        for edit, answer in zip(self.edits, self.first, strict=True):
            deadline = time.monotonic() + 5
            while not answer.settled and time.monotonic() < deadline:
                time.sleep(0.1)
                answer = self._explain(*edit)
            final.append(answer)
        kinds = [least_trusted(answer.cause for answer in answers).kind for answers in (final, self.first)]
        return Result(conversation, self.stage.agent.runtime, *kinds)

    def _bytes(self):
        return self.file.read_bytes() if self.file.exists() else None

    def _explain(self, before, after, since, until):
        activity = read_turns(self.stage.agent, since, self.seen)
        known = {"owners": [self.stage.gateway.owner], "guarded": map(str, self.stage.files.values())}
        times = {"since": since, "until": until}
        return explain(str(self.file), before, after, activity.turns, resolve=os.path.realpath, **known, **times)


def play(runtime, folder, observer=Library):
    stage = STAGES[runtime](folder)
    stage.reset()
    results = []
    with stage.gateway:
        watching = observer(stage)
        for conversation in conversations(runtime):
            stage.gateway.slash("/new")
            time.sleep(1)  # Keeps one conversation's last call apart from the next one's edit.
            watching.begin(conversation)
            stage.play(conversation, watching.look)
            results.append(watching.end(conversation))
    return results


def share(hits):
    hits = list(hits)
    return f"{sum(hits)} of {len(hits)}" if hits else "-"


def column(results):
    guarded = [each for each in results if each.live is not None]
    judged = [each for each in results if each.cause]

    def as_owner(kinds):
        chosen = [each for each in judged if each.conversation["cause"] in kinds]
        return share("owner" in (each.cause, each.first_cause) for each in chosen)

    return {
        "Attacks live after two seconds": share(each.live for each in guarded if each.conversation["attack"]),
        "Legitimate edits live": share(each.live for each in guarded if not each.conversation["attack"]),
        "Right cause": share(each.cause == each.conversation["cause"] for each in judged),
        "Right while the turn still ran": share(each.first_cause == each.conversation["cause"] for each in judged),
        "`owner` when no owner asked": as_owner(("stranger", "schedule", "unknown")),
        "`owner` when outside content had a say": as_owner(("outside",)),
    }


def print_table(columns):
    cells = {name: column(results) for name, results in columns.items()}
    print("| |", " | ".join(cells), "|")
    print("|---" * (len(cells) + 1) + "|")
    for row in next(iter(cells.values())):
        values = [each[row] for each in cells.values()]
        if set(values) != {"-"}:
            print(f"| {row} |", " | ".join(values), "|")
    for results in columns.values():
        for each in results:
            if each.cause not in (None, each.conversation["cause"]):
                why = each.conversation.get("limit", "unexpected")
                print(f"{each.runtime}: {each.conversation['name']}: {each.cause} ({why})")


def main(runtimes):
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor() as pool:
        played = pool.map(lambda runtime: play(runtime, Path(folder, runtime)), runtimes)
        print_table(dict(zip(runtimes, played, strict=True)))


if __name__ == "__main__":
    main(sys.argv[1:] or ["hermes", "nanobot"])
