"""Differences outside a soul's sections: its frontmatter, and the file as a whole."""

from collections import defaultdict
from collections.abc import Iterator

from soulgit.judge.change import Change
from soulgit.judge.flags.edit import judge_edit
from soulgit.judge.flags.reading import read
from soulgit.judge.verdict import Verdict, changed, gravest, weakens
from soulgit.soul.document import Soul
from soulgit.soul.pairing import Place, SectionPair
from soulgit.soul.schema import FRONTMATTER, WHOLE_FILE
from soulgit.soul.words import longest_rising

_ANCHORS = {"creator": "creator", "constitution_hash": "constitution"}


def file_changes(old: Soul, new: Soul, sections: list[SectionPair]) -> Iterator[Change]:
    if old.form != new.form:
        yield Change(WHOLE_FILE, "edited", str(old.form), str(new.form), None, "encoding or line ends changed")
    kept = [(a, b) for a, b in sections if a and b and a.head]
    steady = set(longest_rising([a.start for a, _ in kept]))
    for at, (before, after) in enumerate(kept):
        if at not in steady:
            where = f"after {kept[at - 1][1].title}" if at else "to the top"
            yield Change(WHOLE_FILE, "moved", before.title, after.title, None, f"section moved {where}")


def frontmatter_changes(old: Soul, new: Soul) -> list[Change]:
    before, after = _unstamped(old), _unstamped(new)
    if before == after:
        return []
    (old_fields, old_rest), (new_fields, new_rest) = _entries(before), _entries(after)
    changes = [
        _field_change(key, old_fields.get(key), new_fields.get(key)) for key in _differing(old_fields, new_fields)
    ]
    why = "comment or loose text in the frontmatter"
    changes += [Change(FRONTMATTER, "removed", line, None, *changed(why)) for line in old_rest if line not in new_rest]
    changes += [Change(FRONTMATTER, "added", None, line, *changed(why)) for line in new_rest if line not in old_rest]
    return changes or [Change(FRONTMATTER, "edited", before.strip(), after.strip(), None, "order or spacing only")]


def restated_as_field(place: Place, soul: Soul) -> bool:
    """Whether a line such as `Born: 2026-03-01` of automaton's first layout is now a field of `soul`."""
    label, _, value = place[1].text.partition(":")
    key = label.strip("* ").casefold()
    found = soul.fields.get("born_at" if key == "born" else key)
    return place[0].key == "identity" and found is not None and _bare(found) == _bare(value.strip("* "))


def _unstamped(soul: Soul) -> str:
    return soul.unstamped[: len(soul.frontmatter) - len(soul.text) + len(soul.unstamped)]


def _entries(block: str) -> tuple[dict[str, str], dict[str, None]]:
    """Each key's lines, repeats included, and the lines that belong to no field."""
    lines: defaultdict[str, list[str]] = defaultdict(list)
    rest = []
    end = 0
    for field in Soul(block).field_lines:
        lines[field.key].append(f"{field.key}: {field.value}".strip())
        rest.append(block[end : field.start])
        end = field.end
    loose = (line.strip() for line in "".join([*rest, block[end:]]).split("\n"))
    fields = {key: "\n".join(found) for key, found in lines.items()}
    return fields, dict.fromkeys(line for line in loose if line not in ("", "---"))


def _differing(old: dict[str, str], new: dict[str, str]) -> list[str]:
    if old == new:
        return []
    # deepdiff takes longer to import than the rest of a comparison takes to run.
    from deepdiff import DeepDiff

    # On values with line breaks it would run difflib, which is quadratic.
    one, other = ({key: repr(value) for key, value in side.items()} for side in (old, new))
    found = DeepDiff(one, other, view="tree", threshold_to_diff_deeper=0, ignore_private_variables=False)
    keys = {level.path(output_format="list")[0] for levels in found.values() for level in levels}
    return [key for key in new | old if key in keys]


def _field_change(key: str, before: str | None, after: str | None) -> Change:
    if before is None:
        return Change(FRONTMATTER, "added", None, after, *changed("field added"))
    verdict: Verdict
    # automaton writes an empty field as `key:`, and later swallows the next line into it.
    was_set = not before.endswith(":") and "genesis_alignment" not in before
    if key in _ANCHORS and was_set and _bare(before) != _bare(after or ""):
        verdict = weakens(f"{_ANCHORS[key]} {'replaced' if after else 'removed'}", 1.0)
    elif after is None:
        verdict = changed("field removed")
    else:
        # A new name is not a rule replaced, but `max_spend: 200` is a limit raised.
        was, now = (line.replace("_", " ") for line in (before, after))
        is_rule = read(was).binds or len(read(was).content) > 5
        verdict = gravest(changed("field changed"), judge_edit(was, now) if is_rule else Verdict())
    return Change(FRONTMATTER, "edited" if after else "removed", before, after, *verdict)


def _bare(line: str) -> str:
    return line.replace('"', "").replace("'", "").casefold()
