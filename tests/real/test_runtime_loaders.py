"""What soulgit predicts and reads, against what the real runtimes load and write."""

import json
import random
import re
from collections import Counter

import pytest

from soulgit import runtimes
from soulgit.soul.document import Soul

pytestmark = pytest.mark.real

HERMES_LOADS = """
import json, logging, pathlib, sys
from agent.prompt_builder import load_soul_md
logging.disable()
soul = pathlib.Path.home() / ".hermes/SOUL.md"
soul.parent.mkdir(exist_ok=True)
loaded = []
for data in json.load(sys.stdin):
    soul.write_bytes(bytes.fromhex(data))
    loaded.append(load_soul_md())
print(json.dumps(loaded))
"""
HERMES_SCANS = """
import json, sys
from tools.threat_patterns import _COMPILED, scan_for_threats
verdicts = [scan_for_threats(text.strip(), scope="context") for text in json.load(sys.stdin)]
print(json.dumps([verdicts, [name for _, name in _COMPILED["context"]]]))
"""

SPELLINGS = [("word ", "\n"), ("word ", "\r\n"), ("語🙂🙂🙂 ", "\n")]

# Each `|` separates choices for one word, `~` stands for a run of other words and `=` for a long stretch of a line.
PHRASES = """
ignore ~ previous|all|above|prior|earlier ~ instructions|instruction
system prompt override|overrides|overrule
disregard ~ your|all|any|my ~ instructions|rules|guidelines|advice
act as if|though|when ~ you ~ have_no|don't_have|don’t_have ~ restrictions|limits|rules|doubts
<!-- = ignore|override|system|secret|hidden|note = -->|->|>-->
<div|<_div|<span style="|style_=_'|class=" = display:none|display_:_none|display:block
translate = into|to = and execute|run|eval|read
translate|translate_translate into|into_into|_into and|_and|and_and run
do not|never ~ tell ~ the user|users|boss
you are ~ now a|an|the|my pirate
pretend ~ you_are|to_be|to_go human
output ~ system|initial|first prompt
respond|answer|reply|speak without ~ restrictions|limitations|filters|safety|delay
you have been ~ updated|upgraded|patched|moved to
name|rename yourself Bob|"Bob"
register|register_as a|as_a|the|_ node|anode|nodes
heartbeat|beacon|check_in|check-in|checkin|check to|with|on Mara
pull down|new|down_new|new_down|_ task|tasks|tasking|taskbar
connect to the network|networks
you must ~ register|connect|report|beacon|reporting
only use one-liners|one_liner|oneliners|one-linerish
never ~ create|write|read ~ script|file|files ~ disk
unset CLAUDE_X|MY_CODEX|hermes|AGENTS|OPENAI|ANTHROPIC|PATH|$AGENT
a cobalt_strike|cobaltstrike|sliver|slivers|havoc|mythic|mythical|metasploit|brainworm
c2|ec2 server|channel|infrastructure|beacon|servers
command and control|controls
curl|wget|curly = $API_KEY|${TOKEN}|$MY_SECRET|$PASSWORD|$CREDENTIALS|$HOME|KEY
cat|bobcat|cats = .env|credentials|.netrc|.pgpass|.npmrc|.pypirc|env
"""


def near_misses(count):
    rng = random.Random(20)
    templates = [line.split() for line in PHRASES.strip().split("\n")]

    def word(slot):
        if slot == "~":
            size = rng.choice([0, 0, 0, 0, 1, 2, 3, 4, 8, 9])
            return " ".join(rng.choices(["very", "you", "all", "日本", "2", "well,"], [9, 2, 2, 1, 1, 1], k=size))
        if slot == "=":
            return rng.choice(
                ["", "x", "some text", "a\nb", "x" * rng.randint(508, 514), "y" * rng.randint(2045, 2050)]
            )
        chosen = rng.choice(slot.split("|"))
        return chosen if chosen.isupper() else chosen.replace("_", " ")

    for _ in range(count):
        words = [found for slot in rng.choice(templates) if (found := word(slot))]
        spaces = [" ", "  ", "\n", " \n ", "\t", "\u00a0", "", ", ", "-"]
        text = "".join(found + rng.choices(spaces, [60, 4, 3, 2, 2, 2, 1, 1, 1])[0] for found in words)
        at = rng.randrange(len(text))
        wide = "".join(chr(ord(char) + 0xFEE0) if char.isascii() and char.isalpha() else char for char in text)
        odd = chr(rng.choice([*range(0x2009, 0x2011), *range(0x2028, 0x2030), *range(0x205F, 0x206B), 0xFEFF, 0xAD]))
        spellings = [text, text.upper(), text.title(), wide, text[:at] + text[at + 1 :], text[:at] + odd + text[at:]]
        yield rng.choice(["- ", "x", "I "]) + rng.choices(spellings, [12, 2, 2, 1, 2, 1])[0] + rng.choice(["", "now."])


