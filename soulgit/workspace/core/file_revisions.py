"""What a user means by REV for a guarded file other than the soul."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from soulgit.errors import SoulgitError
from soulgit.soul.document import Soul
from soulgit.soul.encoding import decode
from soulgit.store import layout
from soulgit.store.contents import Content, content_at, content_of, entries_at
from soulgit.store.file_history import FileVersion
from soulgit.store.merges import landed_proposal
from soulgit.store.patterns import spelling
from soulgit.workspace.core.approved import Approved, approved
from soulgit.workspace.core.context import Context, FileId, command
from soulgit.workspace.core.proposals import find_standing
from soulgit.workspace.core.revisions import is_version, owner


class FileRevision(NamedTuple):
    label: str
    commit: str
    content: Content | None
    version: FileVersion | None = None
    """If it is one of the file's own versions."""


def locate(ctx: Context, path: str | None, *revs: str | None) -> tuple[FileId, Approved]:
    """The file that a command is about. It must be guarded, or have been."""
    file = ctx.file(path, owner(ctx, *revs))
    head = approved(ctx.store, file.personality)
    if file.is_soul or ctx.store.files.version(file.personality, head.commit, file.path):
        return file, head
    if path and os.path.isfile(path):  # noqa: PTH113 (never raises)
        here = ctx.file(os.path.abspath(path), file.personality)  # noqa: PTH100 (keeps links)
        if head.policy.tier(here.path):
            return here, head
    names = sorted(entries_at(ctx.store.git, head.commit, head.personality, head.policy))
    if inside := [name for name in names if name.startswith(f"{file.path}/")]:
        raise SoulgitError("no_file", f"{file.path} is a folder", f"name one of its files: {', '.join(inside[:5])}")
    if above := [name for name in names if file.path.startswith(f"{name}/")]:
        raise SoulgitError("no_file", f"{above[0]} is a file, not a folder", "choose another name")
    if head.policy.tier(file.path):
        return file, head
    raise not_guarded(head, file.path, names)


def likely_meant(name: str, names: Sequence[str]) -> str | None:
    """The guarded file that a name is the end of, or a misspelling of."""
    from difflib import get_close_matches

    spelled = {spelling(known): known for known in names}
    ends = [known for known in spelled if f"/{known}".endswith(f"/{spelling(name)}")]
    found = ends or get_close_matches(spelling(name), spelled, n=1, cutoff=0.85)
    return spelled[found[0]] if found else None


def require_version(ctx: Context, head: Approved, file: FileId) -> None:
    """A name that only fits a pattern has no history to read, and is probably mistyped."""
    if file.is_soul or ctx.store.files.version(file.personality, head.commit, file.path):
        return
    meant = likely_meant(file.path, sorted(entries_at(ctx.store.git, head.commit, head.personality, head.policy)))
    hint = f"did you mean {meant}?" if meant else "`soulgit status --json` lists the files"
    raise SoulgitError("no_file", f"{head.personality} has no version of {file.path!r}", hint)


def not_guarded(head: Approved, name: str, names: Sequence[str] = ()) -> SoulgitError:
    hint = "`soulgit policy add PATTERN` guards it"
    if meant := likely_meant(name, names):
        hint = f"did you mean {meant}? If not, {hint}"
    elif head.policy.files:
        hint = f"its patterns are {', '.join(pattern for pattern, _ in head.policy.files)}; {hint}"
    return SoulgitError("not_guarded", f"{head.personality} guards no file {name!r}", hint)


def resolve_file(ctx: Context, head: Approved, name: str, rev: str | None) -> FileRevision:
    """With no `rev`, the approved text."""
    git, files = ctx.store.git, ctx.store.files
    path = layout.path_of(head.personality, name)
    if rev is None or is_version(rev):
        version = files.version(head.personality, head.commit, name, int(rev[1:]) if rev else None)
        if version:
            return _as_revision(ctx, version)
        if rev is None:
            return FileRevision("nothing", head.commit, None)
        newest = files.version(head.personality, head.commit, name)
        known = f"has v1 to v{newest.number}" if newest else "has no version yet"
        hint = f"see {command('log', FileId(head.personality, name))}"
        raise SoulgitError("no_revision", f"there is no {rev}: {name} {known}", hint)
    if entry := find_standing(ctx.using(head.personality), rev):
        stored = entry.branch.path.removesuffix(layout.SOUL) + name
        return FileRevision(entry.branch.id, entry.branch.commit, content_at(git, entry.branch.commit, stored))
    commit = commit_named(ctx, head, rev)
    if commit is None:
        hint = "name a version as `v3`; see `soulgit log --all-files` and `soulgit proposals`"
        raise SoulgitError("no_revision", f"{rev!r} is no version, proposal or git revision", hint)
    for version in files.made_by(head.personality, head.commit, commit):
        if version.name == name:
            return _as_revision(ctx, version)
    return FileRevision(commit[:12], commit, content_at(git, commit, path))


def files_changed_by(ctx: Context, head: Approved, rev: str | None) -> list[FileVersion]:
    """What the commit or the approved proposal that `rev` names did beside the soul. `v3` means the soul alone."""
    if not rev or is_version(rev) or head.config.format < 2:
        return []
    commit = commit_named(ctx, head, rev)
    return ctx.store.files.made_by(head.personality, head.commit, commit) if commit else []


def commit_named(ctx: Context, head: Approved, rev: str) -> str | None:
    """A git revision, or the commit that approved a proposal."""
    git, files = ctx.store.git, ctx.store.files
    commit = git.revision(rev)
    if (commit and files.place(head.commit, commit)) or len(rev) < 4:
        return commit
    for oid in dict.fromkeys(version.commit for version in files.versions(head.personality, head.commit)):
        if (landed_proposal(git, oid) or "").startswith(rev.lower()):
            return oid
    return commit


def as_text(content: Content | None, name: str) -> Soul:
    """A file as a document with sections and rules. One that does not exist is empty."""
    return Soul(*decode(content.data if content else b"", name))


def _as_revision(ctx: Context, version: FileVersion) -> FileRevision:
    return FileRevision(f"v{version.number}", version.commit, content_of(ctx.store.git, version.entry), version)
