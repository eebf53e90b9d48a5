"""A proposal as a text for the creator to edit, and what the edited text would change."""

from collections.abc import Sequence
from dataclasses import replace

from soulgit.errors import SoulgitError
from soulgit.soul.document import Soul
from soulgit.soul.merge import merge
from soulgit.store import layout
from soulgit.store.contents import Content, Contents, content_at
from soulgit.workspace.core.approved import Approved, masked
from soulgit.workspace.core.context import Context
from soulgit.workspace.core.file_revisions import as_text
from soulgit.workspace.core.proposals import Standing, merge_contents, require_standing, storage_fault
from soulgit.workspace.review.diff import Diff, review_of
from soulgit.workspace.review.editing_files import in_form, with_text
from soulgit.workspace.review.parts import conflict


def draft(
    ctx: Context, id: str, path: str | None = None, text: bytes | str | None = None, base: str | None = None
) -> Soul:
    entry = require_standing(ctx, id)
    head, whole = mergeable(entry)
    name = _name_to_edit(entry, _names(ctx, head, path))
    proposed = masked(as_text(entry.files[name].merged, name) if name in entry.files else whole)
    if text is None:
        return proposed
    own = Content(in_form(text, proposed.form))
    git, stored = ctx.store.git, layout.path_of(head.personality, name)
    start = (git.revision(base) if base else None) or head.commit
    return as_text(
        merge_contents(name, content_at(git, start, stored), content_at(git, head.commit, stored), own)[0], name
    )


def review_edit(ctx: Context, id: str, text: bytes | str, path: str | None = None) -> Diff:
    entry = require_standing(ctx, id)
    head = mergeable(entry)[0]
    if fault := storage_fault(Content(text.encode(errors="replace") if isinstance(text, str) else text)):
        raise fault
    soul, files = edited(entry, head, head.soul, text, _names(ctx, head, path))
    merges = {name: file._replace(merged=files[name], conflicts=False) for name, file in entry.files.items()}
    # The text is the creator's own now. What it shares with a rejection is still marked.
    settled = replace(entry.proposal, conflicts=[], problems=[])
    found = review_of(ctx, entry._replace(proposal=settled, merged=soul, files=merges))
    return replace(found, new="your text", proposal=None, quotes=[])


def mergeable(entry: Standing) -> tuple[Approved, Soul]:
    """No choice or edit can mend a proposal that is more than a change to one personality's guarded files."""
    proposal = entry.proposal
    if entry.branch.other_paths or not entry.head or not entry.merged:
        raise blocked(entry, f"merge it with git if you want it, or run `soulgit reject {proposal.id}`")
    return entry.head, entry.merged


def blocked(entry: Standing, hint: str) -> SoulgitError:
    cause = f"proposal {entry.proposal.id} cannot be approved: {'; '.join(entry.proposal.problems)}"
    return SoulgitError("blocked", cause, hint)


def edited(entry: Standing, head: Approved, seen: Soul, text: bytes | str, names: list[str]) -> tuple[Soul, Contents]:
    """The proposal with one of its files as the creator has edited it."""
    assert entry.merged
    name = _name_to_edit(entry, names)
    others = [key for key in entry.proposal.conflicts if (key if key in entry.files else layout.SOUL) != name]
    if others:
        raise conflict(entry, head, others)
    files: Contents = {name: file.merged for name, file in entry.files.items()}
    if name in files:
        files[name] = with_text(files[name], text)
        return entry.merged, files
    soul = Soul.parse(in_form(text, entry.merged.form))
    return soul if seen.same_content(head.soul) else merge(seen, head.soul, soul).soul, files


def _names(ctx: Context, head: Approved, path: str | None) -> list[str]:
    return [ctx.file(path, head.personality).path] if path else []


def _name_to_edit(entry: Standing, names: Sequence[str]) -> str:
    """The one that is named, else the soul if the proposal changes it, else the file with the gravest change."""
    proposal = entry.proposal
    if len(names) > 1 or not set(names) <= {layout.SOUL, *entry.files}:
        cause = f"an edited text is for one of the files of proposal {proposal.id}"
        raise SoulgitError("usage", cause, f"choose from {', '.join(proposal.paths[:10])}")
    if names:
        return names[0]
    return layout.SOUL if proposal.sections else proposal.path
