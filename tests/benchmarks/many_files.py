"""The part of `make bench` with 2,000 guarded files."""

import ctypes
import os
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import histories
from timing import SOULGIT, command, heading, measured, plan, row


def files(built):
    heading("With 2,000 guarded files, against five")
    folders = [built(2, files=count) for count in (2000, 5)]
    agents = [(folder, histories.home_of(folder)) for folder in folders]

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
    def write_and_wait():
        approved = file.read_bytes()
        file.write_bytes(approved + plan().encode())
        while file.read_bytes() != approved:
            time.sleep(0.005)

    def timed():
        time.sleep(1)  # the watcher looks once more after its own write
        return measured(write_and_wait)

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
