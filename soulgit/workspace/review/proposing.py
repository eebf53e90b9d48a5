"""Opening a proposal that someone asks for. An agent's gets the cause of the turn that it is in."""

from soulgit.machine.questions import save_questions
from soulgit.results import Result
from soulgit.soul.document import Soul
from soulgit.store import layout
from soulgit.store.contents import Contents, content_at, data_of
from soulgit.store.trailers import Trailers
from soulgit.workspace.core.approved import Approved
from soulgit.workspace.core.causes import explain_proposal
from soulgit.workspace.core.context import Context
from soulgit.workspace.core.proposals import open_proposal


def open_request(
    ctx: Context, head: Approved, soul: Soul, trailers: Trailers, files: Contents, slug: str = ""
) -> Result:
    """The reason stays as the agent gave it: a claim, which the cause may contradict."""
    found = None
    if ctx.role == "agent":
        today = (content_at(ctx.store.git, head.commit, layout.path_of(head.personality, name)) for name in files)
        before = b"\n".join([head.soul.to_bytes(), *(data_of(text) or b"" for text in today)])
        after = b"\n".join([soul.to_bytes(), *(data_of(text) or b"" for text in files.values())])
        found = explain_proposal(ctx, head.personality, before, after, trailers.reason)
    if found is None:
        return open_proposal(ctx, head, soul, trailers, files=files, slug=slug)
    answer, question = found
    trailers = trailers.caused_by(answer.cause)
    result = open_proposal(ctx, head, soul, trailers, files=files, slug=slug, details=answer.weakest.details)
    if result.proposal and not answer.settled:
        save_questions(ctx.machine, result.proposal.id, [question])
    return result