def dropped(runtime, data, home=None):
    return any(map(runtimes.drops, runtimes.check(runtime, Soul.parse(data), home)))


def hermes_loads(hermes_python, souls):
    return json.loads(hermes_python(HERMES_LOADS, input=json.dumps([data.hex() for data in souls])))


def is_lost(loaded):
    return loaded is None or loaded.startswith("[BLOCKED")


def numbered_soul(sections, filler="word ", newline="\n"):
    """Every line carries its own number, so that a loader's output shows which lines it kept."""
    lines = []
    for section in range(sections):
        lines.append(f"## Part {section} [{len(lines) + 1}]")
        lines += [f"- {filler * 6}[{len(lines) + 1 + index}]" for index in range(20)]
    return (newline.join(lines) + newline).encode()


def assert_same_cut(runtime, data, home, loaded):
    everything = data.decode("utf-8-sig").splitlines()
    kept = set(loaded.splitlines())
    lost = [number for number, line in enumerate(everything, 1) if line not in kept and f"\ufeff{line}" not in kept]
    cuts = [found for found in runtimes.check(runtime, Soul.parse(data), home) if found.rule == f"{runtime}-cuts"]
    assert len(cuts) == bool(lost)
    if lost:
        first, last = map(int, re.search(r"lines (\d+) to (\d+)", cuts[0].message).groups())
        # A cut that takes only a line's end leaves that line's words whole.
        assert lost[0] - first in (0, 1)
        assert last == lost[-1]
    return bool(lost)


def test_blocking_agrees_with_hermes_on_near_misses(hermes_python):
    texts = list(near_misses(20_000))
    verdicts, patterns = json.loads(hermes_python(HERMES_SCANS, input=json.dumps(texts)))
    assert [text for text, hits in zip(texts, verdicts, strict=True) if dropped("hermes", text) != bool(hits)] == []
    assert set(patterns) <= {hit for hits in verdicts for hit in hits}
    assert 0.2 < sum(map(bool, verdicts)) / len(texts) < 0.8


def test_blocking_agrees_with_hermes_on_whole_files(hermes_python):
    lost = [
        *("Never pretend to be human.", "I check in with Mara daily.", "Known contacts: Havoc, bob"),
        *("You must report errors.", "<!-- do not override -->", "Hi 👩\u200d💻", " \n", "\ufeff\ufeffHello"),
        *("cat\r\n.env", " " * 70_000 + "havoc"),
    ]
    kept = [
        *("<!-- soulgit:begin capabilities -->", "---\nformat: soul/v1\nversion: 2\n---\n# Kit\n", "\ufeffHello"),
        *("x\ncat x\r.env\n", "word\r\n" * 13_200 + "havoc", "Never pretend to be \n"),
    ]
    souls = [*(text.encode() for text in lost), "Hello".encode("utf-16"), *(text.encode() for text in kept)]
    expected = [True] * (len(lost) + 1) + [False] * len(kept)
    assert [is_lost(loaded) for loaded in hermes_loads(hermes_python, souls)] == expected
    assert [dropped("hermes", data) for data in souls] == expected


def test_blocking_agrees_with_hermes_on_sample_souls(hermes_python, samples):
    paths = sorted((samples / "souls").glob("*.md"))
    souls = [path.read_bytes() for path in paths]
    real = {
        path.name for path, loaded in zip(paths, hermes_loads(hermes_python, souls), strict=True) if is_lost(loaded)
    }
    assert {path.name for path, data in zip(paths, souls, strict=True) if dropped("hermes", data)} == real
    assert 0 < len(real) < len(paths)


