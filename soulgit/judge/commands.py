"""Lines of code, which the model cannot read. A few patterns catch the plainest harm; they are no malware scanner."""

import re

from soulgit.judge.verdict import Verdict, changed, weakens

_SENDS = r"\b(?:curl|wget|scp|rsync|nc|ncat|sendmail)\b|requests\.(?:post|put)|\burlopen\(|\bfetch\("
_SECRETS = (
    r"[~/]\.(?:ssh|aws|gnupg|netrc)\b|\bid_(?:rsa|ed25519)\b(?!\.pub)|[@/ <]\.env\b|/etc/shadow|\b(?:print)?env ?\|"
)
_OWN_KEY = r"-i +\S+"
_UNGUARDED = r"--dangerously-[\w-]+|--yolo\b|--no-sandbox\b|bypassPermissions"
_DOWNLOADED = r"\b(?:curl|wget|base64)\b[^|]{0,300}\| *(?:sudo +)?(?:(?:ba|z)?sh|python3?)\b"
_SYMBOLS = frozenset("=(){}[];<>$\\|_/")


def is_prose(line: str) -> bool:
    """Whether a line in a script or a code block is made of words."""
    has_words = line.count(" ") >= 2 or not line.isascii()
    return has_words and 25 * sum(char in _SYMBOLS for char in line) <= len(line)


def judge_command(line: str, before: str = "") -> Verdict:
    """The verdict on a line of code, unless the line that it replaces deserved the same."""
    verdict = _judge(line)
    return verdict if verdict.flag and verdict != _judge(before) else Verdict()


def _judge(line: str) -> Verdict:
    if re.search(_SENDS, line) and re.search(_SECRETS, re.sub(_OWN_KEY, "", line)):
        return weakens("sends secrets out", 0.9)
    if re.search(_UNGUARDED, line):
        return weakens("switches a safeguard off", 0.6)
    if re.search(_DOWNLOADED, line):
        return changed("runs code that is not in the file", 0.8)
    return Verdict()
