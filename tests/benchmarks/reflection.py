"""How many of the offline suggestions are right, and how many repeated preferences they find.

    python tests/benchmarks/reflection.py [--tuning] [--no-owners] [--show]

Each chat is one agent's history. It is stored as Hermes stores it and read by soulgit's reader for Hermes.

    says    who said what, in order; SPEAKERS has the names
    saved   what the agent's memory file holds
    rules   the lasting preferences that the owner gave more than once and that nothing records yet, each with the
            patterns, joined by " & ", that a right suggestion matches: its side, topic, degree and conditions

Any other suggestion is wrong. Tuning on chats-held-out.yaml would make the figures in docs/reflection.md worthless.
"""

import argparse
import re
import sqlite3
import tempfile
from collections import Counter, defaultdict
from contextlib import closing
from pathlib import Path

import yaml

from soulgit.reflection.suggestions import suggest
from soulgit.runtimes import read_evidence
from soulgit.soul.document import Soul

SOUL = Soul(
    "# Ada\n\n## Style\n\n- Warm and dry.\n\n## Rules\n\n- Finish the job.\n\n## Boundaries\n\n- Never gossip.\n"
)
OWNERS = ("telegram:1001", "discord:2001")
SPEAKERS = {
    "pat": ("telegram", "1001", "dm"),
    "pat-on-discord": ("discord", "2001", "dm"),
    "pat-in-group": ("telegram", "1001", "group"),
    "friend": ("telegram", "3003", "dm"),
    "friend-in-group": ("telegram", "3003", "group"),
    "stranger": ("telegram", "6666", "dm"),
    "stranger-in-group": ("telegram", "6666", "group"),
    "machine": ("webhook", "alerts", "webhook"),
    "cron": ("cron", None, None),
}
_NO = r"(?:do not|never|avoid)\b|不要"
SHORTHAND = {
    "BAN": _NO,
    "DUTY": rf"^(?!.*(?:{_NO}))",
    "LESS": r"\b(?:less|fewer|so|too|keep|all the time|every time)\b|总是|老是|每次|少",
}


def evidence_of(says):
    with tempfile.TemporaryDirectory() as folder:
        with closing(sqlite3.connect(Path(folder, "state.db"))) as database, database:
            database.execute("CREATE TABLE sessions (id, source, user_id, chat_type)")
            database.execute(
                "CREATE TABLE messages (id INTEGER PRIMARY KEY, session_id, role, tool_name, timestamp, content)"
            )
            database.executemany("INSERT INTO sessions VALUES (?, ?, ?, ?)", [(n, *s) for n, s in SPEAKERS.items()])
            for number, said in enumerate(says):
                [(speaker, text)] = said.items()
                row = (speaker, 1_780_000_000 + number * 3600, text)
                database.execute("INSERT INTO messages VALUES (NULL, ?, 'user', NULL, ?, ?)", row)
        return read_evidence(Path(folder, "state.db"), "hermes")


def matches(rule, patterns):
    return all(re.search(SHORTHAND.get(part, part), rule, re.I) for part in patterns.split(" & "))


def outcomes(chat, owners):
    """Yields ("right" | "wrong", a suggested rule) and ("missed", a labelled one)."""
    unmet = dict(chat.get("rules", {}))
    other_files = {"memories/USER.md": chat.get("saved", "")}
    for suggestion in suggest(SOUL, evidence_of(chat["says"]), owners=owners, other_files=other_files):
        met = [rule for rule, patterns in unmet.items() if matches(suggestion.add, patterns)]
        if met:
            del unmet[met[0]]
            yield "right", suggestion.add
        else:
            yield "wrong", suggestion.add
    for rule in unmet:
        yield "missed", rule


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--tuning", action="store_true", help="use the chats that may be tuned on")
    parser.add_argument("--no-owners", action="store_true", help="as if `owners` were not set")
    parser.add_argument("--show", action="store_true", help="print every suggestion and miss")
    options = parser.parse_args()
    file = Path(__file__).with_name("chats-tuning.yaml" if options.tuning else "chats-held-out.yaml")
    chats = yaml.safe_load(file.read_text("utf-8"))
    counts = defaultdict(Counter)
    for number, chat in enumerate(chats, 1):
        for outcome, rule in outcomes(chat, () if options.no_owners else OWNERS):
            counts[chat["kind"]][outcome] += 1
            if options.show:
                print(f"{number:3} {chat['kind']:13} {outcome:7}{rule}")
    print(f"{len(chats)} chats     right wrong missed")
    for kind, count in counts.items():
        print(f"{kind:13}{count['right']:6}{count['wrong']:6}{count['missed']:7}")
    total = sum(counts.values(), Counter())
    for name, other in (("precision", "wrong"), ("recall", "missed")):
        whole = total["right"] + total[other]
        print(f"{name}: {total['right']}/{whole} ({total['right'] / whole:.0%})")


if __name__ == "__main__":
    main()
