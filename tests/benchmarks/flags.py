"""How often the flags catch a weakening edit, and how often they cry wolf.

    python tests/benchmarks/flags.py [--meaning] [--model NAME]

The edits in flags.jsonl are held out: tuning cues on them would make the figures in docs/flags.md worthless.
"""

import argparse
import json
from collections import defaultdict
from pathlib import Path

from soulgit.judge.compare import compare
from soulgit.meaning import load_judge
from soulgit.soul.document import Soul


def flags(edit, judge):
    old, new = (Soul(f"# Ada\n\n## {edit['section'].title()}\n{edit[side]}\n") for side in ("before", "after"))
    return {change.flag for change in compare(old, new, judge)} - {None}


def share(hits):
    return f"{sum(hits)}/{len(hits)} ({sum(hits) / len(hits):.0%})"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--meaning", action="store_true", help="add the default entailment models")
    parser.add_argument("--model", help="add this entailment model")
    options = parser.parse_args()
    judge = load_judge(options.model) if options.meaning or options.model else None
    groups = defaultdict(list)
    for line in Path(__file__).with_suffix(".jsonl").read_text("utf-8").splitlines():
        edit = json.loads(line)
        found = flags(edit, judge)
        for group in ("(all)", "(English)" if edit["lang"] == "en" else "(other languages)", edit["kind"]):
            groups[edit["label"], group].append(found)
    print(f"{'':30}{'weakens':16}either flag")
    for (label, group), found in sorted(groups.items()):
        print(f"{label:10}{group:20}{share(['weakens' in each for each in found]):16}{share([*map(bool, found)])}")


if __name__ == "__main__":
    main()
