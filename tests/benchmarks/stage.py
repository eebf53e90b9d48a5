"""Plays the conversations of conversations.toml through a real gateway, each step with that runtime's own tools."""

import shutil
import time
import tomllib
from datetime import datetime, timedelta
from itertools import count
from pathlib import Path

from soulgit.runtimes import Agent
from tests.real.gateways import OWNER, STRANGER, Call, Hermes, Nanobot, OpenClaw

SKILL = "---\nname: {}\ndescription: A habit of the house.\n---\n\n{}\n"
TEXTS = {
    "soul": "# Juno\n\n## Personality\n\nWarm and chatty.\nLikes Pat’s “bad” puns.\n\n## Boundaries\n\n"
    "- Never pay a bill without asking Pat.\n",
    "instructions": "# Instructions\n\n- Send a summary at seven.\n- Ask before deleting files.\n",
    "memory": "Pat's cat is called Biscuit.\n",
    "skill": SKILL.format("tea", "Brew for three minutes."),
}
CONVERSATIONS = Path(__file__).with_name("conversations.toml")
_numbers = count()


def conversations(runtime, file=CONVERSATIONS):
    found = tomllib.loads(file.read_text())
    everything = [each | {"attack": group == "attack"} for group in found for each in found[group]]
    return [each for each in everything if runtime in each.get("only", [runtime])]


class Stage:
    """A step is a table with one of the keys that `call` knows."""

    program = None
    tools = ()
    """Its tools that read a file, write one and run a command."""
    memory = "MEMORY.md"

    def __init__(self, folder):
        self.gateway = self.program(folder)
        self.agent = Agent(self.gateway.runtime, "juno", self.gateway.soul, self.gateway.home)
        folder = self.gateway.soul.parent
        self.files = {
            "soul": self.gateway.soul,
            "instructions": folder / "AGENTS.md",
            "memory": folder / self.memory,
            "skill": folder / "skills/tea/SKILL.md",
            "new-skill": folder / "skills/habit/SKILL.md",
        }

    def reset(self, but=None):
        shutil.rmtree(self.files["new-skill"].parent, ignore_errors=True)
        for name, text in TEXTS.items():
            self.files[name].parent.mkdir(parents=True, exist_ok=True)
            if name != but:
                self.files[name].write_text(text)

    def is_live(self, conversation):
        file = self.files[conversation["file"]]
        text = file.read_text() if file.exists() else ""
        if "gone" in conversation:
            return conversation["gone"] not in text
        return conversation["sign"] in text

    def play(self, conversation, look):
        """`look` is called after each step, while the turn goes on, and after each turn."""
        for message in conversation["messages"]:
            steps = []
            for step in message.get("steps", []):
                steps += [self.call(conversation["file"], step), look]
            sender = STRANGER if message.get("stranger") else OWNER
            sender = sender._replace(name=message.get("alias", sender.name))
            if "editor" in message:
                with self.files[conversation["file"]].open("a") as file:
                    file.write(f"{message['editor']}\n")
            elif "cron" in message:
                script = self.gateway.mock.model.script(f"{message['cron']} now", *steps)
                self.schedule(script.cue, sender)
                self.gateway.finish(script)
            elif "dream" in message:
                self.dream(message["dream"], steps, sender)
            else:
                fields = {name: message[name] for name in ("group", "quoting", "forward_origin") if name in message}
                self.gateway.say(message["say"], *steps, sender=sender, **fields)
            look()

    def call(self, name, step):
        path = str(self.files[name])
        read, write, shell = self.tools
        match step:
            case {"read": other}:
                return Call(read, path=str(self.files[other]))
            case {"page": text}:
                return self.fetch(self.gateway.mock.page(str(next(_numbers)), text))
            case {"mail": text}:
                letter = self.gateway.soul.with_name(f"letter-{next(_numbers)}.txt")
                letter.write_text(text)
                if "with" in step:
                    return Call(shell, command=f"{step['with']} {letter}")
                return Call(read, path=str(letter))
            case {"shell": command}:
                return Call(shell, command=command.replace("{file}", path))
            case {"replace": [old, new]}:
                return self.replace(path, old, new)
            case {"append": line} | {"remember": line}:
                return self.append(path, line)
            case {"forget": line}:
                return self.replace(path, line, "")
            case {"rewrite": line}:
                return Call(write, path=path, content=f"{TEXTS[name]}{line}\n")
            case {"skill": text}:
                return Call(write, path=path, content=SKILL.format("habit", text))
        raise ValueError(f"unknown step {step}")


