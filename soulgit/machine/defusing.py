"""Text that others wrote, made fit for a chat: one line that holds no link, mention, command or markup.

It stays readable. Each sign that a chat or a gateway would act on is bracketed, or gives way to one that looks like it.
"""

import re
import unicodedata

from soulgit.soul.credentials import mask

_LOOKALIKES = str.maketrans(
    {'"': "'", "`": "'", "“": "‘", "”": "’", "<": "‹", ">": "›", "[": "(", "]": ")", "*": "∗", "~": "∼", "|": "¦"}
    | {"\\": "∖", "@": "(at)"}
)
# `.md` is a country's domain too. These names are not an attacker's to choose, and are easier to read as they are.
_USUAL_FILES = r"SOUL|AGENTS|IDENTITY|USER|MEMORY|SKILL|CLAUDE|TOOLS|HEARTBEAT|BOOT|BOOTSTRAP|WORKLOG"
_DOMAIN = re.compile(rf"(?P<usual>(?<![\w.-])(?:{_USUAL_FILES})\.md(?![\w-]|\.\w))|(?<=\S)\.(?=[^\W\d_]{{2}})")
_ACTIVE = (
    (r"(?<=[A-Za-z0-9])[。．｡](?=[A-Za-z]{2})", "[.]"),
    (r"(?<=\d)\.(?=\d+\.\d+\.\d)", "[.]"),  # an address in numbers
    (r":(?=//)|(?i:(?<=MEDIA)):", "[:]"),  # gateways attach the file that follows MEDIA:
    (r"(?<![A-Za-z0-9])/(?=\S)", "∕"),
    (r"(?<![^\W_])_|_(?![^\W_])", "＿"),
    (r"#(?=\w)", "＃"),
    (r"&(?=\W?\w+;)", "＆"),
)
_UNSEEN = ("Cc", "Cf", "Cs", "Co")


def defused(text: str, width: int = 400) -> str:
    """It holds no `"` either, so it cannot end the quotation that it is put in."""
    text = " ".join(text.split())
    text = mask("".join(sign for sign in text if unicodedata.category(sign) not in _UNSEEN))
    if len(text) > width:
        text = text[: width - 1].rstrip() + "…"
    text = _DOMAIN.sub(lambda found: found["usual"] or "[.]", text.translate(_LOOKALIKES))
    for pattern, harmless in _ACTIVE:
        text = re.sub(pattern, harmless, text)
    return text
