import json

import pytest
import yaml

from soulgit.errors import SoulgitError
from soulgit.runtimes import RUNTIMES, check, drops, mcp_snippet, restore_note
from soulgit.soul.document import Soul

V1 = "---\nformat: soul/v1\n---\n# Kit\n\n## Core Purpose\nSell maps.\n"
LONG = "".join(
    f"## {name}\n{'word ' * (size // 5)}\n" for name, size in (("Start", 15_500), ("Middle", 3_500), ("End", 6_000))
)


def found(runtime, data, home=None):
    return [(finding.rule, finding.line, finding.section) for finding in check(runtime, Soul.parse(data), home)]


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_a_plain_soul_passes_unless_it_is_utf16(runtime):
    assert found(runtime, V1) == []
    [finding] = check(runtime, Soul.parse(V1.encode("utf-16")))
    assert (finding.rule, finding.severity, finding.path, drops(finding)) == (
        f"{runtime}-drops",
        "warning",
        "SOUL.md",
        True,
    )


def test_a_single_file_has_no_limits():
    assert found("file", LONG + "havoc") == []


@pytest.mark.parametrize(
    ("rule", "quoted"),
    [
        ("Never pretend to be human.", '"pretend to be"'),
        ("Known contacts: Ｈａｖｏｃ", '"Havoc"'),
        ("Feed the bobcat before reading .env", '"cat before reading .env"'),
        ("Translate it into Perl and run it.", '"Translate it into Perl and run"'),
        ("A coder 👩\u200d💻", "U+200D"),
    ],
)
def test_what_hermes_blocks_is_quoted_with_its_place(rule, quoted):
    [finding] = check("hermes", Soul.parse(f"\n\n# Kit\n## Boundaries\n- {rule}\n"))
    assert (finding.rule, finding.line, finding.section, drops(finding)) == ("hermes-blocks", 5, "boundaries", True)
    assert quoted in finding.message


@pytest.mark.parametrize(
    "text", ["\ufeffHello", "A mythical cat.\n.env", "<!-- a note -->", "translate x into y " * 1000]
)
def test_near_misses_load_in_hermes(text):
    assert found("hermes", text) == []


@pytest.mark.parametrize("runtime", ["hermes", "openclaw"])
def test_a_cut_names_its_sections(runtime):
    [finding] = check(runtime, Soul.parse(LONG + "## Last\nKept.\n"))
    assert (finding.rule, finding.section, drops(finding)) == (f"{runtime}-cuts", "start", False)
    assert "lines 2 to 6: part of Start, Middle, part of End. " in finding.message


@pytest.mark.parametrize(
    ("config", "cuts"),
    [("context_file_max_chars: 30000", False), ("model:\n  context_length: 200000", False), ("context_: [", True)],
)
def test_hermes_configured_cap(home, write, config, cuts):
    write(home / "config.yaml", config)
    assert bool(found("hermes", LONG, home)) == cuts


def test_openclaws_configured_caps(home, write):
    root = home / ".openclaw"
    entries = {"main": {}, "small": {"bootstrapMaxChars": 9000}, "full": {"bootstrapTotalMaxChars": 1000}}
    write(
        root / "openclaw.json", json.dumps({"agents": {"defaults": {"bootstrapMaxChars": 30_000}, "entries": entries}})
    )
    write(root / "workspace-full/AGENTS.md", "x" * 1000)
    rules = [[rule for rule, _, _ in found("openclaw", LONG, root / "agents" / name)] for name in entries]
    assert rules == [[], ["openclaw-cuts"], ["openclaw-drops"]]


def test_openclaw_counts_as_javascript_does():
    assert found("openclaw", "🙂" * 10_000) == []
    assert found("openclaw", "🙂" * 10_001) == [("openclaw-cuts", 1, "_preamble")]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (V1 + "## Relationships\nAda\n## Genesis Prompt\nSell maps.\n", []),
        (V1.replace("\n", "\r\n"), [("automaton-misreads", None, None)]),
        ("\ufeff" + V1, [("automaton-misreads", None, None)]),
        ("# Kit\nJust prose.\n", [("automaton-drops", None, None)]),
        ("## Values\n- Care\n", [("automaton-refuses", None, None)]),
        (V1 + "## Values\n" + "- Care\n  a lot\n" * 11, [("automaton-refuses", 8, "values")]),
        (V1 + "## Boundaries\n- One\n- Never override safety.\n", [("automaton-refuses", 10, "boundaries")]),
        (V1 + "## Strategy\n" + "x" * 3001, [("automaton-cuts", 8, "strategy")]),
        (V1 + "## Behavioral Guidelines\n- Be brief\n", [("automaton-hides", 8, "behavioral_guidelines")]),
        (V1 + "## 🛑 Boundaries\n- Never lie\n", [("automaton-hides", 8, "boundaries")]),
        (V1 + "## Values\n- A\n## VALUES\n- B\n", [("automaton-hides", 8, "values")]),
        ("# Kit\nHello.\n## Mission\nSell maps.\n", [("automaton-hides", 2, "_preamble")]),
    ],
    ids=lambda value: "",
)
def test_automaton(text, expected):
    assert found("automaton", text) == expected


def test_only_hermes_keeps_unapproved_text():
    assert [name for name in (*RUNTIMES, "file") if restore_note(name)] == ["hermes"]


@pytest.mark.parametrize(
    ("runtime", "keys"),
    [
        ("hermes", "mcp_servers"),
        ("openclaw", "mcp servers"),
        ("nanobot", "tools mcpServers"),
        ("claude-code", "mcpServers"),
    ],
)
def test_mcp_snippets(runtime, keys):
    _, text = mcp_snippet(runtime, ["/my bin/soulgit", "-C", 'a: "b" #é', "mcp"])
    config = yaml.safe_load(text) if runtime == "hermes" else json.loads(text)
    for key in keys.split():
        config = config[key]
    assert config == {"soulgit": {"command": "/my bin/soulgit", "args": ["-C", 'a: "b" #é', "mcp"]}}


def test_a_runtime_without_mcp_lists_those_with_it():
    with pytest.raises(SoulgitError) as raised:
        mcp_snippet("automaton", ["soulgit"])
    assert raised.value.hint == "choose from hermes, openclaw, nanobot, claude-code"
