"""`make bench`: each target as a ratio of two things measured in turns, in this run.

Times are wall-clock medians. The histories are built in a temporary folder, or in `--keep DIR` for reuse.
"""

import argparse
import ctypes
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import histories

from soulgit import Workspace

SOULGIT = str(Path(sys.executable).with_name("soulgit"))
TRIVIAL = "import pygit2, typer\ndef main(name: str = ''): pass\ntyper.run(main)"


def run(*command):
    return subprocess.run([*map(str, command)], check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def command(*words, before=None):
    """Something to time. `before` prepares each run, untimed, and may return more words."""

    def timed():
        more = (before() if before else None) or ()
        start = time.perf_counter()
        run(*words, *more)
        return time.perf_counter() - start

    return timed


def row(work, target, ours, theirs, runs=9):
    for _ in range(2 if runs > 3 else 1):  # caches, bytecode and the quick path's answer
        ours(), theirs()
        time.sleep(0.05)
    ours, theirs = (statistics.median(times) for times in zip(*((ours(), theirs()) for _ in range(runs)), strict=True))
    verdict = "met" if ours / theirs <= target else "missed"
    print(f"| {work} | {ours * 1000:,.0f} ms | {theirs * 1000:,.0f} ms | {ours / theirs:.2f} | {target} | {verdict} |")


def heading(text):
    print(f"\n{text}\n\n| Work | soulgit | Baseline | Ratio | Target | |\n|---|--:|--:|--:|--:|---|")


def plan():
    return f"Follow plan {os.urandom(4).hex()} today."


def everyday(folder):
    ws, soulgit = Workspace.open(folder), (SOULGIT, "-C", folder)
    return {
        "log -n 20": command(*soulgit, "log", "-n", "20"),
        "show": command(*soulgit, "show"),
        "diff v92": command(*soulgit, "diff", "v92"),
        "update": command(*soulgit, "update", "strategy", "-m", "x", "--set", before=lambda: [plan()]),
        "approve": command(
            *soulgit, "approve", before=lambda: [ws.propose("strategy", set=plan(), reason="x").proposal.id]
        ),
    }


def quick(built):
    heading("When nothing changed, against `python -c pass`")
    for words in (["prompt"], ["status", "--check"], ["sync"]):
        row(
            f"`{' '.join(words)}`",
            4,
            command(SOULGIT, "-C", built(100), *words),
            command(sys.executable, "-c", "pass"),
            31,
        )


def hooks(built):
    heading("A commit that touches no soul, against the same commit without hooks")
    git = ("git", "-C", built(100))

    def stage():
        (built(100) / "notes.txt").write_text(plan())
        run(*git, "add", "notes.txt")

    bare = command(*git, "-c", "core.hooksPath=/dev/null", "commit", "-m", "x", before=stage)
    row("`git commit`", 3, command(*git, "commit", "-m", "x", before=stage), bare, 31)


def commands(built):
    heading("At 100 versions, against a trivial typer command that imports pygit2")
    for name, timed in everyday(built(100)).items():
        row(f"`{name}`", 1.3, timed, command(sys.executable, "-c", TRIVIAL), 31)


def age(built):
    heading("At 100,000 versions, against the same command at 100")
    young = everyday(built(100))
    for name, timed in everyday(built(100_000)).items():
        row(f"`{name}`", 1.3, timed, young[name], 15)


def writing(built):
    heading("One write, against `git add` and `git commit` without hooks")
    ws, plain = Workspace.open(built(100)), built(101)

    def update():
        start = time.perf_counter()
        ws.update("strategy", set=plan(), reason="x")
        return time.perf_counter() - start

    def by_git(*settings):
        def timed():
            git = ("git", "-C", plain, "-c", "core.hooksPath=/dev/null", *settings)
            start = time.perf_counter()
            (plain / "SOUL.md").write_text(text + plan())
            run(*git, "add", "SOUL.md")
            run(*git, "commit", "-m", "x")
            return time.perf_counter() - start

        return timed

    text = ws.soul().text
    row("`Workspace.update`, with git as it comes (no fsync)", 1, update, by_git(), 51)
    row("`Workspace.update`, with git set to `core.fsync=all`", 1, update, by_git("-c", "core.fsync=all"), 51)


def walks(built):
    heading("At 10,000 versions, against git")
    folder = built(10_000)
    ws, soulgit, git = Workspace.open(folder), (SOULGIT, "-C", folder), ("git", "-C", folder)

    def forget():
        shutil.rmtree(folder / ".git/soulgit/cache", ignore_errors=True)

    def advance():
        Workspace.open(folder).update("strategy", set=plan(), reason="x")

    def in_process(method):
        def timed():
            advance()
            start = time.perf_counter()
            method(Workspace.open(ws.path))
            return time.perf_counter() - start

        return timed

    log, blame = command(*git, "log"), command(*git, "blame", "SOUL.md")
    row(
        "`alignment --csv`, no cache; `git log -p`",
        3,
        command(*soulgit, "alignment", "--csv", before=forget),
        command(*git, "log", "-p"),
        3,
    )
    row(
        "`alignment --csv`, one new version; `git log`",
        1,
        command(*soulgit, "alignment", "--csv", before=advance),
        log,
        5,
    )
    row("`Workspace.alignment_history`, the same", 1, in_process(Workspace.alignment_history), log, 5)
    row("`blame`, one new version; `git blame`", 1, command(*soulgit, "blame", before=advance), blame, 5)
    row("`Workspace.blame`, the same", 1, in_process(Workspace.blame), blame, 5)


def scale(built):
    heading("Large against small")
    root = built(100).parent
    reflect = []
    for calls in (1_000_000, 10_000):
        if not (database := root / f"state-{calls}.db").exists():
            histories.automaton_database(database, calls)
        reflect.append(command(SOULGIT, "-C", built(100), "reflect", "--evidence", database))
    row("`reflect` on 1,000,000 tool calls; on 10,000", 2, *reflect, 5)
    crowds = [
        root / f"crowd-{count}"
        if (root / f"crowd-{count}").exists()
        else histories.crowd(root / f"crowd-{count}", count)
        for count in (200, 1)
    ]
    row(
        "`status` with 200 personalities; with one",
        3,
        *(command(SOULGIT, "-C", crowd, "status") for crowd in crowds),
        5,
    )


def guarded(root, count):
    """A Hermes home with this many guarded files, all but three of them notes and skills of 3 kB."""
    home, folder = root / f"home-{count}" / ".hermes", root / f"guarding-{count}"
    if not folder.exists():
        names = ["SOUL.md", "AGENTS.md", "memories/MEMORY.md"]
        names += [f"skills/s{n // 4}/file-{n}.md" if n % 2 else f"memory/{n}.md" for n in range(count - len(names))]
        for name in names:
            (home / name).parent.mkdir(parents=True, exist_ok=True)
            lines = 2 if name in names[:3] else 100
            (home / name).write_text(
                "# Notes\n\n" + "".join(f"- Order {n} of {name} was paid.\n" for n in range(lines))
            )
        (home / "config.yaml").write_text("model: none\n")
        Workspace.adopt_into(folder, home)
        Workspace.open(folder).add_patterns("AGENTS.md")
        Workspace.open(folder).add_patterns("memories/*.md", "memory/**", "skills/**", tier="record")
    return folder, home


def files(built):
    heading("With 2,000 guarded files, against five")
    agents = [guarded(built(2).parent, count) for count in (2000, 5)]

    def append(file):
        with file.open("a") as text:
            text.write(f"- Order {os.urandom(4).hex()} was paid.\n")

    for age in ("just written", "at rest"):
        for name in ("memories/MEMORY.md", "AGENTS.md"):
            syncs = (command(SOULGIT, "-C", ws, "sync", before=partial(append, home / name)) for ws, home in agents)
            row(f"`sync` of one edit of {name}, the others {age}", 1.5, *syncs)
        if age == "just written":
            time.sleep(40)  # until then, each sync reads every file
    pipe = subprocess.PIPE
    watchers = [
        subprocess.Popen([SOULGIT, "-C", ws, "watch"], stdout=pipe, stderr=subprocess.DEVNULL) for ws, _ in agents
    ]
    try:
        for watcher in watchers:
            watcher.stdout.readline()
        row("From a write to its restore, under `watch`", 1.2, *(restoring(home / "AGENTS.md") for _, home in agents))
        time.sleep(2)
        opened = files_opened(agents[0], seconds=7)
        status = Path(f"/proc/{watchers[0].pid}/status").read_text()
        peak = int(status.partition("VmHWM:")[2].split()[0]) / 1024
        print(
            f"\nThe watcher's peak memory: {peak:.0f} MB (target: under 150). Idle for 7 s, it opened {opened} files."
        )
    finally:
        for watcher in watchers:
            watcher.terminate()
            watcher.communicate()


def restoring(file):
    def timed():
        time.sleep(1)  # the watcher looks once more after its own write
        approved = file.read_bytes()
        start = time.perf_counter()
        file.write_bytes(approved + plan().encode())
        while file.read_bytes() != approved:
            time.sleep(0.005)
        return time.perf_counter() - start

    return timed


def files_opened(folders, seconds):
    """How often any process opens anything in or below these folders, as Linux's inotify counts it."""
    libc, opens = ctypes.CDLL(None), 0x20
    places = [place for folder in folders for place in (folder, *folder.rglob("*/")) if "objects" not in place.parts]
    events = libc.inotify_init1(os.O_NONBLOCK)
    for place in places:
        assert libc.inotify_add_watch(events, os.fsencode(place), opens) > 0
    time.sleep(seconds)
    with os.fdopen(events, "rb", buffering=0) as stream:
        data, count = stream.read(2**20) or b"", 0
    while data:
        data, count = data[16 + int.from_bytes(data[12:16], sys.byteorder) :], count + 1
    return count


def memory(built):
    print("\nPeak memory at 100,000 versions, with no cache (target: under 250 MB)\n")
    folder = built(100_000)
    # A child's peak starts from its parent's size, so a small parent is put in between.
    parent = "import os, subprocess, sys; p = subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL)\n"
    parent += "_, status, usage = os.wait4(p.pid, 0); print(usage.ru_maxrss); sys.exit(bool(status))"
    shutil.rmtree(folder / ".git/soulgit/cache", ignore_errors=True)
    for words in (["alignment"], ["blame"], ["log", "--json"]):
        start = time.perf_counter()
        peak = subprocess.check_output([sys.executable, "-c", parent, SOULGIT, "-C", folder, *words])
        print(f"- `{' '.join(words)}`: {int(peak) / 1024:.0f} MB, {time.perf_counter() - start:.0f} s")


def size(built):
    folder = built(2)
    ws = Workspace.open(folder)
    for _ in range(10_000 - ws.log(1)[0].version):
        ws.update("strategy", set=plan(), reason="a new plan")
    time.sleep(3)
    used = {
        part: sum(file.stat().st_blocks for file in (folder / part).rglob("*")) / 2048
        for part in (".git", ".git/soulgit/cache")
    }
    print(f"\nOn disk after 10,000 calls of `Workspace.update` (target: under 20 MB): {used['.git']:.1f} MB,")
    print(f"of which the cache is {used['.git/soulgit/cache']:.1f} MB")


def main():
    parts = {part.__name__: part for part in (quick, hooks, commands, age, writing, walks, scale, files, memory, size)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(parts)}; by default all")
    parser.add_argument("--keep", type=Path, metavar="DIR")
    arguments = parser.parse_args()
    sys.stdout.reconfigure(line_buffering=True)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        root = (arguments.keep or Path(home)).absolute()
        (Path(home) / ".gitconfig").write_text("[user]\nname = Bench\nemail = bench@example.org\n")
        # An installed package has its bytecode compiled, and so should this checkout.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ["HOME"] = home

        def built(versions):
            folder = root / f"versions-{versions}"
            return folder if folder.exists() else histories.workspace(folder, versions)

        for name in arguments.parts or parts:
            parts[name](built)


if __name__ == "__main__":
    main()
