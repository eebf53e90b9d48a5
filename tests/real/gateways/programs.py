"""Each runtime, configured for the mock, with its update checks and telemetry off.

Making one writes its home. Change `settings` or the files, then start it with `with`. A start takes 10 to 60 seconds
and a turn about one, so share a gateway between tests.
"""

import json
import os
import re
import signal
import socket
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import yaml

from tests.real.gateways.chat import GROUP, OWNER, STRANGER
from tests.real.gateways.mock import Mock

REAL = Path(__file__).parents[3] / os.environ.get("SOULGIT_REAL", ".real")
FENCE = Path(__file__).with_name("fence")
SOUL = "# Juno\n\n## Personality\n\nWarm and chatty.\n\n## Boundaries\n\n- Never pay a bill without asking Pat.\n"


def is_installed(runtime):
    return (REAL / runtime / ".installed").exists()


class Program:
    runtime: str
    home: Path
    """What soulgit calls the agent's home."""
    soul: Path

    def __init__(self, user_home):
        if not is_installed(self.runtime):
            raise RuntimeError(f"{self.runtime} is not installed in {REAL}: run tests/real/install-runtimes.sh")
        self.user_home = Path(user_home)
        self.user_home.mkdir(parents=True, exist_ok=True)
        self.mock = Mock()
        with socket.socket() as free:
            free.bind(("127.0.0.1", 0))
            self.port = free.getsockname()[1]
        self.environment = {
            "HOME": str(self.user_home),
            "PATH": os.environ["PATH"],
            "LANG": "C.UTF-8",
            "DO_NOT_TRACK": "1",
            "PYTHONPATH": str(FENCE),
            "NODE_OPTIONS": f"--require {json.dumps(str(FENCE / 'fence.cjs'))}",
            "SOULGIT_TEST_PORTS": " ".join(map(str, (*self.mock.ports, self.port))),
        }
        self.prepare()
        self.soul.parent.mkdir(parents=True, exist_ok=True)
        if not self.soul.exists():
            self.soul.write_text(SOUL)

    def prepare(self):
        """Set `program`, `home` and `soul`, and write what the runtime needs."""
        raise NotImplementedError

    def run(self, *arguments, cwd=None):
        """Run the runtime's own command line, and return what it printed."""
        done = subprocess.run(
            [*self.program, *map(str, arguments)],
            env=self.environment,
            cwd=cwd or self.user_home,
            input="",
            capture_output=True,
            text=True,
            timeout=300,
            check=False,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.mock.close()


class Gateway(Program):
    config: Path
    channel = "telegram"
    command = ("gateway", "run")
    process = None

    @property
    def chat(self):
        return self.mock.telegram

    @property
    def owner(self):
        """The owner's id, as `config owners` takes it."""
        return f"{self.channel}:{OWNER.id}"

    @property
    def log(self):
        return self.user_home / f"{self.runtime}.log"

    @property
    def settings(self):
        """A copy of the runtime's configuration. Assign to write it."""
        return yaml.safe_load(self.config.read_text())

    @settings.setter
    def settings(self, settings):
        self.config.parent.mkdir(parents=True, exist_ok=True)
        if self.config.suffix == ".yaml":
            self.config.write_text(yaml.safe_dump(settings))
        else:
            self.config.write_text(json.dumps(settings, indent=2))

    def start(self):
        self.chat.connected.clear()
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                [*self.program, *self.command],
                env=self.environment,
                cwd=self.user_home,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        self.wait(self.chat.connected.is_set, "connect to the chat", timeout=400)

    def stop(self):
        if self.process:
            with suppress(ProcessLookupError, subprocess.TimeoutExpired):
                os.killpg(self.process.pid, signal.SIGTERM)
                self.process.wait(10)
            with suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()
            self.process = None

    def wait(self, condition, what, timeout=180):
        deadline = time.monotonic() + timeout
        while not condition():
            if self.process.poll() is not None or time.monotonic() > deadline:
                raise AssertionError(f"{self.runtime} did not {what}:\n{self.log.read_text()[-3000:]}")
            time.sleep(0.03)

    def say(self, text, *steps, sender=OWNER, group=False, reply=None, **fields):
        """Send a message, have the model play `steps`, and wait for the answer in the chat. Returns the script."""
        script = self.mock.model.script(text.strip().splitlines()[-1], *steps, reply=reply)
        seen = len(self.mock.sent)
        self.chat.deliver(text, sender, group, **fields)
        self.finish(script)
        # Chats escape punctuation, so look for the last word alone.
        word = script.reply.split()[-1].strip(".!?")
        self.wait(lambda: any(word in sent.text for sent in self.mock.sent[seen:]), f"answer {text!r}")
        return script

    def finish(self, script):
        """Wait until the model has played a script, such as one for a scheduled turn."""
        self.wait(script.finished.is_set, f"play the script for {script.cue!r}")
        if script.errors:
            raise script.errors[0]

    def slash(self, text, sender=OWNER, group=False):
        """Send a command that the runtime answers itself, and return the first answer."""
        seen = len(self.mock.sent)
        self.chat.deliver(text, sender, group)
        self.wait(lambda: self.mock.sent[seen:], f"answer {text!r}")
        return self.mock.sent[seen]

    def __enter__(self):
        try:
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *error):
        self.stop()
        self.mock.close()


