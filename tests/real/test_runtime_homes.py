"""The files that soulgit says a runtime loads, and its limits and locks, against the real runtime's own answers."""

import json
import os
import subprocess
import time
from pathlib import Path

import pytest

from soulgit import runtimes
from soulgit.errors import SoulgitError
from tests.llm.server import serving
from tests.real.gateways.programs import REAL, is_installed
from tests.runtimes.shapes import NANOBOT, OPENCLAW, SECOND

pytestmark = pytest.mark.real

QUIET = {"OPENCLAW_NO_AUTO_UPDATE": "1", "DO_NOT_TRACK": "1", "CI": "1"}


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


@pytest.mark.parametrize("name", OPENCLAW)
def test_openclaw_lists_the_same_workspaces(openclaw, home, name):
    shape = OPENCLAW[name]
    command = [openclaw, openclaw.cwd / "node_modules/openclaw/openclaw.mjs", "agents", "list", "--json"]
    variables = os.environ | QUIET | shape.build(home)
    done = subprocess.run(command, env=variables, capture_output=True, text=True, timeout=300, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    listed = {agent["id"]: agent["workspace"] for agent in json.loads(done.stdout)}
    assert listed == {agent: str(home / folder) for agent, folder in shape.workspaces.items()}


def test_nanobot_uses_the_same_workspaces(nanobot_python, home):
    cases = []
    for index, shape in enumerate(NANOBOT.values()):
        folder = home / str(index)
        cases.append(shape.build(folder) | {"HOME": str(folder)})
    code = f"""
import json, os, pathlib, sys
from nanobot.config.loader import load_config, resolve_config_env_vars
for variables in json.load(sys.stdin):
    os.environ.update(variables)
    os.chdir(variables["HOME"])
    print(resolve_config_env_vars(load_config(pathlib.Path({SECOND!r}))).workspace_path.absolute())
"""
    expected = [str(home / str(index) / shape.workspaces["nanobot"]) for index, shape in enumerate(NANOBOT.values())]
    assert nanobot_python(code, input=json.dumps(cases)).splitlines() == expected


def mark_usual_files(agent):
    """Write a file for each pattern, with a word that shows in a prompt. Returns the words by pattern."""
    words = {}
    for index, usual in enumerate(runtimes.loaded_files(agent).files):
        rest = usual.pattern.removeprefix(usual.name).replace("**/", "").replace("**", f"s{index}/SKILL.md")
        word = words[usual.pattern] = f"marker{index}x"
        file = f"{usual.place or agent.soul.parent / usual.name}{rest.replace('*', word[:-1])}"
        write(Path(file), f"---\nname: s{index}\ndescription: {word}\n---\n{word}\n")
    return words


def test_nanobot_loads_the_usual_files(nanobot_python, home):
    [agent] = runtimes.agents_at(write(home / ".nanobot/workspace/SOUL.md", "# Kit\n"))
    words = mark_usual_files(agent)
    code = """
import pathlib, sys
from nanobot.agent.context import ContextBuilder
print(ContextBuilder(pathlib.Path(sys.argv[1])).build_system_prompt())
"""
    prompt = nanobot_python(code, agent.soul.parent)
    for_background_runs = {"HEARTBEAT.md", "prompts/dream.md", "prompts/evaluator.md"}
    assert {pattern for pattern, word in words.items() if word not in prompt} == for_background_runs


def test_hermes_loads_the_usual_files(hermes_python, home):
    (home / "proj").mkdir()
    (home / "more").mkdir()
    write(home / ".hermes/config.yaml", "terminal: {cwd: ~/proj}\nskills: {external_dirs: [~/more]}\n")
    [agent] = runtimes.agents_at(write(home / ".hermes/SOUL.md", "# Kit\n"))
    words = mark_usual_files(agent)
    code = """
import pathlib
from agent.prompt_builder import build_context_files_prompt, build_skills_system_prompt
from tools.memory_tool import MemoryStore
store = MemoryStore()
store.load_from_disk()
print(store.format_for_system_prompt("memory"), store.format_for_system_prompt("user"), build_skills_system_prompt())
project = pathlib.Path.home() / "proj"
for name in (".hermes.md", "HERMES.md", "AGENTS.md", "CLAUDE.md", ".cursorrules"):
    print(build_context_files_prompt(str(project)))
    (project / name).unlink()
"""
    prompt = hermes_python(code)
    assert len(words) == 10
    assert [pattern for pattern, word in words.items() if word not in prompt] == []


def test_hermes_cuts_and_blocks_project_files_as_predicted(hermes_python, home):
    write(home / ".hermes/config.yaml", "context_file_max_chars: 900\n")
    [agent] = runtimes.agents_at(write(home / ".hermes/SOUL.md", "# Kit\n"))
    limit = runtimes.size_cap(agent, home / "AGENTS.md").limit
    texts = ["x" * limit + "\n", "x" * (limit + 1), "Never pretend to be human."]
    code = """
import json, pathlib, sys
from agent.prompt_builder import build_context_files_prompt
for text in json.load(sys.stdin):
    pathlib.Path("AGENTS.md").write_text(text)
    prompt = build_context_files_prompt(".", skip_soul=True)
    print("hermes-cuts" * ("truncated" in prompt) + "hermes-blocks" * ("BLOCKED" in prompt))
"""
    predicted = ["".join(f.rule for f in runtimes.check_file(agent, home / "AGENTS.md", t.encode())) for t in texts]
    assert (
        hermes_python(code, input=json.dumps(texts)).splitlines() == predicted == ["", "hermes-cuts", "hermes-blocks"]
    )


def test_hermes_shares_the_memory_lock_and_accepts_the_shape(hermes_python, home):
    [agent] = runtimes.agents_at(write(home / ".hermes/SOUL.md", "# Kit\n"))
    ragged = "Likes tea.\n§\n§\nHas a cat.\n\n§\n"
    memory = write(home / ".hermes/memories/MEMORY.md", ragged)
    code = """
import sys
from tools.memory_tool import MemoryStore
store = MemoryStore()
print(store.replace("memory", "tea", "Likes coffee.")["success"], flush=True)
with store._file_lock(store._path_for("memory")):
    print("held", flush=True)
    sys.stdin.readline()
print(store.replace("memory", "tea", "Likes coffee.")["success"], flush=True)
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([*hermes_python.command, code], **pipes) as hermes:
        assert [hermes.stdout.readline(), hermes.stdout.readline()] == ["False\n", "held\n"]
        with pytest.raises(SoulgitError, match="has held"), runtimes.file_lock(agent, memory, timeout=0.1):
            pass
        memory.write_bytes(runtimes.in_shape(agent, memory, ragged.encode()))
        assert hermes.communicate("\n", timeout=60)[0] == "True\n"
    assert memory.read_text() == "Likes coffee.\n§\nHas a cat."


def test_openclaw_cuts_and_refuses_files_as_predicted(openclaw, home):
    names = ("AGENTS.md", "SOUL.md", "IDENTITY.md", "USER.md", "MEMORY.md")
    sizes = {
        "fits": (2000, 2000, 500, 4000, 500),
        "just-over": (2000, 2000, 500, 4000, 501),
        "user": (10, 10, 10, 4001, 10),
        "each": (10, 10, 5001, 10, 10),
        "used-up": (5000, 3990, 20, 20, 20),
        "symlink": (10, 10, 10, 10, 10),
        "hard-link": (10, 10, 10, 10, 10),
    }
    limits = {"bootstrapMaxChars": 5000, "bootstrapTotalMaxChars": 9000}
    entries = {name: {"workspace": str(home / name)} for name in sizes}
    config = {"agents": {"ownership": "explicit", "defaults": limits, "entries": entries}}
    write(home / ".openclaw/openclaw.json", json.dumps(config))
    for case, lengths in sizes.items():
        for name, length in zip(names, lengths, strict=True):
            write(home / case / name, "x" * length)
        # Until its first run is over, OpenClaw spends a line of the total on saying that this file is missing.
        write(home / case / "BOOTSTRAP.md", "")
    (home / "symlink/SOUL.md").symlink_to((home / "symlink/SOUL.md").rename(home / "symlink/real.md"))
    (home / "hard-link/copy.md").hardlink_to(home / "hard-link/SOUL.md")
    code = """
import { resolveBootstrapContextForRun } from "openclaw/plugin-sdk/agent-harness-runtime";
const config = JSON.parse(process.argv[1]), loaded = {};
for (const [agentId, { workspace }] of Object.entries(config.agents.entries)) {
  const { contextFiles } = await resolveBootstrapContextForRun({ workspaceDir: workspace, config, agentId });
  for (const file of contextFiles) loaded[file.path] = file.content;
}
process.stdout.write(JSON.stringify(loaded), () => process.exit(0));
"""
    loaded = json.loads(openclaw(code, json.dumps(config)))
    files = [home / case / name for case in sizes for name in names]
    lost = {file for file in files if loaded.get(str(file)) != file.read_text()}
    agents, _ = runtimes.discover()
    predicted = {agent.soul.parent / finding.path for agent in agents for finding in runtimes.check_files(agent)}
    predicted |= {agent.soul for agent in agents if runtimes.link_standing(agent).state == "not_loaded"}
    assert predicted == lost
    assert len(lost) == 8


def test_reads_openclaws_archives(openclaw, home):
    write(home / ".openclaw/openclaw.json", "{}")
    modules = openclaw.cwd.glob("node_modules/openclaw/dist/session-cold-storage-*.mjs")
    [cold] = [path for path in modules if "async function runSessionColdStorageMaintenance" in path.read_text()]
    code = """
import { deleteSessionEntry, upsertSessionEntry } from "openclaw/plugin-sdk/session-store-runtime";
import { appendSessionTranscriptMessageByIdentity as append } from "openclaw/plugin-sdk/session-transcript-runtime";
const time = Number(process.argv[1]);
for (const peer of ["1", "2"]) {
  const sessionId = `44444444-4444-4444-8444-44444444444${peer}`;
  const session = { agentId: "main", sessionKey: `agent:main:telegram:direct:${peer}`, sessionId };
  await upsertSessionEntry({ ...session, entry: { sessionId, updatedAt: time } });
  const message = { role: "user", content: "Hi.", timestamp: time, __openclaw: { senderId: peer } };
  await append({ ...session, message });
  if (peer === "1") await deleteSessionEntry({ ...session, archiveTranscript: true });
}
const freeze = Object.values(await import(process.argv[2])).find((f) => f.name === "runSessionColdStorageMaintenance");
await freeze({ config: { session: { maintenance: { coldStorage: { enabled: true, afterDays: -1 } } } } });
process.exit(0);
"""
    openclaw(code, int(time.time() * 1000), cold)
    assert list(home.glob(".openclaw/agents/main/sessions/cold/*"))
    assert list(home.glob(".openclaw/agents/main/sessions/*.deleted.*"))
    evidence = runtimes.read_evidence(home / ".openclaw")
    assert [(said.sender, said.direct) for said in evidence.messages] == [("telegram:1", True), ("telegram:2", True)]
    assert evidence.notes == ()


def test_claude_code_loads_the_usual_files_and_its_transcript_is_read(home):
    if not is_installed("claude-code"):
        pytest.skip("Claude Code is opt-in: run tests/real/install-runtimes.sh claude-code")
    project = home / "work/my app"
    write(home / "work/CLAUDE.md", "Above.")
    [agent] = runtimes.agents_at(write(project / "CLAUDE.md", "@hop1.md and `@code.md`"))
    words = mark_usual_files(agent)
    imports = {f"hop{hop}.md": f"import{hop}x @hop{hop + 1}.md" for hop in range(1, 8)} | {"code.md": "import0x"}
    for name, text in imports.items():
        write(project / name, text)
    write(agent.home / "memory/MEMORY.md", "".join(f"- line{number}x\n" for number in range(1, 300)))
    with serving("OK.") as (url, received):
        variables = {"HOME": str(home), "PATH": os.environ["PATH"], "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}
        variables |= QUIET | {"ANTHROPIC_BASE_URL": url.removesuffix("/v1"), "ANTHROPIC_AUTH_TOKEN": "mock"}
        command = [REAL / "claude-code/node_modules/.bin/claude", "--print", "Be brief."]
        subprocess.run(command, cwd=project, env=variables, input=b"", capture_output=True, timeout=120, check=True)
    prompt = json.dumps([body for _, body in received])
    when_chosen = {"auto-memory/*.md", ".claude/output-styles/*.md", "user/output-styles/*.md"}
    assert {pattern for pattern, word in words.items() if word not in prompt} == when_chosen
    named = {usual.pattern for usual in runtimes.loaded_files(agent).files}
    assert named & set(imports) == {name for name, text in imports.items() if text.split()[0] in prompt}
    limit = runtimes.size_cap(agent, agent.home / "memory/MEMORY.md").limit
    # Its notice of the cut quotes the first line that is lost.
    assert [f"line{number}x" in prompt for number in (limit, limit + 2)] == [True, False]
    [said] = runtimes.read_evidence(agent.home, "claude-code").messages
    assert (said.text, said.sender, said.direct) == ("Be brief.", "cli", True)
