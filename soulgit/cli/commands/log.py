import sys
from collections.abc import Iterator
from itertools import groupby
from typing import TYPE_CHECKING, Annotated

import typer

from soulgit.cli.arguments import FilePath, SectionFilter, open_workspace
from soulgit.cli.causes import is_captured, source_of, where
from soulgit.cli.terminal import Span, emit
from soulgit.cli.views import approver, score, titles
from soulgit.cli.wrapping import listing

if TYPE_CHECKING:
    from soulgit.results import Version


def run(
    limit: Annotated[int | None, typer.Option("-n", "--limit", metavar="N", min=0, help="Only the newest N.")] = None,
    section: SectionFilter = None,
    source: Annotated[str | None, typer.Option("--source", metavar="SOURCE", help="Only from this source.")] = None,
    grep: Annotated[str | None, typer.Option(metavar="TEXT", help="Only where this phrase came or went.")] = None,
    path: FilePath = None,
    all_files: Annotated[bool, typer.Option("--all-files", help="Every guarded file, in one line.")] = False,
    cause: Annotated[
        str | None,
        typer.Option("--cause", metavar="KIND", help="Only what this kind of cause, or this sender, led to."),
    ] = None,
) -> None:
    """List a soul's versions, newest first. On a terminal, runs of reflections fold into one line."""
    versions = open_workspace().log(
        limit, section=section, source=source, grep=grep, path=path, all_files=all_files, cause=cause
    )
    fold = sys.stdout.isatty() and not (section or source or grep)
    emit(
        {"versions": versions},
        lambda: listing(_rows(versions, fold, all_files or bool(cause)), 4) if versions else ["No version matches."],
        page=True,
    )


def _rows(versions: "list[Version]", fold: bool, name_files: bool) -> Iterator[tuple[str | Span, ...]]:
    for routine, group in groupby(
        versions, key=lambda version: fold and version.source == "reflection" and not version.proposal
    ):
        run = list(group)
        if routine and len(run) > 1:
            sections = titles(dict.fromkeys(key for version in run for key in version.sections), 2)
            cells = (
                f"v{run[-1].version}-{run[0].version}",
                _minute(run[0]),
                "reflection",
                f"{run[0].alignment:.2f}",
                sections,
            )
            yield tuple(Span(cell, "dim") for cell in (*cells, f"{len(run)} reflections"))
            continue
        for version in run:
            number = Span(f"v{version.version}", "yellow")
            yield (
                number,
                _minute(version),
                source_of(version),
                score(version.alignment),
                where(version, name_files),
                _story(version),
            )


def _story(version: "Version") -> str:
    """An edit that nobody gave a reason for is told by what it changed."""
    if is_captured(version) and version.summary:
        return version.summary[0] + approver(version.approved_by)
    return version.reason + approver(version.approved_by)


def _minute(version: "Version") -> str:
    return version.time[:16].replace("T", " ")
