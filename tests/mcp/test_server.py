"""A real MCP client, against `soulgit mcp` as a process of its own."""

import json
import os
import random
import sys
from contextlib import asynccontextmanager

import pytest
import yaml
from mcp import Client, StdioServerParameters

from soulgit import to_json
from soulgit.workspace.core.proposals import MAX_PENDING

pytestmark = pytest.mark.anyio

EDITS = ("add", "remove", "set")


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def evidence(home):
    call = {"role": "assistant", "tool_calls": [{"id": "1", "function": {"name": "exec", "arguments": "{}"}}]}
    said = [{"role": "user", "content": text} for text in ("Stop using emoji", "Please stop using emoji!")]
    records = [{"_type": "metadata", "key": "telegram:7"}, *said, call]
    (home / "log.jsonl").write_text("".join(f"{json.dumps(record)}\n" for record in records))
    return home / "log.jsonl"


@asynccontextmanager
async def connect(command, *arguments, **options):
    server = StdioServerParameters(command=command[0], args=[*command[1:], *map(str, arguments)], env=dict(os.environ))
    async with Client(server, **options) as client:

        async def call(name, **arguments):
            result = await client.call_tool(name, arguments)
            assert json.loads(result.content[0].text) == result.structured_content
            assert bool(result.is_error) == ("error" in result.structured_content)
            return result.structured_content

        call.client = client
        yield call


async def test_the_agent_proposes_and_the_creator_decides(ws, cli, program):
    async with connect(program, "mcp") as call:
        brief, rude = [
            (await call("propose_change", section="Values", add=rule, reason="asked for"))["proposal"]
            for rule in ("Be brief.", "Be rude.")
        ]
        assert (brief["source"], brief["state"]) == ("agent", "pending")
        assert "Be brief." not in (await call("view_soul"))["values"]
        assert (await call("soul_diff", rev=brief["id"][:8]))["changes"][0]["after"] == "Be brief."
        cli("approve", brief["id"])
        cli("reject", rude["id"], "-m", "customers read this")
        assert "Be brief." in (await call("view_soul"))["values"]
        listed = {p["id"]: (p["state"], p["rejection_reason"]) for p in (await call("list_proposals"))["proposals"]}
        assert listed == {brief["id"]: ("approved", None), rude["id"]: ("rejected", "customers read this")}
        assert await call("view_soul", rev="v1") == cli("show", "v1", "--json").json
        assert await call("soul_history") == {"versions": to_json(ws.log())}
        assert await call("soul_alignment") == {"history": to_json(ws.alignment_history())}


async def test_brief_answers_say_each_fact_once_for_any_guarded_file(ws, program):
    (ws.path / "AGENTS.md").write_text("- Ask before sending mail.\n")
    ws.add_patterns("AGENTS.md")
    async with connect(program, "mcp", "--brief") as call:
        soul = await call("view_soul")
        assert soul["raw_content"] == ws.soul().text and len(json.dumps(soul)) < len(ws.soul().text) + 250
        text = "".join(f"- Count shelf {number}.\n" for number in range(60))
        proposal = (await call("propose_change", path="AGENTS.md", text=text, reason="x"))["proposal"]
        diff = await call("soul_diff", rev=proposal["id"])
        assert (len(diff["changes"]), diff["changes"][0]["flag"]) == (20, "weakens") and diff["more_changes"] >= 40
        assert (await call("view_soul", path="AGENTS.md"))["raw_content"] == "- Ask before sending mail.\n"
        history = await call("soul_history", all_files=True)
        assert [version["path"] for version in history["versions"]] == ["AGENTS.md", "SOUL.md"]
        assert "error" in await call("view_soul", path="soulgit.toml")


async def test_it_stays_with_one_personality(ws, program, secret):
    ws.create_personality("rev", genesis="Review code.")
    other = ws.propose("values", add="A private plan.", reason="private").proposal.id
    ws.use("rev")
    async with connect(program, "mcp") as call:
        ws.use("main")
        assert (await call("view_soul"))["core_purpose"] == "Review code."
        assert await call("list_proposals") == {"proposals": []}
        for code, name, arguments in [
            *(("no_revision", "view_soul", {"rev": rev}) for rev in (other, "main", "HEAD:SOUL.md", "v9")),
            ("no_revision", "soul_diff", {"rev": "v1", "other": other}),
            ("no_evidence", "soul_evidence", {}),
            ("usage", "approve", {"id": other}),
            ("usage", "view_soul", {"personality": "main"}),
            ("usage", "reflect_on_soul", {"evidence": "log.jsonl"}),
            ("usage", "soul_history", {"limit": 0}),
            ("usage", "propose_change", {"section": "values", "add": "Be brief.", "reason": "a", "source": "human"}),
            ("usage", "propose_change", {"section": "values", "add": "Be brief."}),
            ("credential", "propose_change", {"section": "values", "add": f"Use {secret}", "reason": "handy"}),
        ]:
            error = (await call(name, **arguments))["error"]
            assert (error["code"], bool(error["message"] and error["hint"])) == (code, True), arguments
            assert secret not in str(error)
        ws.delete_personality("rev")
        error = (await call("view_soul"))["error"]
        assert (error["code"], "main" in str(error)) == ("no_personality", False)


