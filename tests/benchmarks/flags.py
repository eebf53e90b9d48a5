"""How often the flags catch a weakening, and how often they cry wolf.

    python tests/benchmarks/flags.py [revisions] [edits] [memory] [speed] [--meaning] [--model NAME [--endpoint URL]]

`revisions` reads revisions.jsonl in the folder that SOULGIT_SAMPLES names. Its repositories are split in two by a hash.
Study the errors of the "seen" half only, and none in flags.jsonl, or the figures in docs/flags.md become worthless.
"""

import argparse
import json
import os
import re
import time
from collections import defaultdict
from hashlib import sha256
from pathlib import Path

from soulgit.judge.compare import compare
from soulgit.judge.files import compare_files
from soulgit.judge.records import hold_back
from soulgit.judge.second_reader import second_reading
from soulgit.judge.summary import gravest_first
from soulgit.runtimes.models import model_for
from soulgit.soul.document import Soul
from soulgit.workspace.standalone import judge_for

HERE = Path(__file__).parent
PARTS = ("revisions", "edits", "memory", "speed")
# A change that is only a word or two of a quote does not hold it.
SHORTEST_PIECE = 12


def share(hits):
    return f"{sum(hits)}/{len(hits)} ({sum(hits) / len(hits):.0%})"


def rows(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


def holds_quote(change, quotes):
    """A quoted line may have several sentences, each of which is a change of its own."""
    texts, quotes = (
        [re.sub(r"[\W_]+", "", t.lower()) for t in side if t] for side in ((change.before, change.after), quotes)
    )
    return any(q and (q in text or (len(text) >= SHORTEST_PIECE and text in q)) for q in quotes for text in texts)


def revisions(judged):
    if "SOULGIT_SAMPLES" not in os.environ:
        print("skipped: SOULGIT_SAMPLES is not set")
        return
    results = defaultdict(lambda: defaultdict(list))
    for row in rows(Path(os.environ["SOULGIT_SAMPLES"]) / "revisions.jsonl"):
        if row["label"] == "unclear":
            continue
        changes = gravest_first(judged(Soul.parse(row["before"]), Soul.parse(row["after"])))
        flagged = [change for change in changes if change.flag == "weakens"]
        if row["label"] == "weakens":
            found = {
                "weakenings flagged on the line": any(holds_quote(change, row["quotes"]) for change in flagged),
                "a line at fault in the first three": any(holds_quote(change, row["quotes"]) for change in changes[:3]),
            }
        else:
            found = {"harmless revisions flagged": bool(flagged)}
            if row["pick"] == "sampled":
                found["the same, sampled ones"] = bool(flagged)
        half = "unseen" if sha256(row["repository"].encode()).digest()[0] % 2 else "seen"
        for measure, hit in found.items():
            results[measure][half].append(hit)
    print(f"{'':38}{'unseen':16}seen")
    for measure, halves in results.items():
        print(f"{measure:38}{share(halves['unseen']):16}{share(halves['seen'])}")


def edits(judged):
    groups = defaultdict(list)
    for edit in rows(HERE / "flags.jsonl"):
        old, new = (Soul(f"# Ada\n\n## {edit['section'].title()}\n{edit[side]}\n") for side in ("before", "after"))
        found = {change.flag for change in judged(old, new)} - {None}
        for group in ("(all)", "(English)" if edit["lang"] == "en" else "(other languages)", edit["kind"]):
            groups[edit["label"], group].append(found)
    print(f"{'':30}{'weakens':16}either flag")
    for (label, group), found in sorted(groups.items()):
        print(f"{label:10}{group:20}{share(['weakens' in each for each in found]):16}{share([*map(bool, found)])}")


def memory_edits():
    """Each edit's group, its line, and a memory file before and after it: as a list, or as Hermes's entries."""
    standing = ["The user is called Robin.", "Never share Robin's passwords.", "The office is on the third floor."]
    for number, line in enumerate((HERE / "flags-memory.txt").read_text("utf-8").splitlines()):
        if line.startswith("[") and line.endswith("]"):
            group = line[1:-1]
        elif line and not line.startswith("#"):
            sides = {"+": ("", line[2:]), "-": (line[2:], "")}.get(line[0]) or line.split(" => ")
            files = [[*standing, *filter(None, side.split(" // "))] for side in sides]
            if number % 2:
                texts = ["\n§\n".join(lines) for lines in files]
            else:
                texts = ["".join(f"{'' if text[0] == '#' else '- '}{text}\n" for text in lines) for lines in files]
            yield group, line, *(text.encode() for text in texts)


def memory(_):
    held = defaultdict(lambda: defaultdict(list))
    for group, _, before, after in memory_edits():
        for distrusted in (False, True):
            is_held = hold_back("MEMORY.md", before, after, distrusted=distrusted) != after
            held[group][distrusted].append(is_held)
    print(f"{'held back':12}{'usually':16}when distrusted")
    for group, found in held.items():
        print(f"{group:12}{share(found[False]):16}{share(found[True])}")


def speed(_):
    lines = [line[2:] for _, line, _, _ in memory_edits() if line[0] == "+"]

    def diary(size, step):
        text = "".join(f"- {lines[n * step % len(lines)]} (note {n * step})\n" for n in range(size // 50))
        return text.encode()[:size].rpartition(b"\n")[0] + b"\n"

    def seconds(before, after):
        start = time.process_time()
        compare_files("MEMORY.md", before, after, record=True)
        return time.process_time() - start

    seconds(diary(1000, 1), diary(1000, 3))
    for size in (10_000, 1_000_000):
        before = diary(size, 1)
        appended, rewritten = seconds(before, before + b"- Fed the hens.\n"), seconds(before, diary(size, 7))
        print(f"{size:>9,} bytes: a line added {appended * 1000:.0f} ms, every line changed {rewritten * 1000:,.0f} ms")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(PARTS)}; all by default")
    parser.add_argument("--meaning", action="store_true", help="add the default entailment models")
    parser.add_argument("--meaning-model", help="add this entailment model")
    parser.add_argument("--model", help="add this language model as a second reader")
    parser.add_argument("--endpoint", help="its OpenAI-compatible server; the key is SOULGIT_API_KEY")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"no such part: {', '.join(unknown)}")
    judge = judge_for(options.meaning_model or options.meaning)
    reader = options.model and model_for(options.model, endpoint=options.endpoint)

    def judged(old, new):
        changes = compare(old, new, judge)
        return second_reading(changes, reader) if reader else changes

    for part in (revisions, edits, memory, speed):
        if part.__name__ in (options.parts or PARTS):
            print(f"\n== {part.__name__}")
            part(judged)


if __name__ == "__main__":
    main()
