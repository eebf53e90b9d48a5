"""Taking part of an edit to any guarded file, and merging two edits to one."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from soulgit.errors import SoulgitError
from soulgit.judge.change import Change
from soulgit.judge.compare import compare, located
from soulgit.judge.files import ENTRY_BREAK, Window, compare_files, entries, is_markdown, read
from soulgit.judge.selection import take
from soulgit.judge.undoing import put_back
from soulgit.soul.document import Soul
from soulgit.soul.merge import merge
from soulgit.soul.pieces import pick
from soulgit.soul.words import matching_runs


class _Hunk(NamedTuple):
    """What one side put in the place of `base[start:end]`."""

    start: int
    end: int
    pieces: tuple[str, ...]


def take_changes(
    path: str, before: bytes | None, after: bytes | None, chosen: Collection[int], *, record: bool = False
) -> bytes | None:
    """`before` with those changes of `compare_files` whose indexes are chosen. Only Markdown is taken in part."""
    changes = compare_files(path, before, after, record=record)
    if all(number in chosen for number in range(len(changes))):
        return after
    if not chosen:
        return before
    old, new = read(path, before), read(path, after)
    if not (old and new and is_markdown(path)) or (old.to_bytes(), new.to_bytes()) != (before or b"", after or b""):
        raise _inseparable(path)
    if before is None:
        old = Soul("", new.form)
    elif after is None:
        new = Soul("", old.form)
    wanted = [_identity(changes[number]) for number in chosen]
    if ENTRY_BREAK not in old.text and ENTRY_BREAK not in new.text:
        return take(old, new, _find(wanted, compare(old, new))).to_bytes()
    window = Window(old, new)
    found = located(window.old, window.new)
    taken = _find(wanted, [each.change for each in found])
    left = [each for number, each in enumerate(found) if number not in taken]
    if any(each.change.kind == "moved" or not (each.old or each.new) for each in left):
        raise _inseparable(path)
    return new.form.encode(put_back(old.text, new.text, left, window.shift))


def merge_files(
    path: str, base: bytes | None, ours: bytes | None, theirs: bytes | None, prefer_theirs: bool = False
) -> tuple[bytes | None, bool]:
    """The change from `base` to `theirs` on top of `ours`, and whether they conflict. Where so, one side is preferred.

    Markdown merges by rule, Hermes's memory by entry and other text by line. Anything else is taken whole.
    """
    if ours == base or theirs in (base, ours):
        return pick(base, ours, theirs), False
    whole = theirs if prefer_theirs else ours
    origin, own, other = (read(path, data) for data in (base, ours, theirs))
    if not (origin and own and other) or (own.to_bytes(), other.to_bytes()) != (ours, theirs):
        return whole, True
    form = pick(origin.form, own.form, other.form)
    texts = [origin.text, own.text, other.text]
    if any(ENTRY_BREAK in text for text in texts):
        merged, conflict = _merged([entries(text) for text in texts], prefer_theirs, anywhere=True)
        return form.encode(ENTRY_BREAK.join(merged) + own.text[len(own.text.rstrip("\n")) :]), conflict
    is_appended = all(text.startswith(origin.text) for text in texts)
    if is_markdown(path):
        soul, conflicts = merge(origin, own, other, prefer_theirs)
        if not (conflicts and is_appended):
            return soul.to_bytes(), bool(conflicts)
    lines = [text.removesuffix("\n").split("\n") if text else [] for text in texts]
    # Two files made apart are no two appends, unless they are logs or notes.
    if base is None and not is_markdown(path):
        return whole, True
    merged, conflict = _merged(lines, prefer_theirs, anywhere=False)
    return form.encode("\n".join(merged) + "\n" * pick(*(text.endswith("\n") for text in texts))), conflict


def _merged(sides: Sequence[list[str]], prefer_theirs: bool, anywhere: bool) -> tuple[list[str], bool]:
    """Two insertions at one place both stay if that is the end, or if `anywhere` says that order means nothing."""
    base, ours, theirs = sides
    own, other = list(_hunks(base, ours, anywhere)), list(_hunks(base, theirs, anywhere))
    first, second = (other, own) if prefer_theirs else (own, other)
    covered = {at for hunk in first for at in _places(hunk)}
    shared = set(first)
    kept, conflict = set(first), False
    for hunk in second:
        is_free = hunk.start == hunk.end and (anywhere or hunk.start == len(base))
        if is_free or covered.isdisjoint(_places(hunk)):
            kept.add(hunk)
        elif hunk not in shared:
            conflict = True
    merged: list[str] = []
    done = 0
    for hunk in sorted((hunk for hunk in dict.fromkeys(own + other) if hunk in kept), key=lambda hunk: hunk[:2]):
        merged += [*base[done : hunk.start], *hunk.pieces]
        done = max(done, hunk.end)
    return [*merged, *base[done:]], conflict


def _hunks(base: list[str], side: list[str], singly: bool) -> Iterator[_Hunk]:
    """`singly` makes each piece a hunk of its own, so that an entry which both sides added is kept once."""
    i = j = 0
    for start, other, size in [*matching_runs(base, side), (len(base), len(side), 0)]:
        came = tuple(side[j:other])
        if singly:
            yield from (_Hunk(at, at + 1, came[at - i : at - i + 1]) for at in range(i, start))
            yield from (_Hunk(start, start, (piece,)) for piece in came[start - i :])
        elif came or i < start:
            yield _Hunk(i, start, came)
        i, j = start + size, other + size


def _places(hunk: _Hunk) -> range:
    """2n is the gap before piece n, and 2n + 1 is that piece."""
    if hunk.start == hunk.end:
        return range(2 * hunk.start, 2 * hunk.start + 1)
    return range(2 * hunk.start + 1, 2 * hunk.end)


def _identity(change: Change) -> tuple[str, str | None, str | None]:
    return change.kind, change.before, change.after


def _find(wanted: list[tuple[str, str | None, str | None]], changes: list[Change]) -> set[int]:
    waiting = list(wanted)
    found = set()
    for number, change in enumerate(changes):
        if _identity(change) in waiting:
            waiting.remove(_identity(change))
            found.add(number)
    return found


def _inseparable(path: str) -> SoulgitError:
    return SoulgitError("inseparable", f"these changes to {path} cannot be taken one by one", "take or leave them all")
