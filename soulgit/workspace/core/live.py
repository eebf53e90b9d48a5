"""The files that agents read: what is in them, keeping an unapproved edit, and putting the approved text back."""

import hashlib
import os
import stat
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal, NamedTuple

from soulgit import runtimes
from soulgit.errors import SoulgitError
from soulgit.machine.state import Link
from soulgit.results import Event, Proposal
from soulgit.soul.document import Soul
from soulgit.soul.schema import MAX_SOUL_BYTES
from soulgit.soul.stamps import only_upkeep_differs, rfc3339
from soulgit.store.files import Staged, read_file, replace_file, writing_to
from soulgit.store.trailers import Trailers
from soulgit.workspace.core.approved import Approved
from soulgit.workspace.core.context import Base
from soulgit.workspace.core.proposals import open_proposal

State = Literal["approved", "outdated", "retouched", "edited", "missing", "broken"]
_UNNOTED = 8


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
    since: datetime | None
    """When it was last known to hold approved text."""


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
    key, file = (_link_key(head.personality), link.file) if link else (f"tree:{head.personality}", ws.path / head.path)
    placed = ws._machine.placed.read().get(key, {})

    def copy(state: State, data: bytes | None = None, base: str = head.commit) -> Copy:
        return Copy(key, file, link, state, data, base, _last_good(ws, placed))

    if link and not (os.path.isdir(file.parent) and os.path.isdir(link.target.parent)):  # noqa: PTH112
        return copy("broken")
    symlink = str(file.readlink()) if os.path.islink(file) else None  # noqa: PTH114 (never raises)
    if link and link.symlink and symlink != link.symlink:
        # Restoring writes through the old symlink, so an edit at its far end has to be kept first.
        behind = _look(ws, head, wanted, Link(link.target, link.runtime, link.home))
        if behind.state == "edited" and behind.data is not None:
            return behind
    if symlink not in (None, link and link.symlink) or (link and link.symlink and link.target.is_symlink()):
        return copy("edited")
    data = _read(ws, head, link)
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
    if any(only_upkeep_differs(soul, other) for other in known):
        return copy("retouched", data, base)
    return copy("edited", data, base if "held_since" in placed else _edited_from(ws, head, wanted, base, soul))


def _edited_from(ws: Base, head: Approved, wanted: Approved, noted: str, edit: Soul) -> str:
    """A crash can come between writing a file and noting it, so a later version that is closer to the edit wins."""
    history, name = ws._store.history, head.personality
    node = history.at(name, noted)
    if node is None or node.number >= wanted.node.number:
        return noted
    later = history.versions(name, head.commit, after=node.number, before=wanted.node.number + 1, limit=_UNNOTED)
    blobs = {noted: node.blob} | {version.commit: version.blob for version in later}
    lines = {*edit.text.splitlines()}
    return min(blobs, key=lambda commit: len(lines ^ {*history.blobs.text(blobs[commit]).splitlines()}))


def _link_key(personality: str) -> str:
    return f"link:{personality}"


def _read(ws: Base, head: Approved, link: Link | None) -> bytes | None:
    limit = MAX_SOUL_BYTES + 1
    return read_file(link.file, limit) if link else ws._store.writer.read_work_tree(head.path, limit)


def _last_good(ws: Base, placed: dict[str, Any]) -> datetime | None:
    if "held_since" in placed:
        return datetime.fromisoformat(placed["held_since"])
    written = datetime.fromisoformat(placed["time"]) if "time" in placed else None
    return max(filter(None, (written, ws._machine.last_check())), default=None)


def capture(ws: Base, head: Approved, copy: Copy) -> Capture:
    """Keep an edit as a proposal, or in quarantine if it must not enter git."""
    observing = ws._machine.mode(head.personality, ws._clock())[0] == "observe"
    if copy.data is None:
        return Capture(None, observing, f"{copy.file} was replaced by a symlink to {os.path.realpath(copy.file)}")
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
        hold(ws, copy)
    return capture


def hold(ws: Base, copy: Copy) -> None:
    """Unapproved text stays live, so later checks must not count as having seen the file in order."""
    if since := copy.since or changed_at(copy):
        remember(ws, copy, held_since=since.isoformat())


def is_held(ws: Base, copy: Copy) -> bool:
    return "held_since" in ws._machine.placed.read().get(copy.key, {})


