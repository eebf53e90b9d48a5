"""The files that agents read: what is in them, keeping an unapproved edit, and putting the approved text back."""

import hashlib
import os
import stat
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal, NamedTuple

from soulgit import runtimes
from soulgit.errors import SoulgitError
from soulgit.soul.document import Soul
from soulgit.soul.schema import MAX_SOUL_BYTES
from soulgit.soul.stamps import only_upkeep_differs, rfc3339
from soulgit.store.files import Staged, read_file, replace_file, writing_to
from soulgit.store.trailers import Trailers
from soulgit.workspace.approved import Approved
from soulgit.workspace.base import Base
from soulgit.workspace.machine import Link
from soulgit.workspace.pending import open_proposal
from soulgit.workspace.results import Event, Proposal

State = Literal["approved", "outdated", "retouched", "edited", "missing", "broken"]


class Copy(NamedTuple):
    """One file that should hold a soul: the work tree's, or a linked runtime's."""

    key: str
    file: Path
    link: Link | None
    state: State
    """`outdated` is a recorded version; `retouched` differs from one in stamps or reflection lines alone."""
    data: bytes | None
    """None for an edit that put a symlink in the file's place: what it points at may be a secret."""
    base: str
    """The commit whose text was last put there."""


class Capture(NamedTuple):
    proposal: Proposal | None
    leave: bool
    """The file must stay as it is: the mode is `observe`, and the edit is undecided."""
    note: str


def copies(ws: Base, head: Approved, wanted: Approved) -> list[Copy]:
    """The work tree's copy, then the linked file if there is one. The last is the live file."""
    link = ws._machine.link(head.personality)
    return [_look(ws, head, wanted, place) for place in ((None, link) if link else (None,))]


def _look(ws: Base, head: Approved, wanted: Approved, link: Link | None) -> Copy:
    git = ws._store.git
    key, file = (f"link:{head.personality}", link.file) if link else (f"tree:{head.personality}", ws.path / head.path)
    placed = ws._machine.placed.read().get(key, {})

    def copy(state: State, data: bytes | None = None, base: str = head.commit) -> Copy:
        return Copy(key, file, link, state, data, base)

    if link and not (os.path.isdir(file.parent) and os.path.isdir(link.target.parent)):  # noqa: PTH112
        return copy("broken")
    symlink = str(file.readlink()) if os.path.islink(file) else None  # noqa: PTH114 (never raises)
    if symlink not in (None, link and link.symlink):
        return copy("edited")
    data = (
        read_file(file, MAX_SOUL_BYTES + 1) if link else ws._store.writer.read_work_tree(head.path, MAX_SOUL_BYTES + 1)
    )
    if data is None:
        return copy("missing")
    if data == wanted.soul.to_bytes():
        return copy("approved" if symlink == (link and link.symlink) else "retouched", data)

    base = placed["commit"] if placed.get("commit") and git.revision(placed["commit"]) else head.commit
    blob = git.blob_id(base, head.path)
    known = [wanted.soul, head.soul, *([ws._store.history.blobs.soul(blob)] if blob else [])]
    if any(data == soul.to_bytes() for soul in known) or data == git.read(head.commit, head.path):
        return copy("outdated", data, base)
    try:
        soul = Soul.parse(data)
    except SoulgitError:
        return copy("edited", data, base)
    return copy("retouched" if any(only_upkeep_differs(soul, other) for other in known) else "edited", data, base)


def capture(ws: Base, head: Approved, copy: Copy) -> Capture:
    """Keep an edit as a proposal, or in quarantine if it must not enter git."""
    observing = ws._machine.mode(head.personality, ws._clock())[0] == "observe"
    if copy.data is None:
        return Capture(None, observing, f"{copy.file} was replaced by a link to {copy.file.readlink()}")
    trailers = Trailers("external", f"{copy.file.name} was edited outside soulgit")
    try:
        proposal = open_proposal(ws, head, Soul.parse(copy.data), trailers, base=copy.base).proposal
    except SoulgitError as error:
        if error.code not in ("credential", "encoding", "too_large"):
            raise
        capture = Capture(None, observing, _quarantine(ws, head, copy, error))
    else:
        undecided = proposal is not None and proposal.state in ("pending", "blocked")
        kept = f"is kept as {proposal.state} proposal {proposal.id}" if proposal else "is already approved"
        capture = Capture(proposal, observing and undecided, f"an edit of {copy.file} {kept}")
    if capture.leave:
        remember(ws, copy, commit=copy.base, captured=capture.proposal and capture.proposal.id)
    return capture


