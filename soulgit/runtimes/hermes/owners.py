"""Who Hermes lets in, and who it treats as its owner."""

import re

from soulgit.runtimes.config import read_config, read_dotenv, table
from soulgit.runtimes.hermes.homes import CONFIG, settings
from soulgit.runtimes.owners import TERMINAL, hints
from soulgit.runtimes.runtime import Agent, OwnerHint, dig

_CHANNELS = {"qq": "qqbot"}
_ALL_CHANNELS = "gateway"


def owners(agent: Agent) -> list[OwnerHint]:
    config = settings(agent.home, [])
    allowed: list[OwnerHint] = []
    home_chats: list[OwnerHint] = []
    for file, values in ((".env", read_dotenv(agent.home / ".env", [])), (CONFIG, config)):
        for key, value in values.items():
            found = re.fullmatch(r"(\w+?)(?<!_GROUP)_(ALLOWED_USERS|HOME_CHANNEL)", str(key))
            if found is None or found[1].lower() == _ALL_CHANNELS:
                continue
            channel = _CHANNELS.get(found[1].lower(), found[1].lower())
            if found[2] == "HOME_CHANNEL":
                home_chats += hints(channel, value, f"{key} in {file}", likely=True)
            else:
                allowed += hints(channel, value, f"{key} in {file}")
    for sections in (config, dig(config, "platforms"), dig(config, "gateway", "platforms")):
        for name, section in table(sections).items():
            channel = str(name)
            own = table(section) | table(dig(section, "extra"))
            allowed += hints(channel, own.get("allow_admin_from"), f"allow_admin_from in {CONFIG}", likely=True)
            allowed += hints(channel, own.get("allow_from"), f"allow_from in {CONFIG}")
            home_chats += hints(channel, dig(own, "home_channel", "chat_id"), f"home_channel in {CONFIG}", likely=True)
    for folder in ("pairing", "platforms/pairing"):
        for path in sorted(agent.home.glob(f"{folder}/*-approved.json")):
            allowed += hints(path.name.removesuffix("-approved.json"), list(read_config(path, [])), "pairing")
    # A home channel is a chat. It names a person on Telegram, and elsewhere only if a person has that id.
    people = {hint.id for hint in allowed}
    return [*(hint for hint in home_chats if hint.id in people or hint.id.startswith("telegram:")), *allowed, TERMINAL]
