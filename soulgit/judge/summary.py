"""The substance of a list of changes, in a few lines."""

from collections import Counter
from collections.abc import Sequence

from soulgit.judge.change import SOUL_PATH, Change
from soulgit.soul.schema import section_title

_LINES = 5
_QUOTE = 90
_SHORT_QUOTE = 60
# From this many lost rules on, they are one entry, which leaves room for whatever else happened.
_MANY = 4
_NAMED = 3
_PREPOSITIONS = {"added": "to", "removed": "from", "edited": "in", "moved": "to"}


def gravest_first(changes: Sequence[Change]) -> list[Change]:
    """Changes of equal weight keep their order."""
    return sorted(changes, key=lambda change: (("weakens", "changed", None).index(change.flag), -change.gravity))


def summary(changes: Sequence[Change]) -> list[str]:
    """At most five lines of plain text, gravest first. The last counts whatever found no room."""
    entries = _entries(changes)
    if len(entries) <= _LINES:
        return [_entry(entry, _NAMED) for entry in entries]
    rest = [change for entry in entries[_LINES - 1 :] for change in entry]
    return [*(_entry(entry, _NAMED) for entry in entries[: _LINES - 1]), _remainder(rest)]


def title(changes: Sequence[Change]) -> str:
    """The gravest change, in one line."""
    return _entry(_entries(changes)[0], 1) if changes else "no change"


def gist(lines: Sequence[str]) -> list[str]:
    """The first line of a summary, if it has any, which admits that others follow."""
    return [first + " (and more)" * (len(lines) > 1) for first in lines[:1]]


def _entries(changes: Sequence[Change]) -> list[list[Change]]:
    # A heading comes and goes with its rules, which say more.
    ordered = sorted(gravest_first(changes), key=lambda change: not change.flag and _text(change).startswith("#"))
    lost = [change for change in ordered if _is_loss(change)]
    if len(lost) < _MANY:
        return [[change] for change in ordered]
    return [lost if change is lost[0] else [change] for change in ordered if change is lost[0] or not _is_loss(change)]


def _is_loss(change: Change) -> bool:
    return change.flag == "weakens" and change.kind == "removed"


def _entry(changes: list[Change], named: int) -> str:
    paths = list(dict.fromkeys(change.path for change in changes))
    where = ""
    if paths != [SOUL_PATH]:
        where = f"{_plain(paths[0])}{' and more' if len(paths) > 1 else ''}: "
    if len(changes) == 1:
        return where + _line(changes[0])
    quotes = ", ".join(_quoted(_text(change), _SHORT_QUOTE) for change in changes[:named])
    return f"{where}weakens: {len(changes):,} binding rules removed: {quotes} and {len(changes) - named:,} more"


def _line(change: Change) -> str:
    what = change.why or change.kind
    if not change.why and not change.section.startswith("_"):
        what += f" {_PREPOSITIONS[change.kind]} {section_title(change.section)}"
    pieces = [change.flag or "", _plain(what), _quoted(_text(change), _QUOTE)]
    return ": ".join(filter(None, pieces))


def _text(change: Change) -> str:
    """The words to quote. Of a long rule that was edited, those from just before the first difference."""
    before, after = change.before or "", change.after or ""
    if not after:
        return before
    same = next((at for at, (a, b) in enumerate(zip(before, after, strict=False)) if a != b), len(before))
    same = min(same, len(after))
    if len(after) <= _QUOTE or same < _QUOTE // 2:
        return after
    start = same - _QUOTE // 3
    return "…" + after[max(start, after.find(" ", start, same) + 1) :]


def _remainder(changes: list[Change]) -> str:
    kinds = Counter(change.kind for change in changes)
    line = f"and {len(changes):,} more: " + ", ".join(f"{count:,} {kind}" for kind, count in kinds.most_common())
    places = Counter(map(_place, changes))
    if named := [place for place, _ in places.most_common() if place][:_NAMED]:
        line += f"{', mostly' if len(places) > len(named) else ''} in {', '.join(named)}"
    if weakening := sum(change.flag == "weakens" for change in changes):
        line += f"; {weakening:,} flagged `weakens`"
    return line


def _place(change: Change) -> str:
    if change.path != SOUL_PATH:
        return _plain(change.path)
    return "" if change.section.startswith("_") else section_title(change.section)[:_SHORT_QUOTE]


def _quoted(text: str, width: int) -> str:
    text = _plain(text[: 4 * width].replace("**", ""))
    if len(text) > width:
        cut = text.rfind(" ", width - 15, width)
        text = text[: cut if cut > 0 else width - 1].rstrip(" ,;:") + "…"
    return f'"{text}"' if text else ""


def _plain(text: str) -> str:
    return " ".join(text.split())