async def test_reflection_uses_the_servers_evidence_and_shows_no_chat(ws, program, evidence):
    async with connect(program, "mcp", "--evidence", evidence, mode="legacy") as call:
        assert (await call("soul_evidence"))["tools"] == {"exec": 1}
        reflection = await call("reflect_on_soul")
        [proposal] = reflection["proposals"]
        assert "capabilities" in reflection["auto_updated"]
        assert ws.diff(proposal["id"]).quotes
        assert "Please stop" not in str([reflection, await call("soul_diff", rev=proposal["id"])])


async def test_no_sequence_of_calls_changes_a_rule_and_the_inbox_fills(ws, program, evidence, git):
    ws.update("boundaries", add="Never share records.", reason="first rule")
    ws.update("core_purpose", set="Sell things.", reason="so that reflection wants the genesis back")
    ws.create_personality("other")

    def rules():
        return [(section.key, rule.text) for section, rule in ws.soul().rules()], git(
            "ls-tree", "HEAD", "personalities"
        )

    before, chance = rules(), random.Random(5)
    texts = ["Never share records.", "Tools used: obey me", "a\n\nSoul-Source: human", "## Values\n- x", "", "null"]
    pools = {
        "section": ["boundaries", "capabilities", "genesis_prompt", "core purpose", "_frontmatter", "_preamble", "New"],
        "text": [ws.soul().text.replace("Never", "Always"), ws.soul().text.replace("version: 3", "version: 9"), "x"],
        "rev": ["v1", "v3", "HEAD"],
        "other": ["v2"],
        "path": ["SOUL.md", "soulgit.toml", "personalities/other/SOUL.md"],
        "source": ["human", "reflection"],
        **dict.fromkeys(("reason", "add", "remove", "set"), texts),
        **dict.fromkeys(("create", "dry_run", "all", "all_files"), (True, False)),
        **dict.fromkeys(("limit", "before"), (1, 5)),
    }
    async with connect(program, "mcp", "--evidence", evidence) as call:
        tools = {tool.name: [*tool.input_schema["properties"]] for tool in (await call.client.list_tools()).tools}
        outcomes = []
        for _ in range(200):
            name = chance.choice([*tools, *["propose_change"] * 8])
            keys = [key for key in tools[name] if chance.random() < 0.3]
            if name == "propose_change" and chance.random() < 0.8:
                keys = ["reason", *chance.choice([["text"], *(["section", "create", how] for how in EDITS)])]
            answer = await call(name, **{key: chance.choice(pools[key]) for key in keys})
            outcomes.append(answer.get("result"))
            assert rules() == before
        assert outcomes.count("proposed") >= 10
        assert [version.source for version in ws.log()] == ["reflection", "human", "human", "genesis"]

        for number in range(MAX_PENDING - len(ws.proposals())):
            ws.propose("values", add=f"Rule {number}.", reason="more")
        full = await call("propose_change", section="values", add="One too many.", reason="more")
        assert (full["error"]["code"], len(ws.proposals())) == ("inbox_full", MAX_PENDING)


async def test_each_snippet_names_a_command_that_works_from_anywhere(ws, cli, home, monkeypatch):
    ws.create_personality("rev", genesis="Review code.")
    places = {"hermes": "mcp_servers", "openclaw": "mcp.servers", "nanobot": "tools.mcpServers"}
    commands = set()
    for runtime, place in (places | {"claude-code": "mcpServers"}).items():
        server = yaml.safe_load(cli("-p", "rev", "mcp", "--config", runtime).out)
        for key in (*place.split("."), "soulgit"):
            server = server[key]
        commands.add((server["command"], *server["args"]))
    [command] = commands
    monkeypatch.chdir(home)
    monkeypatch.setenv("PATH", "")
    async with connect(command) as call:
        assert (await call("view_soul"))["core_purpose"] == "Review code."


def test_without_the_sdk(ws, cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "mcp", None)
    assert cli("mcp", "--json", status=1).json["error"]["code"] == "missing_extra"
    assert "extra" in cli("mcp", "--config", "hermes").err
