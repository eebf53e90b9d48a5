"""Taking only some of a proposal's changes."""

from collections.abc import Sequence
from typing import NamedTuple

from soulgit.errors import SoulgitError
from soulgit.judge.change import Change
from soulgit.soul.document import Soul
from soulgit.soul.schema import same_section, section_key, section_title
from soulgit.store import layout
from soulgit.store.contents import Content, Contents, data_of
from soulgit.store.patterns import skill_folder
from soulgit.workspace.core.approved import Approved, masked, refusal
from soulgit.workspace.core.proposals import Standing
from soulgit.workspace.review.diff import Diff


class Part(NamedTuple):
    """The soul and the other files with only some of a proposal's changes."""

    soul: Soul
    files: Contents
    settled: Soul
    """Today's soul with only those of them that conflict."""


def chosen_part(entry: Standing, review: Diff, chosen: set[int]) -> Part:
    """`chosen` are indexes into the review's changes."""
    head, whole = entry.head, entry.merged
    assert head and whole
    _require_whole_skills(review, chosen)
    own: dict[str, list[int]] = {}
    for index, change in enumerate(review.changes):
        own.setdefault(change.path, []).append(index)
    taken = {name: {at for at, index in enumerate(indexes) if index in chosen} for name, indexes in own.items()}
    files: Contents = {}
    for name, file in entry.files.items():
        if not taken.get(name):
            continue
        files[name] = file.merged
        if len(taken[name]) < len(own[name]):
            files[name] = _part_of_file(head, name, file.today, file.merged, taken[name], len(own[name]))
    # The soul's changes come first, so their indexes are the review's.
    in_soul, from_soul = review.changes[: len(own.get(layout.SOUL, ()))], taken.get(layout.SOUL, set())
    disputed = from_soul & {conflict.change for conflict in review.conflicts}
    soul = _part_of_soul(head, whole, in_soul, from_soul)
    try:
        return Part(soul, files, _part_of_soul(head, whole, in_soul, disputed))
    except SoulgitError:
        return Part(soul, files, soul)  # they cannot stand without the others


def conflict(entry: Standing, head: Approved, keys: Sequence[str]) -> SoulgitError:
    name = entry.branch.id
    places = ", ".join(key if key in entry.files else section_title(key) for key in keys)
    later = "later versions" if any(key in entry.files for key in keys) else f"v{head.node.number}"
    hint = f"see both with `soulgit diff {name}`; settle it with `--keep-mine`, `--take-theirs` or `soulgit review`"
    return SoulgitError("conflict", f"proposal {name} conflicts with {later} in {places}", hint)


def indexes_of(
    entry: Standing, changes: list[Change], sections: Sequence[str], indexes: Sequence[int], paths: Sequence[str]
) -> set[int]:
    """The changes that these sections, indexes and files name."""
    name, chosen = entry.branch.id, set(indexes)
    if unknown := chosen - set(range(len(changes))):
        cause = f"proposal {name} has changes 0 to {len(changes) - 1}, and no change {min(unknown)}"
        raise SoulgitError("usage", cause, f"see `soulgit diff {name} --json`")
    numbered = list(enumerate(changes))
    if paths:
        for path in paths:
            if not any(_is_in(change.path, path) for change in changes):
                hint = f"choose from {', '.join(entry.proposal.paths[:10])}"
                raise SoulgitError("no_file", f"proposal {name} does not change {path!r}", hint)
        numbered = [(index, change) for index, change in numbered if any(_is_in(change.path, path) for path in paths)]
        if not sections and not indexes:
            chosen.update(index for index, _ in numbered)
    for section in [sections] if isinstance(sections, str) else sections:
        key = _section_key(entry, section)
        inside = {index for index, change in numbered if same_section(change.section, key)}
        if not inside:
            hint = f"choose from {', '.join(dict.fromkeys(change.section for _, change in numbered))}"
            raise SoulgitError("no_section", f"proposal {name} changes nothing in {section!r}", hint)
        chosen |= inside
    if not chosen:
        raise SoulgitError("usage", "no change was chosen", f"choose at least one, or run `soulgit reject {name}`")
    return chosen


def _is_in(name: str, path: str) -> bool:
    return f"{name}/".startswith(f"{path.rstrip('/')}/")


def _section_key(entry: Standing, section: str) -> str:
    for soul in (entry.merged, entry.head and entry.head.soul):
        if soul and (found := soul.section(section)):
            return found.key
    return section if section.startswith("_") else section_key(section)


def _require_whole_skills(review: Diff, chosen: set[int]) -> None:
    for together in review.decisions():
        if not (chosen.isdisjoint(together) or chosen.issuperset(together)):
            paths = [review.changes[index].path for index in together]
            folder = skill_folder(paths[0], paths)
            cause = f"half of the skill {folder} would not work, so it is decided whole"
            raise SoulgitError("inseparable", cause, f"take all of its changes, with `--path {folder}`, or none")


def _part_of_file(
    head: Approved, name: str, today: Content | None, whole: Content | None, chosen: set[int], count: int
) -> Content | None:
    from soulgit.judge.combining import take_changes

    executable = bool(today and today.executable)
    if today and whole and today.executable != whole.executable and count - 1 in chosen:
        executable, chosen = whole.executable, chosen - {count - 1}  # that change is listed last
    data = take_changes(name, data_of(today), data_of(whole), chosen, record=head.policy.tier(name) == "record")
    return None if data is None else Content(data, executable)


def _part_of_soul(head: Approved, whole: Soul, changes: list[Change], chosen: set[int]) -> Soul:
    if not chosen:
        return head.soul
    if len(chosen) == len(changes):
        return whole
    from soulgit.judge.selection import take

    # The indexes are those of the review, in which credentials were masked.
    shown = masked(whole)
    takes_mask = shown != whole and any(changes[index].after not in (None, *_rule_texts(whole)) for index in chosen)
    if (takes_mask or masked(head.soul) != head.soul) and (errors := head.errors(whole)):
        raise refusal(errors)
    return take(head.soul, shown, chosen)


def _rule_texts(soul: Soul) -> set[str]:
    """All that a change can quote of a soul as it really is. A text that masking has altered is not among them."""
    parts = (part.text for section in soul.sections for part in section.parts)
    return {*parts, *(section.title for section in soul.sections), *soul.frontmatter.splitlines()}
