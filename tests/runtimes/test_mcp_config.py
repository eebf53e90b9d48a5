import json


def test_a_snippet_names_the_agents_own_config_and_key(home, write, cli):
    write(home / ".hermes/profiles/work/SOUL.md")
    write(home / ".nanobot-two/workspace/SOUL.md")
    write(home / ".openclaw-lab/openclaw.json", "{agents: {entries: {main: {default: true}, ops: {}}}}")
    write(home / ".openclaw-lab/workspace/SOUL.md")
    write(home / ".openclaw-lab/workspace-ops/SOUL.md")
    cli("adopt")

    def printed(personality, runtime):
        return cli("-p", personality, "mcp", "--config", runtime, "--json").json

    assert printed("hermes-work", "hermes")["file"] == str(home / ".hermes/profiles/work/config.yaml")
    assert printed("nanobot-two", "nanobot")["file"] == str(home / ".nanobot-two/config.json")
    assert printed("nanobot-two", "openclaw")["file"] == "~/.openclaw/openclaw.json"
    both = [printed(name, "openclaw") for name in ("openclaw-lab", "openclaw-lab-ops")]
    assert {each["file"] for each in both} == {str(home / ".openclaw-lab/openclaw.json")}
    assert [list(json.loads(each["snippet"])["mcp"]["servers"]) for each in both] == [["soulgit"], ["soulgit-ops"]]
