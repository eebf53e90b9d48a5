"""Changing a guarded file other than the soul."""

from contextlib import suppress
from dataclasses import replace

from soulgit.errors import SoulgitError
from soulgit.results import Result
from soulgit.soul.encoding import Form, decode
from soulgit.store.contents import Content, content_at, data_of
from soulgit.store.trailers import Trailers
from soulgit.workspace.core.approved import Approved
from soulgit.workspace.core.context import Context, FileId
from soulgit.workspace.core.file_revisions import not_guarded, resolve_file
from soulgit.workspace.core.folder import Folder
from soulgit.workspace.core.proposals import merge_contents
from soulgit.workspace.core.transaction import Transaction
from soulgit.workspace.core.trust import files_in_force
from soulgit.workspace.core.versions import changes_beside, file_warnings, record
from soulgit.workspace.review.proposing import open_request


def approved_content(ctx: Context, head: Approved, file: FileId) -> Content | None:
    """What an edit starts from. A file that soulgit may not write is refused."""
    if not head.policy.tier(file.path):
        raise not_guarded(head, file.path)
    Folder(ctx, head.personality, files_in_force(ctx, head)).require_fit(file.path)
    return content_at(ctx.store.git, head.commit, file.stored)


def with_text(content: Content | None, text: bytes | str) -> Content:
    """Bytes are taken as they are. A string is saved as the file was: in its encoding, and with its line ends."""
    if isinstance(text, str):
        form = Form()
        with suppress(SoulgitError):
            form = decode(data_of(content) or b"")[1]
        text = in_form(text, form)
    return Content(text, bool(content and content.executable))


def in_form(text: bytes | str, form: Form) -> bytes:
    """A string that has carriage returns has chosen its own line ends."""
    if isinstance(text, bytes):
        return text
    if "\r" in text:
        form = form._replace(newline="\n")
    return form.encode(text.removeprefix("\ufeff") if form.bom else text)


def propose_file(ctx: Context, head: Approved, name: str, content: Content, trailers: Trailers) -> Result:
    result = open_request(ctx, head, head.soul, trailers, {name: content})
    if result.result != "proposed":
        return result
    changes, warnings = changes_beside(ctx, head, {name: content}), file_warnings(ctx, head, {name: content})
    return replace(result, changes=changes, findings=warnings)


def commit_file(
    tx: Transaction,
    head: Approved,
    file: FileId,
    trailers: Trailers,
    text: bytes | str | None,
    base: str | None,
    sign: bool | None,
) -> Result:
    """`text`, which was made from `base`; or else the live file; or, if that is in order, the work tree's copy."""
    ctx = tx.context
    today = start = approved_content(ctx, head, file)
    live = Folder(ctx, head.personality, files_in_force(ctx, head)).look(file.path)
    if text is not None:
        start = resolve_file(ctx, head, file.path, base).content if base else today
        edit: Content | None = with_text(start, text)
    elif live.fault:
        raise SoulgitError("bad_path", f"{live.file} is a symlink", "put a real file in its place")
    elif live.state in ("edited", "missing"):
        start, edit = live.started_from, live.live_content
    else:
        copy = ctx.store.writer.read_work_tree(file.stored)
        edit = today if copy is None else with_text(today, copy)
    merged, conflicts = merge_contents(file.path, start, today, edit)
    if conflicts:
        cause = f"the edit conflicts with a later version of {file.path}"
        raise SoulgitError("conflict", cause, "make it again on the current text with `soulgit edit --path`")
    return record(tx, head, head.soul, trailers, files={file.path: merged}, sign=sign)
