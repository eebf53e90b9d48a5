from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from soulgit.cli.arguments import open_workspace
from soulgit.cli.terminal import Line, Span, emit, warn
from soulgit.cli.views import finding_line
from soulgit.errors import SoulgitError

if TYPE_CHECKING:
    from soulgit.workspace.history.verify import Verification


def run(
    strict: Annotated[bool, typer.Option("--strict", help="A change made outside soulgit is an error.")] = False,
    signers: Annotated[
        str | None, typer.Option("--signers", metavar="FILE", help="Require a signature by one of these keys.")
    ] = None,
    since: Annotated[str | None, typer.Option("--since", metavar="REV", help="Judge only what came after it.")] = None,
    accept_rewrite: Annotated[
        bool, typer.Option("--accept-rewrite", help="Start afresh from the history as it is now.")
    ] = False,
    undo_rewrite: Annotated[
        bool, typer.Option("--undo-rewrite", help="First merge back the commits that a rewrite dropped.")
    ] = False,
) -> int:
    """Replay history, and judge each change by the policy before it."""
    if accept_rewrite and undo_rewrite:
        raise SoulgitError("usage", "a rewrite is either accepted or undone", "give one of the two options")
    ws = open_workspace()
    if undo_rewrite:
        warn(ws.undo_rewrite())
    result = ws.verify(strict=strict, signers=signers, since=since, accept_rewrite=accept_rewrite)
    emit(result, lambda: _lines(result))
    errors = [finding for finding in result.findings if finding.severity == "error" and finding.rule != "rewritten"]
    if any(not finding.corrected for finding in errors):
        warn(["undo a change with `soulgit revert COMMIT`, or accept all up to it with `--since COMMIT`"], "hint")
    elif errors:
        warn(["history keeps an error after it is corrected; check what follows with `--since COMMIT`"], "hint")
    return 0 if result.valid else 1


def _lines(result: "Verification") -> Iterator[Line]:
    for finding in result.findings:
        place, *rest = finding_line(finding)
        yield [Span(finding.commit[:12], "yellow"), " ", place if finding.path else "", *rest]
    if result.valid:
        since = result.signed_since
        yield "History verifies" + (f", and every rule change after {since[:12]} is signed." if since else ".")
