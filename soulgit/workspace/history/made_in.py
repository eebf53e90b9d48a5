"""Which version made each change of a comparison."""

from collections.abc import Callable, Container
from functools import cache

from soulgit.errors import SoulgitError
from soulgit.judge.change import Change
from soulgit.store import layout
from soulgit.workspace.core.approved import Approved, approved
from soulgit.workspace.core.context import Context
from soulgit.workspace.core.file_revisions import as_text, resolve_file
from soulgit.workspace.core.revisions import is_version, resolve
from soulgit.workspace.review.diff import Diff


def made_in(ctx: Context, diff: Diff) -> list[int | None]:
    if not (diff.personality and is_version(diff.old) and is_version(diff.new)):
        return [None] * len(diff.changes)
    head = approved(ctx.store, diff.personality)
    texts = cache(lambda path, number: _texts(ctx, head, path, number))
    return [_bisect(change, int(diff.old[1:]), int(diff.new[1:]), texts) for change in diff.changes]


def _bisect(change: Change, without: int, with_it: int, texts: Callable[[str, int], Container[str]]) -> int | None:
    """It halves the span, so a long history costs little more. Of a change that was made twice, it names one time."""

    def is_made(number: int) -> bool:
        if change.after:
            return change.after in texts(change.path, number)
        return (change.before or "") not in texts(change.path, number)

    if abs(with_it - without) > 1 and (is_made(without) or not is_made(with_it)):
        return None
    while abs(with_it - without) > 1:
        middle = (with_it + without) // 2
        if is_made(middle):
            with_it = middle
        else:
            without = middle
    return max(with_it, without)


def _texts(ctx: Context, head: Approved, path: str, number: int) -> Container[str]:
    """Whatever a change can quote of a version."""
    from soulgit.judge.files import is_markdown

    if path == layout.SOUL:
        document = resolve(ctx, head, f"v{number}").soul
    else:
        try:
            document = as_text(resolve_file(ctx, head, path, f"v{number}").content, path)
        except SoulgitError:
            return ()
    if not is_markdown(path):
        return document.text
    parts = (part.text for section in document.sections for part in section.parts)
    return {*parts, *(line.strip() for line in document.text.split("\n"))}
