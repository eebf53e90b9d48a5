"""A rejection holds, also where an edit would stay live: in `observe` mode, or because the policy would keep it."""

from dataclasses import replace

from soulgit.audit.kept import Edit
from soulgit.errors import SoulgitError
from soulgit.machine.details import load_details
from soulgit.results import Event
from soulgit.soul.document import Soul
from soulgit.soul.stamps import rfc3339
from soulgit.store import proposals
from soulgit.store.contents import Content, Contents, data_of
from soulgit.workspace.core import live
from soulgit.workspace.core.approved import Approved
from soulgit.workspace.core.capture import Capture, kept_as, leave_or_replace
from soulgit.workspace.core.context import Context
from soulgit.workspace.core.guarded_file import GuardedFile
from soulgit.workspace.core.proposals import find_standing, open_proposal
from soulgit.workspace.core.rejections import Rejections


def repeats_a_rejection(ctx: Context, rejections: Rejections, edit: Edit) -> bool:
    if not rejections:
        return False
    from soulgit.judge.files import compare_files

    changes = compare_files(edit.name, data_of(edit.before), data_of(edit.after))
    return any(rejections.of(change, ctx.now().timestamp()) for change in changes)


def without_rejected(ctx: Context, head: Approved, file: GuardedFile, kept: Capture) -> Capture:
    """Take the rejected changes out of an edit that is to stay live. Where they cannot be parted, none of it stays."""
    from soulgit.judge.combining import take_changes
    from soulgit.judge.files import compare_files

    assert kept.proposal
    rejections, before = Rejections(ctx, head.personality), data_of(file.started_from)
    changes = compare_files(file.name, before, file.live)
    others = {index for index, change in enumerate(changes) if not rejections.of(change, ctx.now().timestamp())}
    if len(others) == len(changes):
        return kept
    try:
        text = take_changes(file.name, before, file.live, others)
    except SoulgitError:
        text = before
    if text == before or text is None:
        return kept._replace(leave=False)
    if not live.put(ctx, replace(file, approved=text, approved_is_executable=file.is_executable)):
        return kept
    rest = _as_proposal(ctx, head, file, text, kept.proposal.id)
    lines = [f"{head.personality}: took a change that was rejected in {kept.proposal.repeats[0]} out of {file.name}"]
    lines.append(rest.note)
    event = Event("restore", head.personality, rfc3339(ctx.now()), "; ".join(lines), str(file.file), rest.proposal)
    ctx.emit(replace(event, lines=lines, path=file.name))
    return leave_or_replace(ctx, file, rest)._replace(leave=True)


def _as_proposal(ctx: Context, head: Approved, file: GuardedFile, text: bytes, id: str) -> Capture:
    """What is left takes the place of the proposal `id`, whose other changes the rejections already hold."""
    entry = find_standing(ctx.using(None), id)
    assert entry
    trailers, details = entry.branch.trailers._replace(follows=id), load_details(ctx.machine, id)
    if file.place.id.is_soul:
        result = open_proposal(ctx, head, Soul.parse(text), trailers, base=file.base, details=details, tell=False)
    else:
        files: Contents = {file.name: Content(text, file.is_executable)}
        result = open_proposal(ctx, head, head.soul, trailers, files=files, details=details, tell=False)
    if entry.proposal.paths == [file.name]:
        proposals.remove(ctx.store, entry.branch)
    return kept_as(file, result.proposal)
