"""Who caused a change, and in which files, as words for a person."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from soulgit.cli.terminal import Line
from soulgit.cli.wrapping import fitted
from soulgit.soul.schema import section_title

if TYPE_CHECKING:
    from soulgit.policy.cause import Cause, Details
    from soulgit.results import Made, Proposal, Version


def source_of(change: "Made") -> str:
    """The cause where one is known, since that says more than the source."""
    return change.cause.kind if change.cause and change.cause.kind != "unknown" else source_word(change.source)


def source_word(source: str) -> str:
    return {"external": "file edit", "genesis": "start"}.get(source, source)


def author_of(change: "Made") -> str:
    """To follow a source, where git knows who wrote the text."""
    return f" by {change.written_by.partition(' <')[0]}" if change.written_by else ""


def gravest(change: "Proposal | Version") -> str:
    """For a row that names the file already."""
    return change.summary[0].removeprefix(f"{change.path}: ") if change.summary else ""


def title_of(proposal: "Proposal") -> str:
    """What it changes comes first. Why is only what its author says."""
    title = gravest(proposal)
    return title if proposal.is_captured else f'{title}  "{proposal.reason}"'.strip()


def where(change: "Proposal | Version", name_files: bool = False) -> str:
    """The soul's sections, or the files."""
    if change.path == "SOUL.md" and not name_files and len(change.paths) < 2:
        names = [section_title(key) for key in change.sections]
        return ", ".join(names[:2]) + (f" +{len(names) - 2}" if len(names) > 2 else "")
    return change.path + (f" +{len(change.paths) - 1}" if len(change.paths) > 1 else "")


def cause_lines(cause: "Cause | None", details: "Details | None", label: str = "Cause: ") -> Iterator[Line]:
    from soulgit.policy.telling import told

    if cause is None:
        return
    yield from fitted(label, told(cause, details))
    if details and details.name and cause.kind == "stranger":
        yield from fitted("They go by: ", f'"{details.name}"')
    if details and details.words:
        yield from fitted("They said: ", f'"{details.words}"')
    if details and details.first_seen:
        yield from fitted("The new text first appeared in: ", details.first_seen)
