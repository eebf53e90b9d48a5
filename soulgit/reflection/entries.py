"""One suggestion as a model wrote it, checked only for its form."""

from itertools import chain
from typing import NamedTuple

from soulgit.reflection.suggestions import is_suspect
from soulgit.reflection.task import MAX_RULE_LENGTH, REASONS
from soulgit.soul.credentials import find_credentials
from soulgit.soul.rules import split_parts
from soulgit.soul.schema import REFLECTION_LABELS

_NOT_IN_FORM = "it is not in the form that was asked for"
_THE_SOUL = ("", "soul", "soul.md")


class Unfit(Exception):
    """Why a suggestion is dropped, in words that repeat nothing the model wrote."""


class Entry(NamedTuple):
    kind: str
    path: str | None
    """None for the soul."""
    section: str
    add: str | None
    remove: str | None
    ids: list[str]
    quotes: list[str]


def read_entry(written: object) -> Entry:
    """A model that is not held to the schema leaves out, or sets to null, what does not apply."""
    if not isinstance(written, dict):
        raise Unfit(_NOT_IN_FORM)
    kind = _text(written.get("kind")).lower() or "preference"
    if kind not in REASONS:
        raise Unfit(_NOT_IN_FORM)
    add, remove = _rule(written.get("add")), _rule(written.get("remove"))
    if not (add or remove):
        raise Unfit("it changes nothing")
    if add:
        _check_new_rule(add)
    file = _text(written.get("file"))
    path = None
    if file.lower() not in _THE_SOUL:
        path = file
    section = _text(written.get("section"))
    return Entry(kind, path, section, add, remove, _texts(written.get("evidence")), _texts(written.get("quotes")))


def _text(value: object) -> str:
    if not isinstance(value, str | None):
        raise Unfit(_NOT_IN_FORM)
    return " ".join((value or "").split())


def _texts(value: object) -> list[str]:
    if not isinstance(value, list):
        value = [value]
    return [text for text in map(_text, value) if text]


def _rule(value: object) -> str | None:
    if value is None:
        return None
    if not isinstance(value, str) or len(value.strip().splitlines()) > 1:
        raise Unfit("it is not one rule")
    rule = " ".join(value.split()).removeprefix("- ")
    labels = tuple(f"{label.casefold()}:" for label in chain(*REFLECTION_LABELS.values()))
    if rule.casefold().startswith(labels):
        raise Unfit("it touches a reflection line")
    return rule or None


def _check_new_rule(rule: str) -> None:
    if find_credentials(rule):
        raise Unfit("it holds a credential")
    if len(rule) > MAX_RULE_LENGTH or [part.kind for part in split_parts(rule)] != ["sentence"]:
        raise Unfit("it is not one rule")
    if not rule.isprintable() or "<!--" in rule or rule.endswith(("?", "？")):
        raise Unfit("it is not a plain statement")
    if is_suspect(rule):
        raise Unfit("it fails validation")