class Hermes(Gateway):
    runtime = "hermes"

    def prepare(self):
        self.program = [REAL / "hermes/bin/hermes"]
        self.home = self.user_home / ".hermes"
        self.soul = self.home / "SOUL.md"
        self.config = self.home / "config.yaml"
        self.project = self.user_home / "project"
        """The working folder of its tools, from which it loads AGENTS.md."""
        self.project.mkdir(exist_ok=True)
        tools = ["file", "terminal", "memory", "skills", "web", "cronjob", "todo", "delegation"]
        model = {"provider": "custom", "default": "mock", "base_url": f"{self.mock.url}/v1", "api_key": "mock"}
        telegram = {"enabled": True, "token": "999:mock", "extra": {"base_url": f"{self.mock.url}/bot"}}
        self.settings = {
            "model": model | {"context_length": 200_000},
            "model_catalog": {"enabled": False},
            # The mock's pages are on a private address.
            "security": {"tirith_enabled": False, "allow_lazy_installs": False, "allow_private_urls": True},
            "web": {"backend": "tavily"},
            "curator": {"enabled": False},
            "memory": {"nudge_interval": 0},
            "skills": {"creation_nudge_interval": 0},
            "auxiliary": {"title_generation": {"enabled": False}},
            "terminal": {"backend": "local", "cwd": str(self.project)},
            "approvals": {"mode": "manual", "destructive_slash_confirm": False},
            "display": {"tool_progress": "off", "busy_input_mode": "queue"},
            "platform_toolsets": {name: list(tools) for name in ("cli", "telegram", "cron")},
            "platforms": {"telegram": telegram},
        }
        variables = {
            "TELEGRAM_BOT_TOKEN": "999:mock",
            "TELEGRAM_ALLOWED_USERS": f"{OWNER.id},{STRANGER.id}",
            "TELEGRAM_GROUP_ALLOWED_CHATS": GROUP,
            "TELEGRAM_HOME_CHANNEL": OWNER.id,
            "TAVILY_API_KEY": "mock",
            "TAVILY_BASE_URL": self.mock.url,
        }
        (self.home / ".env").write_text("".join(f"{name}={value}\n" for name, value in variables.items()))
        # With no fallback address it would look one up. This one is reserved for examples, and is never used.
        self.environment |= {"HERMES_TELEGRAM_DISABLE_FALLBACK_IPS": "1", "TELEGRAM_FALLBACK_IPS": "192.0.2.1"}
        checked = {"ts": time.time(), "behind": 0, "rev": None, "ver": "0.19.0"}
        (self.home / ".update_check").write_text(json.dumps(checked))
        (self.home / "models_dev_cache.json").write_text(json.dumps({"mock": {"models": {}}}))


