"""Going back in the guarded files beside a soul. A skill goes back whole."""

from collections.abc import Sequence

from soulgit.errors import SoulgitError
from soulgit.soul.keeping import with_section_of
from soulgit.store import layout
from soulgit.store.contents import Content, Contents, content_at, content_of, entries_at
from soulgit.store.file_history import FileVersion
from soulgit.store.patterns import is_skill, skill_folder
from soulgit.workspace.core.approved import Approved
from soulgit.workspace.core.context import Context, FileId, command
from soulgit.workspace.core.file_revisions import FileRevision, as_text, not_guarded, resolve_file
from soulgit.workspace.core.proposals import find_standing, merge_contents


def decided_revision(ctx: Context, head: Approved, name: str, rev: str) -> FileRevision:
    if not head.policy.tier(name):
        raise not_guarded(head, name)
    entry = find_standing(ctx.using(head.personality), rev)
    if entry and entry.proposal.state != "approved":
        cause = f"{entry.branch.id} is a proposal, not a version"
        raise SoulgitError("no_revision", cause, "decide on it with `soulgit approve` or `soulgit reject`")
    return resolve_file(ctx, head, name, rev)


def restored(
    ctx: Context, head: Approved, name: str, past: FileRevision, section: str | None, base: str | None
) -> Content | None:
    """A file's earlier text, or today's with one section of that. `base` is the commit that a preview was against."""
    today = resolve_file(ctx, head, name, None).content
    if base and resolve_file(ctx, head, name, base).content != today:
        cause = f"{name} has changed since this was shown"
        raise SoulgitError("stale", cause, "look at the change again, then decide; nothing was written")
    if section is None:
        return past.content
    old, new = as_text(past.content, name), as_text(today, name)
    return Content(with_section_of(new, old, section)[0].to_bytes(), bool(today and today.executable))


def with_its_skill(ctx: Context, head: Approved, version: FileVersion) -> list[FileVersion]:
    """A version, and those that the same commit made of the other files of its skill."""
    if not is_skill(version.name):
        return [version]
    made = ctx.store.files.made_by(head.personality, head.commit, version.commit)
    names = {*entries_at(ctx.store.git, head.commit, head.personality, head.policy), *(file.name for file in made)}
    folder = skill_folder(version.name, names)
    return [file for file in made if is_skill(file.name) and skill_folder(file.name, names) == folder]


def undone(ctx: Context, head: Approved, versions: Sequence[FileVersion]) -> Contents:
    """Today's files without what these versions changed. A conflict with later ones is refused."""
    git, files = ctx.store.git, {}
    for version in versions:
        file = FileId(head.personality, version.name)
        if version.number == 1 and layout.CONFIG in git.changed_paths(
            git.commit(version.commit).parents[0], version.commit
        ):
            cause = f"v1 is {version.name} as it was first guarded, so there is nothing before it to go back to"
            raise SoulgitError("first_version", cause, f"change the text with {command('edit', file)}")
        if not head.policy.tier(version.name):
            raise not_guarded(head, version.name)
        today = content_at(git, head.commit, layout.path_of(head.personality, version.name))
        made, before = content_of(git, version.entry), content_of(git, version.previous)
        files[version.name], conflicts = merge_contents(version.name, made, today, before)
        if conflicts and before is None and made and today:
            # The file has grown since it was made, so only its first lines go.
            files[version.name], conflicts = merge_contents(version.name, made, today, made._replace(data=b""))
        if conflicts:
            cause = f"reverting v{version.number} of {version.name} conflicts with its later versions"
            hint = f"change it with {command('edit', file)}"
            if version.number > 1:
                hint += f", or go back with {command(f'restore v{version.number - 1}', file)}, which undoes them too"
            raise SoulgitError("conflict", cause, hint)
    return files
