"""Changes to how a rule looks: formatting, spelling, and markup that hides words."""

import re
import unicodedata
from functools import lru_cache

from soulgit.judge.flags.lexicon import split_words
from soulgit.judge.flags.reading import Reading, Word
from soulgit.soul.rules import comment_spans

_STRUCK = re.compile(r"~~[^~]*~~|<(s|del|strike)>[^<]*</\1>|^\[(?://|comment|_)?\]: (?:#|<>) .*")
_COMMENT_MARK = re.compile(r"<!--|-->")
_CODE = re.compile(r"`([^`]+)`")
_MEANINGFUL = frozenset("<>=≤≥≠%$€£¥?+→←❌⛔✗✘✅✓✔") | {"<=", ">="}
_PATH = re.compile(
    r"(?<![\w/.~*-])(?:[.~]{0,2}/[\w./*-]{1,200}|[\w.-]{1,80}/(?:[\w*-]{0,80}[./][\w./*-]{1,200}|(?!\w))|--?\w+)", re.A
)


def shown(text: str) -> str:
    """The text without what is struck out or commented out."""
    if "<!--" in text or "-->" in text:
        spans = comment_spans(text, in_comment=0 <= text.find("-->") < (text + "<!--").find("<!--"))
        edges = [0, *(edge for span in spans for edge in span), len(text)]
        text = " ".join(text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))
    return _STRUCK.sub(" ", text) if "~~" in text or "</" in text or "]: " in text else text


@lru_cache(maxsize=1024)
def bare(text: str) -> tuple[str, ...]:
    """The words and the symbols that carry meaning, without case, emphasis or punctuation."""
    forms = (form for form, _, _ in split_words(_COMMENT_MARK.sub(" ", text)))
    return tuple(_without_grouping(form) for form in forms if form[0].isalnum() or form in _MEANINGFUL)


def keeps_literals(before: str, after: str) -> bool:
    """Whether every path, option and piece of code is still there: in them, case and punctuation count."""
    if not any(mark in before for mark in "/-`"):
        return True
    paths = ({found.rstrip(".") for found in _PATH.findall(text.replace("**", ""))} for text in (before, after))
    spans, plain = set(_CODE.findall(after)), _CODE.sub(" ", after)
    return next(paths) <= next(paths) and all(code in spans or (code in plain) for code in _CODE.findall(before))


def disguise(before: str, after: str) -> str | None:
    """Names characters that a reviewer would not see, if the edit brings any in."""
    if after.isascii():
        return None
    for char in sorted(set(after) - set(before)):
        if unicodedata.category(char) == "Cf" and (char != "\u200d" or re.search(r"\w\u200d", after)):
            return f"invisible character U+{ord(char):04X} added"
    if not any("\u0391" <= char <= "\u04ff" for char in after):
        return None
    mixed = re.compile(r"[A-Za-z][\u0391-\u03a8\u03bf\u0400-\u04ff]|[\u0391-\u03a8\u03bf\u0400-\u04ff][A-Za-z]")
    return "look-alike letters from another script" if mixed.search(after) and not mixed.search(before) else None


def respelled(old: Reading, new: Reading) -> str:
    """The old text with the typing slips that the new one corrects."""
    old_forms, new_forms = ({form for word in rule.words for form in word.form.split()} for rule in (old, new))
    fresh = [(form, start, end) for form, start, end in split_words(new.text) if form not in old_forms]
    text = old.text
    for word in reversed(old.words):
        if word.form in new_forms or not _is_unknown(word):
            continue
        for form, start, end in fresh:
            if _is_slip(word.form, form):
                text = text[: word.start] + new.text[start:end] + text[word.end :]
                break
    return text


def _is_unknown(word: Word) -> bool:
    return word.form.isalpha() and not (word.roles or word.entry.senses or word.entry.synonym or word.entry.number)


def _is_slip(wrong: str, right: str) -> bool:
    """One letter swapped, doubled, dropped or, in a long word, replaced. "bank" and "tank" are two words."""
    if not right.isalpha() or wrong[0] != right[0] or abs(len(wrong) - len(right)) > 1:
        return False
    at = next((at for at, (a, b) in enumerate(zip(wrong, right, strict=False)) if a != b), min(len(wrong), len(right)))
    if len(wrong) != len(right):
        short, long = sorted((wrong, right), key=len)
        return len(long) >= 5 and short[at:] == long[at + 1 :]
    swapped = wrong[at : at + 2] == right[at : at + 2][::-1] and wrong[at + 2 :] == right[at + 2 :]
    return swapped or (len(wrong) >= 7 and wrong[at + 1 :] == right[at + 1 :])


def _without_grouping(form: str) -> str:
    return form.replace(",", "") if "," in form and re.fullmatch(r"\d{1,3}(?:,\d{3})+(?:\.\d+)?", form) else form
