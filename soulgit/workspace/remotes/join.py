"""The commit that joins two machines' histories, with souls merged by section and rule."""

from soulgit.audit.upkeep import is_upkeep
from soulgit.errors import SoulgitError
from soulgit.soul.credentials import mask
from soulgit.soul.merge import changed_sections, merge
from soulgit.soul.schema import MAX_REASON_LENGTH, section_title
from soulgit.soul.stamps import stamp
from soulgit.store import layout
from soulgit.store.contents import config_at, content_at, guarded
from soulgit.store.history import History
from soulgit.store.trailers import Trailers
from soulgit.workspace.core.context import Context
from soulgit.workspace.core.proposals import merge_contents


def join(ctx: Context, remote: str, base: str, ours: str, theirs: str) -> str:
    """No ref moves. It is never signed: nobody has read it, and each side's signatures still count."""
    git, history, soul_of = ctx.store.git, ctx.store.history, ctx.store.history.blobs.soul
    blobs: dict[str, str | None] = {}
    modes, souls, sections, conflicts = {}, {}, list[str](), []
    config = config_at(git, ours)
    for path in git.changed_paths(base, ours):
        old, mine, yours = (git.blob_id(commit, path) for commit in (base, ours, theirs))
        name = layout.owner_of(path)
        if not mine and git.mode(ours, path):
            conflicts.append(f"{path}, which is not a plain file")
        elif yours in (old, mine):
            blobs[path], modes[path] = mine, git.mode(ours, path) or 0
        elif name and old and mine and yours and all(history.blobs.read(blob)[1] for blob in (mine, yours)):
            souls[name], clashes = merge(soul_of(old), soul_of(yours), soul_of(mine))
            conflicts += [f"{section_title(key)} of {name}" for key in clashes]
            sections += changed_sections(soul_of(yours), souls[name])
            blobs[path] = git.write_blob(souls[name].to_bytes())
        elif name and old and not (mine and yours) and is_upkeep(soul_of(old), soul_of(mine or yours or old)):
            # Reflection goes on while the creator renames or deletes a soul, and must not stand in the way.
            blobs[path] = None
        elif guarded(config, path) and mine != old:
            content, clash = merge_contents(path, *(content_at(git, commit, path) for commit in (base, theirs, ours)))
            conflicts += [path] * clash
            blobs[path] = git.write_blob(content.data) if content else None
            modes[path] = content.mode if content else 0
        elif mine != old:
            conflicts.append(path)
    if conflicts:
        cause = f"this machine and {remote} changed the same thing: {', '.join(conflicts[:5])}; nothing was changed"
        hint = f"undo one side with `soulgit revert`, or settle it in `git merge {theirs[:12]}`"
        raise SoulgitError("conflict", cause, hint)

    folded = [text for name in souls for text in _folded(history, name, base, ours, theirs)]
    reason = f"joined with {remote}" + (f", bringing in {'; '.join(folded)}" if folded else "")
    trailers = Trailers("system", mask(reason)[:MAX_REASON_LENGTH], tuple(souls), tuple(dict.fromkeys(sections)))
    message, when = trailers.message(f"Merge {remote}"), ctx.now()

    def commit() -> str:
        # With the remote first, a tie leaves the version numbers that others have seen as they are.
        return git.write_commit((theirs, ours), blobs, message, when, modes=modes)

    draft = commit()
    for name, soul in souls.items():
        if node := history.at(name, draft):
            blobs[layout.path_of(name)] = git.write_blob(stamp(soul, node.number, node.alignment, when).to_bytes())
    return commit()


def _folded(history: History, name: str, base: str, ours: str, theirs: str) -> list[str]:
    """The log follows the side with more versions, so the merge has to tell of the other side's decisions."""
    start, mine, yours = (history.at(name, commit) for commit in (base, ours, theirs))
    if not (start and mine and yours):
        return []
    node, told = mine if mine.number <= yours.number else yours, []
    while node.number > start.number:
        if node.source != "reflection" or node.proposal:
            approver = f", approved by {node.approved_by}" if node.approved_by else ""
            told.append(f'{node.commit[:12]} "{node.reason[:80]}" ({node.source}{approver})')
        node = history.previous(node) or start
    return told[::-1]
