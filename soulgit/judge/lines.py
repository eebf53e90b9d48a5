"""Comparing text that is not Markdown, line by line: scripts, data and plain notes."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest

from soulgit.judge.change import Change, Kind
from soulgit.judge.commands import is_prose, judge_command
from soulgit.judge.review import Review
from soulgit.judge.verdict import Verdict, gravest
from soulgit.soul.document import Section, Soul
from soulgit.soul.pairing import Pair, Place
from soulgit.soul.rules import Part
from soulgit.soul.schema import WHOLE_FILE
from soulgit.soul.words import matching_runs

_FILE = Section(WHOLE_FILE, "", "", "", 0)


def compare_lines(before: str, after: str, elsewhere: Sequence[str], record: bool) -> list[Change]:
    """Lines of prose are judged as rules, and the others as commands."""
    differing = list(_differing(before.splitlines(), after.splitlines()))
    pairs = [Pair(_as_rule(old), _as_rule(new)) for old, new in differing]
    fresh = {new for _, new in differing}
    kept = "\n\n".join(line for line in after.splitlines() if line not in fresh)
    review = Review(Soul(""), [pair for pair in pairs if pair.old or pair.new], None, [kept, *elsewhere], record)
    changes = []
    for (old, new), pair in zip(differing, pairs, strict=True):
        verdicts = [judge_command(new or "", old or "")]
        if pair.old or pair.new:
            found = (each.change for each in review.changes(pair, WHOLE_FILE, crossed=False))
            verdicts += [Verdict(change.flag, change.why, change.gravity) for change in found]
        kind: Kind = "edited"
        if old is None or new is None:
            kind = "added" if old is None else "removed"
        changes.append(Change(WHOLE_FILE, kind, old, new, *gravest(*verdicts)))
    return changes


def _differing(old: list[str], new: list[str]) -> Iterator[tuple[str | None, str | None]]:
    """Blank lines are left out. Where as many lines came as went, each is taken for an edit of the other."""
    i = j = 0
    for start, other, size in [*matching_runs(old, new), (len(old), len(new), 0)]:
        went, came = ([line for line in lines if line.strip()] for lines in (old[i:start], new[j:other]))
        if len(went) == len(came):
            yield from zip(went, came, strict=True)
        else:
            yield from zip_longest(went, ())
            yield from zip_longest((), came)
        i, j = start + size, other + size


def _as_rule(line: str | None) -> tuple[Place, ...]:
    text = (line or "").strip().lstrip("#/*- ")
    return ((_FILE, Part("sentence", text, 0, 0)),) if is_prose(text) else ()
