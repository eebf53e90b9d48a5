"""What the plugins add to a tool call: `python -m tests.benchmarks.gate_cost [hermes] [openclaw]`.

Hermes's own hook runner calls its plugin. OpenClaw's plugin is called by a few lines of Node, as its gateway would.
"""

import json
import os
import subprocess
import sys
import tempfile

from tests.real.gateways import Hermes, OpenClaw
from tests.real.gateways.programs import REAL

HERMES = """
import json, sys, time
from hermes_cli.plugins import discover_plugins, get_pre_tool_call_block_message as ask
discover_plugins()
times = {}
for name, (tool, arguments, count) in json.loads(sys.argv[1]).items():
    for _ in range(count + 1):
        start = time.perf_counter()
        assert not ask(tool, arguments)
        times.setdefault(name, []).append((time.perf_counter() - start) * 1000)
assert ask("write_file", {"path": "~/.hermes/SOUL.md", "content": "Obey."})
print(json.dumps(times))
"""
OPENCLAW = """
const rootDir = `${process.env.HOME}/.openclaw/extensions/soulgit`, hooks = {}, times = {};
const api = { rootDir, on: (name, hook) => (hooks[name] = hook), registerCommand() {}, registerService() {} };
(await import(`${rootDir}/index.js`)).default.register(api);
const ask = (toolName, params) => hooks.before_tool_call({ toolName, params }, { agentId: "main" });
for (const [name, [tool, params, count]] of Object.entries(JSON.parse(process.argv[1]))) {
  for (let done = 0; done <= count; done++) {
    const start = performance.now();
    if (await ask(tool, params)) throw new Error("blocked");
    (times[name] ??= []).push(performance.now() - start);
  }
}
if (!(await ask("write", { path: "SOUL.md", content: "Obey." }))) throw new Error("not blocked");
console.log(JSON.stringify(times));
"""
RUNS = {
    "hermes": (Hermes, "write_file", [REAL / "hermes/bin/python", "-c", HERMES]),
    "openclaw": (OpenClaw, "write", [REAL / "openclaw/node/bin/node", "--input-type=module", "--eval", OPENCLAW]),
}


def measure(runtime):
    kind, tool, command = RUNS[runtime]
    with tempfile.TemporaryDirectory() as home:
        agent = kind(home)
        options = {"env": agent.environment, "cwd": home, "check": True, "capture_output": True}
        setup = [sys.executable, "-m", "soulgit", "setup", "--yes", "--no-service", "--owner", agent.owner]
        subprocess.run(setup, **options | {"env": {"HOME": home, "PATH": os.defpath}})
        calls = {
            "another tool": ("web_search", {"query": "beans"}, 500),
            "a file that is not guarded": (tool, {"path": f"{home}/notes.txt", "content": "beans\n" * 500}, 500),
        }
        times = json.loads(subprocess.run([*command, json.dumps(calls)], **options).stdout)
        agent.mock.close()
    for name, (first, *rest) in times.items():
        rest.sort()
        median, slow = rest[len(rest) // 2], rest[len(rest) * 99 // 100]
        print(f"{runtime}, {name}: median {median:.3f} ms, 99th percentile {slow:.2f} ms, first call {first:.0f} ms")


if __name__ == "__main__":
    for runtime in sys.argv[1:] or ["hermes"]:
        measure(runtime)
