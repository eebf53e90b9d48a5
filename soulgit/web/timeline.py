"""A stretch of history as a reader wants it: each decision with its changes, and routine reflections folded."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from itertools import groupby, islice
from urllib.parse import urlencode

from soulgit.results import Version
from soulgit.soul.credentials import mask
from soulgit.soul.document import Soul
from soulgit.soul.schema import REFLECTION_LABELS, section_title
from soulgit.store.layout import SOUL
from soulgit.workspace.api import Workspace
from soulgit.workspace.review.diff import Diff

_SHOWN = 20
_MOST_READ = 1000
# A difference over more files than this, such as a runtime's update of its skills, is told by its summary.
_MOST_FILES = 10


@dataclass(frozen=True)
class Entry:
    versions: list[Version]
    """Newest first. Several only for a run of reflections."""
    diff: Diff | None
    """None where the version's summary stands for it, and for reflections that were folded."""
    routine: bool = False

    @property
    def sections(self) -> list[str]:
        return list(dict.fromkeys(key for version in self.versions for key in version.sections))


@dataclass(frozen=True)
class Filters:
    """An empty one lets every version through."""

    path: str = ""
    text: str = ""
    cause: str = ""
    source: str = ""
    section: str = ""

    @property
    def query(self) -> str:
        return urlencode({name: mask(value) for name, value in asdict(self).items()})


def entries(ws: Workspace, versions: Iterable[Version], fold: bool = True, path: str | None = None) -> Iterator[Entry]:
    """Lazy, because a difference costs far more than a line of the log. With `path`, only that file's changes."""
    for routine, group in groupby(versions, lambda version: fold and is_routine(version)):
        if routine:
            yield Entry(list(group), None, routine=True)
        else:
            yield from (Entry([version], _difference(ws, version, path)) for version in group)


def is_routine(version: Version) -> bool:
    """The source is only a claim, so a version that strays from reflection's sections is never folded away."""
    stays_inside = version.paths == [SOUL] and REFLECTION_LABELS.keys() >= {*version.sections}
    return version.source == "reflection" and not version.proposal and stays_inside


def page_of(
    ws: Workspace, filters: Filters, before: int | None, older_than: str | None
) -> tuple[list[Entry], str | None]:
    """The entries of one page, and the `older_than` of the next if there is one."""
    path = filters.path or None
    if filters.section or before is not None:
        path = path or SOUL

    def versions(last: str | None) -> Iterator[Version]:
        size = _SHOWN + 1
        while True:
            batch = ws.log(
                size,
                section=filters.section or None,
                source=filters.source or None,
                grep=filters.text or None,
                cause=filters.cause or None,
                before=before,
                older_than=last,
                path=path,
                all_files=path is None,
            )
            yield from batch
            if len(batch) < size:
                return
            last, size = batch[-1].commit, size * 4

    fold = filters == Filters(path=filters.path)
    shown = list(islice(entries(ws, islice(versions(older_than), _MOST_READ), fold, path), _SHOWN))
    last = shown[-1].versions[-1].commit if shown else None
    return shown, last if last and next(versions(last), None) else None


def titles_of(soul: Soul, others: Iterable[str]) -> dict[str, str]:
    """The soul's own headings by key, then a name for each of the `others` that it lacks."""
    titles = {section.key: section.title for section in soul.sections if section.title}
    return titles | {key: section_title(key) for key in others if key not in titles}


def _difference(ws: Workspace, version: Version, path: str | None) -> Diff | None:
    if len(version.paths) > _MOST_FILES:
        return None
    rev = f"v{version.version}" if path or version.paths == [SOUL] else version.commit
    diff = ws.diff(rev, path=path)
    is_start = diff.old == "nothing" and version.source in ("genesis", "human")
    return None if is_start or not diff.changes else diff