def _quarantine(ws: Base, head: Approved, copy: Copy, error: SoulgitError) -> str:
    data = read_file(copy.file) or b""
    folder = ws._machine.folder / "quarantine"
    file = folder / f"{head.personality}-{_digest(data)}.md"
    message = f"an edit of {copy.file} is kept out of git, in {file}: {error.message}"
    if not file.exists():
        with writing_to(folder):
            folder.mkdir(mode=0o700, exist_ok=True)
        replace_file(file, data, mode=0o600)
        ws._emit(Event("quarantine", head.personality, rfc3339(ws._clock()), message, str(file)))
    return message


def stage(ws: Base, copy: Copy, link: Link, data: bytes) -> Staged:
    """A file that was tampered with or deleted gets back the permissions that it had before."""
    mode = ws._machine.placed.read().get(copy.key, {}).get("mode") if copy.state in ("edited", "missing") else None
    return Staged(link.target, data, mode=mode)


def publish(staged: Staged, link: Link) -> None:
    staged.publish()
    if link.symlink and not (link.file.is_symlink() and str(link.file.readlink()) == link.symlink):
        temporary = link.file.with_name(f".{link.file.name}.soulgit-link")
        with writing_to(link.file):
            temporary.unlink(missing_ok=True)
            temporary.symlink_to(link.symlink)
            temporary.replace(link.file)


def is_untouched(copy: Copy) -> bool:
    """Whether a linked file still holds what was read. A newer edit is left for the next sync to keep."""
    return (copy.state == "edited" and copy.data is None) or read_file(copy.file, MAX_SOUL_BYTES + 1) == copy.data


def put_back(ws: Base, wanted: Approved, copy: Copy) -> bool:
    """Write the approved text into a copy whose edit, if any, has been kept. False if it changed again meanwhile."""
    data = wanted.soul.to_bytes()
    if copy.link:
        with stage(ws, copy, copy.link, data) as staged:
            if not is_untouched(copy):
                return False
            publish(staged, copy.link)
    elif copy.data is None or ws._store.writer.read_work_tree(wanted.path, MAX_SOUL_BYTES + 1) == copy.data:
        ws._store.writer.replace_work_tree(wanted.path, data)
    else:
        return False
    return True


def mark_placed(ws: Base, copy: Copy, commit: str, captured: str | None = None) -> None:
    """Note what a copy now holds. Git itself keeps the work tree's copy at the tip, so that needs no note."""
    mode = stat.S_IMODE(copy.file.stat().st_mode) if copy.link and copy.file.exists() else None
    remember(ws, copy, commit=commit if copy.link else None, captured=captured, mode=mode)


def remember(ws: Base, copy: Copy, **values: Any) -> None:
    before = ws._machine.placed.read().get(copy.key, {})
    after = {name: value for name, value in (before | values).items() if value is not None}
    if after != before:
        with ws._machine.placed.edit() as placed:
            placed[copy.key] = after


def changed_at(copy: Copy) -> datetime | None:
    try:
        return datetime.fromtimestamp(
            (copy.file.parent if copy.state == "missing" else copy.file).lstat().st_ctime, UTC
        )
    except OSError:
        return None


def report_restore(ws: Base, wanted: Approved, copy: Copy, kept: Capture | None, since: datetime | None) -> None:
    """Every restore is reported, also the tenth of the same text, which makes no new proposal."""
    counts = dict(ws._machine.placed.read().get(copy.key, {}).get("restores", {}))
    digest = _digest(copy.data or copy.state.encode())
    count = counts[digest] = counts.pop(digest, 0) + 1
    remember(ws, copy, restores=dict(list(counts.items())[-20:]))
    now = ws._clock()
    cause = {"missing": f"{copy.file} was missing", "retouched": f"{copy.file} differed in no rule"}
    sentences = [
        f"{wanted.personality}: restored v{wanted.node.number}{f' ({count} times now)' if count > 1 else ''}",
        kept.note if kept else cause[copy.state],
    ]
    if since:
        sentences.append(f"the unapproved text may have been live for {duration((now - since).total_seconds())}")
    if copy.link and (note := runtimes.restore_note(copy.link.runtime)):
        sentences.append(note.rstrip("."))
    proposal = kept.proposal if kept else None
    started = rfc3339(since) if since else None
    ws._emit(
        Event(
            "restore", wanted.personality, rfc3339(now), "; ".join(sentences), str(copy.file), proposal, count, started
        )
    )


def duration(seconds: float) -> str:
    units = ((86400, "day"), (3600, "hour"), (60, "minute"))
    size, unit = next(((size, unit) for size, unit in units if seconds >= 2 * size), (1, "second"))
    count = max(round(seconds / size), 1)
    return f"{count} {unit}{'' if count == 1 else 's'}"


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:12]
