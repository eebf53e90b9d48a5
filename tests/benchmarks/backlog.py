"""The rows of `make bench` on a long inbox."""

import os
import random
import shutil
import subprocess
import threading
from functools import cache

import histories
import httpx
from timing import SOULGIT, command, heading, measured, plan, row, run

from soulgit import Workspace
from soulgit.soul.edit import add_rule
from soulgit.store.trailers import Trailers
from soulgit.web.server import Server

WAITING = 1000


def backlog(built):
    heading(f"With {WAITING:,} proposals waiting, against an empty inbox")
    folders = [fresh_copy(built(100), name) for name in ("backlog-full", "backlog-empty")]
    fill(folders[0])

    def both(*words, before=lambda folder: None):
        return [
            command(SOULGIT, "-C", folder, *words, before=lambda folder=folder: before(folder)) for folder in folders
        ]

    row("`proposals`", 3, *both("proposals"), 5)
    row("`proposals`, just after an approval in the same section", 3, *both("proposals", before=approve_one), 5)
    row("`status`, likewise", 2, *both("status", before=approve_one), 5)
    row("`sync` of one edit", 2, *both("sync", before=edit), 5)
    with Browser(folders[0]) as full, Browser(folders[1]) as empty:
        row("The browser's list", 3, full.timed, empty.timed)
        row("The same, just after an approval by another program", 3, full.after_approval, empty.after_approval)

    heading("Deciding, and one large proposal")
    ids = [proposal.id for proposal in Workspace.open(folders[0]).proposals()]

    def rejecting(count):
        return command(SOULGIT, "-C", folders[0], "reject", before=lambda: [ids.pop() for _ in range(count)])

    row("`reject` of 100; of one", 3, rejecting(100), rejecting(1), 3)
    large = fresh_copy(built(100), "backlog-large")
    id = rewrite(large)

    def forget():
        shutil.rmtree(large / ".git/soulgit/cache", ignore_errors=True)

    soulgit = SOULGIT, "-C", large
    first, diff = command(*soulgit, "proposals", before=forget), command(*soulgit, "diff", id, before=forget)
    row("`proposals` with a rewritten 1 MB soul, no cache; `diff` of it", 1, cache(first), cache(diff), 1)  # once each
    row("`proposals` with it again; with an empty inbox", 1.3, command(*soulgit, "proposals"), both("proposals")[1], 3)


def fresh_copy(folder, name):
    shutil.rmtree(folder.with_name(name), ignore_errors=True)
    return shutil.copytree(folder, folder.with_name(name))


def fill(folder):
    """Each adds another rule to the same section."""
    ws, rng = Workspace.open(folder), random.Random(0)
    soul, stream = ws.soul(), []
    for number in range(WAITING):
        branch = f"proposal/main/strategy-{number}"
        message = Trailers("agent", "an idea", ("main",), branch=branch).message("main: change Strategy").encode()
        data = add_rule(soul, "strategy", histories.rule(rng)).to_bytes()
        stream.append(
            b"commit refs/heads/%s\ncommitter Bench <b@example.org> %d +0000\n"
            % (branch.encode(), 1_700_000_000 + number)
            + b"data %d\n%s\nfrom refs/heads/main^0\n" % (len(message), message)
            + b"M 100644 inline SOUL.md\ndata %d\n%s\n" % (len(data), data)
        )
    subprocess.run(["git", "-C", folder, "fast-import", "--quiet"], input=b"".join(stream), check=True)


def approve_one(folder):
    ws = Workspace.open(folder)
    ws.approve(ws.propose("strategy", add=f"Follow plan x{os.urandom(4).hex()}.", reason="x").proposal.id)


def edit(folder):
    ws = Workspace.open(folder)
    if "empty" in folder.name:
        ws.reject(*(proposal.id for proposal in ws.proposals()), discard=True)
    (folder / "SOUL.md").write_text(add_rule(ws.soul(), "strategy", f"Try plan x{os.urandom(4).hex()}.").text)


def rewrite(folder):
    """The id of a proposal that replaces every rule of a soul of nearly 1 MB."""
    ws, rng = Workspace.open(folder), random.Random(0)
    text = ws.soul().text
    old, new = (text + "\n## Notes\n" + "".join(f"- {histories.rule(rng)}\n" for _ in range(13_000)) for _ in range(2))
    ws.commit("grow", text=old)
    return ws.propose(text=new, reason="rewrite").proposal.id


class Browser:
    def __init__(self, folder):
        self._folder = folder
        self._server = Server(Workspace.open(folder), port=0)
        self._thread = threading.Thread(target=self._server.run)
        headers = {"Authorization": f"Bearer {self._server.address.token}"}
        self._client = httpx.Client(base_url=self._server.address.origin, headers=headers, trust_env=False, timeout=120)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._client.close()
        self._server.stop()
        self._thread.join()

    def timed(self):
        return measured(lambda: self._client.get("/").raise_for_status())

    def after_approval(self):
        id = Workspace.open(self._folder).propose("strategy", add=plan(), reason="x").proposal.id
        run(SOULGIT, "-C", self._folder, "approve", id)
        return self.timed()
