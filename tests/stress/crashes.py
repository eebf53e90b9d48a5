"""Interrupted writes: `python -m tests.stress.crashes 200` at random moments, or `kill|term|error` at every step.

`full` fills TMPDIR, which must be a small file system of its own. The test suite runs small parts of this.
Processes are forked, so that every interruption lands in soulgit's own work and not in Python's start-up.
"""

import errno
import gc
import os
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import traceback
from contextlib import suppress
from itertools import count
from pathlib import Path

from soulgit import SoulgitError, Workspace
from soulgit.machine.state import Link

_CHANGES = {"os.rename", "os.link", "os.remove", "os.mkdir", "os.rmdir", "os.symlink", "os.utime"}
DONE, REFUSED, BUG = 0, 1, 3


def git(root, *arguments):
    identity = ["-c", "user.name=Pat", "-c", "user.email=pat@example.org"]
    done = subprocess.run(["git", *identity, *arguments], cwd=root, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def fork(work):
    gc.collect()  # closes the caches: a SQLite connection must not cross a fork
    if pid := os.fork():
        return pid
    status = BUG
    try:
        work()
        status = DONE
    except SoulgitError as error:
        os.write(2, f"refused: {error.message}\n".encode() if os.environ.get("SOULGIT_DEBUG") else b"")
        status = REFUSED
    except BaseException:
        os.write(2, traceback.format_exc().encode())
    finally:
        os._exit(status)


def wait(pid):
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])


class Site:
    """A workspace, and the file that its agent reads."""

    def __init__(self, folder, linked):
        self.folder, self.root = folder, folder / "workspace"
        self.live = folder / "agent" / "SOUL.md" if linked else self.root / "SOUL.md"
        ws = Workspace.init(self.root, genesis="Keep accurate books.", name="Ada")
        git(self.root, "config", "gc.auto", "0")  # a detached `git gc` would outlive the folder
        if linked:
            self.live.parent.mkdir()
            ws._context.machine.set_link("main", Link(self.live, "file", self.live.parent))
            ws.sync()

    def open(self):
        return Workspace.open(self.root)

    def edit(self, rule):
        """As the agent would, behind soulgit's back."""
        draft = self.folder / "draft"
        draft.write_text(self.live.read_text().replace("## Boundaries\n", f"## Boundaries\n- {rule}\n"))
        draft.replace(self.live)

    def check(self, reasons=(), edits=()):
        """The next command is a read. `reasons` were acknowledged, and `edits` were made in the live file."""
        git(self.root, "fsck", "--strict", "--no-dangling")
        ws = self.open()
        log = ws.log()
        assert [version.version for version in log] == list(range(len(log), 0, -1))
        assert set(reasons) <= {version.reason for version in log}
        assert not [lock for lock in (self.root / ".git").rglob("*.lock") if "soulgit" not in lock.parent.parts[-2:]]
        assert not git(self.root, "diff", "--cached", "--name-only")

        def without_edits(text):
            return "".join(line for line in text.splitlines(keepends=True) if not line.startswith("- Edit"))

        for file in {self.live, self.root / "SOUL.md"}:
            text = without_edits(file.read_text())
            assert any(text == without_edits(ws.soul(version.commit).text) for version in log), f"{file} is no version"
        texts = [self.live.read_text(), ws.soul().text]
        for proposal in ws.proposals(all=True):
            if proposal.source == "external":
                assert proposal.sections == ["boundaries"], f"nobody made this edit: {proposal}"
                texts.append(ws.soul(proposal.id).text)
        assert all(any(f"- {rule}\n" in text for text in texts) for rule in edits)

    def check_usable(self):
        ws = self.open()
        assert ws.update("personality", set="Calm after the storm.", reason="after").result == "committed"
        assert self.live.read_bytes() == ws.soul().to_bytes()
        assert not git(self.root, "status", "--porcelain")
        assert self.live.parent == self.root or [*self.live.parent.iterdir()] == [self.live]


def _proposed(site):
    return site.open().propose("values", add="Be brief", reason="proposed").proposal.id


