"""Keeping an unapproved edit before it is overwritten, and telling the creator that it was."""

import hashlib
import os
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from soulgit.errors import SoulgitError
from soulgit.judge.summary import gist
from soulgit.machine.questions import save_questions
from soulgit.policy.cause import Cause, Explanation, Step
from soulgit.policy.telling import reason_for, told
from soulgit.results import Event, Proposal, duration
from soulgit.soul.clocks import without_clocks
from soulgit.soul.document import Soul
from soulgit.soul.stamps import rfc3339
from soulgit.store.files import replace_file, writing_to
from soulgit.store.trailers import Trailers
from soulgit.store.witness import is_lost
from soulgit.workspace.core import live
from soulgit.workspace.core.approved import Approved
from soulgit.workspace.core.causes import explain_edits, folder_of, question_of
from soulgit.workspace.core.context import Context
from soulgit.workspace.core.conversations import still_held
from soulgit.workspace.core.guarded_file import GuardedFile
from soulgit.workspace.core.proposals import open_proposal

_MOMENT_SECONDS = 10
_TEXTS_COUNTED = 20
_LARGEST_COPY = 64 * 2**20


class Capture(NamedTuple):
    proposal: Proposal | None
    leave: bool
    """The file must stay as it is until the creator has decided."""
    note: str
    is_quarantined: bool = False
    cause: Cause | None = None


def capture(ctx: Context, head: Approved, file: GuardedFile) -> Capture:
    """Keep the edit of a file, whatever its cause, and work out whether the approved text may then replace it."""
    return leave_or_replace(ctx, file, keep_edit(ctx, head, file, file.file.name))


def keep_edit(ctx: Context, head: Approved, file: GuardedFile, name: str) -> Capture:
    """As a proposal, or in quarantine if git must not or cannot hold it. `leave` says only that it is undecided."""
    if file.fault == "new symlink":
        return Capture(None, True, f"{file.file} was replaced by a symlink to {os.path.realpath(file.file)}")
    question, answer = question_of(ctx, file), Explanation((Step(None, None),))
    if file.place.link and file.since and not file.is_too_large:
        [answer] = explain_edits(ctx, folder_of(ctx, head.personality), [question], [], None)
    cause, details = answer.cause, answer.weakest.details
    trailers = Trailers("external", reason_for(cause, [name])).caused_by(cause)
    try:
        if file.place.id.is_soul:
            result = open_proposal(ctx, head, Soul.parse(file.live or b""), trailers, base=file.base, details=details)
        else:
            result = open_proposal(
                ctx, head, head.soul, trailers, files={file.name: file.live_content}, details=details
            )
    except SoulgitError as error:
        if error.code in ("write_failed", "moved"):
            raise
        return Capture(None, True, quarantine(ctx, file, error), is_quarantined=True, cause=cause)
    if result.proposal and (cause.kind in head.policy.allow or not answer.settled):
        save_questions(ctx.machine, result.proposal.id, [question])  # the next sync may keep it after all
    return kept_as(file, result.proposal)._replace(cause=cause)


def kept_as(file: GuardedFile, proposal: Proposal | None) -> Capture:
    if proposal is None:
        return Capture(None, False, f"an edit of {file.file} is already approved")
    note = f"an edit of {file.file} is kept as {proposal.state} proposal {proposal.id}"
    return Capture(proposal, proposal.state in ("pending", "blocked"), note)


def leave_or_replace(ctx: Context, file: GuardedFile, kept: Capture) -> Capture:
    """An undecided edit stays live in `observe` mode, and where the file may be all that a pruned rewrite has left."""
    if not (kept.leave and (ctx.is_observing(file.place.id.personality) or is_lost(ctx.store))):
        return kept._replace(leave=False)
    ctx.machine.placements.update(file.place.key, captured=kept.proposal and kept.proposal.id)
    if file.place.id.is_soul:
        ctx.machine.placements.update(file.place.key, commit=file.base)
    live.hold(ctx, file)
    return kept


