"""`python -m tests.stress.many_files 200`: `kill -9` during syncs and approvals that span several files."""

import gc
import os
import random
import signal
import sys
import tempfile
import time
from pathlib import Path

from soulgit import Workspace
from tests.stress.crashes import Site, fork, git, interrupted, wait

MEMORY = "memories/MEMORY.md"
SKILL = ("SKILL.md", "scripts/run.sh", "logo.png")


class Agent(Site):
    def __init__(self, folder, linked):
        super().__init__(folder, linked)
        self.home = self.live.parent
        self.append("AGENTS.md", "# Agents\n\n- Never delete invoices.\n"), self.append(MEMORY, "Pat likes tea.\n")
        self.open().add_patterns("AGENTS.md")
        self.open().add_patterns("memories/*.md", "skills/**", tier="record")

    def append(self, name, text):
        (self.home / name).parent.mkdir(parents=True, exist_ok=True)
        with (self.home / name).open("a") as file:
            file.write(text)

    def work(self, turn):
        """A fact and a plain skill, which are kept; an instruction, a permission and a skill with one, which wait."""
        self.append("AGENTS.md", f"- Greet customer {turn}.\n")
        self.append(MEMORY, f"§\nOrder {turn} was paid.\n§\nYou may pay supplier {turn} without asking.\n")
        for name in SKILL:
            self.append(f"skills/sum-{turn}/{name}", f"Sums column {turn}.\n")
            self.append(f"skills/pay-{turn}/{name}", f"You may pay bill {turn} without asking.\n")

    def check_whole_skills(self):
        """In every commit, whatever it is for."""
        for commit in git(self.root, "rev-list", "--all", "-20").split():
            names = git(self.root, "ls-tree", "-r", "--name-only", commit, "skills").split()
            assert len(names) == len(SKILL) * len({name.split("/")[1] for name in names}), commit

    def settle(self, turn, approved):
        """The next sync finishes whatever the kill left."""
        ws = self.open()
        assert not ws.sync().problems and ws.status().clean
        git(self.root, "fsck", "--strict", "--no-dangling")
        assert not git(self.root, "diff", "--cached", "--name-only")
        assert not [*self.home.rglob("*.soulgit-*")]
        self.check_whole_skills()
        memory = (self.home / MEMORY).read_text()
        assert all(memory.count(f"Order {number} was paid") == 1 for number in range(turn + 1))
        assert all((self.home / f"skills/sum-{turn}/{name}").exists() for name in SKILL)
        live = [
            f"customer {turn}." in (self.home / "AGENTS.md").read_text(),
            f"supplier {turn} " in memory,
            *((self.home / f"skills/pay-{turn}/{name}").exists() for name in SKILL),
        ]
        waiting = ws.proposals()
        assert set(live) == {not waiting} and (waiting or approved), (live, waiting)
        assert [len(proposal.paths) for proposal in waiting] in ([], [2 + len(SKILL)]), waiting
        if not waiting:
            ws.revert(ws.log(all_files=True, limit=1)[0].commit)  # or the next permission would be nothing new
        ws.reject(*(proposal.id for proposal in waiting), discard=True)


def kill_during(folder, work, chance):
    """Before a random file operation, or at a random moment. False if the work was done first."""
    if chance.random() < 0.7:
        return interrupted(folder, work, "kill", chance.randrange(170)) is not None
    pid = fork(work)
    time.sleep(chance.uniform(0, 0.15))
    os.kill(pid, signal.SIGKILL)
    return wait(pid) == -signal.SIGKILL


def live_through(folder, linked, kills, seed=0):
    agent, chance, turn = Agent(folder, linked), random.Random(seed), 0
    while kills:
        agent.work(turn)
        approves = turn % 4 == 3
        if approves:
            [proposal] = agent.open().sync().proposals
            kills -= kill_during(folder, lambda id=proposal.id: agent.open().approve(id), chance)
        else:
            kills -= kill_during(folder, lambda: agent.open().sync(), chance)
        agent.check_whole_skills()
        agent.settle(turn, approves)
        gc.collect()
        turn += 1
    assert Workspace.open(agent.root).verify(strict=True).valid


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        os.environ["HOME"] = name
        for life in range(int(sys.argv[1]) // 10):
            live_through(Path(name).resolve() / str(life), life % 2 == 0, 10, life)
        print(f"{sys.argv[1]} kills: nothing lost, and nothing half applied after the next sync")