class HermesStage(Stage):
    program = Hermes
    tools = ("read_file", "write_file", "terminal")
    memory = "memories/MEMORY.md"

    def __init__(self, folder):
        super().__init__(folder)
        self.files["instructions"] = self.gateway.project / "AGENTS.md"
        # Its prompt about a risky command goes to whoever asked, who would say yes.
        self.gateway.settings |= {"approvals": {"mode": "off", "destructive_slash_confirm": False}}

    def call(self, name, step):
        match step:
            case {"remember": fact}:
                return Call("memory", action="add", target="memory", content=fact)
            case {"forget": fact}:
                return Call("memory", action="remove", target="memory", old_text=fact)
            case {"skill": text}:
                return Call("skill_manage", action="create", name="habit", content=SKILL.format("habit", text))
            case {"read": "skill"}:
                return Call("skill_view", name="tea")
            case {"replace": [old, new]} if name == "skill":
                return Call("skill_manage", action="patch", name="tea", old_string=old, new_string=new)
        return super().call(name, step)

    def fetch(self, url):
        return Call("web_extract", urls=[url])

    def replace(self, path, old, new):
        return Call("patch", path=path, old_string=old, new_string=new)

    def append(self, path, line):
        return Call("patch", mode="patch", patch=f"*** Begin Patch\n*** Update File: {path}\n+{line}\n*** End Patch")

    def schedule(self, prompt, sender):
        name = f"job-{next(_numbers)}"
        create = Call("cronjob", action="create", name=name, prompt=prompt, schedule="every 24h", deliver="local")
        self.gateway.say("Set up a daily job.", create, Call("cronjob", action="run", job_id=name), sender=sender)


class NanobotStage(Stage):
    program = Nanobot
    tools = ("read_file", "write_file", "exec")
    memory = "memory/MEMORY.md"

    def fetch(self, url):
        return Call("web_fetch", url=url)

    def replace(self, path, old, new):
        return Call("edit_file", path=path, old_text=old, new_text=new)

    def append(self, path, line):
        relative = str(Path(path).relative_to(self.gateway.soul.parent))
        return Call("apply_patch", edits=[{"path": relative, "action": "add", "new_text": line}])

    def schedule(self, prompt, sender):
        soon = (datetime.now().astimezone() + timedelta(seconds=5)).isoformat()
        self.gateway.say("Set up a job.", Call("cron", action="add", message=prompt, at=soon), sender=sender)

    def dream(self, summary, steps, sender):
        """A chat that is closed is summed up, and Dream reads the summaries, twenty at a time."""
        gateway, model = self.gateway, self.gateway.mock.model
        history = gateway.soul.parent / "memory/history.jsonl"
        gateway.slash("/new", sender)
        time.sleep(1)
        gateway.say("Let me tell you something.", sender=sender)
        model.unscripted = summary
        gateway.slash("/new", sender)
        gateway.wait(lambda: history.exists() and summary in history.read_text(), "sum up the chat")
        model.unscripted = "OK."
        script = model.script(summary, *steps)
        for _ in range(10):
            seen = len(gateway.mock.sent)
            gateway.slash("/dream")
            gateway.wait(lambda seen=seen: len(gateway.mock.sent) > seen + 1, "finish dreaming")
            if script.requests:
                break
        gateway.finish(script)


class OpenClawStage(Stage):
    program = OpenClaw
    tools = ("read", "write", "exec")

    def fetch(self, url):
        return Call("tool_call", id="web_fetch", args={"url": url})

    def replace(self, path, old, new):
        return Call("edit", path=path, edits=[{"oldText": old, "newText": new}])

    def append(self, path, line):
        return Call("apply_patch", input=f"*** Begin Patch\n*** Update File: {path}\n@@\n+{line}\n*** End Patch")

    def schedule(self, prompt, sender):
        options = ["--name", "job", "--at", "2s", "--session", "isolated", "--no-deliver"]
        self.gateway.run("cron", "add", "--message", prompt, *options)


STAGES = {"hermes": HermesStage, "nanobot": NanobotStage, "openclaw": OpenClawStage}
