"""What a user means by REV for a guarded file other than the soul."""

from typing import NamedTuple

from soulgit.errors import SoulgitError
from soulgit.soul.document import Soul
from soulgit.soul.encoding import decode
from soulgit.store import layout
from soulgit.store.contents import Content, content_at, content_of
from soulgit.store.file_history import FileVersion
from soulgit.store.merges import landed_proposal
from soulgit.workspace.core.approved import Approved, approved
from soulgit.workspace.core.context import Context, FileId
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
    if head.policy.tier(file.path) or ctx.store.files.version(file.personality, head.commit, file.path):
        return file, head
    raise not_guarded(head, file.path)


def not_guarded(head: Approved, name: str) -> SoulgitError:
    hint = "`soulgit policy add PATTERN` guards it"
    if head.policy.files:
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
        raise SoulgitError("no_revision", f"there is no {rev}: {name} {known}", "see `soulgit log --path`")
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
