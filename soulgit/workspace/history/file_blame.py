"""Which version each rule or line of a guarded file beside the soul comes from."""

import re
from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher
from typing import NamedTuple

from soulgit.errors import SoulgitError
from soulgit.soul.document import Soul
from soulgit.soul.lineage import Origin, Origins, follow
from soulgit.soul.pairing import Place
from soulgit.soul.schema import WHOLE_FILE
from soulgit.store.file_history import FileVersion
from soulgit.store.git import Git
from soulgit.store.merges import landed_proposal


class Traced(NamedTuple):
    section: str
    line: int
    text: str
    worded: int
    added: int
    removed: int | None = None
    became: str | None = None


def trace_lines(git: Git, versions: list[FileVersion]) -> tuple[list[Traced], list[Traced]]:
    """For a file that is not Markdown, from its versions, oldest first: the lines that stand, and those that went."""
    lines: list[Traced] = []
    gone: dict[str, Traced] = {}
    for version in versions:
        texts, number = text_of(git, version).text.splitlines(), version.number
        new = [Traced(WHOLE_FILE, at, text, number, number) for at, text in enumerate(texts, 1)]
        for kind, start, end, new_start, _ in SequenceMatcher(None, [line.text for line in lines], texts).get_opcodes():
            for offset, line in enumerate(lines[start:end]):
                if kind == "equal":
                    new[new_start + offset] = line._replace(line=new_start + offset + 1)
                else:
                    gone[line.text] = line._replace(removed=number)
        lines = new
    standing = {line.text for line in lines}
    return [line for line in lines if line.text.strip()], [line for line in gone.values() if line.text not in standing]


def trace_rules(git: Git, versions: list[FileVersion], judged: bool) -> tuple[list[Traced], list[Traced]]:
    """The same for Markdown, by rule. If it is `judged`, a rule that was loosened counts as gone."""
    soul = Soul("")
    origins: Origins = {}
    gone: dict[str, Traced] = {}
    for version in versions:
        old, soul = soul, text_of(git, version)
        earlier, (origins, lost) = origins, follow(old, origins, soul, version.number)
        if judged:
            gone |= {rule.text: rule for rule in loosened(old, earlier, soul, origins, version.number)}
        gone |= {rule.text: rule for rule in numbered(old, lost, version.number)}
    standing = standing_rules(soul, origins)
    texts = {rule.text for rule in standing}
    return standing, [rule for rule in gone.values() if rule.text not in texts]


def loosened(old: Soul, earlier: Origins, new: Soul, origins: Origins, number: int) -> list[Traced]:
    """The rules that version `number` reworded so that they bind less, or turned into their opposite."""
    if not any(origin.added < origin.worded == number for section in origins.values() for origin in section):
        return []
    from soulgit.judge.compare import compare

    weakened = (change for change in compare(old, new) if change.flag == "weakens" and change.before != change.after)
    became = {change.before: change.after for change in weakened if change.after}
    if not became:
        return []
    rules = (rule for rule in standing_rules(old, earlier) if rule.text in became)
    return [rule._replace(removed=number, became=became[rule.text]) for rule in rules]


def standing_rules(soul: Soul, origins: Origins) -> list[Traced]:
    in_order = (origin for section in soul.sections for origin in origins.get(section.key, ()))
    return [*numbered(soul, zip(soul.rules(), in_order, strict=True))]


def text_of(git: Git, version: FileVersion) -> Soul:
    from soulgit.judge.files import read

    document = read(version.name, git.blob(version.entry.id) if version.entry else None)
    if document is None:
        cause = f"v{version.number} of {version.name} is not text, so it has no lines to trace"
        raise SoulgitError("binary", cause, "`soulgit log` with the same `--path` lists its versions")
    # Hermes parts the entries of its memory with a line of `§`, as a blank line parts rules.
    return Soul(re.sub(r"(?m)^§(?=[ \t\r]*$)", "", document.text), document.form)


def author_of(git: Git, versions: list[FileVersion], rule: Traced, number: int, present: bool) -> FileVersion:
    """The version that wrote a rule, or with `present` false took it out.

    That is version `number`, unless it only merges two machines' histories. `versions` are oldest first.
    """
    version, words = versions[number - 1], "".join(rule.text.split())

    def is_join(commit: str) -> bool:
        return len(git.commit(commit).parents) > 1 and not landed_proposal(git, commit)

    def agrees(earlier: FileVersion) -> bool:
        return (words in "".join(text_of(git, earlier).text.split())) == present

    if not is_join(version.commit):
        return version
    for earlier in reversed(versions[: number - 1]):
        if not is_join(earlier.commit) and agrees(earlier) and not agrees(earlier._replace(entry=earlier.previous)):
            return earlier
    return version


def numbered(soul: Soul, rules: Iterable[tuple[Place, Origin]], removed: int | None = None) -> Iterator[Traced]:
    offset, line = 0, 1
    for (section, rule), origin in sorted(rules, key=lambda entry: entry[0][0].start + entry[0][1].start):
        line += soul.text.count("\n", offset, section.body_start + rule.start)
        offset = section.body_start + rule.start
        yield Traced(section.key, line, rule.text, *origin, removed)
