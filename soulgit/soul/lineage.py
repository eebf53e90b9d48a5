"""Following each rule from one version of a soul to the next."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from soulgit.soul.document import Soul
from soulgit.soul.likeness import likeness, terms
from soulgit.soul.pairing import Place, pair

# Pairing also matches a rule with whatever took its place. Below this likeness, that is another rule.
_RELATED = 0.2


class Origin(NamedTuple):
    worded: int
    """The version that gave the rule its present words."""
    added: int
    """The version in which it, or an earlier wording of it, first stood."""


Origins = Mapping[str, Sequence[Origin]]
"""For each section's key, the origin of each of its rules. A section without rules may be left out."""


def follow(old: Soul, origins: Origins, new: Soul, version: int) -> tuple[Origins, list[tuple[Place, Origin]]]:
    """The origins of the rules of `new`, which is `version`, and the rules of `old` that are gone."""
    sections, pairs = pair(old, new)
    changed = {place[0].key: place[0] for found in pairs for place in found.old}
    known = {
        (key, rule.start): origin
        for key, section in changed.items()
        for rule, origin in zip(section.rules, origins.get(key, ()), strict=True)
    }
    found: dict[str, list[Origin]] = {}
    gone: list[tuple[Place, Origin]] = []
    for link in pairs:
        before, after = ([place for place in side if place[1].is_rule] for side in (link.old, link.new))
        past = [known[section.key, rule.start] for section, rule in before]
        origin = Origin(version, version)
        if before and after and _words(before) == _words(after):
            origin = max(past)
            if before[0][1].hidden != after[0][1].hidden:
                origin = origin._replace(worded=version)
        elif before and after and likeness(terms(_text(before)), terms(_text(after))) >= _RELATED:
            origin = Origin(version, min(earlier.added for earlier in past))
        else:
            gone += zip(before, past, strict=True)
        for section, _ in after:
            found.setdefault(section.key, []).append(origin)
    kept = {b.key: origins.get(a.key, ()) if a and a.key not in changed else () for a, b in sections if b}
    return kept | found, gone


def _text(places: Iterable[Place]) -> str:
    return " ".join(part.text for _, part in places)


def _words(places: Iterable[Place]) -> str:
    """Re-wrapping a script that has no spaces may add or drop one."""
    text = _text(places)
    return text if text.isascii() else text.replace(" ", "")