def held_proposal(ws: Base, copy: Copy) -> str | None:
    """The proposal that keeps the edit which was left in a file. An edit in quarantine has none."""
    return ws._machine.placed.read().get(copy.key, {}).get("captured") if is_held(ws, copy) else None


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
    staged = Staged(link.target, data, mode=_mode_for(ws, copy))
    _give_back(ws, copy, staged.path)
    return staged


def _mode_for(ws: Base, copy: Copy) -> int | None:
    """A file that was replaced or deleted gets back its permissions, except any that others have lost since."""
    before = ws._machine.placed.read().get(copy.key, {}).get("access")
    if not before or copy.state == "approved":
        return None
    now = _access(copy) if copy.data is not None else None
    return int(before[0] & (now[0] | stat.S_IRWXU) if now else before[0])


def _give_back(ws: Base, copy: Copy, file: Path) -> None:
    """An updater that runs as root leaves a file of its own, which the agent could not read once it is private."""
    before = ws._machine.placed.read().get(copy.key, {}).get("access")
    if before and copy.state in ("edited", "missing") and hasattr(os, "chown"):
        with suppress(OSError):
            os.chown(file, before[1], before[2], follow_symlinks=False)


def _access(copy: Copy) -> list[int] | None:
    """The mode, owner and group."""
    try:
        status = copy.file.stat()
    except OSError:
        return None
    return [stat.S_IMODE(status.st_mode), status.st_uid, status.st_gid]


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
    elif (copy.state == "edited" and copy.data is None) or _read(ws, wanted, None) == copy.data:
        mode = _mode_for(ws, copy)
        ws._store.writer.replace_work_tree(wanted.path, data)
        _give_back(ws, copy, copy.file)
        if mode is not None:
            with writing_to(copy.file):
                copy.file.chmod(mode)
    else:
        return False
    return True


def mark_placed(ws: Base, copy: Copy, commit: str, captured: str | None = None) -> None:
    """Note what a copy now holds. Git itself keeps the work tree's copy at the tip, so that needs no commit."""
    facts = {"access": _access(copy), "time": ws._clock().isoformat(), "held_since": None}
    remember(ws, copy, commit=commit if copy.link else None, captured=captured, **facts)


def confirm(ws: Base, wanted: Approved, copy: Copy) -> None:
    """Bring the note on a copy that holds the approved text up to date. Usually there is nothing to write."""
    git, placed = ws._store.git, ws._machine.placed.read().get(copy.key, {})
    commit = placed.get("commit")
    noted = git.blob_id(commit, wanted.path) if commit and git.revision(commit) else None
    actual = git.blob_id(wanted.commit, wanted.path) if copy.link else None
    if noted != actual or placed.get("access") != _access(copy) or "held_since" in placed:
        mark_placed(ws, copy, wanted.commit)


def remember(ws: Base, copy: Copy, **values: Any) -> None:
    before = ws._machine.placed.read().get(copy.key, {})
    after = {name: value for name, value in (before | values).items() if value is not None}
    if after != before:
        with ws._machine.placed.edit() as placed:
            placed[copy.key] = after


def forget_link(ws: Base, personality: str) -> None:
    with ws._machine.placed.edit() as placed:
        placed.pop(_link_key(personality), None)


def changed_at(copy: Copy) -> datetime | None:
    try:
        return datetime.fromtimestamp(
            (copy.file.parent if copy.state == "missing" else copy.file).lstat().st_ctime, UTC
        )
    except OSError:
        return None


def report_restore(ws: Base, wanted: Approved, copy: Copy, kept: Capture | None, since: datetime | None) -> None:
    """Every restore is reported, also the tenth of the same text, which makes no new proposal.

    `since` stands in where nothing says when the file was last in order.
    """
    since = copy.since or since
    counts = dict(ws._machine.placed.read().get(copy.key, {}).get("restores", {}))
    digest = _digest(copy.data or copy.state.encode())
    count = counts[digest] = counts.pop(digest, 0) + 1
    remember(ws, copy, restores=dict(list(counts.items())[-20:]))
    now = ws._clock()
    cause = {"missing": f"{copy.file} was missing", "retouched": f"{copy.file} was rewritten, with no rule changed"}
    sentences = [
        f"{wanted.personality}: restored v{wanted.node.number}{f' ({count} times now)' if count > 1 else ''}",
        kept.note if kept else cause[copy.state],
    ]
    if since:
        what = "it may have been gone" if copy.state == "missing" else "the unapproved text may have been live"
        sentences.append(f"{what} for {duration((now - since).total_seconds())}")
    if copy.link and copy.state != "retouched" and (note := runtimes.restore_note(copy.link.runtime)):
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
