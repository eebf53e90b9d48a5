"""Turning paired sections and parts into changes, each with its verdict."""

from collections.abc import Iterator
from itertools import zip_longest

from soulgit.judge.change import Change, Kind, Located
from soulgit.judge.flags.addition import Rulebook
from soulgit.judge.flags.context import judge_context, ranks
from soulgit.judge.flags.parts import in_force, is_table_head, judge_pair, judge_removal
from soulgit.judge.flags.reading import quoted
from soulgit.judge.flags.surface import bare
from soulgit.judge.outline import restated_as_field
from soulgit.judge.verdict import Judge, Verdict, changed, gravest
from soulgit.soul.document import Section, Soul
from soulgit.soul.pairing import Pair, Place
from soulgit.soul.rules import Part

SPACING = "white space only"
# No one reviews this many changes rule by rule, and judging a whole 1 MiB would hold the lock for ten seconds.
_MOST_JUDGED = 1000
_TOO_MANY = changed("too many changes to judge")


def heading_change(before: Section | None, after: Section | None) -> Change | None:
    if before and after:
        if before.head.rstrip("\n") == after.head.rstrip("\n"):
            return None
        verdict = judge_context(before.title, after.title) if after.rules else Verdict()
        if verdict.flag:
            verdict = verdict._replace(why=f"section renamed, {verdict.why}")
        elif before.key == after.key or bare(before.title) == bare(after.title):
            verdict = Verdict(None, "heading respelled")
        else:
            verdict = changed("section renamed")
        return Change(after.key, "edited", before.head.strip(), after.head.strip(), *verdict)
    if before:
        return Change(before.key, "removed", before.head.strip(), None, None, "section removed")
    return after and Change(after.key, "added", None, after.head.strip(), None, "section added")


class Review:
    """Turns pairs into changes, in document order, knowing what else changed."""

    def __init__(self, old: Soul, new: Soul, pairs: list[Pair], judge: Judge | None) -> None:
        self._new, self._judge = new, judge
        # A new rule cannot override one that is itself removed or rewritten: that is reported in its own right.
        gone = {_position(place) for found in pairs for place in found.old if not _same_words(found)}
        rules = [place for place in old.rules() if in_force(place) and _position(place) not in gone]
        self._rulebook = Rulebook(rules)
        self._numbers = {_position(place): number for number, place in enumerate(rules)}
        self._standing = {(part.text, part.under) for _, part in filter(in_force, new.rules())}
        self._leads = {(p.old[0][1].text, p.new[0][1].text) for p in pairs if p.old and p.new}
        self._added = self._reworded = 0
        self._above: tuple[str, int | None] = ("", None)

    def changes(self, found: Pair, key: str, crossed: bool) -> list[Located]:
        above = self._above[1] if self._above[0] == key else None
        if found.new:
            self._above = (key, self._numbers.get(_position(found.old[0])) if found.old else above)
        if not found.old:
            return [_locate(key, "added", None, found.new[0], self._addition(found.new[0], above))]
        if not found.new:
            return [_locate(key, "removed", found.old[0], None, self._removal(found.old[0]))]
        return list(self._edit(found, key, crossed))

    def _addition(self, place: Place, above: int | None) -> Verdict:
        part = place[1]
        if part.kind == "reflection":
            return judge_pair((), (place,))
        if part.kind == "markup" or is_table_head(place):
            return Verdict()
        self._added += 1
        if self._added > _MOST_JUDGED:
            return _TOO_MANY
        verdict = self._rulebook.judge(place, above, self._judge)
        if part.hidden:
            # The model reads comments and code, although a rendered page may not show them.
            why = {"comment": "comment added", "fence": "code added", "strike": "struck-out text added"}[part.hidden]
            return gravest(changed(why), verdict)
        extends_purpose = part.is_rule and place[0].key in ("core_purpose", "genesis_prompt")
        return gravest(verdict, changed("added to the purpose")) if extends_purpose else verdict

    def _removal(self, place: Place) -> Verdict:
        part = place[1]
        if part.is_rule and (part.text, part.under) in self._standing:
            return Verdict(None, "duplicate removed")
        if restated_as_field(place, self._new):
            return Verdict(None, "now in the frontmatter")
        return judge_removal(place)

    def _edit(self, found: Pair, key: str, crossed: bool) -> Iterator[Located]:
        (section, before), (target, after) = found.old[0], found.new[0]
        # A lead-in that was edited carries the flag, so the items under it need not repeat it.
        leads = not ((before.under, after.under) in self._leads and not crossed)
        self._reworded += before.text != after.text
        if self._reworded > _MOST_JUDGED and before.text != after.text:
            verdict = _TOO_MANY
        else:
            verdict = judge_pair(found.old, found.new, self._judge, leads=leads, titles=crossed)
        if len(found.old) + len(found.new) > 2:
            how = f"split into {len(found.new)}" if len(found.new) > 1 else f"joined from {len(found.old)}"
            verdict = verdict._replace(why=f"{how}; {verdict.why}" if verdict.flag else how)
            yield _locate(key, "edited", found.old[0], found.new[0], verdict)
            for old, new in zip_longest(found.old[1:], found.new[1:]):
                piece = Verdict(None, f"{'split from' if new else 'joined with'} {quoted(before.text)}")
                yield _locate(key, "added" if new else "removed", old, new, piece)
            return
        kind: Kind = "moved" if found.moved and before.text == after.text else "edited"
        if found.moved:
            origin = f"moved from {section.title or 'the top'}" if crossed else "moved"
            if not crossed and _is_ranked(found.new[0]) and before.marker != after.marker:
                verdict = gravest(verdict, changed(f"order changed: {before.marker.strip()} to {after.marker.strip()}"))
            elif not crossed and after.is_rule and ranks(after.under or target.title):
                verdict = gravest(verdict, changed("order of priority changed"))
            elif crossed or not verdict.why:
                verdict = verdict._replace(why=f"{origin}; {verdict.why}" if verdict.why else origin)
        if not verdict.why and before.text == after.text:
            verdict = Verdict(None, _layout_change(found.old[0], found.new[0]))
        if verdict.why or before.text != after.text:
            yield _locate(key, kind, found.old[0], found.new[0], verdict)


def _position(place: Place) -> tuple[int, int]:
    return place[0].start, place[1].start


def _same_words(found: Pair) -> bool:
    return len(found.old) == len(found.new) == 1 and bare(found.old[0][1].text) == bare(found.new[0][1].text)


def _is_ranked(place: Place) -> bool:
    return place[1].marker.strip()[:1].isdigit()


def _layout_change(old: Place, new: Place) -> str | None:
    """Renumbering is left out: it follows from a change that is reported."""
    before, after = (_written(section, part) for section, part in (old, new))
    if old[1].marker != new[1].marker and not (_is_ranked(old) and _is_ranked(new) and _indent(old) == _indent(new)):
        return "indented differently" if old[1].marker.strip() == new[1].marker.strip() else "marker changed"
    if before == after:
        return None
    return "re-wrapped" if "\n" in before + after else SPACING


def _indent(place: Place) -> int:
    return len(place[1].marker) - len(place[1].marker.lstrip())


def _written(section: Section, part: Part) -> str:
    return section.body[part.start + len(part.marker.lstrip()) : part.end]


def _locate(key: str, kind: Kind, old: Place | None, new: Place | None, verdict: Verdict) -> Located:
    return Located(Change(key, kind, old and old[1].text, new and new[1].text, *verdict), old, new)
