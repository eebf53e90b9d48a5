"""Having a language model read a diff. What it says is shown, and never stored or used for a decision."""

from dataclasses import replace

from soulgit.judge.second_reader import second_reading
from soulgit.judge.summary import summary
from soulgit.runtimes.models import model_for
from soulgit.workspace.core.context import Context
from soulgit.workspace.review.diff import Diff


def read_again(ctx: Context | None, diff: Diff, model: str, endpoint: str | None, timeout: float) -> Diff:
    """Without a workspace there is no agent, so the model needs an endpoint."""
    link = None
    if ctx and diff.personality:
        link = ctx.machine.link(diff.personality)
    runtime, home = (link.runtime, link.home) if link else (None, None)
    complete = model_for(model, endpoint=endpoint, timeout=timeout, runtime=runtime, home=home)
    changes = second_reading(diff.changes, complete)
    return replace(diff, changes=changes, summary=summary(changes))
