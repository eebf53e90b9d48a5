from typing import Annotated, Literal

import typer

from soulgit.cli.arguments import FilePath, Rev, open_workspace
from soulgit.cli.terminal import emit
from soulgit.cli.views import diff_lines
from soulgit.errors import SoulgitError

Meaning = Annotated[bool, typer.Option("--meaning", help="Also ask the entailment model.")]
MeaningModel = Annotated[
    str | None, typer.Option(metavar="NAME", help="Ask this entailment model: a name on Hugging Face, or a folder.")
]
SecondReader = Annotated[
    str | None,
    typer.Option("--model", metavar="NAME", help="Have this language model read it too; `runtime` is the agent's own."),
]
Endpoint = Annotated[
    str | None, typer.Option(metavar="URL", help="Its OpenAI-compatible server. The key is SOULGIT_API_KEY.")
]
Timeout = Annotated[float, typer.Option(metavar="SECONDS", min=0.01, help="How long the model may take.")]


def run(
    rev: Rev = None,
    other: Rev = None,
    since: Annotated[str | None, typer.Option(metavar="REV", help="Compare this version with today's.")] = None,
    files: Annotated[bool, typer.Option("--files", help="The two arguments are files. Needs no workspace.")] = False,
    format: Annotated[
        Literal["text", "markdown"], typer.Option(help="`markdown` suits a pull request or a chat message.")
    ] = "text",
    meaning: Meaning = False,
    meaning_model: MeaningModel = None,
    path: FilePath = None,
    model: SecondReader = None,
    endpoint: Endpoint = None,
    timeout: Timeout = 120,
) -> None:
    """Show a change rule by rule, with what it may mean.

    With no REV: the approved soul against the live file. A proposal: what approving it would do. One version: what it
    changed. Two: from the first to the second.
    """
    from soulgit.workspace.review.diff import diff_souls
    from soulgit.workspace.standalone import judge_for

    require_model(model, endpoint)
    entailment = meaning_model or meaning
    if not files:
        ws = open_workspace()
        diff = ws.diff(rev, other, since=since, meaning=entailment, path=path)
        if model:
            diff = ws.second_opinion(diff, model, endpoint=endpoint, timeout=timeout)
    elif rev and other and not since:
        from soulgit.workspace.review.validation import read_soul

        diff = diff_souls(read_soul(rev), read_soul(other), rev, other, judge_for(entailment))
        if model:
            from soulgit.workspace.review.second_opinion import read_again

            diff = read_again(None, diff, model, endpoint, timeout)
    else:
        raise SoulgitError("usage", "--files compares two files", "run `soulgit diff --files OLD NEW`")
    if format == "markdown":
        from soulgit.cli.markdown import markdown_lines

        emit(diff, lambda: markdown_lines(diff))
    else:
        emit(diff, lambda: diff_lines(diff), page=True)


def require_model(model: str | None, endpoint: str | None) -> None:
    if endpoint and not model:
        raise SoulgitError("usage", "--endpoint names a server, but no model", "add `--model NAME`")