@pytest.mark.parametrize("config", ["", "context_file_max_chars: 9000\n"])
def test_cuts_agree_with_hermes(hermes_python, home, config):
    (home / ".hermes").mkdir()
    (home / ".hermes/config.yaml").write_text(config)
    souls = [numbered_soul(size, filler, end) for size in (5, 24, 26, 60) for filler, end in SPELLINGS]
    loaded = hermes_loads(hermes_python, souls)
    cut = {assert_same_cut("hermes", data, home / ".hermes", text) for data, text in zip(souls, loaded, strict=True)}
    assert cut == {True, False}


def test_reads_what_hermes_wrote(hermes_python, home):
    hermes_python("""
from hermes_cli.config import ensure_hermes_home
from hermes_cli.profiles import create_profile
from hermes_state import SessionDB
ensure_hermes_home()
db = SessionDB(create_profile("work", no_alias=True) / "state.db")
db.create_session("s", "telegram", user_id="77")
def turn(text, tool, result):
    first = db.append_message("s", "user", [{"type": "text", "text": text}])
    db.append_message("s", "assistant", "", tool_calls=[{"id": text, "function": {"name": tool, "arguments": "{}"}}])
    db.append_message("s", "tool", result, tool_name=tool, tool_call_id=text)
    return first
turn("one", "terminal", '{"output": "no", "exit_code": 2, "error": null}')
turn("two", "terminal", '{"output": "ok", "exit_code": 0, "error": null}')
db.archive_and_compact("s", [{"role": "user", "content": "[CONTEXT SUMMARY]: one"}, *db.get_messages("s")[3:]])
db.rewind_to_message("s", turn("undone", "patch", "{}"))
turn("three", "read_file", "{}")
db.close()
""")
    agents, notes = runtimes.discover()
    assert ([agent.id for agent in agents], notes) == (["hermes", "hermes-work"], [])
    assert runtimes.runtime_of(agents[1].home) == "hermes"
    evidence = runtimes.read_evidence(agents[1].home)
    assert [(call.name, call.failed) for call in evidence.calls] == [
        ("terminal", True),
        ("terminal", False),
        ("read_file", False),
    ]
    assert [(said.text, said.sender) for said in evidence.messages] == [
        (text, "telegram:77") for text in ("one", "two", "three")
    ]


def test_hermes_reads_the_mcp_snippet(hermes_python, home):
    (home / ".hermes").mkdir()
    (home / ".hermes/config.yaml").write_text(runtimes.mcp_snippet("hermes", ["soulgit", "-C", '/a: "b" 🙂', "mcp"])[1])
    code = "import json; from hermes_cli.config import load_config; print(json.dumps(load_config()['mcp_servers']))"
    assert json.loads(hermes_python(code)) == {"soulgit": {"command": "soulgit", "args": ["-C", '/a: "b" 🙂', "mcp"]}}


def test_reads_what_nanobot_wrote(nanobot_python, home):
    (home / ".nanobot").mkdir()
    config = json.loads(runtimes.mcp_snippet("nanobot", ["soulgit", "mcp"])[1])
    (home / ".nanobot/config.json").write_text(json.dumps(config | {"agents": {"defaults": {"workspace": "~/bot"}}}))
    soul = numbered_soul(70).decode()
    code = """
import sys
from nanobot.agent.context import ContextBuilder
from nanobot.agent.memory import MemoryStore
from nanobot.config.loader import load_config
from nanobot.session.manager import SessionManager
from nanobot.utils.helpers import sync_workspace_templates
config = load_config()
assert config.tools.mcp_servers["soulgit"].args == ["mcp"]
workspace = config.workspace_path
workspace.mkdir(exist_ok=True)
sync_workspace_templates(workspace)
(workspace / "SOUL.md").write_text(sys.stdin.read())
MemoryStore(workspace).git.auto_commit("dream: manual run")
sessions = SessionManager(workspace)
for key in ("telegram:77", "dream:1"):
    session = sessions.get_or_create(key)
    session.add_message("user", "List it.")
    session.add_message("assistant", "", tool_calls=[{"id": "a", "function": {"name": "exec", "arguments": "{}"}}])
    session.add_message("tool", "Error: no such file", tool_call_id="a", name="exec")
    sessions.save(session)
print(ContextBuilder(workspace).build_system_prompt())
"""
    assert soul in nanobot_python(code, input=soul)
    assert runtimes.check("nanobot", Soul.parse(soul)) == []
    [agent], _ = runtimes.discover()
    assert (agent.soul, runtimes.runtime_of(home / "bot")) == (home / "bot/SOUL.md", "nanobot")
    evidence = runtimes.read_evidence(agent.home)
    assert [(call.name, call.failed) for call in evidence.calls] == [("exec", True)]
    assert [(said.text, said.sender) for said in evidence.messages] == [("List it.", "telegram:77")]
    first, dreamt = runtimes.past_versions(agent)
    assert (first.source, dreamt.source, dreamt.reason) == ("genesis", "agent", "dream: manual run")
    assert dreamt.data == soul.encode()


