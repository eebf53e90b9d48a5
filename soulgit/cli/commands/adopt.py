import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from soulgit.cli.arguments import DryRun
from soulgit.cli.terminal import Line, Span, emit, options, progress, say, warn
from soulgit.cli.views import finding_line

if TYPE_CHECKING:
    from soulgit.workspace.setup.adopt import Adopted, Adoption

_ORIGINS = {"genesis_prompt": "its Genesis Prompt", "genesis_file": "GENESIS.md", "purpose": "its first purpose"}
_MOST_FINDINGS = 5


def run(
    path: Annotated[
        str | None, typer.Argument(metavar="PATH", help="A runtime's home or a soul file. By default, every agent.")
    ] = None,
    id: Annotated[str | None, typer.Option("--as", metavar="ID", help="The id to give it.")] = None,
    genesis: Annotated[str | None, typer.Option(metavar="TEXT", help="What the agent is for.")] = None,
    dry_run: DryRun = False,
) -> int:
    """Put agents that you already run under soulgit, with their past. Their own files are not changed."""
    from soulgit.workspace.api import Workspace

    id = options.personality if id is None else id
    result = Workspace.adopt_into(options.workspace, path, id=id, genesis=genesis, dry_run=dry_run, progress=progress)
    emit(result, lambda: _lines(result))
    for agent in result.personalities:
        warn(f"{agent.id}: {note}" for note in agent.notes)
        if agent.result != "unchanged":
            say(*map(finding_line, agent.findings[:_MOST_FINDINGS]))
            if len(agent.findings) > _MOST_FINDINGS:
                warn([f"{agent.id}: `soulgit validate` lists more findings"])
    warn(result.notes)
    warn(result.problems, "error")
    return 1 if result.problems else 0


def _lines(result: "Adoption") -> Iterator[Line]:
    from soulgit.machine.folders import locate

    if not result.personalities:
        return
    new = "Would make a workspace at " if result.dry_run else "Made a workspace at "
    yield [new if result.created else "Workspace: ", Span(result.workspace, "bold")]
    for agent in result.personalities:
        yield ""
        yield [Span(agent.id, "bold"), f"  {_outcome(agent, result.dry_run)}"]
        yield f"  file: {agent.live_file}"
        if origin := _ORIGINS.get(agent.genesis_origin):
            text = " ".join(agent.genesis.split())
            yield f"  drift is measured from: {text if len(text) <= 200 else text[:199] + '…'} ({origin})"
        else:
            yield "  drift is measured from: the whole text of its first version, as it states no purpose"
    yield ""
    if result.dry_run:
        yield "Nothing was changed."
        return
    found = not options.workspace or Path(result.workspace) == locate()
    soulgit = "soulgit" if found else f"soulgit -C {shlex.quote(result.workspace)}"
    yield "To start guarding:"
    yield f"  {soulgit} setup            the soul, its instructions, memory and skills, with decisions from chat"
    yield f"  {soulgit} watch            the soul alone, in this terminal"
    yield f"  {soulgit} watch --install  the soul alone, as a service"


def _outcome(agent: "Adopted", is_dry_run: bool) -> str:
    words: str = agent.result
    if agent.result == "unchanged":
        words = "already linked"
    elif is_dry_run:
        words = f"would be {words}"
    if agent.version:
        words += f" at v{agent.version}"
    if agent.imported:
        words += f", with {agent.imported} recorded version{'s' * (agent.imported > 1)}"
    return words
