"""An agent's name, from a title that usually names the file as well."""

import re

from soulgit.soul.document import Soul
from soulgit.soul.policy import identity_bullets
from soulgit.soul.schema import PREAMBLE

_FILE = r"(?:soul|identity|agents|claude)(?:\.md)?"
_PARTING = r"(?:\s+-+\s+|\s*[—–―:：|｜·]+\s*)"
_AROUND = (
    rf"\W*(?:{_FILE}|agent){_PARTING}(.+)",
    r"\W*soul\.md\W+(?:(?:for|of)\s+)?(.+)",
    rf"(.+?){_PARTING}{_FILE}\W*",
    r"(.+?)\W+soul\.md\W*",
    r"(.+?)['’]s soul(?: document| file)?",
    r"(?:the )?(?:soul|spirit) of (.+)",
    r"who (?!you\b)(.+) is",
)
_STOCK = (
    rf"{_FILE}|(?:my|your|the|agent|core) (?:soul|identity)|soul (?:document|file|template)|personality|persona"
    r"|who (?:you are|i am|are you|am i)|(?:hermes )?agent persona|你是谁|我是谁|你是誰|我是誰|灵魂|あなたは誰"
    r"|qui[eé]n eres|wer du bist|qui tu es|кто ты"
)
_PLACEHOLDER = r"\{.*\}|\[[^]]*name[^]]*\]"


def soul_name(soul: Soul) -> str:
    """Empty if the soul states none."""
    return soul.fields.get("name") or identity_bullets(soul).get("name") or name_in_title(soul_title(soul))


def soul_title(soul: Soul) -> str:
    return next((part.text for part in soul.by_key[PREAMBLE].parts if part.marker.strip() == "#"), "")


def name_in_title(title: str) -> str:
    """`SOUL.md - Wren` gives Wren. A template's title, which many agents share, gives nothing."""
    name = title.strip("*` ")
    if len(name) > 200:
        return name
    for pattern in _AROUND:
        if found := re.fullmatch(pattern, name, re.I):
            name = found[1].strip("*` ")
    if re.fullmatch(rf"\W*(?:{_STOCK})\W*|{_PLACEHOLDER}", name, re.I):
        return ""
    return name