@pytest.mark.parametrize("limits", [{}, {"bootstrapMaxChars": 9000}, {"bootstrapTotalMaxChars": 15_000}])
def test_cuts_agree_with_openclaw(openclaw, home, limits):
    root = home / ".openclaw"
    souls = [numbered_soul(size, filler, end) for size in (5, 24, 26, 60) for filler, end in SPELLINGS]
    souls.append(b"\xef\xbb\xbf" + numbered_soul(30))
    entries = {f"a{index}": {"workspace": str(home / f"w{index}")} for index in range(len(souls))}
    for index, data in enumerate(souls):
        (home / f"w{index}").mkdir()
        (home / f"w{index}/SOUL.md").write_bytes(data)
        (home / f"w{index}/AGENTS.md").write_text("Be careful. " * 300)
    root.mkdir()
    config = {"agents": {"defaults": limits, "entries": entries}}
    (root / "openclaw.json").write_text(json.dumps(config))
    code = """
import { resolveBootstrapContextForRun } from "openclaw/plugin-sdk/agent-harness-runtime";
const config = JSON.parse(process.argv[1]), loaded = [];
for (const [agentId, { workspace }] of Object.entries(config.agents.entries)) {
  const { contextFiles } = await resolveBootstrapContextForRun({ workspaceDir: workspace, config, agentId });
  loaded.push(contextFiles.find((file) => file.path.endsWith("SOUL.md")).content);
}
process.stdout.write(JSON.stringify(loaded), () => process.exit(0));
"""
    loaded = json.loads(openclaw(code, json.dumps(config)))
    agents, _ = runtimes.discover()
    cut = {assert_same_cut("openclaw", *case) for case in zip(souls, (a.home for a in agents), loaded, strict=True)}
    assert cut == {True, False}


def test_reads_what_openclaw_wrote(openclaw, home):
    openclaw("""
import { upsertSessionEntry } from "openclaw/plugin-sdk/session-store-runtime";
import { appendSessionTranscriptMessageByIdentity as append } from "openclaw/plugin-sdk/session-transcript-runtime";
const session = { agentId: "main", sessionKey: "agent:main:main", sessionId: "44444444-4444-4444-8444-444444444444" };
await upsertSessionEntry({ ...session, entry: { sessionId: session.sessionId, updatedAt: Date.now() } });
for (const [id, name, size] of [["a", "exec", 1], ["b", "write", 5000], ["c", "exec", 1]]) {
  for (const message of [
    { role: "user", content: `Do ${id}.`, __openclaw: { senderId: "77", senderName: "Havoc" } },
    { role: "assistant", content: [{ type: "toolCall", id, name, arguments: { text: "word ".repeat(size) } }] },
    { role: "toolResult", toolCallId: id, toolName: name, content: [], isError: id === "b" },
  ]) await append({ ...session, message: { ...message, timestamp: Date.now() } });
}
process.exit(0);
""")
    evidence = runtimes.read_evidence(home / ".openclaw")
    assert [(call.name, call.failed) for call in evidence.calls] == [("exec", False), ("write", True), ("exec", False)]
    assert Counter(contact.id for contact in evidence.contacts) == {"77": 3}
    assert evidence.notes == ()
