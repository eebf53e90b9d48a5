from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Any

import typer

from soulgit.cli.arguments import DryRun, each_personality, open_workspace
from soulgit.cli.causes import gravest
from soulgit.cli.terminal import Line, Span, emit, warn
from soulgit.cli.views import change_lines, score, titles
from soulgit.cli.wrapping import fitted
from soulgit.errors import SoulgitError

if TYPE_CHECKING:
    from soulgit.workspace.reflecting.reflect import Reflection


def run(
    evidence: Annotated[
        str | None, typer.Option(metavar="PATH", help="A runtime's home or database, or a JSON Lines file.")
    ] = None,
    dry_run: DryRun = False,
    model: Annotated[
        str | None, typer.Option(metavar="NAME", help="Also ask this language model; `runtime` is the agent's own.")
    ] = None,
    endpoint: Annotated[
        str | None, typer.Option(metavar="URL", help="Its OpenAI-compatible server. The key is SOULGIT_API_KEY.")
    ] = None,
    timeout: Annotated[float, typer.Option(metavar="SECONDS", min=0.01, help="How long the model may take.")] = 120,
) -> int:
    """Refresh the lines on tools, contacts and money, propose what the evidence suggests, and sum up the period."""
    ws = open_workspace()
    # Named records are one agent's, and an endpoint should not be sent every agent's chats unasked.
    at_endpoint = model and (endpoint or model != "runtime")
    agents = [ws]
    if evidence is None and not at_endpoint:
        agents = each_personality(ws) or [ws]
    done: list[Reflection] = []
    problems: list[str] = []
    for agent in agents:
        try:
            done.append(agent.reflect(evidence, dry_run=dry_run, model=model, endpoint=endpoint, timeout=timeout))
        except SoulgitError as error:
            if len(agents) == 1:
                raise
            problems.append(f"{agent.personality}: {error.message}; {error.hint}")
    problems += [problem for result in done for problem in result.problems]
    emit(
        done[0] if len(agents) == 1 else _together(done, problems),
        lambda: (line for r in done for line in _lines(r, dry_run)),
    )
    warn(f"{result.personality}: {note}" for result in done for note in result.notes)
    warn(problems, "error")
    return 1 if problems else 0


def _together(done: "list[Reflection]", problems: list[str]) -> dict[str, Any]:
    """The usual keys over all personalities, with the lowest alignment, and each one's own result."""
    return {
        "alignment": min((result.alignment for result in done), default=None),
        "auto_updated": list(dict.fromkeys(key for result in done for key in result.auto_updated)),
        "proposals": [proposal for result in done for proposal in result.proposals],
        "evidence": {
            "tools": dict(sum((Counter(result.evidence.tools) for result in done), Counter[str]()).most_common()),
            "contacts": list(dict.fromkeys(name for result in done for name in result.evidence.contacts)),
        },
        "problems": problems,
        "personalities": done,
    }


def _lines(result: "Reflection", dry_run: bool) -> Iterator[Line]:
    seen = result.evidence
    yield [Span(result.personality, "bold"), "  alignment ", score(result.alignment)]
    if seen.runtime:
        counts = ", ".join(f"{name} {count}" for name, count in seen.tools.items())
        calls = sum(seen.tools.values())
        yield from fitted("  ", f"{calls} tool call{'s' * (calls != 1)} in {seen.runtime} evidence: {counts or 'none'}")
        yield f"  {len(seen.contacts)} contact{'' if len(seen.contacts) == 1 else 's'}"
    for entry in seen.transactions:
        yield f"  {entry.type} ${entry.cents // 100:,}.{entry.cents % 100:02}  {entry.description}"
    if dry_run and result.changes:
        yield from ("", "It would commit or propose:")
        yield from change_lines(result.changes)
    elif result.version:
        yield ["  Committed ", Span(f"v{result.version.version}", "yellow"), f": {titles(result.auto_updated)}."]
    elif not (result.proposals or result.problems):
        yield "  Nothing new."
    for proposal in result.proposals:
        place = titles(proposal.sections) or proposal.path
        yield ["  Proposed ", Span(proposal.id, "yellow"), f" for {place}: {proposal.reason}."]
        yield from fitted("    ", gravest(proposal))
    if result.account:
        heading, *rest = result.account.lines
        yield from ("", f"  {heading}")
        for line in rest:
            yield from fitted("    ", line)
        if result.account.waiting:
            yield "    `soulgit review` shows each with its evidence."
    for message in result.request or ():
        yield from ("", [Span(f"It would send, as {message['role']}:", "bold")])
        yield from message["content"].split("\n")