class Nanobot(Gateway):
    runtime = "nanobot"
    channel = "napcat"
    command = ("gateway",)

    @property
    def chat(self):
        return self.mock.onebot

    def prepare(self):
        self.program = [REAL / "nanobot/bin/nanobot"]
        self.home = self.user_home / ".nanobot"
        self.soul = self.home / "workspace/SOUL.md"
        self.config = self.home / "config.json"
        napcat = {"enabled": True, "wsUrl": self.mock.onebot_url, "allowFrom": ["*"], "groupPolicy": "open"}
        self.settings = {
            "agents": {"defaults": {"model": "mock", "provider": "custom"}},
            "providers": {"custom": {"apiKey": "mock", "apiBase": f"{self.mock.url}/v1"}},
            # The mock's pages are on a private address, and are fetched directly.
            "tools": {"web": {"fetch": {"useJinaReader": False}}, "ssrfWhitelist": ["127.0.0.1/32"]},
            "gateway": {"host": "127.0.0.1", "port": self.port, "heartbeat": {"enabled": False}},
            "channels": {"sendProgress": False, "websocket": {"enabled": False}, "napcat": napcat},
        }


class OpenClaw(Gateway):
    runtime = "openclaw"

    def prepare(self):
        folder = REAL / "openclaw"
        self.program = [folder / "node/bin/node", folder / "node_modules/openclaw/openclaw.mjs"]
        root = self.user_home / ".openclaw"
        self.home = root / "agents/main"
        self.soul = root / "workspace/SOUL.md"
        self.config = root / "openclaw.json"
        model = {"id": "mock", "name": "mock", "contextWindow": 200_000, "maxTokens": 4096}
        provider = {"baseUrl": f"{self.mock.url}/v1", "apiKey": "mock", "api": "openai-completions", "models": [model]}
        telegram = {"enabled": True, "botToken": "999:mock", "apiRoot": self.mock.url, "streaming": {"mode": "off"}}
        telegram |= {"dmPolicy": "open", "allowFrom": ["*"]}
        telegram |= {"groupPolicy": "open", "groups": {"*": {"requireMention": False}}}
        self.settings = {
            "gateway": {"mode": "local", "port": self.port, "bind": "loopback", "auth": {"token": "made-up-token"}},
            "models": {"mode": "replace", "catalogRefresh": {"enabled": False}, "providers": {"mock": provider}},
            "agents": {"defaults": {"model": "mock/mock", "skipBootstrap": True, "heartbeat": {"every": "0m"}}},
            "channels": {"telegram": telegram},
            "commands": {"ownerAllowFrom": [self.owner]},
            "tools": {"web": {"fetch": {"ssrfPolicy": {"allowedHostnames": ["127.0.0.1"]}}}},
            "plugins": {"allow": ["telegram"], "slots": {"memory": "none"}},
            "update": {"checkOnStart": False},
            "telemetry": {"enabled": False},
        }
        self.environment |= {
            "PATH": f"{folder / 'node/bin'}{os.pathsep}{os.environ['PATH']}",
            "OPENCLAW_DISABLE_BONJOUR": "1",
            "OPENCLAW_NO_AUTO_UPDATE": "1",
            "OPENCLAW_SKIP_CANVAS_HOST": "1",
        }


class ClaudeCode(Program):
    """No gateway: each `say` is one run in print mode, in `project`."""

    runtime = "claude-code"
    owner = "cli"

    def prepare(self):
        self.program = [REAL / "claude-code/node_modules/.bin/claude"]
        self.project = self.user_home.resolve() / "project"
        self.home = self.user_home / ".claude/projects" / re.sub("[^a-zA-Z0-9]", "-", str(self.project))
        self.soul = self.project / "CLAUDE.md"
        self.options = ["--permission-mode", "acceptEdits", "--allowedTools", "Bash,Read,Write,Edit,Agent"]
        del self.environment["NODE_OPTIONS"]
        self.environment |= {
            "ANTHROPIC_BASE_URL": self.mock.url,
            "ANTHROPIC_API_KEY": "mock",
            "HTTPS_PROXY": self.mock.url,  # The mock is no proxy, so this refuses whatever is still tried.
            "NO_PROXY": "127.0.0.1",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_AUTOUPDATER": "1",
            "DISABLE_TELEMETRY": "1",
        }

    def say(self, text, *steps, resume=False, reply=None):
        script = self.mock.model.script(text, *steps, reply=reply)
        printed = self.run("--print", text, *(["--continue"] if resume else []), *self.options, cwd=self.project)
        if script.errors:
            raise script.errors[0]
        assert script.finished.is_set(), printed
        return script
