import heapq
import sys
from collections.abc import Iterator
from itertools import groupby, islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from soulgit.cli.arguments import FilePath, SectionFilter, meant_or_all, open_workspace
from soulgit.cli.causes import author_of, gravest, source_of, where
from soulgit.cli.terminal import Span, emit, warn
from soulgit.cli.views import alignment_score, approver, titles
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
    """List versions, newest first: one agent's, or all if none is chosen. A terminal folds routine ones."""
    ws = open_workspace()
    agents = [ws] if section or path else meant_or_all(ws)
    logs = [
        agent.log(limit, section=section, source=source, grep=grep, path=path, all_files=all_files, cause=cause)
        for agent in agents
    ]
    versions = list(islice(heapq.merge(*logs, key=lambda version: version.time, reverse=True), limit))
    fold = sys.stdout.isatty() and not (section or source or grep)
    souls = None
    if all_files or cause:
        souls = {agent.id: Path(agent.live_file).name for agent in ws.personalities()}
    rows = _rows(versions, fold, souls, name_agents=len(agents) > 1)
    emit({"versions": versions}, lambda: listing(rows, 5) if versions else ["No version matches."], page=True)
    if fold and not (path or all_files or cause) and any(agent.policy().files for agent in agents):
        warn(["these are the soul's versions; `--all-files` adds instructions, memory and skills"], "hint")


def _rows(
    versions: "list[Version]", fold: bool, souls: dict[str, str] | None, name_agents: bool
) -> Iterator[tuple[str | Span, ...]]:
    """With `souls`, the name of each agent's live soul, every row names its file."""
    for (agent, routine), group in groupby(
        versions, key=lambda version: (version.personality * name_agents, fold and _is_routine(version))
    ):
        run = list(group)
        if routine and len(run) > 1:
            sections = titles(dict.fromkeys(key for version in run for key in version.sections), 2)
            cells = (
                agent,
                f"v{run[-1].version}-{run[0].version}",
                _minute(run[0]),
                "reflection",
                f"{run[0].alignment:.2f}",
                sections,
            )
            yield tuple(Span(cell, "dim") for cell in (*cells, f"{len(run)} reflections"))
            continue
        for version in run:
            place = where(version, name_files=souls is not None)
            if souls and version.path == "SOUL.md":
                place = souls[version.personality] + place.removeprefix("SOUL.md")
            number = Span(f"v{version.version}", "yellow")
            yield (
                agent,
                number,
                _minute(version),
                source_of(version) + author_of(version) * (version.source != "human"),
                alignment_score(version.alignment, version.has_purpose) if "SOUL.md" in version.paths else "",
                place,
                _story(version),
            )


def _is_routine(version: "Version") -> bool:
    return version.source == "reflection" and not version.proposal


def _story(version: "Version") -> str:
    """An edit that nobody gave a reason for is told by what it changed."""
    if version.is_captured and version.summary:
        return gravest(version) + approver(version.approved_by)
    return version.reason + approver(version.approved_by)


def _minute(version: "Version") -> str:
    return version.time[:16].replace("T", " ")
