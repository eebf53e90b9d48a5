from pathlib import Path
from typing import TYPE_CHECKING

from soulgit.cli.arguments import FilePath, Reason, Sign, open_workspace
from soulgit.cli.commands.commit import Unlock
from soulgit.cli.views import show_result
from soulgit.errors import SoulgitError

if TYPE_CHECKING:
    from soulgit.workspace.api import Workspace


def run(
    reason: Reason = "edited by the creator", unlock: Unlock = False, sign: Sign = None, path: FilePath = None
) -> int:
    """Edit a copy of the approved soul in `$EDITOR`, and commit it."""
    from soulgit.cli.editor import edited
    from soulgit.workspace.core.context import require_creator

    ws = open_workspace()
    require_creator(ws.role, "edit the soul")
    ws = ws.using(ws.personality)
    newest = ws.log(1, path=path)
    base = newest[0].commit if newest else None
    with edited(_text(ws, base, path), Path(path or "SOUL.md").name) as text:
        result = ws.commit(reason, text=text, base=base, unlock=unlock, sign=sign, path=path)
    return show_result(result)


def _text(ws: "Workspace", base: str | None, path: str | None) -> bytes:
    """A guarded file that does not exist starts empty."""
    try:
        return ws.read(base, path=path)
    except SoulgitError as error:
        if error.code != "no_file":
            raise
        return b""
