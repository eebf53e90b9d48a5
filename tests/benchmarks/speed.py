"""`make bench`: each target as a ratio of two things measured in turns, in this run.

The everyday parts run twice: for a soul alone, and for a Hermes agent with a policy and 200 guarded files.
Times are wall-clock medians. The histories are built in a temporary folder, or in `--keep DIR` for reuse.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import histories
from backlog import backlog
from many_files import files
from timing import SOULGIT, TRIVIAL, command, heading, measured, plan, row, run

from soulgit import Workspace

FIRST_RELEASE = "16440a0"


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
        row(f"`{name}`", 1.3, timed, command(sys.executable, "-c", TRIVIAL), 15)


def age(built):
    heading("At 100,000 versions, against the same command at 100")
    young = everyday(built(100))
    for name, timed in everyday(built(100_000)).items():
        row(f"`{name}`", 1.3, timed, young[name], 7)


def writing(built):
    heading("One write, against `git add` and `git commit` without hooks")
    ws, plain = Workspace.open(built(100)), built(101)
    git = ("git", "-C", plain, "-c", "core.hooksPath=/dev/null", "-c", "core.fsync=all")
    text = ws.soul().text

    def update():
        ws.update("strategy", set=plan(), reason="x")

    def by_git():
        (plain / "SOUL.md").write_text(text + plan())
        run(*git, "add", "SOUL.md")
        run(*git, "commit", "-m", "x")

    row("`Workspace.update`; git with `core.fsync=all`", 1, partial(measured, update), partial(measured, by_git), 51)


def cold_alignment(folder):
    def forget():
        shutil.rmtree(folder / ".git/soulgit/cache", ignore_errors=True)

    return command(SOULGIT, "-C", folder, "alignment", "--csv", before=forget), command(
        "git", "-C", folder, "log", "-p"
    )


def walks(built):
    heading("At 10,000 versions")
    folder = built(10_000)
    soulgit = SOULGIT, "-C", folder

    def advance():
        Workspace.open(folder).update("strategy", set=plan(), reason="x")

    row("`alignment --csv`, no cache; `git log -p`", 3, *cold_alignment(folder), 3)
    cached = command(*soulgit, "alignment", "--csv", before=advance)
    row("`alignment --csv`, one new version; the trivial command", 1.3, cached, command(sys.executable, "-c", TRIVIAL))
    blame = command("git", "-C", folder, "blame", "SOUL.md")
    row("`blame`, one new version; `git blame`", 1, command(*soulgit, "blame", before=advance), blame, 5)


def edits(built):
    heading("At 10,000 versions, of which each edits a rule")
    row("`alignment --csv`, no cache; `git log -p`", 8, *cold_alignment(built(10_000, rule_every=1)), 3)


def adopting(built):
    heading("A past of 1,000 versions, against the first release")
    soul = built(1000, rule_every=1) / "SOUL.md"
    with tempfile.TemporaryDirectory() as folder:
        release, project = Path(folder, "release.tar"), Path(__file__).parents[2]
        run("git", "-C", project, "archive", "-o", release, FIRST_RELEASE, "soulgit", "hooks")
        run("tar", "-xf", release, "-C", folder)
        run(sys.executable, "-m", "compileall", folder)

        def adopt(*program):
            return command(*program, "adopt", soul, before=lambda: ["-C", tempfile.mkdtemp(dir=folder)])

        row("`adopt`", 0.1, adopt(SOULGIT), adopt("env", f"PYTHONPATH={folder}", sys.executable, "-Pm", "soulgit"), 3)


def scale(built):
    heading("Large against small")
    root = built(100).parent
    reflect = []
    for calls in (1_000_000, 10_000):
        if not (database := root / f"state-{calls}.db").exists():
            histories.automaton_database(database, calls)
        reflect.append(command(SOULGIT, "-C", built(100), "reflect", "--evidence", database))
    row("`reflect` on 1,000,000 tool calls; on 10,000", 2, *reflect, 5)
    for kind, build in (("personalities", histories.crowd), ("Hermes profiles", histories.hermes_crowd)):
        crowds = [kept(root / f"{build.__name__}-{count}", partial(build, count=count)) for count in (200, 1)]
        row(f"`status` with 200 {kind}; with one", 3, *(command(SOULGIT, "-C", ws, "status") for ws in crowds), 5)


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


def kept(folder, build):
    if not folder.exists():
        build(folder)
    return folder


def history(root, versions, rule_every=10, files=0):
    def build(folder):
        histories.workspace(folder, versions, rule_every)
        if files:
            histories.guard(folder, files)

    return kept(root / f"versions-{versions}-{rule_every}-{files}", build)


TWICE = (quick, hooks, commands, age, writing, walks, memory)
ONCE = (backlog, edits, adopting, scale, files, size)


def main():
    parts = {part.__name__: part for part in (*TWICE, *ONCE)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(parts)}; by default all")
    parser.add_argument("--keep", type=Path, metavar="DIR")
    arguments = parser.parse_args()
    sys.stdout.reconfigure(line_buffering=True)
    # An installed package has its bytecode compiled, and so should this checkout.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        root = (arguments.keep or Path(scratch)).absolute()
        for name in arguments.parts or parts:
            for count in (0, 200) if parts[name] in TWICE else (0,):
                # A home of its own, or one part's agents would be known to the next.
                os.environ["HOME"] = tempfile.mkdtemp(dir=scratch)
                (Path.home() / ".gitconfig").write_text("[user]\nname = Bench\nemail = bench@example.org\n")
                print(f"\n## {name}{', with a policy and 200 guarded files' * bool(count)}")
                parts[name](partial(history, root, files=count))


if __name__ == "__main__":
    main()