def _packed(site):
    proposal = _proposed(site)
    git(site.root, "pack-refs", "--all")
    return proposal


# What comes first, and the command that is interrupted.
SCENES = {
    "update": (lambda site: None, lambda ws, _: ws.update("strategy", set="Go slowly.", reason="done")),
    "update, edited": (lambda site: site.edit("Edit"), lambda ws, _: ws.update("strategy", set="Go", reason="done")),
    "commit": (lambda site: site.edit("Edit"), lambda ws, _: ws.commit("done")),
    "propose": (lambda site: None, lambda ws, _: ws.propose("values", add="Be brief", reason="proposed")),
    "approve": (_proposed, lambda ws, proposal: ws.approve(proposal)),
    "reject": (_packed, lambda ws, proposal: ws.reject(proposal, reason="no")),
    "sync": (lambda site: site.edit("Edit"), lambda ws, _: ws.sync()),
}  # fmt: skip


def _fail():
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


FAULTS = {
    "kill": lambda: os.kill(os.getpid(), signal.SIGKILL),
    "term": lambda: os.kill(os.getpid(), signal.SIGTERM),
    "error": _fail,
}


def interrupted(folder, work, fault, step):
    """Run `work` with a fault before its nth change below `folder`. Returns its status; None if it has fewer."""
    reached, report = os.pipe()

    def child():
        steps = count()

        def hook(event, arguments):
            writes = event in _CHANGES or (event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR))
            if writes and str(arguments[0]).startswith(str(folder)) and next(steps) == step:
                os.write(report, b"!")
                FAULTS[fault]()

        sys.addaudithook(hook)
        work()

    status = wait(fork(child))
    os.close(report)
    with os.fdopen(reached, "rb") as pipe:
        if pipe.read():
            return status
    assert status == DONE
    return None


def at_every_step(folder, scene, fault, linked, stride=1):
    """Returns how many steps were tried."""
    site, saved = Site(folder / "site", linked), folder / "saved"
    prepare, command = SCENES[scene]
    prepared = prepare(site)
    edits = ["Edit"] if "- Edit" in site.live.read_text() else []
    gc.collect()
    shutil.copytree(site.folder, saved)
    for tried, step in enumerate(range(len(scene) % stride, 1000, stride)):
        status = interrupted(folder, lambda: command(site.open(), prepared), fault, step)
        if status is None:
            return tried
        try:
            assert status != BUG
            if fault == "term":
                assert not (site.root / ".git/soulgit/journal.json").exists()
            site.check(edits=edits)
            ws = site.open()
            if scene.startswith(("update", "commit")) and status >= 0:
                assert (ws.log()[0].reason == "done") == (status == DONE)
            if fault == "term" and len(ws.log()) > 1:
                assert site.live.read_bytes() == ws.soul().to_bytes()
            if prepared:
                assert [proposal.id for proposal in ws.proposals(all=True)] == [prepared]
            site.check_usable()
            site.check(edits=edits)
        except BaseException as error:
            error.add_note(f"{scene}, {fault} at step {step}, linked={linked}")
            raise
        del ws
        gc.collect()
        shutil.rmtree(site.folder)
        shutil.copytree(saved, site.folder)
    raise AssertionError("the command never ends")


def init_at_every_step(folder, fault, stride=1):
    for tried, step in enumerate(range(0, 1000, stride)):
        root = folder / str(step)

        def init(root=root):
            return Workspace.init(root, genesis="Keep accurate books.", name="Ada", creator="pat")

        status = interrupted(folder, init, fault, step)
        if status is None:
            return tried
        assert status != BUG, step
        ws = init()
        assert [version.source for version in ws.log()] == ["genesis"], step
        assert ws.has_hooks() and not git(root, "status", "--porcelain"), step
        assert not [*(root / ".git").glob("*.lock")], step
        git(root, "fsck", "--strict")
    raise AssertionError("the command never ends")


