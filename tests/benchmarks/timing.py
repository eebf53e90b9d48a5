"""Timing two pieces of work in turns, and printing them as a row of a table."""

import os
import resource
import statistics
import subprocess
import sys
import time
from pathlib import Path

SOULGIT = str(Path(sys.executable).with_name("soulgit"))
TRIVIAL = "import pygit2, typer\ndef main(name: str = ''): pass\ntyper.run(main)"


def run(*command):
    return subprocess.run([*map(str, command)], check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def measured(work):
    """Its wall-clock seconds and its CPU seconds, with those of the programs that it starts."""
    start, cpu = time.perf_counter(), cpu_time()
    work()
    return time.perf_counter() - start, cpu_time() - cpu


def cpu_time():
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def command(*words, before=None):
    """Something to time. `before` prepares each run, untimed, and may return more words."""

    def timed():
        more = (before() if before else None) or ()
        return measured(lambda: run(*words, *more))

    return timed


def row(work, target, ours, theirs, runs=9):
    for _ in range(min(runs // 2, 2)):  # caches, bytecode and the quick path's answer
        ours(), theirs()
        time.sleep(0.05)
    times = [(*ours(), *theirs()) for _ in range(runs)]
    wall, cpu, base_wall, base_cpu = map(statistics.median, zip(*times, strict=True))
    verdict = "met" if wall / base_wall <= target else "missed"
    cells = f"{wall * 1000:,.0f} ms", f"{base_wall * 1000:,.0f} ms", f"{wall / base_wall:.2f}", f"{cpu / base_cpu:.2f}"
    print(f"| {work} | {' | '.join(cells)} | {target} | {verdict} |")


def heading(text):
    print(f"\n{text}\n\n| Work | soulgit | Baseline | Ratio | In CPU time | Target | |\n|---|--:|--:|--:|--:|--:|---|")


def plan():
    return f"Follow plan {os.urandom(4).hex()} today."
