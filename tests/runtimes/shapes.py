"""OpenClaw and nanobot homes of many shapes, with the workspaces that each runtime loads from them.

The unit tests hold soulgit to these answers, and the tests on the real runtimes hold the answers to the runtimes.
In a shape's text `@` stands for the user's home, and the workspaces are given from there.
"""

from typing import NamedTuple

CONFIG = ".openclaw/openclaw.json"
EXPLICIT = "ownership: 'explicit'"


class Shape(NamedTuple):
    files: dict
    workspaces: dict
    variables: tuple = ()

    def build(self, home):
        """Lay it out beside leftover souls, and return its variables."""
        leftovers = (".openclaw/workspace", ".openclaw/workspace-main", ".nanobot/workspace", ".nanobot-two/workspace")
        runtime = ".nanobot" if "nanobot" in self.workspaces else ".openclaw"
        folders = [*self.workspaces.values(), *(folder for folder in leftovers if folder.startswith(runtime))]
        for name, text in ({f"{folder}/SOUL.md": "# Kit\n" for folder in folders} | self.files).items():
            (home / name).parent.mkdir(parents=True, exist_ok=True)
            (home / name).write_text(text.replace("@", str(home)))
        return {name: value.replace("@", str(home)) for name, value in self.variables}


def agents(text):
    return {CONFIG: f"{{agents: {{{text}}}}}"}


OPENCLAW = {
    "include": Shape(
        {
            CONFIG: '{"agents": {"$include": "./parts/team.json5"}}',
            ".openclaw/parts/team.json5": "{list: [{id: 'main', default: true, workspace: '@/a'}, {id: 'shop'}]}",
        },
        {"main": "a", "shop": ".openclaw/workspace-shop"},
    ),
    "nested and merged includes": Shape(
        {
            CONFIG: "{$include: ['parts/a.json', 'parts/b.json'], agents: {entries: {shop: {workspace: '~/top'}}}}",
            ".openclaw/parts/a.json": f"{{agents: {{{EXPLICIT}, entries: {{main: {{$include: 'deep/c.json'}}}}}}}}",
            ".openclaw/parts/deep/c.json": "{workspace: '~/deep'}",
            ".openclaw/parts/b.json": "{agents: {entries: {shop: {workspace: '~/beneath'}}}}",
        },
        {"main": "deep", "shop": "top"},
    ),
    "an include from an allowed folder": Shape(
        {CONFIG: "{agents: {$include: '@/etc/team.json'}}", "etc/team.json": "{defaults: {workspace: '~/a'}}"},
        {"main": "a"},
        (("OPENCLAW_INCLUDE_ROOTS", "@/etc"),),
    ),
    "a workspace in .env": Shape(
        {CONFIG: "{}", ".openclaw/.env": '# mine\r\nexport OPENCLAW_WORKSPACE_DIR="@/my desk" # here\r\n'},
        {"main": "my desk"},
    ),
    "a state folder in .env": Shape(
        {".openclaw/.env": "OPENCLAW_STATE_DIR=@/state\n", "state/openclaw.json": "{}"},
        {"main": "state/workspace"},
    ),
    "variables from the shell, .env and the config": Shape(
        {
            CONFIG: f"""{{env: {{vars: {{ONE: '@/no', TWO: '@/no', THREE: '@/three'}}}}, agents: {{{EXPLICIT}, entries:
                {{a: {{workspace: '${{ONE}}'}}, b: {{workspace: '${{TWO}}/b'}}, c: {{workspace: '${{THREE}}'}}}}}}}}""",
            ".openclaw/.env": "ONE=@/no\nTWO='@/two'\n",
        },
        {"a": "one", "b": "two/b", "c": "three"},
        (("ONE", "@/one"),),
    ),
    "OPENCLAW_HOME": Shape(
        {f"other/{CONFIG}": "{agents: {defaults: {workspace: '~/desk'}}}", "desk/SOUL.md": "# No\n"},
        {"main": "other/desk"},
        (("OPENCLAW_HOME", "@/other"),),
    ),
    "OPENCLAW_CONFIG_PATH": Shape(
        {CONFIG: "{}", "etc/claw.json": "{agents: {defaults: {workspace: '~/a'}}}"},
        {"main": "a"},
        (("OPENCLAW_CONFIG_PATH", "~/etc/claw.json"),),
    ),
    "a relative workspace": Shape(
        agents("defaults: {workspace: 'desk'}") | {".openclaw/desk/SOUL.md": "# No\n"}, {"main": "desk"}
    ),
    "an explicit roster": Shape(
        agents(f"{EXPLICIT}, entries: {{ada: {{}}, main: {{}}}}"),
        {"ada": ".openclaw/workspace-ada", "main": ".openclaw/workspace-main"},
    ),
    "an explicit roster under one folder": Shape(
        agents(f"{EXPLICIT}, defaults: {{workspace: '~/all'}}, entries: {{main: {{}}, ops: {{}}}}"),
        {"main": "all/main", "ops": "all/ops"},
    ),
    "an explicit roster of one": Shape(agents(f"{EXPLICIT}, entries: {{ada: {{}}}}"), {"ada": ".openclaw/workspace"}),
    "a marked default": Shape(
        agents("entries: {main: {}, ops: {default: true}}"),
        {"main": ".openclaw/workspace-main", "ops": ".openclaw/workspace"},
    ),
    "the older list": Shape(
        agents("list: [{id: 'ops'}, {id: 'main', default: true}]"),
        {"main": ".openclaw/workspace", "ops": ".openclaw/workspace-ops"},
    ),
    "the old file name": Shape({".openclaw/clawdbot.json": "{agents: {defaults: {workspace: '~/a'}}}"}, {"main": "a"}),
}

SECOND = ".nanobot-two/config.json"
NANOBOT = {
    "the default, spelled out": Shape(
        {SECOND: '{"agents": {"defaults": {"workspace": "~/.nanobot/workspace"}}}'}, {"nanobot": ".nanobot/workspace"}
    ),
    "no workspace": Shape({SECOND: "{}"}, {"nanobot": ".nanobot/workspace"}),
    "its own": Shape(
        {SECOND: '{"agents": {"defaults": {"workspace": "@/.nanobot-two/workspace"}}}'},
        {"nanobot": ".nanobot-two/workspace"},
    ),
    "a variable": Shape(
        {SECOND: '{"agents": {"defaults": {"workspace": "${DESKS}/two"}}}'}, {"nanobot": "d/two"}, (("DESKS", "@/d"),)
    ),
    "a relative workspace": Shape({SECOND: '{"agents": {"defaults": {"workspace": "desk"}}}'}, {"nanobot": "desk"}),
}