def on_a_full_disk(folder, scene):
    """Run a command with one more free block each time, until it succeeds. Returns how often it was refused."""
    assert shutil.disk_usage(folder.parent).total <= 16 * 2**20, "set TMPDIR to a file system of a few MB"
    site, (prepare, command) = Site(folder, linked=True), SCENES[scene]
    prepared, refusals = prepare(site), 0
    edits = ["Edit"] if "- Edit" in site.live.read_text() else []

    def work():
        result = command(site.open(), prepared)
        if problems := getattr(result, "problems", None):
            raise SoulgitError("sync", problems[0], "")

    while True:
        before = site.open().log()
        gc.collect()
        (folder / "ballast").write_bytes(bytes(shutil.disk_usage(folder).free - refusals * 4096))
        status = wait(fork(work))
        assert wait(fork(lambda: site.open().log())) == DONE
        (folder / "ballast").unlink()
        site.check(edits=edits)
        if status == DONE:
            site.check_usable()
            return refusals
        assert status == REFUSED and site.open().log() == before
        refusals += 1


def _work(site, chance, turn, report):
    for number in count():
        ws, name = site.open(), f"{turn}.{number}"
        action = chance.choice(["update", "update", "propose", "approve", "reject", "sync"])
        waiting = ws.proposals() if action in ("approve", "reject") else []
        if action == "update":
            ws.update("strategy", set=f"Step {name}.", reason=name)
            os.write(report, f"{name}\n".encode())
        elif action == "propose":
            ws.propose("notes", add=f"Note {name}", reason=name, create=True)
        elif action == "sync":
            site.edit(f"Edit {name}")
            os.write(report, f"Edit {name}\n".encode())
            ws.sync()
        elif waiting and action == "approve" and waiting[0].source == "agent":
            os.write(report, f"{ws.approve(waiting[0].id).version.reason}\n".encode())
        elif waiting:
            ws.reject(waiting[0].id)


def at_random_moments(folder, linked, kills, seed=0):
    """Returns how many writes were acknowledged, and how many kills left a journal."""
    site, chance = Site(folder, linked), random.Random(seed)
    acknowledged, midway, journal = [], 0, site.root / ".git/soulgit/journal.json"
    for turn in range(kills):
        reports, report = os.pipe()
        pid = fork(lambda turn=turn, report=report: _work(site, random.Random(f"{seed} {turn}"), turn, report))
        os.close(report)
        with os.fdopen(reports) as pipe:
            lines = [pipe.readline()] if turn % 4 == 3 else []  # so that a slow machine gets somewhere too
            time.sleep(chance.uniform(0, 0.15))
            if turn % 2:  # most of a command is reading, so every other kill waits for a write to begin
                deadline = time.monotonic() + 5
                while not journal.exists() and time.monotonic() < deadline:
                    time.sleep(0.0005)
                time.sleep(chance.uniform(0, 0.006))
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
            assert wait(pid) == -signal.SIGKILL
            acknowledged += "".join([*lines, pipe.read()]).splitlines()
        midway += journal.exists()
        edits = [line for line in acknowledged if line.startswith("Edit")]
        site.check(set(acknowledged) - set(edits), edits)
    site.check_usable()
    return len(acknowledged), midway


def main(what):
    with tempfile.TemporaryDirectory() as name:
        os.environ["HOME"] = name
        folders = (Path(name).resolve() / str(number) for number in count())
        if what == "full":
            for scene in SCENES:
                print(f"{scene}: refused cleanly {on_a_full_disk(next(folders), scene)} times, then done", flush=True)
            return
        if what in FAULTS:
            print(f"init: {init_at_every_step(next(folders), what)} steps", flush=True)
            for scene, linked in [*((scene, False) for scene in SCENES), ("update", True), ("sync", True)]:
                print(f"{scene}, {linked=}: {at_every_step(next(folders), scene, what, linked)} steps", flush=True)
            return
        for linked in (True, False):
            # Checking reads every proposal, so four short lives are quicker than a long one.
            lives = [at_random_moments(next(folders), linked, int(what) // 4, seed) for seed in range(4)]
            writes, midway = map(sum, zip(*lives, strict=True))
            print(f"{what} kills, {linked=}: {midway} in mid-write, all {writes} acknowledged writes kept", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
