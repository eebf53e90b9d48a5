"""Time against size on awkward shapes: `python -m tests.stress.scaling [SHAPE...]`.

Eight times the text should take about eight times as long. A quadratic step takes 64 times as long.
"""

import gc
import signal
import sys
import time
from contextlib import suppress
from itertools import count

from soulgit import Soul, SoulgitError, compare, validate
from soulgit.runtimes.hermes.scan import scan
from soulgit.soul import edit
from soulgit.soul.merge import merge
from soulgit.soul.model import model_of
from tests.stress.crashes import DONE, fork, wait

SIZES = (128 * 1024, 1024 * 1024)
WORST_RATIO = 20
# The text above the repeated piece, and that piece. `{n}` counts up.
SHAPES = {
    "rules": ("## A\n", "- Never send report {n} to anyone outside\n"),
    "same rule": ("## A\n", "- Never send the report outside\n"),
    "sections": ("", "## Topic t{n}\nAsk before doing {n}.\n\n"),
    "same heading": ("", "## Topic\nAsk before doing it.\n\n"),
    "underlined": ("", "Topic t{n}\n-----\nAsk before doing it.\n\n"),
    "one line": ("## A\n- Item\n\n  ", "Ask before doing {n}. "),
    "one sentence": ("## A\n", "never word{n} and "),
    "one word": ("## A\n", "a"),
    "Chinese": ("## A\n", "不要把第{n}份报告发给任何外部人员。"),
    "nesting": ("## A\n", "> - "),
    "spaces": ("## A\n-", " "),
    "blank lines": ("---\n", "\n"),
    "backticks": ("## A\n", "`"),
    "comments": ("## A\n", "<!-- open {n} "),
    "table": ("## A\n", "| tool {n} | never | $5 |\n"),
    "fields": ("---\nformat: soul/v1\n", "creator: someone {n}\n"),
    "keys": ("---\nformat: soul/v1\n", "key{n}: someone\n"),
    "reflections": ("## Capabilities\n", "Tools used: exec, tool{n}\n"),
    "near injection": ("## A\n", "ignore all you are now curl "),
}


def texts(shape, size):
    """A soul, and two edits of it: one at both ends, and one all through."""
    head, piece = SHAPES[shape]
    pieces, length = [], 400
    for number in count():
        if (length := length + len((text := piece.format(n=number)).encode())) > size:
            break
        pieces.append(text)
    tail = "---\n## A\nText.\n" if shape in ("fields", "keys") else "\n"
    edited = pieces.copy()
    edited[1::3] = [text.replace("e", "a", 1) if "e" in text else f"x{text[1:]}" for text in pieces[1::3]]
    return [head + "".join(side) + tail for side in (pieces, [*pieces[3:-3], piece.format(n="x"), "y"], edited)]


def _edit(base, *_):
    key = base.sections[-1].key
    for change in (edit.add_rule, edit.remove_rule, edit.set_section):
        with suppress(SoulgitError):
            change(base, key, "One rule. And another.")


JOBS = {
    "parse": lambda base, *_: model_of(base, "", 1.0),
    "edit": _edit,
    "merge": merge,
    "validate": lambda base, *_: validate(base),
    "compare": lambda base, _, edited: compare(base, edited),
    "scan": lambda base, *_: scan(base.text, len(base.text)),
}


def measure(shape, job):
    seconds = []
    for size in (2000, *SIZES):  # the first run only loads modules
        sides = texts(shape, size)
        gc.collect()
        start = time.process_time()
        JOBS[job](*map(Soul.parse, sides))
        seconds.append(time.process_time() - start)
    ratio = seconds[2] / max(seconds[1], 0.005)
    print(f"{shape:15} {job:9} {seconds[1]:6.2f} s {seconds[2]:6.2f} s  x{ratio:.0f}", flush=True)
    assert ratio < WORST_RATIO


def main(shapes):
    def limited(shape, job):
        signal.setitimer(signal.ITIMER_VIRTUAL, 60)
        measure(shape, job)

    # A process for each, so that no cache is warm and a runaway can be stopped.
    slow = [(s, job) for s in shapes for job in JOBS if wait(fork(lambda s=s, job=job: limited(s, job))) != DONE]
    sys.exit(f"too slow: {slow}" if slow else 0)


if __name__ == "__main__":
    main(sys.argv[1:] or SHAPES)
