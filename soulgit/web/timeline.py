"""A stretch of history as a reader wants it: each decision with its changes, and routine reflections folded."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, islice

from soulgit.results import Version
from soulgit.soul.document import Soul
from soulgit.soul.schema import REFLECTION_LABELS, section_title
from soulgit.workspace.api import Workspace
from soulgit.workspace.review.diff import Diff

_SHOWN = 20
_READ = 1000


@dataclass(frozen=True)
class Entry:
    versions: list[Version]
    """Newest first. Several only for a run of reflections."""
    diff: Diff | None
    """None for reflections that were folded, and for the first version."""
    routine: bool = False

    @property
    def sections(self) -> list[str]:
        return list(dict.fromkeys(key for version in self.versions for key in version.sections))


def entries(ws: Workspace, versions: Sequence[Version], first: int, fold: bool = True) -> Iterator[Entry]:
    """Lazy, because a difference costs far more than a line of the log. `first` is the soul's first number."""
    for routine, group in groupby(versions, lambda version: fold and is_routine(version)):
        if routine:
            yield Entry(list(group), None, routine=True)
        else:
            yield from (Entry([one], ws.diff(f"v{one.version}") if one.version > first else None) for one in group)


def is_routine(version: Version) -> bool:
    """The source is only a claim, so a version that strays from reflection's sections is never folded away."""
    return version.source == "reflection" and not version.proposal and REFLECTION_LABELS.keys() >= {*version.sections}


def page_of(
    ws: Workspace, first: int, source: str | None, section: str | None, before: int | None
) -> tuple[list[Entry], int | None]:
    """The entries of one page, and the `before` of the next if there is one."""
    versions = ws.log(_READ + 1, source=source, section=section, before=before)
    shown = list(islice(entries(ws, versions[:_READ], first, fold=not (source or section)), _SHOWN))
    last = shown[-1].versions[-1] if shown else None
    return shown, last.version if last and last is not versions[-1] else None


def titles_of(soul: Soul, others: Iterable[str]) -> dict[str, str]:
    """The soul's own headings by key, then a name for each of the `others` that it lacks."""
    titles = {section.key: section.title for section in soul.sections if section.title}
    return titles | {key: section_title(key) for key in others if key not in titles}
