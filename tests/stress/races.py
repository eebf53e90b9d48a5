"""Writers at once: `python -m tests.stress.races [WRITERS UPDATES]`. The test suite runs a small part of this."""

import os
import subprocess
import sys
import tempfile
from itertools import groupby
from pathlib import Path

from soulgit import Workspace
from tests.stress.crashes import DONE, Site, fork, git, wait

_AGENT = """n=0; while [ ! -e ../stop ]; do n=$((n + 1)); echo $n > memory.txt
git add -A; git -c user.name=Agent -c user.email=agent@example.org commit -qm "memory $n"; done"""


def race(folder, writers, updates, agent, apart=False):
    """With `apart`, each writer has a soul of its own. Returns the agent's commits and the longest wait, in turns."""
    root = Site(folder, linked=False).root
    names = [f"p{writer}" if apart else "main" for writer in range(writers)]
    for name in names if apart else ():
        Workspace.open(root).create_personality(name)
    start = git(root, "rev-parse", "HEAD").strip()

    def write(writer):
        ws = Workspace.open(root, names[writer])
        for number in range(updates):
            ws.update("notes", add=f"Rule {writer} {number}", reason=f"{writer} {number}", create=True)

    loop = agent and subprocess.Popen(
        ["sh", "-c", _AGENT], cwd=root, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    try:
        statuses = [wait(pid) for pid in [fork(lambda writer=writer: write(writer)) for writer in range(writers)]]
    finally:
        (folder / "stop").touch()
        if loop:
            loop.wait()
    assert statuses == [DONE] * writers

    assert not git(root, "log", "--author=Agent", "--oneline", "--", "*SOUL.md"), "the agent reverted or swept a soul"
    assert not git(root, "log", "--invert-grep", "--grep=^memory", "--oneline", "--", "memory.txt")
    for name in set(names):
        ws = Workspace.open(root, name)
        expected = {f"Rule {w} {n}" for w in range(writers) if names[w] == name for n in range(updates)}
        assert {rule.text for rule in ws.soul().by_key["notes"].rules} == expected
        assert [version.version for version in ws.log()] == list(range(len(expected) + 1, 0, -1))
        assert not ws.proposals()
    assert not git(root, "diff", "--", "*SOUL.md")
    git(root, "fsck", "--strict")
    reasons = git(root, "log", "--reverse", "--format=%(trailers:key=Soul-Reason,valueonly,separator=)", f"{start}..")
    turns = [line.split()[0] for line in reasons.splitlines() if line]
    waits = []
    for writer in set(turns):
        others = [len(list(run)) for own, run in groupby(turns, writer.__eq__) if not own]
        waits += others[:-1] if turns[-1] != writer else others
    return len(reasons.splitlines()) - len(turns), max(waits, default=0)


def main(writers=8, updates=100):
    with tempfile.TemporaryDirectory() as name:
        os.environ["HOME"] = name
        for number, (agent, apart) in enumerate([(False, False), (True, False), (True, True)]):
            commits, longest = race(Path(name).resolve() / str(number), writers, updates, agent, apart)
            print(
                f"{writers} x {updates}, {apart=}: none lost; {commits} agent commits; longest wait {longest} turns",
                flush=True,
            )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
