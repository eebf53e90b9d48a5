import json

from soulgit.runtimes import agents_at, suggest_owners

TOKEN = "123456789:" + "AAH" + "k3Zq9Lw2" * 4


def suggested(soul):
    return [(hint.id, hint.likely) for hint in suggest_owners(agents_at(soul)[0])]


def test_hermes(home, write):
    variables = f"""
        TELEGRAM_BOT_TOKEN={TOKEN}
        export TELEGRAM_ALLOWED_USERS="1002, 1001,@pat,*,{TOKEN}" # us
        TELEGRAM_GROUP_ALLOWED_USERS=6666
        TELEGRAM_HOME_CHANNEL=1001
        DISCORD_HOME_CHANNEL=5005
        SLACK_ALLOWED_USERS={TOKEN}
        EMAIL_ALLOWED_USERS=pat@example.org
    """
    write(home / ".hermes/.env", variables)
    write(home / ".hermes/config.yaml", "platforms: {matrix: {extra: {allow_from: ['@pat:example.org']}}}\n7: x\n")
    write(home / ".hermes/platforms/pairing/telegram-approved.json", '{"1003": {"user_name": "Havoc"}}')
    assert suggested(write(home / ".hermes/SOUL.md")) == [
        *[(id, True) for id in ("telegram:1001", "matrix:@pat:example.org", "cli")],
        *[(id, False) for id in ("telegram:1002", "email:pat@example.org", "telegram:1003")],
    ]


def test_openclaw(home, write):
    config = {
        "commands": {"ownerAllowFrom": ["telegram:${ME}", 2002, "*"]},
        "channels": {
            "telegram": {"botToken": TOKEN, "allowFrom": ["tg:1002", 1001, "${BOT}"], "groupAllowFrom": [6666]},
            "discord": {"accounts": {"a": {"allowFrom": ["user:2002", "<@2003>"]}}},
        },
    }
    write(home / ".openclaw/openclaw.json", json.dumps(config))
    write(home / ".openclaw/.env", f"ME=1001\nBOT={TOKEN}\n")
    assert suggested(write(home / ".openclaw/workspace/SOUL.md")) == [
        *[(id, True) for id in ("telegram:1001", "discord:2002", "cli")],
        *[(id, False) for id in ("telegram:1002", "discord:2003")],
    ]


def test_nanobot(home, write):
    channels = {"sendProgress": False, "telegram": {"allowFrom": ["1001|pat"]}, "napcat": {"allowFrom": ["*"]}}
    write(home / ".nanobot/config.json", json.dumps({"channels": channels}))
    assert suggested(write(home / ".nanobot/workspace/SOUL.md")) == [("telegram:1001", True), ("cli", True)]


def test_automaton(home, write):
    soul = write(home / ".automaton/SOUL.md")
    write(home / ".automaton/automaton.json", json.dumps({"creatorAddress": "0x" + "Ab" * 20}))
    assert suggested(soul) == [("0x" + "ab" * 20, True)]
    write(home / ".automaton/automaton.json", json.dumps({"creatorAddress": "0x" + "Ab" * 32}))
    assert suggested(soul) == []
