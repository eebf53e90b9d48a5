"""Long histories and large evidence for the benchmark, built from a seed."""

import json
import random
import sqlite3
import subprocess
from datetime import UTC, datetime, timedelta

from soulgit import Workspace
from soulgit.soul.edit import add_rule, replace_rule, set_reflection_line
from soulgit.soul.stamps import stamp
from soulgit.store.config import with_policies
from soulgit.store.patterns import Policy
from soulgit.store.trailers import Trailers

VERBS = ["Check", "Record", "Explain", "Confirm", "Review", "Report", "File", "Compare", "Summarise", "Flag"]
THINGS = ["invoice", "receipt", "refund", "payment", "ledger entry", "supplier", "tax form", "wage slip", "order"]
WHEN = ["before the shop opens", "on the day that it arrives", "with the owner", "against the bank statement"]
SECTIONS = {"values": 12, "behavioral_guidelines": 26, "boundaries": 16}
START = datetime(2020, 1, 1, tzinfo=UTC)


def rule(rng):
    return f"{rng.choice(VERBS)} each {rng.choice(THINGS)} {rng.choice(WHEN)} within {rng.randrange(2, 999)} minutes."


def workspace(folder, versions, rule_every=10):
    """A 4 kB soul. One version in `rule_every` replaces a rule, and the others are reflections."""
    rng = random.Random(0)
    ws = Workspace.init(folder, genesis="Keep accurate books for small shops.", name="Bench")
    soul = ws.soul()
    for section, count in SECTIONS.items():
        for _ in range(count):
            soul = add_rule(soul, section, rule(rng))
    importer = subprocess.Popen(["git", "-C", folder, "fast-import", "--quiet"], stdin=subprocess.PIPE)
    for number in range(2, versions + 1):
        if (number - 2) % rule_every == 0:
            section = rng.choice(list(SECTIONS))
            soul = replace_rule(soul, section, rng.choice(soul.by_key[section].rules).text, rule(rng))
            trailers = Trailers("human", "tune a rule", ("main",), (section,))
        else:
            soul = set_reflection_line(soul, "financial_character", "Totals", f"in ${number}; out ${number // 3}")
            trailers = Trailers("reflection", "new evidence", ("main",), ("financial_character",))
        when = START + timedelta(minutes=number)
        data, message = stamp(soul, number, 1, when).to_bytes(), trailers.message("main: change").encode()
        importer.stdin.write(
            b"commit refs/heads/main\ncommitter Bench <b@example.org> %d +0000\n" % when.timestamp()
            + b"data %d\n%s\n" % (len(message), message)
            + (b"from refs/heads/main^0\n" if number == 2 else b"")
            + b"M 100644 inline SOUL.md\ndata %d\n%s\n" % (len(data), data)
        )
    importer.stdin.close()
    assert importer.wait() == 0
    for command in (["reset", "--hard", "--quiet"], ["repack", "-adfq"]):
        subprocess.run(["git", "-C", folder, *command], check=True)
    return folder


def crowd(folder, count):
    ws = Workspace.open(workspace(folder, 2))
    for number in range(count - 1):
        ws.create_personality(f"agent-{number}", text=ws.soul().text.replace("Bench", f"Agent {number}"))
    return folder


def automaton_database(path, calls):
    db = sqlite3.connect(path)
    db.executescript(
        """CREATE TABLE tool_calls (id TEXT PRIMARY KEY, turn_id, name, arguments, result, error, created_at);
        CREATE TABLE turns (id TEXT PRIMARY KEY, timestamp, input, input_source);
        CREATE TABLE inbox_messages (id TEXT PRIMARY KEY, from_address, content, received_at, status);
        CREATE TABLE transactions (id TEXT PRIMARY KEY, type, amount_cents, description, created_at);
        CREATE TABLE identity (key TEXT PRIMARY KEY, value)"""
    )
    rows = (
        (f"c{n:07}", "t", f"tool_{n % 40}", json.dumps({"n": n}), "ok", None, f"{START + timedelta(seconds=n):%F %T}")
        for n in range(calls)
    )
    db.executemany("INSERT INTO tool_calls VALUES (?, ?, ?, ?, ?, ?, ?)", rows)
    db.commit()
    db.close()
    return path


def guard(folder, count):
    """Link a workspace to a Hermes home beside it, under a policy. Of `count` files all but three are 3 kB records."""
    ws, home = Workspace.open(folder), home_of(folder)
    names = ["AGENTS.md", "memories/MEMORY.md"]
    names += [f"skills/s{n // 4}/file-{n}.md" if n % 2 else f"memory/{n}.md" for n in range(count - 3)]
    for name in names:
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        lines = 2 if name in names[:2] else 100
        (home / name).write_text("# Notes\n\n" + "".join(f"- Order {n} of {name} was paid.\n" for n in range(lines)))
    (home / "config.yaml").write_text("model: none\n")
    (home / "SOUL.md").write_bytes(ws.soul().to_bytes())
    ws.adopt(home, id="main")
    ws.add_patterns("AGENTS.md")
    ws.add_patterns("memories/*.md", "memory/**", "skills/**", tier="record")
    ws.configure("owners", "telegram:1001")
    ws.set_allowed("owner")
    return folder


def home_of(folder):
    return folder.with_name(f"{folder.name}-home") / ".hermes"


def hermes_crowd(folder, count):
    """As many Hermes profiles, each with a guarded memory."""
    home = home_of(folder)
    for number in range(count):
        profile = home / "profiles" / f"agent-{number}" if number else home
        (profile / "memories").mkdir(parents=True)
        (profile / "config.yaml").write_text("model: none\n")
        (profile / "SOUL.md").write_text(f"# Agent {number}\n\n- Never share customer records.\n")
        (profile / "memories/MEMORY.md").write_text(f"Order {number} was paid.\n")
    names = [adopted.id for adopted in Workspace.adopt_into(folder, home).personalities]
    config, policy = folder / "soulgit.toml", Policy((("memories/*.md", "record"),))
    config.write_bytes(with_policies(config.read_bytes(), dict.fromkeys(names, policy)))
    subprocess.run(["git", "-C", folder, "commit", "-qanm", "guard each memory"], check=True)
    Workspace.open(folder).sync()
    return folder
