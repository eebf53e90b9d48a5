"""What is wrong with a soul, and which of its errors a change is to blame for."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Literal

from soulgit.soul.credentials import find_credentials
from soulgit.soul.document import Soul
from soulgit.soul.faults import Problem, find_faults, find_secrets
from soulgit.soul.finding import Finding
from soulgit.soul.schema import FRONTMATTER, Limits

_DEFAULT_LIMITS = Limits()


def validate(soul: Soul, limits: Limits = _DEFAULT_LIMITS, path: str = "SOUL.md") -> list[Finding]:
    """Every error and warning, by line. Those about the file as a whole have no line and come first."""
    # Writes only call `introduced`, and should not pay for loading the warnings.
    from soulgit.soul.cautions import find_cautions

    errors = [*find_secrets(soul), *find_faults(soul, limits, soul.is_v1)]
    findings = [*_locate(soul, errors, "error", path), *_locate(soul, find_cautions(soul, limits), "warning", path)]
    return sorted(findings, key=lambda finding: finding.line or 0)


def introduced(old: Soul | None, new: Soul, limits: Limits = _DEFAULT_LIMITS, path: str = "SOUL.md") -> list[Finding]:
    """The errors that `new` has and `old` had not, by line. A credential always counts."""
    # Dropping the format line must not lift the limits from the change that drops it.
    faults = list(find_faults(new, limits, new.is_v1 or (old is not None and old.is_v1)))
    if faults and old is not None:
        faults = _unexcused(new, faults, old, list(find_faults(old, limits, old.is_v1)))
    return list(_locate(new, [*find_secrets(new), *faults], "error", path))


def _unexcused(new: Soul, faults: list[Problem], old: Soul, before: list[Problem]) -> list[Problem]:
    """Each old fault excuses one like it that is no larger: first in its own section, so the added one is named."""
    unmatched = Counter(zip(_section_keys(old, before), map(_likeness, before), strict=True))
    moved = []
    for section, fault in zip(_section_keys(new, faults), faults, strict=True):
        if unmatched[section, _likeness(fault)]:
            unmatched[section, _likeness(fault)] -= 1
        else:
            moved.append(fault)
    sizes = defaultdict(list)
    for _, (rule, identity, size) in sorted(unmatched.elements(), key=lambda entry: entry[1]):
        sizes[rule, identity].append(size)
    added = []
    for fault in sorted(moved, key=lambda fault: -fault.size):
        left = sizes[fault.rule, fault.identity]
        if left and left[-1] >= fault.size:
            left.pop()
        else:
            added.append(fault)
    return added


def _likeness(problem: Problem) -> tuple[str, str, int]:
    return problem.rule, problem.identity, problem.size


def _section_keys(soul: Soul, problems: list[Problem]) -> Iterator[str | None]:
    starts = [section.start for section in soul.sections]
    for problem in problems:
        if problem.offset is None:
            yield "core_purpose" if problem.rule == "missing-purpose" else None
        else:
            index = bisect_right(starts, problem.offset) - 1
            yield soul.sections[index].key if index >= 0 else FRONTMATTER


def _locate(
    soul: Soul, found: Iterable[Problem], severity: Literal["error", "warning"], path: str
) -> Iterator[Finding]:
    problems = sorted(found, key=lambda problem: -1 if problem.offset is None else problem.offset)
    if not problems:
        return

    @cache
    def printable(key: str | None) -> str | None:
        """A key is made of its heading, so it would repeat a credential or a control character there."""
        section = soul.by_key.get(key or "")
        return None if section and (find_credentials(section.title) or not section.key.isprintable()) else key

    line, position = 1, 0
    for problem, key in zip(problems, _section_keys(soul, problems), strict=True):
        if problem.offset is not None:
            line, position = line + soul.text.count("\n", position, problem.offset), problem.offset
        at = None if problem.offset is None else line
        yield Finding(path, problem.rule, severity, at, printable(key), problem.message)