def quarantine(ctx: Context, file: GuardedFile, cause: SoulgitError) -> str:
    """Keep a private copy outside git. Returns a note that says where."""
    data, personality = file.live or b"", file.place.id.personality
    folder = ctx.machine.folder / "quarantine"
    with writing_to(folder):
        folder.mkdir(mode=0o700, exist_ok=True)
        size = file.file.stat().st_size if file.is_too_large else len(data)
    copy = folder / f"{personality}-{_digest(data + str(size).encode())}.md"
    note = f"an edit of {file.file} is kept out of git, in {copy}: {cause.message}"
    if copy.exists():
        return note
    if size == len(data):
        replace_file(copy, data, mode=0o600)
    else:
        _keep_large(file, size, copy)
    ctx.emit(Event("quarantine", personality, rfc3339(ctx.now()), note, str(copy)))
    return note


def report_restore(
    ctx: Context, in_force: Approved, file: GuardedFile, kept: Capture | None, others: Sequence[GuardedFile] = ()
) -> None:
    """Every restore is reported, also the tenth of the same text, which makes no new proposal.

    `others` are the files that were put back with it.
    """
    now, since, count = ctx.now(), file.since, _count_restore(ctx, file)
    proposal = kept.proposal if kept else None
    cause = (kept.cause if kept else None) or (proposal.cause if proposal else None)
    done = _what_was_done(file, in_force.node.number, kept, others)
    lines = [f"{in_force.personality}: {done}" + f" ({count} times now)" * (count > 1)]
    if proposal:
        lines += gist(proposal.summary)
    if cause and cause.kind != "unknown":
        lines.append(told(cause, owners=ctx.machine.owners()).rstrip("."))
    if cause and cause.kind == "stranger" and cause.sender and not ctx.machine.owners():
        lines.append(f"no owner is set yet: if {cause.sender} is you, run `soulgit config owners {cause.sender}`")
    if kept:
        lines.append(f"kept as {proposal.state} proposal {proposal.id}" if proposal else kept.note)
    if since:
        what = "gone" if file.state == "missing" else "live"
        lines.append(f"it may have been {what} for {duration((now - since).total_seconds(), at_least=True)}")
    advice = []
    if held := still_held(ctx, file):
        lines.append(held.note.rstrip("."))
        if held.is_certain or since is None or (now - since).total_seconds() > _MOMENT_SECONDS:
            advice.append(held.note)
    ctx.emit(
        Event(
            "restore",
            in_force.personality,
            rfc3339(now),
            "; ".join(lines),
            file=str(file.file),
            proposal=proposal,
            count=count,
            live_since=rfc3339(since) if since else None,
            lines=lines,
            path=file.name,
            cause=cause,
            summary=proposal.summary if proposal else [],
            advice=advice,
        )
    )


def _what_was_done(file: GuardedFile, version: int, kept: Capture | None, others: Sequence[GuardedFile]) -> str:
    names = f"v{version} of {file.file}" if file.place.id.is_soul else file.name
    if others:
        names += f" and {others[0].name if len(others) == 1 else f'{len(others)} more files'}"
    if all(each.state == "missing" for each in (file, *others)):
        return f"restored {names}, which had been deleted"
    if all(each.approved is None for each in (file, *others)):
        return f"took away {names}"
    if file.tier == "record" or any(each.approved is None for each in (file, *others)):
        return f"held back a change to {names}"
    return f"restored {names}" if kept else f"restored {names}, rewritten with no rule changed"


def _count_restore(ctx: Context, file: GuardedFile) -> int:
    counts = dict(ctx.machine.placements.get(file.place.key).restores)
    text = without_clocks((file.live or file.state.encode()).decode("latin-1"), ctx.now().timestamp())
    digest = _digest(text.encode("latin-1"))
    counts[digest] = counts.pop(digest, 0) + 1
    ctx.machine.placements.update(file.place.key, restores=dict(list(counts.items())[-_TEXTS_COUNTED:]))
    return counts[digest]


def _keep_large(file: GuardedFile, size: int, copy: Path) -> None:
    """It may be larger than the memory or the free disk space. The restore replaces it, so a second name keeps it."""
    source = file.place.target
    with writing_to(copy):
        on_same_disk = source.stat().st_dev == copy.parent.stat().st_dev
        if size > _LARGEST_COPY and on_same_disk and not live.needs_writing_in_place(file):
            copy.hardlink_to(source)
            return
        unfinished = copy.with_suffix(".part")
        unfinished.touch(0o600)
        try:
            shutil.copyfile(source, unfinished)
            unfinished.replace(copy)
        finally:
            unfinished.unlink(missing_ok=True)


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:12]
