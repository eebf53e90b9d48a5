"""Timing two pieces of work in turns, and printing them as a row of a table."""

import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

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
    for _ in range(min(runs // 2, 2)):  # caches, bytecode and the quick path's answer
        ours(), theirs()
        time.sleep(0.05)
    ours, theirs = (statistics.median(times) for times in zip(*((ours(), theirs()) for _ in range(runs)), strict=True))
    verdict = "met" if ours / theirs <= target else "missed"
    print(f"| {work} | {ours * 1000:,.0f} ms | {theirs * 1000:,.0f} ms | {ours / theirs:.2f} | {target} | {verdict} |")


def heading(text):
    print(f"\n{text}\n\n| Work | soulgit | Baseline | Ratio | Target | |\n|---|--:|--:|--:|--:|---|")


def plan():
    return f"Follow plan {os.urandom(4).hex()} today."
