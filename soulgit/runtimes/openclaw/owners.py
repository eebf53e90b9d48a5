"""Who OpenClaw lets in, and who it treats as its owner."""

from soulgit.runtimes.config import read_config, several, substituted, table
from soulgit.runtimes.openclaw.homes import config_of
from soulgit.runtimes.owners import TERMINAL, hints
from soulgit.runtimes.runtime import Agent, OwnerHint, dig


def owners(agent: Agent) -> list[OwnerHint]:
    config = config_of(agent)

    def entries(value: object) -> list[str]:
        listed = [entry for entry in several(value) if type(entry) in (str, int)]
        return [substituted(str(entry), config.locator.variables) for entry in listed]

    channels = table(config.settings.get("channels"))
    allowed = []
    for channel, section in channels.items():
        for account in (section, *table(dig(section, "accounts")).values()):
            listed = dig(account, "allowFrom") or dig(account, "dm", "allowFrom")
            allowed += hints(channel, entries(listed), f"channels.{channel}.allowFrom in {config.file.name}")
    for path in sorted(config.root.glob("credentials/*-allowFrom.json")):
        allowed += hints(path.name.partition("-")[0], read_config(path, []).get("allowFrom"), "pairing")

    source = f"commands.ownerAllowFrom in {config.file.name}"
    named = []
    for entry in entries(dig(config.settings, "commands", "ownerAllowFrom")):
        channel, colon, account = entry.partition(":")
        if colon and channel.isalnum():
            named += hints(channel.lower(), account, source, likely=True)
            continue
        # An id without a channel holds on all of them. Offer it where it is known, or where there is no choice.
        bare = [hint for channel in channels for hint in hints(channel, entry, source, likely=True)]
        named += [hint for hint in bare if len(bare) == 1 or any(hint.id == other.id for other in allowed)]
    return [*named, *allowed, TERMINAL]
